"""What a model keeps of the tables and answers that it learnt from, so that it can be fitted again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from annotator.arrays import Bools, locate
from annotator.errors import AnnotatorError
from annotator.pipeline.ranking.model_file import load_lessons
from annotator.pipeline.task import Task
from annotator.semtab.gold import Gold
from annotator.semtab.rules import SEMTAB_2019, SEMTAB_2020
from annotator.semtab.targets import as_targets
from annotator.tables.table import Table, Targets
from annotator.training.sources import LabelledTables, answer_frame, answers_of, part_of, with_frames

_COLUMN_ROWS = 100  # are enough to show a column's class or property


def as_lesson(labelled: LabelledTables, moves_weights: bool) -> dict[str, Any]:
    """Plain JSON values. Answers that are only remembered need no more than their own cells."""
    answers = {
        task: frame.select(answer_frame(task, []).columns)
        for task, frame in answers_of(labelled.gold).items()
    }
    answered, tables = as_targets(answers), []
    for task in labelled.tasks:
        table = task.table
        needed = _cells_of(answered[table.name], table)
        if moves_weights:  # a review's undecided cells hold the weights
            needed[:] = needed.any(axis=0) | labelled.is_review
        kept = needed.any(axis=0)
        texts = np.where(needed, table.cells.to_numpy().reshape(needed.shape), "")
        targets = task.targets if moves_weights and task.targets else answered[table.name]
        tables.append(
            {
                "name": table.name,
                "header": table.header,
                "header_row": table.header_row,
                "rows": table.rows[kept].tolist(),
                "columns": texts[:, kept].tolist(),
                "targets": targets.cells.tolist(),
            }
        )
    return {
        "is_review": labelled.is_review,
        "class_sets": "cta" in answers and labelled.gold.rules.class_sets,
        "answers": {task: frame.rows() for task, frame in answers.items()},
        "tables": tables,
    }


def _cells_of(answered: Targets, table: Table) -> Bools:
    """By column and row: the cells with an answer, and a sample of each column that has one."""
    cells = np.zeros((table.width, table.height), bool)
    row, column = locate(table.rows, answered.cells[:, 0]), answered.cells[:, 1]
    inside = (row >= 0) & (column < table.width)
    cells[column[inside], row[inside]] = True
    columns = [each for each in (*answered.columns, *chain(*answered.pairs)) if each < table.width]
    cells[columns, :: table.height // (_COLUMN_ROWS + 1) + 1] = True
    return cells


def read_lessons(model: Path) -> list[LabelledTables]:
    if not (lessons := load_lessons(model)):
        raise AnnotatorError(
            f"{model}: holds no tables to learn from, as models of 0.2.0 do not; it still works with "
            "--model, and to train anew, name the folders that it learnt from"
        )
    try:
        return [_labelled(str(model), each) for each in lessons]
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise AnnotatorError(f"{model}: is damaged") from error


def _labelled(name: str, lesson: Mapping[str, Any]) -> LabelledTables:
    answers = {task: answer_frame(task, rows) for task, rows in lesson["answers"].items()}
    answered, tasks = as_targets(answers), []
    for each in lesson["tables"]:
        cells = pl.Series(list(chain(*each["columns"])), dtype=pl.String)
        table = Table(
            each["name"], each["header"], cells, np.array(each["rows"], np.int64), each["header_row"]
        )
        targets = np.array(each["targets"], np.int64).reshape(-1, 2)
        tasks.append(Task(table, replace(answered[table.name], cells=targets)))
    gold = with_frames(Gold(rules=SEMTAB_2019 if lesson["class_sets"] else SEMTAB_2020), answers)
    return LabelledTables(name, tasks, gold, lesson["is_review"])


def without_repeats(lesson: LabelledTables, newer: Sequence[LabelledTables]) -> LabelledTables:
    """A table that is given again brings its answers anew, or a correction would only tie with its error."""
    tables = defaultdict(list)
    for task in chain(*(each.tasks for each in newer)):
        tables[task.table.name].append(task.table)
    tasks = [
        task for task in lesson.tasks if not any(_is_part(task.table, its) for its in tables[task.table.name])
    ]
    names = [task.table.name for task in tasks]
    return replace(lesson, tasks=tasks, gold=part_of(lesson.gold, pl.col("table").is_in(names)))


def _is_part(kept: Table, table: Table) -> bool:
    row = locate(table.rows, kept.rows)
    if kept.header != table.header or (row < 0).any():
        return False
    cells = table.cells.gather((np.arange(table.width)[:, None] * table.height + row).ravel())
    return bool(((kept.cells == cells) | (kept.cells == "")).all())
