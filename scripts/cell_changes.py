"""The cells that one run of the benchmark has right, and another has not."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from annotator.benchmark.marking import mark
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL
from annotator.semtab.task_files import read_keyed
from annotator.training.examples import gold_tasks, texts_of
from scripts.data_sets import DataSet

_CELL = list(KEYS["cea"])


def judged_cells(data: DataSet, submission: Path) -> pl.DataFrame:
    """Each cell of the gold, with its `text`, the `answer` given, and whether it is `right`."""
    gold = data.gold
    assert gold.cea is not None
    given = read_keyed(submission, gold.format.keys("cea"), ["answer"]).filter(pl.col("answer") != NIL)
    credits = mark("cea", given, gold, True, str(submission)).select(*_CELL, "credit")
    cells = gold.cea.select(*_CELL, due=pl.col("answers").list.first().replace(NIL, None))
    for known in (texts_of(gold_tasks(data.folder, gold), cells.select(_CELL)), given, credits):
        cells = cells.join(known, on=_CELL, how="left")
    unlinked = pl.col("due").is_null() & pl.col("answer").is_null()
    return cells.with_columns(right=unlinked | (pl.col("credit").fill_null(0) > 0)).drop("credit", "due")


def changes(name: str, cells: pl.DataFrame, earlier: pl.DataFrame, most: int) -> Iterator[str]:
    both = cells.join(earlier.select(*_CELL, was="answer", was_right="right"), on=_CELL).sort(_CELL)
    both = both.filter(pl.col("right") != pl.col("was_right"))
    both = both.with_columns(pl.col("was", "answer").fill_null("no link"))
    parts = {"gained": both.filter("right"), "lost": both.filter("was_right")}
    yield f"{name}: " + ", ".join(f"{part.height:,} {verb}" for verb, part in parts.items())
    for verb, part in parts.items():
        for cell in part.head(most).iter_rows(named=True):
            line = "{table} row {row} column {column} {text!r}: {was} -> {answer}".format(**cell)
            yield f"  {verb:6} {line}"
        if part.height > most:
            yield f"  and {part.height - most:,} more {verb}"
