"""Tables that repeat one another's content, and so must stay on one side of every split."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import polars as pl

from annotator.arrays import locate
from annotator.pipeline.task import Task
from annotator.text.keys import name_keys


def families(tasks: Sequence[Task], share: float = 0.4) -> list[list[int]]:
    """Groups of tables that have this share of their target cells' texts in common, largest first."""
    texts = pl.concat(
        pl.DataFrame({"key": _target_keys(task)}).with_columns(table=pl.lit(number), size=pl.len())
        for number, task in enumerate(tasks)
    )
    shared = texts.join(texts, on="key").group_by("table", "table_right", "size", "size_right").len()
    alike = shared.filter(
        pl.col("len") > share * (pl.col("size").cast(pl.Float64) * pl.col("size_right")).sqrt()
    )
    graph: nx.Graph[int] = nx.Graph(alike.select("table", "table_right").rows())
    graph.add_nodes_from(range(len(tasks)))
    return sorted(
        (sorted(group) for group in nx.connected_components(graph)), key=lambda group: (-len(group), group)
    )


def _target_keys(task: Task) -> pl.Series:
    table = task.table
    rows, columns = task.targets.cells.T if task.targets else np.zeros((2, 0), np.int64)
    place = locate(table.rows, rows)
    inside = (place >= 0) & (columns < table.width)
    return name_keys(table.cells.gather(columns[inside] * table.height + place[inside])).unique()
