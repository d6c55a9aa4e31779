"""How well tables are linked, in a few numbers each."""

import numpy as np
import polars as pl

SURE = 0.8  # an answer with less confidence is worth a look
BINS = 20

IS_FILLED = pl.col("text") != ""
IS_DOUBTFUL = IS_FILLED & (pl.col("confidence") < SURE)  # of a link, or of there being none


def summarize(
    names: list[str], cells: pl.DataFrame, columns: pl.DataFrame, relations: pl.DataFrame
) -> pl.DataFrame:
    """One row for each table, from stacked frames. `risk` is the expected number of wrong cells."""
    table, confidence = cells["table"].to_numpy(), cells["confidence"].to_numpy()
    filled, doubtful = cells.select(IS_FILLED, IS_DOUBTFUL.alias("doubtful")).to_numpy().T
    linked = filled & cells["entity"].is_not_null().to_numpy()
    bins = table * BINS + np.minimum(confidence * BINS + 1e-9, BINS - 1).astype(np.int64)

    def count(tables: np.ndarray) -> np.ndarray:
        return np.bincount(tables, minlength=len(names))

    return pl.DataFrame(
        {
            "table": pl.Series(names, dtype=pl.String),
            "cells": count(table[filled]),
            "linked": count(table[linked]),
            "doubtful": count(table[doubtful]),
            "risk": np.bincount(table, filled * (1 - confidence), len(names)).astype(np.float64),
            "types": count(columns["table"].to_numpy()[columns["type"].is_not_null().to_numpy()]),
            "relations": count(relations["table"].to_numpy()),
            "histogram": np.bincount(bins[linked], minlength=len(names) * BINS).reshape(-1, BINS),
        }
    )


def neediest_first(summaries: pl.DataFrame) -> pl.DataFrame:
    return summaries.sort("doubtful", "risk", "table", descending=[True, True, False])
