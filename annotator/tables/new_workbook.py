"""Rows of values to an xlsx file."""

import datetime
import io
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Any

from annotator.errors import AnnotatorError
from annotator.tables.limits import MAX_COLUMNS
from annotator.tables.number_formats import as_text
from annotator.tables.other_workbooks import SheetFormats
from annotator.tables.sheet_numbers import Number

_MOST_ROWS, _LONGEST_TEXT = 1_048_576, 32_767
_DATE_FORMATS: dict[type, str] = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def check_text(text: str, name: str) -> None:
    _check(len(text), _LONGEST_TEXT, "characters in a cell", name)


def _check(size: int, limit: int, what: str, name: str) -> None:
    if size > limit:
        raise AnnotatorError(f"{name}: xlsx holds at most {limit:,} {what}; write csv")


def new_workbook(
    sheets: Mapping[str, tuple[Iterable[Iterable[Any]], SheetFormats]],
    name: str,
    header_row: int | None = None,
) -> bytes:
    """Text is written as text, whatever it looks like. Errors speak of `name`."""
    import xlsxwriter

    streamed = not any(formats.merged or formats.hidden_rows for _, formats in sheets.values())
    with xlsxwriter.Workbook(out := io.BytesIO(), {"constant_memory": streamed}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes at any time
        bold = book.add_format({"bold": True})
        style_of = cache(lambda code: code and book.add_format({"num_format": code}))
        for title, (rows, formats) in sheets.items():
            sheet = book.add_worksheet(title)
            if header_row is not None:
                sheet.freeze_panes(header_row + 1, 0)
            _hide(sheet, formats)
            for first, last in formats.merged:
                sheet.merge_range(*first, *last, "")
            for number, row in enumerate(rows):
                _check(number + 1, _MOST_ROWS, "rows", name)
                for position, value in enumerate(row):
                    _check(position + 1, MAX_COLUMNS, "columns", name)
                    if isinstance(value, str):
                        check_text(value, name)
                    code = formats.codes.get((number, position)) or _DATE_FORMATS.get(type(value))
                    if isinstance(value, Number):
                        value, code = value
                    _write(sheet, number, position, value, bold if number == header_row else style_of(code))
        for sheet in [sheet for sheet in book.worksheets() if not sheet.hidden][:1]:
            sheet.activate()  # else the first is shown, hidden or not
    return out.getvalue()


def _hide(sheet: Any, formats: SheetFormats) -> None:
    if formats.is_hidden:
        sheet.hide()
    for row in chain(*formats.hidden_rows):
        sheet.set_row(row, options={"hidden": True})
    for column in chain(*formats.hidden_columns):
        sheet.set_column(column, column, options={"hidden": True})


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, float | int | datetime.date | datetime.time | datetime.timedelta):
        sheet.write(row, column, value, style)
    elif not isinstance(value, str):  # an error, such as #DIV/0!
        sheet.write_formula(row, column, as_text(value), style, as_text(value))
    elif value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, *((style,) if style else ()), value[0], value[1], value[2:])
    elif value:
        sheet.write_string(row, column, value, style)
