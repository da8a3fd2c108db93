"""A file to the same lines or records in random order."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ngram2vec.cooccur.shuffling import shuffled
from ngram2vec.errors import InputError
from ngram2vec.job.calls import command
from ngram2vec.job.flags import Read, Written
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import INPUT_FILE, OUTPUT_FILE, SeedFlags
from ngram2vec.job.resources import MemoryFlags


@dataclass(frozen=True, kw_only=True)
class ShuffleFlags(SeedFlags, MemoryFlags):
    input_file: Annotated[Read, INPUT_FILE]
    output_file: Annotated[Written, OUTPUT_FILE]


@command(ShuffleFlags)
def shuffle(flags: ShuffleFlags, job: Job) -> None:
    """Shuffles the lines of a text file, or the records of *.bin counts. counts2glove does not need it.

    Example: ngram2vec shuffle --input_file counts --output_file counts.shuf
    """
    path, output = Path(flags.input_file), job.plain_output(flags.output_file)
    if path.is_dir():
        raise InputError(f"{path}: native files are not shuffled; the trainers take them as they are")
    job.workspace.threads = 1  # it uses no more, and the sizes of its batches must not depend on them
    output.write(shuffled(path, output.is_binary, flags.seed, job.workspace))
