"""Stages that train the second paper's models straight from a corpus."""

from typing import Unpack

from ngram2vec.cooccur.words import count_words
from ngram2vec.data.arrays import DiskArray
from ngram2vec.data.fasttext_files import check_fits_fasttext
from ngram2vec.data.subword_model import Layout, Training
from ngram2vec.data.vector_files import write_model, write_word_vectors
from ngram2vec.errors import UsageError
from ngram2vec.models.subword import check_memory, train_subword_model
from ngram2vec.models.training import Schedule
from ngram2vec.stages.calls import stage
from ngram2vec.stages.flags import ReadMany, Supervised, Written
from ngram2vec.stages.job import Job
from ngram2vec.stages.training import supervision_of


@stage
def corpus2cbow(
    job: Job,
    *,
    corpus_file: ReadMany,
    model_file: Written | None = None,
    input_vector_file: Written | None = None,
    preset: str | None = None,
    size: int = 100,
    iter: int = 5,
    lr: float = 0.05,
    negative: int = 5,
    sub: float = 1e-4,
    min_count: int = 5,
    max_vocab: int | None = None,
    win: int = 5,
    minn: int = 3,
    maxn: int = 6,
    char_buckets: int = 2_000_000,
    order: int = 1,
    ngram_buckets: int = 2_000_000,
    dropout: int = 2,
    stop_at: float = 1,
    exact: bool = False,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains fastText's CBOW, with word n-grams if --order is above 1. Subsampling keeps a word of
    frequency f with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2cbow --corpus_file corpus.txt --model_file cbow.n2v --preset cbow-char-bi
    """
    if exact and not maxn:
        raise UsageError("--exact does nothing with --maxn 0: plain CBOW always takes the exact step")
    characters = _characters(job, minn, maxn, char_buckets)
    word_ngrams = _word_ngrams(job, order, ngram_buckets)
    layout = Layout("cbow-ngrams" if order > 1 else "cbow", *characters, *word_ngrams)
    _train(job, layout, Schedule(iter, lr, seed, stop_at=stop_at), win=win, dropout=dropout, exact=exact)


@stage
def corpus2skipgram(
    job: Job,
    *,
    corpus_file: ReadMany,
    model_file: Written | None = None,
    input_vector_file: Written | None = None,
    preset: str | None = None,
    size: int = 100,
    iter: int = 5,
    lr: float = 0.05,
    negative: int = 5,
    sub: float = 1e-4,
    min_count: int = 5,
    max_vocab: int | None = None,
    win: int = 5,
    minn: int = 3,
    maxn: int = 6,
    char_buckets: int = 2_000_000,
    exact: bool = False,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains fastText's skip-gram. Subsampling keeps a word of frequency f with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2skipgram --corpus_file corpus.txt --model_file skipgram.bin --size 300
    """
    layout = Layout("skipgram", *_characters(job, minn, maxn, char_buckets))
    _train(job, layout, Schedule(iter, lr, seed, shuffles=False), win=win, exact=exact)


@stage
def corpus2sent2vec(
    job: Job,
    *,
    corpus_file: ReadMany,
    model_file: Written | None = None,
    input_vector_file: Written | None = None,
    preset: str | None = None,
    size: int = 100,
    iter: int = 5,
    lr: float = 0.05,
    negative: int = 10,
    sub: float = 1e-4,
    min_count: int = 5,
    max_vocab: int | None = None,
    order: int = 1,
    ngram_buckets: int = 2_000_000,
    dropout: int = 2,
    exact: bool = False,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains Sent2Vec, whose context is the whole line, cut after each 1,024 known words. Subsampling makes a
    word of frequency f a target with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2sent2vec --corpus_file corpus.txt --model_file sent2vec.n2v --preset sent2vec-bi
    """
    if exact and (order == 1 or not dropout):
        raise UsageError("--exact does nothing without word n-grams and dropout: the step is exact already")
    layout = Layout("sent2vec", 0, 0, 0, *_word_ngrams(job, order, ngram_buckets))
    _train(job, layout, Schedule(iter, lr, seed), dropout=dropout, exact=exact)


def _characters(job: Job, minn: int, maxn: int, buckets: int) -> tuple[int, int, int]:
    if not maxn:
        # --minn 0 --maxn 0 is how fastText's users turn them off.
        job.refuse(["char_buckets", *["minn"] * (minn > 0)], "--maxn above 0")
        return 0, 0, 0
    if minn > maxn:
        raise UsageError(f"--minn {minn} is above --maxn {maxn}")
    return minn, maxn, buckets


def _word_ngrams(job: Job, order: int, buckets: int) -> tuple[int, int]:
    if order == 1:
        job.refuse(["ngram_buckets", "dropout"], "--order above 1")
    return order, buckets * (order > 1)


def _train(
    job: Job, layout: Layout, schedule: Schedule, *, win: int = 0, dropout: int = 0, exact: bool = False
) -> None:
    """Takes the options that all three commands have from the job."""
    options, workspace = job.options, job.workspace
    whole, vectors = (job.optional_output(options.get(name)) for name in ("model_file", "input_vector_file"))
    if not (whole or vectors):
        raise UsageError("nothing would be written; pass --model_file, --input_vector_file or both")
    if whole and not whole.is_native:
        if not whole.is_binary:
            raise UsageError(f"{whole.path}: name a model *.n2v, or *.bin for fastText's format")
        if layout.architecture == "sent2vec":
            raise UsageError(f"{whole.path}: fastText's format cannot hold Sent2Vec; name it *.n2v")
    check_memory(layout, options["size"], 0)
    supervision = supervision_of(job)

    counted = count_words(
        job.corpus(),
        workspace,
        min_count=options["min_count"],
        max_words=options.get("max_vocab"),
        with_spool=True,
    )
    words, n_tokens, spool = counted.words, counted.n_tokens, counted.spool
    assert isinstance(spool, DiskArray)  # one process counted it
    if whole and whole.is_binary:
        check_fits_fasttext(whole, words.tokens)
    training = Training(
        win, options["iter"], options["min_count"], options["negative"], options["sub"], n_tokens
    )
    model = train_subword_model(
        spool,
        words,
        layout,
        training,
        schedule,
        supervision,
        workspace,
        size=options["size"],
        dropout=dropout,
        exact=exact,
    )
    if whole:
        write_model(whole, model, workspace)
    if vectors:
        write_word_vectors(vectors, model.vectors(), workspace)
