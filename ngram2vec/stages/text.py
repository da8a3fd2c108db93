"""Stages on text: cleaning, the vocabulary and shuffling."""

from itertools import islice
from pathlib import Path
from typing import Unpack

import numpy as np

from ngram2vec.cooccur.cleaning import Cleaner
from ngram2vec.cooccur.ngrams import add_ngrams
from ngram2vec.cooccur.shuffling import shuffled
from ngram2vec.cooccur.words import count_words
from ngram2vec.data.outputs import Output
from ngram2vec.data.text import read_lines
from ngram2vec.data.vocabulary import write_vocabulary
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.flags import Read, Resources, Reusable, Written
from ngram2vec.stages.job import Job, stage


@stage
def clean(
    job: Job, *, input_file: Read, output_file: Written, characters: bool = False, **_: Unpack[Resources]
) -> None:
    """Turns raw text or WikiExtractor's output, in any script, into lower-case tokens, a sentence a line.

    Example: ngram2vec clean --input_file wiki_00 --output_file corpus.txt
    """
    output = _plain(job.output(output_file))
    sentences = Cleaner(characters).clean(read_lines(Path(input_file), job.workspace))
    with output.open() as file:
        while batch := list(islice(sentences, 4096)):
            file.write("\n".join([*batch, ""]).encode())
        if not file.tell():
            raise InputError(f"{input_file}: has no words; is it text?")


@stage
def corpus2vocab(
    job: Job,
    *,
    corpus_file: Read,
    vocab_file: Written,
    feature: str = "word",
    order: int | None = None,
    min_count: int = 100,
    max_length: int = 50,
    memory_size: float = 4,
    **_: Unpack[Reusable],
) -> None:
    """Counts a corpus's words exactly, and with --feature ngram its n-grams up to --order, 2 unless given.

    Example: ngram2vec corpus2vocab --corpus_file corpus.txt --vocab_file vocab --feature ngram --min_count 10
    """
    if feature == "word" and order not in (None, 1):
        raise UsageError(f"--order {order} needs --feature ngram")
    order = 1 if feature == "word" else order or 2
    output, workspace = job.output(vocab_file), job.workspace
    spool = workspace.array(np.uint32) if order > 1 else None
    vocabulary, _n_tokens = count_words(
        Path(corpus_file), workspace, min_count=min_count, max_length=max_length, spool=spool
    )
    if spool is not None:
        vocabulary = add_ngrams(
            vocabulary, spool, workspace, order=order, min_count=min_count, max_length=max_length
        )
    write_vocabulary(output, vocabulary)


@stage
def shuffle(
    job: Job,
    *,
    input_file: Read,
    output_file: Written,
    seed: int = 7,
    memory_size: float = 4,
    **_: Unpack[Resources],
) -> None:
    """Shuffles the lines of a text file, or the records of *.bin counts. counts2glove does not need it.

    Example: ngram2vec shuffle --input_file counts --output_file counts.shuf
    """
    output = _plain(job.output(output_file))
    if Path(input_file).is_dir():
        raise InputError(f"{input_file}: native files are not shuffled; the trainers take them as they are")
    output.write(shuffled(Path(input_file), output.is_binary, seed, job.workspace))


def _plain(output: Output) -> Output:
    if output.is_native:
        raise UsageError(f"{output.path}: this stage has no native format; name it without .n2v")
    return output
