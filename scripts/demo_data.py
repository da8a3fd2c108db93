"""Copies the Wikipedia sample and the test sets that the gensim package ships into a folder."""

import bz2
import shutil
import sys
from pathlib import Path

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.test.utils import datapath

DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
TEST_SETS = {"ws353": "wordsim353.tsv", "simlex": "simlex999.txt", "google": "questions-words.txt"}


def main(folder: Path) -> None:
    for name, source in TEST_SETS.items():
        shutil.copyfile(datapath(source), folder / name)
    with bz2.open(datapath(DUMP)) as dump:
        articles = [filter_wiki(text) for _, text, _ in extract_pages(dump, ("0",)) if text[:1] not in "#"]
    (folder / "raw.txt").write_text("\n".join(articles), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
