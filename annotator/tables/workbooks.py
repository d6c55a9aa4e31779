"""Spreadsheets to tables, one for each sheet."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from annotator.errors import AnnotatorError
from annotator.tables import xlsx
from annotator.tables.layout import NoSuchRow, from_records
from annotator.tables.limits import check_shape
from annotator.tables.number_formats import as_text, formatter
from annotator.tables.other_workbooks import SheetFormats, read_formats
from annotator.tables.reading import Reading
from annotator.tables.table import Origin, Table

_PARTS = {xlsx.WORKBOOK, "xl/workbook.bin", "content.xml"}


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _PARTS.isdisjoint(archive.namelist())


def is_xlsx(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return xlsx.WORKBOOK in archive.namelist()


@contextmanager
def _readable() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except CalamineError as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"is no readable workbook ({cause})") from None


class Workbook:
    def __init__(self, data: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.strays: dict[str, list[str]] = {}
        self._sheets: dict[str, bytes] = {}
        self._formatters = {}
        self._formats: dict[str, SheetFormats] = defaultdict(SheetFormats)
        if is_xlsx(data):
            package = xlsx.Package(data)
            package.check_texts()
            self._formatters = package.formatters()
            for name, path in package.sheets().items():
                self._sheets[name] = package.parts.get(path, b"")
                package.parts[path], self.strays[name] = xlsx.without_strays(self._sheets[name])
            data = package.zipped(zipfile.ZIP_STORED) if any(self.strays.values()) else data
        else:
            self._formats.update(read_formats(data))
        with _readable():
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.names = [each.name for each in sheets]
        self.hidden = [each.name for each in sheets if each.visible != SheetVisibleEnum.Visible]

    def values(self, name: str) -> tuple[list[list[Any]], SheetFormats]:
        """The sheet's rows, from its top left corner."""
        from python_calamine import MergedCellsNotSupported

        with _readable():
            try:
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merged = (
                    self._book.get_sheet_by_name(name, load_merged_cells=False),
                    self._formats[name].merged,
                )
        if sheet.end:
            check_shape(sheet.end[0] + 1, sheet.end[1] + 1, sheet.height * sheet.width)
        return sheet.to_python(skip_empty_area=False, preserve_errors=True), replace(
            self._formats[name], merged=merged, is_hidden=name in self.hidden
        )

    def records(self, name: str) -> Iterator[list[str]]:
        """Each row as the sheet shows it. A cell that is merged over several rows holds for each of them."""
        rows, formats = self.values(name)
        styled = xlsx.styled_cells(self._sheets.get(name, b""), set(self._formatters))
        for row, column, show in chain(
            ((row, column, self._formatters[style]) for row, column, style in styled),
            ((*place, show) for place, code in formats.codes.items() if (show := formatter(code))),
        ):
            with suppress(IndexError):  # an empty cell beyond the last value
                rows[row][column] = show(rows[row][column])
        for (top, left), (bottom, right) in formats.merged:
            if rows and left < len(rows[0]):
                for below in rows[top + 1 : bottom + 1]:
                    if any(cell != "" for cell in below[:left] + below[right + 1 :]):
                        below[left] = rows[top][left]
        return ([cell if type(cell) is str else as_text(cell) for cell in row] for row in rows)


def from_workbook(data: bytes, name: str, reading: Reading) -> list[Table]:
    book = Workbook(data)
    left_out = [] if reading.hidden_sheets else book.hidden
    sheets, headless = [], []
    for sheet in book.names:
        try:
            if table := from_records(sheet, book.records(sheet), Reading() if sheet in left_out else reading):
                sheets.append(table)
        except NoSuchRow:
            headless.append(sheet)
    # A line or two is a cover note. Hidden sheets count here, so that asking for them renames no table.
    found = [table for table in sheets if len(table.cells) > 1]
    shown = [table for table in sheets if table.name not in left_out]
    tables = [table for table in shown if table in found] or shown
    omitted = _listing(
        "hidden sheets are kept in the workbook, hidden and not annotated: {}; else give --hidden-sheets",
        [table.name for table in sheets if table not in shown],
    ) + _listing(
        f"row {reading.header_row}, counted from 0, is blank, so these sheets are skipped: {{}}", headless
    )
    if omitted and not tables:
        raise AnnotatorError(omitted[-1])
    return [
        replace(
            table,
            name=f"{name}#{table.name}" if max(len(found), len(tables)) > 1 else name,
            origin=Origin(data, name, table.name),
            notes=table.notes
            + _listing("cells far from the table are not annotated: {}", book.strays.get(table.name, []))
            + (omitted if table is tables[0] else ()),
        )
        for table in tables
    ]


def _listing(note: str, items: list[str]) -> tuple[str, ...]:
    return (note.format(", ".join(items)),) if items else ()
