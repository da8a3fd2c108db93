"""The flags that say what a pair is, and the stage that shows their effect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from ngram2vec.cooccur.contexts import Contexts, corpus_pairs
from ngram2vec.cooccur.kinds import Window
from ngram2vec.cooccur.ngrams import count_vocabulary
from ngram2vec.data.corpus import Corpus
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.calls import listing_stage
from ngram2vec.stages.flags import Resources
from ngram2vec.stages.job import Job

WINDOWED = ("window", "side", "position")


def contexts_of(job: Job) -> Contexts:
    options, kinds = job.options, tuple(sorted(set(job.options["context"])))
    if not kinds:
        raise UsageError("--context needs a value")
    if "character" not in kinds:
        job.refuse(["minn", "maxn"], "--context character")
    elif not 1 <= options["minn"] <= options["maxn"]:
        raise UsageError("--context character needs 1 ≤ --minn ≤ --maxn")
    if not set(kinds) & set(WINDOWED):
        unused = ["win", "overlap", "dirty", "dynamic_win", "input_order", "distance_weight"]
        job.refuse(
            unused + ["cooccur", "output_order"] * ("line" not in kinds), "--context window, side or position"
        )
    window = Window(
        options["win"], dirty=options.get("dirty", False), dynamic=options.get("dynamic_win", False)
    )
    orders = {"centre_order": options["input_order"], "context_order": options.get("output_order", 2)}
    if options["cooccur"] == "ngram_ngram":
        window = replace(window, **orders, overlap=options["overlap"], fresh=not window.dirty)
    elif options["overlap"] or max(options["input_order"], options.get("output_order", 1)) > 1:
        raise UsageError("--overlap and orders above 1 need --cooccur ngram_ngram")
    return Contexts(window, kinds, (options["minn"], options["maxn"]))


@listing_stage
def preview(
    job: Job,
    *,
    sentence: str,
    cooccur: str = "word_word",
    input_order: int = 1,
    output_order: int | None = None,
    overlap: bool = False,
    win: int = 2,
    context: str | Sequence[str] = "window",
    minn: int = 1,
    maxn: int = 4,
    **_: Unpack[Resources],
) -> Iterator[tuple[str, str]]:
    """Prints the (centre, context) pairs of one sentence, with every token known and none subsampled.

    Example: ngram2vec preview --sentence "the cat sat" --context position --context character
    """
    contexts, workspace, words = contexts_of(job), job.workspace, sentence.split()
    if len(words) < 1 + (set(contexts.kinds) <= set(WINDOWED)):
        raise UsageError("--sentence has too few words for a pair; put blanks between them")
    path = workspace.folder / "sentence"
    path.write_bytes(" ".join(words).encode(workspace.encoding, "replace"))
    corpus = Corpus.of([path])
    try:
        vocabulary = count_vocabulary(
            corpus, workspace, order=contexts.window.order, min_count=1, max_length=2**31
        )
        source = corpus_pairs(corpus, vocabulary, contexts, 0, 0, workspace)
    except InputError:
        raise UsageError("--sentence is too short to give pairs with these flags") from None
    ids = np.concatenate([source.block(number, 0)[0] for number in range(source.n_blocks)])
    pairs = zip(
        source.centres.tokens.take(ids[:, 0]).tolist(),
        source.contexts.tokens.take(ids[:, 1]).tolist(),
        strict=True,
    )
    places = {word: place for place, word in reversed(list(enumerate(words)))}
    yield from sorted(pairs, key=lambda pair: (places.get(pair[0].partition("@$")[0], -1), len(pair[0])))
