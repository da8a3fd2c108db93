"""Two corpora as one run of blocks, and where each word and phrase is used in it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngram2vec._kernels.counting_sort import sort_into_groups
from ngram2vec.cooccur.corpus import Corpus, spool_corpus
from ngram2vec.cooccur.ngrams import Lexicon
from ngram2vec.core.arrays import Array, ranges
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace
from ngram2vec.text.tokens import Tokens

# Few and long blocks keep documents whole, so that a word's burst in one of them counts as one event.
N_BLOCKS, FEWEST_BLOCKS = 100, 16  # in both corpora together, and in each
SHORTEST_BLOCK = 4000  # tokens, unless a corpus would then have too few
SCAN_TOKENS = 1 << 20
# More uses in the corpus that has fewer would cost time, and only show changes too small to matter.
ENOUGH_USES = 1000


@dataclass(frozen=True)
class PooledText:
    """Block b is ids[bounds[b]:bounds[b + 1]]. The ids are a spool's, into `tokens`."""

    tokens: Tokens
    lexicon: Lexicon
    ids: Array
    bounds: Array
    in_first: Array  # for each block, whether it is the first corpus's

    @classmethod
    def of(cls, corpora: list[Corpus], tokens: Tokens, workspace: Workspace) -> "PooledText":
        lexicon = Lexicon.of(tokens, int(tokens.orders.max()))
        pooled, sizes = workspace.array(np.uint32), []
        for corpus in corpora:
            spool, _, _ = spool_corpus(corpus, lexicon.tokens, workspace)
            for lo, hi in ranges(len(spool), SCAN_TOKENS):
                pooled.append(spool.read(lo, hi))
            sizes.append(len(spool))
        length = min(max(sum(sizes) / N_BLOCKS, SHORTEST_BLOCK), min(sizes) / FEWEST_BLOCKS)
        n_first, n_other = (round(size / length) for size in sizes)
        first_starts = np.linspace(0, sizes[0], n_first, endpoint=False)
        bounds = np.concatenate([first_starts, np.linspace(sizes[0], sum(sizes), n_other + 1)])
        in_first = np.arange(n_first + n_other) < n_first
        return cls(tokens, lexicon, pooled.view(0, len(pooled)), bounds.astype(np.int64), in_first)

    @property
    def first_length(self) -> int:
        return int(self.bounds[np.count_nonzero(self.in_first)])

    def _uses(self, span: tuple[int, int]) -> tuple[Array, Array]:
        """The words and phrases that start in the span, and where. Each one's places ascend."""
        (lo, hi), order = span, int(self.tokens.orders.max())
        found = self.lexicon.index.spans(self.ids[lo : hi + order - 1], order)[:, : hi - lo]
        is_known = (found >= 0) & (found < len(self.tokens))
        return found[is_known], lo + np.nonzero(is_known)[1]

    def _scan(self, lo: int, hi: int, threads: int) -> Iterator[tuple[Array, Array]]:
        spans = [(lo + start, lo + stop) for start, stop in ranges(hi - lo, SCAN_TOKENS)]
        return in_order(self._uses, spans, threads, "finding uses")

    def counts(self, threads: int) -> Array:
        """[tokens, 2]: in each corpus."""
        counts = np.zeros((len(self.tokens), 2), np.int64)
        for side, span in enumerate([(0, self.first_length), (self.first_length, len(self.ids))]):
            for found, _ in self._scan(*span, threads):
                counts[:, side] += np.bincount(found, minlength=len(self.tokens))
        return counts

    def sampled_places(self, counts: Array, min_count: int, seed: int, threads: int) -> tuple[Array, Array]:
        """Token i is used at places[indptr[i]:indptr[i + 1]], in ascending order. A frequent token keeps a
        random share of its uses, which is the same in both corpora. Gives (places, indptr)."""
        fewer, more = counts.min(axis=1), counts.max(axis=1)
        shares = ENOUGH_USES / np.maximum(1, np.where(fewer >= min_count, fewer, more))
        generator, kept_ids, kept_places = np.random.default_rng(seed), [], []
        for found, places in self._scan(0, len(self.ids), threads):
            is_kept = generator.random(len(found), np.float32) < shares[found]
            kept_ids.append(found[is_kept])
            kept_places.append(places[is_kept])
        return sort_into_groups(np.concatenate(kept_places), np.concatenate(kept_ids), len(self.tokens))
