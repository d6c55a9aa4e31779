"""A table of the user's own, with a row for each entity, as triples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import polars as pl
from polars import col

from annotator.errors import AnnotatorError
from annotator.graph.local.list_layout import ListLayout, find_layout, header_words, lists_aliases
from annotator.graph.spec import ListColumns
from annotator.graph.triples import OWL, RDF, RDFS, SCHEMA, SKOS, XSD, triples_of
from annotator.tables.read import read_tables
from annotator.tables.table import Table

COLUMN, LIST = "column:", "list:"  # how the IRIs of a list's properties and of its class begin

_NUMBER = r"^[+-]?(?:(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$"
_DATE = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$"
_MOST = 0.9  # of a column's values, which decide what it holds


@dataclass(frozen=True)
class MasterList:
    name: str
    location: str
    rows: pl.DataFrame  # text under distinct headers; null where empty
    numbers: pl.Series  # of the rows, in the file
    layout: ListLayout

    @cached_property
    def names(self) -> pl.Series:
        parts = self.layout.name or [pl.lit(None, pl.String)]
        joined = pl.concat_str(
            (self.rows[part] if isinstance(part, str) else part for part in parts),
            separator=" ",
            ignore_nulls=True,
        )
        return self.rows.with_columns(joined.replace("", None).alias("name"))["name"]

    @cached_property
    def ids(self) -> pl.Series:
        if self.layout.id:
            return self.rows[self.layout.id]
        return self.names if self._names_are_ids else self.numbers.cast(pl.String)

    @cached_property
    def _names_are_ids(self) -> bool:
        return bool(self.names.drop_nulls().is_unique().all())

    @property
    def summary(self) -> str:
        layout, ids = self.layout, self.ids.drop_nulls()
        no_id = f"no id column, so answers are {'names' if self._names_are_ids else 'row numbers'}"
        found = [f'ids in "{layout.id}"' if layout.id else no_id]
        for role, headers, joint in (("names", layout.name, " + "), ("aliases", layout.aliases, ", ")):
            found += [f"{role} in " + joint.join(f'"{header}"' for header in headers)] * bool(headers)
        found += [f'definitions in "{layout.definition}"'] * bool(layout.definition)
        found += [f"rows left out for want of an id: {self.ids.null_count():,}"] * self.ids.has_nulls()
        repeats = len(ids) - ids.n_unique()
        found += [f"rows that add to an earlier one with their id: {repeats:,}"] * bool(
            repeats and layout.name
        )
        size = f"a list of {ids.n_unique():,}"
        return f"{self.location}: {size}; {'; '.join(found)} (--id, --name and --alias overrule)"

    def triples(self) -> Iterator[pl.DataFrame]:
        layout, own_class = self.layout, LIST + quote(self.name)
        names = self._with_subjects(self.names).drop_nulls()
        predicate = (
            pl.when(col("subject").is_first_distinct())
            .then(pl.lit(RDFS + "label"))
            .otherwise(pl.lit(SKOS + "altLabel"))
        )
        frames = [triples_of(names, predicate, col("value"))]
        about: list[tuple[str, str, str, str | None]] = []
        if layout.name:
            frames.append(triples_of(self._with_subjects(self.ids), RDF + "type", pl.lit(own_class), None))
            about += [
                (own_class, RDFS + "label", header_words(self.name), ""),
                (own_class, RDF + "type", RDFS + "Class", None),
            ]
        for header in layout.aliases:
            frames.append(
                triples_of(self._values(header, lists_aliases(header)), SKOS + "altLabel", col("value"))
            )
        if layout.definition:
            frames.append(
                triples_of(
                    self._with_subjects(self.rows[layout.definition]), SKOS + "definition", col("value")
                )
            )
        for header in self.rows.columns:
            is_name = header in layout.aliases or (header,) == layout.name or header == layout.definition
            if (header == layout.id and layout.name) or not (is_name or header == layout.id):
                iri = COLUMN + quote(header)
                facts, kind = self._facts(header, iri)
                frames.append(facts)
                about += [(iri, RDFS + "label", header, ""), (iri, RDF + "type", kind, None)] * bool(
                    len(facts)
                )
        yield pl.concat([*frames, pl.DataFrame(about, SCHEMA, orient="row")])

    def _with_subjects(self, values: pl.Series) -> pl.DataFrame:
        return pl.DataFrame({"subject": self.ids, "value": values}).drop_nulls("subject")

    def _values(self, header: str, is_list: bool = False) -> pl.DataFrame:
        """A row for each value. Only a list of names may be divided by semicolons instead of bars."""
        rows = self._with_subjects(self.rows[header]).drop_nulls()
        separators = ["|", ";", "\n"] if is_list else ["|"]
        if not (
            separator := next(
                (each for each in separators if rows["value"].str.contains(each, literal=True).any()), None
            )
        ):
            return rows
        rows = rows.with_columns(col("value").str.split(separator)).explode("value")
        return rows.with_columns(col("value").str.strip_chars()).filter(col("value") != "")

    def _facts(self, header: str, iri: str) -> tuple[pl.DataFrame, str]:
        """A column's triples, and the class of its property."""
        if header == self.layout.id:
            return triples_of(
                self._with_subjects(self.ids), iri, col("value")
            ), OWL + "InverseFunctionalProperty"
        rows = self._values(header)
        if self._is_hierarchy(header, rows):
            is_id = col("value").is_in(self.ids.implode())
            tag = pl.when(~is_id).then(pl.lit(""))
            return triples_of(
                rows.filter(col("value") != col("subject")), iri, col("value"), tag
            ), OWL + "TransitiveProperty"
        return triples_of(rows, iri, col("value"), _datatypes(rows["value"])), OWL + "DatatypeProperty"

    def _is_hierarchy(self, header: str, rows: pl.DataFrame) -> bool:
        """Whether a column holds other rows' ids. Small numbers do by chance, so need a fitting header."""
        values = rows["value"].filter(rows["value"] != rows["subject"])
        if values.is_empty() or values.is_in(self.ids.implode()).sum() < _MOST * len(values):
            return False
        words = set(header_words(header).split())
        return bool(words & _ABOVE) or not values.str.contains(r"^\d{1,5}$").all()


