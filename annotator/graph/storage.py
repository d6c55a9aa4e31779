"""The three shapes of data in an index besides plain arrays: strings, hash tables and ragged arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import nanoarrow
import numpy as np
import polars as pl
from arro3.core import Array
from numpy.typing import NDArray

from annotator.arrays import Hashes, Ints, distinct, members, spread
from annotator.text.hashing import Letters

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_STRING = nanoarrow.c_schema(nanoarrow.large_string())
_ID_BITS = np.uint64(0xFFFFFFFF)
_STRIDE = 32  # of many sorted probes, every n-th is sought alone and bounds those after it
_PROBES_AT_ONCE = 4096
_SHORT_RUN = 7  # entries; most hashes have fewer. One less than a power of two.


@dataclass(frozen=True)
class Strings:
    """UTF-8 strings, end to end."""

    data: Ints
    offsets: Ints

    @staticmethod
    def encode(name: str, texts: pl.Series) -> Arrays:
        letters = Letters.of(texts.fill_null(""))
        return {f"{name}.data": letters.data, f"{name}.offsets": letters.offsets}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def counts(self, ids: Ints) -> Ints:
        """The bytes in each string."""
        return self.offsets.take(ids + 1) - self.offsets.take(ids)

    def all(self) -> pl.Series:
        return self.take(np.arange(len(self)))

    def take(self, ids: Ints) -> pl.Series:
        """The strings with these ids; null for -1."""
        if not len(ids):
            return pl.Series(dtype=pl.String)
        if ids.max() >= len(self):
            raise IndexError(f"no string {ids.max()} among {len(self)}")
        # Validation would read every offset of a mapped file.
        stored = nanoarrow.c_array_from_buffers(
            _STRING, len(self), [None, self.offsets, self.data], validation_level="none"
        )
        places = Array.from_numpy(np.ascontiguousarray(ids, np.int64))
        if ids.min() < 0:
            places = Array.from_arrow(pl.Series(ids, dtype=pl.Int64).set(pl.Series(ids < 0), None))
        return pl.Series("", Array.from_arrow(stored).take(places))


@dataclass(frozen=True)
class HashTable:
    """Hashes to ids: sorted numbers with 32 bits of hash above the id. A hit may be false; callers verify."""

    entries: Hashes

    @staticmethod
    def encode(hashes: Hashes, ids: Ints) -> Hashes:
        return distinct((hashes & ~_ID_BITS) | ids.astype(np.uint64))

    def ranges(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """Where each hash's entries start, and how many there are."""
        # Probing in order keeps to few pages of the file.
        order = np.sort(hashes & ~_ID_BITS | np.arange(len(hashes), dtype=np.uint64))
        lowest, order = order & ~_ID_BITS, (order & _ID_BITS).view(np.int64)
        starts, counts = np.zeros((2, len(hashes)), np.int64)
        if not len(self.entries):
            return starts, counts
        for at in range(0, len(hashes), _PROBES_AT_ONCE):
            part = slice(at, at + _PROBES_AT_ONCE)
            starts[order[part]] = first = self._starts(lowest[part])
            counts[order[part]] = self._ends(first, lowest[part] | _ID_BITS) - first
        return starts, counts

    def _starts(self, lowest: Hashes) -> Ints:
        if len(lowest) < 8 * _STRIDE:
            return self.entries.searchsorted(lowest)
        bounds = self.entries.searchsorted(np.append(lowest[::_STRIDE], lowest[-1]))
        return self._past(bounds[:-1].repeat(_STRIDE)[: len(lowest)], lowest, int(np.diff(bounds).max()))

    def _ends(self, starts: Ints, highest: Hashes) -> Ints:
        ends = self._past(starts, highest, _SHORT_RUN)
        longer = np.flatnonzero(ends - starts == _SHORT_RUN)
        ends[longer] = self.entries.searchsorted(highest[longer])
        return ends

    def _past(self, starts: Ints, keys: Hashes, reach: int) -> Ints:
        """Binary searches in step, so that their waits for memory overlap; `searchsorted` waits for each."""
        last = starts - 1
        for bit in reversed(range(reach.bit_length())):
            last += (self.entries.take(last + (1 << bit), mode="clip") < keys) << bit
        return np.minimum(last + 1, len(self.entries))

    def read(self, starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
        probe, places = spread(starts, counts)
        return probe, (self.entries.take(places) & _ID_BITS).view(np.int64)

    def find(self, hashes: Hashes, limit: int) -> tuple[Ints, Ints]:
        """Pairs of a hash's number and an id, with the `limit` lowest ids of each hash."""
        starts, counts = self.ranges(hashes)
        return self.read(starts, np.minimum(counts, limit))


@dataclass(frozen=True)
class Ragged:
    """A list of records for each owner. Subclasses add one array for each field of the records."""

    offsets: Ints

    def of(self, owners: Ints, limit: int | Ints | None = None) -> tuple[Ints, Ints]:
        """Pairs of an owner's place in `owners` and the place of one of its records."""
        return members(self.offsets, owners, limit)

    def counts(self, owners: Ints) -> Ints:
        return self.offsets.take(owners + 1) - self.offsets.take(owners)
