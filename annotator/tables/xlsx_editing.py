"""Adding columns to the user's own xlsx file.

No cell moves, so formulas, charts and formats need no mending.
"""

import html
import itertools
import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from annotator.tables import xlsx
from annotator.tables.limits import MAX_COLUMNS
from annotator.tables.sheet_numbers import Number
from annotator.tables.xlsx import PREFIX, WORKBOOK, Package, column_letters, column_number, element
from annotator.tables.xlsx_reach import Reach

Value = str | Number

_TYPES = "[Content_Types].xml"
_RANGE = rb"""ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']"""
_SORTED = rb"<%b(?:table|autoFilter|sortState)\s[^>]*?\b%b" % (PREFIX, _RANGE)
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SHEET_TYPE = b"application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ADDED_WIDTH = 24  # characters


def _escaped(text: str) -> bytes:
    return html.escape(_NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)).encode()


def add_columns(
    package: Package,
    sheet: str,
    width: int,
    header_row: int | None,
    added: Mapping[int, Sequence[Value]],
    reach: Reach,
) -> bool:
    """Write each row's values into the first free columns after the table's `width`.

    Returns False, and writes nothing, if they would be hidden there or could change a formula's value.
    """
    path = package.sheets()[sheet]
    content, count = package.parts[path], max(map(len, added.values()), default=0)
    start = _first_free(content, width, count, added)
    columns = range(start, start + count)
    tables = [
        table
        for table in package.of_kind(path, "table")
        if (area := re.search(_RANGE, package.parts[table]))
        if column_number(area[3]) == start - 1 and int(area[2]) - 1 == header_row
    ]
    if columns.stop > MAX_COLUMNS or reach.touches(sheet, columns) or _hides(content, columns):
        return False
    if not all(_may_grow(package.parts[table], reach) for table in tables):
        return False
    pieces, done = [], 0
    for number, row in xlsx.rows(content):
        if number in added:
            pieces += [
                content[done : row.start()],
                _row(row, number, start, added[number], number == header_row),
            ]
            done = row.end()
    content = b"".join([*pieces, content[done:]])

    def covering(found: re.Match[bytes]) -> bytes:
        return _widened(found[0], max(start + count - 1, column_number(found[3])))

    def with_added(found: re.Match[bytes]) -> bytes:
        """Sorting a filtered range must move the links with their rows."""
        return _widened(found[0], start + count - 1) if column_number(found[3]) == start - 1 else found[0]

    content = re.sub(rb"dimension " + _RANGE, covering, content, count=1)
    package.parts[path] = _with_widths(re.sub(_SORTED, with_added, content), start, count)
    for table in tables:
        names = [str(name) for name in added[header_row or 0]]
        package.parts[table] = _with_names(re.sub(_SORTED, with_added, package.parts[table]), names)
    return True


def add_sheet(package: Package, after: str, rows: Mapping[int, Sequence[Value]]) -> str:
    """A last sheet, so that no range of sheets takes it in. Returns its title, made from that of `after`."""
    sheets, listing = package.sheets(), xlsx.relations_of(WORKBOOK)
    taken = {name.casefold() for name in (*sheets, *package.parts, *package.related(WORKBOOK))}

    def unused(pattern: str) -> str:
        names = (pattern.replace("\0", str(number or "")) for number in itertools.count())
        return next(name for name in names if name.casefold() not in taken)

    title, path, reference = map(unused, (f"{after[:22]} links\0", "xl/worksheets/links\0.xml", "links\0"))
    book = package.parts[WORKBOOK]
    main = ElementTree.fromstring(book).tag[1:].partition("}")[0].encode()
    kind = next(
        each.get("Type", "").encode()
        for each in ElementTree.fromstring(package.parts[listing])
        if each.get("Type", "").endswith("/worksheet")
    )
    cells = b"".join(b'<row r="%d">%b</row>' % (at + 1, _cells(at, 0, rows[at])) for at in sorted(rows))
    sheet = b'<worksheet xmlns="%b"><sheetData>%b</sheetData></worksheet>' % (main, cells)
    package.parts[path] = _DECLARATION + _with_widths(sheet, 0, max(map(len, rows.values())))
    number = max(map(int, re.findall(rb"""sheetId=["'](\d+)""", book)), default=0) + 1
    entries = {
        WORKBOOK: (
            b"sheets",
            b'sheet name="%b" sheetId="%d" xmlns:r="%b" r:id="%b"'
            % (_escaped(title), number, kind.removesuffix(b"/worksheet"), reference.encode()),
        ),
        listing: (
            b"Relationships",
            b'Relationship Id="%b" Type="%b" Target="%b"' % (reference.encode(), kind, path[3:].encode()),
        ),
        _TYPES: (b"Types", b'Override PartName="/%b" ContentType="%b"' % (path.encode(), _SHEET_TYPE)),
    }
    for part, (parent, entry) in entries.items():
        before, prefix, rest = re.split(rb"</(%b)%b>" % (PREFIX, parent), package.parts[part], maxsplit=1)
        package.parts[part] = b"%b<%b%b/></%b%b>%b" % (before, prefix, entry, prefix, parent, rest)
    return title


def _hides(content: bytes, columns: range) -> bool:
    for found in element(b"col", rb"""hidden=["'][1t]""").finditer(content.partition(b"sheetData")[0]):
        ends = dict(re.findall(rb"""\b(min|max)=["'](\d+)""", found[2]))
        if int(ends[b"min"]) <= columns.stop and int(ends[b"max"]) > columns.start:
            return True
    return False


