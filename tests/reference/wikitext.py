"""The prose of wikitext, from mwparserfromhell's syntax tree. It has no words of templates."""

import re

import mwparserfromhell
from mwparserfromhell.nodes import Tag, Template, Wikilink

HIDDEN_TAGS = {"ref", "references", "table", "gallery", "math", "timeline", "imagemap", "source"}
HIDDEN_LINK = re.compile(r"\s*(?i:file|image|category|файл|картинка|категория):|[a-z]{2,3}(-[a-z]+)*:")


def plain_text(wikitext):
    # Italics that are never closed would make the parser give up on the markup around them.
    return re.sub("''+|__[A-Z]+__", "", prose(mwparserfromhell.parse(wikitext, skip_style_tags=True)))


def prose(code):
    return "".join(map(words_of, code.nodes))


def words_of(node):
    if isinstance(node, Template):
        return " "
    if isinstance(node, Tag):
        return prose(node.contents) if node.contents and str(node.tag).lower() not in HIDDEN_TAGS else " "
    if isinstance(node, Wikilink):
        return " " if HIDDEN_LINK.match(str(node.title)) else prose(node.text or node.title)
    return mwparserfromhell.wikicode.Wikicode([node]).strip_code(collapse=False)
