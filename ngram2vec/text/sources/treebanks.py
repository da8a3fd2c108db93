"""CoNLL-U, with a sentence as a passage."""

import re
from collections.abc import Iterator
from itertools import groupby

from ngram2vec.errors import InputError
from ngram2vec.text.sources.reading import Block, NoTextColumn, Record, SourceFile

CONLLU_START = re.compile(r"\s*+(?:#[^\n]*+\n)*+1(?:-\d++)?(?=[^\n]*\t_\s)(?:\t[^\t\n]++){9}\n")
CONLLU_FIELDS = ("form", "lemma", "upos", "xpos", "deprel")
# Only the ids need to be parsed, which is several times as fast.
RAW_FIELDS = dict.fromkeys(["xpos", "feats", "head", "deps", "misc"], lambda cells, place: cells[place])


def read_conllu(file: SourceFile) -> Iterator[Block]:
    return file.blocks(_sentences(file), "sentence", "line")


def _sentences(file: SourceFile) -> Iterator[Record]:
    """Yields each sentence as it was written. With --tokenized it yields the treebank's own tokens, and with
    --text_column another of their fields, such as the lemma."""
    import conllu

    field = next((name.lower() for name in file.flags.text_columns if name.lower() in CONLLU_FIELDS), None)
    if not field and (unknown := [name for name in file.flags.text_columns if name.lower() != "text"]):
        fields = ", ".join(CONLLU_FIELDS)
        raise NoTextColumn(f"{file.path}: has no field {unknown[0]!r}; --text_column takes text, {fields}")
    for is_gap, group in groupby(enumerate(file.lines(), 1), lambda line: line[1].isspace()):
        if is_gap:
            continue
        numbers, lines = zip(*group, strict=True)
        try:
            sentence = conllu.parse_token_and_metadata("".join(lines), field_parsers=RAW_FIELDS)
            words = [token[field or "form"] for token in sentence if isinstance(token["id"], int)]
        except (conllu.exceptions.ParseException, KeyError, ValueError) as error:
            raise InputError(
                f"{file.path}, line {numbers[0]}: is not a sentence in CoNLL-U ({error})"
            ) from None
        comments = {key: value or "" for key, value in sentence.metadata.items()}
        text = comments.pop("text", "")
        if words:
            if field or file.tokenized or not text:
                text = " ".join(word.replace(" ", "_") for word in words)
            yield numbers[0], text, comments
