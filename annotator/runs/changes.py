"""How the links of a run differ from those of the run before it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import CHANGES
from annotator.pipeline.annotation import Annotation
from annotator.review.content import Content
from annotator.runs.finished import Run
from annotator.runs.wording import counted
from annotator.text.formulas import quote_frame

_TEXT = ["table", "column", "text"]
_LINK = ["row", "column", "text", "entity"]
_SCHEMA = pl.Schema(
    {
        "row": pl.Int64(),
        "column": pl.Int64(),
        **dict.fromkeys(("text", "entity", "table", "record"), pl.String()),
    }
)


def changed_links(before: Run, after: Run) -> pl.DataFrame | None:
    """The cells whose link differs, in the tables that were done again. None if there are no such tables."""
    redone = [name for name, new in after.checkpoints.items() if before.checkpoints.get(name, new) != new]
    olds, news = [pl.DataFrame(schema=_SCHEMA)], [pl.DataFrame(schema=_SCHEMA)]
    try:
        for name in sorted(redone, key=lambda name: (before.checkpoints[name], after.checkpoints[name])):
            old, new = before.annotation(name), after.annotation(name)
            if old.table.cells.equals(new.table.cells) and _links(old).equals(_links(new)):
                continue
            one, other = Content(old.table), Content(new.table)
            columns = other.columns_of(one.layout(range(one.table.width)))
            # A column that is gone gets a number that no other has, and keeps its own in the file.
            moved = {at: columns.get(at, -1 - at) for at in range(one.table.width)}
            olds.append(_with_records(old, one, list(columns)).with_columns(pl.col("column").replace(moved)))
            news.append(_with_records(new, other, list(columns.values())))
    except (AnnotatorError, FileNotFoundError):  # the earlier checkpoint is damaged or gone
        return None
    if not redone:
        return None
    changes = _differences(pl.concat(olds), pl.concat(news))
    column = pl.max_horizontal("column", -1 - pl.col("column"))
    return changes.with_columns(column=column).sort("table", "column", "row", "text", "before")


def _links(annotation: Annotation) -> pl.DataFrame:
    return pl.concat([annotation.cells[_LINK], annotation.listed[_LINK]])


def _with_records(annotation: Annotation, content: Content, columns: Sequence[int]) -> pl.DataFrame:
    """A cell's `record` is what its row holds in the columns that both versions of the table have."""
    table, links = annotation.table, _links(annotation)
    records = [*map(" ".join, zip(*map(content.prints, columns), strict=True))] or [""] * table.height
    places = np.searchsorted(table.rows, links["row"].to_numpy())
    return links.with_columns(table=pl.lit(table.name), record=pl.Series([*records, ""]).gather(places))


def _differences(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Cells are paired by their rows' contents, else by their texts, so that sorting changes nothing."""

    def paired(left: pl.DataFrame, right: pl.DataFrame, keys: list[str], how: str) -> pl.DataFrame:
        left, right = (each.with_columns(nth=pl.int_range(pl.len()).over(keys)) for each in (left, right))
        return left.join(right, [*keys, "nth"], how, nulls_equal=True, coalesce=True)  # type: ignore[arg-type]

    pairs = []
    for keys in (["record", "row", "entity"], ["record", "entity"], ["record"], ["entity"]):
        if "entity" not in keys:
            pairs.append(paired(after, before, [*_TEXT, *keys], "inner"))
        before, after = (
            paired(one, other, [*_TEXT, *keys], "anti").sort("row")
            for one, other in ((before, after), (after, before))
        )
    pairs.append(paired(after, before, _TEXT, "full"))
    both = pl.concat(
        each.select("table", "row", "column", "text", before="entity_right", after="entity") for each in pairs
    )
    return both.filter(pl.col("before").ne_missing(pl.col("after")))


def in_words(changes: pl.DataFrame) -> str:
    if changes.is_empty():
        return "No link has changed since the last run."
    gained, lost = changes["before"].null_count(), changes["after"].null_count()
    return (
        f"Since the last run: {counted(changes.height - gained - lost, 'link')} changed, {gained:,} gained "
        f"and {lost:,} lost, in {counted(changes['table'].n_unique(), 'table')}. They are in {CHANGES}."
    )


def as_csv(changes: pl.DataFrame) -> bytes:
    return quote_frame(changes).write_csv().encode()
