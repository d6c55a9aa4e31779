"""The user's table again, as CSV, with the added columns."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import Added, added_columns, link_frames
from annotator.results.facts import Facts
from annotator.results.large_csv import plain_lines
from annotator.tables import delimited
from annotator.tables.table import Origin, Table
from annotator.tables.workbooks import Workbook
from annotator.text.formulas import is_formula_text

_CHUNK_CELLS = 100_000  # held as Python objects at once
MANY_ROWS = 3000  # from here on, Polars is quicker than a loop
_NAMES = -1  # the number of a header row that the source does not have as a row


def to_csv(annotation: Annotation, facts: Facts | None = None) -> bytes:
    return guarded_csv(annotation, facts)[0]


def guarded_csv(annotation: Annotation, facts: Facts | None = None) -> tuple[bytes, int]:
    """The file in UTF-8, and how many cells got an apostrophe so that no spreadsheet runs them."""
    table, lines = annotation.table, None
    if table.height > MANY_ROWS and not facts and not annotation.judged.height:
        odd_rows = [*annotation.listed["row"], *annotation.broader["row"]]
        lines = plain_lines(table, link_frames(annotation), odd_rows)
    if lines is not None:
        # Each column keeps a cell, so that it keeps its added columns.
        needed = pl.col("row").is_in(other_rows(lines).implode()) | pl.col("column").is_first_distinct()
        annotation = replace(annotation, cells=annotation.cells.filter(needed))
    return csv_with(table, added_columns(annotation, facts), lines)


def other_rows(lines: pl.DataFrame) -> pl.Series:
    return lines.filter(pl.col("annotated").is_null())["row"].cast(pl.Int64)


def csv_with(
    table: Table, added: Mapping[int, Added], lines: pl.DataFrame | None = None
) -> tuple[bytes, int]:
    """As `guarded_csv`, with any columns added after those at the given positions.

    With `plain_lines`, they are needed only for the `other_rows`.
    """
    origin, out, guarded = table.origin, io.BytesIO(), 0
    if origin and lines is not None:
        odd = other_rows(lines)
        records = delimited.written_records("".join(lines["text"].gather(odd)).encode(), origin.separator)
        written = list(_written_lines(table, added, zip(odd, records, strict=True)))
        text = lines["annotated"].scatter(odd, pl.Series([line for line, _ in written], dtype=pl.String))
        text.to_frame().write_csv(out, include_header=False, quote_style="never", line_terminator="")
        return _marked(origin, out.getvalue()), sum(count for _, count in written)
    out.write(delimited.declaration(origin.content) if origin and origin.sheet is None else b"")
    for line, count in _written_lines(table, added):
        out.write(line.encode())
        guarded += count
    return _marked(origin, out.getvalue()), guarded


def _marked(origin: Origin | None, content: bytes) -> bytes:
    return BOM_UTF8 * bool(origin and _needs_mark(origin, content)) + content


def _written_lines(
    table: Table,
    added: Mapping[int, Added],
    lines: Iterable[tuple[int, tuple[list[str], str]]] | None = None,
) -> Iterator[tuple[str, int]]:
    """Each line with its added cells, and how many of its cells were guarded. By default, all lines."""
    origin = table.origin
    separator = origin.separator if origin and origin.separator != delimited.ONE_COLUMN else ","
    needs_quotes = re.compile(rf'["\r\n{re.escape(separator)}]').search
    may_run = re.compile(rf'[\r\n{re.escape(separator)}][\x00- "]*[-+=@]').search

    def written(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell

    def all_written(cells: Sequence[str]) -> Sequence[str]:
        return list(map(written, cells)) if needs_quotes("".join(cells)) else cells

    if origin and origin.sheet is None:
        lines = lines or enumerate(delimited.written_records(origin.content, origin.separator))
        if origin.separator != separator:
            lines = ((at, ([_only_field(fields[0], written)], end)) for at, (fields, end) in lines)
    else:
        lines = ((at, (list(all_written(record)), "\r\n")) for at, record in source_records(table))
    insert = inserter(table, added, all_written)
    for number, (fields, end) in lines:
        line, guarded = separator.join(insert(number, fields)), 0
        if may_run(separator + line):
            # To a spreadsheet, a quotation mark after a space does not hold the field together.
            fields = [
                each.lstrip(" ") if each.lstrip(" ")[:1] == '"' and may_run(each) else each for each in fields
            ]
            safe = list(map(_guarded, fields))
            guarded = sum(map(str.__ne__, safe, fields))
            line = separator.join(safe)
        yield (line or '""' * (not origin)) + end, guarded


def _only_field(field: str, written: Callable[[str], str]) -> str:
    return field if field.lstrip(" ").startswith('"') else written(field)


def _guarded(field: str) -> str:
    if not is_formula_text(text := delimited.unquoted(field)):
        return field
    return f"'{field}" if text == field else field.replace('"', "\"'", 1)


def _needs_mark(origin: Origin, written: bytes) -> bool:
    """Excel reads UTF-8 only after a byte-order mark. Its own plain CSV is known by its line ends."""
    if origin.sheet is not None or origin.encoding != "utf-8":
        return True
    return not written.isascii() and origin.content.isascii() and b"\r\n" in origin.content


def source_records(table: Table) -> Iterator[tuple[int, list[str]]]:
    """All rows of the table's source, with their numbers."""
    if origin := table.origin:
        if origin.sheet is None:
            lines = delimited.written_records(origin.content, origin.separator)
            yield from enumerate(list(map(delimited.unquoted, fields)) for fields, _ in lines)
        else:
            yield from enumerate(Workbook(origin.content).records(origin.sheet))
        return
    unnamed = table.header_row is None
    yield _NAMES, [name or f"column {position}" * unnamed for position, name in enumerate(table.header)]
    step = max(1, _CHUNK_CELLS // max(1, table.width))
    for start in range(0, table.height, step):
        columns = [table.column(position).slice(start, step).to_list() for position in range(table.width)]
        yield from zip(
            table.rows[start : start + step].tolist(), map(list, zip(*columns, strict=True)), strict=True
        )


def inserter(
    table: Table,
    added: Mapping[int, tuple[list[str], Mapping[int, Sequence[Any]]]],
    written: Callable[[Sequence[str]], Sequence[str]] = list,
) -> Callable[[int, list[str]], list[str]]:
    """A function that puts the added cells into a row of the source, beside their columns."""
    header_row = table.header_row if table.origin else _NAMES
    columns = [(at + 1, *each, ("",) * len(each[0])) for at, each in sorted(added.items(), reverse=True)]
    data_rows = set(table.rows.tolist())

    def insert(number: int, fields: list[str]) -> list[str]:
        if number == header_row:
            fields += [""] * (max(added, default=0) + 1 - len(fields))
            for place, names, _, _ in columns:
                fields[place:place] = written(names)
        elif len(fields) > 1 or number in data_rows:  # a blank line or a lone title stays as it is
            for place, _, cells, blank in columns:
                if number in cells:
                    fields += [""] * (place - len(fields))
                    fields[place:place] = written(cells[number])
                elif place <= len(fields):
                    fields[place:place] = blank
        return fields

    return insert
