"""Scores and neighbours of vectors, and the test sets to score them on."""
