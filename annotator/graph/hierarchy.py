"""The questions about classes by which SemTab's organisers judge a column's type."""

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, join, locate, pack
from annotator.graph.index import Classes

_LAST_PART = r"[^/#]*$"


def narrowest(classes: Classes, typesets: Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `typesets` and one of its classes that has no subclass in the set."""
    owner, place = classes.of_typeset.of(typesets)
    types = classes.of_typeset.type[place].astype(np.int64)
    answerable = ~classes.general[types]
    owner, types = owner[answerable], types[answerable]
    below, place = classes.ancestors.of(types)
    above = classes.ancestors.type[place].astype(np.int64)
    # Classes in a cycle are equally narrow.
    strictly = locate(distinct(pack(types[below], above)), pack(above, types[below])) < 0
    wider = distinct(pack(owner[below[strictly]], above[strictly]))
    kept = locate(wider, pack(owner, types)) < 0
    return owner[kept], types[kept]


def equivalents_of(classes: Classes, types: Ints) -> tuple[Ints, pl.Series]:
    """Pairs of a place in `types` and the IRI of an equivalent class of the same ontology."""
    owner, place = join(classes.equivalents.owner, types)
    own, other = classes.iri.take(types[owner]), classes.equivalents.iri.take(place)
    same = (own.str.replace(_LAST_PART, "") == other.str.replace(_LAST_PART, "")).to_numpy()
    return owner[same], other.filter(same)


def with_okay(classes: Classes, types: Ints) -> pl.Series:
    """For each class, the IRIs that earn half credit beside it: ancestors, then equivalents of either."""
    owner, place = classes.ancestors.of(types)
    above = classes.ancestors.type[place].astype(np.int64)
    order = np.lexsort((classes.ancestors.distance[place], owner))
    order = order[~classes.general[above[order]]]
    owner, above = owner[order], above[order]
    twin, twins = equivalents_of(classes, above)
    owner, iris = np.append(owner, owner[twin]), pl.concat([classes.iri.take(above), twins])
    found = pl.DataFrame({"owner": owner, "iri": iris}).filter(iris != classes.iri.take(types[owner]))
    lists = found.group_by("owner").agg(pl.col("iri").unique(maintain_order=True))
    every = pl.DataFrame({"owner": np.arange(len(types))})
    return every.join(lists, on="owner", how="left", maintain_order="left")["iri"].fill_null([])
