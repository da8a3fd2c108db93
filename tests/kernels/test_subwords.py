import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import draws, learning, subwords

from ngram2vec._kernels.draws import alias_table, thin_out
from ngram2vec._kernels.hashed_rows import sum_rows
from ngram2vec._kernels.sent2vec_step import SentenceLearner
from ngram2vec._kernels.window_step import WindowLearner
from ngram2vec.data.subword_model import Layout
from ngram2vec.data.tokens import Tokens
from ngram2vec.storage.arrays import offsets_of

N_WORDS, N_BUCKETS, KEY, RATE = 61, 13, 42, 0.05
NOISE = alias_table(np.arange(N_WORDS) ** 0.5)
FROZEN = pytest.mark.parametrize("frozen", [(), range(2, N_WORDS, 3)])


def test_the_hash_is_fasttexts():
    assert list(map(subwords.fnv, ["<ab", "é", "中"])) == [1218209508, 1023043777, 3930512628]


@given(
    st.lists(st.text("a<é中😀", min_size=1, max_size=8) | st.just("</s>")),
    st.integers(0, 4),
    st.integers(0, 6),
)
def test_character_ngrams_match_their_twin(words, minn, maxn):
    ids = np.arange(len(words)) - 1
    indptr, rows = Layout("cbow", minn, maxn, 10**9).rows_of(Tokens.of(words), ids, 100)
    for i, word in enumerate(words):
        hashed = [100 + subwords.fnv(ngram) % 10**9 for ngram in subwords.char_ngrams(word, minn, maxn)]
        assert rows[indptr[i] : indptr[i + 1]].tolist() == [i - 1] * (i > 0) + hashed


def test_sums_of_rows_at_an_odd_offset():
    matrix = np.arange(20, dtype=np.float32).reshape(4, 5)
    stored = np.frombuffer(b"x" + matrix.tobytes(), np.uint8, offset=1).reshape(4, 20)
    sums = sum_rows(stored, 3, np.array([0, 0, 3]), np.int32([1, 3, 3]))
    assert sums.tolist() == [[0, 0, 0], matrix[[1, 3, 3], :3].sum(axis=0).tolist()]


def test_thinning_out_depends_on_the_index_in_the_corpus():
    words, keep = np.arange(300, dtype=np.int32) % 3, np.float32([0, 0.4, 2])
    randoms = [draws.derive(KEY, 1000 + i) for i in range(300)]
    expected = [
        draws.happens(r, keep[w]) * (1 + draws.below(r, 5)) for r, w in zip(randoms, words, strict=True)
    ]
    assert thin_out(words, keep, 5, 1000, KEY).tolist() == expected


def weights(generator):
    inputs, outputs = generator.normal(0, 0.4, (300, 32)), generator.normal(0, 0.4, (N_WORDS, 32))
    sampler = learning.Sampler(outputs, NOISE, 7, KEY, RATE, redraw=True)
    return [inputs.astype(np.float32), outputs.astype(np.float32)], inputs, sampler


def assert_same(ours, inputs, sampler, loss):
    np.testing.assert_allclose(ours[0], inputs, atol=2e-5)
    np.testing.assert_allclose(ours[1], sampler.outputs, atol=2e-5)
    assert loss == pytest.approx(sampler.loss, rel=1e-3)


@pytest.mark.parametrize(("order", "dropout"), [(1, 0), (2, 0), (2, 7), (3, 2), (5, 4)])
@pytest.mark.parametrize("exact", [True, False])
@FROZEN
def test_sent2vec_matches_the_quadratic_twin(instruction_set, order, dropout, exact, frozen):
    generator = np.random.default_rng(order)
    ours, inputs, sampler = weights(generator)
    bounds = offsets_of([1, 2, 3, 25, 9]).astype(np.int32)
    # Few words and few buckets, so that rows repeat within a sentence.
    words, is_target = generator.integers(1, 8, 40, np.int32), np.uint8(generator.random(40) < 0.8)
    learner = SentenceLearner(
        *ours, NOISE, n_negatives=7, order=order, n_buckets=N_BUCKETS, dropout=dropout, exact=exact
    )
    learning.freeze(learner, sampler, frozen, frozen[::2])
    loss, _ = learner.train(words, bounds, is_target, KEY, RATE)
    for part in map(slice, bounds, bounds[1:]):
        subwords.sent2vec(
            sampler, inputs, words[part].tolist(), is_target[part], order, N_BUCKETS, dropout, exact
        )
    assert_same(ours, inputs, sampler, loss)


@pytest.mark.parametrize("win", [2, 12])
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("skipgram", "order", "dropout"), [(True, 1, 0), (False, 1, 0), (False, 2, 0), (False, 3, 2)]
)
@FROZEN
def test_cbow_and_skipgram_match_their_twins(instruction_set, skipgram, order, dropout, exact, win, frozen):
    """The exact step is tried where rows repeat. The held means equal it where they do not."""
    generator = np.random.default_rng(win)
    ours, inputs, sampler = weights(generator)
    words = np.int32(generator.integers(1, 8, 60) if exact else 1 + generator.permutation(60))
    rows_of = [
        [w, *(generator.integers(100, 105, w % 4) if exact else range(100 + 3 * w, 100 + 3 * w + w % 4))]
        for w in range(N_WORDS)
    ]
    for word in frozen:
        rows_of[word] = [word] * (len(rows_of[word]) if exact else 1)
    at = np.flatnonzero(generator.random(60) < 0.8).astype(np.int32)
    lines = np.int32(np.searchsorted([0, 7], np.arange(len(at))))
    radii = generator.integers(win // 2, win + 1, len(at), np.uint8)

    table = offsets_of(list(map(len, rows_of))), np.concatenate(rows_of, dtype=np.int32)
    table += (np.float32([word not in frozen for word in range(N_WORDS)]),)
    ngrams = {"order": order, "n_buckets": N_BUCKETS, "dropout": dropout}
    learner = WindowLearner(
        *ours, NOISE, *table, n_negatives=7, win=win, skipgram=skipgram, exact=exact, **ngrams
    )
    learning.freeze(learner, sampler, frozen, frozen[::2])
    held = inputs[frozen, :].copy()
    if not exact:  # a frozen word's mean moves while it is in the window, and is then thrown away
        sampler.frozen_inputs = ()
    loss, _ = learner.train(words, at, lines, radii, 0, len(at), KEY, RATE)
    text = words.tolist(), at.tolist(), lines, radii
    if skipgram:
        (subwords.skipgram if exact else subwords.skipgram_tiles)(sampler, inputs, rows_of, *text)
    else:
        subwords.cbow(sampler, inputs, rows_of, *text, *ngrams.values())
    inputs[frozen, :] = held
    assert_same(ours, inputs, sampler, loss)
