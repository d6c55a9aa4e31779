"""The arrays that change when one index adds its names, entities and facts to another.

What is new is numbered after what was there. An entity that was there keeps its label and classes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Ints, distinct, pick
from annotator.graph.index import ClassSets, Index, ValueKind
from annotator.graph.indexing.axioms import places_among
from annotator.graph.indexing.iris import guessed_names
from annotator.graph.indexing.stores import ArrayStore
from annotator.graph.indexing.tables import hashes_of
from annotator.graph.overlay.resolving import find_entities, find_names
from annotator.graph.overlay.splicing import Splicer
from annotator.graph.probes import value_probes
from annotator.graph.storage import HashTable, Ragged, Strings
from annotator.text.names import Form

_SPELT_OUT = [Form.LABEL, Form.BASE, Form.ALIAS]


@dataclass(frozen=True)
class _Numbering:
    """Of one kind of thing in the added index."""

    merged: Ints  # each one's number in the merged index
    new: Ints  # those that the base lacks
    before: int

    @classmethod
    def of(cls, found: Ints, before: int) -> "_Numbering":
        merged, new = found.astype(np.int64), np.flatnonzero(found < 0)
        merged[new] = before + np.arange(len(new))
        return cls(merged, new, before)

    @property
    def count(self) -> int:
        return self.before + len(self.new)


def write_merged(base: Index, added: Index, out: ArrayStore) -> None:
    merger = _Merger(base, added, out)
    merger.write_entities()
    merger.write_names()
    merger.write_facts()
    merger.write_classes()
    merger.write_properties()


class _Merger:
    def __init__(self, base: Index, added: Index, out: ArrayStore) -> None:
        self._base, self._added, self._out = base, added, out
        self._arrays, self._splicer = added.arrays(), Splicer(base.arrays(), out)
        self._entities = _Numbering.of(find_entities(base, added.entities.iri.all()), len(base))
        self._names = _Numbering.of(find_names(base, added.names.key.all()), len(base.names.key))
        self._classes, self._properties = (
            _Numbering.of(places_among(own.iri.all(), old.iri.all()), len(old.iri))
            for own, old in ((added.classes, base.classes), (added.properties, base.properties))
        )

    def write_entities(self) -> None:
        own, splicer, entities = self._added.entities, self._splicer, self._entities
        new, numbers = entities.new, entities.merged[entities.new]
        self._copy("entities", new, "iri", "label", "description", "popularity", "ends")
        typesets = len(self._base.classes.of_typeset.offsets) - 1
        splicer.extend("entities.typeset", np.where(own.typeset[new] > 0, own.typeset[new] + typesets - 1, 0))
        splicer.add_entries("entities.by_iri", HashTable.encode(hashes_of(own.iri.take(new)), numbers))
        words = self._records("entities.qualifier", entities, "word").filter(col("owner") >= entities.before)
        splicer.add_records("entities.qualifier", words, entities.count, ["word"], ["word"])
        self._copy_alternatives("entities.redirects", entities)

    def write_names(self) -> None:
        own, splicer, names, entities = self._added, self._splicer, self._names, self._entities
        self._copy("names", names.new, "key", "signature")
        probes = own.names.probes.entries
        splicer.add_entries("names.probes", HashTable.encode(probes, names.merged[probes.astype(np.uint32)]))
        borne = self._records("entities.names", entities, name=names, form=None)
        labels = own.entities.label.all()
        # The label that an entity has only for want of one in the added graph is no name of it.
        is_stated = labels != guessed_names(own.entities.iri.all()).fill_null("")
        is_old = (entities.merged < entities.before)[(owner := _owners(own.entities.names))]
        form = own.entities.names.form
        kept = ~is_old | np.isin(form, [Form.ALIAS, Form.RELATED, Form.FORMER, Form.LISTED])
        kept |= (form == Form.LABEL) & is_stated.to_numpy()[owner]
        borne = borne.with_columns(
            form=np.where(is_old & (form == Form.LABEL), np.uint8(Form.ALIAS), form)
        ).filter(kept)
        had = self._base_names(distinct(entities.merged[entities.merged < entities.before]))
        had = had.join(borne, on=["owner", "name"], suffix="_added").filter(
            col("form").is_in(_SPELT_OUT) | (col("form_added") != Form.ALIAS)
        )
        borne = borne.join(had, on=["owner", "name"], how="anti")
        splicer.add_records("entities.names", borne, entities.count, ["name"], ["form", "name"])
        postings = borne.select(owner="name", entity="owner", form="form")
        splicer.add_records(
            "names.postings", postings, names.count, ["entity"], [~col("form").is_in(_SPELT_OUT), "entity"]
        )

    def write_facts(self) -> None:
        splicer, entities, properties = self._splicer, self._entities, self._properties
        ends = {}
        for name in ("outgoing", "incoming"):
            ends[name] = self._records(name, entities, property=properties, entity=entities)
            splicer.add_records(
                name, ends[name], entities.count, ["property", "entity"], ["property", "entity"]
            )
        values = self._records("literals", entities, "kind", "value", "key", property=properties)
        owner, kind, value, key, property = (column.to_numpy() for column in values)
        splicer.add_entries(
            "literals.postings",
            HashTable.encode(value_probes(property, kind == ValueKind.TEXT, key, value), owner),
        )
        identity = ["property", "text", "kind", "value"]
        splicer.add_records(
            "literals",
            values.with_columns(text=self._added.literals.text.all()),
            entities.count,
            identity,
            identity,
        )
        subjects = pl.concat(rows.select("owner", "property") for rows in (values, ends["outgoing"]))
        self._count_usage("by_subject", subjects.unique())
        self._count_usage("by_object", ends["incoming"].select("owner", "property").unique())

    def write_classes(self) -> None:
        own, old, splicer, classes = self._added.classes, self._base.classes, self._splicer, self._classes
        self._copy("classes", classes.new, "iri", "label", "description", "general")
        self._copy_alternatives("classes.equivalents", classes)
        splicer.extend("classes.entity", pick(self._entities.merged, own.entity[classes.new], -1))
        ancestors = self._with_ancestors(own.ancestors, classes.new, classes.merged[classes.new])
        splicer.add_records("classes.ancestors", ancestors, classes.count, ["type"], ["type"])
        typesets, before = np.arange(1, len(own.of_typeset.offsets) - 1), len(old.of_typeset.offsets) - 1
        sets = self._with_ancestors(own.of_typeset, typesets, typesets + before - 1)
        splicer.add_records("classes.of_typeset", sets, before + len(typesets), ["type"], ["type"])
        size = np.bincount(
            self._types_of(self._entities.merged[self._entities.new])["type"].to_numpy(),
            minlength=classes.count,
        )
        size[: classes.before] += old.size
        self._out.append("classes.size", size)

    def write_properties(self) -> None:
        own, splicer, properties = self._added.properties, self._splicer, self._properties
        new = properties.new
        self._copy(
            "properties",
            new,
            "iri",
            "label",
            "description",
            "kind",
            "magnitudes",
            "transitive",
            "identifier",
            "superseded",
        )
        self._copy_alternatives("properties.equivalents", properties)
        splicer.extend("properties.parent", pick(properties.merged, own.parent[new], -1))
        for end in ("domain", "range"):
            splicer.extend(f"properties.{end}", pick(self._classes.merged, getattr(own, end)[new], -1))
            stated = self._records(f"properties.{end}s", properties, type=self._classes)
            splicer.add_records(f"properties.{end}s", stated, properties.count, ["type"], ["type"])
        for name in ("facts", "subjects"):
            counts = np.append(getattr(self._base.properties, name), np.zeros(len(new), np.int64))
            counts[properties.merged] += getattr(own, name)
            self._out.append(f"properties.{name}", counts)

    def _copy(self, part: str, new: Ints, *fields: str) -> None:
        for field in fields:
            if isinstance(values := getattr(getattr(self._added, part), field), Strings):
                self._splicer.extend_strings(f"{part}.{field}", values.take(new))
            else:
                self._splicer.extend(f"{part}.{field}", values[new])

    def _copy_alternatives(self, name: str, numbering: _Numbering) -> None:
        owners = numbering.merged[self._arrays[f"{name}.owner"]]
        new = np.flatnonzero(owners >= numbering.before)
        self._splicer.extend(f"{name}.owner", owners[new])
        iris = Strings(self._arrays[f"{name}.iri.data"], self._arrays[f"{name}.iri.offsets"])
        self._splicer.extend_strings(f"{name}.iri", iris.take(new))

    def _records(
        self, name: str, owners: _Numbering, /, *plain: str, **numbered: _Numbering | None
    ) -> pl.DataFrame:
        """The records of one of the added index's ragged arrays, in the merged numbering."""
        columns: dict[str, Any] = {"owner": owners.merged[_owners(Ragged(self._arrays[f"{name}.offsets"]))]}
        for field, numbering in (dict.fromkeys(plain) | numbered).items():
            values = self._arrays[f"{name}.{field}"]
            columns[field] = numbering.merged[values] if numbering else values
        return pl.DataFrame(columns)

    def _base_names(self, entities: Ints) -> pl.DataFrame:
        names = self._base.entities.names
        owner, place = names.of(entities)
        return pl.DataFrame(
            {"owner": entities[owner], "name": names.name[place].astype(np.int64), "form": names.form[place]}
        )

    def _with_ancestors(self, sets: ClassSets, which: Ints, numbers: Ints) -> pl.DataFrame:
        """Sets of the added index's classes, with what the base has above them."""
        owner, place = sets.of(which)
        own = pl.DataFrame(
            {
                "owner": numbers[owner],
                "type": self._classes.merged[sets.type[place]],
                "distance": sets.distance[place],
            }
        )
        known, ancestors = own.filter(col("type") < self._classes.before), self._base.classes.ancestors
        owner, place = ancestors.of(known["type"].to_numpy())
        above = known[owner].with_columns(
            type=ancestors.type[place].astype(np.int64), distance=col("distance") + ancestors.distance[place]
        )
        return pl.concat([own, above]).group_by("owner", "type").min()

    def _types_of(self, entities: Ints) -> pl.DataFrame:
        """The `type`s of each `owner`, a merged number."""
        numbering, sets = self._entities, self._base.classes.of_typeset
        old, new = entities[entities < numbering.before], entities[entities >= numbering.before]
        owner, place = sets.of(self._base.entities.typeset[old])
        typesets = self._added.entities.typeset[numbering.new[new - numbering.before]]
        added = self._with_ancestors(self._added.classes.of_typeset, typesets, new).drop("distance")
        return pl.concat(
            [pl.DataFrame({"owner": old[owner], "type": sets.type[place]}).cast(added.schema), added]
        )

    def _count_usage(self, name: str, ends: pl.DataFrame) -> None:
        usage = getattr(self._base.properties, name)
        counts = (
            ends.join(self._types_of(distinct(ends["owner"].to_numpy())), on="owner")
            .group_by("type", "property")
            .len("count")
        )
        types = distinct(counts["type"].to_numpy())
        owner, place = usage.of(types := types[types < self._classes.before])
        old = pl.DataFrame(
            {"type": types[owner], "property": usage.property[place], "count": usage.count[place]}
        )
        counts = (
            pl.concat([counts, old.cast(counts.schema)])
            .group_by("type", "property")
            .sum()
            .rename({"type": "owner"})
        )
        self._splicer.add_records(
            f"properties.{name}", counts, self._classes.count, ["property"], ["property"]
        )


def _owners(ragged: Ragged) -> Ints:
    return np.repeat(np.arange(len(ragged.offsets) - 1), np.diff(ragged.offsets))
