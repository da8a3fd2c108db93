"""Measures the machine's limits, and the parts of the counter. See --help."""

from benchmark.parts import main

main()
