"""MediaWiki's XML dumps, with an article as a record."""

import re
from collections.abc import Iterator

from ngram2vec.text.sources.reading import NO_COLUMNS, Block, SourceFile

DUMP_START = re.compile(r"\s*+(<\?xml[^>]*+>\s*+)?<mediawiki\b")


def read_dump(file: SourceFile) -> Iterator[Block]:
    from ngram2vec.text.mediawiki import articles

    found = enumerate(articles(file.path, file.pieces()), 1)
    return file.blocks(((number, text, NO_COLUMNS) for number, text in found), "article")
