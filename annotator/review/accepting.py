"""Many answers for one column as a single decision."""

from dataclasses import replace

import polars as pl

from annotator.graph.interface import Graph
from annotator.review.content import Content
from annotator.review.entities import entities_of
from annotator.review.fitting import Placed
from annotator.review.kinds import ACCEPTED, Acceptance


def acceptable(content: Content, column: int, answers: pl.DataFrame) -> pl.DataFrame:
    """`answers` have a `place` and an `entity`. Like rows are taken all with one answer, or not at all."""
    rows = content.row_frame(column)[answers["place"]].hstack(answers.select("place", "entity"))
    single, repeated = rows.filter(copies=1), rows.filter(pl.col("copies") > 1)
    return pl.concat([single, repeated.filter(pl.len().over("first", "entity") == pl.col("copies"))])


def accept(
    content: Content, column: int, answers: pl.DataFrame, graph: Graph, made: int, text: str = ""
) -> Placed:
    """The decision, with its effect on this table."""
    rows, entities = acceptable(content, column, answers), entities_of(graph)
    cells = rows.filter(pl.col("first") == pl.col("place"))
    cells = cells.join(entities.portraits(cells["entity"]), on="entity", how="left").select(*ACCEPTED)
    layout = replace(content.cell_layout(column), reference=entities.reference)
    decision = Acceptance(layout, column, cells, text, made=made)
    return Placed(decision, "accepted", (column,), None, rows["place"].to_list(), rows["entity"].to_list())
