"""The settings of Gupta et al. (2019), Table 3, by command."""

from typing import Any

_ALL = {"size": 300, "max_vocab": 750_000, "min_count": 5}
_SENT2VEC = {**_ALL, "lr": 0.2, "iter": 9, "negative": 10}
_CBOW = {**_ALL, "lr": 0.05, "iter": 9, "sub": 1e-4, "win": 10, "negative": 5}
_SKIPGRAM = {**_ALL, "lr": 0.05, "iter": 15, "sub": 1e-4, "win": 5, "negative": 5}
_CHARACTERS = {"minn": 3, "maxn": 6, "char_buckets": 2_000_000}
_BIGRAMS, _TRIGRAMS = {"order": 2, "ngram_buckets": 2_000_000}, {"order": 3, "ngram_buckets": 4_000_000}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "corpus2sent2vec": {
        "sent2vec-uni": {**_SENT2VEC, "sub": 1e-5},
        "sent2vec-bi": {**_SENT2VEC, **_BIGRAMS, "sub": 5e-5, "dropout": 4},
        "sent2vec-tri": {**_SENT2VEC, **_TRIGRAMS, "sub": 5e-6, "dropout": 4},
    },
    "corpus2cbow": {
        "cbow": {**_CBOW, "iter": 5, "maxn": 0, "stop_at": 0.6},
        "cbow-char": {**_CBOW, **_CHARACTERS, "stop_at": 0.75},
        "cbow-char-bi": {**_CBOW, **_CHARACTERS, **_BIGRAMS, "dropout": 2, "stop_at": 0.8},
        "cbow-char-tri": {**_CBOW, **_CHARACTERS, **_TRIGRAMS, "dropout": 2, "stop_at": 0.8},
    },
    "corpus2skipgram": {
        "skipgram": {**_SKIPGRAM, "maxn": 0},
        "skipgram-char": {**_SKIPGRAM, **_CHARACTERS},
    },
}
