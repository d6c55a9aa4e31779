"""Joins and group operations on integer arrays, which everything fast here is made of."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Unroll ranges: for every position in every range, the range's number and the position."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def members(offsets: Ints, groups: Ints, limit: int | Ints | None = None) -> tuple[Ints, Ints]:
    """Unroll the given groups of a ragged array, at most `limit` members each."""
    starts = offsets[groups].astype(np.int64)
    counts = offsets[groups + 1] - starts
    return spread(starts, counts if limit is None else np.minimum(counts, limit))


def offsets_of(groups: Ints, count: int) -> Ints:
    """The offsets of a ragged array whose members, in order, belong to these groups."""
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])


def pack(high: Ints, low: Ints) -> Ints:
    """One sortable key from two non-negative numbers, below 2**31 and 2**32."""
    return (high.astype(np.int64) << 32) | low.astype(np.int64)


def unpack(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


def firsts(ordered: Ints) -> Bools:
    """Marks the start of each run of equal values."""
    marks = np.ones(len(ordered), bool)
    marks[1:] = ordered[1:] != ordered[:-1]
    return marks


def distinct(keys: Ints) -> Ints:
    ordered = np.sort(keys)
    return ordered[firsts(ordered)]


def sorting(keys: Ints) -> Ints:
    """The stable order of non-negative keys. Plain sorts are vectorised, and so far faster than `argsort`."""
    place_bits = len(keys).bit_length()
    high, low = unpack(keys.astype(np.int64, copy=False))
    low_bits = int(low.max(initial=0)).bit_length()
    if keys.dtype == np.uint64 or int(high.max(initial=0)).bit_length() + low_bits + place_bits > 63:
        return np.argsort(keys, kind="stable" if keys.dtype != np.uint64 else None)
    return np.sort((high << low_bits | low) << place_bits | np.arange(len(keys))) & ((1 << place_bits) - 1)


def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, and each key's place among them."""
    order = sorting(keys)
    ordered = keys[order]
    marks = firsts(ordered)
    places = np.empty(len(keys), np.int64)
    places[order] = np.cumsum(marks) - 1
    return ordered[marks], places


def locate(ordered: Ints, keys: Ints) -> Ints:
    """Each key's place in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[places] == keys, places, -1)


def pick(values: NDArray[Any], places: Ints, default: float = 0) -> NDArray[Any]:
    """`values[places]`, with `default` where the place is -1."""
    return np.append(values, np.array(default, values.dtype))[places]


def join(ordered: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """All pairs (place in `keys`, place in `ordered`) that hold the same value."""
    starts = np.searchsorted(ordered, keys)
    run_starts = np.append(np.flatnonzero(firsts(ordered)), len(ordered))
    lengths = np.zeros(len(ordered) + 1, np.int64)
    lengths[run_starts[:-1]] = np.diff(run_starts)
    return spread(starts, lengths[starts] * (pick(ordered, starts) == keys))


def sums(groups: Ints, values: NDArray[Any], count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float32)


def maxima(groups: Ints, values: Floats, count: int) -> Floats:
    """The largest value of each group, and at least 0."""
    largest = np.zeros(count, np.float32)
    np.maximum.at(largest, groups, values.astype(np.float32, copy=False))
    return largest


def ranked(groups: Ints, scores: Floats) -> Ints:
    """The order by group, then falling score. Ties keep their order, so results never depend on the batch."""
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    falling = np.where(bits < 0, bits & 0xFFFFFFFF, 0x7FFFFFFF - bits)
    return sorting(pack(groups, falling >> 10))  # scores that agree to four digits count as ties


def ranks(ordered_groups: Ints) -> Ints:
    """Each member's place within its run of equal values."""
    places = np.arange(len(ordered_groups))
    return places - np.maximum.accumulate(np.where(firsts(ordered_groups), places, 0))


def top(groups: Ints, scores: Floats, limit: int | Ints) -> Ints:
    """The places of each group's best members, best first. An array gives a limit for each group."""
    order = ranked(groups, scores)
    ordered = groups[order]
    return order[ranks(ordered) < (limit if isinstance(limit, int) else limit[ordered])]
