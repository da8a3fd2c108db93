"""Web pages and TEI's XML, with a paragraph as a passage."""

import html.entities
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from xml.parsers import expat

from ngram2vec.errors import InputError
from ngram2vec.text.sources.prose import PARAGRAPH_BREAK
from ngram2vec.text.sources.reading import NO_COLUMNS, Block, Record, SourceFile
from ngram2vec.text.wrapping import join_wrapped_lines

PROLOG = r"\s*+(?:(?:<\?[^>]*+>|<!--(?s:.{0,5000}?)-->)\s*+)*+"
HTML_START = re.compile(PROLOG + r"<(?:!doctype\s+html|html|head|body)\b(?!-)", re.IGNORECASE)
TEI_START = re.compile(PROLOG + r"<(?:!DOCTYPE\s+)?(?:\w+:)?(?:TEI|teiCorpus)\b")
XML_START = re.compile(r"\s*+<(?:\?xml|!doctype)\b", re.IGNORECASE)

# Any other element ends a paragraph.
HTML_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "img",
    "ins", "kbd", "mark", "nobr", "q", "rb", "rp", "rt", "ruby", "s", "samp", "small", "span", "strike",
    "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", "br", "script", "style", "svg",
}  # fmt: skip
HTML_HIDDEN = {
    "script", "style", "title", "template", "noscript", "svg", "nav", "footer", "button", "select",
    "textarea", "iframe",
}  # fmt: skip
HTML_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
HTML_END_IS_OPTIONAL = {"p", "li", "dt", "dd", "tr", "td", "th", "option", "body", "html"}
HIDING_ATTRIBUTE = re.compile(
    r"hidden=|class=.*\b(pg-boilerplate|pagenum)\b|style=.*display: ?none|role=navigation"
)

TEI_PARAGRAPHS = {
    "p", "head", "ab", "lg", "sp", "speaker", "stage", "item", "cell", "div", "u", "trailer", "opener",
    "closer", "byline", "label", "titlePart", "docAuthor", "docImprint", "text", "body", "front", "back",
    *(f"div{level}" for level in range(8)),
}  # fmt: skip
TEI_HIDDEN = {"teiHeader", "facsimile", "standOff", "note", "fw", "del", "figDesc", "desc", "rdg", "formula"}
TEI_SUPERSEDED = {"sic", "abbr", "orig"}  # in a <choice>, beside the corrected or the regular form
TEI_BREAKS = {"lb", "pb", "cb"}


