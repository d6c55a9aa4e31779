"""A finished run against gold, for its report."""

from pathlib import Path

import polars as pl

from annotator.benchmark.scoring import Submission, allow_class_sets, mark_tasks, read_submission, total
from annotator.results.html_report import GoldComparison, Listing
from annotator.runs.finished import Run
from annotator.runs.reporting import stacked
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL, Gold

_NOUNS = {"cea": "link", "cta": "class", "cpa": "property"}
_KINDS = {"task": pl.String, "kind": pl.String, "errors": pl.UInt32}


def compare_run(
    run: Run, folder: Path, gold: Gold, lenient: bool, causes: pl.DataFrame | None = None
) -> GoldComparison:
    """`causes` is what `find_errors` gives, whose kinds replace those that show without the graph."""
    submission = read_submission(folder, run.format)
    gold = allow_class_sets(gold, [submission])
    marks = mark_tasks(submission, gold, lenient)
    kinds, listings = [pl.DataFrame(schema=_KINDS)], []
    for task, marked in marks.items():
        errors = _errors(task, marked, submission, gold, run.tables)
        if task == "cea":
            errors = _with_cells(errors, run, causes)
        counts = errors.group_by("kind").len("errors").sort("errors", "kind", descending=[True, False])
        kinds.append(counts.select(pl.lit(task.upper()).alias("task"), pl.all()))
        wrong, missing = errors.drop_nulls("answer"), errors.filter(pl.col("answer").is_null())
        missing = missing.drop("answer", "confidence", strict=False)
        listings += [
            Listing(f"{task.upper()} against gold: {rows.height:,} {word}", rows)
            for word, rows in (("wrong", wrong), ("missing", missing))
        ]
    scores = {task: total(marked) for task, marked in marks.items()}
    return GoldComparison(scores, pl.concat(kinds), listings, _mismatch(run, gold))


def _errors(
    task: str, marked: pl.DataFrame, submission: Submission, gold: Gold, tables: list[str]
) -> pl.DataFrame:
    keys, noun, earned = KEYS[task], _NOUNS[task], "perfect" if "perfect" in marked.columns else "credit"
    answers = submission.tasks[task].filter(~pl.col("answer").is_in(["", NIL]))
    errors = getattr(gold, task).join(marked.filter(pl.col(earned) == 0), on=keys, how="semi")
    errors = errors.join(answers, on=keys, how="left").with_columns(gold=pl.col("answers").list.first())
    unanswered, absent = pl.col("answer").is_null(), pl.col("gold").fill_null(NIL) == NIL
    tests = {
        "in a table that the run lacks": ~pl.col("table").is_in(tables),
        "left empty where the gold says NIL": unanswered & absent,
        f"missing {noun}": unanswered,
        f"{noun} where the gold has none": absent,
        f"wrong {noun}": ~unanswered,
    }
    kind = pl.coalesce(pl.when(test).then(pl.lit(name)) for name, test in tests.items())
    return pl.DataFrame(errors.select(*keys, "answer", "gold", kind=kind).sort(keys))


def _with_cells(errors: pl.DataFrame, run: Run, causes: pl.DataFrame | None) -> pl.DataFrame:
    """With their texts, and the most confident errors first."""
    keys = KEYS["cea"]
    if causes is not None:
        errors = errors.update(causes.select(*keys, "kind"), on=keys)
    cells = stacked(run, "cells", ["row", "column", "text", "confidence"])
    errors = errors.join(cells, on=keys, how="left", maintain_order="left")
    errors = errors.sort("confidence", descending=True, nulls_last=True, maintain_order=True)
    return errors.select(*keys, "text", "answer", "gold", "confidence", "kind")


def _mismatch(run: Run, gold: Gold) -> str:
    named = {
        name
        for task in KEYS
        if (frame := getattr(gold, task)) is not None
        for name in frame["table"].unique()
    }
    if not named or named.intersection(run.tables):
        return ""
    return f"The gold shares no table with this run: it names tables such as {min(named)!r}."
