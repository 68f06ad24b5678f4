"""Pure text: the document, its header, links, edits, the identity of entries, and merging. No disk."""