def _may_grow(table: bytes, reach: Reach) -> bool:
    """A query fills its table's columns, and a formula may read all that a table has."""
    about = ElementTree.fromstring(table)
    return about.get("tableType", "worksheet") == "worksheet" and not reach.reads_all_of(
        about.get("displayName", "")
    )


def _widened(reference: bytes, last: int) -> bytes:
    return re.sub(rb""":[A-Z]+(?=\d+["']$)""", b":" + column_letters(last), reference)


def _first_free(content: bytes, width: int, count: int, added: Mapping[int, object]) -> int:
    taken: set[int] = set()
    for left, top, right, bottom in re.findall(rb"mergeCell " + _RANGE, content):
        if column_number(right) >= width and any(row in added for row in range(int(top) - 1, int(bottom))):
            taken.update(range(column_number(left), column_number(right) + 1))
    if xlsx.columns(content)[-1] >= width:
        for number, row in xlsx.rows(content):
            if number in added:
                taken.update(column for column, cell in xlsx.cells(row) if cell[3])
    while not taken.isdisjoint(range(width, width + count)):
        width += 1
    return width


def _row(row: re.Match[bytes], number: int, start: int, values: Sequence[Value], is_header: bool) -> bytes:
    prefix, old = row[1], list(xlsx.cells(row))
    before = [cell for column, cell in old if column < start]
    after = [cell[0] for column, cell in old if column >= start + len(values)]
    style = xlsx.STYLE.search(before[-1][2]) if is_header and before else None
    written = _cells(number, start, values, b' s="%b"' % style[1] if style else b"")
    written = re.sub(rb"</?", rb"\g<0>" + prefix, written) if prefix else written
    attributes = re.sub(rb"""\sspans=["'][^"']*["']""", b"", row[2])
    inside = b"".join([*(cell[0] for cell in before), written, *after])
    return b"<%brow%b>%b</%brow>" % (prefix, attributes, inside, prefix)


def _cells(row: int, start: int, values: Sequence[Value], style: bytes = b"") -> bytes:
    cells = []
    for column, value in enumerate(values, start):
        place = b'c r="%b%d"%b' % (column_letters(column), row + 1, style)
        if isinstance(value, Number):
            cells.append(b"<%b><v>%.15g</v></c>" % (place, value.value))
        elif value:
            text = _escaped(value)
            cells.append(b'<%b t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>' % (place, text))
    return b"".join(cells)


def _with_widths(content: bytes, start: int, count: int) -> bytes:
    """Widen the added columns, unless the user has set theirs."""
    if not (data := re.search(rb"<(%b)sheetData\b" % PREFIX, content)):
        return content
    top, prefix = content[: data.start()], data[1]
    if any(int(last) > start for last in re.findall(rb"""\bmax=["'](\d+)""", top)):
        return content
    widths = b'<%bcol min="%d" max="%d" width="%d" customWidth="1"/>' % (
        prefix,
        start + 1,
        start + count,
        _ADDED_WIDTH,
    )
    end = b"</%bcols>" % prefix
    top = top.replace(end, widths + end) if end in top else b"%b<%bcols>%b%b" % (top, prefix, widths, end)
    return top + content[data.start() :]


def _with_names(table: bytes, names: Sequence[str]) -> bytes:
    def extended(found: re.Match[bytes]) -> bytes:
        prefix, old = found[1], found[3]
        ids = [int(number) for number in re.findall(rb"""\sid=["'](\d+)""", old)]
        new = b"".join(
            b'<%btableColumn id="%d" name="%b"/>'
            % (prefix, number, _escaped(name).replace(b"\n", b"_x000a_"))
            for number, name in enumerate(names, max(ids) + 1)
        )
        return b'<%btableColumns count="%d">%b%b</%btableColumns>' % (
            prefix,
            len(ids) + len(names),
            old,
            new,
            prefix,
        )

    return element(b"tableColumns").sub(extended, table)


def remove_macros(package: Package) -> bool:
    """The result is saved as .xlsx, and Excel refuses such a file if it holds macros. True if it did."""
    for path in (macros := package.of_kind(WORKBOOK, "vbaProject")):
        _remove_part(package, path)
    package.parts[_TYPES] = package.parts.get(_TYPES, b"").replace(
        b"ms-excel.sheet.macroEnabled.main", b"openxmlformats-officedocument.spreadsheetml.sheet.main"
    )
    return bool(macros)


def _remove_part(package: Package, path: str) -> None:
    """Remove a part, and all that only it refers to."""
    children = {child for _, child in package.related(path).values()}
    package.parts.pop(path, None)
    package.parts.pop(xlsx.relations_of(path), None)
    listing = xlsx.relations_of(WORKBOOK)
    for reference, (_, target) in package.related(WORKBOOK).items():
        if target == path:
            named = rb"""Id=["']%b["']""" % re.escape(reference.encode())
            package.parts[listing] = element(b"Relationship", named).sub(b"", package.parts[listing])
    declared = element(b"Override", rb"""["']/%b["']""" % re.escape(path.encode()))
    package.parts[_TYPES] = declared.sub(b"", package.parts.get(_TYPES, b""))
    needed = {child for part in package.parts for _, child in package.related(part).values()}
    for child in (children - needed) & set(package.parts):
        _remove_part(package, child)
