"""A table of the user's own, with a row for each entity, as triples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

import polars as pl
from polars import col

from annotator.graph.lists import COLUMN, LIST
from annotator.graph.local.list_headers import ABOVE, words_of
from annotator.graph.local.list_layout import ListLayout, lists_aliases
from annotator.graph.local.list_values import separator_of, typed
from annotator.graph.triples import OWL, RDF, RDFS, SCHEMA, SKOS, triples_of
from annotator.text.keys import clean

_PIECE_TRIPLES = 1 << 17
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
    iris: pl.Series | None = None  # what each row is called in the graph that it adds to
    integer_ids: bool = False

    @property
    def _subjects(self) -> pl.Series:
        return (self.ids if self.iris is None else self.iris).drop_nulls()

    @property
    def has_only_integers(self) -> bool:
        return bool(
            self._subjects.cast(pl.Int64, strict=False).cast(pl.String).eq_missing(self._subjects).all()
        )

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
        size = self._subjects.n_unique()
        heading = f"{self.location}: {size:,} {'entity' if size == 1 else 'entities'}"
        return f"{'; '.join([heading, *found, *self.remarks])} (--id, --name and --alias overrule)"

    def triples(self) -> list[pl.DataFrame]:
        """In pieces that each hold all about some rows, so that an id is met in few of them."""
        layout, value = self.layout, col("value")
        # An id that comes again is the same entity under another name.
        predicate = pl.when(col("subject").is_first_distinct()).then(pl.lit(RDFS + "label"))
        frames = [
            triples_of(
                self._beside_ids(clean(names_in(self.rows, layout))),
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
        frames += [*self._types(), *self._facts()]
        count = sum(map(len, frames)) // _PIECE_TRIPLES + 1
        return [
            self._with_iris(
                pl.concat(each[at * len(each) // count : (at + 1) * len(each) // count] for each in frames)
            )
            for at in range(count)
        ]

    def _with_iris(self, triples: pl.DataFrame) -> pl.DataFrame:
        if self.iris is None:
            return triples
        ids, iris = pl.DataFrame({"id": self.ids, "iri": self.iris}).drop_nulls().unique("id", keep="first")
        is_link = col("tag").is_null() & (col("predicate") != RDF + "type")
        return triples.with_columns(
            col("subject").replace(ids, iris),
            pl.when(is_link).then(col("object").replace(ids, iris)).otherwise("object"),
        )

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
            usable = self._beside_ids(self.rows[layout.id]).filter(col("value") == col("subject"))
            yield triples_of(usable, iri, col("value"))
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
        ids, names = self._beside_ids(names_in(self.rows, self.layout)).unique("value", keep="none")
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


def names_in(rows: pl.DataFrame, layout: ListLayout) -> pl.Series:
    parts = pl.DataFrame([rows[part] for part in layout.name] or [rows.to_series().clear(len(rows))])
    return (
        parts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series().replace("", None)
    )
