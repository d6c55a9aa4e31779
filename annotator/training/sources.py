"""What `train` learns from: folders of tables with gold, and runs that were reviewed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.errors import AnnotatorError
from annotator.files import STATE
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints, Task
from annotator.runs.decisions import decisions_in
from annotator.runs.finished import open_run
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL, Gold, read_gold
from annotator.semtab.rules import SEMTAB_2020
from annotator.semtab.targets import as_targets
from annotator.semtab.task_files import subfolder
from annotator.training.examples import gold_tasks

_CONSTRAINTS = {"cea": "cells", "cta": "types", "cpa": "properties"}


@dataclass(frozen=True, eq=False)
class LabelledTables:
    name: str
    tasks: list[Task]
    gold: Gold
    is_review: bool  # its answers are mostly corrections, and so no fair sample of its cells


def read_labelled(folder: Path, graph: Graph) -> LabelledTables:
    if (folder / STATE).is_dir() and not subfolder(folder, "gt"):
        return _reviewed(folder, graph)
    return labelled(folder, read_gold(folder))


def labelled(folder: Path, gold: Gold) -> LabelledTables:
    tasks = gold_tasks(folder, gold)
    present = pl.col("table").is_in([task.table.name for task in tasks])
    return LabelledTables(str(folder), tasks, part_of(gold, present), is_review=False)


def answers_of(gold: Gold) -> dict[str, pl.DataFrame]:
    """The keys and `answers` of each task that the gold has. Where nothing is right, the list is empty."""
    known = pl.col("answers").list.filter(pl.element().str.to_uppercase() != NIL)
    frames = {task: getattr(gold, task) for task in KEYS}
    return {task: frame.with_columns(known) for task, frame in frames.items() if frame is not None}


def answer_frame(task: str, rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    """From rows that hold the task's keys and a list of answers."""
    schema = {"table": pl.String(), **dict.fromkeys(KEYS[task][1:], pl.Int64())}
    return pl.DataFrame(rows, {**schema, "answers": pl.List(pl.String())}, orient="row")


def with_frames(gold: Gold, frames: dict[str, pl.DataFrame]) -> Gold:
    return replace(gold, cea=frames.get("cea"), cta=frames.get("cta"), cpa=frames.get("cpa"))


def part_of(gold: Gold, wanted: pl.Expr) -> Gold:
    return with_frames(gold, {task: frame.filter(wanted) for task, frame in answers_of(gold).items()})


def as_constraints(tasks: Sequence[Task], gold: Gold) -> list[Task]:
    """The tasks, each with the first of its right answers as if the user had settled them."""
    settled: dict[str, dict[str, dict[Any, Any]]] = defaultdict(lambda: defaultdict(dict))
    for task, frame in answers_of(gold).items():
        for table, *place, iri in frame.select(*KEYS[task], pl.col("answers").list.first()).rows():
            if task != "cta":
                settled[table][_CONSTRAINTS[task]][tuple(place)] = iri
            elif iri:
                settled[table]["types"][place[0]] = iri
    return [replace(task, constraints=Constraints(**settled[task.table.name])) for task in tasks]  # type: ignore[arg-type]


def _reviewed(folder: Path, graph: Graph) -> LabelledTables:
    run = open_run(folder)
    decisions = decisions_in(run.folder)
    decided = [(each, decisions.fit(each.table, graph).constraints) for each in (run if decisions else ())]
    decided = [(each, its) for each, its in decided if its.cells or its.types or its.properties]
    if not decided:
        raise AnnotatorError(
            f"{folder}: holds no decisions that fit this graph; review the run with `annotator serve` first"
        )
    gold = _as_gold([(each.table.name, its) for each, its in decided])
    targets = as_targets(answers_of(gold))
    tasks = [
        Task(each.table, replace(own := targets[each.table.name], cells=_with_linked(own.cells, each)))
        for each, _ in decided
    ]
    return LabelledTables(str(folder), tasks, gold, is_review=True)


def _with_linked(decided: NDArray[np.int64], annotation: Annotation) -> NDArray[np.int64]:
    return np.unique(np.vstack([decided, annotation.cells.select("row", "column").to_numpy()]), axis=0)


def _as_gold(decided: Sequence[tuple[str, Constraints]]) -> Gold:
    def frame(task: str) -> pl.DataFrame:
        rows = [
            (table, *np.atleast_1d(place).tolist(), [iri] if iri else [])
            for table, constraints in decided
            for place, iri in getattr(constraints, _CONSTRAINTS[task]).items()
        ]
        return answer_frame(task, rows)

    return Gold(frame("cea"), frame("cta"), frame("cpa"), SEMTAB_2020)
