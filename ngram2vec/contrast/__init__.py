"""Which words are used differently in two corpora, and whether chance explains it."""
