"""Two corpora to the words that are used differently in them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from ngram2vec.analysis.change_table import Change, ChangeTable, changes, require_shared
from ngram2vec.analysis.context_vectors import ContextVectors
from ngram2vec.analysis.pair_shifts import PairShift, pair_shift
from ngram2vec.analysis.permutation import FEWEST_BLOCKS_WITH_WORD
from ngram2vec.analysis.pooled_text import PooledText
from ngram2vec.cooccur.corpus import Corpus, read_corpus
from ngram2vec.cooccur.defaults import suitable_threshold
from ngram2vec.cooccur.phrase_finding import DEFAULT_MIN_SCORE
from ngram2vec.core.arrays import Array
from ngram2vec.core.command import command
from ngram2vec.core.compression import STANDARD_INPUT
from ngram2vec.core.flags import Option, ReadMany, Written, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import CORPUS_FILE, MIN_COUNT, OUTPUT_FILE, SeedFlags
from ngram2vec.core.resources import MemoryFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.figures import PlotFlags, write_plot
from ngram2vec.formats.spreadsheets import SPREADSHEET_SUFFIXES, write_table
from ngram2vec.formats.vocabulary_files import read_vocabulary
from ngram2vec.stages.corpus2counts import corpus2counts
from ngram2vec.stages.corpus2vocab import corpus2vocab
from ngram2vec.stages.counts2ppmi import counts2ppmi
from ngram2vec.stages.ppmi2svd import ppmi2svd
from ngram2vec.text.documents import Documents
from ngram2vec.text.sources.reading import ReadingFlags
from ngram2vec.text.tokenizer import TokenizerFlags, cleaned_blocks
from ngram2vec.text.tokens import Tokens, as_token, with_blanks
from ngram2vec.vectors.reading import read_dense

log = logging.getLogger(__name__)

OTHER_FILE = Option("the corpus to compare it with, in the same form.", is_corpus=True)
PAIR = Option(
    "Two words, as in --pair war peace: gives their similarity in each corpus. May be repeated.",
    takes_pairs=True,
)
MOST_TIMES_LARGER, FEWEST_TOKENS = 1000, 10_000
LEAST_SHARED = 0.1  # of each corpus's tokens
CONTEXT_SIZE, CONTEXT_WINDOW = 100, 10


@dataclass(frozen=True, kw_only=True)
class ChangeFlags(ReadingFlags, TokenizerFlags, SeedFlags, MemoryFlags, PlotFlags):
    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    other_file: Annotated[ReadMany, OTHER_FILE]
    output_file: Annotated[Written | None, OUTPUT_FILE] = None
    pair: Annotated[Sequence[str] | Sequence[tuple[str, str]], PAIR] = ()
    min_count: Annotated[int, MIN_COUNT] = 20

    def check(self) -> None:
        if len(self.pair) % 2:
            raise UsageError("--pair takes two words, as in --pair war peace; put a phrase in quotes")
        if STANDARD_INPUT in paths_in(self.corpus_file) and STANDARD_INPUT in paths_in(self.other_file):
            raise UsageError("only one corpus can come from standard input")
        if self.min_count < FEWEST_BLOCKS_WITH_WORD:
            raise UsageError(f"a test needs a --min_count of {FEWEST_BLOCKS_WITH_WORD} or more")


@command(ChangeFlags)
def change(flags: ChangeFlags, job: Job) -> ChangeTable:
    """Finds the words and phrases that are used differently in two corpora, and tests each against chance by
    dealing the pooled text again. It takes raw text as train does, and prints the most changed. --output_file
    gets all that are used --min_count times in both, as CSV if it is named so, and otherwise with tabs. Of
    the rows with q < 0.05, about one in twenty is expected to be chance.

    Example: ngram2vec change --corpus_file 1990s/ --other_file 2020s/ --output_file changes.csv
    """
    table_output = job.plain_output(flags.output_file, SPREADSHEET_SUFFIXES) if flags.output_file else None
    plot_output, workspace = job.optional_output(flags.plot_file), job.workspace
    paths, n_tokens = _cleaned(flags, workspace)
    vocab, pair_counts, ppmi, svd = (
        workspace.folder / f"{name}.n2v" for name in ("vocab", "counts", "ppmi", "svd")
    )
    shared: dict[str, Any] = {"threads_num": flags.threads_num, "memory_size": flags.memory_size}
    corpus: dict[str, Any] = {"corpus_file": paths, "tokenized": True, "vocab_file": vocab, **shared}
    min_count = min(flags.min_count, 3 if n_tokens < 500_000 else 5 if n_tokens < 3_000_000 else 10)
    corpus2vocab(**corpus, min_count=min_count, feature="ngram", order=4, min_score=DEFAULT_MIN_SCORE)
    tokens = read_vocabulary(vocab, workspace).tokens
    text = PooledText.of([Corpus.of([path]) for path in paths], tokens, workspace)
    counts = text.counts(workspace.threads)
    _check_shared(text, counts, flags.min_count)
    pairs = _pair_ids(flags, tokens, counts)
    size = min(CONTEXT_SIZE, int(np.count_nonzero(tokens.are_words)) // 4)
    log.info("learning context vectors from both corpora")
    corpus2counts(
        **corpus,
        counts_file=pair_counts,
        win=CONTEXT_WINDOW,
        sub=suitable_threshold(n_tokens),
        dirty=True,
        distance_weight=True,
        seed=flags.seed,
    )
    counts2ppmi(counts_file=pair_counts, ppmi_file=ppmi, cds=0.75, neg=1, **shared)
    ppmi2svd(
        ppmi_file=ppmi,
        svd_file=svd,
        size=size,
        eig=0.5,
        tolerance=0.1,
        seed=flags.seed,
        threads_num=flags.threads_num,
    )
    vectors = read_dense(svd, workspace)

    log.info("testing each word against chance")
    places = text.sampled_places(counts, flags.min_count, flags.seed, workspace.threads)
    surroundings = ContextVectors.of(text, counts.sum(axis=1), vectors, *places)
    shifts = [_shift_of(ids, surroundings) for ids in pairs]
    table = ChangeTable(changes(surroundings, counts, flags.min_count, flags.seed, workspace.threads), shifts)
    if table_output:
        write_table(table_output, Change._fields, [row.cells() for row in table])
    if plot_output:
        write_plot(plot_output, table.plot())
    return table


def _cleaned(flags: ChangeFlags, workspace: Workspace) -> tuple[list[Path], int]:
    """Returns the two cleaned corpora, and their number of tokens."""
    paths, sizes = [workspace.folder / "corpus.txt", workspace.folder / "other.txt"], []
    for files, path in zip([flags.corpus_file, flags.other_file], paths, strict=True):
        documents = Documents.of_files(paths_in(files), flags, workspace, tokenized=flags.tokenized)
        with path.open("wb") as file:
            file.writelines(
                cleaned_blocks(
                    (block.text for block in documents.blocks()), flags.tokenizer, workspace.threads
                )
            )
        sizes.append(sum(len(batch.tokens) for batch in read_corpus(Corpus.of([path]), workspace)))
        if sizes[-1] < FEWEST_TOKENS:
            raise InputError(
                f"{paths_in(files)[0]}: has {sizes[-1]:,} words, which is too little text to compare; each "
                f"corpus needs {FEWEST_TOKENS:,} at the least"
            )
    if max(sizes) > MOST_TIMES_LARGER * min(sizes):
        raise InputError(
            f"one corpus is over {MOST_TIMES_LARGER:,} times as large as the other; compare a sample of it"
        )
    return paths, sum(sizes)


def _check_shared(text: PooledText, counts: Array, min_count: int) -> None:
    shared = counts[(counts.min(axis=1) >= min_count) & text.tokens.are_words]
    sizes = [text.first_length, len(text.ids) - text.first_length]
    if (share := (shared.sum(axis=0) / sizes).min()) < LEAST_SHARED:
        raise InputError(
            f"the corpora share too little vocabulary: the words that both use {min_count} times are "
            f"{share:.0%} of one's text; check that they are in one language, or lower --min_count"
        )
    require_shared(len(shared), min_count)


def _pair_ids(flags: ChangeFlags, tokens: Tokens, counts: Array) -> Array:
    """A row for each pair."""
    ids = []
    for word in map(str, flags.pair):  # which are flattened by now
        token = as_token(word.lower() if flags.tokenizer.lowers else word)
        found = int(tokens.find(Tokens.of([token]))[0]) if token else -1
        if found < 0 and len(word.split()) > 1:
            raise InputError(f"--pair: {shown(word)} is not among the phrases that `ngram2vec phrases` finds")
        if found < 0 or counts[found].min() < flags.min_count:
            seen = "is hardly used" if found < 0 else "is used {} and {} times".format(*counts[found])
            raise InputError(f"--pair: {shown(word)} {seen}; it needs {flags.min_count} uses in each corpus")
        ids.append(found)
    return np.array(ids, np.int64).reshape(-1, 2)


def _shift_of(ids: Array, surroundings: ContextVectors) -> PairShift:
    words = list(map(with_blanks, surroundings.text.tokens.take(ids).tolist()))
    sums, in_first = [surroundings.sums(token)[0] for token in ids[:, None]], surroundings.text.in_first
    for word, own in zip(words, sums, strict=True):
        if np.bincount(in_first[own.blocks], minlength=2).min() < FEWEST_BLOCKS_WITH_WORD:
            raise InputError(f"--pair: {shown(word)} is used in too few places of one corpus for an interval")
    return pair_shift((words[0], words[1]), sums[0], sums[1], in_first)
