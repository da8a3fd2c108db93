"""Test sets, and the scores, neighbours and comparisons of vectors."""
