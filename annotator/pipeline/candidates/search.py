"""Which mentions get which searches."""

from collections import defaultdict

import numpy as np

from annotator.arrays import Bools, Ints, maxima
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import VariantKind


class Search:
    """Searches of growing reach and cost. Each runs at most once for a mention."""

    def __init__(self, lookup: Lookup, mention_count: int) -> None:
        self.lookup = lookup
        variants = lookup.variants
        # 2011 is no misspelling of 2012.
        self._worded = (variants.length > 2) & variants.key.str.contains("[a-z]").to_numpy()
        self._done: dict[str, Bools] = defaultdict(lambda: np.zeros(mention_count, bool))
        self.hits = lookup.exact(np.flatnonzero(variants.length > 0))

    def loosen(self, mentions: Bools) -> None:
        """Search within one edit; and further only where that finds nothing."""
        before = len(self.hits)
        self.near(mentions, 1)
        close = (self.hits.edits <= 1) * self.hits.quality
        lost = mentions & (maxima(self.hits.mention[before:], close[before:], len(mentions)) < 0.86)
        self.near(lost, 2)
        self.by_words(lost)

    def _fresh(self, search: str, mentions: Bools, variants: Bools) -> Ints:
        fresh = mentions & ~self._done[search]
        self._done[search] |= mentions
        return np.flatnonzero(fresh[self.lookup.variants.mention] & variants & self._worded)

    def near(self, mentions: Bools, edits: int) -> None:
        kind = self.lookup.variants.kind
        misspellable = (
            (kind <= VariantKind.HEAD)
            | (kind == VariantKind.INITIAL)
            | ((kind == VariantKind.PART) & (edits == 1))
        )
        self.hits += self.lookup.near(self._fresh(f"near {edits}", mentions, misspellable), edits)

    def by_words(self, mentions: Bools) -> None:
        self.hits += self.lookup.by_words(
            self._fresh("words", mentions, self.lookup.variants.kind <= VariantKind.HEAD)
        )
