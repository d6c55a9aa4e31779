"""The arrays of properties: what the ontology declares of them, and how the facts use them."""

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Bools, Floats, Ints, Numbers, distinct, factorize, firsts, pack, unpack
from annotator.graph.index import ValueKind
from annotator.graph.indexing.axioms import places_among, write_equivalents
from annotator.graph.indexing.classes import NumberedClasses
from annotator.graph.indexing.iris import as_used, local_names
from annotator.graph.indexing.nodes import Flag, Nodes
from annotator.graph.indexing.routing import Role, Routed
from annotator.graph.indexing.spill_files import SpillFile
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.triples import kind_of
from annotator.graph.vocabulary import PLAIN, Vocabulary

_PERCENTILES = np.array([0.1, 0.5, 0.9])
_SCHEMA_ORG_KINDS = {
    **dict.fromkeys(["Text", "URL", "Boolean"], int(ValueKind.TEXT)),
    **dict.fromkeys(["Number", "Integer", "Float"], int(ValueKind.NUMBER)),
    **dict.fromkeys(["Date", "DateTime", "Time"], int(ValueKind.DATE)),
}
_DATATYPE = r"XMLSchema#|/datatype/|#langString$|#Literal$"
_CONTAINMENT = (
    r"(?i)^(?:is |has )?(?:parent \w+|(?:located|contained) (?:with)?in|within|part of|broader\b.*)$"
)


class PropertyWriter:
    """Numbers the properties, is shown every fact, and then writes the arrays."""

    def __init__(
        self,
        routed: Routed,
        nodes: Nodes,
        schema: pl.DataFrame,
        axioms: pl.DataFrame,
        classes: NumberedClasses,
        words: Vocabulary,
        space: Workspace,
    ) -> None:
        self._classes, self._space = classes, space
        used = pl.Series(list(routed.predicates), dtype=pl.String)
        own = schema["node"].to_numpy()
        declared = schema["iri"].filter(nodes.has(own, Flag.DECLARED_PROPERTY))
        self._iris = pl.concat([pl.Series([""]), used, declared]).unique().sort()  # "" is the QUALIFIER
        self._numbers = places_among(used, self._iris)
        self._kinds = np.zeros((len(self._iris), len(ValueKind)), np.int64)
        self._subjects, self._objects, self._magnitudes = (space.sorted_spill_file() for _ in range(3))
        labels = self._write_names(schema.filter(nodes.has(own, Flag.PROPERTY)).sort("iri"), words)
        self._declared_kinds = self._write_axioms(axioms, words)

        def among(known: tuple[str, ...], flag: int) -> Bools:
            return self._iris.is_in([*known, *schema["iri"].filter(nodes.has(own, flag))]).to_numpy()

        self.identifier = among(words.identifiers, Flag.IDENTIFIER)
        space.out.append("properties.superseded", among((), Flag.SUPERSEDED))
        self._transitive = among(words.transitive, Flag.TRANSITIVE)
        if classes.profile == PLAIN:  # few graphs declare it
            self._transitive = self._transitive | labels.str.contains(_CONTAINMENT).to_numpy()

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
        out.append("properties.transitive", self._transitive)
        out.append("properties.identifier", self.identifier)
        out.append("properties.magnitudes", self._percentiles())
        out.append("properties.subjects", self._write_usage("properties.by_subject", self._subjects))
        self._write_usage("properties.by_object", self._objects)

    def _write_names(self, schema: pl.DataFrame, words: Vocabulary) -> pl.Series:
        """Returns the labels."""
        labelled, described = schema.drop_nulls("label"), schema.drop_nulls("description")
        stated = self._first_for_each(as_used(labelled["iri"], words), labelled["label"])
        descriptions = self._first_for_each(as_used(described["iri"], words), described["description"])
        self._space.out.append_strings("properties.description", descriptions)
        self._space.out.append_strings("properties.iri", self._iris)
        labels = stated.fill_null(local_names(self._iris).str.to_lowercase())
        self._space.out.append_strings("properties.label", labels)
        return labels

    def _write_axioms(self, axioms: pl.DataFrame, words: Vocabulary) -> Ints:
        """Returns the kind of value that each property's range declares."""
        axioms = axioms.with_columns(as_used(axioms["subject"], words), as_used(axioms["object"], words))
        axioms = axioms.sort(~col("object").is_in(self._iris.implode()), "object")
        out = self._space.out
        write_equivalents("properties", axioms.filter(role=Role.EQUIVALENT_PROPERTY), self._iris, out)
        for name, roles in (
            ("domains", [Role.DOMAIN, Role.DOMAIN_INCLUDES]),
            ("ranges", [Role.RANGE, Role.RANGE_INCLUDES]),
        ):
            rows = axioms.filter(col("role").is_in(roles))
            owners, types = (
                places_among(rows["subject"], self._iris),
                places_among(rows["object"], self._classes.iris),
            )
            owners, types = unpack(distinct(pack(owners, types)[(owners >= 0) & (types >= 0)]))
            out.append_records(f"properties.{name}", owners, type=types.astype(np.int32))
            out.close_records(f"properties.{name}", "type", len(self._iris))
        for role, name, among in (
            (Role.SUBPROPERTY, "parent", self._iris),
            (Role.DOMAIN, "domain", self._classes.iris),
            (Role.RANGE, "range", self._classes.iris),
        ):
            rows = axioms.filter(axioms["role"] == role)
            stated = self._first_for_each(rows["subject"], rows["object"])
            self._space.out.append(f"properties.{name}", places_among(stated, among))
        kinds = pl.when(col("range").str.contains(_DATATYPE)).then(kind_of(col("range"))).otherwise(0)
        return (
            stated.to_frame("range").select(kinds).to_series().to_numpy()
            | self._suggested_kinds(axioms) * stated.is_null().to_numpy()
        )

    def _suggested_kinds(self, axioms: pl.DataFrame) -> Ints:
        """The kind of each property whose suggested ranges are all schema.org's datatypes of one kind."""
        name = col("object").str.extract(r"^https?://schema\.org/(.+)")
        kind = name.replace_strict(_SCHEMA_ORG_KINDS, default=0, return_dtype=pl.UInt8)
        ranges = (
            axioms.filter(role=Role.RANGE_INCLUDES).group_by("subject").agg(least=kind.min(), most=kind.max())
        )
        owners, kinds = places_among(ranges["subject"], self._iris), np.zeros(len(self._iris), np.uint8)
        agreed = (owners >= 0) & (ranges["least"] == ranges["most"]).to_numpy()
        kinds[owners[agreed]] = ranges["least"].to_numpy()[agreed]
        return kinds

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


def _pairs(entities: Ints, properties: Ints) -> pl.DataFrame:
    new = firsts(entities) | firsts(properties)
    return pl.DataFrame({"entity": entities[new], "property": properties[new]})


def _tally(owners: Ints, properties: Ints, counts: Numbers) -> pl.DataFrame:
    """The sum for each distinct pair, in order."""
    pairs, places = factorize(pack(owners, properties))
    columns = (*unpack(pairs), np.bincount(places, counts, len(pairs)))
    return pl.DataFrame(
        [column.astype(np.int32) for column in columns], ["owner", "property", "count"], orient="col"
    )
