"""The meanings of flags that several groups declare. Each group gives them a default of its own."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.data.subword_model import MAX_CHARACTERS
from ngram2vec.data.tokens import MAX_ORDER
from ngram2vec.data.vectors import MAX_SIZE
from ngram2vec.job.flags import HUGE, TINY, About, FlagGroup

CORPUS_FILE = About(
    "files, folders, or - for standard input. The stages take blanks between tokens and a sentence a line.",
    is_corpus=True,
)
VOCAB_FILE = About("the corpus's words and n-grams, with their counts.")
PAIRS_FILE = About("(centre, context) pairs.")
INPUT_VOCAB_FILE = About("the centres, with their counts in the pairs.")
OUTPUT_VOCAB_FILE = About("the contexts, with their counts in the pairs.")
COUNTS_FILE = About("the matrix of co-occurrence counts.")
PPMI_FILE = About("the PPMI matrix, as sparse vectors.")
MODEL_FILE = About("the whole model, as *.n2v; CBOW and skip-gram also as fastText's *.bin.")
INPUT_VECTOR_FILE = About("the word vectors.")
OUTPUT_VECTOR_FILE = About("the context vectors.")
VECTOR_FILE = About("the vectors.")
INPUT_FILE = About("the source.")
OUTPUT_FILE = About("the result.")
VECTORS = About("files of vectors.", is_positional=True)
TEST_FILE = About(
    "A test set's path, or a name that `ngram2vec data` lists. May be repeated.", changes_result=False
)

ORDER = About("The most words in an n-gram.", (1, MAX_ORDER))
MIN_COUNT = About("Leave out what occurs less often.", (0, 2**31 - 1))
MIN_SCORE = About(
    "Keep only the n-grams that are phrases, with at least this NPMI; 0.4 suits most text.", (-1, 1)
)
MAX_LENGTH = About("Leave out tokens of more characters, an n-gram's joiners included.", (1, 2**31))
NGRAM_JOINER = About("What to write between an n-gram's words, as in new_york.")
WIN = About("The window: how far apart the far ends of a centre and a context may be.", (1, 255))
SUB = About(
    "The threshold t of subsampling, which thins out frequent tokens. 0 turns it off, and auto suits it to "
    "the corpus's size.",
    (0, 1),
)
MINN = About("The fewest characters in a character n-gram.", (0, MAX_CHARACTERS))
MAXN = About("The most characters in a character n-gram; 0 turns off a subword model's.", (0, MAX_CHARACTERS))

SIZE = About("Dimensions.", (1, MAX_SIZE))
ITER = About("Epochs.", (1, 10**6))
LR = About("The first learning rate.", (TINY, HUGE))
NEGATIVE = About("Negative samples for each example.", (1, 1000))
EXACT = About("Take the textbook step for each example, with no sharing between examples. Slower.")
REPEATABLE = About("Give the same bytes on any number of threads. Slower.")
SEED = About("Of all random draws.", (0, 2**63 - 1))

NORMALIZE = About("Scale rows to length 1 first. The evaluators and distance do so by default.")
ENSEMBLE = About("Word vectors, context vectors, or both.", choices=("input", "output", "add", "concat"))
PROTOCOL = About(
    "zhao counts an unknown answer as wrong, with ε = 0.01; gupta skips the question, with ε = 0.0001.",
    choices=("zhao", "gupta"),
)
CASE = About(
    "How a word finds its vector: fold ignores letter case, lower puts the word in lower case, and keep is "
    "exact.",
    choices=("fold", "lower", "keep"),
)
COLUMNS = About(
    "The test sets' columns, by number from 1 or by heading, as in 1,2,7: the items, and last any rating.",
    changes_result=False,
)
COMPOSE = About("Make a phrase's vector from those of its words.")
POOLING = About(
    "How words make a sentence's vector: their mean, or whitened and weighted by their rarity. Unless given, "
    "it is weighted for models from `train`, and otherwise the mean.",
    choices=("mean", "weighted"),
)
MAX_VOCAB = About("Keep only so many of the most frequent words.", (1, 2**31))
PLOT_FILE = About("a picture, as *.png, *.svg or *.pdf.")
QUERY = About("A word, or several with spaces. May be repeated.")
TOP_NUM = About("How many of the nearest to list.", (1, 2**31))


@dataclass(frozen=True, kw_only=True)
class SeedFlags(FlagGroup):
    seed: Annotated[int, SEED] = 7
