"""A table of the user's own, with a row for each entity, as triples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

import polars as pl
from polars import col

from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.local.list_headers import ABOVE, words_of
from annotator.graph.local.list_layout import ListLayout, find_layout, lists_aliases
from annotator.graph.local.list_values import separator_of, typed
from annotator.graph.overlay.resolving import iris_of_ids, iris_of_labels
from annotator.graph.spec import BuildOptions, ListColumns
from annotator.graph.triples import OWL, RDF, RDFS, SCHEMA, SKOS, triples_of
from annotator.graph.vocabulary import PLAIN
from annotator.tables.read import read_tables
from annotator.tables.table import Table
from annotator.text.keys import clean

COLUMN, LIST = "column:", "list:"  # how the IRIs of a list's properties and of its class begin

_MOST = 0.8  # of a column's values; a list may be cut out of a larger one, and lack some parents
_NO_NAME = r"^(?:[-–—?.]+|[nN]/[aA]|NULL|null|NaN|#N/A)$"


@dataclass(frozen=True)
class MasterList:
    name: str
    location: str
    rows: pl.DataFrame  # text under distinct headers; null where empty
    layout: ListLayout
    ids: pl.Series  # null for a row that is left out
    remarks: tuple[str, ...]

    @property
    def summary(self) -> str:
        layout = self.layout
        roles = {
            "ids": [layout.id],
            "names": layout.name,
            "aliases": layout.aliases,
            "definitions": [layout.definition],
        }
        found = [
            f"{role} in " + (" + " if role == "names" else ", ").join(f'"{header}"' for header in headers)
            for role, headers in roles.items()
            if any(headers)
        ]
        size = self.ids.drop_nulls().n_unique()
        heading = f"{self.location}: {size:,} {'entity' if size == 1 else 'entities'}"
        return f"{'; '.join([heading, *found, *self.remarks])} (--id, --name and --alias overrule)"

    def triples(self) -> pl.DataFrame:
        layout, value = self.layout, col("value")
        # An id that comes again is the same entity under another name.
        predicate = pl.when(col("subject").is_first_distinct()).then(pl.lit(RDFS + "label"))
        frames = [
            triples_of(
                self._beside_ids(clean(_names(self.rows, layout))),
                predicate.otherwise(pl.lit(SKOS + "altLabel")),
                value,
            )
        ]
        for header in layout.aliases:
            aliases = self._values(header, lists_aliases(header)).filter(~value.str.contains(_NO_NAME))
            frames.append(triples_of(aliases, SKOS + "altLabel", value))
        if layout.definition:
            frames.append(
                triples_of(self._beside_ids(self.rows[layout.definition]), SKOS + "definition", value)
            )
        return pl.concat([*frames, *self._types(), *self._facts()])

    def _beside_ids(self, values: pl.Series) -> pl.DataFrame:
        return pl.DataFrame({"subject": self.ids, "value": values}).drop_nulls()

    def _values(self, header: str, is_list: bool = False) -> pl.DataFrame:
        """A row for each value."""
        rows = self._beside_ids(self.rows[header])
        if not (separator := separator_of(rows["value"], is_list)):
            return rows
        rows = rows.with_columns(col("value").str.split(separator)).explode("value")
        return rows.with_columns(col("value").str.strip_chars()).filter(col("value") != "")

    def _types(self) -> Iterator[pl.DataFrame]:
        own = SKOS + "Concept" if self.layout.is_glossary else LIST + quote(self.name)
        if self.layout.name:
            yield triples_of(self._beside_ids(self.ids), RDF + "type", pl.lit(own), None)
        if self.layout.name and not self.layout.is_glossary:
            yield _declared(own, re.sub(r"[-_ ]+", " ", self.name), RDFS + "Class")

    def _facts(self) -> Iterator[pl.DataFrame]:
        layout = self.layout
        if layout.id and layout.name:
            iri = COLUMN + quote(layout.id)
            yield triples_of(self._beside_ids(self.rows[layout.id]), iri, col("value"))
            yield _declared(iri, layout.id, OWL + "InverseFunctionalProperty")
        spent = (
            layout.id,
            layout.definition,
            *filter(lists_aliases, layout.aliases),
            *(layout.name if len(layout.name) == 1 else ()),
        )
        for header in self.rows.columns:
            if header in spent or (rows := self._values(header)).is_empty():
                continue
            iri = COLUMN + quote(header)
            others = self._by_id(header, rows).filter(col("value") != col("subject"))
            if self._holds_ids(header, others["value"]):
                tag = pl.when(~col("value").is_in(self.ids.drop_nulls().implode())).then(pl.lit(""))
                yield triples_of(others, iri, col("value"), tag)
                yield _declared(
                    iri, header, OWL + ("TransitiveProperty" if _is_hierarchy(others) else "ObjectProperty")
                )
            else:
                yield triples_of(
                    typed(rows["value"]).with_columns(rows["subject"]), iri, col("value"), col("tag")
                )
                yield _declared(iri, header, OWL + "DatatypeProperty")

    def _by_id(self, header: str, rows: pl.DataFrame) -> pl.DataFrame:
        """A parent may be given by its name, if no other row has that."""
        if not re.search(ABOVE, words_of(header)):
            return rows
        ids, names = self._beside_ids(_names(self.rows, self.layout)).unique("value", keep="none")
        is_id = col("value").is_in(self.ids.drop_nulls().implode())
        return rows.with_columns(pl.when(is_id).then("value").otherwise(col("value").replace(names, ids)))

    def _holds_ids(self, header: str, values: pl.Series) -> bool:
        """Numbers are other rows' ids by chance, so their header must say so."""
        sample = values.gather_every(len(values) // 1000 + 1)
        share = sample.is_in(self.ids.drop_nulls().implode()).sum() / max(len(sample), 1)
        if re.search(ABOVE, words_of(header)):
            return share > 0.3
        return share >= _MOST and sample.str.contains(r"^[-0-9.,]+$").sum() < len(sample) / 2


def _is_hierarchy(links: pl.DataFrame) -> bool:
    """Neighbours and partners point back at each other; parents do not."""
    return (
        len(links.join(links, left_on=["subject", "value"], right_on=["value", "subject"], how="semi"))
        <= len(links) / 10
    )


def _declared(iri: str, label: str, kind: str) -> pl.DataFrame:
    return pl.DataFrame(
        [(iri, RDFS + "label", label, ""), (iri, RDF + "type", kind, None)], SCHEMA, orient="row"
    )


def _names(rows: pl.DataFrame, layout: ListLayout) -> pl.Series:
    parts = pl.DataFrame([rows[part] for part in layout.name] or [rows.to_series().clear(len(rows))])
    return (
        parts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series().replace("", None)
    )


def read_list(path: Path, options: BuildOptions, base: Index | None = None) -> MasterList:
    """The first sheet that has the given columns. With a `base`, ids may be that graph's."""
    sheets = [(table, as_rows(table)) for table in read_tables(path)]
    given = options.columns
    wanted = [*filter(None, [given.id]), *given.name, *given.aliases]
    table, rows = max(sheets, key=lambda sheet: (len(_among(sheet[1], wanted)), len(sheet[1]) > 1))
    location = "#".join([path.name, *table.name.split("#")[1:]])
    try:
        for header in () if options.several_lists else wanted:
            if not _among(rows, [header]):
                raise AnnotatorError(f'has no column "{header}"; it has {", ".join(rows.columns[:30])}')
        if rows.is_empty():
            raise AnnotatorError("has no rows")
        id = next(iter(_among(rows, [given.id or ""])), None)
        layout = find_layout(
            rows, ListColumns(id, _among(rows, given.name), _among(rows, given.aliases)), bool(base)
        )
        ids, remarks = _ids(rows, layout, pl.Series(table.rows))
        remarks += [*table.notes, *["its other sheets are not read"] * (len(sheets) > 1)]
        listed = MasterList(table.name.split("#")[-1], location, rows, layout, ids, tuple(remarks))
        return _within(base, listed) if base else listed
    except AnnotatorError as error:
        raise AnnotatorError(f"{path.parent / location}: {error}") from None


def _ids(rows: pl.DataFrame, layout: ListLayout, numbers: pl.Series) -> tuple[pl.Series, list[str]]:
    """Each row's id, and what the user should know of them."""
    if not layout.id:
        names = _names(rows, layout)
        # Rows that differ only in their aliases are one entity.
        if rows.drop(layout.aliases).filter(names.is_not_null()).n_unique() == names.drop_nulls().n_unique():
            return names, ["no id column, so answers are names"]
        return numbers.cast(pl.String), ["no id column and names repeat, so answers are row numbers"]
    ids = rows[layout.id]
    repeats = ids.count() - ids.drop_nulls().n_unique()
    remarks = [f"rows left out for want of an id: {ids.null_count():,}"] * ids.has_nulls()
    return ids, remarks + [f"rows that add to an earlier one with their id: {repeats:,}"] * bool(
        repeats and layout.name
    )


def _within(base: Index, listed: MasterList) -> MasterList:
    layout, ids = listed.layout, listed.ids
    iris = iris_of_ids(base, ids) if layout.id else iris_of_labels(base, _names(listed.rows, layout))
    known, lacking = (
        iris.drop_nulls().n_unique(),
        ids.filter(iris.is_null()).drop_nulls().unique(maintain_order=True),
    )
    if layout.name and (layout.id or not layout.aliases):
        return replace(
            listed,
            name=_continued(base, listed) or listed.name,
            ids=iris.fill_null(ids),
            remarks=(*listed.remarks, f"{known:,} known to the graph, {len(lacking):,} new"),
        )
    if not known:
        raise AnnotatorError(f"the graph has none of its entities, such as {lacking[0]}")
    remarks = [
        f"left out as the graph lacks them or has namesakes: {len(lacking):,}, such as {id}"
        for id in lacking[:1]
    ]
    return replace(listed, ids=iris, remarks=(*listed.remarks, *remarks))


def _continued(base: Index, listed: MasterList) -> str | None:
    """The name of the list that this one adds rows to, if it shares most of its headers."""
    lists = (
        [iri for iri in base.classes.iri.all() if iri.startswith(LIST)] if base.vocabulary == PLAIN else []
    )
    headers = [
        header
        for header in listed.rows.columns
        if header not in (*listed.layout.name, *listed.layout.aliases)
    ]
    shared = base.properties.label.all().is_in(headers).sum()
    return unquote(lists[0].removeprefix(LIST)) if lists and shared >= len(headers) / 2 else None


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
