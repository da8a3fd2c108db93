"""Raw text to a corpus."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.errors import InputError, UsageError
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import INPUT_FILE, OUTPUT_FILE
from ngram2vec.job.resources import ResourceFlags
from ngram2vec.text.cleaning import CleaningFlags, cleaned_blocks
from ngram2vec.text.corpus import Corpus
from ngram2vec.text.raw_sources import SourceFlags, raw_blocks


@dataclass(frozen=True, kw_only=True)
class CleanFlags(SourceFlags, CleaningFlags, ResourceFlags):
    input_file: Annotated[ReadMany, INPUT_FILE]
    output_file: Annotated[Written, OUTPUT_FILE]
    keep_lines: Annotated[
        bool, About("Write one line for each line or row that is read, empty ones too.")
    ] = False

    def check(self) -> None:
        if self.keep_lines and self.paragraphs:
            raise UsageError("--keep_lines and --paragraphs contradict each other; pass one")


@command(CleanFlags)
def clean(flags: CleanFlags, job: Job) -> None:
    """Turns raw text in any script into lower-case tokens, a sentence a line. It reads files and folders of
    prose, CSV, TSV and JSON Lines, MediaWiki's XML dumps and WikiExtractor's output, compressed or not.

    Example: ngram2vec clean --input_file reviews.csv --text_column review --output_file corpus.txt
    """
    output, paths = job.plain_output(flags.output_file), paths_in(flags.input_file)
    blocks = raw_blocks(paths, flags, job.workspace)
    with output.open() as file:
        file.writelines(
            cleaned_blocks(blocks, flags.rules, job.workspace.threads, keep_lines=flags.keep_lines)
        )
        if not file.tell():
            raise InputError(f"{Corpus.of(paths)}: has no words; is it text?")
