"""Runs the peers' side of beside_peers.py. Each runs in a process of its own, in the benchmark's folder."""

import json
import sys
import time
from pathlib import Path


def gensim(threads: int) -> None:
    from gensim.models import Word2Vec

    model = Word2Vec(
        corpus_file="corpus.txt", sg=1, vector_size=300, window=5, sample=1e-4, negative=5, epochs=3,
        min_count=10, workers=threads,
    )  # fmt: skip
    model.wv.save_word2vec_format("peer.txt")


def gensim_defaults(threads: int) -> None:
    from gensim.models import Word2Vec

    Word2Vec(corpus_file="corpus.txt", workers=threads).wv.save_word2vec_format("peer.txt")


def gensim_phrases(threads: int) -> None:
    """Two passes, the second on the text that the first has joined. It has no threads."""
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
    from gensim.models.word2vec import LineSentence

    settings = {
        "min_count": 10,
        "scoring": "npmi",
        "threshold": 0.4,
        "connector_words": ENGLISH_CONNECTOR_WORDS,
    }
    sentences = LineSentence("corpus.txt")
    Phrases(Phrases(sentences, **settings).freeze()[sentences], **settings).export_phrases()


def fasttext(threads: int, architecture: str, window: str) -> None:
    from fasttext import train_unsupervised

    train_unsupervised(
        "corpus.txt", model=architecture, dim=300, ws=int(window), t=1e-4, neg=5, lr=0.05, epoch=3,
        minCount=10, bucket=2_000_000, thread=threads, verbose=0,
    ).save_model("peer.bin")  # fmt: skip


def scipy(threads: int, solver: str) -> None:
    """Prints the time of the call alone, and the singular values."""
    import numpy as np
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import svds

    folder = Path("word_ppmi.n2v")
    values, columns, indptr = (np.load(folder / f"{name}.npy") for name in ("data", "indices", "indptr"))
    matrix = csr_array((values, columns, indptr.astype(np.int32)))
    began = time.monotonic()
    left, singular, _ = svds(matrix, 300, solver=solver, random_state=0)
    print(
        json.dumps({"seconds": time.monotonic() - began, "values": sorted(singular.tolist(), reverse=True)})
    )
    tokens = (folder / "tokens.txt").read_text(encoding="utf-8").split("\n")[:-1]
    with open("peer.txt", "w", encoding="utf-8") as file:
        for token, row in zip(tokens, left * np.sqrt(singular), strict=True):
            print(token, *np.char.mod("%.6g", row), file=file)


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (gensim, gensim_defaults, gensim_phrases, fasttext, scipy)}
    peers[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
