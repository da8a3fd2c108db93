"""Compares models on the same tests, with intervals, paired tests, tables and plots."""
