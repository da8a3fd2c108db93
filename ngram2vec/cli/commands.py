"""The list of commands. It imports nothing, so that `ngram2vec --help` answers at once."""

GROUPS = {
    "Text and counts": {
        "clean": "raw text to lower-case tokens, a sentence a line",
        "corpus2vocab": "count words and n-grams",
        "corpus2pairs": "write (centre, context) pairs",
        "preview": "print the pairs of one sentence",
        "pairs2vocab": "count the pairs' centres and contexts",
        "pairs2counts": "count the pairs into a matrix",
        "corpus2counts": "the same matrix, with no pairs file",
        "shuffle": "shuffle a file's lines or records",
    },
    "Models": {
        "pairs2sgns": "skip-gram with negative sampling",
        "corpus2sgns": "the same, with no pairs file",
        "counts2glove": "GloVe",
        "counts2ppmi": "positive pointwise mutual information",
        "ppmi2svd": "truncated SVD of PPMI",
        "corpus2cbow": "CBOW, with character and word n-grams",
        "corpus2skipgram": "skip-gram, with character n-grams",
        "corpus2sent2vec": "Sent2Vec, with word n-grams",
    },
    "Using vectors": {
        "similarity_eval": "score on word similarity",
        "analogy_eval": "score on analogies",
        "compare": "score several models, and say which differences are real",
        "distance": "list neighbours",
        "embed": "vectors for sentences or unknown words",
        "convert": "between the formats of vectors and models",
        "combine": "merge several models' vectors into one set",
        "info": "what a file is, and how it was made",
        "data": "list or fetch the test sets and text8",
    },
}
COMMANDS = [name for group in GROUPS.values() for name in group]
FUNCTIONS = {"data": "fetch_data"}  # where the Python name is not the command's
ALIASES = {"corpus2vocab_multiproc": "corpus2vocab"}


def overview() -> str:
    lines = ["Learn word and n-gram vectors.", "", "Usage: ngram2vec COMMAND [options]"]
    for heading, group in GROUPS.items():
        lines += ["", f"{heading}:", *(f"  {name:<17}{summary}" for name, summary in group.items())]
    return "\n".join([*lines, "", "`ngram2vec COMMAND --help` gives a command's options and an example."])
