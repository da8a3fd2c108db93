"""Damaged files of each format end in a sound result, or in one line of error and no output.

NGRAM2VEC_FUZZ_ROUNDS and NGRAM2VEC_FUZZ_SEED make it a longer search; scripts/fuzz.sh adds sanitizers.
"""

import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

from ngram2vec.cli.main import main
from ngram2vec.formats.fasttext_bin import MAGIC

ROUNDS, SEED = int(os.environ.get("NGRAM2VEC_FUZZ_ROUNDS", 25)), os.environ.get("NGRAM2VEC_FUZZ_SEED", "")
EDGES = [0, 1, -1, 2, 7, 255, 2**15, 2**31 - 1, -(2**31), 2**31, 2**32, 2**62, 2**63 - 1, -(2**63)]
SPELT = [
    *map(str, EDGES),
    "nan",
    "inf",
    "1e39",
    "1e-60",
    "1e999",
    "-0",
    "",
    ":",
    "1:",
    "9" * 400,
    "0x1",
    "@$",
]
VALUES = [*EDGES, None, True, 0.5, float("nan"), "", "x", "\ud800", [], [1], {}, {"a": 1}]

VOCABS = "--input_vocab_file centres --output_vocab_file contexts"
SMALL = "--size 3 --iter 1 --input_vector_file out"
VECTORS = [
    "distance --vector_file {} --query the",
    "analogy_eval --input_vector_file {} --test_file questions",
    "compare {} --test_file ratings --resamples 100",
    "convert --input_file {} --output_file out",
    "convert --input_file {} --output_file out.n2v",
    "info {}",
]
DENSE = [
    *VECTORS,
    "embed --model_file {} --corpus_file corpus.txt --vector_file out",
    "convert --input_file {} --output_file out.bin",
    "combine {} --size 2 --output_file out",
    f"corpus2cbow --corpus_file corpus.txt --min_count 1 --sub 0 --char_buckets 9 {SMALL} "
    f"--init_vector_file {{}}",
]
SPARSE = [*VECTORS, "ppmi2svd --ppmi_file {} --output_vocab_file contexts --size 2 --svd_file out.n2v"]
COUNTS = [
    f"counts2glove --counts_file {{}} {VOCABS} {SMALL}",
    f"counts2ppmi --counts_file {{}} {VOCABS} --ppmi_file out",
]
PAIRS = ["pairs2counts --pairs_file {} --counts_file out", f"pairs2sgns --pairs_file {{}} {SMALL}", "info {}"]
VOCABULARY = [
    f"corpus2sgns --corpus_file corpus.txt --vocab_file {{}} --cooccur ngram_ngram --sub 0.1 {SMALL}"
]
RESUME = "pairs2sgns --pairs_file pairs.n2v --size 3 --checkpoint_dir state --input_vector_file out"
READERS = {
    **dict.fromkeys(["sgns.txt", "words.bin", "fasttext.bin", "sent2vec.bin", "ngrams.bin"], DENSE),
    **dict.fromkeys(["svd.n2v", "cbow.n2v", "sent2vec.n2v"], DENSE),
    **dict.fromkeys(["ppmi.txt", "ppmi.n2v"], SPARSE),
    **dict.fromkeys(["counts.txt", "counts.ids", "counts.bin", "counts.n2v"], COUNTS),
    **dict.fromkeys(["pairs.txt", "pairs.n2v"], PAIRS),
    **dict.fromkeys(["vocab.txt", "vocab.n2v"], VOCABULARY),
    "state/checkpoint.n2v": [RESUME, "distance --vector_file {} --query the"],
    "ratings": ["similarity_eval --input_vector_file sgns.txt --test_file {}"],
    "questions": ["analogy_eval --input_vector_file sgns.txt --test_file {}"],
}


def sent2vec_file(model, *buckets):
    """Two words after the placeholder, in 3 dimensions, with bigrams."""
    head = struct.pack(f"<{12 + len(buckets)}id", 12, 3, 5, 5, 1, 5, 2, 2, model, *buckets, 2, 3, 100, 1e-4)
    words = b"".join(word + struct.pack("<xqx", 5) for word in (b"<PLACEHOLDER>", b"the", b"cat"))
    matrices = (struct.pack(f"<?qq{3 * n}f", 0, n, 3, *range(3 * n)) for n in (3 + sum(buckets), 3))
    return MAGIC + head + struct.pack("<3i2q", 3, 3, 0, 10, -1) + words + b"".join(matrices)


