"""What the engine considered for a benchmark's cells."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
from tqdm import tqdm

from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold
from annotator.semtab.targets import as_targets
from annotator.tables.find import find_tables
from annotator.tables.read import read_tables

_ALL_RIVALS = 1_000_000
_BATCH_CELLS = 20_000
_SCHEMA = pl.Schema(
    {
        "table": pl.String(),
        "row": pl.Int64(),
        "column": pl.Int64(),
        "text": pl.String(),
        "candidates": pl.List(pl.String()),
    }
)


def find_candidates(cells: pl.DataFrame, gold: Gold, tables: Path, graph: Graph) -> pl.DataFrame:
    """The `text` of each of `cells` that the tables have, and its `candidates`, best first."""
    found = [_SCHEMA.to_frame()]
    for batch in _batches(_tasks(cells, gold, tables)):
        frames = map(_candidates, annotate_tasks(batch, graph, Options(rivals=_ALL_RIVALS)))
        found.append(pl.concat(frames).join(cells, on=KEYS["cea"], how="semi"))
    return pl.concat(found)


def _tasks(cells: pl.DataFrame, gold: Gold, tables: Path) -> Iterator[Task]:
    assert gold.cea is not None
    # One cell keeps each target column in play; the engine reads whole columns but reports only on targets.
    one_a_column = gold.cea.group_by("table", "column").agg(pl.col("row").max())
    asked = pl.concat(frame.select(KEYS["cea"]) for frame in (cells, one_a_column))
    targets = as_targets({"cea": asked, "cta": gold.cta, "cpa": gold.cpa})
    names = set(cells["table"])
    sources = [source for source in find_tables([tables]) if source.name in names]
    if names and not sources:
        raise AnnotatorError(f"{tables}: holds none of the gold's tables, such as {min(names)}")
    for source in tqdm(sources, desc="finding candidates", unit=" tables", disable=None, leave=False):
        yield Task(read_tables(source.location, source.name, semtab=True)[0], targets[source.name])


def _batches(tasks: Iterator[Task]) -> Iterator[list[Task]]:
    batch, size = [], 0
    for task in tasks:
        batch.append(task)
        if (size := size + len(task.table.cells)) >= _BATCH_CELLS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _candidates(annotation: Annotation) -> pl.DataFrame:
    ranked = annotation.rivals.group_by("row", "column").agg(candidates=pl.col("entity").sort_by("rank"))
    header = annotation.columns.select(row=pl.lit(0, pl.Int64), column="column", text="header")
    cells = pl.concat([annotation.cells.select(header.columns), header]).unique(
        ["row", "column"], keep="first"
    )
    cells = cells.join(ranked, on=["row", "column"], how="left")
    return cells.with_columns(table=pl.lit(annotation.table.name)).select(_SCHEMA.names())
