"""Adding columns to the user's own xlsx file, and taking hidden sheets out of it.

No cell moves, so formulas, charts and formats need no mending.
"""

import html
import itertools
import re
from collections.abc import Mapping, Sequence

from annotator.errors import AnnotatorError
from annotator.tables import xlsx
from annotator.tables.limits import MAX_COLUMNS
from annotator.tables.xlsx import PREFIX, WORKBOOK, Package, column_letters, column_number

Value = str | float

_TYPES = "[Content_Types].xml"
_RANGE = rb"""ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']"""
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ADDED_WIDTH = 24  # characters


def _element(name: bytes, holding: bytes = b"") -> re.Pattern[bytes]:
    """Elements of this name, with their content. `holding` must occur among their attributes."""
    return re.compile(
        rb"<(%b)%b(?=[\s/>])(?=[^>]*%b)([^>]*?)(?:/>|>(.*?)</\1%b>)" % (PREFIX, name, holding, name),
        re.DOTALL,
    )


def _escaped(text: str) -> bytes:
    return html.escape(_NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)).encode()


def add_columns(
    package: Package, sheet: str, width: int, header_row: int | None, added: Mapping[int, Sequence[Value]]
) -> None:
    """Write each row's values into the first free columns after the table's `width`."""
    path = package.sheets()[sheet]
    content, count = package.parts[path], max(map(len, added.values()), default=0)
    start = _first_free(content, width, count, added)
    if start + count > MAX_COLUMNS:
        raise AnnotatorError(f"{sheet}: xlsx holds at most {MAX_COLUMNS:,} columns; write csv")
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
    content = re.sub(rb"autoFilter " + _RANGE, with_added, content)
    package.parts[path] = _with_widths(content, start, count)
    for table in package.of_kind(path, "table"):
        area = re.search(_RANGE, package.parts[table])
        if area and column_number(area[3]) == start - 1 and int(area[2]) - 1 == header_row:
            names = [str(name) for name in added[int(area[2]) - 1]]
            package.parts[table] = _with_names(re.sub(_RANGE, with_added, package.parts[table]), names)


def _widened(reference: bytes, last: int) -> bytes:
    return re.sub(rb":[A-Z]+", b":" + column_letters(last), reference)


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
    new = []
    for column, value in enumerate(values, start):
        place = b'c r="%b%d"%b' % (
            column_letters(column),
            number + 1,
            b' s="%b"' % style[1] if style else b"",
        )
        if not isinstance(value, str):
            new.append(b"<%b><v>%r</v></c>" % (place, value))
        elif value:
            new.append(
                b'<%b t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>' % (place, _escaped(value))
            )
    written = re.sub(rb"</?", rb"\g<0>" + prefix, b"".join(new)) if prefix else b"".join(new)
    attributes = re.sub(rb"""\sspans=["'][^"']*["']""", b"", row[2])
    inside = b"".join([*(cell[0] for cell in before), written, *after])
    return b"<%brow%b>%b</%brow>" % (prefix, attributes, inside, prefix)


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

    return _element(b"tableColumns").sub(extended, table)


def remove_macros(package: Package) -> None:
    """The result is saved as .xlsx, and Excel refuses such a file if it holds macros."""
    for path in package.of_kind(WORKBOOK, "vbaProject"):
        _remove_part(package, path)
    package.parts[_TYPES] = package.parts.get(_TYPES, b"").replace(
        b"ms-excel.sheet.macroEnabled.main", b"openxmlformats-officedocument.spreadsheetml.sheet.main"
    )


def remove_sheets(package: Package, names: Sequence[str]) -> None:
    """Remove these sheets and their texts. One stays if a formula, list or chart elsewhere draws on it."""
    sheets = package.sheets()
    unused = set(names)
    while used := {name for name in unused if _is_used(package, name, {sheets[each] for each in unused})}:
        unused -= used
    if not unused:
        return
    kept = [number for number, name in enumerate(sheets) if name not in unused]
    places = iter(range(len(sheets)))

    def renumbered(found: re.Match[bytes]) -> bytes:
        return b"%b%d" % (found[1], kept.index(int(found[2])) if int(found[2]) in kept else 0)

    def if_kept(defined: re.Match[bytes]) -> bytes:
        owner = re.search(rb"""localSheetId=["'](\d+)""", defined[2])
        return b"" if owner and int(owner[1]) not in kept else defined[0]

    book = _element(b"sheet").sub(lambda found: found[0] * (next(places) in kept), package.parts[WORKBOOK])
    book = re.sub(
        rb"<%bdefinedNames>\s*</%bdefinedNames>" % (PREFIX, PREFIX),
        b"",
        _element(b"definedName").sub(if_kept, book),
    )
    package.parts[WORKBOOK] = re.sub(
        rb"""((?:localSheetId|activeTab|firstSheet)=["'])(\d+)""", renumbered, book
    )
    for path in [*(sheets[name] for name in unused), *package.of_kind(WORKBOOK, "calcChain")]:
        _remove_part(package, path)
    if summary := package.parts.get("docProps/app.xml"):
        package.parts["docProps/app.xml"] = _element(b"TitlesOfParts").sub(
            b"", _element(b"HeadingPairs").sub(b"", summary)
        )
    _blank_unused_texts(package)


def _is_used(package: Package, name: str, leaving: set[str]) -> bool:
    needles = (f"{name}!", name.replace("'", "''") + "'!", f'sheet="{name}"')
    for path, content in package.parts.items():
        if path.endswith(".xml") and path not in leaving and "sharedStrings" not in path:
            if path == WORKBOOK:  # a sheet's own print area or filter is no use of it
                content = _element(b"definedName", b"localSheetId").sub(b"", content)
            text = html.unescape(content.decode(errors="replace"))
            if any(needle in text for needle in needles):
                return True
    return False


def _remove_part(package: Package, path: str) -> None:
    """Remove a part, and all that only it refers to."""
    children = {child for _, child in package.related(path).values()}
    package.parts.pop(path, None)
    package.parts.pop(xlsx.relations_of(path), None)
    listing = xlsx.relations_of(WORKBOOK)
    for reference, (_, target) in package.related(WORKBOOK).items():
        if target == path:
            named = rb"""Id=["']%b["']""" % re.escape(reference.encode())
            package.parts[listing] = _element(b"Relationship", named).sub(b"", package.parts[listing])
    declared = _element(b"Override", rb"""["']/%b["']""" % re.escape(path.encode()))
    package.parts[_TYPES] = declared.sub(b"", package.parts.get(_TYPES, b""))
    needed = {child for part in package.parts for _, child in package.related(part).values()}
    for child in (children - needed) & set(package.parts):
        _remove_part(package, child)


def _blank_unused_texts(package: Package) -> None:
    used = set(package.used_texts())
    places = itertools.count()

    def if_used(found: re.Match[bytes]) -> bytes:
        return found[0] if next(places) in used else b"<%bsi><%bt/></%bsi>" % (found[1], found[1], found[1])

    for path in package.of_kind(WORKBOOK, "sharedStrings"):
        package.parts[path] = _element(b"si").sub(if_used, package.parts[path])
