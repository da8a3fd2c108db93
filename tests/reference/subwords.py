import numpy as np

from reference.draws import below


def fnv(text):
    code = 2166136261
    for byte in text.encode():
        code = ((code ^ (byte + 0xFFFFFF00 * (byte >= 128))) * 16777619) % 2**32
    return code


def char_ngrams(word, minn, maxn):
    marked = f"<{word}>"
    spans = [
        (a, b) for a in range(len(marked)) for b in range(a + 1, len(marked) + 1) if minn <= b - a <= maxn
    ]
    return [
        marked[a:b]
        for a, b in spans
        if word != "</s>" and (a, b) not in [(0, 1), (len(marked) - 1, len(marked))]
    ]


def ngram_rows(words, order, first_bucket, n_buckets, dropped=()):
    return [
        first_bucket
        + sum(word * 116049371 ** (n - 1 - k) for k, word in enumerate(words[a : a + n])) % 2**64 % n_buckets
        for n in range(2, order + 1)
        for a in range(len(words) - n + 1)
        if not any(a <= position < a + n for position in dropped)
    ]


def dropped_positions(sampler, words, order, dropout):
    dropped = set()
    while order > 1 and len(dropped) < min(dropout, len(words) - 2):
        dropped.add(below(sampler.random(), len(words)))
    return dropped


def context_ngrams(sampler, words, target, order, n_buckets, dropout, dropped=None):
    dropped = dropped_positions(sampler, words, order, dropout) if dropped is None else dropped
    masked = [0 if position == target else word for position, word in enumerate(words)]
    return masked, ngram_rows(masked, order, len(sampler.outputs), n_buckets, dropped)


def sent2vec(sampler, inputs, sentences, order, n_buckets, dropout, n_lanes):
    """A sentence is its words, and which of them are targets. 0 lanes give the exact steps."""

    def steps(sentence, is_target):
        dropped = dropped_positions(sampler, sentence, order, dropout) if n_lanes else None
        for position in np.flatnonzero(is_target):
            masked, ngrams = context_ngrams(sampler, sentence, position, order, n_buckets, dropout, dropped)
            rows = masked + ngrams
            gradient = sampler.exact_step(inputs[rows].mean(axis=0), sentence[position], renew=not n_lanes)
            sampler.move_inputs(inputs, rows, gradient / len(rows))
            yield True

    waiting = (steps(*sentence) for sentence in sentences if len(sentence[0]) > 1)
    lanes = [(step for sentence in waiting for step in sentence) for _ in range(n_lanes or 1)]
    while lanes:
        if n_lanes:
            sampler.renew()
        lanes = [lane for lane in lanes if next(lane, False)]


def in_turns(sampler, n_targets, n_lanes):
    """The order of the targets. Each turn has its negatives."""
    n_turns = -(-n_targets // n_lanes)
    for turn in range(n_turns):
        sampler.renew()
        yield from range(turn, n_targets, n_turns)


def neighbours(i, radius, lines):
    return [j for j in range(len(lines)) if 0 < abs(j - i) <= radius and lines[j] == lines[i]]


def cbow(sampler, inputs, rows_of, words, at, lines, radii, n_lanes, *ngram_settings):
    for i in in_turns(sampler, len(at), n_lanes) if n_lanes else range(len(at)):
        position = at[i]
        if near := neighbours(i, radii[i], lines):
            first, last = at[min(i, *near)], at[max(i, *near)]
            _, rows = context_ngrams(sampler, words[first : last + 1], position - first, *ngram_settings)
            rows += [row for j in near for row in rows_of[words[at[j]]]]
            gradient = sampler.exact_step(inputs[rows].mean(axis=0), words[position], renew=not n_lanes)
            sampler.move_inputs(inputs, rows, gradient)


def skipgram(sampler, inputs, rows_of, words, at, lines, radii):
    for i, position in enumerate(at):
        for j in neighbours(i, radii[i], lines):
            rows = rows_of[words[position]]
            sampler.move_inputs(inputs, rows, sampler.exact_step(inputs[rows].mean(axis=0), words[at[j]]))


def skipgram_tiles(sampler, inputs, rows_of, words, at, lines, radii, n_lanes):
    """Holds only where no two words share a row, so that a mean can be trained apart from its rows."""
    means = np.array([inputs[rows].mean(axis=0) for rows in rows_of])
    before = means.copy()
    for i in in_turns(sampler, len(at), n_lanes):
        centres = [words[at[j]] for j in range(len(at)) if i in neighbours(j, radii[j], lines)]
        for start in range(0, len(centres), 16):
            sampler.tile_step(means, centres[start : start + 16], words[at[i]])
    for rows, gain in zip(rows_of, means - before, strict=True):
        inputs[rows] += gain
