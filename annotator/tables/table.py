"""A table as the rest of the program sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class Origin:
    """The text file or sheet that a table was read from, so that it can be given back whole.

    All fields but `content` are plain JSON values.
    """

    content: bytes = field(repr=False)  # the workbook, which its sheets share, or the text in UTF-8
    file: str  # the table's name, without the sheet's
    sheet: str | None = None  # None for text
    separator: str = ","  # NUL for text of one column
    encoding: str = "utf-8"  # as the user's file had it


@dataclass(frozen=True, eq=False)
class Table:
    """A rectangle of text. Columns keep their place in the user's file, empty ones included.

    The cells are one series, not a frame, so that many small tables concatenate into a batch cheaply.
    """

    name: str
    header: list[str]  # one for each column, "" where there is none
    cells: pl.Series  # text as the user wrote it, column after column; "" where empty, never null
    rows: NDArray[np.integer]  # for each data row, its number in the user's file, counted from 0
    header_row: int | None = 0
    origin: Origin | None = None  # None for DataFrames, Parquet and JSON
    notes: tuple[str, ...] = ()  # for the user: what was guessed or left out in reading it
    header_in_doubt: bool = False  # nothing but its place speaks for the header
    integer_columns: tuple[int, ...] = ()  # of a DataFrame or Parquet file: those that hold whole numbers

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.header)

    def column(self, position: int) -> pl.Series:
        return self.cells.slice(position * self.height, self.height)


def from_rows(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A table whose header is row 0. Short rows are padded."""
    records = list(rows)
    columns = list(zip_longest(header, *records, fillvalue=""))
    cells = pl.Series([cell for column in columns for cell in column[1:]], dtype=pl.String)
    return Table(name, [column[0] for column in columns], cells, np.arange(1, len(records) + 1))


@dataclass(frozen=True)
class Targets:
    """What a benchmark asks of one table. Rows are numbered as in `Table.rows`."""

    cells: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))  # row, column
    columns: tuple[int, ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()  # subject column, object column
