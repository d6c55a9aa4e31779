"""Rows that are collected now and read later, in memory while they fit and in a file beyond that."""

import io
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

_BLOCKS_PER_RUN = 128  # merging holds up to one block of every run
_FEWEST_ROWS = 32  # in a block, whose header must not outweigh them
_VIEW_BYTES = 16  # of a string, besides its text
_MOST_ROWS = 1 << 17  # work on pieces of this size reuses its memory and stays near the processor


class SpillFile:
    """Read in pieces of modest size. There is always a piece, be it empty, if a frame was added."""

    def __init__(self, file: Path | None, room: int) -> None:
        """`room` is how many bytes to hold at once. Without a file, all stays in memory."""
        self._file = file
        self._room = room
        self._piece_rows = min(room // 64, _MOST_ROWS)
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._bounds = [0]  # of the blocks in the file

    def add(self, rows: pl.DataFrame) -> None:
        self._held.append(rows if self._file is None else compacted(rows))
        strings = len(rows) * rows.dtypes.count(pl.String())
        self._held_bytes += int(rows.estimated_size()) + _VIEW_BYTES * strings
        if self._file and self._held_bytes >= self._room:
            self._spill(self._file)

    def drain(self) -> Iterator[pl.DataFrame]:
        """Read all, once."""
        if self._file is None or len(self._bounds) == 1:
            yield from self._pieces(self._take_held())
            return
        self._spill(self._file)
        for rows in self._read(self._file):
            yield from self._pieces(rows)
        self._file.unlink()

    def _take_held(self) -> pl.DataFrame:
        held, self._held, self._held_bytes = self._held, [], 0
        return pl.concat(held, rechunk=True)

    def _spill(self, path: Path) -> None:
        with path.open("ab") as file:
            for block in self._blocks(self._take_held()) if self._held else ():
                block.write_ipc_stream(encoded := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
                file.write(encoded.getbuffer())
                self._bounds.append(file.tell())

    def _blocks(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return rows.iter_slices(self._piece_rows)

    def _read(self, path: Path) -> Iterator[pl.DataFrame]:
        return self._read_blocks(path, range(len(self._bounds) - 1))

    def _read_blocks(self, path: Path, blocks: Sequence[int]) -> Iterator[pl.DataFrame]:
        with path.open("rb") as file:
            for block in blocks:
                file.seek(self._bounds[block])
                yield pl.read_ipc_stream(file.read(self._bounds[block + 1] - self._bounds[block]))

    def _pieces(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return (rows.slice(at, self._piece_rows) for at in range(0, len(rows) or 1, self._piece_rows))


class SortedSpillFile(SpillFile):
    """Pieces come in the order of the first column, and rows that agree in it share a piece.

    Within a piece, rows have no order. This is an external merge sort: each spill is one sorted run.
    Polars' and DuckDB's are slower and larger, and the first has no documented limit on memory.
    """

    def __init__(self, file: Path | None, room: int) -> None:
        super().__init__(file, room)
        self._first_keys: list[Any] = []

    def _blocks(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        rows, step = in_order(rows, rows.columns[:1]), max(len(rows) // _BLOCKS_PER_RUN, _FEWEST_ROWS)
        self._first_keys += rows.to_series().gather_every(step).to_list()
        return rows.iter_slices(step)

    def _read(self, path: Path) -> Iterator[pl.DataFrame]:
        order = sorted(range(len(self._first_keys)), key=self._first_keys.__getitem__)
        waiting: list[pl.DataFrame] = []
        size = 0
        for rows, (block, following) in zip(
            self._read_blocks(path, order), zip_longest(order, order[1:]), strict=True
        ):
            waiting.append(rows)
            size += self._bounds[block + 1] - self._bounds[block]
            if size < self._room and following is not None:
                continue
            rows, size = pl.concat(waiting, rechunk=True), 0
            if following is not None:
                keys = rows.to_series()
                complete = keys < pl.Series([self._first_keys[following]], dtype=keys.dtype)
                rows, waiting = rows.filter(complete), [compacted(rows.filter(~complete))]
            yield rows

    def _pieces(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        if len(rows) <= self._piece_rows:
            yield rows
            return
        rows = in_order(rows, rows.columns[:1])
        keys = rows.to_series()
        starts = keys.search_sorted(keys.gather_every(self._piece_rows), "left").unique(maintain_order=True)
        for start, end in pairwise([*starts, len(rows)]):
            yield rows[start:end]


def compacted(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy whose strings do not keep alive the larger buffers that they were cut from."""
    return rows.with_columns(pl.col(pl.String) + "") if pl.String in rows.dtypes else rows


def in_order(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Sort by these columns. Where they fit in one number, NumPy does so several times faster than Polars."""
    if rows.is_empty() or not all(rows[name].dtype.is_integer() for name in columns):
        return rows.sort(columns)
    if rows.width == 1:
        return pl.DataFrame({columns[0]: np.sort(rows.to_series().to_numpy())})
    keys, width = np.zeros(len(rows), np.uint64), 0
    for name in columns:
        values = rows[name].to_numpy()
        values = values - values.min()
        bits = int(values.max()).bit_length()
        if (width := width + bits) > 64:
            return rows.sort(columns)
        keys <<= np.uint64(bits)
        keys |= values.astype(np.uint64)
    return rows[np.argsort(keys).astype(np.uint32)]
