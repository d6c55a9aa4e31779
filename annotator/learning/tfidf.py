"""Documents as sets of terms, weighted by rarity: their likeness, and the search for the likest."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from annotator.arrays import Floats, Ints, distinct, firsts, members, offsets_of, pack, sorting, sums, top

MANY_DOCUMENTS = 125_000  # with more, a search reads more postings in proportion, as terms are less rare
_WEIGHT_BITS = 8
_MOST_TEXT_BITS = 6  # more texts at once would not stay in the processor's cache
_FAIR = 0.3  # of the best score
_TEXTS_IN_A_WORD = 64  # one bit for each


@dataclass(frozen=True, eq=False)
class Terms:
    """The distinct terms of some texts, by text."""

    owner: Ints
    term: Ints
    offsets: Ints

    @classmethod
    def of(cls, owner: Ints, term: Ints, texts: int, term_bits: int) -> "Terms":
        # Keys of 32 bits sort twice as fast.
        kind: type[np.integer] = np.uint32 if texts.bit_length() + term_bits <= 32 else np.int64
        keys = distinct(owner.astype(kind) << term_bits | term.astype(kind, copy=False)).astype(np.int64)
        owner = keys >> term_bits
        return cls(owner, keys & (1 << term_bits) - 1, offsets_of(owner, texts))

    def __len__(self) -> int:
        return len(self.offsets) - 1


class TfIdf:
    def __init__(self, documents: Terms, term_bits: int) -> None:
        self.documents = documents
        self._frequency = np.bincount(documents.term, minlength=1 << term_bits)
        by_frequency = np.log((len(documents) + 1) / np.arange(1, self._frequency.max() + 2)) + 1
        self._weight = (by_frequency**2).astype(np.float32).take(self._frequency)

    def weights(self, texts: Terms) -> Floats:
        """The sum of each text's weights, which is the square of its length."""
        return sums(texts.owner, self._weight.take(texts.term), len(texts)) + np.float32(1e-6)

    @cached_property
    def lengths(self) -> Floats:
        return np.sqrt(self.weights(self.documents))

    def overlaps(self, texts: Terms, text: Ints, others: Terms, other: Ints) -> Floats:
        """For pairs of a place in `texts` and one in `others`, the weight of the terms that they share."""
        order, overlap = sorting(text), np.zeros(len(text), np.float32)
        first_texts = np.arange(0, len(texts) + _TEXTS_IN_A_WORD, _TEXTS_IN_A_WORD)
        cuts = np.stack([texts.offsets.take(first_texts, mode="clip"), text[order].searchsorted(first_texts)])
        own_bit, bit = (
            np.uint64(1) << (each % _TEXTS_IN_A_WORD).astype(np.uint64) for each in (texts.owner, text)
        )
        having = np.zeros(len(self._weight), np.uint64)  # for each term, which of the texts in hand have it
        for start, end in pairwise(cuts.T.tolist()):
            own, pairs = slice(start[0], end[0]), order[start[1] : end[1]]
            np.add.at(having, texts.term[own], own_bit[own])
            pair, place = members(others.offsets, other.take(pairs))
            term = others.term.take(place)
            shared = having.take(term) & bit.take(pairs).take(pair) != 0
            overlap[pairs] = sums(pair, self._weight.take(term) * shared, len(pairs))
            having[texts.term[own]] = 0
        return overlap

    def cosines(self, texts: Terms, text: Ints, others: Terms, other: Ints) -> Floats:
        lengths = self.lengths if others is self.documents else np.sqrt(self.weights(others))
        overlap = self.overlaps(texts, text, others, other)
        return np.minimum(overlap / np.sqrt(self.weights(texts))[text] / lengths[other], 1)

    @cached_property
    def _postings(self) -> tuple[Ints, Ints]:
        """Each term's first posting, and the postings."""
        ordered = np.sort(pack(self.documents.term, self.documents.owner))
        return np.cumsum(self._frequency) - self._frequency, ordered.astype(np.uint32)

    def nearest(self, texts: Terms, postings: int, most: int) -> tuple[Ints, Ints]:
        """Pairs of a text and one of its `most` likest documents, by so many postings of its rarest terms."""
        postings = max(postings, postings * len(self.documents) // MANY_DOCUMENTS)
        order = top(texts.owner, -self._frequency[texts.term], len(self._weight))
        owner, term = texts.owner[order], texts.term[order]
        counts = self._frequency[term]
        before = np.cumsum(counts) - counts
        counts = np.clip(postings - (before - before[texts.offsets[owner]]), 0, counts)
        read = np.flatnonzero(counts)
        if not len(read):
            return read, read
        owner, term, counts = owner[read], term[read], counts[read]
        text_bits = int(np.clip(32 - _WEIGHT_BITS - len(self.documents).bit_length(), 0, _MOST_TEXT_BITS))
        cuts = np.flatnonzero(firsts(owner >> text_bits)).tolist()
        parts = (slice(start, end) for start, end in pairwise([*cuts, len(owner)]))
        found = [self._likest(owner[at], term[at], counts[at]) for at in parts]
        text, document, score = map(np.concatenate, zip(*found, strict=True))
        best = top(text, score, most)
        return text[best], document[best].astype(np.int64)

    def _likest(self, owner: Ints, term: Ints, counts: Ints) -> tuple[Ints, Ints, Floats]:
        """Triples of a text, a fair document and its score. The texts' numbers lie close together."""
        (starts, postings), bits = self._postings, len(self.documents).bit_length()
        # A text, a document and a weight in 32 bits, since a plain sort is the quickest way to add up.
        weight = np.rint(self._weight[term]).astype(np.int64).clip(1, (1 << _WEIGHT_BITS) - 1)
        keys = (owner - owner[0] << bits + _WEIGHT_BITS | weight).astype(np.uint32).repeat(counts)
        ranges = zip(starts[term].tolist(), (starts[term] + counts).tolist(), strict=True)
        keys |= np.concatenate([postings[start:end] for start, end in ranges]) << _WEIGHT_BITS
        keys.sort()
        pairs = keys >> _WEIGHT_BITS
        ends = np.flatnonzero(np.append(pairs[1:] != pairs[:-1], True))
        shared = np.diff(
            (keys & (1 << _WEIGHT_BITS) - 1).cumsum(dtype=np.uint32).take(ends), prepend=np.uint32(0)
        )
        pairs = pairs.take(ends)
        text, document = pairs >> bits, pairs & (1 << bits) - 1
        score = shared.astype(np.float32) / self.lengths.take(document)
        runs = np.flatnonzero(firsts(text))
        best = np.maximum.reduceat(score, runs).repeat(np.diff(runs, append=len(text)))
        fair = np.flatnonzero(score > _FAIR * best)
        return owner[0] + text.take(fair), document.take(fair), score.take(fair)
