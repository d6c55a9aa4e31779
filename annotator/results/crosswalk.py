"""Each distinct text with the entity that it was linked to: the table to join next time."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from annotator.pipeline.annotation import CELLS, Annotation
from annotator.pipeline.judge.opinions import sentence
from annotator.pipeline.task import Constraints
from annotator.review.content import tidy
from annotator.text.formulas import quote_frame

# `relation` says what the entity is to the text.
SAME, LISTED, BROADER, NONE = "same", "listed", "broader", "none"
_AT = ["table", "row", "column"]
_KEY = ["column", "text", "entity", "relation"]


def crosswalk(tables: Iterable[tuple[Annotation, Constraints]]) -> pl.DataFrame:
    """One row for each header, text and answer, with how many cells have it and their mean confidence."""
    frames: dict[str, list[pl.DataFrame]] = {SAME: [], LISTED: [], BROADER: []}
    headers, decided, said = [], [], []
    for number, (annotation, constraints) in enumerate(tables):
        for relation, frame in zip(
            frames, (annotation.cells, annotation.listed, annotation.broader), strict=True
        ):
            frames[relation].append(frame)
        headers += [(number, *column) for column in enumerate(annotation.table.header)]
        decided += [(number, row, column, True) for row, column in constraints.cells]
        opinions = annotation.judged.iter_rows(named=True)
        said += [(number, each["row"], each["column"], sentence(each)) for each in opinions]
    same, listed, broader = (_stacked(parts).with_columns(relation=pl.lit(r)) for r, parts in frames.items())
    others = pl.concat([listed, broader])
    cells = pl.concat([same.join(others, on=_AT, how="anti"), others])
    titles = pl.DataFrame(headers, {"table": pl.Int64, "column": pl.Int64, "header": pl.String}, orient="row")
    settled = pl.DataFrame(decided, {**dict.fromkeys(_AT, pl.Int64), "decided": pl.Boolean}, orient="row")
    judged = pl.DataFrame(said, {**dict.fromkeys(_AT, pl.Int64), "comment": pl.String}, orient="row")
    pairs = (
        cells.with_columns(text=tidy(cells["text"]))
        .filter(pl.col("text") != "")
        .join(titles, on=["table", "column"])
        .join(settled, on=_AT, how="left")
        .join(judged, on=_AT, how="left")
        .with_columns(
            column="header",
            relation=pl.when(pl.col("entity").is_null()).then(pl.lit(NONE)).otherwise("relation"),
        )
        .group_by(_KEY)
        .agg(
            pl.col("label").first(),
            # Whole thousandths add up to the same in any order.
            confidence=((pl.col("confidence") * 1000).round().sum() / pl.len() / 1000).round(3),
            cells=pl.len().cast(pl.Int64),
            decided=pl.col("decided").fill_null(False).all(),
            comment=pl.col("comment").min(),
        )
        .sort("column", "text", "cells", "entity", "relation", descending=[False, False, True, False, False])
        .select("column", "text", "entity", "label", "relation", "confidence", "cells", "decided", "comment")
    )
    return pairs if said else pairs.drop("comment")


def to_csv(pairs: pl.DataFrame) -> bytes:
    return quote_frame(pairs).write_csv().encode()


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    cells = pl.concat([pl.DataFrame(schema=CELLS), *(frame for frame in frames if len(frame))])
    return cells.with_columns(table=np.repeat(np.arange(len(frames)), [len(frame) for frame in frames]))
