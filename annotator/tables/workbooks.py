"""Spreadsheets to tables, one for each sheet."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables.layout import from_records
from annotator.tables.limits import check_shape
from annotator.tables.reading import Reading
from annotator.tables.table import Table

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_WIDE_SHEET = re.compile(rb'<dimension ref="[A-Z]+\d+:[A-Z]{2,}\d{5,}"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _PARTS.isdisjoint(archive.namelist())


def check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray value in a far corner would exhaust memory."""
    for part in archive.namelist():
        with archive.open(part) as stream:
            if not _WIDE_SHEET.search(stream.read(4096)):
                continue
        height = width = 0
        for cell in _FILLED_CELL.finditer(archive.read(part)):
            column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(cell[1])))
            height, width = max(height, int(cell[2])), max(width, column)
        check_shape(height, width)


def from_workbook(data: bytes, name: str, reading: Reading) -> list[Table]:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        found = [from_records(sheet, _records(book, sheet), reading) for sheet in book.sheet_names]
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"is no readable workbook ({cause})") from None
    sheets = [table for table in found if table]
    tables = [table for table in sheets if len(table.cells) > 1] or sheets  # a line or two is a cover note
    return [replace(table, name=f"{name}#{table.name}" if len(tables) > 1 else name) for table in tables]


def _records(book: "ExcelReader", name: str) -> Iterator[tuple[str, ...]]:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return iter(())
    check_shape(sheet.height, sheet.width)
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = [_text(*both) for both in zip(sheet.to_polars(), numbers, strict=True)]
    margin = ("",) * sheet.available_columns()[0].absolute_index
    return (margin + row for row in pl.DataFrame(columns).iter_rows())


def _text(text: pl.Series, number: pl.Series) -> pl.Series:
    """fastexcel rounds to nine decimals, gives every date a time and every time a date."""
    text, number = text.cast(pl.String), number.cast(pl.Float64)
    tiny = ((number.abs() < 1e-4) & (number != 0)).fill_null(False)
    text = number.cast(pl.String).zip_with(tiny, text).alias(text.name).fill_null("")
    return text.str.strip_suffix(" 00:00:00").str.strip_prefix("1899-12-31 ")
