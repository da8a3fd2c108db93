import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import draws, learning, subwords

from ngram2vec._kernels.draws import alias_table, thin_out
from ngram2vec._kernels.hashed_rows import sum_rows
from ngram2vec._kernels.lockstep import Lockstep
from ngram2vec._kernels.sent2vec_step import SentenceLearner
from ngram2vec._kernels.window_step import WindowLearner
from ngram2vec._kernels.word_ngrams import NgramFinder
from ngram2vec.core.arrays import offsets_of
from ngram2vec.formats.ngram_tables import packed, unpacked
from ngram2vec.formats.subword_weights import Layout
from ngram2vec.text.tokens import Tokens
from ngram2vec.trainers.subword.windowed import parts_of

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


def weights(generator, size=32):
    inputs, outputs = generator.normal(0, 0.4, (300, size)), generator.normal(0, 0.4, (N_WORDS, size))
    sampler = learning.Sampler(outputs, NOISE, 7, KEY, RATE, redraw=True)
    return [inputs.astype(np.float32), outputs.astype(np.float32)], inputs, sampler


def assert_same(ours, inputs, sampler, loss):
    np.testing.assert_allclose(ours[0], inputs, atol=2e-5)
    np.testing.assert_allclose(ours[1], sampler.outputs, atol=2e-5)
    assert loss == pytest.approx(sampler.loss, rel=1e-3)


def learner_arrays(ours):
    """The twins have the word n-grams' rows after the words'."""
    return *ours, NOISE, ours[0][N_WORDS : N_WORDS + N_BUCKETS], NgramFinder(N_BUCKETS, None)


def train_sent2vec(order, dropout, n_lanes, frozen, rate):
    generator = np.random.default_rng(order)
    ours, inputs, sampler = weights(generator)
    before, sampler.rate = inputs.copy(), rate
    bounds = offsets_of([1, 2, 3, 25, 9, 5, 5]).astype(np.int32)
    # Few words and few buckets, so that rows repeat within a sentence.
    words, is_target = generator.integers(1, 8, 50, np.int32), np.uint8(generator.random(50) < 0.8)
    is_target[40:45] = False
    learner = SentenceLearner(
        *learner_arrays(ours),
        n_negatives=7,
        order=order,
        dropout=dropout,
        n_lanes=n_lanes or 1,
        exact=not n_lanes,
    )
    learning.freeze(learner, sampler, frozen, frozen[::2])
    learner.start(words, bounds, is_target, KEY, rate)
    loss, n_examples = learner.run()
    assert n_examples == is_target[1:].sum()
    sentences = [(words[part].tolist(), is_target[part]) for part in map(slice, bounds, bounds[1:])]
    subwords.sent2vec(
        sampler, inputs, [one for one in sentences if one[1].any()], order, N_BUCKETS, dropout, n_lanes
    )
    return before, (ours, inputs, sampler, loss)


@pytest.mark.parametrize(("order", "dropout"), [(1, 0), (2, 0), (2, 7), (3, 2), (5, 4)])
@pytest.mark.parametrize("n_lanes", [0, 1])
@FROZEN
def test_sent2vec_matches_the_quadratic_twin(instruction_set, order, dropout, n_lanes, frozen):
    assert_same(*train_sent2vec(order, dropout, n_lanes, frozen, RATE)[1])


def test_sent2vecs_lanes_match_the_twin_to_the_first_order(instruction_set):
    """A lane does not see what the others have yet to hand to their rows, which is of the second order."""
    before, (ours, inputs, _, _) = train_sent2vec(3, 2, 3, (), 0.005)
    assert np.linalg.norm(ours[0] - inputs) < 0.01 * np.linalg.norm(inputs - before)


def window_learner(arrays, rows_of, exact, **settings):
    sizes = np.int32(list(map(len, rows_of)))
    owners = np.repeat(np.arange(N_WORDS), sizes)
    indptr, parts = parts_of(owners, np.concatenate(rows_of), np.ones(300), N_WORDS, exact)
    return WindowLearner(
        *arrays,
        indptr=indptr,
        parts=parts,
        sizes=sizes,
        most_cached=9,
        n_negatives=7,
        exact=exact,
        **settings,
    )


