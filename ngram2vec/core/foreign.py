"""Names the kinds of file that users bring and that we do not read, each with the way out."""

import re
from pathlib import Path

from ngram2vec.errors import InputError

FOREIGN_KINDS = {
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": (
        "is compressed; unpack it, or end its name in .gz, .bz2, .xz or .zst, as fits"
    ),
    rb"PK\x03\x04": (
        "is compressed as a zip archive, as *.npz, *.xlsx, *.docx and *.epub are too; unpack it, save it "
        "as text, or end its name in .zip"
    ),
    rb".{257}ustar[\0 ]": "is a tar archive; unpack it with `tar xf`, and name what it holds",
    rb"\x80[\x02-\x05][\x95c}\](]|ccopy_reg\n": (
        "is a Python pickle, such as gensim saves, and could run any code when opened; if you trust it, "
        "load it in gensim and call save_word2vec_format"
    ),
    rb"\x93NUMPY": "is a NumPy array, which has no tokens; save it with its tokens in word2vec's text format",
    rb"\x89HDF|PAR1\x15|SQLite format 3\0": "is an HDF5, Parquet or SQLite file; export it as text",
    rb"%PDF-\d": "is a PDF; extract its text, as pdftotext does",
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the file itself with `git lfs pull`",
}


def refuse_foreign(path: Path, head: bytes) -> None:
    """`head` is the file's first bytes."""
    for pattern, message in FOREIGN_KINDS.items():
        if re.match(pattern, head, re.DOTALL):
            raise InputError(f"{path}: {message}")
