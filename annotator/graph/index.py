"""A graph as arrays over integer ids: all that the engine ever sees of one.

Entities are numbered by falling popularity, and names by their most popular entity, so that a list
cut short keeps its likeliest members. Classes and properties have numbers of their own. What an overlay adds
comes after all that.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Hashes, Ints
from annotator.graph.storage import Arrays, HashTable, Ragged, Strings
from annotator.text.hashing import Letters
from annotator.text.names import Form

QUALIFIER = 0  # the property that links "Paris, Texas" to Texas; evidence, never an answer


class ValueKind(IntEnum):
    ENTITY = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3


@dataclass(frozen=True)
class Postings(Ragged):
    """For each name, the entities that have it: those that spell it out first, then by popularity."""

    entity: Ints
    form: Ints


@dataclass(frozen=True)
class Names:
    key: Strings
    signature: Hashes
    probes: HashTable  # see `probes.py`
    postings: Postings

    def find(self, hashes: Hashes, signatures: Hashes) -> tuple[Ints, Ints]:
        """Pairs of a place and a name that is the same once squeezed. Both arguments are of squeezed keys."""
        place, name = self.probes.find(hashes, 8)
        real = self.signature[name] == signatures[place]
        return place[real], name[real]


@dataclass(frozen=True)
class NamesOf(Ragged):
    """For each entity, its names: by form, then by id."""

    name: Ints
    form: Ints


@dataclass(frozen=True)
class Words(Ragged):
    word: Ints  # 32-bit hashes


@dataclass(frozen=True)
class Alternatives:
    """Other IRIs for the same thing, by owner and then by IRI."""

    owner: Ints
    iri: Strings


@dataclass(frozen=True)
class Entities:
    iri: Strings
    by_iri: HashTable
    redirects: Alternatives
    label: Strings
    description: Strings
    popularity: Ints  # incoming links
    typeset: Ints  # entities with the same classes share one; 0 is the empty set
    names: NamesOf
    qualifier: Words
    ends: Ints  # two columns: hashes of the first and last word of a label of several words, else 0


@dataclass(frozen=True)
class Links(Ragged):
    """For each entity, its links in one direction: by property, then by the other entity."""

    property: Ints
    entity: Ints


@dataclass(frozen=True)
class Literals(Ragged):
    """For each entity, its values, by property."""

    property: Ints
    kind: Ints
    value: Floats  # a number, or a date as yyyymmdd with 00 for what is unknown; NaN for most text
    key: Ints  # 32-bit hash of the text's key
    text: Strings
    postings: HashTable  # from `probes.value_probes` to entities


@dataclass(frozen=True)
class ClassSets(Ragged):
    """Classes with all their ancestors, and the fewest steps up to each."""

    type: Ints
    distance: Ints


@dataclass(frozen=True, eq=False)
class Classes:
    iri: Strings
    label: Strings
    description: Strings
    equivalents: Alternatives  # which need not be classes of this graph
    entity: Ints  # the same thing as an entity, or -1
    size: Ints  # instances, those of subclasses included
    general: Bools  # too general, or too foreign to the graph, to be an answer
    ancestors: ClassSets  # for each class, itself included
    of_typeset: ClassSets


@dataclass(frozen=True)
class Usage(Ragged):
    """For each class, how many of its instances stand at one end of each property."""

    property: Ints
    count: Ints


@dataclass(frozen=True)
class ClassLists(Ragged):
    type: Ints


@dataclass(frozen=True, eq=False)
class Properties:
    iri: Strings
    label: Strings
    description: Strings
    equivalents: Alternatives
    parent: Ints  # or -1
    domain: Ints  # a class, or -1
    range: Ints  # a class, or -1
    domains: ClassLists  # every class that is stated or suggested, as by schema:domainIncludes
    ranges: ClassLists
    transitive: Bools  # what is within something is within whatever holds that
    identifier: Bools  # declared to hold codes of the entity: its id, former ids, notations, cross-references
    superseded: Bools  # deprecated, or replaced by another
    kind: Ints  # of most of its values, or else the declared one
    facts: Ints
    subjects: Ints
    magnitudes: Floats  # three columns: the 10th, 50th and 90th percentile of log10 of its numbers
    by_subject: Usage
    by_object: Usage


@dataclass(frozen=True, eq=False)
class Index:
    entities: Entities
    names: Names
    outgoing: Links
    incoming: Links
    literals: Literals
    classes: Classes
    properties: Properties
    vocabulary: str  # the name of the profile that the graph follows
    identity: str  # changes whenever the content does
    notes: Sequence[str]  # for the user: how the files were understood
    integer_ids: bool  # the user's list has its ids as integers, and not as text

    @classmethod
    def from_arrays(
        cls,
        arrays: Arrays,
        vocabulary: str,
        identity: str,
        notes: Sequence[str] = (),
        integer_ids: bool = False,
    ) -> "Index":
        """Arrays are named by their path in this class, such as `entities.label.offsets`."""
        about = {"vocabulary": vocabulary, "identity": identity, "notes": notes, "integer_ids": integer_ids}
        return _assemble(cls, "", {**arrays, **about})

    def arrays(self) -> Arrays:
        return dict(_arrays(self, ""))

    def noting(self, *notes: str) -> "Index":
        return dataclasses.replace(self, notes=(*self.notes, *notes))

    def __len__(self) -> int:
        return len(self.entities.popularity)

    def is_disambiguation_page(self, entity: Ints) -> Bools:
        """Such a page has only the name under which it lists others."""
        owner, first = self.entities.names.of(entity, 1)
        found = np.zeros(len(entity), bool)
        found[owner] = self.entities.names.form[first] == Form.LISTED
        return found

    def find_iris(self, iris: pl.Series) -> Ints:
        """The entity with each IRI, or -1. An IRI that redirects is not found."""
        place, entity = self.entities.by_iri.find(Letters.of(iris).hashes(), 16)
        same = (self.entities.iri.take(entity) == iris.gather(place)).to_numpy()
        found = np.full(len(iris), -1)
        found[place[same]] = entity[same]
        return found


_Part = TypeVar("_Part")


def _arrays(part: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(part):
        if dataclasses.is_dataclass(value := getattr(part, field.name)):
            yield from _arrays(value, f"{prefix}{field.name}.")
        elif isinstance(value, np.ndarray):
            yield prefix + field.name, value


def _assemble(part: type[_Part], prefix: str, arrays: dict[str, Any]) -> _Part:
    fields: Any = dataclasses.fields(part)  # type: ignore[arg-type]
    return part(
        **{
            field.name: _assemble(field.type, f"{prefix}{field.name}.", arrays)
            if isinstance(field.type, type) and dataclasses.is_dataclass(field.type)
            else arrays[prefix + field.name]
            for field in fields
        }
    )
