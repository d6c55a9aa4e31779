"""Benchmarks as tables with their right answers in an index's numbers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, unpack
from annotator.benchmark.marking import comparable, with_cases
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.pipeline.ranking.model import Choice
from annotator.pipeline.task import Task
from annotator.semtab.gold import Gold, read_gold
from annotator.semtab.rules import SEMTAB_2019
from annotator.semtab.targets import read_targets
from annotator.tables.find import find_tables
from annotator.tables.read import read_tables

_KEYS = ["table", "first", "second"]


@dataclass(frozen=True, eq=False)
class Examples:
    name: str
    tasks: list[Task]
    gold: Gold
    right: dict[str, pl.DataFrame]  # for each task: table, first, second, option (null if the graph has none)

    def label(self, step: str, choice: Choice) -> tuple[Bools, Bools, Ints]:
        """For each option: whether its group has gold, whether it is right, and the number of its table."""
        batch = choice.batch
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
    targets = read_targets(folder, gold.format)
    sources = [source for source in find_tables([folder / "tables"]) if source.name in targets]
    tasks = [Task(read_tables(s.location, s.name, semtab=True)[0], targets[s.name]) for s in sources]
    return with_answers(folder.name, tasks, gold, index)


def with_answers(name: str, tasks: list[Task], gold: Gold, index: Index) -> Examples:
    right = {
        "cea": _numbered(gold.cea, index.entities.iri, pl.col("column"), pl.col("row")),
        "cta": _numbered(gold.cta, index.classes.iri, pl.col("column"), pl.lit(0)),
        "cpa": _numbered(gold.cpa, index.properties.iri, pl.col("subject"), pl.col("object")),
    }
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
