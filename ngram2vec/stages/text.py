"""Stages on text: cleaning, the vocabulary and shuffling."""

from itertools import islice
from pathlib import Path
from typing import Unpack

from ngram2vec.cooccur.cleaning import Cleaner
from ngram2vec.cooccur.ngrams import count_vocabulary
from ngram2vec.cooccur.shuffling import shuffled
from ngram2vec.data.corpus import Corpus
from ngram2vec.data.outputs import Output
from ngram2vec.data.text import read_lines
from ngram2vec.data.vocabulary import write_vocabulary
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.calls import stage
from ngram2vec.stages.flags import Distributed, Read, ReadMany, Resources, Written
from ngram2vec.stages.job import Job


@stage
def clean(
    job: Job, *, input_file: ReadMany, output_file: Written, characters: bool = False, **_: Unpack[Resources]
) -> None:
    """Turns raw text or WikiExtractor's output, in any script, into lower-case tokens, a sentence a line.

    Example: ngram2vec clean --input_file wiki_00 --output_file corpus.txt
    """
    output = _plain(job.output(output_file))
    raw = Corpus.of(job.options["input_file"])
    sentences = Cleaner(characters).clean(
        line for path, _ in raw.parts for line in read_lines(path, job.workspace)
    )
    with output.open() as file:
        while batch := list(islice(sentences, 4096)):
            file.write("\n".join([*batch, ""]).encode())
        if not file.tell():
            raise InputError(f"{raw}: has no words; is it text?")


@stage
def corpus2vocab(
    job: Job,
    *,
    corpus_file: ReadMany,
    vocab_file: Written,
    feature: str = "word",
    order: int | None = None,
    min_count: int = 100,
    max_length: int = 50,
    memory_size: float = 4,
    **_: Unpack[Distributed],
) -> None:
    """Counts a corpus's words exactly, and with --feature ngram its n-grams up to --order, 2 unless given.

    Example: ngram2vec corpus2vocab --corpus_file corpus.txt --vocab_file vocab --feature ngram --min_count 10
    """
    if feature == "word" and order not in (None, 1):
        raise UsageError(f"--order {order} needs --feature ngram")
    order = 1 if feature == "word" else order or 2
    output = job.output(vocab_file)
    job.join_cluster()
    vocabulary = count_vocabulary(
        job.corpus(), job.workspace, order=order, min_count=min_count, max_length=max_length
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
