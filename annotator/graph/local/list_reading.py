"""From a file to a master list, on its own or as an addition to a graph."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.lists import LIST
from annotator.graph.local import list_headers as words
from annotator.graph.local.list_ids import agreement, not_identifying, told_apart, unused_name, within
from annotator.graph.local.list_layout import ListLayout, find_layout
from annotator.graph.local.master_lists import MasterList, names_in
from annotator.graph.overlay.resolving import find_entities, iris_of_ids, iris_of_labels
from annotator.graph.spec import BuildOptions, ListColumns
from annotator.graph.vocabulary import PLAIN
from annotator.tables.read import read_tables
from annotator.tables.reading import Reading
from annotator.tables.table import Table

_ROLES = "|".join(
    [words.ID, words.CODE, words.NUMBER, *words.NAME, words.ALIAS, words.TERM, words.DEFINITION]
)


def read_list(path: Path, options: BuildOptions, base: Index | None = None) -> MasterList:
    """The first sheet that has the given columns. With a `base`, ids may be that graph's."""
    given = options.columns
    wanted = [*filter(None, [given.id]), *given.name, *given.aliases]
    sheets = [(table, as_rows(table)) for table in _read(path, options.reading, wanted)]
    table, rows = max(sheets, key=lambda sheet: (len(_among(sheet[1], wanted)), len(sheet[1]) > 1))
    location = "#".join([path.name, *table.name.split("#")[1:]])
    try:
        for header in () if options.several_lists else wanted:
            if not _among(rows, [header]):
                raise AnnotatorError(f'has no column "{header}"; it has {", ".join(rows.columns[:30])}')
        if rows.is_empty():
            raise AnnotatorError("has no rows")
        id = given.id and next(iter(_among(rows, [given.id])), None)
        layout = find_layout(
            rows, ListColumns(id, _among(rows, given.name), _among(rows, given.aliases)), bool(base)
        )
        ids, remarks = _ids(rows, layout, pl.Series(table.rows))
        remarks += [*table.notes, *["its other sheets are not read"] * (len(sheets) > 1)]
        listed = MasterList(table.name.split("#")[-1], location, rows, layout, ids, tuple(remarks))
        listed = _added_to(base, listed) if base else listed
    except AnnotatorError as error:
        raise AnnotatorError(f"{path.parent / location}: {error}") from None
    typed = layout.id is not None and rows.columns.index(layout.id) in table.integer_columns
    return replace(
        listed, integer_ids=listed.has_only_integers and (typed or bool(base and base.integer_ids))
    )


def _read(path: Path, reading: Reading, wanted: Sequence[str]) -> list[Table]:
    """The options are a whole command's. One that this file plainly does not need is for the others."""
    plain = Reading(encoding=reading.encoding, hidden_sheets=reading.hidden_sheets)
    if reading == plain:
        return read_tables(path, **vars(plain))

    def fit(tables: list[Table]) -> tuple[bool, bool]:
        headers = [(header, words.words_of(header)) for table in tables for header in table.header]
        headed = any(
            header in wanted or (re.fullmatch(_ROLES, said) and not re.search("[0-9]", said))
            for header, said in headers
        )
        return any(table.width > 1 for table in tables), headed

    layouts = [{"separator": reading.separator}, {}] if reading.separator else [{}]
    headings = [{"header": False}, {}] if not reading.header else [{}, {"header_row": reading.header_row}]
    readings = []
    for way in dict.fromkeys(replace(plain, **one, **other) for one in layouts for other in headings):  # type: ignore[arg-type]
        with suppress(AnnotatorError):
            readings.append(read_tables(path, **vars(way)))
    return max(readings, key=fit) if readings else read_tables(path, **vars(reading))


def _ids(rows: pl.DataFrame, layout: ListLayout, numbers: pl.Series) -> tuple[pl.Series, list[str]]:
    """Each row's id, and what the user should know of them."""
    names = names_in(rows, layout)
    if not layout.id:
        # Rows that differ only in their aliases are one entity.
        if rows.drop(layout.aliases).filter(names.is_not_null()).n_unique() == names.drop_nulls().n_unique():
            return names, ["no id column, so answers are names"]
        return numbers.cast(pl.String), ["no id column and names repeat, so answers are row numbers"]
    ids = rows[layout.id]
    remarks = [f"rows left out for want of an id: {ids.null_count():,}"] * ids.has_nulls()
    if not layout.name:
        return ids, remarks
    facts = rows.drop({layout.id, *layout.name, *layout.aliases})
    if len(unusable := not_identifying(ids, names, facts)):
        ids, written = told_apart(ids, unusable, names, numbers), ids
        changed = ids.filter(ids != written)
        remarks.append(
            f"rows whose id is a placeholder or not their own: {len(changed):,}, such as {changed[0]}"
        )
    repeats = ids.count() - ids.drop_nulls().n_unique()
    return ids, remarks + [f"rows that add to an earlier one with their id: {repeats:,}"] * bool(repeats)


