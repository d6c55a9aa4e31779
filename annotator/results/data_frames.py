"""Annotations as pandas DataFrames."""

import re
from typing import TYPE_CHECKING

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import CONFIDENCE, LIST_SEPARATOR, added_columns
from annotator.results.facts import Facts

if TYPE_CHECKING:
    import pandas as pd

_PLAIN_NUMBER = re.compile(r"(?=.{1,15}\Z)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def to_pandas(frame: pl.DataFrame) -> "pd.DataFrame":
    """By way of NumPy, since Polars' own conversion needs PyArrow."""
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})


def cells_to_pandas(cells: pl.DataFrame) -> "pd.DataFrame":
    """Only a link has a confidence, so that `confidence > 0.9` selects nothing else."""
    is_linked = pl.col("entity").is_not_null()
    return to_pandas(
        cells.with_columns(
            confidence=pl.when(is_linked).then("confidence"),
            no_match_confidence=pl.when(~is_linked).then("confidence"),
        )
    )


def with_links(annotation: Annotation, facts: Facts, own: "pd.DataFrame | None" = None) -> "pd.DataFrame":
    """The user's own frame, or else the table's text by row number, with the columns that a CSV file gets."""
    import pandas as pd

    table, rows = annotation.table, annotation.table.rows.tolist()
    if own is None:
        frame = pd.DataFrame({at: table.column(at).to_numpy() for at in range(table.width)}, index=rows)
        frame.columns = pd.Index([name or f"column {at}" for at, name in enumerate(table.header)])
    else:
        frame = own.copy()
    for column, added in sorted(added_columns(annotation, facts).items(), reverse=True):
        for place, name in enumerate(added.names):
            texts = [added.cells[row][place] if row in added.cells else "" for row in rows]
            frame.insert(column + 1 + place, name, _values(texts, place).array, allow_duplicates=True)
    return frame


def _values(texts: list[str], place: int) -> "pd.Series":
    """A list has the confidence of its least sure link. Ids stay text, whatever they look like."""
    import pandas as pd

    if place == CONFIDENCE:
        return pd.Series(
            [min(map(float, t.split(LIST_SEPARATOR))) if t else None for t in texts], dtype=float
        )
    values = pd.Series([text or None for text in texts])
    is_numeric = place > CONFIDENCE and all(_PLAIN_NUMBER.fullmatch(text) for text in texts if text)
    return pd.to_numeric(values) if is_numeric else values
