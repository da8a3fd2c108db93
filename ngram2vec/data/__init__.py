"""The types that stages exchange, and their file formats."""
