"""Reads the words and the dependency trees of CoNLL-U, for the stages that take a treebank as their
corpus. A parsed corpus may have a billion words, which is too many for the library that `clean` uses."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ngram2vec.core.compression import format_suffix
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, shown
from ngram2vec.text.decoding import Chunk, read_chunks

N_FIELDS = 10
# Comments, the spans of tokens such as "don't", and the empty nodes of enhanced graphs
NO_WORD = re.compile(r"\s*$|#|\d+[-.]\d+\t")
PREPOSITIONS, OBJECTS = ("prep", "adpmod"), ("pobj", "adpobj")  # in Stanford's and Google's schemes
NOMINALS = ("nmod", "obl")  # in Universal Dependencies, whose preposition is the noun's `case`


class Word(NamedTuple):
    """`head` counts from 1 in the sentence. It is 0 for the root, and for a word that was not parsed."""

    form: str
    head: int
    relation: str


Tree = list[Word]


def is_treebank(path: Path) -> bool:
    return format_suffix(path) in (".conllu", ".conll")


def read_trees(path: Path, workspace: Workspace, *, keep_case: bool) -> Iterator[list[Tree]]:
    """Yields the sentences of a file, in batches."""
    trees: list[Tree] = []
    for chunk in read_chunks(path, workspace):
        for number, line in enumerate(chunk.text.decode().split("\n"), chunk.first_line):
            if NO_WORD.match(line):
                continue
            fields = line.split("\t")
            if fields[0] == "1":
                trees.append([])
            if not (trees and _is_sound(fields, len(trees[-1]) + 1)):
                raise InputError(
                    f"{path}, line {number}: is not the next word of a sentence in CoNLL-U, which has "
                    f"{N_FIELDS} fields between tabs: {shown(line)}"
                )
            form, head = "_".join(fields[1].split()), 0 if fields[6] == "_" else int(fields[6])
            trees[-1].append(Word(form if keep_case else form.lower(), head, fields[7].lower()))
        yield _checked(trees[:-1], path)
        del trees[:-1]  # the last may go on in the next chunk
    yield _checked(trees, path)


def _is_sound(fields: list[str], position: int) -> bool:
    if len(fields) < N_FIELDS or fields[0] != str(position):
        return False
    has_head = fields[6] == "_" or (fields[6].isdecimal() and len(fields[6]) < 10)
    return has_head and bool(fields[1].strip()) and len(fields[7].split()) == 1


def _checked(trees: list[Tree], path: Path) -> list[Tree]:
    for tree in trees:
        if max(word.head for word in tree) > len(tree):
            sentence = shown(" ".join(word.form for word in tree))
            raise InputError(
                f"{path}: a word's head is outside its sentence, {sentence}; is the file cut off?"
            )
    return trees


def sentence_chunks(path: Path, workspace: Workspace, *, keep_case: bool) -> Iterator[Chunk]:
    """Yields a treebank's words as a corpus has them, with a sentence on each line."""
    for trees in read_trees(path, workspace, keep_case=keep_case):
        if trees:
            text = "".join(" ".join(word.form for word in tree) + "\n" for tree in trees)
            yield Chunk(path, 1, text.encode())


def arcs(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """Yields (head, relation, modifier) for the arcs of a tree, but not for punctuation. As in Levy and
    Goldberg (2014), a preposition becomes part of a relation: (discovers, prep_with, telescope)."""
    cases, in_a_case = _cases(tree)
    for position, (form, head, relation) in enumerate(tree, 1):
        if not head or relation in ("punct", "p", *PREPOSITIONS) or position in in_a_case:
            continue
        prepositions: list[str] = []
        while relation in OBJECTS and head and tree[head - 1].relation in PREPOSITIONS:
            if len(prepositions) == len(tree):  # the heads form a loop
                break
            prepositions.insert(0, tree[head - 1].form)
            head = tree[head - 1].head
        if head:
            joined = prepositions or cases.get(position)
            yield tree[head - 1].form, "_".join(["prep", *joined]) if joined else relation, form


def _cases(tree: Tree) -> tuple[dict[int, list[str]], dict[int, int]]:
    """Returns the words of each noun's preposition in Universal Dependencies, such as "because of", and the
    noun of each such word. Nouns and words are given by their positions."""
    cases: dict[int, list[str]] = {}
    nouns: dict[int, int] = {}
    for position, (form, head, relation) in enumerate(tree, 1):
        if relation == "case" and head and _is_nominal(tree[head - 1].relation):
            nouns[position] = head
        elif relation in ("fixed", "mwe") and head in nouns:
            nouns[position] = nouns[head]
        else:
            continue
        cases.setdefault(nouns[position], []).append(form)
    return cases, nouns


def _is_nominal(relation: str) -> bool:
    return relation.partition(":")[0] in NOMINALS and relation != "nmod:poss"
