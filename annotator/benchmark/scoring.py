"""The official scores of a submission."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from annotator.benchmark.marking import mark
from annotator.errors import AnnotatorError
from annotator.files import STATE
from annotator.semtab.formats import KEYS, Format
from annotator.semtab.gold import Gold
from annotator.semtab.rules import ROUND_1, SEMTAB_2019
from annotator.semtab.task_files import find_task_files, read_keyed

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Submission:
    cea: pl.DataFrame | None = None  # table, row, column, answer
    cta: pl.DataFrame | None = None  # table, column, answer (2019: classes, separated by spaces)
    cpa: pl.DataFrame | None = None  # table, subject, object, answer
    name: str = "submission"

    @property
    def tasks(self) -> dict[str, pl.DataFrame]:
        return {task: answers for task in KEYS if (answers := getattr(self, task)) is not None}


def read_submission(folder: Path, format: Format) -> Submission:
    """Read the task files of a folder, or one such file."""
    frames = {
        task: read_keyed(path, format.keys(task), ["answer"]).select(
            *KEYS[task], pl.col("answer").fill_null("")
        )
        for task, path in find_task_files(folder, "submission").items()
    }
    if "cea" in frames and (folder / STATE).is_dir():
        frames["cea"] = _join_lists(frames["cea"])
    return Submission(**frames, name=str(folder))


def _join_lists(links: pl.DataFrame) -> pl.DataFrame:
    """A run without targets gives a line for each entity that a cell lists. Together they are one answer."""
    is_list = pl.col("answer").n_unique().over(KEYS["cea"]) > 1
    if not links.select(KEYS["cea"]).is_duplicated().any():
        return links
    lists = links.filter(is_list).group_by(KEYS["cea"]).agg(pl.col("answer").str.join(" "))
    return pl.concat([links.filter(~is_list), lists])


def score(submission: Submission, gold: Gold, lenient: bool = False) -> dict[str, Scores]:
    """Precision, recall and F1, or AH and AP, for each task that both the submission and the gold have."""
    return {task: total(marks) for task, marks in mark_tasks(submission, gold, lenient).items()}


def mark_tasks(submission: Submission, gold: Gold, lenient: bool) -> dict[str, pl.DataFrame]:
    return {
        task: mark(task, answers, gold, lenient, submission.name)
        for task, answers in submission.tasks.items()
        if (truth := getattr(gold, task)) is not None and truth.height
    }


def allow_class_sets(gold: Gold, submissions: Sequence[Submission]) -> Gold:
    """Round 1 had no score for a set of classes, so such answers are scored as in the later rounds."""
    columns = (each.cta["answer"] for each in submissions if each.cta is not None)
    if gold.rules is ROUND_1 and any(answers.str.contains(r"\S\s+\S").any() for answers in columns):
        return replace(gold, rules=SEMTAB_2019)
    return gold


def refuse_swapped_keys(submission: Submission, gold: Gold) -> None:
    """A submission in the other format would get a score near zero that says nothing of its answers."""
    if submission.cea is None or gold.cea is None:
        return
    cells, asked = submission.cea.select(KEYS["cea"]), gold.cea.select(KEYS["cea"])
    as_read, swapped = (
        keys.join(asked, on=KEYS["cea"], how="semi").height
        for keys in (cells, cells.rename({"row": "column", "column": "row"}))
    )
    if as_read < 0.5 * cells.height and swapped > 0.9 * cells.height:
        other = next(format for format in Format if format != gold.format)
        raise AnnotatorError(
            f"{submission.name}: rows and columns are swapped against the gold; pass --format {other}"
        )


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
