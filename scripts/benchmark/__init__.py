"""The benchmarks. scripts/benchmark.py, benchmark_scale.py and benchmark_parts.py start them."""
