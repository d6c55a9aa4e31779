"""The parsed values and column kinds of a batch of tables.

Each distinct text is parsed once, in every way it can be read. Its column then chooses among the readings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Ints
from annotator.tables.headers import read_headers
from annotator.tables.table import Table
from annotator.text.dates import from_serial, read_dates
from annotator.text.hashing import numbered_texts
from annotator.text.keys import clean
from annotator.text.numbers import read_numbers
from annotator.text.values import is_code, is_missing, is_prose, plain_digits

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_RANK_HEADER = r"(?:^| )(?:rank|ranking)$|^(?:no|nr|pos|position|place|index|row|rk)$"
_DATE_HEADER = r"(?:^| )(?:date|datum|fecha|dob|born|died|released|founded|opened|published)(?: |$)"
_CODE_HEADER = r"(?:^| )(?:id|code|isbn|issn|zip|postcode|phone|telephone|fax|sku|ean|gtin)$"


class ColumnKind(StrEnum):
    NAME = auto()  # could name entities
    NUMBER = auto()
    DATE = auto()  # years too
    CODE = auto()  # identifiers, URLs, phone numbers, flags, coordinate pairs
    COUNTER = auto()  # row numbers and ranks
    PROSE = auto()
    EMPTY = auto()


@dataclass(frozen=True, eq=False)
class Profile:
    """Cells are in the order of the concatenated `Table.cells`, and columns in the tables' order."""

    text: pl.Series  # cleaned; "" where the value is missing
    written: pl.Series  # the same, but with the marks for a missing value: "NA" or "None" may be a code
    number: Floats  # NaN if none
    other_number: Floats  # the second reading of "1.234" where no cell of the table settles it, else NaN
    step: Floats  # place value of the last written digit
    unit_factor: Floats  # to SI base units
    date: NDArray[np.int32]  # yyyymmdd, 00 for an unknown month or day; 0 if none
    other_date: NDArray[np.int32]  # a second reading (order of day and month, or century), else 0
    kinds: list[ColumnKind]
    headers: list[str]


class _Columns:
    """Moves values between the cells, columns and tables of a batch."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.table = np.repeat(np.arange(len(tables)), [table.width for table in tables]).astype(np.int64)
        self.heights = np.array([table.height for table in tables], np.int64)[self.table]
        self.starts = np.cumsum(self.heights) - self.heights

    def count(self, flags: Flags) -> NDArray[np.int64]:
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.starts + self.heights), prepend=0)

    def spread(self, values: NDArray) -> NDArray:
        return np.repeat(values, self.heights)

    def choose(self, first: Flags, second: Flags) -> tuple[Flags, Flags]:
        """Which cells take their second reading, and which are left in doubt.

        Cells with only one reading vote for it. A column without such cells follows its table.
        """
        votes = self.count(second & ~first) - self.count(first & ~second)
        votes = np.where(votes, votes, np.bincount(self.table, np.sign(votes))[self.table])
        return second & (~first | self.spread(votes > 0)), first & second & self.spread(votes == 0)


def profile(tables: Sequence[Table]) -> Profile:
    columns = _Columns(tables)
    headers, header_units = read_headers(
        pl.Series([name for t in tables for name in t.header], dtype=pl.String)
    )
    ids, texts = numbered_texts(
        pl.concat([pl.Series(dtype=pl.String), *(t.cells for t in tables)], rechunk=True)
    )
    texts = clean(texts)
    filled = _filled(texts, ids, columns)

    digits = plain_digits(texts)
    numbers = read_numbers(digits)
    point, comma = ~np.isnan(numbers.value)
    reading, doubt = columns.choose(point[ids], comma[ids])
    number = numbers.value[reading.view(np.int8), ids]
    other_number = np.where(
        doubt & (numbers.value[0] != numbers.value[1])[ids], numbers.value[1][ids], np.nan
    )
    step = numbers.step[reading.view(np.int8), ids]
    unit = numbers.unit_factor[ids]
    unit = np.where(np.isnan(unit) & ~np.isnan(number), columns.spread(header_units), unit)

    date, other_date, is_date = _dates(digits, ids, columns)
    if (serial := _serial_dates(number, filled, headers, columns)).any():
        date[serial], is_date[serial] = from_serial(number[serial]), True
    filled &= ~_footers(texts, ids, number, columns)
    measured = ~np.isnan(unit) & ~np.isnan(number)
    shapes = _Shapes(
        filled, number, is_date & ~measured, is_code(texts)[ids] & ~is_date, is_prose(texts)[ids]
    )
    return Profile(
        text=pl.concat([texts, pl.Series([""])], rechunk=True).gather(np.where(filled, ids, len(texts))),
        written=texts.gather(ids),
        number=number,
        other_number=other_number,
        step=step,
        unit_factor=np.where(measured, unit, 1.0),
        date=date,
        other_date=other_date,
        kinds=_kinds(shapes, headers, columns),
        headers=headers.to_list(),
    )


def _filled(texts: pl.Series, ids: Ints, columns: _Columns) -> Flags:
    filled = ~is_missing(texts)[ids]
    # Among other codes of its length, NA is Namibia or North America, and NAN or TBA an airport.
    capitals = texts.str.contains(r"^[A-Z]{2,4}$").to_numpy()
    if not (doubtful := capitals[ids] & ~filled).any():
        return filled
    length, count = (texts.str.len_bytes().to_numpy() * capitals)[ids], columns.count(filled)
    for letters in np.unique(length[doubtful]):
        alike = length == letters
        filled |= alike & columns.spread(columns.count(alike & ~doubtful) > 0.9 * count)
    return filled


def _dates(
    texts: pl.Series, ids: Ints, columns: _Columns
) -> tuple[NDArray[np.int32], NDArray[np.int32], Flags]:
    dates = read_dates(texts)
    day_first, month_first = dates.value.astype(np.int32)[:, ids]
    reading, doubt = columns.choose(day_first != 0, month_first != 0)
    date = np.where(reading, month_first, day_first)
    offset = dates.other.astype(np.int32)[ids]
    other = np.where(doubt & (day_first != month_first), month_first, (date + offset) * (offset != 0))
    return date, other * (date != 0), dates.is_date[ids]


def _serial_dates(number: Floats, filled: Flags, headers: pl.Series, columns: _Columns) -> Flags:
    """Dates that lost their format in a spreadsheet: day counts from 1908 to 2064 under a date's header."""
    serial = (number > 3000) & (number < 60_000)
    dated = headers.str.contains(_DATE_HEADER).to_numpy() & (columns.count(serial) == columns.count(filled))
    return serial & columns.spread(dated)


