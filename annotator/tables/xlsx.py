"""What calamine does not tell of an xlsx file: where its cells lie, and their number formats.

Parts are searched as bytes, not parsed and written again, so that whatever is not changed stays as it was.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree

from annotator.tables.limits import MAX_BYTES, check_bytes, check_shape
from annotator.tables.number_formats import formatter

WORKBOOK = "xl/workbook.xml"
PREFIX = rb"(?:\w+:)?"
ROW = re.compile(rb"<(%b)row\b([^<>]*?)(?:/>|>(.*?)(?:</\1row>|\Z))" % PREFIX, re.DOTALL)
CELL = re.compile(rb"<(%b)c\b([^<>]*?)(?:/>|>(.*?)(?:</\1c>|\Z))" % PREFIX, re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\br=["'](\d+)""")
_COLUMN_LETTERS = re.compile(rb"""r=["']([A-Z]+)\d""")
STYLE = re.compile(rb"""\bs=["'](\d+)""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<%bv>(\d+)""" % PREFIX)
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_FAR_ROWS, _FAR_COLUMNS, _MOST_STRAYS = 1000, 50, 20


class Package:
    """The parts of an xlsx file, by path."""

    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that this one refers to, by the id of the reference."""
        if (listing := self.parts.get(relations_of(part))) is None:
            return {}
        folder = f"/{posixpath.dirname(part)}"
        return {
            each.get("Id", ""): (
                each.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/"),
            )
            for each in ElementTree.fromstring(listing)
        }

    def of_kind(self, part: str, wanted: str) -> list[str]:
        return [path for kind, path in self.related(part).values() if kind == wanted and path in self.parts]

    def sheets(self) -> dict[str, str]:
        """The path of each sheet, by its name, in the workbook's order."""
        related = self.related(WORKBOOK)
        return {
            sheet.get("name", ""): related.get(reference, ("", ""))[1]
            for sheet in ElementTree.fromstring(self.parts[WORKBOOK]).iterfind("{*}sheets/*")
            for attribute, reference in sheet.items()
            if attribute.endswith("}id")
        }

    def formatters(self) -> dict[bytes, Callable[[Any], str]]:
        """By style, for the styles whose number format changes what a value says."""
        found = {}
        for path in self.of_kind(WORKBOOK, "styles"):
            root = ElementTree.fromstring(self.parts[path])
            codes = {each.get("numFmtId"): each.get("formatCode") for each in root.iterfind("{*}numFmts/*")}
            for number, style in enumerate(root.iterfind("{*}cellXfs/*")):
                used = style.get("numFmtId", "")
                if show := formatter(codes.get(used) or _BUILT_IN.get(used, "")):
                    found[b"%d" % number] = show
        return found

    def _used_texts(self) -> list[int]:
        """For each cell that holds a shared text, the number of that text."""
        sheets = (self.parts.get(path, b"") for path in self.sheets().values())
        return [int(number) for sheet in sheets for number in _SHARED_TEXT.findall(sheet)]

    def check_texts(self) -> None:
        """A shared text is loaded once for each cell that holds it."""
        for path in self.of_kind(WORKBOOK, "sharedStrings"):
            lengths = list(map(len, re.split(rb"<%bsi\b" % PREFIX, self.parts[path])[1:]))
            if max(lengths, default=0) * sum(map(len, self.parts.values())) / 20 > MAX_BYTES:
                check_bytes(sum(lengths[number] for number in self._used_texts() if number < len(lengths)))

    def zipped(self, compression: int = zipfile.ZIP_DEFLATED) -> bytes:
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name, content in self.parts.items():
                archive.writestr(zipfile.ZipInfo(name), content, compression, 3)  # without a date
        return out.getvalue()


def element(name: bytes, holding: bytes = b"") -> re.Pattern[bytes]:
    """Elements of this name, with their content. `holding` must occur among their attributes."""
    return re.compile(
        rb"<(%b)%b(?=[\s/>])(?=[^>]*%b)([^>]*?)(?:/>|>(.*?)</\1%b>)" % (PREFIX, name, holding, name),
        re.DOTALL,
    )


def relations_of(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")


@cache
def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


@cache
def column_letters(number: int) -> bytes:
    return (column_letters(number // 26 - 1) if number >= 26 else b"") + b"%c" % (65 + number % 26)


def rows(sheet: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Counted from 0. A row or cell that does not state its place follows the one before it."""
    number = -1
    for row in ROW.finditer(sheet):
        number = int(stated[1]) - 1 if (stated := _ROW_NUMBER.search(row[2])) else number + 1
        yield number, row


def cells(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = -1
    for cell in CELL.finditer(row.string, *row.span(3)) if row[3] else ():
        column = column_number(stated[1]) if (stated := _COLUMN_LETTERS.search(cell[2])) else column + 1
        yield column, cell


def columns(sheet: bytes) -> list[int]:
    """The columns that cells name as theirs, in order."""
    return sorted(map(column_number, set(_COLUMN_LETTERS.findall(sheet)))) or [0]


def styled_cells(sheet: bytes, styles: set[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """The row, column and style of each cell in one of these styles."""
    wanted = re.compile(rb"""s=["'](%b)["']""" % b"|".join(styles))
    if styles and wanted.search(sheet):
        for number, row in rows(sheet):
            for column, cell in cells(row):
                if style := wanted.search(cell[2]):
                    yield number, column, style[1]


def without_strays(sheet: bytes) -> tuple[bytes, list[str]]:
    """The sheet without the few cells that lie far from the others, and their addresses.

    A sheet is loaded as a full rectangle, so one value in a far corner would exhaust memory.
    """
    numbers = sorted(map(int, _ROW_NUMBER.findall(sheet))) or [0]
    used = columns(sheet)
    beyond = re.search(rb"""r=["'][A-Z]+\d{%d}""" % (len(str(numbers[-1])) + 1), sheet)
    dense = not beyond and numbers[-1] * (used[-1] + 1) < len(sheet)
    if dense and _near(numbers, _FAR_ROWS) == numbers[-1] and _near(used, _FAR_COLUMNS) == used[-1]:
        return sheet, []
    filled = [
        (number, column, cell.span()) for number, row in rows(sheet) for column, cell in cells(row) if cell[3]
    ]
    if not filled:
        return sheet, []
    height = _near(sorted({cell[0] for cell in filled}), _FAR_ROWS)
    width = _near(sorted({cell[1] for cell in filled}), _FAR_COLUMNS)
    strays = [cell for cell in filled if cell[0] > height or cell[1] > width]
    if len(strays) > _MOST_STRAYS or 2 * len(strays) > len(filled):
        height, width, strays = max(cell[0] for cell in filled), max(cell[1] for cell in filled), []
    check_shape(height + 1, width + 1, len(filled))
    edges = [0, *(edge for *_, span in strays for edge in span), len(sheet)]
    kept = b"".join(sheet[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
    return kept, [f"{column_letters(column).decode()}{row + 1}" for row, column, _ in strays]


def _near(places: list[int], far: int) -> int:
    """The last place before the first wide gap."""
    return next((place for place, following in pairwise(places) if following - place > far), places[-1])
