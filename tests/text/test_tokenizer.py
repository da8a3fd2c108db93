import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import words

from ngram2vec._kernels.word_breaks import break_words
from ngram2vec.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("raw", "flags", "expected"),
    [
        (
            '<doc id="1" url="http://x" title="T">\n'
            "Dr. Lee doesn’t pay 1,000 (or 2.5). Café &amp; tea!\n</doc>",
            "",
            "dr lee doesn't pay 1,000 or 2.5\ncafé tea\n",
        ),
        ('{"id": "1", "text": "One two.\\nThree"}', "", "one two\nthree\n"),
        ("Привет, МИР. हिन्दी भाषा। Ｗide", "", "привет мир\nहिन्दी भाषा\nwide\n"),
        ("数学是Math，很难。你好", "--characters", "数 学 是 math 很 难\n你 好\n"),
        ("İnsan ve insan; col·lecció; C++ C#, a+b", "", "insan ve insan col·lecció c++ c# a b\n"),
        ("a&#10;b &#" + "1" * 5000 + "; c", "", "a\nb " + "1" * 4968 + " c\n"),
        ("数学 很难。", "", "数学 很难\n"),
    ],
)
def test_clean(run, raw, flags, expected):
    Path("raw").write_text(raw, "utf-8")
    run(f"clean --input_file raw --output_file corpus {flags}")
    assert Path("corpus").read_text("utf-8") == expected


@pytest.mark.parametrize("name", ["enwiki", "zhwiki"])
def test_real_extractor_output_loses_its_markup(run, shared_data, name):
    run(f"clean --input_file {shared_data}/raw/{name}-extracted.txt.xz --output_file corpus --characters")
    text = Path("corpus").read_text("utf-8")
    assert len(text.split()) > 10_000
    assert text == text.lower()
    assert not any(trace in text for trace in ("<", "curid", "\n\n", "  "))


PIECES = [*"aBl7é中文😀 .,'-+#·!)_\u0301\x1e", "Dr", "prof", ". ", "++", "हि"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join)), st.booleans(), st.booleans())
def test_word_breaks_match_their_twin(lines, single_han, keep_lines):
    marks = np.uint8([unicodedata.category(chr(code))[0] == "M" for code in range(0x1000)])
    found = break_words("".join(f"{line}\n" for line in lines), marks, single_han, keep_lines).decode()
    parts = lines if keep_lines else [sentence for line in lines for sentence in words.sentences_of(line)]
    expected = [" ".join(words.tokens_of(part, single_han)) for part in parts]
    assert found == "".join(f"{line}\n" for line in expected if line or keep_lines)


@pytest.mark.parametrize(
    "piece", ["<doc ", "<a b=c ", '<a b="', "\u0315\u0300", "a. ", ".)", "&#1", "http:/", "x"]
)
def test_odd_lines_take_linear_time(piece):
    """In quadratic time, a million pieces would take hours."""
    assert Tokenizer().clean(f"a{piece * 1_000_000} end\n").endswith(b"end\n")
