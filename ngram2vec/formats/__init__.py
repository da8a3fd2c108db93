"""Reads and writes the stored formats, with a module for each."""
