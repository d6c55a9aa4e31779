"""Records to a table: what is title, what is header and what is data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, zip_longest

import numpy as np
import polars as pl

from annotator.tables.limits import check_shape
from annotator.tables.reading import Reading
from annotator.tables.table import Table
from annotator.text.units import UNITS

Record = Sequence[str]

_HEAD = 60  # records looked at to find the header
_CHUNK = 500  # records held as Python objects at once
_VALUE = re.compile(r"[-+$€£( ]*\d[-\d.,:/' %$€£)T]*|https?://\S+")
_UNIT = re.compile(r"[(\[]\D+[23]?[)\]]|[%$€£]|°[CF]?|USD|EUR|GBP|years?|\w{1,2}/\w{1,3}")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")


def from_records(name: str, records: Iterable[Record], reading: Reading) -> Table | None:
    """The table in the records, or None if they are all blank."""
    numbered: Iterator[tuple[int, Record]] = enumerate(records)
    head, semtab = list(islice(numbered, _HEAD)), reading.semtab
    if not semtab:
        numbered = (each for each in chain(head, numbered) if "".join(each[1]).strip())
        head = list(islice(numbered, _HEAD))
        head = head[_title_rows(head) :] if reading.header else head
    if not head:
        return None
    if not reading.header or (not semtab and _is_data(head[0][1], [record for _, record in head[1:]])):
        return assemble(name, [], None, chain(head, numbered))
    header_row, header = head[0]
    has_units = not semtab and len(head) > 2 and _is_units(head[1][1], head[2][1])
    body: Iterator[tuple[int, Record]] = chain(head[1 + has_units :], numbered)
    if not semtab and len(header) > 1:  # joined exports and printed pages repeat their header
        body = (each for each in body if each[1] != header)
    names = map(_with_unit, header, chain(head[1][1], repeat(""))) if has_units else header
    return assemble(name, list(names), header_row, body)


def _is_units(record: Record, below: Record) -> bool:
    """Whether the record holds nothing but units and dashes, each above a value."""
    return all(
        not cell
        or cell == "-"
        or (_VALUE.fullmatch(value) and (cell.lower() in UNITS or _UNIT.fullmatch(cell)))
        for cell, value in zip_longest(record, below, fillvalue="")
    )


def _with_unit(name: str, unit: str) -> str:
    return name if unit in ("", "-") else f"{name} ({unit.strip('()[]')})"


def _title_rows(head: list[tuple[int, Record]]) -> int:
    """How many of the first records, none of them blank, are titles and notes above the table."""
    filled = [len(record) - record.count("") for _, record in head]
    if len(head) < 2:
        return 0
    usual = sorted(filled)[len(filled) * 2 // 3]
    for position, (number, record) in enumerate(head[:-1]):
        gap_below = head[position + 1][0] > number + 1
        if usual == 1 and max(filled[position + 1 :]) == 1:
            is_title = gap_below and position < 3 and record[0].count(" ") >= 2
        elif filled[position] == 1:
            is_title = len(record) > 2 or bool(record[0])  # ",name" heads an index and one column
        else:
            narrow = filled[position] < usual and filled[position] <= 2
            note = gap_below or usual > 4 or record[0].endswith(":") or position > 0
            comment = record[0].startswith("# ") and len(record) != len(head[-1][1])
            is_title = comment or (narrow and note and bool(record[0]))
        if not is_title:
            return position
    return len(head) - 1 if filled[-1] > 1 else 0


def _is_data(first: Record, body: list[Record]) -> bool:
    """Whether the first record is like the others. In doubt it is a header, as most files have one."""
    if list(first) == [str(position) for position in range(len(first))]:
        return False
    alike = False
    for cell, column in zip(first, zip_longest(*body[:20], fillvalue=""), strict=False):
        values = [value for value in column if value]
        if not cell or not values:
            continue
        if sum(1 for value in values if _VALUE.fullmatch(value)) > 0.7 * len(values):
            if not _VALUE.fullmatch(cell):
                return False
            # Years often head columns of amounts.
            alike |= not _YEAR.match(cell) or any(_YEAR.match(value) for value in values)
        else:
            alike |= values.count(cell) >= 2 and first not in body
    return alike


def assemble(name: str, header: Record, header_row: int | None, body: Iterator[tuple[int, Record]]) -> Table:
    width, height = len(header), 0
    check_shape(1, width)
    numbers, chunks = [np.empty(0, np.int64)], []
    while chunk := list(islice(body, _CHUNK)):
        rows, records = zip(*chunk, strict=True)
        width, height = max(width, *map(len, records)), height + len(rows)
        check_shape(height, width)
        numbers.append(np.array(rows, np.int64))
        cells = list(chain.from_iterable(zip_longest(*records, fillvalue="")))
        chunks.append(pl.Series(cells + [""] * (width * len(rows) - len(cells)), dtype=pl.String))
    names = [cell.strip() for cell in header] + [""] * (width - len(header))
    return Table(name, names, _by_column(chunks, width, height), np.concatenate(numbers), header_row)


def _by_column(chunks: list[pl.Series], width: int, height: int) -> pl.Series:
    """Join chunks of rows, each stored column after column. Early chunks may lack the last columns."""
    if len(chunks) <= 1:
        return chunks[0] if chunks else pl.Series(dtype=pl.String)
    heights = [min(_CHUNK, height - start) for start in range(0, height, _CHUNK)]
    padded = [
        chunk.extend_constant("", width * rows - len(chunk))
        for chunk, rows in zip(chunks, heights, strict=True)
    ]
    parts = (
        chunk.slice(column * rows, rows)
        for column in range(width)
        for chunk, rows in zip(padded, heights, strict=True)
    )
    return pl.concat(parts, rechunk=True)
