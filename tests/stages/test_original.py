"""Against what the original toolkit produced. It orders ties by first appearance, so tokens are compared."""

import pytest
from helpers import dense_in, fields, sparse_in, vocabulary_in

WINDOWS = {"uni_bi": "--overlap", "bi_bi_apart": "--input_order 2"}


def counts_by_token(path, folder):
    rows, columns = (list(vocabulary_in(folder / name)) for name in ("vocab.input", "vocab.output"))
    return {(rows[int(row)], columns[int(column)]): float(count) for row, column, count in fields(path)}


def assert_same_ppmi(path, columns, theirs):
    expected = sparse_in(theirs / "ppmi.xz", list(vocabulary_in(theirs / "vocab.output")))
    found = sparse_in(path, list(vocabulary_in(columns)))
    assert all(abs(found.get(cell, 0) - expected.get(cell, 0)) < 1e-5 for cell in found | expected)
    assert len(found) == pytest.approx(len(expected), abs=2)


@pytest.mark.parametrize("name", WINDOWS)
def test_each_stage_equals_the_originals(run, shared_data, tmp_path, name):
    theirs = shared_data / "expected" / name
    files = f"--corpus_file {theirs.parent}/corpus.txt --vocab_file vocab"
    vocabs = "--input_vocab_file vocab.input --output_vocab_file vocab.output"
    run(f"corpus2vocab {files} --feature ngram --order 2 --min_count 5")
    run(f"corpus2pairs {files} --pairs_file pairs --cooccur ngram_ngram --win 3 --sub 0 {WINDOWS[name]}")
    run(f"pairs2vocab --pairs_file pairs {vocabs}")
    run(f"pairs2counts --pairs_file pairs {vocabs} --counts_file counts --output_id --aggregate pairs")
    run(f"counts2ppmi --counts_file counts {vocabs} --ppmi_file ppmi --cds 0.75 --neg 2")

    assert vocabulary_in("vocab") == vocabulary_in(theirs.parent / "vocab")
    assert sorted(fields("pairs")) == sorted(fields(theirs / "pairs.xz"))
    for side in ("vocab.input", "vocab.output"):
        assert vocabulary_in(side) == vocabulary_in(theirs / side)
    assert counts_by_token("counts", tmp_path) == counts_by_token(theirs / "counts.xz", theirs)
    assert_same_ppmi("ppmi", "vocab.output", theirs)


def test_the_originals_files_go_into_our_stages(run, shared_data):
    theirs = shared_data / "expected" / "uni_bi"
    vocabs = f"--input_vocab_file {theirs}/vocab.input --output_vocab_file {theirs}/vocab.output"
    files = f"--corpus_file {theirs.parent}/corpus.txt --vocab_file {theirs.parent}/vocab"
    run(f"corpus2pairs {files} --pairs_file pairs --cooccur ngram_ngram --win 3 --sub 0 --overlap")
    assert sorted(fields("pairs")) == sorted(fields(theirs / "pairs.xz"))
    run(f"pairs2counts --pairs_file {theirs}/pairs.xz {vocabs} --counts_file counts --output_id")
    assert fields("counts") == fields(theirs / "counts.xz")
    run(f"counts2ppmi --counts_file {theirs}/counts.xz {vocabs} --ppmi_file ppmi --cds 0.75 --neg 2")
    assert_same_ppmi("ppmi", theirs / "vocab.output", theirs)

    run(f"shuffle --input_file {theirs}/counts.xz --output_file shuffled")
    run(f"counts2glove --counts_file shuffled {vocabs} --input_vector_file glove --iter 2")
    run(f"pairs2sgns --pairs_file {theirs}/pairs.xz {vocabs} --input_vector_file sgns --iter 1")
    run(f"ppmi2svd --ppmi_file {theirs}/ppmi.xz {vocabs} --svd_file svd")
    for name in ("glove", "sgns", "svd.input"):
        assert list(dense_in(name)) == list(vocabulary_in(theirs / "vocab.input"))


@pytest.mark.parametrize("kind", ["similarity", "analogy"])
def test_scores_equal_the_originals(run, shared_data, monkeypatch, kind):
    monkeypatch.chdir(shared_data)
    lines = (shared_data / "expected/scores.txt").read_text().splitlines()
    expected = [pair for pair in zip(lines[::2], lines[1::2], strict=True) if f"/{kind}/" in pair[1]]
    tests = " ".join(f"--test_file {line.split(':')[0]}" for _, line in expected)
    found = run(f"{kind}_eval --input_vector_file expected/vectors.txt.xz --normalize {tests}").out
    assert found.splitlines() == [line for pair in expected for line in pair]
