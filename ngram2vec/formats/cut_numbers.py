"""Tells a text file of vectors that is cut inside its last number from one that only lacks its last line
feed."""

import re
from collections.abc import Iterable, Iterator

from ngram2vec.errors import shown
from ngram2vec.text.decoding import Chunk

SAMPLE_BYTES = 1 << 14
HEADER_LINE = re.compile(rb"\A\s*\d+[ \t]+\d+\s*\n")
VALUE = re.compile(rb"(?<=[ \t:])(?=\S)[-+]?(\d*)(\.\d*)?(e[-+]?\d*)?(?=\s)", re.IGNORECASE)


def checked_for_a_cut(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Yields the chunks, but refuses a last line without an end whose last number may have lost its tail."""
    before = b""
    for chunk in chunks:
        tail = chunk.text[-SAMPLE_BYTES:]
        values = list(VALUE.finditer(before + tail)) if chunk.lacked_line_end else []
        if len(values) > 1 and values[-1].end() == len(before + tail) - 1:
            *others, last = values
            if not _looks_whole(last, others):
                raise chunk.error(
                    0,
                    f"the file stops at {shown(last[0])} with no line end, so it looks cut off; fetch or "
                    "make it again or, if that number is whole, add a line end",
                )
        before = HEADER_LINE.sub(b"", tail)
        yield chunk


def _looks_whole(last: re.Match[bytes], others: list[re.Match[bytes]]) -> bool:
    """Says whether the last number is written as fully as the others. A cut in 0.123456 only rounds it, but
    one before the exponent of 1.25e-05 leaves a number that is far too large."""
    whole, decimals, exponent = last.groups(b"")
    if exponent:
        return len(exponent) >= min((len(other[3]) for other in others if other[3]), default=len("e-05"))
    lengths = sorted(len(other[2] or b"") for other in others)
    if decimals == b"." or not (whole or decimals) or len(decimals) < lengths[len(lengths) // 20]:
        return False
    has_exponents = any(other[3] for other in others)
    is_fixed_point = lengths[0] == lengths[-1] and not has_exponents
    is_integer_among_integers = not decimals and not lengths[0] and not has_exponents
    if is_fixed_point or is_integer_among_integers or not re.fullmatch(rb"[1-9]", whole):
        return True
    return not has_exponents and any(other[1].strip(b"0") for other in others)
