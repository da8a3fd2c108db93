"""Prints the median time of a neighbour query on loaded vectors."""

import argparse
import statistics
import time

import ngram2vec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors")
    with ngram2vec.load(parser.parse_args().vectors) as vectors:
        seconds = []
        for word in vectors.tokens[100:400]:
            began = time.perf_counter()
            vectors.neighbours(word)
            seconds.append(time.perf_counter() - began)
        print(f"{len(vectors):,} × {vectors.size}: {1000 * statistics.median(seconds):.1f} ms a query")
