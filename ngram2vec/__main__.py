from ngram2vec.cli.main import run

run()
