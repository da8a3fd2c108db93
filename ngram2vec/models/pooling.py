"""Vectors for lines of text, composed as the tool that each architecture comes from does it."""

import numpy as np

from ngram2vec._kernels.hashed_rows import sum_rows
from ngram2vec._kernels.token_table import TokenTable
from ngram2vec.data.subword_model import SubwordModel
from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vectors import DenseVectors, inverse, unit_rows
from ngram2vec.storage.arrays import Array, offsets_of


def word_vectors(model: SubwordModel | DenseVectors, tokens: Tokens) -> Array:
    """An unknown word has the mean of its character n-grams, or else zeros."""
    if isinstance(model, SubwordModel):
        return model.word_vectors(tokens)
    return model.rows_or_zeros(model.tokens.find(tokens))


def sentence_vectors(model: SubwordModel | DenseVectors, sentences: list[list[str]]) -> Array:
    """Sent2Vec takes the mean of the known words' and the n-grams' rows, and CBOW with word n-grams that of
    the known words' vectors. The rest take the mean of the nonzero word vectors, each at length 1."""
    table = TokenTable()
    ids = Tokens.of(word for sentence in sentences for word in sentence).add_to(table)
    distinct, owners = Tokens(table.text()), np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    if isinstance(model, SubwordModel) and model.layout.first_word:
        known_ids = model.words.tokens.find(distinct)
        used = known_ids[ids] >= 0
        if model.layout.architecture == "sent2vec":
            return model.sent2vec_vectors(known_ids[ids][used], owners[used], len(sentences))
        vectors = model.word_vectors(distinct, known_ids)
    else:
        vectors = unit_rows(word_vectors(model, distinct))
        used = np.count_nonzero(vectors, axis=1)[ids] > 0
    sizes = np.bincount(owners[used], minlength=len(sentences))
    sums = sum_rows(vectors.view(np.uint8), model.size, offsets_of(sizes), ids[used])
    return sums * inverse(sizes.astype(np.float32))[:, None]
