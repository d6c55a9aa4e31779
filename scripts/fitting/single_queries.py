"""Cells of the real sets, each alone in a table, as a reconciliation query is. They are only scored."""

from dataclasses import replace

import polars as pl

from annotator.arrays import locate
from annotator.pipeline.ranking.model import STEPS
from annotator.pipeline.task import Constraints, Options, Task
from annotator.semtab.gold import Gold
from annotator.tables.table import from_rows
from annotator.training.examples import with_answers
from annotator.training.fitting import TrainingBatch

SINGLE_QUERIES = "single queries"
_MOST_CELLS, _ONE_IN = 200, 10  # of a batch


def single_queries(batch: TrainingBatch) -> TrainingBatch:
    tables, gold, index = (
        {task.table.name: task.table for task in batch.tasks},
        batch.examples.gold,
        batch.graph.whole,
    )
    assert gold.cea is not None and index is not None
    cells = gold.cea.filter(pl.col("table").is_in(list(tables)))
    cells = cells.sample(min(_MOST_CELLS, 1 + cells.height // _ONE_IN), seed=0)
    tasks, answers = [], []
    for number, (name, column, right) in enumerate(cells.select("table", "column", "answers").rows()):
        table = tables[name]
        place = int(locate(table.rows, cells["row"].slice(number, 1).to_numpy())[0])
        if place >= 0 and column < table.width and (text := table.column(column)[place]):
            tasks.append(Task(from_rows(f"query-{number}", [""], [[text]]), None, Constraints(link=(0,))))
            answers.append((f"query-{number}", 1, 0, right))
    cea = pl.DataFrame(answers, ["table", "row", "column", "answers"], orient="row")
    return replace(
        batch,
        examples=with_answers(SINGLE_QUERIES, tasks, Gold(cea), index),
        tasks=tasks,
        options=Options(min_confidence=0),
        step_weights=dict.fromkeys(STEPS, 0.0),
    )
