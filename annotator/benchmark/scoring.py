"""The official scores of a submission."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from annotator.benchmark.formats import KEYS, Format
from annotator.benchmark.gold import Gold
from annotator.benchmark.marking import mark
from annotator.benchmark.task_files import find_task_files, read_keyed
from annotator.errors import AnnotatorError

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Submission:
    cea: pl.DataFrame | None = None  # table, row, column, answer
    cta: pl.DataFrame | None = None  # table, column, answer (2019: classes, separated by spaces)
    cpa: pl.DataFrame | None = None  # table, subject, object, answer
    name: str = "submission"


def read_submission(folder: Path, format: Format) -> Submission:
    """Read the task files of a folder, or one such file."""
    frames = {
        task: read_keyed(path, format.keys(task), ["answer"]).select(
            *KEYS[task], pl.col("answer").fill_null("")
        )
        for task, path in find_task_files(folder, "submission").items()
    }
    return Submission(**frames, name=str(folder))


def score(submission: Submission, gold: Gold, lenient: bool = False) -> dict[str, Scores]:
    """Precision, recall and F1, or AH and AP, for each task that both the submission and the gold have."""
    return {task: total(marks) for task, marks in mark_tasks(submission, gold, lenient).items()}


def mark_tasks(submission: Submission, gold: Gold, lenient: bool) -> dict[str, pl.DataFrame]:
    tasks = [
        task for task in KEYS if getattr(submission, task) is not None and getattr(gold, task) is not None
    ]
    try:
        return {task: mark(task, getattr(submission, task), gold, lenient) for task in tasks}
    except AnnotatorError as error:
        raise AnnotatorError(f"{submission.name}: {error}") from error


def total(marks: pl.DataFrame) -> Scores:
    sums = marks.select(pl.col(pl.Float64).sum()).row(0, named=True)
    return {name: float(value) for name, value in metrics(sums).items()}


def metrics(sums: Mapping[str, ArrayLike]) -> dict[str, NDArray[np.float64]]:
    """Scores from summed marks, which may be arrays with one sum for each resample."""
    if "perfect" in sums:
        return {
            "ah": ratio(sums["credit"], sums["asked"]),
            "ap": ratio(sums["perfect"], sums["given"]),
        }
    return {
        "precision": ratio(sums["credit"], sums["given"]),
        "recall": ratio(sums["credit"], sums["asked"]),
        "f1": 2 * ratio(sums["credit"], np.add(sums["given"], sums["asked"])),
    }


def ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=np.not_equal(whole, 0))