def window_text(generator, win, n_words):
    """The text as the kernel takes it, and as the twins do."""
    words = generator.integers(1, n_words, 60, np.int32)
    radii = generator.integers(win // 2, win + 1, 60, np.uint8) * (generator.random(60) < 0.8)
    starts_line, at = np.uint8(np.isin(np.arange(60), [1, 9])), np.flatnonzero(radii)
    return (words, starts_line, radii, 0, 60), (
        words.tolist(),
        at.tolist(),
        np.cumsum(starts_line)[at],
        radii[at],
    )


OWN_ROWS = [[w, *range(100 + 3 * w, 100 + 3 * w + w % 4)] for w in range(N_WORDS)]


@pytest.mark.parametrize("win", [2, 12])
@pytest.mark.parametrize("n_lanes", [0, 3])
@pytest.mark.parametrize(
    ("skipgram", "order", "dropout"), [(True, 1, 0), (False, 1, 0), (False, 2, 0), (False, 3, 2)]
)
@FROZEN
def test_cbow_and_skipgram_match_their_twins(instruction_set, skipgram, order, dropout, n_lanes, win, frozen):
    """The exact step is tried where words share rows. The cached means equal it where they do not."""
    generator, exact = np.random.default_rng(win), not n_lanes
    ours, inputs, sampler = weights(generator)
    rows_of = [[w, *generator.integers(100, 105, w % 4)] for w in range(N_WORDS)] if exact else list(OWN_ROWS)
    for word in frozen:
        rows_of[word] = [word] * len(rows_of[word])
    settings = {"order": order, "dropout": dropout, "win": win, "skipgram": skipgram, "n_lanes": n_lanes or 1}
    learner = window_learner(learner_arrays(ours), rows_of, exact, **settings)
    learning.freeze(learner, sampler, frozen, frozen[::2])
    text, twins_text = window_text(generator, win, 8 if exact else 20)
    learner.start(*text, KEY, RATE, 0 if exact else 9, 2)
    loss, _ = learner.run()
    if not skipgram:
        subwords.cbow(sampler, inputs, rows_of, *twins_text, n_lanes, order, N_BUCKETS, dropout)
    elif exact:
        subwords.skipgram(sampler, inputs, rows_of, *twins_text)
    else:
        subwords.skipgram_tiles(sampler, inputs, rows_of, *twins_text, n_lanes)
    assert_same(ours, inputs, sampler, loss)


def cbow_with_ngrams(ngram_rows, key, rate=RATE, defers=False, size=32):
    """Trains on one text, and returns the inputs and the outputs."""
    ours, _, _ = weights(np.random.default_rng(0), size)
    arrays = *ours, NOISE, ngram_rows, NgramFinder(len(ngram_rows), None)
    learner = window_learner(arrays, OWN_ROWS, False, order=3, dropout=0, win=3, skipgram=False, n_lanes=2)
    if defers:
        learner.defer(6, 1)
    learner.start(*window_text(np.random.default_rng(1), 3, 20)[0], key, rate, 9, 2)
    if defers:
        Lockstep([learner], 3).work()
    else:
        learner.run()
    return ours


def test_packed_rows_gain_what_floats_gain_on_average(instruction_set):
    """The steps are smaller than the gaps between their values, so rounding to the nearest would lose
    most. A packed row of 48 values fills one and a half of the widest vectors."""
    start = unpacked(packed(np.random.default_rng(2).normal(0, 0.4, (N_BUCKETS, 48)).astype(np.float32)))
    gains = np.zeros((2, *start.shape))
    for key in range(2500):
        floats, halves = start.copy(), packed(start)
        cbow_with_ngrams(floats, key, 1e-4, size=48), cbow_with_ngrams(halves, key, 1e-4, size=48)
        gains += floats - start, unpacked(halves) - start
    assert np.linalg.norm(gains[1] - gains[0]) < 0.1 * np.linalg.norm(gains[0])


def test_deferred_updates_match_immediate_ones_to_the_first_order(instruction_set):
    before = np.concatenate([*weights(np.random.default_rng(0))[0], np.zeros((N_BUCKETS, 32))])
    results = []
    for defers in (False, True):
        ngram_rows = np.zeros((N_BUCKETS, 32), np.float32)
        results.append(np.concatenate([*cbow_with_ngrams(ngram_rows, KEY, 1e-4, defers), ngram_rows]))
    assert np.linalg.norm(results[1] - results[0]) < 0.01 * np.linalg.norm(results[0] - before)


@given(st.sets(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_the_finder_gives_the_places_of_its_keys(keys, others):
    keys = sorted(keys)
    rows = NgramFinder(0, np.array(keys, np.uint64)).rows(np.array(keys + others, np.uint64))
    assert rows.tolist() == [keys.index(code) if code in keys else -1 for code in keys + others]
