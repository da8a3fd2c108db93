"""Reads test sets, scores vectors on them, and compares the scores."""
