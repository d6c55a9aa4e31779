"""Names by their runs of three letters, weighted by rarity: a likeness that survives any order of words."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from annotator.arrays import (
    Floats,
    Ints,
    distinct,
    factorize,
    firsts,
    locate,
    members,
    offsets_of,
    pack,
    spread,
    sums,
    top,
    unpack,
)
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters
from annotator.text.names import Form

_ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
_CODES = np.zeros(256, np.int32)
_CODES[list(_ALPHABET)] = np.arange(len(_ALPHABET))
_GRAMS = len(_ALPHABET) ** 3
_SAMPLED_NAMES = 10_000  # of a larger graph, to weigh n-grams by
_NAME_BITS, _WEIGHT_BITS = 20, 8
_TEXTS_AT_ONCE = 256  # so that their postings stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Grams:
    """The distinct n-grams of some texts, by text."""

    owner: Ints
    gram: Ints
    offsets: Ints

    @classmethod
    def of(cls, texts: Letters) -> "Grams":
        code, owner = _CODES[texts.data], texts.owner
        before = np.where(texts.starts_string, 0, np.roll(code, 1))
        after = np.where(np.roll(texts.starts_string, -1), 0, np.roll(code, -1))
        gram = (before * len(_ALPHABET) + code) * len(_ALPHABET) + after
        owner, gram = unpack(distinct(pack(owner, gram)[code > 0]))
        return cls(owner, gram, offsets_of(owner, len(texts)))


def is_studied(index: Index) -> bool:
    """Whether a graph is small enough for all its names to be read whenever a process first uses it."""
    return len(index.names.key) <= SETTINGS.studied_names


def letters_of(keys: Strings, ids: Ints) -> Letters:
    starts, counts = keys.offsets[ids].astype(np.int64), keys.counts(ids).astype(np.int64)
    return Letters(keys.data[spread(starts, counts)[1]], np.concatenate([[0], np.cumsum(counts)]))


class NgramIndex:
    """TF-IDF over a graph's names. Only a graph of moderate size can be searched; any can be compared."""

    def __init__(self, index: Index) -> None:
        self._keys = index.names.key
        count = len(self._keys) if is_studied(index) else _SAMPLED_NAMES
        name, place = index.names.postings.of(np.arange(count), None if is_studied(index) else 1)
        self._names = distinct(name[~np.isin(index.names.postings.form[place], [Form.INITIAL, Form.ACRONYM])])
        self._grams = Grams.of(letters_of(self._keys, self._names))
        self._frequency = np.bincount(self._grams.gram, minlength=_GRAMS)
        self._weight = ((np.log((len(self._names) + 1) / (self._frequency + 1)) + 1) ** 2).astype(np.float32)

    def _lengths(self, grams: Grams) -> Floats:
        return np.sqrt(sums(grams.owner, self._weight[grams.gram], len(grams.offsets) - 1)) + 1e-6

    def cosines(self, texts: Letters, text: Ints, name: Ints) -> Floats:
        """For pairs of a place in `texts` and a name."""
        sought, (names, which) = Grams.of(texts), factorize(name)
        found = Grams.of(letters_of(self._keys, names))
        pair, place = members(found.offsets, which)
        gram = found.gram[place]
        shared = locate(pack(sought.owner, sought.gram), pack(text[pair], gram)) >= 0
        overlap = sums(pair[shared], self._weight[gram[shared]], len(text))
        return np.minimum(overlap / self._lengths(sought)[text] / self._lengths(found)[which], 1)

    @cached_property
    def _postings(self) -> tuple[Ints, Ints, Floats]:
        """Each n-gram's first posting; the postings, as places in `_names`; and the names' lengths."""
        ordered = np.sort(pack(self._grams.gram, self._grams.owner))
        return (
            np.cumsum(self._frequency) - self._frequency,
            ordered.astype(np.uint32),
            self._lengths(self._grams),
        )

    def nearest(self, texts: Letters) -> tuple[Ints, Ints]:
        """Pairs of a text and one of the names that share most of its rarer n-grams."""
        grams = Grams.of(texts)
        order = top(grams.owner, -self._frequency[grams.gram], _GRAMS)
        owner, gram = grams.owner[order], grams.gram[order]
        counts = self._frequency[gram]
        before = np.cumsum(counts) - counts
        counts = np.clip(SETTINGS.ngram_postings - (before - before[grams.offsets[owner]]), 0, counts)
        cuts = grams.offsets[[*range(0, len(texts), _TEXTS_AT_ONCE), len(texts)]]
        parts = (slice(*cuts[at : at + 2]) for at in range(len(cuts) - 1))
        found = [np.empty(0, np.int64), *(self._likest(owner[at], gram[at], counts[at]) for at in parts)]
        text, place = unpack(np.concatenate(found))
        return text, self._names[place]

    def _likest(self, owner: Ints, gram: Ints, counts: Ints) -> Ints:
        starts, postings, lengths = self._postings
        # A text, a name and a weight in one number, since a plain sort is the quickest way to add up.
        weight = np.rint(self._weight[gram]).astype(np.int64).clip(1, (1 << _WEIGHT_BITS) - 1)
        keys = np.repeat(owner << _NAME_BITS + _WEIGHT_BITS | weight, counts)
        keys |= (
            postings[np.repeat(starts[gram] - (np.cumsum(counts) - counts), counts) + np.arange(len(keys))]
            << _WEIGHT_BITS
        )
        if not len(keys):
            return keys
        keys.sort()
        pairs = keys >> _WEIGHT_BITS
        runs = np.flatnonzero(firsts(pairs))
        text, name = pairs[runs] >> _NAME_BITS, pairs[runs] & (1 << _NAME_BITS) - 1
        score = np.add.reduceat(keys & (1 << _WEIGHT_BITS) - 1, runs).astype(np.float32) / lengths[name]
        runs = np.flatnonzero(firsts(text))
        best = np.repeat(np.maximum.reduceat(score, runs), np.diff(runs, append=len(text)))
        fair = np.flatnonzero(score > 0.3 * best)
        fair = fair[top(text[fair], score[fair], SETTINGS.ngram_shortlist)]
        return pack(text[fair], name[fair])


ngram_index = lru_cache(maxsize=2)(NgramIndex)
