"""The arrays of properties: what the ontology declares of them, and how the facts use them."""

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Floats, Ints, distinct, factorize, firsts, pack, unpack
from annotator.graph.index import ValueKind
from annotator.graph.indexing.classes import NumberedClasses
from annotator.graph.indexing.iris import as_used, local_names
from annotator.graph.indexing.nodes import Flag, Nodes
from annotator.graph.indexing.routing import Role, Routed
from annotator.graph.indexing.spill_files import SpillFile
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.triples import kind_of
from annotator.graph.vocabulary import Vocabulary

_PERCENTILES = np.array([0.1, 0.5, 0.9])
_DATATYPE = r"XMLSchema#|/datatype/|#langString$|#Literal$"


class PropertyWriter:
    """Numbers the properties, is shown every fact, and then writes the arrays."""

    def __init__(
        self,
        routed: Routed,
        nodes: Nodes,
        schema: pl.DataFrame,
        classes: NumberedClasses,
        words: Vocabulary,
        space: Workspace,
    ) -> None:
        self._classes, self._space = classes, space
        used = pl.Series(list(routed.predicates), dtype=pl.String)
        own = schema["node"].to_numpy()
        declared = schema["iri"].filter(nodes.has(own, Flag.DECLARED_PROPERTY))
        self._iris = pl.concat([pl.Series([""]), used, declared]).unique().sort()  # "" is the QUALIFIER
        self._numbers = _places(used, self._iris)
        self._kinds = np.zeros((len(self._iris), len(ValueKind)), np.int64)
        self._subjects, self._objects, self._magnitudes = (space.sorted_spill_file() for _ in range(3))
        self._write_names(schema.filter(nodes.has(own, Flag.PROPERTY)).drop_nulls("label").sort("iri"), words)
        self._declared_kinds = self._write_axioms(pl.concat(routed.axioms.drain()), words)

    def of(self, predicates: Ints) -> Ints:
        """The final numbers for provisional ones."""
        return self._numbers[predicates]

    def count_links(self, subjects: Ints, properties: Ints) -> None:
        self._kinds[:, ValueKind.ENTITY] += np.bincount(properties, minlength=len(self._iris))
        self._subjects.add(_pairs(subjects, properties))

    def count_objects(self, objects: Ints, properties: Ints) -> None:
        self._objects.add(_pairs(objects, properties))

    def count_values(self, subjects: Ints, properties: Ints, kinds: Ints, values: Floats) -> None:
        np.add.at(self._kinds.reshape(-1), properties * len(ValueKind) + kinds, 1)
        self._subjects.add(_pairs(subjects, properties))
        sized = (kinds == ValueKind.NUMBER) & (values != 0)
        self._magnitudes.add(pl.DataFrame({"property": properties[sized], "size": np.abs(values[sized])}))

    def write_statistics(self) -> None:
        out, facts = self._space.out, self._kinds.sum(axis=1)
        usual = len(ValueKind) - 1 - self._kinds[:, ::-1].argmax(axis=1)
        out.append("properties.kind", np.where(facts > 0, usual, self._declared_kinds).astype(np.uint8))
        out.append("properties.facts", facts)
        out.append("properties.magnitudes", self._percentiles())
        out.append("properties.subjects", self._write_usage("properties.by_subject", self._subjects))
        self._write_usage("properties.by_object", self._objects)

    def _write_names(self, labelled: pl.DataFrame, words: Vocabulary) -> None:
        stated = self._first_for_each(as_used(labelled["iri"], words), labelled["label"])
        self._space.out.append_strings("properties.iri", self._iris)
        labels = stated.fill_null(local_names(self._iris).str.to_lowercase())
        self._space.out.append_strings("properties.label", labels)

    def _write_axioms(self, axioms: pl.DataFrame, words: Vocabulary) -> Ints:
        """Returns the kind of value that each property's range declares."""
        axioms = axioms.with_columns(as_used(axioms["subject"], words), as_used(axioms["object"], words))
        axioms = axioms.sort(~col("object").is_in(self._iris.implode()), "object")
        self._write_equivalents(axioms.filter(axioms["role"] == Role.EQUIVALENT_PROPERTY))
        for role, name, among in (
            (Role.SUBPROPERTY, "parent", self._iris),
            (Role.DOMAIN, "domain", self._classes.iris),
            (Role.RANGE, "range", self._classes.iris),
        ):
            rows = axioms.filter(axioms["role"] == role)
            stated = self._first_for_each(rows["subject"], rows["object"])
            self._space.out.append(f"properties.{name}", _places(stated, among))
        kinds = pl.when(col("range").str.contains(_DATATYPE)).then(kind_of(col("range"))).otherwise(0)
        return stated.to_frame("range").select(kinds).to_series().to_numpy()

    def _write_equivalents(self, stated: pl.DataFrame) -> None:
        ways = (("subject", "object"), ("object", "subject"))
        pairs = pl.concat(stated.select(own=own, other=other) for own, other in ways)
        pairs = pairs.with_columns(owner=_places(pairs["own"], self._iris))
        pairs = pairs.filter(col("owner") >= 0, col("own") != col("other")).unique().sort("owner", "other")
        self._space.out.append("properties.equivalents.owner", pairs["owner"].to_numpy())
        self._space.out.append_strings("properties.equivalents.iri", pairs["other"])

    def _first_for_each(self, iris: pl.Series, texts: pl.Series) -> pl.Series:
        first = dict(zip(reversed(iris.to_list()), reversed(texts.to_list()), strict=True))
        return pl.Series([first.get(iri) for iri in self._iris.to_list()], dtype=pl.String)

    def _percentiles(self) -> Floats:
        found = np.full((len(self._iris), len(_PERCENTILES)), np.nan, np.float32)
        for piece in self._magnitudes.drain():
            properties, sizes = (column.to_numpy() for column in piece.sort(piece.columns))
            present, starts, counts = np.unique(properties, return_index=True, return_counts=True)
            nearest = np.floor((counts[:, None] - 1) * _PERCENTILES + 0.5).astype(np.int64)
            found[present] = np.log10(sizes[starts[:, None] + nearest])
        return found

    def _write_usage(self, name: str, ends: SpillFile) -> Ints:
        """Count entities by class and property, and return their number by property alone."""
        space, closures = self._space, self._classes.of_typeset
        by_typeset, by_class, totals = (
            space.sorted_spill_file(),
            space.sorted_spill_file(),
            np.zeros(len(self._iris), np.int64),
        )
        for piece in ends.drain():
            entities, properties = unpack(distinct(pack(*(column.to_numpy() for column in piece))))
            totals += np.bincount(properties, minlength=len(totals))
            by_typeset.add(_tally(self._classes.typeset[entities], properties, np.ones(len(entities))))
        for piece in by_typeset.drain():
            tally = _tally(*(column.to_numpy() for column in piece))
            for part in space.slices(len(tally)):
                typesets, properties, counts = (column.to_numpy() for column in tally[part])
                owner, places = closures.of(typesets)
                by_class.add(_tally(closures.type[places], properties[owner], counts[owner]))
        for piece in by_class.drain():
            types, properties, counts = (c.to_numpy() for c in _tally(*(c.to_numpy() for c in piece)))
            space.out.append_records(name, types, property=properties, count=counts)
        space.out.close_records(name, "count", len(self._classes.iris))
        return totals


def _places(iris: pl.Series, among: pl.Series) -> Ints:
    """Each IRI's place in a sorted series, or -1."""
    return iris.cast(pl.Enum(among), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def _pairs(entities: Ints, properties: Ints) -> pl.DataFrame:
    new = firsts(entities) | firsts(properties)
    return pl.DataFrame({"entity": entities[new], "property": properties[new]})


def _tally(owners: Ints, properties: Ints, counts: Ints) -> pl.DataFrame:
    """The sum for each distinct pair, in order."""
    pairs, places = factorize(pack(owners, properties))
    columns = (*unpack(pairs), np.bincount(places, counts, len(pairs)))
    return pl.DataFrame(
        [column.astype(np.int32) for column in columns], ["owner", "property", "count"], orient="col"
    )
