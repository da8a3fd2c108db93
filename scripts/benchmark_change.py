"""Measures how well `change` keeps its error rates, and what it finds. See --help."""

from benchmark.planted_changes import main

main()
