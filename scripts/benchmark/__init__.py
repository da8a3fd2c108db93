"""The benchmarks. `python scripts/benchmark --help` lists them."""
