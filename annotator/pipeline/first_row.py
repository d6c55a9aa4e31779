"""A first row that only its place makes the header is data, if its cells link like those below."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Task
from annotator.tables.layout import without_header

_ROWS_BELOW = 8
_SURE = 0.5


def with_first_rows(
    tasks: Sequence[Task], annotate: Callable[[list[Task]], list[Annotation]], graph: Graph
) -> list[Task]:
    """The tasks, with each such row back among the data. Only the top of each doubtful table is annotated."""
    tasks = list(tasks)
    doubtful = [n for n, task in enumerate(tasks) if task.table.header_in_doubt and task.targets is None]
    tops = annotate([Task(without_header(tasks[n].table, _ROWS_BELOW)) for n in doubtful]) if doubtful else []
    for number, top in zip(doubtful, tops, strict=True):
        task = tasks[number]
        decided = any(row == task.table.header_row for row, _ in task.constraints.cells)
        if decided or _starts_with_data(top, graph):
            tasks[number] = replace(task, table=without_header(task.table))
    return tasks


def _starts_with_data(top: Annotation, graph: Graph) -> bool:
    links = top.cells.filter(pl.col("entity").is_not_null(), pl.col("confidence") >= _SURE)
    first = int(top.table.rows[0])
    if first not in links["row"]:
        return False
    index = graph.index_around(links["entity"].unique().sort().to_list())
    links = links.with_columns(entity=index.find_iris(links["entity"])).filter(pl.col("entity") >= 0)
    votes = []
    for column in links.partition_by("column"):
        entities = dict(column.select("row", "entity").iter_rows())
        own = entities.pop(first, None)
        if 2 * len(entities) >= top.table.height - 1 > 0:
            votes.append(own is not None and _is_like(own, list(entities.values()), index))
    return 2 * sum(votes) > len(votes)


def _is_like(entity: int, others: list[int], index: Index) -> bool:
    """Whether it has the narrowest class that the others share, and is not what they are all kinds of."""

    def classes(of: int) -> list[int]:
        sets = index.classes.of_typeset
        return sets.type[sets.of(index.entities.typeset[[of]])[1]].tolist()

    counts = Counter(each for other in others for each in classes(other))
    shared = [each for each, count in counts.items() if count > 0.75 * len(others)]
    parents = index.outgoing.entity[index.outgoing.of(np.array(others))[1]]
    if entity in index.classes.entity[shared] or (not shared and (parents == entity).sum() > len(others) / 2):
        return False
    return not shared or min(shared, key=lambda each: index.classes.size[each]) in classes(entity)
