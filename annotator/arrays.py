"""Joins and group operations on integer arrays, which everything fast here is made of."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer]
Floats: TypeAlias = NDArray[np.floating]
Numbers: TypeAlias = NDArray[np.integer | np.floating | np.bool_]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
_Key = TypeVar("_Key", bound=np.integer)

_CACHED_ITEMS = 1 << 15  # a few arrays of this length stay in the processor's cache
_FEW_KEYS = 2000  # for so few, the plainest method is the quickest


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Unroll ranges: for every position in every range, the range's number and the position."""
    owner = np.arange(len(counts)).repeat(counts)
    places = (starts - (counts.cumsum() - counts)).take(owner)
    places += np.arange(len(owner))
    return owner, places


def blocks(counts: Ints) -> Iterator[slice]:
    """One or more runs of ranges, each small enough to be unrolled within the processor's cache."""
    cuts = np.flatnonzero(firsts(counts.cumsum() // _CACHED_ITEMS))[1:].tolist()
    return (slice(start, end) for start, end in pairwise([0, *cuts, len(counts)]))


def members(offsets: Ints, groups: Ints, limit: int | Ints | None = None) -> tuple[Ints, Ints]:
    """Unroll the given groups of a ragged array, at most `limit` members each."""
    starts = offsets.take(groups).astype(np.int64, copy=False)
    counts = offsets.take(groups + 1) - starts
    return spread(starts, counts if limit is None else np.minimum(counts, limit))


def offsets_of(groups: Ints, count: int) -> Ints:
    """The offsets of a ragged array whose members, in order, belong to these groups."""
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])


def pack(high: Ints | Bools, low: Ints) -> Ints:
    """One sortable key from two non-negative numbers, below 2**31 and 2**32."""
    shifted = np.left_shift(high, 32, dtype=np.int64, casting="unsafe")
    reused = shifted if shifted.shape == low.shape and shifted.ndim else None
    return np.bitwise_or(shifted, low, out=reused, dtype=np.int64, casting="unsafe")


def unpack(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


def firsts(ordered: Ints) -> Bools:
    """Marks the start of each run of equal values."""
    marks = np.empty(len(ordered), bool)
    marks[:1], marks[1:] = True, ordered[1:] != ordered[:-1]
    return marks


def distinct(keys: NDArray[_Key]) -> NDArray[_Key]:
    ordered = np.sort(keys)
    return ordered.compress(firsts(ordered))


def sorting(keys: Ints) -> Ints:
    """The stable order of integer keys. Plain sorts are vectorised, and so far faster than `argsort`."""
    if keys.dtype == np.uint64:
        return keys.argsort()
    if len(keys) < _FEW_KEYS // 4:
        return keys.argsort(kind="stable")
    if (keys[1:] >= keys[:-1]).all():
        return np.arange(len(keys))
    place_bits = len(keys).bit_length()
    used = int(np.bitwise_or.reduce(keys))
    high_bits, low_bits = (used >> 32).bit_length(), (used & 0xFFFFFFFF).bit_length()
    bits = high_bits + low_bits + place_bits
    if bits > 63 or used < 0:
        return keys.argsort(kind="stable")
    numbered, low = unpack(keys.astype(np.int64, copy=False))
    numbered <<= low_bits
    numbered |= low
    numbered <<= place_bits
    numbered |= np.arange(len(keys))
    numbered = numbered.astype(np.int32 if bits < 32 else np.int64, copy=False)
    numbered.sort()
    return numbered & np.int64((1 << place_bits) - 1)


def factorize(keys: NDArray[_Key]) -> tuple[NDArray[_Key], Ints]:
    """The sorted distinct keys, and each key's place among them."""
    order = sorting(keys)
    ordered = keys.take(order)
    marks = firsts(ordered)
    places = np.empty(len(keys), np.int64)
    places[order] = marks.cumsum() - 1
    return ordered.compress(marks), places


def slots(keys: Ints, bits: int) -> Ints:
    """Each key's place in a hash table of 2**bits slots."""
    scrambled = keys.astype(np.int64, copy=False).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    scrambled >>= np.uint64(64 - bits)
    return scrambled.view(np.int64)


def locate(ordered: Ints, keys: Ints) -> Ints:
    """Each key's first place in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    if len(keys) < max(_FEW_KEYS, len(ordered) // 3) or not keys.dtype.kind == ordered.dtype.kind != "f":
        return _bisected(ordered, keys)
    # A hash table answers for most keys. Those whose slot holds another key are left to the binary search.
    bits = len(ordered).bit_length() + 2
    table = np.full(1 << bits, -1, np.int32)
    table[slots(ordered, bits)[::-1]] = np.arange(len(ordered), dtype=np.int32)[::-1]  # the last write stays
    places = table.take(slots(keys, bits)).astype(np.int64)
    displaced = np.flatnonzero((ordered.take(places) != keys) & (places >= 0))
    places[displaced] = _bisected(ordered, keys.take(displaced))
    return places


def _bisected(ordered: Ints, keys: Ints) -> Ints:
    places = ordered.searchsorted(keys)
    return np.where(ordered.take(places, mode="clip") == keys, places, -1)


def pick(values: NDArray[Any], places: Ints, default: float = 0) -> NDArray[Any]:
    """`values[places]`, with `default` where the place is -1."""
    filler = np.array([default], values.dtype)
    if len(values) <= 8 * places.size:
        return np.concatenate([values, filler]).take(places)
    return np.where(places < 0, filler, values.take(places))


def join(ordered: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """All pairs (place in `keys`, place in `ordered`) that hold the same value."""
    starts = np.flatnonzero(firsts(ordered))
    run = locate(ordered.take(starts), keys)
    return spread(pick(starts, run), pick(np.diff(starts, append=len(ordered)), run))


def sums(groups: Ints, values: Numbers, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float32)


def maxima(groups: Ints, values: Numbers, count: int) -> Floats:
    """The largest value of each group, and at least 0."""
    largest = np.zeros(count, np.float32)
    np.maximum.at(largest, groups, values.astype(np.float32, copy=False))
    return largest


def ranked(groups: Ints, scores: Numbers) -> Ints:
    """The order by group, then falling score. Ties keep their order, so results never depend on the batch."""
    bits = scores.astype(np.float32).view(np.int32)
    falling = (bits ^ (~bits >> 31 & 0x7FFFFFFF)).view(np.uint32)
    return sorting(pack(groups, falling >> 10))  # scores that agree to four digits count as ties


def ranks(ordered_groups: Ints) -> Ints:
    """Each member's place within its run of equal values."""
    places = np.arange(len(ordered_groups))
    return places - np.maximum.accumulate(places * firsts(ordered_groups))


def top(groups: Ints, scores: Numbers, limit: int | Ints) -> Ints:
    """The places of each group's best members, best first. An array gives a limit for each group."""
    order = ranked(groups, scores)
    ordered = groups.take(order)
    return order.compress(ranks(ordered) < (limit if isinstance(limit, int) else limit[ordered]))
