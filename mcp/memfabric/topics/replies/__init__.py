"""All wording, for a model or for a person."""
