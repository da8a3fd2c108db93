"""Scores the stages' default settings on the start of a corpus, at several sizes. With --vary it also halves
and doubles each setting that follows the corpus's size, which is how to fit the rule in
cooccur/defaults.py."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ngram2vec
from benchmark.measuring import markdown
from benchmark.sweep import write_start
from ngram2vec.cooccur import defaults

ON_PAIRS = {**defaults.VOCABULARY, **defaults.PAIRS}
RULES = {
    "corpus2sgns": {**ON_PAIRS, **defaults.SGNS},
    "pairs2sgns": {**ON_PAIRS, **defaults.SGNS},
    "ppmi2svd": ON_PAIRS,
    "counts2glove": {**ON_PAIRS, **defaults.GLOVE},
    "corpus2cbow": defaults.CBOW,
    "corpus2skipgram": defaults.SKIPGRAM,
    "corpus2sent2vec": defaults.SENT2VEC,
}


def train(command: str, threads: int | None, **settings: Any) -> None:
    """Runs the command and the stages before it, from corpus.txt to vectors.n2v."""

    def run(stage: str, rule: defaults.Rule | None = None, **files: str) -> None:
        own = {name: value for name, value in settings.items() if name in (rule or {})}
        getattr(ngram2vec, stage)(**files, **own, threads_num=threads)

    corpus, vectors = {"corpus_file": "corpus.txt"}, {"input_vector_file": "vectors.n2v"}
    if "win" not in RULES[command]:
        run(command, RULES[command], **corpus, **vectors)
        return
    corpus["vocab_file"] = "vocab.n2v"
    run("corpus2vocab", defaults.VOCABULARY, **corpus)
    if command == "corpus2sgns":
        run(command, {**defaults.PAIRS, **defaults.SGNS}, **corpus, **vectors)
    elif command == "pairs2sgns":  # on text, which does not record the corpus's size
        run("corpus2pairs", defaults.PAIRS, **corpus, pairs_file="pairs.txt")
        run(command, defaults.SGNS, pairs_file="pairs.txt", **vectors)
    else:
        run("corpus2counts", defaults.PAIRS, **corpus, counts_file="counts.n2v")
        if command == "counts2glove":
            run(command, defaults.GLOVE, counts_file="counts.n2v", **vectors)
        else:
            run("counts2ppmi", counts_file="counts.n2v", ppmi_file="ppmi.n2v")
            run(command, ppmi_file="ppmi.n2v", svd_file="vectors.n2v")


def score(command: str, threads: int | None, **settings: Any) -> str:
    """Returns the correlation on MEN, with the number of its pairs that are known."""
    try:
        train(command, threads, **settings)
    except ngram2vec.InputError as error:
        result = f"refused: {error}"
    else:
        (men,) = ngram2vec.similarity_eval(input_vector_file="vectors.n2v", test_file="bruni_men")
        result = f"{men.score.spearman:.3f} ({men.score.seen:,})"  # type: ignore[union-attr]
    print(command, settings, result, file=sys.stderr, flush=True)
    return result.partition(":")[0]


def varied_rows(command: str, n_tokens: int, threads: int | None) -> Iterator[list[str]]:
    for name, own in defaults.settings_for(RULES[command], n_tokens).items():
        for value in (type(own)(own / 2), 2 * own):
            yield [f"{n_tokens:,}", command, f"--{name} {value:g}", score(command, threads, **{name: value})]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a cleaned corpus that is not compressed")
    parser.add_argument("folder", type=Path, help="a folder for the models")
    parser.add_argument("--millions", type=float, nargs="+", default=[0.1, 0.2, 1, 4, 16], help="the sizes")
    parser.add_argument("--commands", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--threads_num", type=int)
    parser.add_argument("--vary", action="store_true")
    given = parser.parse_args()
    corpus, rows, varied = given.corpus.resolve(), [], []
    given.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(given.folder)
    for millions in given.millions:
        n_tokens = write_start(corpus, int(millions * 1e6), Path("corpus.txt"))
        rows.append([f"{n_tokens:,}", *(score(command, given.threads_num) for command in given.commands)])
        for command in given.commands if given.vary else []:
            varied += varied_rows(command, n_tokens, given.threads_num)
    print(markdown(["Tokens", *given.commands], rows))
    if varied:
        print("", markdown(["Tokens", "Command", "Setting", "MEN"], varied), sep="\n")