_ABOVE = {
    "parent",
    "parentid",
    "broader",
    "above",
    "part",
    "within",
    "belongs",
    "reports",
    "manager",
    "higher",
    "upper",
}


def _datatypes(values: pl.Series) -> pl.Expr:
    """One code such as 007 makes a column text."""
    if values.str.contains(r"^0\d+$").any():
        return pl.lit("")
    for pattern, datatype in ((_NUMBER, "double"), (_DATE, "date")):
        if values.str.contains(pattern).sum() > len(values) / 2:
            return (
                pl.when(col("value").str.contains(pattern)).then(pl.lit(XSD + datatype)).otherwise(pl.lit(""))
            )
    return pl.lit("")


def read_lists(paths: Sequence[Path], columns: ListColumns) -> list[MasterList]:
    """A list for each file, or each sheet of it. The named columns count in those that have them."""
    tables = [(path, table, _frame(table)) for path in paths for table in read_tables(path)]
    known = [header for _, _, rows in tables for header in rows.columns]
    for wanted in filter(None, (columns.id, *columns.name, *columns.aliases)):
        if tables and not _among(known, [wanted]):
            raise AnnotatorError(f'{paths[0]}: has no column "{wanted}"; it has {", ".join(known[:30])}')
    lists = []
    for path, table, rows in tables:
        location = "#".join([path.name, *table.name.split("#")[1:]])
        id = _among(rows.columns, [columns.id] if columns.id else [])
        given = ListColumns(
            next(iter(id), None), _among(rows.columns, columns.name), _among(rows.columns, columns.aliases)
        )
        try:
            if rows.is_empty():
                raise AnnotatorError("has no rows")
            lists.append(
                MasterList(table.name, location, rows, pl.Series(table.rows), find_layout(rows, given))
            )
        except AnnotatorError as error:
            raise AnnotatorError(f"{path.parent / location}: {error}") from None
    return lists


def _among(headers: Sequence[str], wanted: Sequence[str]) -> tuple[str, ...]:
    spelt = {header.casefold(): header for header in headers}
    return tuple(
        filter(None, (each if each in headers else spelt.get(each.strip().casefold()) for each in wanted))
    )


def _frame(table: Table) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for position, header in enumerate(table.header):
        header = header.strip() or f"column {position + 1}"
        while header in columns:
            header += f" {position + 1}"
        columns[header] = table.column(position).str.strip_chars().replace("", None)
    return pl.DataFrame(columns)
