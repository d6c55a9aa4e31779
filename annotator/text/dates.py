"""Dates in their common spellings, as yyyymmdd with 00 for an unknown month or day.

A date BC has a negative year, to which month and day are still added, as in a graph's index.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.int64]

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio janeiro januari",
    "february feb februar février févr febrero febbraio fevereiro februari",
    "march mar märz mär mrz mars marzo março maart",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août agosto ago augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
)
ENGLISH_MONTHS = [names.split()[0] for names in _MONTH_NAMES]
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_LONGEST_MONTH = np.array([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_FIRST_YEAR, _LAST_YEAR = 1000, 2100  # of a number that stands alone
_PIVOT = 30  # two-digit years below this are first read as 20yy, as spreadsheets do

_LEAD = (
    r"^(?:'|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?:ca?|b|d)\. ?"
    r"|(?:circa|about|since|born|ad|early|mid|late|spring|summer|autumn|fall|winter|q[1-4]),?[ -])"
)
_TAIL = (
    r"(?:t|,? |,? at )[0-9]{1,2}:[0-9]{2}.*$| ?\(.*$|(?: - | to |–|—).*$"
    r"|(?:-present|-|\?| ad| ce|[ -]?q[1-4])$"
)
_PART = r"([0-9]{1,4}|[a-zà-ü]{3,10})"
_GAP = r"(?:st|nd|rd|th|er)?(?: of | de |[-/.,'年月 ]{1,3})"
_PARTS = rf"^{_PART}(?:{_GAP}{_PART})?(?:{_GAP}{_PART})?(?:st|nd|rd|th|[.日月年z])?$"
_COMPACT = r"^((?:1[89]|20)[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])$"

# Year first, as graphs write the years before 1000. With two digits in front and behind, it is a modern date.
_EARLY = (
    r"^(?<year>-[0-9]{1,4}|\+?[0-9]{3,4}|[0-9]{1,2})"
    r"(?:-(?<month>[0-9]{1,2})(?:-(?<day>[0-9]{1,2}))?)?(?:Z|T[0-9].*|[-+][0-9]{2}:00)?$"
)
_IS_EARLY = (
    r"^(?:-[0-9]{1,4}|\+[0-9]{4}|[0-9]{3})-[0-9]{1,2}-[0-9]{1,2}(?:$|[TZ+-])|^[0-9]{1,2}-[0-9]{1,2}-[0-9]$"
    r"|^-?0[0-9]{3}(?:-[0-9]{2})?$|^-[0-9]{4}-[0-9]{2}$"
)
_BEFORE_CHRIST = r"^(?:ca?\. ?)?([0-9]{1,4}) ?(?:BCE?|B\.C\.(?:E\.)?)$"


class Dates(NamedTuple):
    """`value` has two rows, for day first and month first; 0 where that cannot be."""

    value: Integers
    other: Integers  # the other century of a two-digit year, or 2008 for "2008-09"; as an offset from `value`
    is_date: NDArray[np.bool_]  # true also without a year ("25 January")


def read_dates(texts: pl.Series) -> Dates:
    size = len(texts)
    dates = Dates(np.zeros((2, size), np.int64), np.zeros(size, np.int64), np.zeros(size, np.bool_))
    possible = texts.str.contains(r"^[^0-9]{0,24}[0-9]") & ~texts.str.contains(
        r"^(?:-.*|[0-9]{1,3}|[0-9]{5,7}|[0-9]{1,3}(?:,[0-9]{3})+|[0-9]*\.(?:[0-9]{1,3}|[0-9]{5,}))$"
    )
    # Most dates are plain ISO ones, which spares them the slow patterns.
    plain = texts.str.contains(r"^[12][0-9]{3}-[01][0-9]-[0-3][0-9]$")
    if len(at := np.flatnonzero(plain.to_numpy())):
        digits = texts.gather(at).str.replace_all("-", "", literal=True).cast(pl.Int64).to_numpy()
        dates.value[:, at] = _date(digits // 10_000, digits // 100 % 100, digits % 100)
        dates.is_date[at] = dates.value[0, at] != 0
        possible &= ~plain
    # Pandas writes years as floats when some are missing.
    if len(at := np.flatnonzero((possible | texts.str.contains(r"^[12][0-9]{3}\.0$")).to_numpy())):
        dates.value[:, at], dates.other[at], dates.is_date[at] = _read(texts.gather(at))
    if len(at := np.flatnonzero(texts.str.contains(f"{_IS_EARLY}|{_BEFORE_CHRIST}").to_numpy())):
        early = texts.gather(at)
        dates.value[:, at], dates.other[at] = _early_dates(early), 0
        # "0583" may be a year, but a column of such is more often one of codes.
        dates.is_date[at] = (dates.value[0, at] != 0) & ~early.str.contains(r"^0[0-9]{3}$").to_numpy()
    return dates


def _early_dates(texts: pl.Series) -> Integers:
    parts = texts.str.replace(_BEFORE_CHRIST, "-$1").str.extract_groups(_EARLY).struct.unnest()
    year, month, day = parts.cast(pl.Int64).fill_null(0).to_numpy().T
    return np.where((year != 0) & (month <= 12) & (day <= 31), year * 10_000 + month * 100 + day, 0)


def from_serial(days: NDArray[np.float64]) -> Integers:
    """Spreadsheets count days from the end of 1899."""
    dates = pl.Series(days.astype(np.int32) - 25_569).cast(pl.Date)
    return dates.dt.strftime("%Y%m%d").cast(pl.Int64).to_numpy()


def _read(texts: pl.Series) -> Dates:
    tidy = (
        pl.first()
        .str.to_lowercase()
        .str.replace(r"^0?([0-9]{4}-[0-9]{2}-[0-9]{2}) ?[a-z]{3}.*", "$1")  # a sort key before the date
        .str.replace(_LEAD, "")
        .str.replace(_TAIL, "")
        .str.replace(r"^([0-9]{4})\.0$", "$1")
        .str.replace(_COMPACT, "$1-$2-$3")
    )
    plain = texts.to_frame("text").select(tidy).to_series()
    parts = plain.str.extract_groups(_PARTS).struct.unnest()
    found = parts.select(
        pl.all().cast(pl.Int64, strict=False).fill_null(-1).name.prefix("number"),
        pl.all().replace_strict(_MONTHS, default=0, return_dtype=pl.Int64).name.prefix("month"),
        pl.all().str.len_bytes().fill_null(0).cast(pl.Int64).name.prefix("length"),
    )
    numbers, months, lengths = found.to_numpy().T.reshape(3, 3, -1)
    full = _full_dates(numbers, months, lengths)
    partial = _partial_dates(numbers, months, lengths, plain)
    return Dates(*(np.where(lengths[2] > 0, one, two) for one, two in zip(full, partial, strict=True)))


def _year(number: Integers, length: Integers) -> tuple[Integers, Integers]:
    """The year, and the offset to its other century if it has two digits."""
    short = (length == 2) & (number >= 0)
    recent = number < _PIVOT
    year = np.where(short, number + np.where(recent, 2000, 1900), np.where(length > 2, number, -1))
    return year, short * np.where(recent, -1_000_000, 1_000_000)


def _date(year: Integers, month: Integers, day: Integers) -> Integers:
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    last = _LONGEST_MONTH[month.clip(0, 12)] - ((month == 2) & ~leap)
    valid = (year > 0) & (year < 2500) & (month >= 0) & (month <= 12) & (day >= 0) & (day <= last)
    return np.where(valid, year * 10_000 + month * 100 + day, 0)


def _full_dates(numbers: Integers, months: Integers, lengths: Integers) -> Dates:
    first, second, third = numbers
    middle = np.where(months[1] > 0, months[1], second)
    year_first = (lengths[0] == 4) & (first > 0)
    year, century = _year(third, lengths[2])
    day_first = _date(year, middle, first) * (first > 0) * (middle > 0)
    month_first = _date(year, np.where(months[0] > 0, months[0], first), second) * (second > 0)
    value = np.select(
        [year_first, months[0] > 0, months[1] > 0],
        [_date(first, middle, third), month_first, day_first],
        np.stack([day_first, month_first]),
    )
    return Dates(value, century * ~year_first, value.any(axis=0))


def _partial_dates(numbers: Integers, months: Integers, lengths: Integers, texts: pl.Series) -> Dates:
    first, second, _ = numbers
    starts, ends = ((number >= _FIRST_YEAR) & (number <= _LAST_YEAR) for number in (first, second))
    dashed = texts.str.contains(r"[-/']").to_numpy()
    decimal = texts.str.contains(r"^[0-9]+[.,][0-9]+$").to_numpy()
    numbered = dashed & (second >= 1) & (second <= 12) & (lengths[1] <= 2)
    span = dashed & ((ends & (second >= first)) | ((lengths[1] == 2) & (second >= 0)))
    year, century = _year(second, lengths[1])
    spelled = (months[0] > 0) & (ends | (dashed & (lengths[1] == 2) & (second >= 0)))
    value = np.select(
        [
            starts & (months[1] > 0),
            starts & numbered,
            starts & (span | (lengths[1] == 0)),
            spelled,
            ends & (first >= 1) & (first <= 12) & (dashed | (decimal & (lengths[0] == 2) & (first < 10))),
        ],
        [
            first * 10_000 + months[1] * 100,
            first * 10_000 + second * 100,
            first * 10_000,
            year * 10_000 + months[0] * 100,
            second * 10_000 + first * 100,
        ],
    )
    season = starts & numbered & (second == (first + 1) % 100)
    day = numbers[:2].max(axis=0)
    yearless = months[:2].any(axis=0) & (day >= 1) & (day <= 31)
    return Dates(np.stack([value, value]), century * spelled - season * second * 100, (value > 0) | yearless)
