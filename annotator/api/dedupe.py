"""De-duplicating from Python."""

from typing import TYPE_CHECKING, TypeVar

import polars as pl

from annotator.pipeline.duplicates import find_clusters
from annotator.results.clusters import cluster_columns
from annotator.tables.read import from_frame

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", "pd.DataFrame", pl.DataFrame)


def dedupe(frame: Frame) -> Frame:
    """A copy of your pandas or Polars frame, with the columns `cluster` and `cluster confidence`.

    Rows that describe the same thing share a cluster.

    >>> dedupe(customers).drop_duplicates("cluster")
    """
    if not isinstance(frame, pl.DataFrame):
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"dedupe takes a pandas or Polars DataFrame, not {type(frame).__name__}")
    table = from_frame(frame)
    added = cluster_columns(table, find_clusters(table))
    if isinstance(frame, pl.DataFrame):
        return frame.with_columns(pl.Series(name, values) for name, values in added.items())
    return frame.assign(**added)
