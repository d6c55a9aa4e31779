"""Folds of the known answers, and the scores on each fold of a model that never saw it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.benchmark.marking import mark
from annotator.benchmark.scoring import total
from annotator.pipeline.annotation import Annotation
from annotator.results.submissions import stack
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold
from annotator.semtab.rules import Rules
from annotator.training.families import families
from annotator.training.sources import LabelledTables, answers_of, with_frames

FOLDS = 4
_COPIES = 0.8  # tables that share fewer of their texts are as alike as the user's next ones will be
_ANSWERS = {"cea": ("cells", "entity"), "cta": ("columns", "type"), "cpa": ("relations", "property")}


def deal(sets: Sequence[LabelledTables]) -> tuple[list[Gold], str]:
    """Each set's gold with a `fold` for every answer; and what is held out, "tables" or "rows".

    Tables that repeat one another stay together. With too few others, every table is in every fold.
    """
    tables = [(number, task) for number, each in enumerate(sets) for task in each.tasks]
    sizes = np.array([len(task.targets.cells) + 1 if task.targets else 1 for _, task in tables])
    fold_of: list[dict[str, int]] = [{} for _ in sets]
    loads = np.zeros(FOLDS)
    for family in sorted(
        families([task for _, task in tables], _COPIES), key=lambda each: -sizes[each].sum()
    ):
        fold = int(loads.argmin())
        loads[fold] += sizes[family].sum()
        for number, task in (tables[member] for member in family):
            fold_of[number][task.table.name] = fold
    by_table = loads.min() > 0 and loads.max() <= loads.sum() / 2

    def dealt(frame: pl.DataFrame, folds: dict[str, int]) -> pl.DataFrame:
        if by_table:
            return frame.with_columns(fold=pl.col("table").replace_strict(folds, return_dtype=pl.Int64))
        return frame.with_columns(fold=np.random.default_rng(0).permutation(frame.height) % FOLDS)

    golds = [
        with_frames(each.gold, {task: dealt(frame, folds) for task, frame in answers_of(each.gold).items()})
        for each, folds in zip(sets, fold_of, strict=True)
    ]
    return golds, "tables" if by_table else "rows"


def scores(results: Sequence[tuple[Gold, Sequence[Annotation]]]) -> dict[str, dict[str, float]]:
    """Precision, recall and F1 of each task, without partial credit. A cell with no match needs no answer."""
    marks: dict[str, list[pl.DataFrame]] = {}
    for gold, annotations in results:
        exact = replace(gold, rules=Rules("exact", gold.format))
        names = pl.Series([each.table.name for each in annotations])
        for task, truth in answers_of(gold).items():
            if truth.is_empty():
                continue
            part, answer = _ANSWERS[task]
            given = stack([getattr(each, part) for each in annotations])
            given = given.with_columns(table=names.gather(given["table"]), answer=answer).drop_nulls("answer")
            due = truth.select(*KEYS[task], due=pl.col("answers").list.len() > 0)
            marked = mark(task, given, exact, True, "training").join(due, on=KEYS[task])
            marks.setdefault(task, []).append(marked.with_columns(pl.col("asked") * pl.col("due")))
    return {task: total(pl.concat(marks[task])) | {"answers": sum(map(len, marks[task]))} for task in marks}
