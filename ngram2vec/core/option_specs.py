"""Defines the meanings of flags that several groups declare. Each group gives them a default of its own."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.core.flags import HUGE, TINY, FlagGroup, Option
from ngram2vec.core.limits import MAX_CHARACTERS, MAX_ORDER, MAX_SIZE

CORPUS_FILE = Option(
    "files, folders, or - for standard input. The stages take blanks between tokens and a sentence a line.",
    is_corpus=True,
)
VOCAB_FILE = Option("the corpus's words and n-grams, with their counts.", has_binary=False)
PAIRS_FILE = Option("(centre, context) pairs.", has_binary=False)
INPUT_VOCAB_FILE = Option("the centres, with their counts in the pairs.", has_binary=False)
OUTPUT_VOCAB_FILE = Option("the contexts, with their counts in the pairs.", has_binary=False)
COUNTS_FILE = Option("the matrix of co-occurrence counts.")
PPMI_FILE = Option("the PPMI matrix, as sparse vectors.", has_binary=False)
MODEL_FILE = Option("the whole model, as *.n2v; CBOW and skip-gram also as fastText's *.bin.")
INPUT_VECTOR_FILE = Option("the word vectors.")
OUTPUT_VECTOR_FILE = Option("the context vectors.")
VECTOR_FILE = Option("the vectors.")
INPUT_FILE = Option("the source.")
OUTPUT_FILE = Option("the result.")
VECTORS = Option("files of vectors.", is_positional=True)
TEST_FILE = Option(
    "A test set's path, or a name that `ngram2vec data` lists. May be repeated.", changes_result=False
)

ORDER = Option("The most words in an n-gram.", (1, MAX_ORDER))
MIN_COUNT = Option("Leave out what occurs less often.", (0, 2**31 - 1))
MIN_SCORE = Option(
    "Keep only the n-grams that are phrases, with at least this NPMI; 0.4 suits most text.", (-1, 1)
)
MAX_LENGTH = Option("Leave out tokens of more characters, an n-gram's joiners included.", (1, 2**31))
NGRAM_JOINER = Option("What to write between an n-gram's words, as in new_york.")
WIN = Option("The window: how far apart the far ends of a centre and a context may be.", (1, 255))
SUB = Option("The threshold t of subsampling, which thins out frequent tokens. 0 turns it off.", (0, 1))
MINN = Option("The fewest characters in a character n-gram.", (0, MAX_CHARACTERS))
MAXN = Option(
    "The most characters in a character n-gram; 0 turns off a subword model's.", (0, MAX_CHARACTERS)
)

SIZE = Option("Dimensions.", (1, MAX_SIZE))
ITER = Option("Epochs.", (1, 10**6))
LR = Option("The first learning rate.", (TINY, HUGE))
NEGATIVE = Option("Negative samples for each example.", (1, 1000))
EXACT = Option("Take the textbook step for each example, with no sharing between examples. Slower.")
REPEATABLE = Option("Give the same bytes on any number of threads. Slower.")
SEED = Option("Of all random draws.", (0, 2**63 - 1))

NORMALIZE = Option("Scale rows to length 1 first. The evaluators and distance do so by default.")
ENSEMBLE = Option("Word vectors, context vectors, or both.", choices=("input", "output", "add", "concat"))
PROTOCOL = Option(
    "zhao counts an unknown answer as wrong, with ε = 0.01; gupta skips the question, with ε = 0.0001.",
    choices=("zhao", "gupta"),
)
CASE = Option(
    "How a word finds its vector: fold ignores letter case, lower puts the word in lower case, and keep is "
    "exact.",
    choices=("fold", "lower", "keep"),
)
COLUMNS = Option(
    "The test sets' columns, by number from 1 or by heading, as in 1,2,7: the items, and last any rating.",
    changes_result=False,
)
COMPOSE = Option("Make a phrase's vector from those of its words.")
POOLING = Option(
    "How words make a sentence's vector: their mean, or whitened and weighted by their rarity. Unless given, "
    "it is weighted for models from `train`, and otherwise the mean.",
    choices=("mean", "weighted"),
)
MAX_VOCAB = Option("Keep only so many of the most frequent words.", (1, 2**31))
PLOT_FILE = Option("a picture, as *.png, *.svg or *.pdf.", formats=(".png", ".svg", ".pdf"))
QUERY = Option("A word, or several with spaces. May be repeated.")
TOP_NUM = Option("How many of the nearest to list.", (1, 2**31))


@dataclass(frozen=True, kw_only=True)
class SeedFlags(FlagGroup):
    seed: Annotated[int, SEED] = 7
