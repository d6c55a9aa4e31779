"""Two names word by word: what each word of one answers to in the other."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, LCSseq, Prefix
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    join,
    locate,
    members,
    offsets_of,
    pack,
    spread,
    unpack,
)
from annotator.text.words import WordLists

Equivalence: TypeAlias = Callable[
    [Ints, Ints], Floats
]  # from pairs of words to how surely they mean the same


class Likeness(IntEnum):
    """How a word answers to another, the loosest first."""

    NONE = 0
    PARTIAL = 1  # it shares a long stretch, as the parts of a compound do
    INITIAL = 2
    TYPO = 3
    ABBREVIATION = 4  # also an acronym of several words
    SYNONYM = 5
    INFLECTION = 6
    SAME_VALUE = 7  # as a number or a direction
    EQUAL = 8


@dataclass(frozen=True, eq=False)
class AlignedWords:
    """One side's words in all pairs of names, by pair and in order."""

    pair: Ints
    place: Ints  # in `WordLists.word`
    word: Ints
    partner: Ints  # the likest word of the other side, or -1
    likeness: Ints
    strength: Floats  # from 0 to 1


def align(
    words: WordLists, left: Ints, right: Ints, equivalence: Equivalence | None = None
) -> tuple[AlignedWords, AlignedWords]:
    """Align the keys `left[n]` and `right[n]`. Equal words go first; the others pair among themselves."""
    (pair, place), (other_pair, other_place) = (members(words.offsets, keys) for keys in (left, right))
    one = _equal_words(words, pair, place, pack(other_pair, words.word[other_place]))
    other = _equal_words(words, other_pair, other_place, pack(pair, words.word[place]))
    open_one, open_other = (np.flatnonzero(side.likeness == Likeness.NONE) for side in (one, other))
    at, other_at = join(other.pair[open_other], one.pair[open_one])
    at, other_at = open_one[at], open_other[other_at]
    known, which = factorize(pack(one.word[at], other.word[other_at]))
    likeness, *strengths = _compare(words, *unpack(known), equivalence)
    # Where nothing else lines up, a word that begins another abbreviates nothing: "New York" and "Newark".
    lined_up = np.bincount(pair, one.likeness, len(left)) > 0
    lined_up |= np.bincount(pair, minlength=len(left)) == np.bincount(other_pair, minlength=len(left))
    found = likeness[which]
    alike = np.flatnonzero(found * (lined_up[one.pair[at]] | (found != Likeness.ABBREVIATION)))
    at, other_at, which = at[alike], other_at[alike], which[alike]
    for side, own, partner, strength in (
        (one, at, other.word[other_at], strengths[0][which]),
        (other, other_at, one.word[at], strengths[1][which]),
    ):
        order = np.lexsort((words.hash[partner], strength))  # of several writes to one place, the last stays
        side.partner[own[order]], side.strength[own[order]] = partner[order], strength[order]
        side.likeness[own[order]] = likeness[which[order]]
    _align_acronyms(words, one, other, right)
    _align_acronyms(words, other, one, left)
    return one, other


def _equal_words(words: WordLists, pair: Ints, place: Ints, others: Ints) -> AlignedWords:
    word = words.word[place]
    equal = locate(np.sort(others), pack(pair, word)) >= 0
    likeness = (equal * Likeness.EQUAL).astype(np.uint8)
    return AlignedWords(pair, place, word, np.where(equal, word, -1), likeness, equal.astype(np.float32))


