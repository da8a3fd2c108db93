"""The list of commands. It imports nothing, so that `ngram2vec --help` answers at once."""

# heading: {command: (its module in ngram2vec.stages, summary)}
GROUPS = {
    "Text and counts": {
        "clean": ("text", "raw text to lower-case tokens, a sentence a line"),
        "corpus2vocab": ("text", "count words and n-grams"),
        "corpus2pairs": ("pairs", "write (centre, context) pairs"),
        "pairs2vocab": ("pairs", "count the pairs' centres and contexts"),
        "pairs2counts": ("pairs", "count the pairs into a matrix"),
        "corpus2counts": ("pairs", "the same matrix, with no pairs file"),
        "shuffle": ("text", "shuffle a file's lines or records"),
    },
    "Models": {
        "pairs2sgns": ("pairs", "skip-gram with negative sampling"),
        "corpus2sgns": ("pairs", "the same, with no pairs file"),
        "counts2glove": ("matrices", "GloVe"),
        "counts2ppmi": ("matrices", "positive pointwise mutual information"),
        "ppmi2svd": ("matrices", "truncated SVD of PPMI"),
        "corpus2cbow": ("subword", "CBOW, with character and word n-grams"),
        "corpus2skipgram": ("subword", "skip-gram, with character n-grams"),
        "corpus2sent2vec": ("subword", "Sent2Vec, with word n-grams"),
    },
    "Using vectors": {
        "similarity_eval": ("evaluation", "score on word similarity"),
        "analogy_eval": ("evaluation", "score on analogies"),
        "compare": ("comparison", "score several models, and say which differences are real"),
        "distance": ("evaluation", "list neighbours"),
        "embed": ("vectors", "vectors for sentences or unknown words"),
        "convert": ("vectors", "between the formats of vectors and models"),
        "combine": ("vectors", "merge several models' vectors into one set"),
        "info": ("inspection", "what a file is, and how it was made"),
        "data": ("evaluation", "list or fetch the test sets and text8"),
    },
}
COMMANDS = {name: module for group in GROUPS.values() for name, (module, _) in group.items()}
ALIASES = {"corpus2vocab_multiproc": "corpus2vocab"}


def overview() -> str:
    lines = ["Learn word and n-gram vectors.", "", "Usage: ngram2vec COMMAND [options]"]
    for heading, group in GROUPS.items():
        lines += ["", f"{heading}:", *(f"  {name:<17}{summary}" for name, (_, summary) in group.items())]
    return "\n".join([*lines, "", "`ngram2vec COMMAND --help` gives a command's options and an example."])
