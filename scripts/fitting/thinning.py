"""Real jobs made harder: a few rows at a time, and against lists that lack most of the answers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from annotator.graph.indexing import index_in_memory
from annotator.graph.interface import LocalGraph
from annotator.graph.local.list_reading import read_list
from annotator.graph.spec import BuildOptions
from annotator.pipeline.task import Task
from annotator.semtab.gold import NIL, Gold
from annotator.training.examples import Examples, with_answers

THINNED = "thinned"
# The share of the answers that are taken off the list, and the heights of the tables.
_CUTS = ((0.0, (1, 1, 1, 1, 4, 4, 10, 10, 40)), (0.7, (1, 1, 4, 10, 40, 250)), (1.0, (10, 120)))


def thinned(examples: Examples, reference: Path) -> Iterator[tuple[Examples, LocalGraph]]:
    assert examples.gold.cea is not None
    listed, random = read_list(reference, BuildOptions()), np.random.default_rng(0)
    for share, heights in _CUTS:
        tasks, parts = [], []
        for table in (task.table for task in examples.tasks):
            for number, height in enumerate(heights):
                rows = np.sort(random.permutation(table.height)[:height])
                cells = table.cells.gather((np.arange(table.width)[:, None] * table.height + rows).ravel())
                part = replace(table, name=f"{table.name}-{number}", cells=cells, rows=table.rows[rows])
                gold = examples.gold.cea.filter(pl.col("row").is_in(part.rows.tolist()), table=table.name)
                tasks.append(Task(part))
                parts.append(gold.with_columns(table=pl.lit(part.name)))
        cea = pl.concat(parts)
        answers = cea["answers"].explode().unique().sort()
        removed = answers.filter(random.random(len(answers)) < share).implode()
        index = index_in_memory(
            replace(listed, ids=listed.ids.set(listed.ids.is_in(removed), None)).triples()
        )
        left = pl.col("answers").list.filter(~pl.element().is_in(removed))
        cea = cea.with_columns(answers=pl.when(left.list.len() > 0).then(left).otherwise(pl.lit([NIL])))
        yield with_answers(f"{THINNED}-{share:.0%}", tasks, Gold(cea), index), LocalGraph(index)
