"""An entity's links, with those that follow from them: a town in a county is also in the county's state."""

from functools import lru_cache

import numpy as np

from annotator.arrays import Bools, Ints, firsts
from annotator.graph.index import Index, Properties
from annotator.graph.vocabulary import combined

_STEPS = 12  # enough to climb from a species to its kingdom
_LINKS_PER_STEP = 20


@lru_cache(maxsize=2)
def _transitive(properties: Properties) -> Bools:
    return properties.iri.take(np.arange(len(properties.iri))).is_in(list(combined().transitive)).to_numpy()


def further_links(index: Index, owner: Ints, place: Ints) -> tuple[Ints, Ints, Ints]:
    """From owners' outgoing links: each owner, a transitive property, and what it reaches in more steps."""
    links, transitive = index.outgoing, _transitive(index.properties)
    keep = np.flatnonzero(transitive[links.property[place]])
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
