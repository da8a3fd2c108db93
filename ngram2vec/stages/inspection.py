"""Stages that show what a file holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from ngram2vec.data.description import Description, describe
from ngram2vec.errors import UsageError
from ngram2vec.stages.calls import listing_stage
from ngram2vec.stages.flags import Read, Resources
from ngram2vec.stages.job import Job


@listing_stage
def info(job: Job, *files: Read, **_: Unpack[Resources]) -> Iterator[Description]:
    """Says what each file is and gives its statistics; for a *.n2v also the commands that made it.

    Example: ngram2vec info svd.n2v
    """
    if not files:
        raise UsageError("name a file")
    for path in files:
        yield describe(Path(path), job.workspace)
