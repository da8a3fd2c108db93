"""Raw text to a corpus."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.errors import InputError
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import INPUT_FILE, OUTPUT_FILE
from ngram2vec.job.resources import ResourceFlags
from ngram2vec.runtime.threads import in_order
from ngram2vec.text.cleaning import Cleaner
from ngram2vec.text.corpus import Corpus
from ngram2vec.text.decoding import read_chunks


@dataclass(frozen=True, kw_only=True)
class CleanFlags(ResourceFlags):
    input_file: Annotated[ReadMany, INPUT_FILE]
    output_file: Annotated[Written, OUTPUT_FILE]
    characters: Annotated[bool, About("Make each Chinese character a token.")] = False


@command(CleanFlags)
def clean(flags: CleanFlags, job: Job) -> None:
    """Turns raw text or WikiExtractor's output, in any script, into lower-case tokens, a sentence a line.

    Example: ngram2vec clean --input_file wiki_00 --output_file corpus.txt
    """
    output, raw = job.plain_output(flags.output_file), Corpus.of(paths_in(flags.input_file))
    cleaner = Cleaner(flags.characters)
    chunks = (chunk for path, _ in raw.parts for chunk in read_chunks(path, job.workspace))
    with output.open() as file:
        file.writelines(
            in_order(
                lambda chunk: cleaner.clean(chunk.text.decode()), chunks, job.workspace.threads, "cleaning"
            )
        )
        if not file.tell():
            raise InputError(f"{raw}: has no words; is it text?")
