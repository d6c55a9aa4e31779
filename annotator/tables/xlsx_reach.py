"""Which columns and tables the formulas of an xlsx file may read. In doubt, a formula reads all."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator

from annotator.tables.limits import MAX_COLUMNS
from annotator.tables.xlsx import PREFIX, Package, column_number, element

Span = tuple[int, int]  # the first column and the last

_ALL = (0, MAX_COLUMNS)
_FORMULA = re.compile(
    rb"<%b(f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula)(\s[^<>]*)?(?<!/)>([^<]+)"
    % PREFIX
)
_ROW_NUMBER = re.compile(rb"""('[^']*'|"[^"]*")|(\b[A-Z]{1,3}\$?)\d+(?![\w.!(\[])""")
_PRINTING = re.compile(rb"_xlnm\.(?:Print_|_Filter)")
_RULES = (b"conditionalFormatting", b"dataValidation")
_TEXT = r'"(?:[^"]|"")*"'
_SHEET = r"'(?:[^']|'')+'"
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*\])*\]"
_CELL, _COLUMN, _ROW = r"\$?[A-Z]{1,3}\$?\d+", r"\$?[A-Z]{1,3}", r"\$?\d+"
_AREA = rf"(?:{_CELL}(?::{_CELL})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])"
_TOKEN = re.compile(
    rf"(?P<text>{_TEXT})|(?:(?P<sheets>(?:{_SHEET}|(?:\[\d+\])?[\w.]+)(?::(?:{_SHEET}|[\w.]+))?)?(?P<mark>!))?"
    rf"(?P<area>{_AREA})|(?P<name>[\w.\\]*)(?P<part>{_BRACKETS})|(?P<word>[\w.\\]+\(?)|{_SHEET}|(?P<colon>:)",
    re.IGNORECASE,
)
# The sheet may be computed, but the cells are spelt out.
_PLAIN_INDIRECT = re.compile(
    rf'INDIRECT\((?:(?:{_TEXT}|[^()",])*&\s*(?="[^"]*!))?"(?:[^"]*!)?({_AREA})"\s*\)', re.IGNORECASE
)
_NAMES_A_COLUMN = re.compile(r"\[[^#\[\]@]|\[@[^\]]")


class Reach:
    """Rows are not told apart, since the user may sort them."""

    def __init__(self, package: Package) -> None:
        sheets = package.sheets()
        self._sheets = [name.casefold() for name in sheets]
        self._spans: dict[str, set[Span]] = defaultdict(set)
        self._whole_tables: set[str] = set()  # "" stands for the table that a formula is in
        owners = {path: name.casefold() for name, path in sheets.items()}
        owners |= {
            table: owners[path] for path in sheets.values() for table in package.of_kind(path, "table")
        }
        for path, content in package.parts.items():
            if path.endswith(".xml") and "sharedStrings" not in path:
                for formula, shift in set(_formulas(content)):
                    self._read(formula, owners.get(path), shift)

    def touches(self, sheet: str, columns: range) -> bool:
        return any(
            first < columns.stop and last >= columns.start for first, last in self._spans[sheet.casefold()]
        )

    def reads_all_of(self, table: str) -> bool:
        return not self._whole_tables.isdisjoint({"", table.casefold()})

    def _read(self, formula: str, home: str | None, shift: int) -> None:
        """`shift` is how far to the right the formula is also used."""
        areas: list[tuple[list[str], Span]] = []
        words, has_colon = [], False
        for token in _TOKEN.finditer(formula):
            if area := token["area"]:
                areas.append((self._named(token["sheets"], home), _span(area, shift)))
            elif token["part"] and not _NAMES_A_COLUMN.search(token["part"]):
                self._whole_tables.add(token["name"].casefold())
            words.append((token["word"] or "").casefold())
            has_colon |= bool(token["colon"])
        names = {word for word in words if word[:1].isalpha() and not word.endswith("(")} - {"true", "false"}
        self._whole_tables |= names
        spelt = _PLAIN_INDIRECT.findall(formula)
        if words.count("indirect(") > len(spelt):
            areas.append((self._sheets, _ALL))
        areas += [(self._sheets, _span(area, 0)) for area in spelt]
        if "offset(" in words or has_colon:  # the range is computed, from areas or from names
            sheets = [sheet for named, _ in areas for sheet in named]
            areas.append((sheets if sheets and not names and "[" not in formula else self._sheets, _ALL))
        # These read their last range as wide as their first.
        is_resized = not {"sumif(", "averageif(", "lookup("}.isdisjoint(words)
        width = max((last - first for _, (first, last) in areas), default=0) if is_resized else 0
        for sheets, (first, last) in areas:
            for sheet in sheets:
                self._spans[sheet].add((first, max(last, first + width)))

    def _named(self, sheets: str | None, home: str | None) -> list[str]:
        if not sheets:
            return [home] if home else self._sheets
        ends = [end.strip("'") for end in sheets.replace("''", "\0").casefold().split(":")]
        places = [at for at, name in enumerate(self._sheets) if name.replace("'", "\0") in ends]
        return self._sheets[min(places) : max(places) + 1] if places else []


def _formulas(content: bytes) -> Iterator[tuple[str, int]]:
    """Each formula, and how far to the right of its own cell it is used too."""
    found = {(*each[:2], _ROW_NUMBER.sub(rb"\1\2", each[2])): each for each in _FORMULA.findall(content)}
    for tag, attributes, text in found.values():  # of a formula that is filled down, one row will do
        if tag == b"definedName":  # its relative columns count from whichever cell uses it
            yield from [(_decoded(text), MAX_COLUMNS)] * (not _PRINTING.search(attributes))
        elif filled := re.search(rb"""\bref=["']([^"']+)""", attributes):
            first, last = _span(filled[1].decode(), 0)
            yield from ((_decoded(text), last - first), (filled[1].decode(), 0))
        elif tag not in (b"formula", b"formula1", b"formula2") or b"sqref" not in content:
            yield _decoded(text), 0
    for rule in (each for tag in _RULES if tag in content for each in element(tag).finditer(content)):
        cells = re.search(rb"""sqref(?:=["']|>)([^"'<]+)""", rule[0])
        first, last = _span(cells[1].decode() if cells else "A", 0)
        for *_, text in _FORMULA.findall(rule[0]):
            if (
                b"INDIRECT" not in text or rule[0].find(b"dataValidation") < 0
            ):  # a list's choices are no value
                yield _decoded(text), last - first
    for source in element(b"worksheetSource").finditer(content) if b"worksheetSource" in content else ():
        said = {name: _decoded(value) for name, value in re.findall(rb'(\w+)="([^"]*)"', source[2])}
        if b"ref" in said:
            yield "'{}'!{}".format(said.get(b"sheet", "").replace("'", "''"), said[b"ref"]), 0


def _decoded(text: bytes) -> str:
    return html.unescape(text.decode(errors="replace"))


def _span(area: str, shift: int) -> Span:
    ends = [
        (column_number(letters.encode()), not fixed)
        for fixed, letters in re.findall(r"(\$?)([A-Z]+)", area.upper())
    ]
    if not ends:
        return _ALL
    first = 0 if shift == MAX_COLUMNS and any(moves for _, moves in ends) else min(ends)[0]
    return first, max(column + shift * moves for column, moves in ends)
