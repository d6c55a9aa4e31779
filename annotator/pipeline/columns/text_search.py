"""TF-IDF search among a few thousand short texts."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import (
    Floats,
    Ints,
    distinct,
    factorize,
    locate,
    members,
    offsets_of,
    pack,
    pick,
    sums,
    top,
    unpack,
)

_MOST_POSTINGS = 400  # a commoner token says little, and would cost the most


@dataclass(frozen=True, eq=False)
class Scores:
    """Numbers for some pairs, such as of a column and a term. All other pairs have 0."""

    keys: Ints  # sorted; `pack` of the pair
    value: Floats

    @classmethod
    def summed(cls, owner: Ints, term: Ints, values: Floats) -> "Scores":
        keys, place = factorize(pack(owner, term))
        return cls(keys, sums(place, values, len(keys)))

    def of(self, owner: Ints, term: Ints) -> Floats:
        return pick(self.value, locate(self.keys, pack(owner, term)))

    def best(self, limit: int | Ints) -> Ints:
        """The sorted keys of each owner's highest pairs."""
        return self.keys[np.sort(top(unpack(self.keys)[0], self.value, limit))]


NO_SCORES = Scores(np.zeros(0, np.int64), np.zeros(0, np.float32))


class TextSearch:
    """Texts and queries are sets of hashed tokens, each weighed by its rarity among the texts."""

    def __init__(self, text: Ints, token: Ints, count: int) -> None:
        self._tokens, token = factorize(token)
        token, self._text = unpack(distinct(pack(token, text)))
        self._offsets, self._count = offsets_of(token, len(self._tokens)), count
        self._weight = _unit(self._text, self.rarity(self._tokens)[token])

    def rarity(self, token: Ints) -> Floats:
        found = pick(np.diff(self._offsets), locate(self._tokens, token))
        return np.log((self._count + 2) / (found + 1)).astype(np.float32)

    def cosines(self, query: Ints, token: Ints) -> Scores:
        query, weight, place = self._postings(query, token)
        return Scores.summed(query, self._text[place], weight * self._weight[place])

    def coverage(self, query: Ints, token: Ints) -> Scores:
        """How much of each query each text holds, however much else it holds."""
        query, weight, place = self._postings(query, token)
        return Scores.summed(query, self._text[place], weight**2)

    def _postings(self, query: Ints, token: Ints) -> tuple[Ints, Floats, Ints]:
        query, token = unpack(distinct(pack(query, token)))
        weight, known = _unit(query, self.rarity(token)), locate(self._tokens, token)
        used = np.flatnonzero((known >= 0) & (pick(np.diff(self._offsets), known) <= _MOST_POSTINGS))
        which, place = members(self._offsets, known[used])
        return query[used[which]], weight[used[which]], place


def _unit(owner: Ints, weight: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.bincount(owner, weight**2))[owner].astype(np.float32)
    return weight / lengths
