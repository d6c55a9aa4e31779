"""An upload's own duplicates: the clusters that the engine finds, as the user has confirmed or split them."""

import json
import threading
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from annotator.api.dedupe import dedupe
from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.graph.local.list_reading import as_rows
from annotator.results.summary import SURE
from annotator.server.limits import Number
from annotator.server.sources import WRITING, NotFound, ReviewSource
from annotator.tables.table import Table

FORMAT = 1
_FILE = "clusters.json"  # for each table, the groups of row numbers that the user has settled
_MOST_TICKED = 1_000
_FINDING = threading.Lock()  # bounds memory, and two requests do not both do the work

Groups = list[list[int]]


class Verdict(BaseModel):
    card: Number
    action: Literal["confirm", "separate", "split", "reopen"]
    rows: list[Number] = Field([], max_length=_MOST_TICKED)  # those to split off together


def find_table(source: ReviewSource, name: str) -> Table:
    for table in source.uploaded_tables() if source.seeks_duplicates else ():
        if table.name == name:
            return table
    raise NotFound(f"{source.name}: holds no table {name!r} whose duplicates are sought")


def clusters(source: ReviewSource, table: Table) -> pl.DataFrame:
    """For each `place` and `row`: its `cluster` and `confidence`, and whether the user has `decided` it.

    `card` is the engine's cluster, under which the page shows the row also after it is split off.
    """
    with _FINDING:
        found = _found(source, table.name)
    groups = _stored(source).get(table.name, [])
    pairs = [(row, number) for number, rows in enumerate(groups) for row in rows]
    settled = pl.DataFrame(pairs, {"row": pl.Int64, "group": pl.Int64}, orient="row")
    rows = found.join(settled, on="row", how="left", maintain_order="left")
    decided, first = pl.col("group").is_not_null(), pl.col("place").min()
    own = pl.when(decided).then(first.over("group")).otherwise(first.over("card", decided))
    return rows.select(
        "place",
        "row",
        card=pl.when(decided).then(pl.col("card").first().over("group")).otherwise("card"),
        cluster=own.rank("dense").cast(pl.Int64) - 1,
        confidence=pl.when(decided).then(1.0).otherwise("confidence"),
        decided=decided,
    )


def cards(rows: pl.DataFrame) -> pl.DataFrame:
    """Those with several rows, the least sure first."""
    found = rows.group_by("card").agg(pl.col("confidence").min(), pl.col("decided").all(), size=pl.len())
    found = found.filter(pl.col("size") > 1).with_columns(doubtful=pl.col("confidence") < SURE)
    return found.sort("confidence", "card")


def counts(rows: pl.DataFrame) -> dict[str, int]:
    shown = cards(rows)
    return {
        "rows": len(rows),
        "distinct": rows["cluster"].n_unique(),
        "all": len(shown),
        **shown.select(pl.col("doubtful", "decided").sum()).row(0, named=True),
    }


def decide(source: ReviewSource, table: Table, verdict: Verdict) -> None:
    clusters(source, table)  # any long search comes before the lock
    with WRITING:
        own = clusters(source, table).filter(card=verdict.card)
        rows, ticked = own["row"].to_list(), set(verdict.rows)
        if not rows or not ticked <= set(rows):
            raise AnnotatorError(f"{table.name}: has no such cluster")
        if verdict.action == "split":
            before = own.group_by("cluster", maintain_order=True).agg("row")["row"].to_list()
            groups = [sorted(ticked), *([row for row in group if row not in ticked] for group in before)]
        else:
            groups = {"confirm": [rows], "separate": [[row] for row in rows], "reopen": []}[verdict.action]
        stored, replaced = _stored(source), set(rows)
        kept = [group for group in stored.get(table.name, []) if replaced.isdisjoint(group)]
        with whole(source.folder / _FILE) as scratch:
            tables = stored | {table.name: [*kept, *filter(None, groups)]}
            scratch.write_text(json.dumps({"format": FORMAT, "tables": tables}))


def _stored(source: ReviewSource) -> dict[str, Groups]:
    try:
        stored: dict[str, Any] = json.loads((source.folder / _FILE).read_bytes())
        refuse_newer(source.name, stored["format"], FORMAT)
        return stored["tables"]
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise AnnotatorError(f"{source.folder / _FILE}: is damaged") from None


@lru_cache(16)
def _found(source: ReviewSource, name: str) -> pl.DataFrame:
    table = find_table(source, name)
    found = dedupe(as_rows(table).fill_null(""))
    *_, cluster, confidence = (found[title].to_numpy() for title in found.columns)
    return pl.DataFrame(
        {
            "place": np.arange(table.height),
            "row": table.rows.astype(np.int64),
            "card": cluster.astype(np.int64),
            "confidence": confidence,
        }
    )
