"""Plain text, by lines or, where it is hard-wrapped, by paragraphs. Project Gutenberg's frame is left out."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from ngram2vec.text.decoding import Chunk
from ngram2vec.text.sources.reading import BLOCK_SIZE, NO_COLUMNS, Block, Record, SourceFile
from ngram2vec.text.wrapping import Spellings, join_wrapped_lines

Piece = tuple[int, str]  # the number of its first line, and whole lines

PARAGRAPH_BREAK = re.compile(r"(\n(?:[^\S\n]*+\n)+)")
SENTENCE_END = re.compile(r"[.!?:。！？।؟][\"'”’»«“」』)_]{0,3}$")
INNER_SENTENCE_END = re.compile(
    r"[.!?。！？।؟](?:(?<=[^\W\d_][.!?])[\"'”’»«“]? +[\"'“‘„«»]?|(?<![.!?]))([^\W\d_])"
)
GUTENBERG_START = re.compile(
    r"^ *(?:\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,300}\*{3})?|\*END\*? ?THE SMALL PRINT).*\n",
    re.MULTILINE | re.IGNORECASE,
)
GUTENBERG_END = re.compile(
    r"^ *(?:\*{3} ?)?End of (?:th(?:e|is) )?Project Gutenberg", re.MULTILINE | re.IGNORECASE
)
GUTENBERG_CREDIT = re.compile(r"\s*+(?:Produced|E-?text prepared|Transcribed) (?:by|from) (?:.+\n){1,8}\n")

SAMPLE_LINES, FEWEST_LINES = 2000, 4
NARROWEST, WIDEST = 20, 135  # characters of a wrapped line
LONGEST_USUAL_PARAGRAPH = 40  # lines


def read_prose(file: SourceFile) -> Iterator[Block]:
    chunks, head = file.chunks(), file.head
    is_raw = not (file.keep_lines or file.tokenized)
    if is_raw and "gutenberg" in head.lower():
        chunks = _without_gutenberg_frame(chunks, file)
        head = GUTENBERG_START.split(head, 1)[-1]
    pieces = ((chunk.first_line, chunk.text.decode()) for chunk in chunks)
    spellings = Spellings(head)
    if file.flags.paragraphs and not file.keep_lines:
        return file.blocks(_paragraphs(pieces, spellings), "paragraph", "line")
    lines = [line.rstrip() for line in head.lstrip().split("\n", SAMPLE_LINES)[:-1]]
    if is_raw and not file.flags.no_paragraphs and (width := wrapping_width(lines)):
        file.account.n_unwrapped_files += 1
        records = (
            _paragraphs(pieces, spellings)
            if _has_paragraphs(lines)
            else _unspaced_paragraphs(pieces, width, spellings)
        )
        return file.blocks(records, "paragraph", "line")
    return _lines(chunks, file)


def _lines(chunks: Iterable[Chunk], file: SourceFile) -> Iterator[Block]:
    for chunk in chunks:
        is_end = np.frombuffer(chunk.text, np.uint8) == ord("\n")
        if n_lines := int(np.count_nonzero(is_end)):
            file.account.read["line"] += n_lines
            file.account.n_empty += int(is_end[0] + np.count_nonzero(is_end[1:] & is_end[:-1]))
            yield Block(file.path, "line", range(chunk.first_line, chunk.first_line + n_lines), chunk.text)


def _without_gutenberg_frame(chunks: Iterable[Chunk], file: SourceFile) -> Iterator[Chunk]:
    """Yields what lies between the marks of a book's start and end. Several books may follow each other."""
    is_in_book = not GUTENBERG_START.search(file.head)
    for chunk in chunks:
        number, text, position = chunk.first_line, chunk.text.decode(), 0
        has_marks = b"gutenberg" in chunk.text.lower()  # which is far faster than the patterns
        while position < len(text):
            if is_in_book:
                mark = GUTENBERG_END.search(text, position) if has_marks else None
                stop = mark.start() if mark else len(text)
                yield Chunk(file.path, number, text[position:stop].encode())
            else:
                mark = GUTENBERG_START.search(text, position)
                stop = (GUTENBERG_CREDIT.match(text, mark.end()) or mark).end() if mark else len(text)
            n_lines = text.count("\n", position, stop)
            file.account.skip(
                "line", "of Project Gutenberg's header and licence", 0 if is_in_book else n_lines
            )
            number, position, is_in_book = number + n_lines, stop, is_in_book != bool(mark)


