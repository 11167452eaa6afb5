"""The corpora that affront knows, and datasets from a name, a folder or a file."""
