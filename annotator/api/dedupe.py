"""De-duplicating from Python."""

from typing import TYPE_CHECKING, TypeVar

import polars as pl

from annotator.pipeline.duplicates import find_clusters
from annotator.pipeline.judge.pairs import PairJudge
from annotator.pipeline.judge.polling import poller_for
from annotator.results.clusters import cluster_columns
from annotator.tables.read import from_frame

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", "pd.DataFrame", pl.DataFrame)


def dedupe(
    frame: Frame, *, llm: str | None = None, llm_url: str | None = None, llm_limit: int | None = None
) -> Frame:
    """A copy of your pandas or Polars frame, with the columns `cluster` and `cluster confidence`.

    Rows that describe the same thing share a cluster. The keywords are options of `annotator dedupe`.

    >>> dedupe(customers).drop_duplicates("cluster")
    """
    if not isinstance(frame, pl.DataFrame):
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"dedupe takes a pandas or Polars DataFrame, not {type(frame).__name__}")
    table = from_frame(frame)
    judge = PairJudge(poller) if (poller := poller_for(llm, llm_url, llm_limit, None)) else None
    added = cluster_columns(table, find_clusters(table, judge), judge.said if judge else None)
    if isinstance(frame, pl.DataFrame):
        return frame.with_columns(pl.Series(name, values) for name, values in added.items())
    return frame.assign(**added)