def _compare(
    words: WordLists, one: Ints, other: Ints, equivalence: Equivalence | None
) -> tuple[Ints, Floats, Floats]:
    """For pairs of different words: their likeness, and how much it explains of either one."""
    length, other_length = words.length[one], words.length[other]
    short, long = np.minimum(length, other_length), np.maximum(length, other_length)
    texts = words.text.to_numpy()
    common = cpdist(texts[one], texts[other], scorer=LCSseq.similarity).astype(np.int64)
    near = np.flatnonzero(common >= 0.5 * short + 0.5)
    edits, prefix, inflected = long.copy(), np.zeros_like(long), np.zeros(len(long), bool)
    edits[near] = cpdist(texts[one[near]], texts[other[near]], scorer=OSA.distance)
    prefix[near] = cpdist(texts[one[near]], texts[other[near]], scorer=Prefix.similarity)
    stemmed = near[prefix[near] >= 3]
    inflected[stemmed] = _same_stem(words, one[stemmed], other[stemmed])
    valued, other_valued = words.value[one] >= 0, words.value[other] >= 0
    in_digits = words.start >> 8 <= ord("9")
    # No slip turns one number or direction into another.
    counted = (valued & other_valued) | in_digits[one] | in_digits[other]
    same_initial = words.start[one] >> 8 == words.start[other] >> 8
    slips = np.where(same_initial, 1 + (long >= 7) + (long >= 12), long >= 6) * (long >= 4)
    shortened = (common == short) & (prefix > 0) & ~counted
    synonymy = equivalence(one, other) if equivalence else np.zeros(len(one), np.float32)
    overlap = 2 * common / (short + long)
    # Long words share half of their letters by chance, so a part of a compound must be there whole.
    compounded = np.zeros(len(long), bool)
    within = near[(common[near] == short[near]) & (short[near] >= 4)]
    compounded[within] = _one_holds_other(words.text.gather(one[within]), words.text.gather(other[within]))
    rules = [
        (valued & (words.value[one] == words.value[other]), Likeness.SAME_VALUE, 1.0),
        (inflected, Likeness.INFLECTION, 0.97),
        (synonymy > 0.4, Likeness.SYNONYM, 0.6 + 0.4 * synonymy),
        (shortened & (short > 1) & (short <= 4) & (short < 0.7 * long), Likeness.ABBREVIATION, 0.85),
        (
            ~counted & (edits <= slips),
            Likeness.TYPO,
            1 - edits / (long + 2),
        ),
        (shortened & (short == 1) & (long > 2), Likeness.INITIAL, 0.7),
        (
            ~counted & (short >= 3) & (compounded | (overlap > 0.55) | (prefix >= 4)),
            Likeness.PARTIAL,
            overlap**2,
        ),
    ]
    conditions, kinds, strengths = zip(*rules, strict=True)
    likeness, strength = np.select(conditions, kinds, 0), np.select(conditions, strengths, 0)
    part = (likeness == Likeness.PARTIAL) * np.maximum(prefix * (prefix >= 4), compounded * short)
    explained = (np.maximum(strength, 0.8 * part / own).astype(np.float32) for own in (length, other_length))
    return likeness, next(explained), next(explained)


def _same_stem(words: WordLists, one: Ints, other: Ints) -> Bools:
    asked = distinct(np.concatenate([one, other]))
    stems = words.stems(asked)
    return stems[locate(asked, one)] == stems[locate(asked, other)]


def _one_holds_other(one: pl.Series, other: pl.Series) -> Bools:
    left, right = pl.lit(one), pl.lit(other)
    holds = left.str.contains(right, literal=True) | right.str.contains(left, literal=True)
    return pl.select(holds).to_series().to_numpy()


def _align_acronyms(words: WordLists, own: AlignedWords, other: AlignedWords, other_keys: Ints) -> None:
    """A word that is left over may be the initials of a run of words that are left over on the other side."""
    length, left_over = words.length[own.word], np.bincount(other.pair, other.strength < 1, len(other_keys))
    short = np.flatnonzero(
        (own.strength < 0.9) & (length > 1) & (length <= np.minimum(left_over[own.pair], 7))
    )
    short = short[~words.is_function_word[own.word[short]]]
    if not len(short):
        return
    key = other_keys[own.pair[short]]
    # Most words fail at their first letter, and are spared the search.
    tried, place = members(words.offsets, key)
    begins = words.start[words.word[place]] >> 8 == words.start[own.word[short[tried]]] >> 8
    possible = distinct(tried[begins])
    short, key = short[possible], key[possible]
    tried, place = members(words.offsets, key)
    initials = (words.start[words.word[place]] >> 8).astype(np.uint8).tobytes().decode()
    bounds = pairwise(offsets_of(tried, len(short)).tolist())
    acronyms = words.text.gather(own.word[short]).to_list()
    start = np.array(
        [initials[left:right].find(word) for word, (left, right) in zip(acronyms, bounds, strict=True)],
        np.int64,
    )
    short, start = short[start >= 0], start[start >= 0]
    acronym, spelt = spread(np.searchsorted(other.pair, own.pair[short]) + start, length[short])
    whole = np.bincount(acronym, other.likeness[spelt] == Likeness.EQUAL, len(short)) == 0
    for side, places in ((own, short[whole]), (other, spelt[whole[acronym]])):
        side.likeness[places], side.strength[places] = Likeness.ABBREVIATION, 0.85
