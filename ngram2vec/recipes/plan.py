"""A recipe as the stage commands that carry it out, and what those will cost."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ngram2vec
from ngram2vec.cooccur.defaults import suitable_threshold
from ngram2vec.cooccur.phrase_finding import DEFAULT_MIN_SCORE
from ngram2vec.core.compression import STANDARD_INPUT
from ngram2vec.core.machine import available_cores
from ngram2vec.recipes.recipe import Recipe
from ngram2vec.text.tokenizer import Tokenizer

LONG_TRAINING = 200_000_000  # tokens, from which a trainer keeps checkpoints


@dataclass(frozen=True)
class StageCall:
    name: str
    flags: dict[str, Any]

    def run(self) -> None:
        getattr(ngram2vec, self.name)(**self.flags)

    def __str__(self) -> str:
        """As a shell takes it."""
        table, words = getattr(ngram2vec, self.name).stage.table, ["ngram2vec", self.name]
        for name, given in self.flags.items():
            if given is None or given == table[name].default:
                continue
            for value in given if isinstance(given, list | tuple) else [given]:
                if not table[name].about.is_positional:
                    words.append(f"--{name}")
                if value is not True:
                    words.append(_spelt(value))
        return shlex.join(words)


def _spelt(value: object) -> str:
    looks_like_flag = isinstance(value, Path) and value != STANDARD_INPUT and str(value).startswith("-")
    return f"./{value}" if looks_like_flag else str(value)


@dataclass(frozen=True)
class Planner:
    """`shared` are flags for every stage that has them. The stages' files go into `folder`."""

    folder: Path
    shared: dict[str, Any]

    def call(self, name: str, **flags: Any) -> StageCall:
        table = getattr(ngram2vec, name).stage.table
        return StageCall(
            name,
            flags
            | {flag: value for flag, value in self.shared.items() if flag in table and flag not in flags},
        )

    def vocabulary(self, corpus: dict[str, Any], recipe: Recipe) -> StageCall:
        """`corpus` has the flags that name and decode it."""
        return self.call(
            "corpus2vocab",
            **corpus,
            vocab_file=self.folder / "vocab.n2v",
            min_count=recipe.min_count,
            feature="ngram",
            order=Recipe.order,
            min_score=DEFAULT_MIN_SCORE,
        )

    def training(
        self, corpus: dict[str, Any], recipe: Recipe, n_tokens: int, rules: Tokenizer, model: Path
    ) -> list[StageCall]:
        """All that follows the vocabulary."""
        calls, weights = self._models(corpus, recipe, n_tokens)
        return [*calls, self._merging(weights, recipe, rules, model)]

    def factorising(self, corpus: dict[str, Any], recipe: Recipe, n_tokens: int) -> list[StageCall]:
        """From the vocabulary to svd.n2v."""
        vocabulary, counts, ppmi, svd = (
            self.folder / f"{name}.n2v" for name in ("vocab", "counts", "ppmi", "svd")
        )
        sub = suitable_threshold(n_tokens)
        window: dict[str, Any] = {"win": recipe.win, "sub": sub, "dirty": True, "distance_weight": True}
        if recipe.order > 1:
            window |= {"cooccur": "ngram_ngram", "input_order": recipe.order, "output_order": 1}
        solving = {"size": recipe.size, "eig": 0.5, "tolerance": 0.1, "fold_in": True}
        return [
            self.call("corpus2counts", **corpus, vocab_file=vocabulary, counts_file=counts, **window),
            self.call("counts2ppmi", counts_file=counts, ppmi_file=ppmi, cds=0.75, neg=recipe.neg),
            self.call("ppmi2svd", ppmi_file=ppmi, svd_file=svd, **solving),
        ]

    def _models(
        self, corpus: dict[str, Any], recipe: Recipe, n_tokens: int
    ) -> tuple[list[StageCall], dict[Path, float]]:
        """The calls, and the files of vectors that they make with their weights."""
        calls, weights = self.factorising(corpus, recipe, n_tokens), {self.folder / "svd.n2v": 1.0}
        for part in recipe.parts:
            words, contexts = self.folder / f"{part.model}.n2v", self.folder / f"{part.model}-contexts.n2v"
            settings = {
                "size": recipe.size,
                "min_count": recipe.min_count,
                "win": part.win,
                "sub": suitable_threshold(n_tokens) / 2,
                "iter": part.iter,
                "lr": part.lr,
            }
            if part.bigram_min_count:
                settings |= {"order": 2, "ngram_min_count": part.bigram_min_count}
            state = self.folder / f"{part.model}-state" if n_tokens >= LONG_TRAINING else None
            calls.append(
                self.call(
                    f"corpus2{part.model}", **corpus, model_file=words, **settings, checkpoint_dir=state
                )
            )
            weights[words] = part.weight
            if part.context_weight:
                calls.append(self.call("convert", input_file=words, ensemble="output", output_file=contexts))
                weights[contexts] = part.context_weight
        return calls, weights

    def _merging(
        self, weights: dict[Path, float], recipe: Recipe, rules: Tokenizer, model: Path
    ) -> StageCall:
        return self.call(
            "combine",
            vectors=list(weights),
            weight=list(weights.values()),
            spelling=recipe.spelling,
            compose=True,
            cleaned=True,
            size=recipe.size,
            vocab_file=self.folder / "vocab.n2v",
            **rules.flag_values(),
            output_file=model,
            reuse=False,
        )


@dataclass(frozen=True)
class Plan:
    """What `train` would do. Printing it gives a shell script."""

    recipe: Recipe
    n_tokens: int
    n_words: int
    threads: int
    folder: Path
    calls: list[StageCall]

    @property
    def seconds(self) -> float:
        """Fitted to the times in docs/train.md."""
        width = self.recipe.size / 300
        epochs = sum(part.iter for part in self.recipe.parts)
        in_threads = (
            self.n_tokens * (1.2e-6 + 0.6e-6 * width + 2.2e-6 * width * epochs) + self.n_words * 8e-4 * width
        )
        return 2 + in_threads / min(self.threads, available_cores())

    @property
    def memory_bytes(self) -> float:
        return 2e8 + max(min(3e9, 70 * self.n_tokens), 60 * self.n_words * self.recipe.size)

    @property
    def disk_bytes(self) -> float:
        return 40 * self.n_tokens + self.n_words * self.recipe.size * (20 + 30 * len(self.recipe.parts))

    def summary(self) -> list[str]:
        duration = f"{self.seconds:.0f} seconds" if self.seconds < 100 else f"{self.seconds / 60:.0f} minutes"
        return [
            f"{self.n_tokens:,} tokens and {self.n_words:,} words get {self.recipe}",
            f"expect roughly {duration} on {self.threads} threads, {self.memory_bytes / 1e9:.1f} GB of "
            "memory and "
            f"{max(0.1, self.disk_bytes / 1e9):.1f} GB of disk",
        ]

    def __str__(self) -> str:
        comments = [f"# {line}" for line in self.summary()]
        return "\n".join(
            [*comments, shlex.join(["mkdir", "-p", "--", str(self.folder)]), *map(str, self.calls)]
        )
