"""A table as the rest of the program sees it."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Table:
    """A rectangle of text. Columns keep their place in the user's file, empty ones included.

    The cells are one series, not a frame, so that many small tables concatenate into a batch cheaply.
    """

    name: str
    header: list[str]  # one for each column, "" where there is none
    cells: pl.Series  # text as the user wrote it, column after column; "" where empty, never null
    rows: NDArray[np.int64]  # for each data row, its number in the user's file, counted from 0
    header_row: int | None = 0

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.header)

    def column(self, position: int) -> pl.Series:
        return self.cells.slice(position * self.height, self.height)


@dataclass(frozen=True)
class Targets:
    """What a benchmark asks of one table. Rows are numbered as in `Table.rows`."""

    cells: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))  # row, column
    columns: tuple[int, ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()  # subject column, object column
