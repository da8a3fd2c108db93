"""Files to what they are, and how they were made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from ngram2vec.core.command import command, takes_names
from ngram2vec.core.flags import Option, ReadMany, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.resources import ResourceFlags
from ngram2vec.errors import UsageError
from ngram2vec.formats.description import Description, describe


@dataclass(frozen=True, kw_only=True)
class InfoFlags(ResourceFlags):
    files: Annotated[ReadMany, Option("files of any kind.", is_positional=True)] = ()
    verify: Annotated[bool, Option("Read each native file whole, and check its checksums.")] = False

    def check(self) -> None:
        if not self.files:
            raise UsageError("name a file")


@takes_names
@command(InfoFlags)
def info(flags: InfoFlags, job: Job) -> Iterator[Description]:
    """Says what each file is and gives its statistics; for a *.n2v also the commands that made it.

    Example: ngram2vec info svd.n2v
    """
    for path in paths_in(flags.files):
        yield describe(path, job.workspace, verify=flags.verify)
