"""Names by their runs of three letters, weighted by rarity: a likeness that survives any order of words."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from annotator.arrays import (
    Floats,
    Ints,
    distinct,
    factorize,
    firsts,
    members,
    offsets_of,
    pack,
    sorting,
    spread,
    sums,
    top,
)
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters
from annotator.text.names import Form

_ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
_CODES = np.zeros(256, np.uint16)
_CODES[list(_ALPHABET)] = np.arange(len(_ALPHABET))
_GRAMS = len(_ALPHABET) ** 3
_SAMPLED_NAMES = 10_000  # of a larger graph, from which n-grams get their weights
_NAME_BITS, _WEIGHT_BITS = 20, 8
_TEXT_BITS = 32 - _NAME_BITS - _WEIGHT_BITS
_TEXTS_IN_A_WORD = 64  # one bit for each


@dataclass(frozen=True, eq=False)
class Grams:
    """The distinct n-grams of some texts, by text."""

    owner: Ints
    gram: Ints
    offsets: Ints

    @classmethod
    def of(cls, texts: Letters) -> "Grams":
        code = _CODES.take(texts.data)
        before = np.roll(code, 1) * ~texts.starts_string
        after = np.roll(code * ~texts.starts_string, -1)
        gram = (before * len(_ALPHABET) + code) * len(_ALPHABET) + after
        # Keys of 32 bits sort twice as fast.
        owner: Ints = texts.owner.astype(np.uint32 if len(texts) <= 1 << 16 else np.int64)
        keys = owner << 16 | gram
        keys = distinct(keys.compress(code > 0)).astype(np.int64)
        owner = keys >> 16
        return cls(owner, keys & 0xFFFF, offsets_of(owner, len(texts)))


def is_studied(index: Index) -> bool:
    """Whether a graph is small enough for all its names to be read whenever a process first uses it."""
    return len(index.names.key) <= SETTINGS.studied_names


def letters_of(keys: Strings, ids: Ints) -> Letters:
    starts, counts = keys.offsets[ids].astype(np.int64), keys.counts(ids).astype(np.int64)
    return Letters(keys.data.take(spread(starts, counts)[1]), np.concatenate([[0], np.cumsum(counts)]))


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
        return np.sqrt(sums(grams.owner, self._weight.take(grams.gram), len(grams.offsets) - 1)) + 1e-6

    def cosines(self, texts: Letters, text: Ints, name: Ints) -> Floats:
        """For pairs of a place in `texts` and a name."""
        sought, (names, which) = Grams.of(texts), factorize(name)
        found = Grams.of(letters_of(self._keys, names))
        order, overlap = sorting(text), np.zeros(len(text), np.float32)
        first_texts = np.arange(0, len(texts) + _TEXTS_IN_A_WORD, _TEXTS_IN_A_WORD)
        cuts = np.stack(
            [sought.offsets.take(first_texts, mode="clip"), text[order].searchsorted(first_texts)]
        )
        own_bit, bit = (
            np.uint64(1) << (each % _TEXTS_IN_A_WORD).astype(np.uint64) for each in (sought.owner, text)
        )
        having = np.zeros(_GRAMS, np.uint64)  # for each n-gram, which of the texts in hand have it
        for start, end in pairwise(cuts.T.tolist()):
            own, pairs = slice(start[0], end[0]), order[start[1] : end[1]]
            np.add.at(having, sought.gram[own], own_bit[own])
            pair, place = members(found.offsets, which.take(pairs))
            gram = found.gram.take(place)
            shared = having.take(gram) & bit.take(pairs).take(pair) != 0
            overlap[pairs] = sums(pair, self._weight.take(gram) * shared, len(pairs))
            having[sought.gram[own]] = 0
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
        read = np.flatnonzero(counts)
        owner, gram, counts = owner[read], gram[read], counts[read]
        cuts = np.flatnonzero(firsts(owner >> _TEXT_BITS)).tolist()
        parts = (slice(start, end) for start, end in pairwise([*cuts, len(owner)]))
        found = [self._likest(owner[at], gram[at], counts[at]) for at in parts]
        if not found:
            return owner, owner
        text, place, score = map(np.concatenate, zip(*found, strict=True))
        best = top(text, score, SETTINGS.ngram_shortlist)
        return text[best], self._names[place[best]]

    def _likest(self, owner: Ints, gram: Ints, counts: Ints) -> tuple[Ints, Ints, Floats]:
        """Triples of a text, a fair name and its score. The texts' numbers differ only in the low bits."""
        starts, postings, lengths = self._postings
        # A text, a name and a weight in 32 bits, since a plain sort is the quickest way to add up.
        weight = np.rint(self._weight[gram]).astype(np.int64).clip(1, (1 << _WEIGHT_BITS) - 1)
        keys = (owner << _NAME_BITS + _WEIGHT_BITS | weight).astype(np.uint32).repeat(counts)
        ranges = zip(starts[gram].tolist(), (starts[gram] + counts).tolist(), strict=True)
        keys |= np.concatenate([postings[start:end] for start, end in ranges]) << _WEIGHT_BITS
        keys.sort()
        pairs = keys >> _WEIGHT_BITS
        ends = np.flatnonzero(np.append(pairs[1:] != pairs[:-1], True))
        shared = np.diff(
            (keys & (1 << _WEIGHT_BITS) - 1).cumsum(dtype=np.uint32).take(ends), prepend=np.uint32(0)
        )
        pairs = pairs.take(ends)
        text, name = pairs >> _NAME_BITS, pairs & (1 << _NAME_BITS) - 1
        score = shared.astype(np.float32) / lengths.take(name)
        runs = np.flatnonzero(firsts(text))
        best = np.maximum.reduceat(score, runs).repeat(np.diff(runs, append=len(text)))
        fair = np.flatnonzero(score > 0.3 * best)
        return (owner[0] >> _TEXT_BITS << _TEXT_BITS) + text.take(fair), name.take(fair), score.take(fair)


ngram_index = lru_cache(maxsize=2)(NgramIndex)
