"""An entity's links, with those that follow from them: a town in a county is also in the county's state."""

import numpy as np

from annotator.arrays import Ints, firsts
from annotator.graph.index import Index
from annotator.pipeline.settings import SETTINGS

_LINKS_PER_STEP = 20


def further_links(index: Index, owner: Ints, place: Ints) -> tuple[Ints, Ints, Ints]:
    """From owners' outgoing links: each owner, a transitive property, and what it reaches in more steps."""
    links, transitive = index.outgoing, index.properties.transitive
    keep = np.flatnonzero(transitive.take(links.property.take(place)))
    owner, property, reached = owner[keep], links.property[place[keep]], links.entity[place[keep]]
    found = [(owner[:0], property[:0], reached[:0])]
    for _ in range(SETTINGS.transitive_steps):
        at, place = links.of(reached, _LINKS_PER_STEP)
        keep = np.flatnonzero(links.property.take(place) == property.take(at))
        keep = keep[links.entity[place[keep]] != reached[at[keep]]]
        # One way up from each thing is enough, and keeps a tangled hierarchy from multiplying.
        keep = keep[firsts(at[keep])]
        if not len(keep):
            break
        owner, property, reached = owner[at[keep]], property[at[keep]], links.entity[place[keep]]
        found.append((owner, property, reached))
    owner, property, reached = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return owner, property, reached
