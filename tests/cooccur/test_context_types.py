from collections import Counter
from pathlib import Path

import pytest
from helpers import contents, dense_in, fields, mixed_text, topic_purity, topic_text, vocabulary_in, zipf_text
from reference import counting

from ngram2vec.cooccur.context_types import Window

FILES = "--corpus_file corpus --vocab_file vocab"
ALL = "--context window --context side --context position --context character --context line"


def test_all_kinds_and_a_file_of_pairs_make_one_source(run):
    text = zipf_text(3000, 60)
    Path("corpus").write_text(text)
    own = [(f"w{i % 70}", f"w{i % 9}") for i in range(150_000)]
    Path("own").write_text("".join(f"{centre} {context}\n" for centre, context in own))
    run(f"corpus2vocab {FILES} --min_count 3")
    counts, flags = vocabulary_in("vocab"), f"{FILES} {ALL} --context_file own --win 2 --sub 0.01"
    expected = Counter((centre, f"@$own:{context}") for centre, context in own if centre in counts)
    for kind in ALL.split()[1::2]:
        expected.update(pair[:2] for pair in counting.pairs(text, counts, Window(2), 0.01, kind=kind))
    assert "vocabulary lacks" in run(f"corpus2pairs {flags} --pairs_file pairs").err
    assert Counter(map(tuple, fields("pairs"))) == expected
    run("pairs2counts --pairs_file pairs --counts_file a.n2v")
    run(f"corpus2counts {flags} --counts_file b.n2v --memory_size 0.01 --threads_num 3")
    assert contents("a.n2v") == contents("b.n2v")


def test_a_character_is_not_a_word(run):
    lines = run("preview --sentence '中 中国' --context window --context character").out.splitlines()
    assert sorted(line.split("\t") for line in lines) == [
        ["中", "@$char:中"],
        ["中", "中国"],
        *(["中国", f"@$char:{part}"] for part in ("中", "中国", "国")),
        ["中国", "中"],
    ]


def test_preview_marks_sides_and_positions(run):
    out = run("preview --sentence 'a b c' --context position --cooccur ngram_ngram --overlap").out
    assert {line[2:] for line in out.splitlines() if line[0] == "c"} == {
        "@$-2:a",
        "@$-1:b",
        "@$-2:a@$b",
        "@$-1:b@$c",
    }
    assert run("preview --sentence 'a b' --context side").out == "a\t@$right:b\nb\t@$left:a\n"


@pytest.mark.parametrize("kind", ["side", "position", "character"])
def test_every_model_learns_from_each_kind(run, kind):
    Path("corpus").write_text(topic_text() + mixed_text())
    run(f"corpus2vocab {FILES}")
    pairs = f"{FILES} --sub 0 --context {kind}" + " --minn 2" * (kind == "character")
    run(f"corpus2sgns {pairs} --input_vector_file sgns --size 20 --iter 3")
    run(f"corpus2counts {pairs} --counts_file counts.n2v")
    run("counts2glove --counts_file counts.n2v --input_vector_file glove --size 20 --iter 100")
    run("counts2ppmi --counts_file counts.n2v --ppmi_file ppmi.n2v")
    run("ppmi2svd --ppmi_file ppmi.n2v --svd_file svd --size 4")
    assert [topic_purity(dense_in(name)) for name in ("sgns", "glove", "svd.input")] == [1, 1, 1]


def test_lines_get_vectors_by_their_numbers_in_the_text(run):
    Path("corpus").write_text(topic_text(400).replace("\n", "\n\n"))
    run(f"corpus2vocab {FILES} --min_count 1")
    run(f"corpus2sgns {FILES} --context line --sub 0 --input_vector_file lines --size 10 --iter 60")
    assert set(dense_in("lines")) == {f"@$line:{number}" for number in range(1, 800, 2)}
    nearest = run("distance --vector_file lines --query '@$line:1'").out.splitlines()[2:]
    assert [int(line.split()[0].partition(":")[2]) % 8 for line in nearest] == [1] * 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--minn 2", "--context character"),
        ("--context line --win 3", "--win does nothing"),
        ("--context character --minn 5", "≤"),
    ],
)
def test_a_flag_that_no_kind_uses_is_refused(refused, flags, message):
    assert message in refused(f"preview --sentence 'a b' {flags}", 2)
