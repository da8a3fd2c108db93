"""Lists all commands, with the module that defines each.

The list imports none of them, so that `ngram2vec --help` answers without waiting for NumPy.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    module: str
    summary: str
    prints_json: bool = False  # it takes --json
    prompts_for: str = ""  # the flag whose values are read from the terminal if it is not given
    runs_stages: bool = False
    also_needs: str = ""  # a flag that is optional only in Python, which returns the result
    python_name: str = ""  # where it is not the command's

    @property
    def function_name(self) -> str:
        return self.python_name or self.name


GROUPS = {
    "Start from raw text": [
        Entry(
            "train",
            "commands.train",
            "good vectors from your text, in one command",
            also_needs="model_file",
            runs_stages=True,
        ),
        Entry(
            "change", "commands.change", "which words are used differently in two corpora", runs_stages=True
        ),
        Entry("clean", "stages.clean", "raw text to lower-case tokens, a sentence a line"),
        Entry("phrases", "commands.phrases", "find phrases, and join them in the corpus"),
    ],
    "Use vectors": [
        Entry("distance", "commands.distance", "list neighbours", prints_json=True, prompts_for="query"),
        Entry(
            "search",
            "commands.search",
            "find the lines nearest to a query",
            prints_json=True,
            prompts_for="query",
        ),
        Entry("embed", "commands.embed", "vectors for sentences or unknown words"),
    ],
    "Score vectors": [
        Entry("similarity_eval", "commands.word_evals", "score on word similarity", prints_json=True),
        Entry("analogy_eval", "commands.word_evals", "score on analogies", prints_json=True),
        Entry("sentence_eval", "commands.sentence_eval", "score on sentence similarity", prints_json=True),
        Entry("compare", "commands.compare", "score several models, and say which differences are real"),
        Entry(
            "data", "commands.fetch_data", "list or fetch the test sets and text8", python_name="fetch_data"
        ),
    ],
    "Count, a stage at a time": [
        Entry("corpus2vocab", "stages.corpus2vocab", "count words and n-grams"),
        Entry("corpus2pairs", "stages.corpus2pairs", "write (centre, context) pairs"),
        Entry("preview", "stages.preview", "print the pairs of one sentence"),
        Entry("pairs2vocab", "stages.pairs2vocab", "count the pairs' centres and contexts"),
        Entry("pairs2counts", "stages.pairs2counts", "count the pairs into a matrix"),
        Entry("corpus2counts", "stages.corpus2counts", "the same matrix, with no pairs file"),
        Entry("shuffle", "stages.shuffle", "shuffle a file's lines or records"),
    ],
    "Train one model": [
        Entry("pairs2sgns", "stages.pairs2sgns", "skip-gram with negative sampling"),
        Entry("corpus2sgns", "stages.corpus2sgns", "the same, with no pairs file"),
        Entry("counts2glove", "stages.counts2glove", "GloVe"),
        Entry("counts2ppmi", "stages.counts2ppmi", "positive pointwise mutual information"),
        Entry("ppmi2svd", "stages.ppmi2svd", "truncated SVD of PPMI"),
        Entry("corpus2cbow", "stages.corpus2cbow", "CBOW, with character and word n-grams"),
        Entry("corpus2skipgram", "stages.corpus2skipgram", "skip-gram, with character n-grams"),
        Entry("corpus2sent2vec", "stages.corpus2sent2vec", "Sent2Vec, with word n-grams"),
    ],
    "Manage files": [
        Entry("convert", "stages.convert", "change a file's format, shrink it, or align it with another"),
        Entry("combine", "stages.combine", "merge several models' vectors into one set"),
        Entry("info", "commands.info", "what a file is, and how it was made", prints_json=True),
    ],
}
COMMANDS = {entry.name: entry for group in GROUPS.values() for entry in group}
ALIASES = {"corpus2vocab_multiproc": "corpus2vocab"}


def command_name_of(function_name: str) -> str:
    """Returns the name by which the shell knows a command's Python function."""
    names = (entry.name for entry in COMMANDS.values() if entry.function_name == function_name)
    return next(names, function_name)
