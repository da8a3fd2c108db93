"""Raw sources, and the way from their bytes to tokens."""
