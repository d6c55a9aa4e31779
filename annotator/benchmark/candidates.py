"""What the engine considered for a benchmark's cells."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from annotator.arrays import Ints, locate
from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results.submissions import stack
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold
from annotator.semtab.targets import as_targets
from annotator.tables.find import find_tables
from annotator.tables.read import read_tables
from annotator.tables.table import Table, Targets

_CELL = KEYS["cea"]
_OPTIONS = Options(rivals=1_000_000)
_CONTEXT_ROWS = 100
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


def find_candidates(
    cells: pl.DataFrame, ranked: pl.DataFrame, gold: Gold, tables: Path, graph: Graph
) -> pl.DataFrame:
    """The `text` of each of `cells` that the tables have, and for those in `ranked` the `candidates`."""
    assert gold.cea is not None
    # One cell keeps each target column in play; the engine reads whole columns but reports only on targets.
    one_a_column = gold.cea.group_by("table", "column").agg(pl.col("row").max())
    asked = pl.concat(frame.select(_CELL) for frame in (ranked, one_a_column))
    targets = as_targets({"cea": asked, "cta": gold.cta, "cpa": gold.cpa})
    places, in_doubt = as_targets({"cea": cells}), set(ranked["table"])
    texts, found = [_SCHEMA.to_frame().drop("candidates")], [_SCHEMA.to_frame().drop("text")]
    for batch in _batches(_tables(set(places), tables)):
        texts += [_texts(table, places[table.name].cells) for table in batch]
        if tasks := [_task(table, targets[table.name]) for table in batch if table.name in in_doubt]:
            found.append(_candidates(annotate_tasks(tasks, graph, _OPTIONS)))
    return pl.concat(texts).join(pl.concat(found), on=_CELL, how="left")


def _task(table: Table, targets: Targets) -> Task:
    """Of a long table, the rows in question and an even sample of the others."""
    kept = np.isin(table.rows, targets.cells[:, 0])
    kept[:: max(table.height // _CONTEXT_ROWS, 1)] = True
    cells = table.cells.filter(np.tile(kept, table.width))
    return Task(replace(table, cells=cells, rows=table.rows[kept]), targets)


def _tables(names: set[str], folder: Path) -> Iterator[Table]:
    sources = [source for source in find_tables([folder]) if source.name in names]
    if names and not sources:
        raise AnnotatorError(f"{folder}: holds none of the gold's tables, such as {min(names)}")
    for source in tqdm(sources, desc="finding candidates", unit=" tables", disable=None, leave=False):
        yield read_tables(source.location, source.name, semtab=True)[0]


def _batches(tables: Iterator[Table]) -> Iterator[list[Table]]:
    batch, size = [], 0
    for table in tables:
        batch.append(table)
        if (size := size + len(table.cells)) >= _BATCH_CELLS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _texts(table: Table, cells: Ints) -> pl.DataFrame:
    rows, columns = cells.T
    place, in_header = locate(table.rows, rows), rows == table.header_row
    held = ((place >= 0) | in_header) & (columns < table.width)
    at = np.where(in_header, columns, table.width + columns * table.height + place)[held]
    texts = pl.concat([pl.Series(table.header, dtype=pl.String), table.cells]).gather(at)
    names = pl.Series([table.name] * len(at), dtype=pl.String)
    return pl.DataFrame({"table": names, "row": rows[held], "column": columns[held], "text": texts})


def _candidates(annotations: list[Annotation]) -> pl.DataFrame:
    """Best first."""
    rivals = stack([each.rivals for each in annotations])
    rivals = rivals.with_columns(table=pl.Series([each.table.name for each in annotations])[rivals["table"]])
    return rivals.group_by(_CELL).agg(candidates=pl.col("entity").sort_by("rank"))
