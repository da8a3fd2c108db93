"""Prints the median time of a neighbour query on loaded vectors. It runs on any release.

python scripts/benchmark_queries.py VECTORS
"""

import os
import statistics
import sys
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import ngram2vec

with ngram2vec.load(sys.argv[1]) as vectors:
    seconds = []
    for word in vectors.tokens[100:400]:
        began = time.perf_counter()
        vectors.neighbours(word)
        seconds.append(time.perf_counter() - began)
    print(f"{len(vectors):,} × {vectors.size}: {1000 * statistics.median(seconds):.1f} ms a query")
