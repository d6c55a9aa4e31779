"""Annotations as pandas DataFrames."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import CONFIDENCE, LIST_SEPARATOR, added_columns
from annotator.results.facts import Facts

if TYPE_CHECKING:
    import pandas as pd

_INTEGER = re.compile(r"-?[0-9]+")
_PLAIN_NUMBER = re.compile(r"(?=.{1,15}\Z)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def to_pandas(frame: pl.DataFrame, integer_ids: bool = False) -> "pd.DataFrame":
    """By way of NumPy, since Polars' own conversion needs PyArrow."""
    import pandas as pd

    converted = pd.DataFrame({column.name: column.to_numpy() for column in frame})
    if integer_ids and "entity" in frame:
        converted["entity"] = _ids(frame["entity"].to_list())
    return converted


def cells_to_pandas(cells: pl.DataFrame, integer_ids: bool = False) -> "pd.DataFrame":
    """Only a link has a confidence, so that `confidence > 0.9` selects nothing else."""
    is_linked = pl.col("entity").is_not_null()
    cells = cells.with_columns(
        confidence=pl.when(is_linked).then("confidence"),
        no_match_confidence=pl.when(~is_linked).then("confidence"),
    )
    return to_pandas(cells, integer_ids)


def _ids(texts: Sequence[str | None]) -> "pd.Series":
    """Integers. Where a cell lists several, only that one stays text."""
    import pandas as pd

    ids = [int(text) if text and _INTEGER.fullmatch(text) else text or None for text in texts]
    return pd.Series(ids, dtype=object if any(isinstance(id, str) for id in ids) else "Int64")


def with_links(
    annotation: Annotation, facts: Facts, own: "pd.DataFrame | None" = None, integer_ids: bool = False
) -> "pd.DataFrame":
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
            values = _ids(texts) if integer_ids and not place else _values(texts, place)
            frame.insert(column + 1 + place, name, values.array, allow_duplicates=True)
    return frame


def _values(texts: list[str], place: int) -> "pd.Series":
    """A list has the confidence of its least sure link. Ids and names stay text."""
    import pandas as pd

    if place == CONFIDENCE:
        return pd.Series(
            [min(map(float, t.split(LIST_SEPARATOR))) if t else None for t in texts], dtype=float
        )
    values = pd.Series([text or None for text in texts])
    is_numeric = place > CONFIDENCE and all(_PLAIN_NUMBER.fullmatch(text) for text in texts if text)
    return pd.to_numeric(values) if is_numeric else values
