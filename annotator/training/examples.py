"""Benchmarks as tables with their right answers in an index's numbers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, locate, unpack
from annotator.benchmark.marking import comparable, with_cases
from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.pipeline.ranking.model import Choice
from annotator.pipeline.task import Task
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold, read_gold
from annotator.semtab.rules import SEMTAB_2019
from annotator.semtab.targets import as_targets
from annotator.semtab.task_files import subfolder
from annotator.tables.find import find_tables
from annotator.tables.read import read_tables

_KEYS = ["table", "first", "second"]
_PLACES = {
    "cea": (pl.col("column"), pl.col("row")),
    "cta": (pl.col("column"), pl.lit(0, pl.Int64)),
    "cpa": (pl.col("subject"), pl.col("object")),
}


@dataclass(frozen=True, eq=False)
class Examples:
    name: str
    tasks: list[Task]
    gold: Gold
    right: dict[str, pl.DataFrame]  # for each task: table, first, second, option (null if the graph has none)

    def only(self, tasks: list[Task], gold: Gold) -> "Examples":
        """These of its tables, with this part of its gold."""
        right = dict(self.right)
        for task, (first, second) in _PLACES.items():
            if (kept := getattr(gold, task)) is not None:
                keys = kept.select("table", first=first, second=second)
                right[task] = right[task].join(keys, on=_KEYS, how="semi")
        return Examples(self.name, tasks, gold, right)

    def label(self, step: str, choice: Choice) -> tuple[Bools, Bools, Ints]:
        """For each option: whether its group has gold, whether it is right, and the number of its table."""
        batch = choice.batch
        second: Ints
        if step == "type":
            column, second = choice.about, np.zeros(len(choice.about), np.int64)
        elif step == "property":
            column, other = unpack(choice.about)
            second = batch.columns.position[other]
        else:
            column = batch.cells.column[choice.about]
            second = batch.row_numbers(choice.about)
        table, first = batch.columns.table[column], batch.columns.position[column]
        is_header = batch.columns.is_header[column]
        names = pl.Series([task.table.name for task in batch.tasks])
        asked = pl.DataFrame(
            {
                "table": names.gather(table),
                "first": np.where(batch.columns.hidden[column], -1, np.where(is_header, second, first)),
                "second": np.where(is_header, 0, second),
                "option": choice.option.astype(np.int64),
            }
        ).with_row_index()
        gold = self.right[{"type": "cta", "property": "cpa"}.get(step, "cea")].filter(
            pl.col("table").is_in(names.implode())
        )
        judged, right = np.zeros((2, len(asked)), bool)
        judged[asked.join(gold, on=_KEYS, how="semi")["index"].to_numpy()] = True
        right[asked.join(gold, on=[*_KEYS, "option"], how="semi")["index"].to_numpy()] = True
        return judged & ~(is_header & (step == "type")), right, table


def read_examples(folder: Path, index: Index) -> Examples:
    gold = read_gold(folder)
    return with_answers(folder.name, gold_tasks(folder, gold), gold, index)


def gold_tasks(folder: Path, gold: Gold) -> list[Task]:
    """The tables that the gold has answers for, with those answers' places as targets."""
    if (place := (folder.is_dir() and subfolder(folder, "tables")) or gold.tables) is None:
        raise AnnotatorError(f"{folder}: has no folder tables/ beside its gold")
    targets = as_targets({task: getattr(gold, task) for task in KEYS})
    files = {*targets, *(name.rpartition("#")[0] for name in targets)}  # a sheet is named file#sheet
    sources = [source for source in find_tables([place]) if source.name in files]
    tables = [table for each in sources for table in read_tables(each.location, each.name, semtab=True)]
    if not (tasks := [Task(table, targets[table.name]) for table in tables if table.name in targets]):
        raise AnnotatorError(f"{folder}: its gold names none of the tables in {place.name}/")
    return tasks


def texts_of(tasks: list[Task], places: pl.DataFrame) -> pl.DataFrame:
    """The `table`, `row` and `column` of those places that the tables have, with their `text`."""
    by_table, cells = places.partition_by("table", as_dict=True), []
    for table in (task.table for task in tasks if (task.table.name,) in by_table):
        own = by_table[table.name,]
        row, column = locate(table.rows, own["row"].to_numpy()), own["column"].to_numpy()
        inside = (row >= 0) & (column < table.width)
        cells.append(
            own.filter(inside).with_columns(text=table.cells.gather((column * table.height + row)[inside]))
        )
    return pl.concat(cells)


def with_answers(name: str, tasks: list[Task], gold: Gold, index: Index) -> Examples:
    known = {"cea": index.entities.iri, "cta": index.classes.iri, "cpa": index.properties.iri}
    right = {task: _numbered(getattr(gold, task), known[task], *_PLACES[task]) for task in KEYS}
    # A column whose gold class is too general to be an answer teaches nothing.
    general = pl.Series(np.flatnonzero(index.classes.general)).implode()
    right["cta"] = right["cta"].filter(~pl.col("option").is_in(general).fill_null(False))
    return Examples(name, tasks, gold, right)


def _numbered(gold: pl.DataFrame | None, iris: Strings, first: pl.Expr, second: pl.Expr) -> pl.DataFrame:
    if gold is None:
        return pl.DataFrame(
            schema={"table": pl.String, "first": pl.Int64, "second": pl.Int64, "option": pl.Int64}
        )
    ids = np.arange(len(iris))
    known = pl.DataFrame({"answers": comparable(iris.take(ids), SEMTAB_2019, True), "option": ids})
    gold = with_cases(gold)
    cases = gold.unique("case").select("case", "answers").explode("answers").drop_nulls()
    cases = cases.with_columns(comparable(cases["answers"], SEMTAB_2019, True)).join(known, on="answers")
    keys = gold.select("table", "case", first=first.cast(pl.Int64), second=second.cast(pl.Int64))
    return keys.join(cases.select("case", "option").unique(), on="case", how="left").drop("case")
