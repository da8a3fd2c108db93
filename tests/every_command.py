"""Each command that writes a file, on the files that `prepare` makes. {out} starts each output's name."""

from pathlib import Path

from helpers import topic_text

from ngram2vec.registry import COMMANDS

_PAIRS = "--corpus_file {corpus} --vocab_file vocab --sub 0"
_SUBWORD = "--corpus_file {corpus} --size 4 --iter 2 --sub 0 --min_count 1"
WRITERS = {
    "clean": "--input_file {corpus} --output_file {out}",
    "corpus2vocab": "--corpus_file {corpus} --vocab_file {out}.n2v --feature ngram --min_count 1",
    "phrases": "--corpus_file {corpus} --output_file {out}.csv --min_count 1",
    "corpus2pairs": f"{_PAIRS} --pairs_file {{out}}.gz",
    "corpus2counts": f"{_PAIRS} --counts_file {{out}}.n2v",
    "corpus2sgns": f"{_PAIRS} --input_vector_file {{out}} --size 4 --iter 2",
    "corpus2cbow": f"{_SUBWORD} --model_file {{out}}.bin --char_buckets 50",
    "corpus2skipgram": f"{_SUBWORD} --input_vector_file {{out}} --char_buckets 50",
    "corpus2sent2vec": f"{_SUBWORD} --model_file {{out}}.n2v",
    "embed": "--model_file vectors --corpus_file {corpus} --vector_file {out}.npy",
    "pairs2vocab": "--pairs_file pairs --input_vocab_file {out} --output_vocab_file {out}.n2v",
    "pairs2counts": "--pairs_file pairs --counts_file {out}",
    "pairs2sgns": "--pairs_file pairs --input_vector_file {out}.n2v --size 4",
    "shuffle": "--input_file pairs --output_file {out}",
    "counts2glove": "--counts_file counts.n2v --input_vector_file {out}.bin --size 4",
    "counts2ppmi": "--counts_file counts.n2v --ppmi_file {out}.n2v",
    "ppmi2svd": "--ppmi_file ppmi.n2v --svd_file {out}.n2v --size 4",
    "convert": "--input_file vectors --output_file {out}.n2v",
    "combine": "vectors vectors --output_file {out} --size 4",
    "compare": "vectors ppmi.n2v --test_file ratings --resamples 100 --output_file {out}.csv",
}
assert set(COMMANDS) - set(WRITERS) == {
    "analogy_eval",
    "change",  # it needs more text than these tests have, and has its own
    "concept",  # so does this one
    "data",
    "distance",
    "info",
    "preview",
    "search",
    "sentence_eval",
    "train",  # it keeps a folder of work after a kill, and has tests of its own
    "similarity_eval",
}
CORPUS_READERS = [command for command, flags in WRITERS.items() if "{corpus}" in flags]
TEXT = topic_text(40) + "中文 <unk> </s> __label__x\n"


def line_of(command, out="out", corpus="corpus"):
    return f"{command} {WRITERS[command].format(out=out, corpus=corpus)} --threads_num 1"


def prepare(run):
    Path("corpus").write_text(TEXT, "utf-8")
    Path("ratings").write_text("".join(f"reda {b}{c} {len(b)}\n" for b in ("red", "blue") for c in "bcdefgh"))
    run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 1")
    run("corpus2pairs --corpus_file corpus --vocab_file vocab --sub 0 --pairs_file pairs")
    run("pairs2counts --pairs_file pairs --counts_file counts.n2v")
    run("counts2ppmi --counts_file counts.n2v --ppmi_file ppmi.n2v")
    run("pairs2sgns --pairs_file pairs --input_vector_file vectors --size 4")
