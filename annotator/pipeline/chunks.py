"""Huge tables in chunks, so that memory stays level and time grows only with the rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from annotator.arrays import Ints, locate
from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Task
from annotator.tables.table import Table


class Rest(NamedTuple):
    """The places of the rows that are left to the engine."""

    by_lot: Ints
    doubtful: Ints

    def of(self, task: Task) -> Task:
        part = within(task, np.sort(np.concatenate(self)))
        return replace(part, singled_out=task.table.rows[self.doubtful])


class Settled(NamedTuple):
    annotation: Annotation  # of the rows that need no chunk
    rest: Rest


Settle: TypeAlias = Callable[[Task, Annotation], Settled | None]  # given the first chunk's annotation
Annotate: TypeAlias = Callable[[list[Task]], list[Annotation]]
# Annotates these chunks of the task, wherever it likes, and gives their annotations in the same order.
Spread: TypeAlias = Callable[[Task, range], Iterable[Annotation]]

_CHUNK_CELLS = 80_000
_FEWEST_ROWS, _MOST_ROWS = 200, 20_000
_LATER_TO_FIRST = 5  # how much larger a later chunk is


def in_chunks(
    tasks: Sequence[Task], annotate: Annotate, spread: Spread | None = None, settle: Settle | None = None
) -> list[Annotation]:
    """Chunks take rows in turn, so the first one can speak for the table's columns and relations."""

    def one_by_one(task: Task, numbers: range) -> Iterable[Annotation]:
        return (annotate([chunk(task, number)])[0] for number in numbers)

    for task in tasks:
        _check_constraints(task)
    firsts = annotate([chunk(task, 0) for task in tasks]) if tasks else []
    return [
        first if chunk_count(task) == 1 else _with_other_chunks(task, first, spread or one_by_one, settle)
        for task, first in zip(tasks, firsts, strict=True)
    ]


def chunk_count(task: Task) -> int:
    rows = min(max(_CHUNK_CELLS // max(task.table.width, 1), _FEWEST_ROWS), _MOST_ROWS)
    later = -(-task.table.height // rows)
    return 1 if 2 * task.table.height <= rows else 1 + later + later % 2  # an odd one would leave cores idle


def chunks_of(places: Ints, count: int) -> Ints:
    """For each place among a table's rows, which of its `count` chunks holds it."""
    turns = _turns(count)
    return turns[places % len(turns)]


def _turns(count: int) -> Ints:
    """The order in which rows are dealt to chunks. The first stays small, since the others wait for it."""
    return np.append(0, np.tile(np.arange(1, count), _LATER_TO_FIRST))


def chunk(task: Task, number: int) -> Task:
    """It holds nothing of the other rows, as it may be sent to another machine."""
    if (count := chunk_count(task)) == 1:
        return task
    turns, height = _turns(count), task.table.height
    places = np.add.outer(np.arange(0, height, len(turns)), np.flatnonzero(turns == number))
    part, targets = within(task, places[places < height]), task.targets
    if targets is None or not number:  # the first chunk must see which columns have targets
        return part
    cells = targets.cells[np.isin(targets.cells[:, 0], part.table.rows)]
    return replace(part, targets=replace(targets, cells=cells))


def within(task: Task, places: Ints) -> Task:
    """The task for some of its table's rows."""
    table = task.table
    cells = table.cells.gather((np.arange(table.width)[:, None] * table.height + places).ravel())
    part = Table(table.name, table.header, cells, table.rows[places], table.header_row)
    inside = set(part.rows.tolist()) if task.constraints.cells else set()
    decided = {at: iri for at, iri in task.constraints.cells.items() if at[0] in inside}
    return replace(task, table=part, constraints=replace(task.constraints, cells=decided))


def _with_other_chunks(task: Task, first: Annotation, spread: Spread, settle: Settle | None) -> Annotation:
    linked = {*first.columns.filter(kind="entity")["column"], *task.named_columns()}
    constraints = replace(task.constraints, link=tuple(sorted(linked)))
    later = replace(task, constraints=constraints, only_cells=True)
    if settle and (settled := settle(task, first)):
        rest = settled.rest.of(later)
        parts = [first, settled.annotation, *spread(rest, range(chunk_count(rest)))]
    else:
        parts = [first, *spread(later, range(1, chunk_count(task)))]
    merged = {
        name: pl.concat(getattr(part, name) for part in parts).sort("column", "row", maintain_order=True)
        for name in (field.name for field in fields(first))
        if isinstance(frame := getattr(first, name), pl.DataFrame) and "row" in frame.columns
    }
    findings = first.findings.scaled(task.table.height / first.table.height)
    return replace(first, table=task.table, findings=findings, **merged)


def _check_constraints(task: Task) -> None:
    table, constraints = task.table, task.constraints
    columns = [
        *(c for _, c in constraints.cells),
        *constraints.types,
        *(constraints.link or ()),
        *constraints.required,
        *sum(constraints.properties, ()),
    ]
    for column in columns:
        if not 0 <= column < table.width:
            raise AnnotatorError(f"{table.name}: there is no column {column}")
    rows = np.array([row for row, _ in constraints.cells], np.int64)
    for row in rows[locate(table.rows, rows) < 0]:
        raise AnnotatorError(f"{table.name}: there is no data row {row}")
