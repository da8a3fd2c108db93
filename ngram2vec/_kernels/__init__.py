"""Compiled inner loops. They release the GIL and trust the ids that their callers have checked."""
