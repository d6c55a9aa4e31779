"""Which mentions get which searches."""

from collections import defaultdict

import numpy as np

from annotator.arrays import Bools, Ints, maxima
from annotator.learning.tfidf import MANY_DOCUMENTS
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.candidates.variants import VariantKind, Variants, trimmed_variants
from annotator.pipeline.settings import SETTINGS
from annotator.text.dates import ENGLISH_MONTHS
from annotator.text.names import Form


def _is_worded(variants: Variants) -> Bools:
    """Only words are guessed at: 2011 is no misspelling of 2012, nor March of Marsh."""
    key = variants.key
    return (variants.length > 2) & (key.str.contains("[a-z]") & ~key.is_in(ENGLISH_MONTHS)).to_numpy()


class Search:
    """Searches of growing reach and cost. Each runs at most once for a mention. `lookup` gains variants."""

    def __init__(self, lookup: Lookup, mention_count: int, codes: Bools | None = None) -> None:
        """A mention among `codes` is taken as it stands, and never guessed at."""
        self.lookup = lookup
        variants = lookup.variants
        self._done: dict[str, Bools] = defaultdict(lambda: np.zeros(mention_count, bool))
        is_code = np.zeros(len(variants), bool) if codes is None else codes[variants.mention]
        self._worded = _is_worded(variants) & ~is_code
        sought = (variants.length > 0) & ~(is_code & (variants.kind != VariantKind.WHOLE))
        hits = lookup.exact(np.flatnonzero(sought))
        self.hits = hits[~is_code[hits.variant] | ((hits.edits == 0) & (hits.form <= Form.ALIAS))]

    def loosen(self, mentions: Bools, far: Bools | bool = True) -> None:
        """Search within one edit; and further, for the `far` ones, only where that finds nothing."""
        self.trimmed(mentions)
        before = len(self.hits)
        self.near(mentions, 1)
        close = (self.hits.edits <= 1) * self.hits.quality
        nearest = maxima(self.hits.mention[before:], close[before:], len(mentions))
        lost = mentions & far & (nearest < SETTINGS.near_quality)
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

    def trimmed(self, mentions: Bools) -> None:
        variants = self.lookup.variants
        main = (variants.kind <= VariantKind.HEAD) & (variants.kind != VariantKind.TURNED)
        if not len(fresh := self._fresh("trimmed", mentions, main)):
            return
        self.also(trimmed_variants(variants, fresh, self.lookup.index))

    def also(self, added: Variants) -> None:
        """Look further variants up as they are."""
        variants = self.lookup.variants
        self.lookup = Lookup(self.lookup.index, variants + added)
        self._worded = np.concatenate([self._worded, _is_worded(added)])
        self.hits += self.lookup.exact(len(variants) + np.flatnonzero(self._worded[len(variants) :]))

    def by_words(self, mentions: Bools) -> None:
        """By n-grams where the graph has an index of them, and by whole words where it is large."""
        kind, index = self.lookup.variants.kind, self.lookup.index
        if is_studied(index) and len(fresh := self._fresh("n-grams", mentions, kind == VariantKind.WHOLE)):
            self.hits += self.lookup.by_ngrams(fresh)
        if not is_studied(index) or len(index.names.key) > MANY_DOCUMENTS:
            self.hits += self.lookup.by_words(self._fresh("words", mentions, kind <= VariantKind.HEAD))
