"""Reads small files through Documents."""

from pathlib import Path

from ngram2vec.core.workspace import Workspace
from ngram2vec.text.documents import Documents
from ngram2vec.text.sources.reading import ReadingFlags


def opened(names, content=None, **flags):
    """Returns the Documents of these files. With `content`, the one file is written first."""
    if content is not None:
        Path(names).write_bytes(content if isinstance(content, bytes) else content.encode())
    paths = [Path(names)] if isinstance(names, str) else list(map(Path, names))
    return Documents.of_files(paths, ReadingFlags(**flags), Workspace(threads=1))


def documents_in(names, content=None, **flags):
    return list(opened(names, content, **flags))


def texts_in(names, content=None, **flags):
    return [document.text for document in opened(names, content, **flags)]
