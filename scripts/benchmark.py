"""Times ngram2vec beside its peers. See --help."""

from benchmark.beside_peers import main

main()