def _added_to(base: Index, listed: MasterList) -> MasterList:
    layout, ids = listed.layout, listed.ids
    names = names_in(listed.rows, layout)
    if not layout.id:
        iris = iris_of_labels(base, names)
        if layout.aliases:
            return _only_known(listed, iris)
        # Namesakes have row numbers, and cannot both be the graph's one entity.
        iris = iris.set(names.is_duplicated() & ids.ne_missing(names), None)
        own = ids.filter(iris.is_null()).drop_nulls()
        if not ids.equals(names) or (find_entities(base, own) >= 0).any():
            ids = within(unused_name(base, listed.name, (), own), ids)
        return _with_new(base, listed, iris, ids)
    iris = iris_of_ids(base, ids)
    if not layout.name:
        return _only_known(listed, iris)
    if not _lists(base) or iris.str.contains("://").any():  # an IRI means one thing wherever it stands
        return _with_new(base, listed, iris, ids)
    spellings = [names, *(listed.rows[header] for header in layout.aliases)]
    for own in (ids, *(within(name, ids) for name in _lists(base)[1:])):
        if (agreement(base, found := iris_of_ids(base, own), spellings) or 0) >= 0.5:
            return _with_new(base, listed, found, own)
    if not iris.count():
        return _with_new(base, listed, iris, ids)
    if _holds_only_facts(base, listed, iris):
        return _only_known(replace(listed, layout=replace(layout, name=())), iris)
    name = unused_name(base, listed.name, _lists(base), ids)
    remark = (
        f"an earlier list has its ids for other names, so they are written {name}#ID; "
        "if these are aliases, head them so"
    )
    return replace(listed, name=name, iris=within(name, ids), remarks=(*listed.remarks, remark))


def _holds_only_facts(base: Index, listed: MasterList, iris: pl.Series) -> bool:
    """Whether what was taken for its names, for want of any, is a town or the like of the known entities."""
    layout = listed.layout
    if layout.name == (layout.id,):
        return True
    if not layout.name_is_guessed or iris.count() < listed.ids.count() / 2:
        return False
    columns = base.properties.label.all().to_list()
    is_own_header = layout.id in columns and not re.fullmatch(words.ANY_ID, words.words_of(layout.id or ""))
    is_fact = layout.name[0] in columns or re.search(words.FACT, words.words_of(layout.name[0]))
    are_codes = listed.ids.str.contains(r"\D").all()  # which, unlike numbers, are seldom equal by chance
    values = listed.rows[layout.name[0]].drop_nulls()
    return bool(is_own_header or is_fact or are_codes or values.n_unique() <= len(values) / 2)


def _with_new(base: Index, listed: MasterList, iris: pl.Series, own: pl.Series) -> MasterList:
    known, new = (each.drop_nulls().n_unique() for each in (iris, own.filter(iris.is_null())))
    return replace(
        listed,
        name=_continued(base, listed) or listed.name,
        iris=iris.fill_null(own),
        remarks=(*listed.remarks, f"{known:,} known to the graph, {new:,} new"),
    )


def _only_known(listed: MasterList, iris: pl.Series) -> MasterList:
    lacking = listed.ids.filter(iris.is_null()).drop_nulls().unique(maintain_order=True)
    if not iris.count():
        raise AnnotatorError(f"the graph has none of its entities, such as {lacking[0]}")
    remarks = [
        f"left out as the graph lacks them or has namesakes: {len(lacking):,}, such as {id}"
        for id in lacking[:1]
    ]
    ids = listed.ids.set(iris.is_null(), None)
    return replace(listed, ids=ids, iris=iris, remarks=(*listed.remarks, *remarks))


def _lists(base: Index) -> list[str]:
    """The names of the lists that it is made of."""
    iris = base.classes.iri.all()
    return [unquote(iri.removeprefix(LIST)) for iri in iris.filter(iris.str.starts_with(LIST))]


def _continued(base: Index, listed: MasterList) -> str | None:
    """The name of the list that this one adds rows to, if it shares most of its headers."""
    lists = _lists(base) if base.vocabulary == PLAIN else []
    headers = [
        header
        for header in listed.rows.columns
        if header not in (*listed.layout.name, *listed.layout.aliases)
    ]
    shared = base.properties.label.all().is_in(headers).sum()
    return lists[0] if lists and shared >= len(headers) / 2 else None


def _among(rows: pl.DataFrame, wanted: Sequence[str]) -> tuple[str, ...]:
    spelt = {header.casefold(): header for header in rows.columns}
    return tuple(
        filter(None, (each if each in rows else spelt.get(each.strip().casefold()) for each in wanted))
    )


def as_rows(table: Table) -> pl.DataFrame:
    """Text under distinct headers, with null for an empty cell."""
    columns: dict[str, pl.Series] = {}
    for position, header in enumerate(table.header):
        header = header.strip() or f"column {position + 1}"
        while header in columns:
            header += f" {position + 1}"
        columns[header] = table.column(position).str.strip_chars().replace("", None)
    return pl.DataFrame(columns)
