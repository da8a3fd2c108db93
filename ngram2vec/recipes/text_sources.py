"""Raw text on its way to a corpus, for the commands that call the stages themselves."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ngram2vec.cooccur.corpus import Corpus, read_corpus
from ngram2vec.core.option_specs import SeedFlags
from ngram2vec.core.resources import MemoryFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.recipes.plan import Planner, StageCall
from ngram2vec.text.documents import Documents
from ngram2vec.text.sources.reading import ReadingFlags
from ngram2vec.text.tokenizer import Tokenizer, TokenizerFlags
from ngram2vec.text.tokens import LINE_START

FEWEST_TOKENS = 10_000
FEWEST_IN_A_LINE = 1.2  # words, on average


@dataclass(frozen=True, kw_only=True)
class RawTextFlags(ReadingFlags, TokenizerFlags, SeedFlags, MemoryFlags):
    def planner(self, folder: Path, **shared: Any) -> Planner:
        resources = {"threads_num": self.threads_num, "memory_size": self.memory_size}
        return Planner(folder, {"seed": self.seed, **shared, **resources})


@dataclass(frozen=True)
class RawText:
    """The text, with the flags of `clean` if it has to go through that. `decoding` has --encoding and
    --errors, and `name` is the cleaned file's."""

    paths: list[Path]
    rules: Tokenizer
    decoding: dict[str, Any]
    cleaning: dict[str, Any] | None
    name: str = "corpus.txt"

    @classmethod
    def of_files(cls, paths: list[Path], flags: RawTextFlags, workspace: Workspace) -> "RawText":
        reading = {one.name: getattr(flags, one.name) for one in fields(ReadingFlags)}
        cleaning = {**flags.tokenizer.flag_values(), **reading}
        is_corpus = (
            flags.tokenized
            and all(map(Path.is_file, paths))
            and Documents.of_files(paths, flags, workspace).is_plain()
        )
        decoding = {"encoding": flags.encoding, "errors": flags.errors}
        return cls(paths, flags.tokenizer, decoding, None if is_corpus else cleaning)

    def cleaning_call(self, planner: Planner) -> StageCall:
        files = {"input_file": self.paths, "output_file": planner.folder / self.name}
        return planner.call("clean", **files, **(self.cleaning or {}), **self.decoding)

    def corpus(self, planner: Planner) -> dict[str, Any]:
        if self.cleaning:
            return {"corpus_file": [planner.folder / self.name], "tokenized": self.rules.tokenized}
        return {"corpus_file": self.paths, "tokenized": True, **self.decoding}

    def count_tokens(self, planner: Planner, workspace: Workspace) -> int:
        """Once it is cleaned. A list of words is refused."""
        n_tokens = n_lines = 0
        for batch in read_corpus(Corpus.of(self.corpus(planner)["corpus_file"]), workspace):
            n_tokens += len(batch.tokens)
            n_lines += int(np.count_nonzero(batch.tokens >= LINE_START))
        if n_tokens >= FEWEST_TOKENS and n_tokens < FEWEST_IN_A_LINE * n_lines:
            raise InputError(
                f"{self.paths[0]}: most of its lines have one word, and so no context; if the lines form "
                "sentences, pass --paragraphs"
            )
        return n_tokens


@contextmanager
def quiet_stages() -> Iterator[None]:
    """Hides the stages' accounts of counting, which name flags that the calling command does not have."""
    counting = logging.getLogger("ngram2vec.cooccur")
    level = counting.level
    counting.setLevel(max(logging.WARNING, counting.getEffectiveLevel()))
    try:
        yield
    finally:
        counting.setLevel(level)
