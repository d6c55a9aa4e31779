"""Huge tables in chunks, so that memory stays level and time grows only with the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.arrays import locate
from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Task

_CHUNK_CELLS = 40_000
_FEWEST_ROWS, _MOST_ROWS = 100, 10_000


def in_chunks(tasks: Sequence[Task], annotate: Callable[[list[Task]], list[Annotation]]) -> list[Annotation]:
    """Each chunk takes every n-th row, so the first one can speak for the table's columns and relations."""
    for task in tasks:
        _check_constraints(task)
    firsts = annotate([chunk(task, 0) for task in tasks]) if tasks else []
    return [
        first if chunk_count(task) == 1 else _with_other_chunks(task, first, annotate)
        for task, first in zip(tasks, firsts, strict=True)
    ]


def chunk_count(task: Task) -> int:
    rows = min(max(_CHUNK_CELLS // max(task.table.width, 1), _FEWEST_ROWS), _MOST_ROWS)
    return max(1, -(-task.table.height // rows))


def chunk(task: Task, number: int) -> Task:
    table, count = task.table, chunk_count(task)
    if count == 1:
        return task
    rows = np.arange(number, table.height, count)
    cells = table.cells.gather((np.arange(table.width)[:, None] * table.height + rows).ravel())
    part = replace(table, cells=cells, rows=table.rows[rows])
    inside = set(part.rows.tolist()) if task.constraints.cells else set()
    constraints = replace(
        task.constraints, cells={at: iri for at, iri in task.constraints.cells.items() if at[0] in inside}
    )
    return replace(task, table=part, constraints=constraints)


def _with_other_chunks(
    task: Task, first: Annotation, annotate: Callable[[list[Task]], list[Annotation]]
) -> Annotation:
    linked = {*first.columns.filter(kind="entity")["column"], *task.named_columns()}
    settled = replace(task, constraints=replace(task.constraints, link=tuple(sorted(linked))))
    parts = [first, *(annotate([chunk(settled, number)])[0] for number in range(1, chunk_count(task)))]
    return replace(
        first,
        table=task.table,
        cells=pl.concat(part.cells for part in parts).sort("column", "row"),
        rivals=pl.concat(part.rivals for part in parts).sort("column", "row", "rank"),
    )


def _check_constraints(task: Task) -> None:
    table, constraints = task.table, task.constraints
    columns = [
        *(c for _, c in constraints.cells),
        *constraints.types,
        *(constraints.link or ()),
        *sum(constraints.properties, ()),
    ]
    for column in columns:
        if not 0 <= column < table.width:
            raise AnnotatorError(f"{table.name}: there is no column {column}")
    rows = np.array([row for row, _ in constraints.cells], np.int64)
    for row in rows[locate(table.rows, rows) < 0]:
        raise AnnotatorError(f"{table.name}: there is no data row {row}")
