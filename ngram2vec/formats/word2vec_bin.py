"""word2vec's binary format: a text header, then each token, a space and its float32 values."""

from pathlib import Path

import numpy as np

from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.errors import InputError
from ngram2vec.formats.text_vectors import HEADER, Keys, check_size
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array
from ngram2vec.storage.compression import open_input
from ngram2vec.text.decoding import CHUNK_BYTES

PRINTABLE = bytes(range(32, 127)) + b"\t\r"


def looks_binary(head: bytes) -> bool:
    """The header is that of the text format, so the bytes after the first few tokens have to tell."""
    header = HEADER.match(head)
    lines = head[header.end() :].split(b"\n")[:3] if header else []
    return any(
        line.replace(b"\t", b" ").lstrip().partition(b" ")[2].translate(None, PRINTABLE) for line in lines
    )


def read_binary_vectors(path: Path, workspace: Workspace) -> DenseVectors:
    with open_input(path) as file:
        data = file.read(CHUNK_BYTES)
        header = HEADER.match(data)
        assert header
        keys, size, at = Keys(path, int(header[1])), int(header[2]), header.end()
        check_size(size, path)
        matrix = workspace.array(np.float32, (size,))
        while True:
            tokens: list[str] = []
            rows = []
            while 0 <= (space := data.find(b" ", at)) < len(data) - 4 * size:
                # The line feed after a vector is optional.
                tokens.append(
                    decoded_token(data[at:space].strip(), keys.n_read + len(tokens) + 1, path, workspace)
                )
                at = space + 1 + 4 * size
                rows.append(data[space + 1 : at])
            if not tokens:
                break
            block = np.frombuffer(b"".join(rows), np.float32).reshape(-1, size)
            if not np.isfinite(block).all():
                raise InputError(f"{path}: has values that are not finite; is it damaged?")
            matrix.append(block[keys.add(Tokens.of(tokens))])
            data, at = data[at:] + file.read(CHUNK_BYTES), 0
    vectors = DenseVectors.on_disk(keys.finish(), matrix)
    if data[at:].strip():
        raise InputError(f"{path}: has stray bytes after its {keys.n_read:,} vectors; is it damaged?")
    return vectors


def decoded_token(token: bytes, number: int, path: Path, workspace: Workspace) -> str:
    encoding, remedy = workspace.encoding_of(path)
    try:
        text = token.decode(encoding, workspace.errors)
        n_words = len(text.encode().split())
    except (UnicodeError, TypeError):
        raise InputError(f"{path}, token {number}: is not valid {encoding}; {remedy}") from None
    if n_words != 1:
        raise InputError(f"{path}, token {number}: is empty or has blanks; is the file damaged?")
    return text


def binary_rows(tokens: Tokens, first: int, matrix: Array) -> bytes:
    return b"".join(b"%b %b\n" % (tokens[first + i].encode(), row.tobytes()) for i, row in enumerate(matrix))
