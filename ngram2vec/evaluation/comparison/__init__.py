"""Several models on the same tests: scores, intervals, paired tests, and their tables and plots."""
