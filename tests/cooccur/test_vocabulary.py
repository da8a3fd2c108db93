import bz2
import gzip
import io
import lzma
from pathlib import Path

import pytest
from helpers import fields, vocabulary_in, zipf_text
from hypothesis import given
from hypothesis import strategies as st
from reference import counting

COUNT = "corpus2vocab --corpus_file corpus --vocab_file vocab"


@given(
    st.lists(st.sampled_from(["a", "b", "cc", "é", "x@$y", "\n"]), max_size=80),
    st.integers(1, 6),
    st.integers(1, 3),
    st.integers(2, 20),
)
def test_vocabulary_matches_its_twin(run, words, order, min_count, max_length):
    text = " ".join(["a", "a", "a", *words])
    Path("corpus").write_text(text, "utf-8")
    run(f"{COUNT} --feature ngram --order {order} --min_count {min_count} --max_length {max_length}")
    assert list(vocabulary_in("vocab").items()) == counting.vocabulary(text, order, min_count, max_length)


@pytest.mark.parametrize(
    "resources", ["--memory_size 0.01 --threads_num 1", "--memory_size 0.01 --threads_num 5"]
)
def test_counts_stay_exact_when_tables_spill(run, resources):
    text = zipf_text(200_000, 10**7)
    Path("corpus").write_text(text)
    assert "word tables" in run(f"{COUNT} --feature ngram --order 3 --min_count 2 {resources}").err
    assert list(vocabulary_in("vocab").items()) == counting.vocabulary(text, 3, 2)


def test_one_long_line_is_counted_whole(run):
    text = zipf_text(60_000, 50).replace("\n", " ") + "\nlast line"
    Path("corpus").write_text(text)
    run(f"{COUNT} --feature ngram --min_count 1 --memory_size 0.01")
    assert list(vocabulary_in("vocab").items()) == counting.vocabulary(text, 2)


TEXT = "the 中文 <unk>\n</s> __label__x the\n"


@pytest.mark.parametrize(
    ("name", "data", "flags"),
    [
        ("c.gz", gzip.compress(TEXT.encode(), mtime=0), ""),
        ("c.bz2", bz2.compress(TEXT.encode()), ""),
        ("c.xz", lzma.compress(TEXT.encode()), ""),
        ("crlf", TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"), ""),
        ("cr", TEXT.replace("\n", "\r").replace(" ", "\t\u3000").encode(), ""),
        ("gbk", TEXT.encode("gbk"), "--encoding gbk"),
        ("wide", TEXT.encode("utf-16"), "--encoding utf-16"),
        ("-", TEXT.encode(), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_corpus_as_people_save_it(run, monkeypatch, name, data, flags):
    Path(name).write_bytes(data)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    run(f"corpus2vocab --corpus_file {name} --vocab_file vocab --feature ngram --min_count 1 {flags}")
    assert list(vocabulary_in("vocab").items()) == counting.vocabulary(TEXT, 2)


def test_a_legacy_encoding_is_named_with_its_line(refused):
    Path("corpus").write_bytes(b"a\nb\n\xd6\xd0\xce\xc4\n")
    message = refused(f"{COUNT} --min_count 1")
    assert "line 3" in message
    assert "--encoding" in message


def test_every_token_is_accounted_for(run):
    Path("corpus").write_text(f"a a b x@$y {'中' * 60}\n", "utf-8")
    log = run(f"{COUNT} --min_count 2").err
    assert "read 5 tokens; kept 2" in log
    assert "1 containing @$, 1 longer than --max_length, 1 rarer than --min_count" in log
    assert fields("vocab") == [["a", "2"]]
