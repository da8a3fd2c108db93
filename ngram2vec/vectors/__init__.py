"""The model, `Vectors`, and the small modules that answer its questions."""
