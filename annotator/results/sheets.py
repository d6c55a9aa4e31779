"""The user's table again, as CSV or xlsx, with the added columns."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import CONFIDENCE, LIST_SEPARATOR, Added, added_columns
from annotator.results.facts import Facts
from annotator.results.large_csv import plain_lines
from annotator.tables import delimited, xlsx_editing
from annotator.tables.new_workbook import check_text, new_workbook
from annotator.tables.other_workbooks import SheetFormats
from annotator.tables.table import Origin, Table
from annotator.tables.workbooks import Workbook, is_xlsx
from annotator.tables.xlsx import Package
from annotator.text.formulas import is_formula_text

_CHUNK_CELLS = 100_000  # held as Python objects at once
_MANY_ROWS = 3000  # from here on, Polars is quicker than a loop
_NAMES = -1  # the number of a header row that the source does not have as a row
# What a spreadsheet shows as it was written. Three decimals may be a group of thousands.
_PLAIN_NUMBER = re.compile(r"(?=.{1,15}\Z)(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.(?![0-9]{3}\Z)[0-9]*[1-9])")


def to_csv(annotation: Annotation, facts: Facts | None = None) -> bytes:
    return guarded_csv(annotation, facts)[0]


def guarded_csv(annotation: Annotation, facts: Facts | None = None) -> tuple[bytes, int]:
    """The file in UTF-8, and how many cells got an apostrophe so that no spreadsheet runs them."""
    table, origin = annotation.table, annotation.table.origin
    out, guarded = io.BytesIO(), 0
    if table.height > _MANY_ROWS and not facts and origin and (lines := plain_lines(annotation)) is not None:
        odd = lines.filter(pl.col("annotated").is_null())
        # Each column keeps a cell, so that it keeps its added columns.
        needed = (
            pl.col("row").is_in(odd["row"].cast(pl.Int64).implode()) | pl.col("column").is_first_distinct()
        )
        records = delimited.written_records("".join(odd["text"]).encode(), origin.separator)
        rest = replace(annotation, cells=annotation.cells.filter(needed))
        written = list(_written_lines(rest, None, zip(odd["row"], records, strict=True)))
        guarded = sum(count for _, count in written)
        text = lines["annotated"].scatter(
            odd["row"], pl.Series([line for line, _ in written], dtype=pl.String)
        )
        text.to_frame().write_csv(out, include_header=False, quote_style="never", line_terminator="")
    else:
        out.write(delimited.declaration(origin.content) if origin and origin.sheet is None else b"")
        for line, count in _written_lines(annotation, facts):
            out.write(line.encode())
            guarded += count
    content = out.getvalue()
    return BOM_UTF8 * bool(origin and _needs_mark(origin, content)) + content, guarded


def _written_lines(
    annotation: Annotation,
    facts: Facts | None,
    lines: Iterable[tuple[int, tuple[list[str], str]]] | None = None,
) -> Iterator[tuple[str, int]]:
    """Each line with its added cells, and how many of its cells were guarded. By default, all lines."""
    table, origin = annotation.table, annotation.table.origin
    separator = origin.separator if origin and origin.separator != delimited.ONE_COLUMN else ","
    needs_quotes = re.compile(rf'["\r\n{re.escape(separator)}]').search
    may_run = re.compile(rf'[\r\n{re.escape(separator)}][\x00- "]*[-+=@]').search

    def written(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell

    def all_written(cells: Sequence[str]) -> Sequence[str]:
        return list(map(written, cells)) if needs_quotes("".join(cells)) else cells

    if origin and origin.sheet is None:
        lines = lines or enumerate(delimited.written_records(origin.content, origin.separator))
        if origin.separator != separator:
            lines = ((at, ([_only_field(fields[0], written)], end)) for at, (fields, end) in lines)
    else:
        lines = ((at, (list(all_written(record)), "\r\n")) for at, record in _records(table))
    insert = _inserter(table, added_columns(annotation, facts), all_written)
    for number, (fields, end) in lines:
        line, guarded = separator.join(insert(number, fields)), 0
        if may_run(separator + line):
            # To a spreadsheet, a quotation mark after a space does not hold the field together.
            fields = [
                each.lstrip(" ") if each.lstrip(" ")[:1] == '"' and may_run(each) else each for each in fields
            ]
            safe = list(map(_guarded, fields))
            guarded = sum(map(str.__ne__, safe, fields))
            line = separator.join(safe)
        yield (line or '""' * (not origin)) + end, guarded


def _only_field(field: str, written: Callable[[str], str]) -> str:
    return field if field.lstrip(" ").startswith('"') else written(field)


def _guarded(field: str) -> str:
    if not is_formula_text(text := delimited.unquoted(field)):
        return field
    return f"'{field}" if text == field else field.replace('"', "\"'", 1)


def _needs_mark(origin: Origin, written: bytes) -> bool:
    """Excel reads UTF-8 only after a byte-order mark. Its own plain CSV is known by its line ends."""
    if origin.sheet is not None or origin.encoding != "utf-8":
        return True
    return not written.isascii() and origin.content.isascii() and b"\r\n" in origin.content


def _records(table: Table) -> Iterator[tuple[int, list[str]]]:
    """All rows of the table's source, with their numbers."""
    if origin := table.origin:
        if origin.sheet is None:
            lines = delimited.written_records(origin.content, origin.separator)
            yield from enumerate(list(map(delimited.unquoted, fields)) for fields, _ in lines)
        else:
            yield from enumerate(Workbook(origin.content).records(origin.sheet))
        return
    unnamed = table.header_row is None
    yield _NAMES, [name or f"column {position}" * unnamed for position, name in enumerate(table.header)]
    step = max(1, _CHUNK_CELLS // max(1, table.width))
    for start in range(0, table.height, step):
        columns = [table.column(position).slice(start, step).to_list() for position in range(table.width)]
        yield from zip(
            table.rows[start : start + step].tolist(), map(list, zip(*columns, strict=True)), strict=True
        )


def _inserter(
    table: Table, added: Mapping[int, Added], written: Callable[[Sequence[str]], Sequence[str]] = list
) -> Callable[[int, list[str]], list[str]]:
    """A function that puts the added cells into a row of the source, beside their columns."""
    header_row = table.header_row if table.origin else _NAMES
    columns = [(at + 1, *each, ("",) * len(each.names)) for at, each in sorted(added.items(), reverse=True)]
    data_rows = set(table.rows.tolist())

    def insert(number: int, fields: list[str]) -> list[str]:
        if number == header_row:
            fields += [""] * (max(added, default=0) + 1 - len(fields))
            for place, names, _, _ in columns:
                fields[place:place] = written(names)
        elif len(fields) > 1 or number in data_rows:  # a blank line or a lone title stays as it is
            for place, _, cells, blank in columns:
                if place <= len(fields):
                    fields[place:place] = written(cells[number]) if number in cells else blank
        return fields

    return insert


def to_xlsx(annotation: Annotation, facts: Facts | None = None) -> bytes:
    return to_workbook([annotation], facts)


def to_workbook(annotations: Sequence[Annotation], facts: Facts | None = None) -> bytes:
    """The workbook that these tables are sheets of, with columns added to the right of each.

    Any other table gets a new workbook, in which plain numbers are numbers and all else is text.
    """
    table = annotations[0].table
    if table.origin is None or table.origin.sheet is None:
        insert = _inserter(table, added_columns(annotations[0], facts))
        rows = (map(_typed, insert(*each)) for each in _records(table))
        return new_workbook(
            {"Sheet1": (rows, SheetFormats())}, table.name, table.header_row if table.origin else 0
        )
    package, titles = _as_package(table.origin)
    for annotation in annotations:
        table, added = annotation.table, added_columns(annotation, facts).values()
        if added and table.origin and table.origin.sheet is not None:
            rows_with_any = {row for each in added for row in each.cells}
            values = {row: [value for each in added for value in _values(each, row)] for row in rows_with_any}
            if table.header_row is not None:
                values[table.header_row] = [name for each in added for name in each.names]
            if values:
                xlsx_editing.add_columns(
                    package, titles[table.origin.sheet], table.width, table.header_row, values
                )
    return package.zipped()


def _typed(text: str) -> str | float:
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else text


def _values(added: Added, row: int) -> list[str | float]:
    cells = added.cells.get(row, ("",) * len(added.names))
    check_text(max(cells, key=len), added.names[0])
    single = cells[CONFIDENCE] and LIST_SEPARATOR not in cells[CONFIDENCE]
    return [float(cell) if at == CONFIDENCE and single else cell for at, cell in enumerate(cells)]


def _as_package(origin: Origin) -> tuple[Package, dict[str, str]]:
    """The workbook as xlsx, and what each sheet is called there."""
    if is_xlsx(origin.content):
        package = Package(origin.content)
        xlsx_editing.remove_macros(package)
        xlsx_editing.remove_sheets(package, [] if origin.hidden_sheets else package.hidden_sheets())
        return package, {name: name for name in package.sheets()}
    book = Workbook(origin.content)
    names = [name for name in book.names if origin.hidden_sheets or name not in book.hidden]
    titles = {name: name if len(name) <= 31 else f"{name[:27]}~{at}" for at, name in enumerate(names)}
    return Package(new_workbook({titles[name]: book.values(name) for name in names}, origin.file)), titles
