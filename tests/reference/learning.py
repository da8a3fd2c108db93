import numpy as np

from reference.draws import below, derive, happens


class Sampler:
    """Negative sampling for one block. Negatives are drawn one turn before their use."""

    def __init__(self, outputs, noise, n_negatives, key, rate, redraw=False):
        self.outputs, self.noise, self.n_negatives, self.redraw = outputs, noise, n_negatives, redraw
        self.key, self.rate, self.n_draws, self.loss, self.upcoming = key, rate, 0, 0.0, []
        self.frozen_inputs = self.frozen_outputs = ()
        self.renew()

    def move_inputs(self, inputs, rows, gain):
        np.add.at(inputs, [row for row in rows if row not in self.frozen_inputs], gain)

    def move_output(self, output, gain):
        self.outputs[output] += gain * (output not in self.frozen_outputs)

    def random(self):
        self.n_draws += 1
        return derive(self.key, self.n_draws)

    def draw(self):
        random = self.random()
        slot = below(random, len(self.noise))
        return slot if happens(random, self.noise[slot]["stay"]) else int(self.noise[slot]["other"])

    def renew(self):
        self.negatives, self.upcoming = self.upcoming, [self.draw() for _ in range(self.n_negatives)]

    def targets(self, target):
        labelled = [(target, 1)]
        for negative in self.negatives:
            while self.redraw and negative == target:
                negative = self.draw()
            if negative != target:
                labelled.append((negative, 0))
        return labelled

    def step_size(self, score, label):
        self.loss += np.logaddexp(0, -score if label else score)
        return self.rate * (label - 1 / (1 + np.exp(-score)))

    def exact_step(self, hidden, target, renew=True):
        """word2vec's update. Returns the gradient for `hidden`."""
        if renew:
            self.renew()
        gradient = np.zeros_like(hidden)
        for output, label in self.targets(target):
            g = self.step_size(self.outputs[output] @ hidden, label)
            gradient += g * self.outputs[output]
            self.move_output(output, g * hidden)
        return gradient

    def tile_step(self, inputs, centres, target):
        """All scores of a group of outputs are taken before any is applied. Only frozen ones may repeat."""
        groups, most = [[]], 11 if len(centres) == 1 else 6
        for output, label in self.targets(target):
            if (output in dict(groups[-1]) and output not in self.frozen_outputs) or len(groups[-1]) == most:
                groups.append([])
            groups[-1].append((output, label))
        for group in groups:
            outputs = [output for output, _ in group]
            before = self.outputs[outputs]
            steps = [[self.step_size(inputs[c] @ self.outputs[o], y) for o, y in group] for c in centres]
            for centre, row in zip(centres, np.array(steps), strict=True):
                for output, g in zip(outputs, row, strict=True):
                    self.move_output(output, g * inputs[centre])
                self.move_inputs(inputs, [centre], row @ before)


def freeze(learner, sampler, inputs, outputs):
    """Holds these rows still in a kernel and in its twin."""
    sampler.frozen_inputs, sampler.frozen_outputs = inputs, outputs
    learner.freeze([np.isin(np.arange(len(sampler.outputs)), rows) for rows in (inputs, outputs)])


def sgns_exact(sampler, inputs, pairs):
    for centre, context in pairs:
        sampler.move_inputs(inputs, [centre], sampler.exact_step(inputs[centre].copy(), context))


def sgns_grid_tile(sampler, inputs, pairs, members):
    """`sampler` draws places among the `members`. Up to 16 pairs share a turn's negatives, five at a time."""
    n_turns = -(-len(pairs) // 16)
    for turn in range(n_turns):
        sampler.renew()
        negatives = [members[place] for place in sampler.negatives]
        for first in range(0, len(negatives), 5):
            _pairs_step(sampler, inputs, pairs[turn::n_turns], negatives[first : first + 5], first == 0)


def _pairs_step(sampler, inputs, pairs, negatives, with_contexts):
    """All scores are taken first. Then the pairs step in turn, and then the negatives."""
    outputs = sampler.outputs
    steps = [[sampler.step_size(inputs[centre] @ outputs[n], 0) for n in negatives] for centre, _ in pairs]
    own_steps = [sampler.step_size(inputs[a] @ outputs[b], 1) if with_contexts else 0 for a, b in pairs]
    before, gains = outputs[negatives], 0
    for (centre, context), row, own_step in zip(pairs, np.array(steps), own_steps, strict=True):
        centre_row = inputs[centre].copy()
        sampler.move_inputs(inputs, [centre], row @ before + own_step * outputs[context])
        sampler.move_output(context, own_step * centre_row)
        gains += np.outer(row, centre_row)
    for negative, gain in zip(negatives, gains, strict=True):
        sampler.move_output(negative, gain)


def glove(cells, words, contexts, rate):
    """A row is a vector and then its bias. Returns the cost."""
    squares, cost = [np.ones_like(words), np.ones_like(contexts)], 0
    for row, column, log_count, weight in cells:
        w, c = words[row], contexts[column]
        error = w[:-1] @ c[:-1] + w[-1] + c[-1] - log_count
        cost += weight * error**2 / 2
        gradients = [rate * weight * error * np.append(other[:-1], 1) for other in (c, w)]
        for vector, gradient, sums in zip(
            (w, c), gradients, (squares[0][row], squares[1][column]), strict=True
        ):
            vector -= gradient / np.sqrt(sums)
            sums += gradient**2
    return cost
