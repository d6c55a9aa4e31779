"""Records to a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice, repeat, zip_longest

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables.header_search import Head, Header, Record, find_header, header_at
from annotator.tables.limits import check_cell, check_shape
from annotator.tables.reading import Reading
from annotator.tables.table import Table

_HEADER_GUESS = "is taken as the header; if it is not, give --header-row or --no-header"
_HEAD = 100  # records looked at to find the header
_CHUNK = 500  # records held as Python objects at once


class NoSuchRow(AnnotatorError):
    """The row that is said to be the header is blank."""


def from_records(name: str, records: Iterable[Record], reading: Reading) -> Table | None:
    """The table in the records, or None if they are all blank."""
    numbered: Iterator[tuple[int, Record]] = enumerate(records)
    if reading.semtab:
        return assemble(name, first[1], 0, numbered) if (first := next(numbered, None)) else None
    numbered = (each for each in numbered if "".join(each[1]).strip())
    if (first := next(numbered, None)) is None:
        return None
    numbered = dropwhile(lambda each: each[0] < (reading.header_row or 0), chain([first], numbered))
    head = list(islice(numbered, _HEAD))
    header, notes = _header(head, reading)
    body: Iterator[tuple[int, Record]] = chain(head[header.start + header.height :], numbered)
    if repeats := _repeats([record for _, record in head[header.start :][: header.height]]):
        body = (each for each in body if each[1] not in repeats)
    table = assemble(name, header.names, head[header.start][0] if header.height else None, body)
    return replace(table, notes=notes, header_in_doubt=header.in_doubt)


def with_all_rows(top: Table, top_records: Sequence[Record], frame: pl.DataFrame, reading: Reading) -> Table:
    """The table that `from_records` would give for the frame's rows, from the one it gave for the first."""
    check_shape(*frame.shape)
    check_cell(frame.select(pl.max_horizontal(pl.all().str.len_chars().max())).item())
    rest = frame.with_row_index("row").slice(len(top_records))
    if not reading.semtab:
        texts = pl.exclude("row")
        rest = rest.filter(pl.any_horizontal(texts.str.contains(r"\S")))
        for record in _repeats(
            top_records[top.header_row : top.rows[0]] if top.header_row is not None else []
        ):
            padded = chain(record, repeat(""))
            same = (pl.col(name) == cell for name, cell in zip(frame.columns, padded, strict=False))
            rest = rest.filter(~pl.all_horizontal(same))
    columns = ((top.column(at), rest[name]) for at, name in enumerate(frame.columns))
    cells = pl.concat(chain.from_iterable(columns), rechunk=True)
    return replace(top, cells=cells, rows=np.concatenate([top.rows, rest["row"].to_numpy()]))


def _header(head: Head, reading: Reading) -> tuple[Header, tuple[str, ...]]:
    """The header, and what the user should know of it."""
    if not reading.header:
        return Header(0, 0), ()
    if reading.header_row is not None:
        if not head or head[0][0] != reading.header_row:
            raise NoSuchRow(f"has nothing in row {reading.header_row}; --header-row counts from 0")
        header = header_at(head, 0)
    else:
        header = find_header(head)
    row = head[header.start][0]
    if not header.height:
        return header, (f"no header was found, and the data starts in row {row}; else give --header-row",)
    if header.height > 1:
        return header, (f"rows {row} and {head[header.start + 1][0]} are taken together as the header",)
    return header, (f"row {row} {_HEADER_GUESS}",) if header.start or header.in_doubt else ()


def _repeats(header: Sequence[Record]) -> list[Record]:
    """Printed pages repeat their header, and joined exports its byte-order mark too."""
    return [
        [first, *record[1:]]
        for record in header
        if len(record) > 1
        for first in (record[0], f"\ufeff{record[0]}", f'\ufeff"{record[0]}"')
    ]


def assemble(name: str, header: Record, header_row: int | None, body: Iterator[tuple[int, Record]]) -> Table:
    width, height, given = len(header), 0, 0
    check_shape(1, width)
    numbers, chunks = [np.empty(0, np.int64)], []
    while chunk := list(islice(body, _CHUNK)):
        rows, records = zip(*chunk, strict=True)
        width, height = max(width, *map(len, records)), height + len(rows)
        given += sum(map(len, records))
        check_shape(height, width, given)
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


def without_header(table: Table, height: int | None = None) -> Table:
    """The table with its header as the first row of data, and at most `height` rows below that."""
    columns = ((pl.Series([name]), table.column(at)[:height]) for at, name in enumerate(table.header))
    notes = [note for note in table.notes if not note.endswith(_HEADER_GUESS)]
    notes.append(f"row {table.header_row} links like the rows below, so it is data; else give --header-row")
    return replace(
        table,
        header=[""] * table.width,
        cells=pl.concat(chain.from_iterable(columns), rechunk=True),
        rows=np.concatenate([np.array([table.header_row], np.int64), table.rows[:height]]),
        header_row=None,
        notes=tuple(notes),
        header_in_doubt=False,
    )
