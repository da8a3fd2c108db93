"""Every option, with its one meaning and its range. Types and defaults are in the stages' signatures."""

from dataclasses import dataclass

from ngram2vec.data.subword_model import MAX_CHARACTERS
from ngram2vec.data.tokens import MAX_ORDER
from ngram2vec.data.vectors import MAX_SIZE
from ngram2vec.errors import UsageError

TINY, HUGE = 1e-30, 1e30
# What fastText and gensim call our options, for a suggestion.
PEERS_NAMES = {
    "dim": "size", "vector_size": "size", "epoch": "iter", "epochs": "iter", "ws": "win", "window": "win",
    "sample": "sub", "t": "sub", "workers": "threads_num", "thread": "threads_num",
}  # fmt: skip


@dataclass(frozen=True)
class Option:
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    changes_result: bool = True  # of a native output

    def check(self, name: str, value: object) -> None:
        if self.choices and value not in self.choices:
            raise UsageError(f"--{name} is {value!r}; it can be {', '.join(self.choices)}")
        if self.limits and isinstance(value, int | float) and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            span = "above 0" if low == TINY else f"at least {low:,}"
            raise UsageError(f"--{name} is {value}; it must be {span} and at most {high:,}")


OPTIONS = {
    # Files
    "corpus_file": Option(
        "text with blanks between tokens and a sentence a line: files, folders, or - for standard input."
    ),
    "vocab_file": Option("the corpus's words and n-grams, with their counts."),
    "pairs_file": Option("(centre, context) pairs."),
    "input_vocab_file": Option("the centres, with their counts in the pairs."),
    "output_vocab_file": Option("the contexts, with their counts in the pairs."),
    "counts_file": Option("the matrix of co-occurrence counts."),
    "ppmi_file": Option("the PPMI matrix, as sparse vectors."),
    "svd_file": Option(
        "P.n2v for one model; any other P for P.input, P.output, P.ut.npy, P.s.npy, P.vt.npy."
    ),
    "model_file": Option("the whole model, as *.n2v; CBOW and skip-gram also as fastText's *.bin."),
    "input_vector_file": Option("the word vectors."),
    "output_vector_file": Option("the context vectors."),
    "vector_file": Option("the vectors."),
    "input_file": Option("the source."),
    "output_file": Option("the result."),
    "test_file": Option(
        "A test set's path, or a name that `ngram2vec data` lists. May be repeated.", changes_result=False
    ),
    "reuse": Option(
        "Return at once if the *.n2v outputs were made from the same inputs and options.",
        changes_result=False,
    ),
    # Positional arguments
    "files": Option(""),
    "names": Option(""),
    "vectors": Option(""),
    # Vocabulary
    "feature": Option("Count words, or n-grams too.", choices=("word", "ngram")),
    "order": Option("The most words in an n-gram.", (1, MAX_ORDER)),
    "min_count": Option("Leave out what occurs less often.", (0, 2**31 - 1)),
    "max_length": Option("Leave out tokens of more characters, an n-gram's joiners included.", (1, 2**31)),
    "max_vocab": Option("Keep only so many of the most frequent words.", (1, 2**31)),
    # Pairs
    "cooccur": Option("Pair words, or n-grams too.", choices=("word_word", "ngram_ngram")),
    "input_order": Option("The most words in a centre.", (1, MAX_ORDER)),
    "output_order": Option("The most words in a context; 2 with ngram_ngram unless given.", (1, MAX_ORDER)),
    "win": Option("The window: how far apart the far ends of a centre and a context may be.", (1, 255)),
    "sub": Option("The threshold t of subsampling, which thins out frequent tokens; 0 turns it off.", (0, 1)),
    "overlap": Option("Also pair n-grams that share words."),
    "dirty": Option("Close the gaps that unknown and subsampled tokens leave."),
    "dynamic_win": Option("Draw each position's window from 1 to --win."),
    "context": Option(
        "The kind of context: the window's tokens, plain or marked with their side or position; the centre's "
        "character n-grams; or, for a line as the centre, its tokens. May be repeated.",
        choices=("window", "side", "position", "character", "line"),
    ),
    "context_file": Option("your own (centre, context) pairs, to add to those of the corpus."),
    "sentence": Option("Text with blanks between its tokens."),
    # Counts
    "output_id": Option("Write text counts as ids, not as tokens.", changes_result=False),
    "aggregate": Option(
        "Accepted for old scripts; the result is the same.",
        choices=("stripes", "pairs"),
        changes_result=False,
    ),
    "distance_weight": Option("Count a pair as 1 / distance, as Stanford's GloVe does."),
    "cds": Option("Raise the contexts' counts to this power.", (0, 4)),
    "neg": Option("Shift PMI down by the logarithm of this.", (TINY, HUGE)),
    # Models
    "size": Option("Dimensions.", (1, MAX_SIZE)),
    "iter": Option("Epochs.", (1, 10**6)),
    "lr": Option("The first learning rate.", (TINY, HUGE)),
    "negative": Option("Negative samples for each example.", (1, 1000)),
    "ns_exponent": Option("Draw negatives by their count to this power.", (-4, 4)),
    "exact": Option("Take the textbook step for each example, with no sharing between examples. Slower."),
    "x_max": Option("The count from which a cell has full weight.", (TINY, HUGE)),
    "alpha": Option("Below --x_max, a cell weighs (count / x_max) to this power.", (0, 4)),
    "eig": Option("Weigh each dimension by its singular value to this power.", (-4, 4)),
    "tolerance": Option(
        "Stop when each residual is within this share of its squared singular value.", (1e-5, 1)
    ),
    "seed": Option("Of all random draws.", (0, 2**63 - 1)),
    # Around the training
    "init_vector_file": Option("vectors or a model to start from. Its words that the corpus lacks are kept."),
    "init_context_file": Option("context vectors to start from, if --init_vector_file does not hold them."),
    "freeze": Option("Hold the vectors that training starts from still."),
    "checkpoint_dir": Option(
        "The folder that gets the whole state, at intervals and on Ctrl-C or SIGTERM. The same command "
        "resumes from it.",
        changes_result=False,
    ),
    "checkpoint_interval": Option(
        "Seconds between checkpoints; 600 unless given.", (0, 10**9), changes_result=False
    ),
    "snapshots": Option(
        "Score the vectors on --test_file at so many even steps, 10 unless given, and keep them in "
        "--checkpoint_dir.",
        (1, 100),
        changes_result=False,
    ),
    # Subword models
    "preset": Option("The second paper's settings; other flags take precedence.", changes_result=False),
    "minn": Option("The fewest characters in a character n-gram.", (0, MAX_CHARACTERS)),
    "maxn": Option(
        "The most characters in a character n-gram; 0 turns off a subword model's.", (0, MAX_CHARACTERS)
    ),
    "char_buckets": Option("Rows that character n-grams are hashed to.", (1, 2**53)),
    "ngram_buckets": Option("Rows that word n-grams are hashed to.", (1, 2**53)),
    "dropout": Option("Leave out the word n-grams over so many random positions.", (0, 10**6)),
    "stop_at": Option("Stop after this share of the schedule, while the rate is still above 0.", (TINY, 1)),
    "words": Option("Each line is one word. An unknown one gets the mean of its character n-grams."),
    "no_header": Option("Write text with no header line, as GloVe does."),
    "vectors_only": Option("Write only the word vectors, so that *.bin is word2vec's format."),
    # Evaluation
    "normalize": Option("Scale rows to length 1 first. The evaluators and distance do so by default."),
    "no_normalize": Option("Use dot products, not cosines."),
    "sparse": Option("Insist that the vectors are sparse. They are recognised without it."),
    "ensemble": Option(
        "Word vectors, context vectors, or both.", choices=("input", "output", "add", "concat")
    ),
    "protocol": Option(
        "zhao counts an unknown answer as wrong, with ε = 0.01; gupta skips the question, with ε = 0.0001.",
        choices=("zhao", "gupta"),
    ),
    "query": Option("A word, or an n-gram with spaces. May be repeated."),
    "top_num": Option("How many words, and how many n-grams, to list.", (1, 2**31)),
    "own_items": Option("Score each model on all the items and candidates that it knows, as the papers do."),
    "resamples": Option("Of the bootstrap.", (100, 10**6)),
    "significance": Option("The chance of calling any equally good models different.", (1e-6, 0.5)),
    "weight": Option(
        "How much a file counts. One for each file, in their order; all 1 unless given.", (TINY, 1e6)
    ),
    "characters": Option("Make each Chinese character a token."),
    # Resources
    "memory_size": Option(
        "Gigabytes for buffers. The interpreter and the vocabulary come on top.",
        (0.01, 10**6),
        changes_result=False,
    ),
    "threads_num": Option(
        "Threads; all cores unless given. Also spelt --processes_num.", (1, 1024), changes_result=False
    ),
    "scheduler": Option(
        "The address of a Dask scheduler, whose workers then do the work.", changes_result=False
    ),
    "temp_dir": Option(
        "The folder for temporary files; the output's own unless given.", changes_result=False
    ),
    "encoding": Option("Of the corpus, or with none of all text that is read. Everything else is UTF-8."),
    "errors": Option(
        "Python's handler for bytes that do not decode, such as replace, ignore or backslashreplace."
    ),
}
