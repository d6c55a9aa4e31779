"""What calamine does not tell of ods, xls and xlsb files: formats, and merged, hidden and far cells."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from annotator.errors import AnnotatorError
from annotator.tables.limits import check_shape

Place = tuple[int, int]  # row, column

PROTECTED = "is protected by a password; save a copy without one"

_TABLE, _STYLE, _NUMBER, _OFFICE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "style", "datastyle", "office")
)
_DATE_PARTS = {"day": "d", "month": "m", "year": "yy", "hours": "h", "minutes": "m", "seconds": "s"}
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim


@dataclass
class SheetFormats:
    codes: dict[Place, str] = field(default_factory=dict)  # number formats, in Excel's notation
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # where calamine gives none
    is_hidden: bool = False
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


def read_formats(data: bytes) -> dict[str, SheetFormats]:
    """By sheet. Refuses a sheet whose few cells would be loaded as a huge rectangle."""
    if not data.startswith(b"PK"):
        return _of_xls(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _of_ods(archive)
        for part in archive.infolist():
            if part.filename.startswith("xl/worksheets/sheet"):
                with archive.open(part) as stream:
                    if extent := _XLSB_EXTENT.search(stream.read(1000)):
                        _, bottom, _, right = struct.unpack("<4I", extent[1])
                        check_shape(bottom + 1, right + 1, part.file_size // 10)
    return {}


def _of_xls(data: bytes) -> dict[str, SheetFormats]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # xlrd lets all kinds through; calamine reads the values, or names the cause
        # A protected xlsx file lies in a container like that of xls.
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data:
            raise AnnotatorError(PROTECTED) from None
        return {}
    codes = [getattr(book.format_map.get(style.format_key), "format_str", None) for style in book.xf_list]
    found = {}
    for sheet in book.sheets():
        kinds = (
            (row, at, kind) for row in range(sheet.nrows) for at, kind in enumerate(sheet.row_types(row))
        )
        numbers = ((row, at) for row, at, kind in kinds if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE))
        found[sheet.name] = SheetFormats(
            {at: code for at in numbers if (code := codes[sheet.cell_xf_index(*at)])},
            hidden_rows=[range(at, at + 1) for at, row in sheet.rowinfo_map.items() if row.hidden],
            hidden_columns=[range(at, at + 1) for at, column in sheet.colinfo_map.items() if column.hidden],
        )
    return found


def _of_ods(archive: zipfile.ZipFile) -> dict[str, SheetFormats]:
    parts = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
    notations: dict[str | None, str] = {}
    styles: dict[str | None, str | None] = {}
    found: dict[str, SheetFormats] = {}
    for root in (_without_cell_texts(archive, name) for name in parts):
        for each in root.iterfind("*/*"):
            if each.tag.startswith(_NUMBER):
                notations[each.get(_STYLE + "name")] = "".join(map(_notation, each))
                for case in each.findall(_STYLE + "map")[:1]:  # the format of positive numbers
                    notations[each.get(_STYLE + "name")] = notations.get(
                        case.get(_STYLE + "apply-style-name"), ""
                    )
            elif each.tag == _STYLE + "style":
                styles[each.get(_STYLE + "name")] = each.get(_STYLE + "data-style-name")
        codes = {name: notations[used] for name, used in styles.items() if notations.get(used)}
        found |= {
            sheet.get(_TABLE + "name", ""): _of_sheet(sheet, codes) for sheet in root.iter(_TABLE + "table")
        }
    return found


def _without_cell_texts(archive: zipfile.ZipFile, part: str) -> Element:
    with archive.open(part) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == _TABLE + "table-cell":
                del element[:]
    return element  # the root ends last


def _notation(part: Element) -> str:
    kind = part.tag.removeprefix(_NUMBER)
    if kind == "number":
        if (decimals := part.get(_NUMBER + "decimal-places")) is None:
            return "General"
        whole = "#,##" * (part.get(_NUMBER + "grouping") == "true")
        whole += "0" * min(int(part.get(_NUMBER + "min-integer-digits", 1)), 30) or "#"
        return f"{whole}.{'0' * min(int(decimals), 30)}".rstrip(".")
    if kind in _DATE_PARTS:
        letters = _DATE_PARTS[kind] * (2 if part.get(_NUMBER + "style") == "long" else 1)
        return letters + "mm" * (part.get(_NUMBER + "textual") == "true")
    if kind in ("text", "currency-symbol") and (text := part.text):
        return text if text.strip() in ("%", ":", "/", "-", "") else '"' + text.replace('"', "") + '"'
    return "AM/PM" * (kind == "am-pm")


def _runs(elements: Iterator[Element], of: str) -> Iterator[tuple[range, Element]]:
    """Each element with the rows or columns that it stands for."""
    start = 0
    for element in elements:
        stop = start + int(element.get(f"{_TABLE}number-{of}-repeated", 1))
        yield range(start, stop), element
        start = stop


def _hidden(sheet: Element, kind: str, used: int) -> list[range]:
    runs = _runs(sheet.iter(f"{_TABLE}table-{kind}"), f"{kind}s")
    hidden = (run for run, each in runs if each.get(_TABLE + "visibility", "visible") != "visible")
    return [range(run.start, min(run.stop, used)) for run in hidden]


def _of_sheet(sheet: Element, codes: dict[str | None, str]) -> SheetFormats:
    filled = [
        (rows, columns, cell)
        for rows, row in _runs(sheet.iter(_TABLE + "table-row"), "rows")
        for columns, cell in _runs(iter(row), "columns")
        if cell.get(_OFFICE + "value-type")
    ]
    height = max((rows.stop for rows, _, _ in filled), default=0)
    width = max((columns.stop for _, columns, _ in filled), default=0)
    check_shape(height, width, len(filled))
    defaults = [
        column.get(_TABLE + "default-cell-style-name")
        for columns, column in _runs(sheet.iter(_TABLE + "table-column"), "columns")
        for _ in range(columns.start, min(columns.stop, width))
    ]
    defaults += [None] * (width - len(defaults))
    formats = SheetFormats(
        hidden_rows=_hidden(sheet, "row", height), hidden_columns=_hidden(sheet, "column", width)
    )
    for rows, columns, cell in filled:
        spans = [int(cell.get(f"{_TABLE}number-{of}-spanned", 1)) - 1 for of in ("rows", "columns")]
        if any(spans):
            formats.merged.append(((rows[0], columns[0]), (rows[0] + spans[0], columns[0] + spans[1])))
        if cell.get(_OFFICE + "value-type") in ("float", "percentage", "currency", "date"):
            for row, column in product(rows, columns):
                if code := codes.get(cell.get(_TABLE + "style-name", defaults[column])):
                    formats.codes[row, column] = code
    return formats
