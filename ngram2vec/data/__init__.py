"""The types that stages exchange, and nothing else."""
