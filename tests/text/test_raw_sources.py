"""Tables, dumps and books, as people save them."""

import bz2
import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

REVIEWS = ['Good, "really" good', "Bad; very bad.\nNever again", "", "Café au lait"]
CLEANED = "good really good\nbad very bad\nnever again\ncafé au lait\n"


def table(texts, delimiter=",", line_end="\n"):
    file = io.StringIO()
    rows = [["id", "Review", "stars"], *([number, text, 5] for number, text in enumerate(texts))]
    csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return file.getvalue()


@pytest.fixture
def cleaned(run):
    def cleaned(name, text, flags=""):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        run(f"clean --input_file {name} --output_file corpus {flags}")
        return Path("corpus").read_text("utf-8")

    return cleaned


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", table(REVIEWS)),
        ("a.CSV", "\ufeff" + table(REVIEWS, ";", "\r\n")),
        ("a.tsv", table(REVIEWS, "\t")),
        ("a.txt", table(REVIEWS)),
        ("a.csv", "Reviews of May,,\n,,\n" + table(REVIEWS) + ",,\n\n"),
        ("a.csv.bz2", bz2.compress(table(REVIEWS).encode())),
        ("a.jsonl", "".join(json.dumps({"id": 1, "Review": text}) + "\n" for text in REVIEWS)),
    ],
)
def test_tables(cleaned, refused, name, text):
    assert cleaned(name, text, "--text_column review") == CLEANED
    assert "--text_column Review" in refused(f"clean --input_file {name} --output_file other")
    assert "no column 'body'" in refused(f"clean --input_file {name} --output_file other --text_column body")


@given(st.lists(st.text('ab ,;"\n\t.|', max_size=12), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_keep_lines_gives_a_line_for_each_row(cleaned, texts, delimiter):
    lines = cleaned("a.csv", table(["first", *texts], delimiter), "--text_column review --keep_lines")
    assert [line.count("a") for line in lines.split("\n")[1:-1]] == [text.count("a") for text in texts]


def test_a_ragged_row_is_named(refused):
    Path("a.csv").write_text("id,text\n1,fine\n2,not, quoted\n")
    assert "line 3: has 3 cells" in refused(
        "clean --input_file a.csv --output_file corpus --text_column text"
    )


def page(title, text, namespace=0):
    return (
        f"<page><title>{title}</title><ns>{namespace}</ns><revision><text>{text}</text></revision></page>\n"
    )


DUMP = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">\n'
    + page(
        "Tea",
        "{{Infobox|x=1}}'''Tea''' is a [[Beverage|drink]].&lt;ref&gt;Note&lt;/ref&gt; "
        "[[File:T.jpg|thumb|Cup]]",
    )
    + page("Chai", "#REDIRECT [[Tea]]")
    + page("Talk:Tea", "I disagree", 1)
    + "</mediawiki>\n"
)


def test_a_dump_gives_the_prose_of_its_articles(cleaned, refused):
    assert cleaned("dump.xml.bz2", bz2.compress(DUMP.encode())) == "tea is a drink\n"
    Path("cut.xml").write_text(DUMP[:-30])
    assert "cut off" in refused("clean --input_file cut.xml --output_file other")


def test_lines_and_case(cleaned):
    text = "It was the best\nof Times. It was\n\nthe worst\n"
    assert cleaned("book", text, "--paragraphs") == "it was the best of times\nit was\nthe worst\n"
    assert (
        cleaned("book", text, "--keep_lines --keep_case") == "It was the best\nof Times It was\n\nthe worst\n"
    )
