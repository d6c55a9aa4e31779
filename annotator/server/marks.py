"""Which cells are doubtful, unlinked, changed or decided, and the lists in which to go through them."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl

from annotator.arrays import Bools, locate
from annotator.results.summary import IS_DOUBTFUL, IS_FILLED
from annotator.review.content import tidy
from annotator.server.ranking import AT, State, cell_keys
from annotator.server.review import Review
from annotator.server.scope import contexts_of

Filter = Literal["texts", "doubtful", "unlinked", "changed"]


def marked(review: Review, state: State) -> pl.DataFrame:
    """The cells that have an answer, each with its place in the grid and its marks."""
    found, rows = state.annotation, review.table.rows
    cells = found.cells.filter(pl.col("row").ne_missing(review.table.header_row))
    decided = is_among(cells, frame_of(state.constraints.cells))
    unlinked = pl.col("entity").is_null() & ~pl.lit(pl.Series(is_among(cells, found.listed)))
    return cells.with_columns(
        place=np.searchsorted(rows, cells["row"].to_numpy()),
        decided=decided,
        changed=differs(cells, review.first) & ~decided,
        doubtful=IS_DOUBTFUL,  # a decided cell is sure
        unlinked=IS_FILLED & unlinked,
    )


def differs(cells: pl.DataFrame, earlier: State) -> Bools:
    """Whether each cell had another answer."""
    old = earlier.annotation.cells
    if old[AT].equals(cells[AT]):
        return cells["entity"].ne_missing(old["entity"]).to_numpy()
    both = cells.join(old.select(*AT, was="entity", known=True), on=AT, how="left", maintain_order="left")
    return (both["entity"].ne_missing(both["was"]) & both["known"].is_not_null()).to_numpy()


def frame_of(cells: Iterable[tuple[int, int]]) -> pl.DataFrame:
    return pl.DataFrame(np.array(list(cells), np.int64).reshape(-1, 2), AT, orient="row")


def is_among(cells: pl.DataFrame, others: pl.DataFrame) -> Bools:
    return locate(np.sort(cell_keys(others)), cell_keys(cells)) >= 0


def counts(review: Review, cells: pl.DataFrame) -> dict[str, int]:
    return cells.select(
        pl.col("doubtful", "unlinked", "changed", "decided").sum(),
        cells=IS_FILLED.sum(),
        linked=(IS_FILLED & ~pl.col("unlinked")).sum(),
    ).row(0, named=True) | {"texts": len(listing(review, cells, "texts"))}


def why_nothing_is_linked(review: Review, state: State, counted: dict[str, int]) -> str:
    """Empty if something is. With a vocabulary, the columns' types are the answers."""
    has_terms = review.service.has_vocabulary and state.annotation.columns["type"].count()
    if counted["linked"] or counted["decided"] or has_terms:
        return ""
    if not review.table.height:
        return "Nothing is linked, as the table has no rows below its header."
    name = review.service.name
    if counted["cells"]:
        return (
            f"Nothing is linked, as no name in {name} is like enough. Check the reference, or the threshold."
        )
    return (
        f"Nothing is linked, as no column holds names that {name} has. Check the reference, "
        "or click a column's head and choose “Link this column”."
    )


def listing(review: Review, cells: pl.DataFrame, wanted: Filter) -> pl.DataFrame:
    """The place and column of each such cell; or of one for each doubtful text and context, with a count."""
    if wanted != "texts":
        return cells.filter(wanted).sort("place", "column").select("place", "column")
    doubts = cells.filter("doubtful")
    doubts = doubts.with_columns(text=tidy(doubts["text"]), context=contexts_of(review, doubts))
    texts = doubts.group_by("column", "text", "context").agg(pl.col("place").min(), count=pl.len())
    return texts.sort("count", "place", "column", descending=[True, False, False])["place", "column", "count"]
