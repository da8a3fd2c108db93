"""The articles of a MediaWiki XML dump, as plain text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree

import mwparserfromhell

from ngram2vec.errors import InputError

UNWANTED_TAGS = {
    "ref",
    "references",
    "table",
    "gallery",
    "math",
    "chem",
    "timeline",
    "score",
    "imagemap",
    "syntaxhighlight",
    "source",
}
# Links that are not part of a sentence, in every wiki's words: to pictures, categories and other languages.
COMMON_PREFIXES = re.compile(r"file|image|media|category|[a-z]{2,3}(-[a-z]+)*|simple")


def articles(path: Path, pieces: Iterable[str]) -> Iterator[str]:
    """The last revision of each page in the main namespace, but for redirects. Memory holds one page at a
    time."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start", "end"])
    root, namespaces, wikitext = None, set(), ""
    try:
        for piece in pieces:
            parser.feed(piece)
            for event, element in cast(Iterator[tuple[str, ElementTree.Element]], parser.read_events()):
                name = element.tag.rpartition("}")[2]
                root = element if root is None else root
                if event == "end" and name == "namespace":
                    namespaces.add((element.text or "").lower())
                elif event == "end" and name == "revision":
                    wikitext = element.findtext("{*}text") or ""
                    element.clear()
                elif event == "end" and name == "page":
                    is_redirect = (
                        element.find("{*}redirect") is not None or wikitext[:9].upper() == "#REDIRECT"
                    )
                    if element.findtext("{*}ns", "0") == "0" and not is_redirect:
                        yield plain_text(wikitext, namespaces)
                    wikitext = ""
                    root.clear()
        parser.close()
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: is cut off or damaged as XML ({error}); fetch or make it again") from None


def plain_text(wikitext: str, namespaces: set[str]) -> str:
    # Italics that are never closed would make the parser give up on the markup around them.
    code = mwparserfromhell.parse(wikitext, skip_style_tags=True)
    return re.sub(r"'{2,}|__[A-Z]+__", "", _prose(code, namespaces))


def _prose(code: Any, namespaces: set[str]) -> str:
    """Like the library's strip_code, but without footnotes, tables, captions and categories."""
    nodes, parts = mwparserfromhell.nodes, []
    for node in code.nodes:
        if isinstance(node, nodes.Tag):
            is_wanted = node.contents and str(node.tag).lower() not in UNWANTED_TAGS
            parts.append(_prose(node.contents, namespaces) if is_wanted else " ")
        elif isinstance(node, nodes.Wikilink):
            prefix, colon, _ = str(node.title).strip().lower().partition(":")
            if not (colon and (prefix in namespaces or COMMON_PREFIXES.fullmatch(prefix))):
                parts.append(_prose(node.text or node.title, namespaces))
        else:
            parts.append(mwparserfromhell.wikicode.Wikicode([node]).strip_code(collapse=False))
    return "".join(parts)
