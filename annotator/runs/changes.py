"""How the links of a run differ from those of the run before it."""

import json
from collections import defaultdict
from functools import lru_cache, partial

import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import CHANGES
from annotator.runs.checkpoints import opened
from annotator.runs.finished import Run
from annotator.runs.folder import Folder
from annotator.runs.wording import counted
from annotator.text.formulas import quote_frame

_TEXT = ["table", "column", "text"]


def changed_links(before: Run, after: Run) -> pl.DataFrame | None:
    """The cells whose link differs, in the tables that were done again. None if there are no such tables."""
    redone = defaultdict(list)
    for table, checkpoint in after.checkpoints.items():
        if before.checkpoints.get(table, checkpoint) != checkpoint:
            redone[before.checkpoints[table], checkpoint].append(table)
    read = lru_cache(4)(partial(_links, after.folder))
    try:
        parts = [
            _differences(*(read(checkpoint).filter(pl.col("table").is_in(tables)) for checkpoint in pair))
            for pair, tables in redone.items()
        ]
    except (AnnotatorError, FileNotFoundError):  # the earlier checkpoint is damaged or gone
        return None
    return pl.concat(parts).sort("table", "column", "row", "text", "before") if parts else None


def _links(folder: Folder, checkpoint: str) -> pl.DataFrame:
    with opened(folder, checkpoint) as archive:
        names = pl.Series([name for name, *_ in json.loads(archive.read("tables"))])
        wanted = ["row", *_TEXT, "entity"]
        members = {"cells", "listed"}.intersection(archive.namelist())
        cells = pl.concat(pl.read_ipc_stream(archive.read(name)).select(wanted) for name in sorted(members))
    return cells.with_columns(table=names.gather(cells["table"]))


def _differences(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Cells are paired by their text, not their row, so that sorting a table changes nothing."""

    def paired(left: pl.DataFrame, right: pl.DataFrame, keys: list[str], how: str) -> pl.DataFrame:
        left, right = (each.with_columns(nth=pl.int_range(pl.len()).over(keys)) for each in (left, right))
        return left.join(right, [*keys, "nth"], how, nulls_equal=True, coalesce=True)  # type: ignore[arg-type]

    for keys in (["row", *_TEXT, "entity"], [*_TEXT, "entity"]):
        before, after = (
            paired(one, other, keys, "anti").sort("row") for one, other in ((before, after), (after, before))
        )
    both = paired(after, before, _TEXT, "full")
    return both.select("table", "row", "column", "text", before="entity_right", after="entity").filter(
        pl.col("before").ne_missing(pl.col("after"))
    )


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
