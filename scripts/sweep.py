"""Compares `train`'s recipes over sizes of corpus. See --help."""

from benchmark.sweep import main

main()