def _footers(texts: pl.Series, ids: Ints, number: Floats, columns: _Columns) -> Flags:
    """Words in a table's last row that name nothing: a note, or "Total" beside a column's sum."""
    footer = np.zeros(len(ids), np.bool_)
    tall = np.flatnonzero(columns.heights > 2)
    last = (columns.starts + columns.heights - 1)[tall]
    words = texts.gather(ids[last]).str
    footer[last] = words.contains(r"^(?i-u:sources?|notes?): ").to_numpy()
    total = words.contains(r"^(?i-u:(?:grand )?totals?|sum|summe|gesamt):?$").to_numpy()
    if total.any():
        column = columns.spread(np.arange(len(columns.table)))
        sums = np.bincount(column, np.nan_to_num(number))[tall]
        adds_up = np.isclose(sums, 2 * number[last], rtol=0.005)
        footer[last] |= total & np.isin(columns.table[tall], columns.table[tall][adds_up])
    return footer


@dataclass(frozen=True)
class _Shapes:
    """What each cell looks like."""

    filled: Flags
    number: Floats
    date: Flags
    code: Flags
    prose: Flags


def _kinds(cells: _Shapes, headers: pl.Series, columns: _Columns) -> list[ColumnKind]:
    filled = columns.count(cells.filled)

    def share(flags: Flags) -> Floats:
        return columns.count(flags & cells.filled) / np.maximum(filled, 1)

    numeric = ~np.isnan(cells.number)
    whole = share(cells.number == np.floor(cells.number)) > 0.9
    follows = np.diff(cells.number, prepend=np.nan) == 1
    follows[columns.starts[columns.heights > 0]] = False
    counts_up = (filled >= 3) & (columns.count(follows) >= 0.8 * (filled - 1))
    literal = share(numeric | cells.date | cells.code) > 2 / 3
    dates, numbers = share(cells.date), share(numeric)
    rules = [
        (ColumnKind.EMPTY, filled == 0),
        (ColumnKind.PROSE, share(cells.prose) > 0.5),
        (ColumnKind.NAME, ~literal),
        (ColumnKind.CODE, headers.str.contains(_CODE_HEADER).to_numpy() & ~counts_up),
        (ColumnKind.DATE, (dates > 0.8) | ((dates > 0.5) & (dates > numbers))),
        (ColumnKind.CODE, (share(cells.code & numeric) > 0.1) | (share(cells.code) > 0.5)),
        (ColumnKind.COUNTER, whole & (counts_up | headers.str.contains(_RANK_HEADER).to_numpy())),
        (ColumnKind.NUMBER, numbers >= dates),
        (ColumnKind.DATE, literal),
    ]
    return [rules[first][0] for first in np.argmax([holds for _, holds in rules], axis=0)]
