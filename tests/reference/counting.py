from collections import Counter

import numpy as np

from reference.draws import below, derive, happens


def vocabulary(text, order=1, min_count=1, max_length=50):
    counts = Counter()
    for line in text.split("\n"):
        words = line.split()
        for n in range(1, order + 1):
            for start in range(len(words) - n + 1):
                if not any("@$" in word for word in words[start : start + n]):
                    counts["@$".join(words[start : start + n])] += 1
    kept = [(token, n) for token, n in counts.items() if n >= min_count and len(token) <= max_length]
    return sorted(kept, key=lambda entry: (-entry[1], entry[0]))


def pairs(text, counts, window, sub=0, seed=7, epoch=0, kind="window", characters=(1, 4)):
    """Every (centre, context, distance), by trying each span of a line against each other one."""
    total = sum(count for token, count in counts.items() if "@$" not in token)
    keep = {token: np.float32((sub * total / count) ** 0.5 if sub else 1) for token, count in counts.items()}
    found, index = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        keys = [derive(seed, epoch, index + position) for position in range(len(words))]
        index += len(words)
        spans = {
            (a, b): "@$".join(words[a : b + 1])
            for a in range(len(words))
            for b in range(a, min(a + window.order, len(words)))
        }
        spans = {span: token for span, token in spans.items() if token in counts}
        kept = {(a, b) for (a, b), token in spans.items() if happens(derive(keys[a], b - a + 1), keep[token])}
        if kind == "line":
            found += [(f"@$line:{number}", spans[a, b], 1) for a, b in kept if b - a < window.context_order]
            continue
        if kind == "character":
            found += [
                (words[a], f"@$char:{words[a][start : start + n]}", 1)
                for a, b in kept
                for n in range(characters[0], characters[1] + 1)
                for start in range(len(words[a]) - n + 1)
                if a == b
            ]
            continue
        stays = [not window.dirty or any(a <= t <= b for a, b in kept) for t in range(len(words))]
        place = [sum(stays[:t]) for t in range(len(words))]
        for first, last in kept:
            radius = 1 + below(derive(keys[first], 0), window.win) if window.dynamic else window.win
            for (start, end), context in spans.items():
                a, b, c, d = place[first], place[last], place[start], place[end]
                n, m = last - first, end - start
                if window.fresh:
                    draw = derive(keys[first], 2**24 + (c - a) * 4096 + n * 64 + m)
                    survives = happens(draw, keep[context])
                else:
                    survives = (start, end) in kept
                if (
                    survives
                    and n < window.centre_order
                    and m < window.context_order
                    and (first, last) != (start, end)
                    and max(d - a, b - c) <= radius
                    and (window.overlap or b < c or d < a)
                ):
                    distance, side = max(d - a, b - c), np.sign(c + d - a - b)
                    marks = {"side": ["around", "right", "left"][side], "position": f"{side * distance:+}"}
                    found.append(
                        (
                            spans[first, last],
                            f"@${marks[kind]}:" + context if kind in marks else context,
                            distance,
                        )
                    )
    return found


def ppmi(counts, cds, neg):
    counts = counts.astype(float)
    smoothed = counts.sum(axis=0) ** cds
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = counts * smoothed.sum() / np.outer(counts.sum(axis=1), smoothed)
        return np.where(counts > 0, np.maximum(0, np.log(ratios / neg)), 0)
