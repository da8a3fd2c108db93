"""A short file for each command or family, named after it, and here the list of them all.

The list imports none of them, so that `ngram2vec --help` answers without waiting for NumPy.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    module: str
    summary: str
    prints_json: bool = False  # it takes --json
    prompts_for: str = ""  # the flag whose values are read from the terminal if it is not given
    also_needs: str = ""  # a flag that is optional only in Python, which returns the result
    python_name: str = ""  # where it is not the command's

    @property
    def function_name(self) -> str:
        return self.python_name or self.name


GROUPS = {
    "Start from raw text": [
        Entry("train", "train", "good vectors from your text, in one command", also_needs="model_file"),
        Entry("change", "change", "which words are used differently in two corpora"),
        Entry("clean", "clean", "raw text to lower-case tokens, a sentence a line"),
        Entry("phrases", "phrases", "find phrases, and join them in the corpus"),
    ],
    "Use vectors": [
        Entry("distance", "distance", "list neighbours", prints_json=True, prompts_for="query"),
        Entry("search", "search", "find the lines nearest to a query", prints_json=True, prompts_for="query"),
        Entry("embed", "embed", "vectors for sentences or unknown words"),
    ],
    "Score vectors": [
        Entry("similarity_eval", "word_evals", "score on word similarity", prints_json=True),
        Entry("analogy_eval", "word_evals", "score on analogies", prints_json=True),
        Entry("sentence_eval", "sentence_eval", "score on sentence similarity", prints_json=True),
        Entry("compare", "compare", "score several models, and say which differences are real"),
        Entry("data", "fetch_data", "list or fetch the test sets and text8", python_name="fetch_data"),
    ],
    "Count, a stage at a time": [
        Entry("corpus2vocab", "corpus2vocab", "count words and n-grams"),
        Entry("corpus2pairs", "corpus2pairs", "write (centre, context) pairs"),
        Entry("preview", "preview", "print the pairs of one sentence"),
        Entry("pairs2vocab", "pairs2vocab", "count the pairs' centres and contexts"),
        Entry("pairs2counts", "to_counts", "count the pairs into a matrix"),
        Entry("corpus2counts", "to_counts", "the same matrix, with no pairs file"),
        Entry("shuffle", "shuffle", "shuffle a file's lines or records"),
    ],
    "Train one model": [
        Entry("pairs2sgns", "to_sgns", "skip-gram with negative sampling"),
        Entry("corpus2sgns", "to_sgns", "the same, with no pairs file"),
        Entry("counts2glove", "counts2glove", "GloVe"),
        Entry("counts2ppmi", "counts2ppmi", "positive pointwise mutual information"),
        Entry("ppmi2svd", "ppmi2svd", "truncated SVD of PPMI"),
        Entry("corpus2cbow", "to_subwords", "CBOW, with character and word n-grams"),
        Entry("corpus2skipgram", "to_subwords", "skip-gram, with character n-grams"),
        Entry("corpus2sent2vec", "to_subwords", "Sent2Vec, with word n-grams"),
    ],
    "Manage files": [
        Entry("convert", "convert", "change a file's format, shrink it, or align it with another"),
        Entry("combine", "combine", "merge several models' vectors into one set"),
        Entry("info", "info", "what a file is, and how it was made", prints_json=True),
    ],
}
COMMANDS = {entry.name: entry for group in GROUPS.values() for entry in group}
ALIASES = {"corpus2vocab_multiproc": "corpus2vocab"}
