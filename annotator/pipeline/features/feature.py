"""What a feature is, and what a user's own features and candidate generators are given."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import polars as pl
from numpy.typing import ArrayLike, NDArray

from annotator.arrays import Ints
from annotator.graph.index import Index

FeatureValues: TypeAlias = dict[str, NDArray[Any]]  # by feature name, one value for each option


class Direction(IntEnum):
    """What a higher value may do to a score. Training keeps to it, so it holds on any graph."""

    AGAINST = -1
    EITHER = 0
    FOR = 1


AGAINST, EITHER, FOR = Direction


@dataclass(frozen=True, eq=False)
class CandidatePairs:
    """Cells, each with one of its candidates. All fields but the index are as long as `entity`."""

    index: Index
    entity: Ints  # numbers in the index
    text: pl.Series
    header: pl.Series
    label: pl.Series
    beside: Callable[[str | int], pl.Series]  # from a header or position to each row's cell there, or null

    def facts(self, property: str) -> pl.Series:
        """Each entity's values of the property with this label or IRI, as a list of texts."""
        index, found = self.index, []
        wanted = (index.properties.label.all() == property) | (index.properties.iri.all() == property)
        for facts in (index.literals, index.outgoing):
            pair, place = facts.of(self.entity)
            own = wanted.to_numpy()[facts.property[place]]
            texts = (
                index.literals.text.take(place[own])
                if facts is index.literals
                else index.entities.label.take(index.outgoing.entity[place[own]])
            )
            found.append(pl.DataFrame({"pair": pair[own], "value": texts}))
        values = pl.concat(found).group_by("pair").agg("value")
        every = pl.DataFrame({"pair": range(len(self.entity))}, {"pair": pl.Int64})
        return every.join(values, "pair", "left", maintain_order="left")["value"].fill_null([])


@dataclass(frozen=True)
class Feature:
    """One number that a model weighs. Values should lie between about -2 and 2."""

    name: str
    direction: Direction
    sentence: str
    compute: Callable[[CandidatePairs], ArrayLike] | None = None  # the engine computes its own in groups


class Proposals(NamedTuple):
    text: Ints  # places among the texts that the generator was given
    entity: Ints  # numbers in the index, as from `Index.find_iris`; -1 is ignored


CandidateGenerator: TypeAlias = Callable[[pl.Series, Index], Proposals]
