"""Hashes of many ASCII keys, and of their parts, at once.

Indexes store these hashes, so any change here is a new index format. That is also why they are not
Polars' own, which may differ between its versions.
"""

from functools import cache, cached_property

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Hashes, Ints

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_KEPT_POWERS = 1 << 20
_SPACE = ord(" ")


def mix(values: Ints, salt: int | Ints = 0) -> Hashes:
    """Scramble numbers, so that their top 32 bits serve as a hash."""
    mixed = values.astype(np.uint64) + np.asarray(salt, np.uint64) * np.array([0xD6E8FEB86659FD93], np.uint64)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0x94D049BB133111EB)
    return mixed


def short(hashes: Hashes) -> Ints:
    return (hashes >> np.uint64(32)).astype(np.uint32)


def numbered_texts(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each text's place among the distinct ones, and those, in the order in which they first come."""
    first = (
        texts.to_frame("text")
        .with_row_index()
        .select(pl.col("index").first().over("text"))
        .to_series()
        .to_numpy()
    )
    is_first = first == np.arange(len(texts))
    return (is_first.cumsum() - 1).take(first), texts.filter(is_first)


def likeness(sought: Hashes, found: Hashes) -> Floats:
    """From 0 to 1, by signatures. What the sought name holds counts for more than what the found one adds."""
    shared = np.bitwise_count(sought & found).astype(np.float32)
    return shared / np.maximum(
        np.float32(0.65) * np.bitwise_count(sought) + np.float32(0.35) * np.bitwise_count(found), 1
    )


def _powers(base: int, count: int) -> Hashes:
    if count < _KEPT_POWERS:
        return _kept_powers(base, count.bit_length())[:count]
    return np.full(count, base, np.uint64).cumprod()


@cache
def _kept_powers(base: int, bits: int) -> Hashes:
    return np.full(1 << bits, base, np.uint64).cumprod()


class Letters:
    """The bytes of many strings, end to end."""

    def __init__(self, data: Ints, offsets: Ints) -> None:
        self.data = data
        self.offsets = offsets

    @classmethod
    def of(cls, texts: pl.Series) -> "Letters":
        offsets = np.zeros(len(texts) + 1, np.int64)
        if not len(texts):
            return cls(np.empty(0, np.uint8), offsets)
        texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64, out=offsets[1:])
        return cls(np.frombuffer(texts.str.join("").item().encode(), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @cached_property
    def starts_string(self) -> Bools:
        marks = np.zeros(len(self.data) + 1, bool)
        marks[self.offsets] = True
        return marks[:-1]

    @cached_property
    def _running(self) -> tuple[Hashes, Hashes]:
        # Running sums of a polynomial hash give the hash of any span in constant time.
        running = np.zeros(len(self.data) + 1, np.uint64)
        np.cumsum(self.data * _powers(_BASE, len(self.data)), out=running[1:])
        return running, _powers(_INVERSE, len(running))

    def spans(self, starts: Ints, ends: Ints) -> Hashes:
        running, inverse = self._running
        return (running.take(ends) - running.take(starts)) * inverse.take(starts)

    def hashes(self) -> Hashes:
        return mix(self.spans(self.offsets[:-1], self.offsets[1:]))

    def word_spans(self) -> tuple[Ints, Ints, Ints]:
        """For every word, the number of its string, its start and its end."""
        letter = np.append(self.data != _SPACE, False)
        joined = letter.copy()  # to the letter before it
        joined[1:] &= letter[:-1]
        joined[self.offsets] = False
        starts = np.flatnonzero(letter & ~joined)
        return self.owner.take(starts), starts, np.flatnonzero(letter[:-1] & ~joined[1:]) + 1

    def words(self) -> tuple[Ints, Hashes]:
        """For every word, the number of its string and its hash."""
        owner, starts, ends = self.word_spans()
        return owner, mix(self.spans(starts, ends))

    def anagrams(self) -> Hashes:
        """Hashes that ignore the order of the letters."""
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_LETTER_HASHES.take(self.data))])
        return running[self.offsets[1:]] - running[self.offsets[:-1]]

    def signatures(self) -> Hashes:
        """64 bits for each string, one set for each pair of neighbouring letters: a cheap likeness test."""
        before = (np.roll(self.data, 1) * ~self.starts_string).astype(np.uint16)
        bits = np.append(_PAIR_BITS.take((before << 8) | self.data), np.uint64(0))
        return np.where(self.lengths > 0, np.bitwise_or.reduceat(bits, self.offsets[:-1]), np.uint64(0))

    def keep(self, marks: Bools) -> "Letters":
        kept = np.flatnonzero(marks)
        return Letters(self.data.take(kept), kept.searchsorted(self.offsets))

    def squeezed(self) -> "Letters":
        """Without spaces and doubled letters, the commonest slips of all."""
        tight = self.keep(self.data != _SPACE)
        return tight.keep(tight._unrepeated())

    def squeezed_spans(self, starts: Ints, ends: Ints) -> Hashes:
        """The hashes that runs of whole words have once they are squeezed."""
        tight = self.data != _SPACE
        kept = np.zeros(len(tight), bool)
        kept[tight] = self.keep(tight)._unrepeated()
        count = kept.cumsum()
        return mix(self.keep(kept).spans(count[starts] - 1, count[ends - 1]))

    def _unrepeated(self) -> Bools:
        return self.starts_string | (self.data != np.roll(self.data, 1)) | (self.data < ord("a"))

    def skeletons(self) -> "Letters":
        """Roughly the sound: the first letter and the consonants, like ones merged."""
        sounds = _SOUNDS.take(self.data)
        return Letters(sounds, self.offsets).keep(self.starts_string | (sounds != ord("a"))).squeezed()


_LETTER_HASHES = mix(mix(np.arange(256), 1) >> np.uint64(7))
_PAIR_BITS = np.uint64(1) << (mix(np.arange(1 << 16), 2) >> np.uint64(58))
_SOUNDS = np.frombuffer(bytes.maketrans(b"eiouyhwjcqzx", b"aaaaaaaakkss"), np.uint8)