def wrapping_width(lines: list[str]) -> int:
    """Returns the width at which the lines were wrapped, or 0 if they were not. Wrapped lines are mostly
    filled to one width, and sentences run on across their ends. Short records may be equally long too, but
    each starts anew."""
    lengths = sorted(len(line) for line in lines if line)
    if len(lengths) < FEWEST_LINES or not NARROWEST <= (width := lengths[len(lengths) * 9 // 10]) <= WIDEST:
        return 0
    breaks = [(line, following.lstrip()) for line, following in pairwise(lines) if line and following]
    run_on = [
        following
        for line, following in breaks
        if 0.75 * width <= len(line) <= 1.1 * width and not _ends_sentence(line)
    ]
    if len(run_on) < max(FEWEST_LINES - 1, 0.5 * len(breaks), 0.15 * len(lengths)):
        return 0
    if 3 * sum(not following[0].isupper() for following in run_on) < len(run_on):
        return 0
    if lines.count("") > 2 and LONGEST_USUAL_PARAGRAPH * lines.count("") >= len(lines):
        return width
    n_inner_ends = sum(not start.islower() for start in INNER_SENTENCE_END.findall("\n".join(lines)))
    return width if 10 * n_inner_ends >= len(run_on) or _has_paragraphs(lines) else 0


def _has_paragraphs(lines: list[str]) -> bool:
    """Says whether empty lines often follow the end of a sentence, and do not merely part pages."""
    n_ends = sum(_ends_sentence(line) for line, following in pairwise([*lines, ""]) if not following)
    return LONGEST_USUAL_PARAGRAPH * n_ends >= len(lines)


def _ends_sentence(line: str) -> bool:
    return bool(SENTENCE_END.search(line.rstrip()[-4:]))


def _paragraphs(pieces: Iterable[Piece], spellings: Spellings) -> Iterator[Record]:
    """Yields the text between empty lines. One that is longer than a block is cut."""
    number, waiting = 1, ""
    for first, text in pieces:
        if first != number + waiting.count("\n") or len(waiting) > BLOCK_SIZE:
            yield from _paragraph(number, waiting, spellings)
            number, waiting = first, ""
        *ended, waiting = PARAGRAPH_BREAK.split(waiting + text)
        for paragraph, gap in zip(ended[::2], ended[1::2], strict=True):
            yield from _paragraph(number, paragraph, spellings)
            number += paragraph.count("\n") + gap.count("\n")
    yield from _paragraph(number, waiting, spellings)


def _paragraph(number: int, text: str, spellings: Spellings) -> Iterator[Record]:
    if words := text.lstrip():
        first = number + text.count("\n", 0, len(text) - len(words))
        yield first, join_wrapped_lines(words, spellings), NO_COLUMNS


def _unspaced_paragraphs(pieces: Iterable[Piece], width: int, spellings: Spellings) -> Iterator[Record]:
    """Where few empty lines part them, a paragraph also ends with a sentence on a short line or above an
    indent."""
    numbered = (line for first, text in pieces for line in enumerate(text.split("\n")[:-1], first))
    lines: list[str] = []
    for (number, line), (next_number, following) in pairwise(chain(numbered, [(0, "")])):
        lines.append(line)
        is_last = len(line) < 0.75 * width or (following[:1].isspace() and not line[:1].isspace())
        is_cut = next_number != number + 1 or len(lines) * width > BLOCK_SIZE
        if is_cut or not following.strip() or (is_last and _ends_sentence(line)):
            yield from _paragraph(number + 1 - len(lines), "\n".join(lines), spellings)
            lines = []


def unwrapped(text: str) -> str:
    """Returns the text of a cell or a field with each of its paragraphs on one line."""
    return "\n".join(map(join_wrapped_lines, PARAGRAPH_BREAK.split(text.replace("\r\n", "\n"))[::2]))
