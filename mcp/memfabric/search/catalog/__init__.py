"""The index's facts about whole files: enough to list, link and tidy them without reading any."""