class Paragraphs:
    """Collects a parser's text. A paragraph that is all links is part of a menu, and is left out."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.ended: list[Record] = []
        self.parts: list[str] = []
        self.line = 0
        self.has_links = self.has_own_words = False

    def add(self, text: str, line: int, *, is_link: bool = False) -> None:
        if words := text.lstrip():
            self.line = self.line or line + text.count("\n", 0, len(text) - len(words))
            self.has_links |= is_link
            self.has_own_words |= not is_link and any(map(str.isalnum, words))
        self.parts.append(text)

    def end(self) -> None:
        if self.has_links and not self.has_own_words:
            self.file.account.skip("paragraph", "of links alone")
        elif self.line:
            text = join_wrapped_lines("".join(self.parts))
            self.ended.append((self.line, " ".join(text.split()), NO_COLUMNS))
        self.parts, self.line, self.has_links, self.has_own_words = [], 0, False, False

    def take(self) -> list[Record]:
        ended, self.ended = self.ended, []
        return ended


class PageParser(HTMLParser):
    def __init__(self, paragraphs: Paragraphs) -> None:
        super().__init__()
        self.paragraphs = paragraphs
        self.hidden_tag, self.hidden_depth = "", 0
        self.is_in_link = self.is_preformatted = self.follows_break = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.hidden_depth:
            self.hidden_depth += tag == self.hidden_tag
            return
        if tag not in HTML_INLINE or (tag == "br" and self.follows_break):
            self.paragraphs.end()
            self.is_preformatted = tag == "pre"
        if tag == "br":
            self.paragraphs.add("\n", 0)
            self.follows_break = True
        elif tag == "a":
            self.is_in_link = any(name == "href" for name, _ in attrs)
        is_marked = any(HIDING_ATTRIBUTE.match(f"{name}={(value or '')[:500]}") for name, value in attrs)
        if tag in HTML_HIDDEN or (is_marked and tag not in HTML_VOID | HTML_END_IS_OPTIONAL):
            self.hidden_tag, self.hidden_depth = tag, 1

    def handle_endtag(self, tag: str) -> None:
        if self.hidden_depth:
            self.hidden_depth -= tag == self.hidden_tag
        elif tag == "a":
            self.is_in_link = False
        elif tag not in HTML_INLINE:
            self.paragraphs.end()
            self.is_preformatted = False

    def handle_data(self, data: str) -> None:
        if self.hidden_depth:
            return
        self.follows_break &= data.isspace()
        line = self.getpos()[0]
        for index, part in enumerate(PARAGRAPH_BREAK.split(data) if self.is_preformatted else [data]):
            if index % 2:
                self.paragraphs.end()
            self.paragraphs.add(part, line, is_link=self.is_in_link)
            line += part.count("\n")


def read_html(file: SourceFile) -> Iterator[Block]:
    def records() -> Iterator[Record]:
        paragraphs = Paragraphs(file)
        parser = PageParser(paragraphs)
        for piece in file.pieces():
            try:
                parser.feed(piece)
            except AssertionError as error:  # which is how Python's parser refuses a declaration
                raise InputError(
                    f"{file.path}, line {parser.getpos()[0]}: is not valid HTML ({error})"
                ) from None
            yield from paragraphs.take()
        # Browsers drop a tag or a comment that never ends. Python's parser would take quadratic time on it.
        if parser.rawdata.startswith("<"):
            file.account.skip("line", "after a tag or a comment that never ends", parser.rawdata.count("\n"))
        else:
            parser.close()
        paragraphs.end()
        yield from paragraphs.take()

    return file.blocks(records(), "paragraph", "line")


class TeiParser:
    def __init__(self, paragraphs: Paragraphs) -> None:
        self.paragraphs = paragraphs
        self.open_tags = [""]
        self.hidden_depth = 0
        self.is_inside_word = False
        self.expat = expat.ParserCreate(namespace_separator=" ")
        self.expat.StartElementHandler, self.expat.EndElementHandler = self.start, self.end
        self.expat.CharacterDataHandler = self.text
        # Older files take entities such as &mdash; from a DTD, which is never fetched.
        self.expat.UseForeignDTD(True)
        self.expat.SkippedEntityHandler = lambda name, _: self.text(html.entities.html5.get(f"{name};", " "))

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(" ")[2]
        if (
            self.hidden_depth
            or tag in TEI_HIDDEN
            or (tag in TEI_SUPERSEDED and self.open_tags[-1] == "choice")
        ):
            self.hidden_depth += 1
        elif tag in TEI_PARAGRAPHS:
            self.paragraphs.end()
        elif tag in TEI_BREAKS and attributes.get("break") == "no":
            parts, self.is_inside_word = self.paragraphs.parts, True
            while parts and parts[-1].isspace():
                parts.pop()
            parts[-1:] = [part.rstrip().rstrip("-¬\xad") for part in parts[-1:]]
        elif tag in ("lb", "l", "w", "s", "gap"):
            self.text("\n")
        self.open_tags.append(tag)

    def end(self, _name: str) -> None:
        tag = self.open_tags.pop()
        if self.hidden_depth:
            self.hidden_depth -= 1
        elif tag in TEI_PARAGRAPHS:
            self.paragraphs.end()

    def text(self, text: str) -> None:
        if self.is_inside_word or self.open_tags[-1] == "choice":
            text = text.lstrip()
        if text and not self.hidden_depth:
            self.paragraphs.add(text, self.expat.CurrentLineNumber)
            self.is_inside_word = False


def read_tei(file: SourceFile) -> Iterator[Block]:
    def records() -> Iterator[Record]:
        paragraphs = Paragraphs(file)
        parser = TeiParser(paragraphs).expat
        try:
            for number, piece in enumerate(file.pieces()):
                parser.Parse(piece if number else piece.lstrip(" \t\n"))
                yield from paragraphs.take()
            parser.Parse("", True)
        except expat.ExpatError as error:
            raise InputError(
                f"{file.path}: is cut off or damaged as XML ({error}); fetch or make it again"
            ) from None
        paragraphs.end()
        yield from paragraphs.take()

    return file.blocks(records(), "paragraph", "line")
