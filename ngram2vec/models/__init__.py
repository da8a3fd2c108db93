"""The models that turn pairs, counts or a corpus into vectors."""
