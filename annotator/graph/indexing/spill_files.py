"""Rows that are collected now and read later, in memory while they fit and in a file beyond that."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

_BLOCKS_PER_RUN = 256  # merging holds up to one block of every run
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
        self._writer: Any = None

    def add(self, rows: pl.DataFrame) -> None:
        if self._file is None:
            self._held.append(rows)
            return
        table = rows.to_arrow()  # copies strings out of the larger buffers that they would keep alive
        self._held.append(pl.DataFrame(table))
        self._held_bytes += table.nbytes
        if self._held_bytes >= self._room:
            self._spill()

    def drain(self) -> Iterator[pl.DataFrame]:
        """Read all, once."""
        if self._writer is None:
            yield from self._pieces(self._take_held())
            return
        assert self._file
        self._spill()
        self._writer.close()
        with pa.OSFile(str(self._file)) as source:
            for rows in self._read(pa.ipc.open_file(source)):
                yield from self._pieces(rows)
        self._file.unlink()

    def _take_held(self) -> pl.DataFrame:
        held, self._held, self._held_bytes = self._held, [], 0
        return pl.concat(held, rechunk=True)

    def _spill(self) -> None:
        if not self._held:
            return
        blocks = self._blocks(self._take_held())
        if blocks and self._writer is None:
            self._writer = pa.ipc.new_file(str(self._file), blocks[0].schema)
        for block in blocks:
            self._writer.write_batch(block)

    def _blocks(self, rows: pl.DataFrame) -> list[Any]:
        return list(rows.to_arrow().to_batches(self._piece_rows))

    def _read(self, file: Any) -> Iterator[pl.DataFrame]:
        return (pl.DataFrame(file.get_batch(block)) for block in range(file.num_record_batches))

    def _pieces(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return (rows.slice(at, self._piece_rows) for at in range(0, len(rows) or 1, self._piece_rows))


class SortedPile(SpillFile):
    """Pieces come in the order of the first column, and rows that agree in it share a piece.

    Within a piece, rows have no order. This is an external merge sort: each spill is one sorted run.
    """

    def __init__(self, file: Path | None, room: int) -> None:
        super().__init__(file, room)
        self._first_keys: list[Any] = []

    def _blocks(self, rows: pl.DataFrame) -> list[Any]:
        table = in_order(rows, rows.columns[:1]).to_arrow()
        blocks = table.to_batches(max(len(rows) * (self._room // _BLOCKS_PER_RUN) // (table.nbytes + 1), 8))
        self._first_keys += [block[0][0].as_py() for block in blocks]
        return list(blocks)

    def _read(self, file: Any) -> Iterator[pl.DataFrame]:
        order = sorted(range(len(self._first_keys)), key=self._first_keys.__getitem__)
        waiting: list[pl.DataFrame] = []
        blocks, size = [], 0
        for block, following in pairwise([*order, None]):
            blocks.append(file.get_batch(block))
            size += blocks[-1].nbytes
            if size < self._room and following is not None:
                continue
            rows = pl.concat([*waiting, pl.DataFrame(pa.Table.from_batches(blocks).combine_chunks())])
            blocks, size = [], 0
            if following is not None:
                keys = rows.to_series()
                complete = keys < pl.Series([self._first_keys[following]], dtype=keys.dtype)
                rows, waiting = rows.filter(complete), [pl.DataFrame(rows.filter(~complete).to_arrow())]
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
