"""A table again, as CSV or xlsx, with IRI, label, confidence and added facts beside each linked column."""

import csv
import datetime
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.results.facts import Facts
from annotator.text.formulas import quote_cells

_CHUNK_CELLS = 100_000  # held as Python objects at once
# What a spreadsheet shows as it was written. Three decimals may be a group of thousands.
_PLAIN_NUMBER = re.compile(r"(?=.{1,15}\Z)(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.(?![0-9]{3}\Z)[0-9]*[1-9])")
_HUNDREDTHS = [f"{number / 100:g}" for number in range(101)]
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_576, 16_384, 32_767


def to_csv(annotation: Annotation, facts: Facts | None = None) -> bytes:
    """UTF-8. A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.TextIOWrapper(out := io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(text)
    for columns in _chunks(annotation, facts or {}):
        writer.writerows(zip(*map(quote_cells, columns), strict=True))
    text.flush()
    return out.getvalue()


def to_xlsx(annotation: Annotation, facts: Facts | None = None) -> bytes:
    """Plain numbers are numbers, and all else is text, whatever it looks like."""
    import xlsxwriter

    def check(size: int, limit: int, what: str) -> None:
        if size > limit:
            raise AnnotatorError(f"{annotation.table.name}: xlsx holds at most {limit:,} {what}; write csv")

    check(annotation.table.height + 1, _SHEET_ROWS, "rows")
    with xlsxwriter.Workbook(out := io.BytesIO(), {"constant_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes at any time
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        rows = (row for columns in _chunks(annotation, facts or {}) for row in zip(*columns, strict=True))
        for number, row in enumerate(rows):
            check(len(row), _SHEET_COLUMNS, "columns")
            check(max(map(len, row)), _SHEET_TEXT, "characters in a cell")
            for position, cell in enumerate(row):
                _write_cell(sheet, number, position, cell, None if number else bold)
    return out.getvalue()


def _write_cell(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if _PLAIN_NUMBER.fullmatch(text):
        sheet.write_number(row, column, float(text), style)
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, *((style,) if style else ()), text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text, style)


def _chunks(annotation: Annotation, facts: Facts) -> Iterator[list[list[str]]]:
    """The header, then a few rows at a time, each as a list of columns.

    Lists, not Polars expressions: these would cost a small table many times what its cells do.
    """
    table = annotation.table
    links = {column: _Links(cells, facts) for column, cells in cells_by_column(annotation)}
    header = []
    for position, name in enumerate(table.header):
        title = name or f"column {position}"
        header.append(title if table.header_row is None else name)
        if position in links:
            header += [f"{title} {added}" for added in ("IRI", "label", "confidence", *links[position].facts)]
    yield [[name] for name in header]
    step = max(1, _CHUNK_CELLS // max(1, table.width))
    for start in range(0, table.height, step):
        columns = []
        for position in range(table.width):
            columns.append(table.column(position).slice(start, step).to_list())
            if position in links:
                columns += links[position].beside(table.rows[start : start + step].tolist())
        yield columns


def cells_by_column(annotation: Annotation) -> Iterator[tuple[int, pl.DataFrame]]:
    columns, starts, counts = np.unique(
        annotation.cells["column"].to_numpy(), return_index=True, return_counts=True
    )
    for column, start, count in zip(columns.tolist(), starts.tolist(), counts.tolist(), strict=True):
        yield column, annotation.cells.slice(start, count)


class _Links:
    """The columns that go beside one linked column."""

    def __init__(self, cells: pl.DataFrame, facts: Facts) -> None:
        self.cells, self.rows = cells, cells["row"].to_numpy()
        entities = cells["entity"].unique().to_list() if facts else []
        self.facts = {name: values for name, values in facts.items() if any(e in values for e in entities)}

    def beside(self, rows: Sequence[int]) -> list[list[str]]:
        start, stop = np.searchsorted(self.rows, [rows[0], rows[-1] + 1]).tolist()
        part = self.cells.slice(start, stop - start)
        answers = zip(
            *(part[name].to_list() for name in ("row", "entity", "label", "confidence")), strict=True
        )
        linked = {
            row: (iri, label or "", _HUNDREDTHS[round(sure * 100)])
            for row, iri, label, sure in answers
            if iri
        }
        columns = [list(each) for each in zip(*(linked.get(row, ("", "", "")) for row in rows), strict=True)]
        return columns + [[values.get(iri, "") for iri in columns[0]] for values in self.facts.values()]


def guarded_csv(annotation: Annotation, facts: Facts | None = None) -> tuple[bytes, int]:
    """The CSV file, and how many of its cells got an apostrophe."""
    cells = [cell for columns in _chunks(annotation, facts or {}) for column in columns for cell in column]
    return to_csv(annotation, facts), sum(map(str.__ne__, cells, quote_cells(cells)))
