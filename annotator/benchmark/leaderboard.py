"""Ranking submissions, with intervals that say how much of a lead could be the luck of the tables."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.benchmark.scoring import Scores, Submission, mark_tasks, metrics, ratio, total
from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold

Entry = dict[str, Any]
T = TypeVar("T")
RESAMPLES = 1000
_INTERVAL = [2.5, 97.5]


def leaderboard(
    submissions: Sequence[Submission], gold: Gold, lenient: bool = False, seed: int = 0
) -> dict[str, list[Entry]]:
    """For each task, the submissions that attempt it, best first.

    `interval` is the 95% bootstrap interval of F1 or AH, and `behind` that of the distance to the leader.
    """
    marked = [(submission.name, mark_tasks(submission, gold, lenient)) for submission in submissions]
    for name, tasks in marked:
        if not tasks:
            raise AnnotatorError(f"{name}: the gold covers none of the submitted tasks")
    rivals = {task: [(name, tasks[task]) for name, tasks in marked if task in tasks] for task in KEYS}
    return {
        task: _rank(its, gold.noise if task == "cea" else None, seed) for task, its in rivals.items() if its
    }


def scores_by_noise(marks: pl.DataFrame, noise: pl.DataFrame) -> dict[str, Scores]:
    """CEA scores on the cells with each kind of noise; `wrong` is the share of them that got a wrong link."""
    kinds = marks.join(noise.unique(), on=KEYS["cea"], how="left").with_columns(
        pl.col("noise").fill_null("none")
    )
    return {
        kind: {
            "cells": its.height,
            **total(its),
            "wrong": float((its["given"] - its["credit"]).sum()) / its.height,
        }
        for (kind,), its in sorted(kinds.partition_by("noise", as_dict=True).items())
    }


def _rank(rivals: list[tuple[str, pl.DataFrame]], noise: pl.DataFrame | None, seed: int) -> list[Entry]:
    rivals = sorted(rivals, key=lambda rival: -_headline(total(rival[1])))
    resampled = _resample([marks for _, marks in rivals], seed)
    entries = []
    for (name, marks), draws in zip(rivals, resampled, strict=True):
        entry: Entry = {"submission": name, **total(marks)}
        if "ah" in entry:
            entry["ah_share"] = float(ratio(*marks.select("credit", "highest").sum().row(0)))
        entry["interval"] = np.percentile(draws, _INTERVAL).tolist()
        entry["behind"] = np.percentile(resampled[0] - draws, _INTERVAL).tolist()
        if noise is not None:
            entry["by_noise"] = scores_by_noise(marks, noise)
        entries.append(entry)
    return entries


def _headline(scores: Mapping[str, T]) -> T:
    return scores["ah" if "ah" in scores else "f1"]


def _resample(all_marks: list[pl.DataFrame], seed: int) -> list[NDArray[np.float64]]:
    """Each rival's score on the same draws of whole tables, since a table's cells stand and fall together."""
    tables = pl.concat(marks.select("table") for marks in all_marks).unique().sort("table")
    per_table = [
        tables.join(marks.group_by("table").agg(pl.col(pl.Float64).sum()), on="table", how="left")
        .sort("table")
        .drop("table")
        .fill_null(0)
        for marks in all_marks
    ]
    counts = np.stack([frame.to_numpy().T for frame in per_table])  # rival, count, table
    random, size = np.random.default_rng(seed), tables.height
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    sums = np.stack([counts @ times_drawn for times_drawn in draws], axis=-1)
    return [_headline(metrics(dict(zip(per_table[0].columns, its, strict=True)))) for its in sums]
