"""An entity's links, with those that follow from them: a town in a county is also in the county's state."""

from functools import cache

import numpy as np
import polars as pl

from annotator.arrays import Ints, firsts
from annotator.graph.index import Index
from annotator.graph.vocabulary import combined

_STEPS = 12  # enough to climb from a species to its kingdom
_LINKS_PER_STEP = 20


@cache
def _transitive_iris() -> pl.Series:
    return pl.Series(combined().transitive).implode()


def further_links(index: Index, entity: Ints) -> tuple[Ints, Ints, Ints]:
    """Triples of a place in `entity`, a transitive property, and what it reaches in two or more steps."""
    iris, links = index.properties.iri, index.outgoing
    transitive = iris.take(np.arange(len(iris))).is_in(_transitive_iris()).to_numpy()
    owner, place = links.of(entity, _LINKS_PER_STEP * transitive.any())
    keep = transitive[links.property[place]]
    owner, property, reached = owner[keep], links.property[place[keep]], links.entity[place[keep]]
    found = [(owner[:0], property[:0], reached[:0])]
    for _ in range(_STEPS):
        at, place = links.of(reached, _LINKS_PER_STEP)
        keep = np.flatnonzero((links.property[place] == property[at]) & (links.entity[place] != reached[at]))
        # One way up from each thing is enough, and keeps a tangled hierarchy from multiplying.
        keep = keep[firsts(at[keep])]
        if not len(keep):
            break
        owner, property, reached = owner[at[keep]], property[at[keep]], links.entity[place[keep]]
        found.append((owner, property, reached))
    owner, property, reached = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return owner, property, reached
