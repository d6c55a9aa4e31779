"""The hashes under which names and values are filed, and those under which they are sought.

A name is filed whole, by its sound, by its letters in any order, by each word, and by each pair of
its segments. Two edits leave at least two of four segments intact, so some pair still matches.
Names too short for that have three segments, which is enough for one edit.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import combinations, product
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from annotator.arrays import Bools, Hashes, Ints
from annotator.text.hashing import Letters, mix

Probes: TypeAlias = tuple[Ints, Hashes]  # the number of a string, and a hash for it

_LENGTHS = {3: (4, 7), 4: (8, 10_000)}  # segments: the shortest and longest names cut into so many

_OUTER_PAIRS = [(0, 1), (2, 3), (0, 3)]  # one edit spares at least one of these


class _Salt(IntEnum):
    SOUND = 1
    ANAGRAM = 2
    WORD = 3


def whole_probes(squeezed: Letters) -> Probes:
    return np.arange(len(squeezed)), squeezed.hashes()


def word_probes(keys: Letters) -> Probes:
    owner, words = keys.words()
    return owner, mix(words, _Salt.WORD)


def near_probes(squeezed: Letters, edits: int = 0) -> Probes:
    """What a name has in common with its misspellings: filed with no `edits`, sought with one or two."""
    long = np.flatnonzero(squeezed.lengths >= 4)
    found: list[Probes] = [
        (long, mix(squeezed.skeletons().hashes()[long], _Salt.SOUND)),
        (long, mix(squeezed.anagrams()[long], _Salt.ANAGRAM)),
    ]
    for segments in _LENGTHS:
        reach = min(edits, segments - 2)
        for growth in range(-reach, reach + 1):
            found += _segment_pairs(squeezed, segments, growth, reach)
    owners, hashes = zip(*found, strict=True)
    return np.concatenate(owners), np.concatenate(hashes)


def _segment_pairs(texts: Letters, segments: int, growth: int, reach: int) -> Iterator[Probes]:
    """Probes for the names that are `growth` letters shorter than these texts."""
    shortest, longest = _LENGTHS[segments]
    owner = np.flatnonzero((texts.lengths - growth >= shortest) & (texts.lengths - growth <= longest))
    length, start, end = texts.lengths[owner] - growth, texts.offsets[owner], texts.offsets[owner + 1]
    cuts = [start + length * cut // segments for cut in range(segments + 1)]

    @cache
    def hashed(segment: int, shift: int) -> Hashes:
        left, right = (np.minimum(np.maximum(cuts[segment + side] + shift, start), end) for side in (0, 1))
        return mix(texts.spans(left, right), length * 8 + segment)

    for pair in _OUTER_PAIRS if (segments, reach) == (4, 1) else combinations(range(segments), 2):
        for shifts in _shifts(pair, segments, growth) if reach else [(0, 0)]:
            yield owner, hashed(pair[0], shifts[0]) ^ hashed(pair[1], shifts[1])


@cache
def _shifts(intact: tuple[int, ...], segments: int, growth: int) -> set[tuple[int, ...]]:
    """How far two intact segments can have moved, when each of the others holds one edit."""
    edited = [segment for segment in range(segments) if segment not in intact]
    return {
        tuple(sum(change for at, change in zip(edited, changes, strict=True) if at < kept) for kept in intact)
        for changes in product((-1, 0, 1), repeat=len(edited))
        if sum(changes) == growth
    }


def value_probes(properties: Ints, is_text: Bools, keys: Ints, values: ArrayLike) -> Hashes:
    """One hash for a property together with a text's key, or with a number or date."""
    bits = np.asarray(values, np.float64).view(np.uint64)
    return mix(np.where(is_text, keys.astype(np.uint64), bits ^ (bits >> np.uint64(32))), properties + 1)
