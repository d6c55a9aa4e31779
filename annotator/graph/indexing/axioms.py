"""What the arrays of classes and of properties have in common."""

import polars as pl
from polars import col

from annotator.arrays import Ints
from annotator.graph.indexing.stores import ArrayStore


def places_among(iris: pl.Series, among: pl.Series) -> Ints:
    """Each IRI's place in a series of distinct ones, or -1."""
    return iris.cast(pl.Enum(among), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def write_equivalents(name: str, stated: pl.DataFrame, iris: pl.Series, out: ArrayStore) -> None:
    ways = (("subject", "object"), ("object", "subject"))
    pairs = pl.concat(stated.select(own=own, other=other) for own, other in ways)
    pairs = pairs.with_columns(owner=places_among(pairs["own"], iris))
    pairs = pairs.filter(col("owner") >= 0, col("own") != col("other")).unique().sort("owner", "other")
    out.append(f"{name}.equivalents.owner", pairs["owner"].to_numpy())
    out.append_strings(f"{name}.equivalents.iri", pairs["other"])
