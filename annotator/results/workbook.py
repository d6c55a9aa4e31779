"""The user's table again as xlsx, with the added columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import CONFIDENCE, Added, added_columns
from annotator.results.facts import Facts
from annotator.results.sheets import inserter, source_records
from annotator.tables import xlsx_editing
from annotator.tables.new_workbook import check_text, new_workbook
from annotator.tables.other_workbooks import SheetFormats
from annotator.tables.sheet_numbers import Number, as_numbers
from annotator.tables.table import Origin, Table
from annotator.tables.workbooks import Workbook, is_xlsx
from annotator.tables.xlsx import Package
from annotator.tables.xlsx_reach import Reach


class Written(NamedTuple):
    content: bytes
    notes: Sequence[tuple[str, str]] = ()  # a table's name, and what the user should know


def to_xlsx(annotation: Annotation, facts: Facts | None = None) -> bytes:
    return to_workbook([annotation], facts).content


def to_workbook(annotations: Sequence[Annotation], facts: Facts | None = None) -> Written:
    """The workbook that these tables are sheets of, with their links. Any other table gets a new one."""
    return workbook_with([(each.table, added_columns(each, facts)) for each in annotations], CONFIDENCE)


def workbook_with(sheets: Sequence[tuple[Table, Mapping[int, Added]]], leading: int) -> Written:
    """So many `leading` columns of those added beside another hold an id and names, and no figures."""
    table = sheets[0][0]
    if table.origin is None or table.origin.sheet is None:
        sheet = _typed_records(table, _typed(sheets[0][1], leading)), SheetFormats()
        return Written(new_workbook({"Sheet1": sheet}, table.name, table.header_row if table.origin else 0))
    package, titles = _as_package(table.origin)
    reach, notes = Reach(package), []
    if xlsx_editing.remove_macros(package):
        notes.append((table.name, "the annotated workbook has no macros, so formulas cannot call them there"))
    for table, texts in sheets:
        added = _typed(texts, leading)
        if not (table.origin and table.origin.sheet is not None and (rows := _by_row(table, added))):
            continue
        title = titles[table.origin.sheet]
        if not xlsx_editing.add_columns(package, title, table.width, table.header_row, rows, reach):
            rows = _by_row(table, {at: _after_cells(table, at, each) for at, each in added.items()})
            own = xlsx_editing.add_sheet(package, title, rows)
            note = f'the columns beside it are hidden or a formula may read them, so its links are in "{own}"'
            notes.append((table.name, note))
    return Written(package.zipped(), notes)


class _Typed(NamedTuple):
    names: list[str]
    cells: dict[int, tuple[Any, ...]]


def _typed(added: Mapping[int, Added], leading: int) -> dict[int, _Typed]:
    def column(place: int, texts: Sequence[str], name: str) -> Sequence[str | Number]:
        check_text(max(texts, key=len), name)
        cells = pl.Series(texts, dtype=pl.String)
        is_text = place < leading and (place > 0 or cells.str.contains(r"\D").any())  # a name, or a code
        return texts if is_text else as_numbers(cells) or texts

    typed = {}
    for at, (names, cells) in added.items():
        columns = [
            column(place, texts, names[0]) for place, texts in enumerate(zip(*cells.values(), strict=True))
        ]
        typed[at] = _Typed(names, dict(zip(cells, zip(*columns, strict=True), strict=True)))
    return typed


def _typed_records(table: Table, added: Mapping[int, _Typed]) -> Iterator[list[Any]]:
    numbers = {at: found for at in range(table.width) if (found := as_numbers(table.column(at)))}
    places, insert = {row: place for place, row in enumerate(table.rows.tolist())}, inserter(table, added)
    for row, texts in source_records(table):
        record: list[Any] = texts
        for at, column in numbers.items() if row in places else ():
            if isinstance(value := column[places[row]], Number):
                record[at] = value
        yield insert(row, record)


def _after_cells(table: Table, column: int, added: _Typed) -> _Typed:
    """Away from the table, each link needs the cell that it belongs to."""
    blank = ("",) * len(added.names)
    texts = zip(table.rows.tolist(), table.column(column), strict=True)
    cells = {row: (text, *added.cells.get(row, blank)) for row, text in texts}
    return _Typed([table.header[column], *added.names], cells)


def _by_row(table: Table, added: Mapping[int, _Typed]) -> dict[int, list[Any]]:
    rows = {
        row: [value for names, cells in added.values() for value in cells.get(row, ("",) * len(names))]
        for row in {row for each in added.values() for row in each.cells}
    }
    if added and table.header_row is not None:
        rows[table.header_row] = [name for each in added.values() for name in each.names]
    return rows


def _as_package(origin: Origin) -> tuple[Package, dict[str, str]]:
    """The workbook as xlsx, and what each sheet is called there."""
    if is_xlsx(origin.content):
        package = Package(origin.content)
        return package, {name: name for name in package.sheets()}
    book = Workbook(origin.content)
    titles = {name: name if len(name) <= 31 else f"{name[:27]}~{at}" for at, name in enumerate(book.names)}
    return Package(new_workbook({titles[name]: book.values(name) for name in titles}, origin.file)), titles
