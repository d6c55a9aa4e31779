"""The two questions about classes by which SemTab's organisers judge a column's type."""

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, locate, pack
from annotator.graph.index import Classes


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


def with_okay(classes: Classes, types: Ints) -> pl.Series:
    """For each class, the IRIs that earn half credit beside it: its ancestors, nearest first."""
    owner, place = classes.ancestors.of(types)
    above = classes.ancestors.type[place].astype(np.int64)
    found = pl.DataFrame(
        {"owner": owner, "distance": classes.ancestors.distance[place], "iri": classes.iri.take(above)}
    )
    found = found.filter(~classes.general[above] & (above != types[owner])).sort("owner", "distance", "iri")
    lists = found.group_by("owner").agg("iri")
    every = pl.DataFrame({"owner": np.arange(len(types))})
    return every.join(lists, on="owner", how="left", maintain_order="left")["iri"].fill_null([])
