"""Printing the held-out scores of a fit."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from annotator.benchmark.scoring import Submission, mark_tasks, total
from annotator.graph.index import Index
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.calibration.cutoff import cutoffs
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import Variants
from annotator.semtab.gold import NIL
from annotator.text.keys import name_keys
from annotator.text.names import Form
from annotator.training.examples import Examples
from annotator.training.fitting import TrainingBatch
from scripts.fitting.sets import GENERATED
from scripts.fitting.single_queries import SINGLE_QUERIES

_SMALL_TABLE = 500
_KEYS = ["table", "row", "column"]
_BY_TABLE = ("cities", "regions", "countries", "phenotypes")  # their figure is their tables' mean


def print_scores(batches: Sequence[TrainingBatch], held_out: Sequence[list[Annotation]]) -> None:
    sets: dict[str, list[tuple[TrainingBatch, list[Annotation]]]] = defaultdict(list)
    for batch, annotations in zip(batches, held_out, strict=True):
        sets[batch.examples.name].append((batch, annotations))
    links = []
    for name, parts in sets.items():
        first = parts[0][0]
        if (
            not first.step_weights.get("decide", 1) and first.options.min_confidence != 0
        ):  # teaches only columns
            continue
        if name == SINGLE_QUERIES:
            best = pl.concat(guesses(batch.examples, annotations) for batch, annotations in parts)
            _print_reliability(best.drop_nulls("entity").select("confidence", credit="right"), name)
        elif first.options.min_confidence == 0:
            tasks = [
                (guesses(batch.examples, annotations), batch.graph.whole) for batch, annotations in parts
            ]
            _print_guesses(name, [_with_sole_bearers(cells, index) for cells, index in tasks if index])
        else:
            own = _print_benchmark(first.examples, [each for _, annotations in parts for each in annotations])
            links += [] if name.split("-")[0] in GENERATED else [own]
    if links:
        _print_reliability(pl.concat(links), "the slices' real tables")


def _gathered(annotations: Sequence[Annotation], part: str) -> pl.DataFrame:
    return pl.concat(getattr(each, part).with_columns(table=pl.lit(each.table.name)) for each in annotations)


def guesses(examples: Examples, annotations: Sequence[Annotation]) -> pl.DataFrame:
    """Each judged cell with its best guess."""
    assert examples.gold.cea is not None
    cells = examples.gold.cea.select(*_KEYS, "answers").join(
        _gathered(annotations, "cells"), on=_KEYS, how="left"
    )
    targeted = np.array([each.targets is not None for each in examples.tasks])
    table = cells["table"].replace_strict(
        {each.table.name: n for n, each in enumerate(examples.tasks)}, default=0
    )
    guess = (cells["confidence"] * cells["entity"].is_not_null()).fill_null(0).to_numpy()
    return cells.with_columns(
        cutoff=cutoffs(table.to_numpy(), guess, targeted)[table.to_numpy()],
        confidence=guess,
        right=pl.col("answers").list.contains(pl.col("entity")).fill_null(False),
        answerable=pl.col("answers").list.first() != NIL,
    )


def _with_sole_bearers(cells: pl.DataFrame, index: Index) -> pl.DataFrame:
    """`bearer` is the entity whose label or exact synonym a cell is, if there is just one."""
    keys, every = name_keys(cells["text"].fill_null("")), np.arange(len(cells))
    hits = Lookup(index, Variants.of(every, np.zeros(len(cells), np.uint8), keys)).exact(every)
    hits = hits[(hits.edits == 0) & np.isin(hits.form, [Form.LABEL, Form.ALIAS])].best()
    hits = hits[np.bincount(hits.mention)[hits.mention] == 1]
    bearer = np.full(len(cells), -1)
    bearer[hits.mention] = hits.entity
    return cells.with_columns(bearer=index.entities.iri.take(bearer))


def _print_guesses(name: str, tasks: list[pl.DataFrame]) -> None:
    """The mean over a set's tasks, and how right its surest links are."""
    cells, right, confidence = pl.concat(tasks), pl.col("right"), pl.col("confidence")
    linked = confidence >= pl.col("cutoff")
    figures = {
        "top-1": right.sum() / pl.col("answerable").sum(),
        "F1": 2 * (right & linked).sum() / (linked.sum() + pl.col("answerable").sum()),
    }
    parts = cells.partition_by("table") if name in _BY_TABLE else tasks
    each = pl.concat(part.select(**figures) for part in parts).fill_nan(None)
    shown = "  ".join(
        f"{figure}={value or 0:.4f}" for figure, value in each.mean().row(0, named=True).items()
    )
    for floor in (0.9, 0.95):
        sure = cells.filter(confidence >= floor)["right"].to_numpy()
        right_share = np.mean(sure) if len(sure) else np.nan
        shown += f"  from {floor}: {len(sure) / len(cells):.2f} of cells, {right_share:.3f} right"
    sole = cells.drop_nulls("bearer").select(linked & pl.col("entity").eq_missing(pl.col("bearer")))
    print(f"{name:36} {shown}  sole exact names: {sole.mean().item() or 0:.3f} of {len(sole)} linked")


def _print_benchmark(examples: Examples, annotations: Sequence[Annotation]) -> pl.DataFrame:
    """Returns the confidence and credit of the set's links."""
    types = pl.col("types").list.join(" ") if examples.gold.rules.class_sets else pl.col("type")
    tasks = {"cells": pl.col("entity"), "columns": types, "relations": pl.col("property")}
    cea, cta, cpa = (
        _gathered(annotations, part).with_columns(answer=answer).filter(pl.col("answer") != "")
        for part, answer in tasks.items()
    )
    answers = Submission(cea, cta, cpa)
    marks = mark_tasks(answers, examples.gold, True)
    assert answers.cea is not None
    links = answers.cea.join(marks["cea"], on=_KEYS).filter(pl.col("given") > 0)
    small = [each.table.name for each in annotations if each.table.height <= _SMALL_TABLE]
    for name, rows in ((examples.name, pl.lit(True)), ("  up to 500 rows", pl.col("table").is_in(small))):
        scores = {task: total(frame.filter(rows)) for task, frame in marks.items()}
        shown = "  ".join(
            f"{task} " + " ".join(f"{k}={v:.4f}" for k, v in each.items()) for task, each in scores.items()
        )
        sure = links.filter(rows, pl.col("confidence") >= 0.95)["credit"].to_numpy()
        print(
            f"{name:18} {shown}  from 0.95: {sure.mean():.3f} right".replace("precision", "p").replace(
                "recall", "r"
            )
        )
        if len(small) > 0.9 * len(annotations):
            break
    return links.select("confidence", "credit")


def _print_reliability(links: pl.DataFrame, source: str) -> None:
    print(f"\nconfidence  links  right, on {source}")
    for low, high in pairwise([0, 0.3, 0.5, 0.7, 0.85, 0.95, 1.001]):
        credit = links.filter(pl.col("confidence") >= low, pl.col("confidence") < high)["credit"].to_numpy()
        if len(credit):
            print(f"{low:.2f} to {high:.2f}  {len(credit) / len(links):.3f}  {credit.mean():.3f}")
