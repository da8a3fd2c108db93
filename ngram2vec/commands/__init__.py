"""The commands that start from raw text, and those that use or score vectors."""
