"""Huge tables in blocks, so that memory stays level and time grows only with the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.arrays import locate
from annotator.errors import AnnotatorError
from annotator.pipeline.task import Task
from annotator.results.annotation import Annotation

_BLOCK_CELLS = 40_000
_FEWEST_ROWS, _MOST_ROWS = 100, 10_000


def in_blocks(tasks: Sequence[Task], annotate: Callable[[list[Task]], list[Annotation]]) -> list[Annotation]:
    """Each block takes every n-th row, so the first one can speak for the table's columns and relations."""
    for task in tasks:
        _check_hints(task)
    firsts = annotate([block(task, 0) for task in tasks]) if tasks else []
    return [
        first if block_count(task) == 1 else _with_other_blocks(task, first, annotate)
        for task, first in zip(tasks, firsts, strict=True)
    ]


def block_count(task: Task) -> int:
    rows = min(max(_BLOCK_CELLS // max(task.table.width, 1), _FEWEST_ROWS), _MOST_ROWS)
    return max(1, -(-task.table.height // rows))


def block(task: Task, number: int) -> Task:
    table, count = task.table, block_count(task)
    if count == 1:
        return task
    rows = np.arange(number, table.height, count)
    cells = table.cells.gather((np.arange(table.width)[:, None] * table.height + rows).ravel())
    part = replace(table, cells=cells, rows=table.rows[rows])
    inside = set(part.rows.tolist()) if task.hints.cells else set()
    hints = replace(task.hints, cells={at: iri for at, iri in task.hints.cells.items() if at[0] in inside})
    return replace(task, table=part, hints=hints)


def _with_other_blocks(
    task: Task, first: Annotation, annotate: Callable[[list[Task]], list[Annotation]]
) -> Annotation:
    linked = {*first.columns.filter(kind="entity")["column"], *task.named_columns()}
    settled = replace(task, hints=replace(task.hints, link=tuple(sorted(linked))))
    parts = [first, *(annotate([block(settled, number)])[0] for number in range(1, block_count(task)))]
    return replace(
        first,
        table=task.table,
        cells=pl.concat(part.cells for part in parts).sort("column", "row"),
        rivals=pl.concat(part.rivals for part in parts).sort("column", "row", "rank"),
    )


def _check_hints(task: Task) -> None:
    table, hints = task.table, task.hints
    columns = [*(c for _, c in hints.cells), *hints.types, *(hints.link or ()), *sum(hints.properties, ())]
    for column in columns:
        if not 0 <= column < table.width:
            raise AnnotatorError(f"{table.name}: there is no column {column}")
    rows = np.array([row for row, _ in hints.cells], np.int64)
    for row in rows[locate(table.rows, rows) < 0]:
        raise AnnotatorError(f"{table.name}: there is no data row {row}")
