"""A file for each way of making vectors, with its flags; and the combining and pooling of vectors."""
