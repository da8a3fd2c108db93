"""The flags that say what a pair is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from ngram2vec.cooccur.context_types import Window
from ngram2vec.cooccur.contexts import Contexts, corpus_pairs
from ngram2vec.cooccur.corpus import Corpus, CorpusFlags
from ngram2vec.cooccur.pair_source import PairSource
from ngram2vec.cooccur.subsampling import Threshold, resolved_threshold
from ngram2vec.core.flags import FlagGroup, Needs, Option, Read, ReadMany, texts_in
from ngram2vec.core.limits import MAX_ORDER
from ngram2vec.core.option_specs import CORPUS_FILE, MAXN, MINN, SUB, VOCAB_FILE, WIN, SeedFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import UsageError
from ngram2vec.formats.pair_files import read_pairs
from ngram2vec.formats.vocabulary_files import read_vocabulary

WINDOW_KINDS = ("window", "side", "position")

COOCCUR = Option("Pair words, or n-grams too.", choices=("word_word", "ngram_ngram"))
INPUT_ORDER = Option("The most words in a centre.", (1, MAX_ORDER))
OUTPUT_ORDER = Option("The most words in a context; 2 with ngram_ngram unless given.", (1, MAX_ORDER))
OVERLAP = Option("Also pair n-grams that share words.")
CONTEXT = Option(
    "The kind of context: the window's tokens, plain or marked with their side or position; the centre's "
    "character n-grams; or, for a line as the centre, its tokens. May be repeated.",
    choices=(*WINDOW_KINDS, "character", "line"),
)
CONTEXT_FILE = Option("your own (centre, context) pairs, to add to those of the corpus.", is_corpus=True)
DIRTY = Option("Close the gaps that unknown and subsampled tokens leave.")
DYNAMIC_WIN = Option("Draw each position's window from 1 to --win.")


def _needs_kind(*kinds: str, condition: str) -> Needs:
    def holds(flags: "ContextFlags") -> bool:
        return any(kind in flags.kinds for kind in kinds)

    return Needs(condition, holds)


WITH_WINDOW = _needs_kind(*WINDOW_KINDS, condition="--context window, side or position")
WITH_TOKENS = _needs_kind(*WINDOW_KINDS, "line", condition="--context window, side, position or line")
WITH_SUBSTRINGS = _needs_kind("character", condition="--context character")


@dataclass(frozen=True, kw_only=True)
class ContextFlags(FlagGroup):
    """Which tokens of a sentence pair."""

    cooccur: Annotated[str, COOCCUR, WITH_TOKENS] = "word_word"
    input_order: Annotated[int, INPUT_ORDER, WITH_WINDOW] = 1
    output_order: Annotated[int | None, OUTPUT_ORDER, WITH_TOKENS] = None
    overlap: Annotated[bool, OVERLAP, WITH_WINDOW] = False
    win: Annotated[int, WIN, WITH_WINDOW] = 2
    context: Annotated[str | Sequence[str], CONTEXT] = "window"
    minn: Annotated[int, MINN, WITH_SUBSTRINGS] = 1
    maxn: Annotated[int, MAXN, WITH_SUBSTRINGS] = 4

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(sorted(set(texts_in(self.context))))

    def check(self) -> None:
        if not self.kinds:
            raise UsageError("--context needs a value")
        if not 1 <= self.minn <= self.maxn:
            raise UsageError("--context character needs 1 ≤ --minn ≤ --maxn")
        has_ngrams = self.input_order > 1 or (self.output_order or 1) > 1
        if self.cooccur == "word_word" and (self.overlap or has_ngrams):
            raise UsageError("--overlap and orders above 1 need --cooccur ngram_ngram")

    def window(self) -> Window:
        if self.cooccur == "word_word":
            return Window(self.win)
        return Window(self.win, self.input_order, self.output_order or 2, self.overlap, fresh=True)

    def contexts(self) -> Contexts:
        return Contexts(self.window(), self.kinds, (self.minn, self.maxn))


@dataclass(frozen=True, kw_only=True)
class PairFlags(CorpusFlags, ContextFlags, SeedFlags):
    """The pairs of a corpus."""

    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    vocab_file: Annotated[Read, VOCAB_FILE]
    sub: Annotated[Threshold, SUB] = 1e-5
    dirty: Annotated[bool, DIRTY, WITH_WINDOW] = False
    dynamic_win: Annotated[bool, DYNAMIC_WIN, WITH_WINDOW] = False
    context_file: Annotated[Read | None, CONTEXT_FILE] = None

    def window(self) -> Window:
        clean = super().window()
        return replace(
            clean, dirty=self.dirty, dynamic=self.dynamic_win, fresh=clean.fresh and not self.dirty
        )

    def pair_source(self, workspace: Workspace, *, for_counting: bool = False) -> PairSource:
        """To the counter the order does not matter, so its blocks shrink to fit the memory and the threads.
        It also takes symmetric pairs only one way round."""
        vocabulary, contexts = read_vocabulary(Path(self.vocab_file), workspace), self.contexts()
        if for_counting:
            contexts = replace(contexts, block_candidates=workspace.batch(16, contexts.block_candidates))
        if self.context_file:
            contexts = replace(contexts, own_pairs=read_pairs(Path(self.context_file), None, None, workspace))
        corpus = Corpus.of_flags(self)
        sub = resolved_threshold(self.sub, vocabulary.counts[vocabulary.tokens.orders == 1])
        if for_counting and contexts.are_symmetric(sub):
            contexts = replace(contexts, window=replace(contexts.window, one_way=True))
        return corpus_pairs(corpus, vocabulary, contexts, sub, self.seed, workspace)