@pytest.fixture(autouse=True)
def sound_files(own_folder, run):
    shutil.copytree(
        ROOT / "tests/stored/version1", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("pipeline")
    )
    run(f"pairs2vocab --pairs_file pairs.n2v {VOCABS}")
    run("corpus2pairs --corpus_file corpus.txt --vocab_file vocab.n2v --sub 0 --pairs_file pairs.txt")
    for name in ("counts.ids", "counts.bin"):
        run(f"pairs2counts --pairs_file pairs.n2v --output_id --counts_file {name}")
    run("convert --input_file sgns.txt --output_file words.bin")
    run("convert --input_file cbow.n2v --output_file fasttext.bin")
    Path("sent2vec.bin").write_bytes(sent2vec_file(4, 5))
    Path("ngrams.bin").write_bytes(sent2vec_file(5, 5, 4))
    Path("ratings").write_text("the cat 1\ncat dog 9.5\nthe dog 2\n")
    Path("questions").write_text(": pets\nthe cat a dog\ncat sat dog ran\n")


def damaged_bytes(data, chance):
    # Headers decide the most, so half of the changes go near the start.
    at = chance.randrange(min(len(data), chance.choice([150, 10**9])) + 1)
    numbers = list(re.finditer(rb"-?\d[\d.e-]*", data[:4000]))
    match chance.randrange(6):
        case 0:
            return data[:at] + data[at + chance.choice([1, 4, 16, 10**9]) :]
        case 1:
            return data[:at] + chance.randbytes(1) + data[at + 1 :]
        case 2:
            return data[:at] + data[chance.randrange(at + 1) :]
        case 3 if numbers:
            number = chance.choice(numbers[: chance.choice([3, None])])
            return data[: number.start()] + chance.choice(SPELT).encode() + data[number.end() :]
    width, at = chance.choice([4, 8]), chance.randrange(len(data) + 1) // 4 * 4 if at % 2 else at // 4 * 4
    return data[:at] + chance.choice(EDGES).to_bytes(9, "little", signed=True)[:width] + data[at + width :]


def damaged_json(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.15:
        return chance.choice(VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = "settings" if "settings" in keys and chance.random() < 0.5 else chance.choice(keys)
    value[key] = damaged_json(value[key], chance)
    return value


def assert_sound_outcome(status, printed, outputs):
    if status:
        assert (printed.err.count("ngram2vec: "), outputs) == (1, [])
        return
    assert "ngram2vec: " not in printed.err
    for path in outputs:
        if path.is_dir():
            assert all(np.isfinite(np.load(part)).all() for part in path.glob("*.npy"))
        elif path.suffix != ".bin":
            values = [field for line in path.read_bytes().splitlines() for field in line.split()[2:]]
            assert not any(value.endswith((b"nan", b"inf")) for value in values)
        if path.suffix:  # what we write, we read
            assert main(["distance", "--vector_file", str(path), "--query", "the"]) == 0


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_sound_result_or_a_refusal(run, capsys, name):
    lines = [f"{line.format(name)} --threads_num 1" for line in READERS[name]]
    before = set(Path().iterdir())

    def outputs():
        return sorted(set(Path().iterdir()) - before)

    def clear_outputs():
        for path in outputs():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    run(lines[0])
    chance, statuses = random.Random(name + SEED), set()
    parts = [*sorted(Path(name).glob("*")), Path(name, "meta.json")] if Path(name).is_dir() else [Path(name)]
    sound = {path: path.read_bytes() for path in parts}
    for _ in range(ROUNDS):
        data = sound[path := chance.choice(parts)]
        if path.suffix == ".json" and chance.random() < 0.8:
            data = json.dumps(damaged_json(json.loads(data), chance)).encode()
        else:
            for _ in range(chance.choice([1, 1, 3])):
                data = damaged_bytes(data, chance)
        path.write_bytes(data)
        for line in chance.sample(lines, min(2, len(lines))):
            clear_outputs()
            capsys.readouterr()
            statuses.add(status := main(line.split()))
            assert_sound_outcome(status, capsys.readouterr(), outputs())
            assert line.startswith(RESUME) or path.read_bytes() == data
        for path, data in sound.items():
            path.write_bytes(data)
    assert {1} <= statuses <= {0, 1, 2}


@pytest.mark.parametrize(
    "name", ["words.bin", "fasttext.bin", "ngrams.bin", "sgns.txt", "svd.n2v/vectors.npy"]
)
def test_a_file_that_is_cut_off_never_passes_for_a_smaller_one(run, name):
    line = f"convert --input_file {Path(name).parts[0]} --output_file out"
    run(line)
    whole, data = Path("out").read_bytes(), Path(name).read_bytes()
    for length in random.Random(SEED).sample(range(8, len(data)), 40):
        Path(name).write_bytes(data[:length])
        assert main(line.split()) == 1 or Path("out").read_bytes() == whole, length
