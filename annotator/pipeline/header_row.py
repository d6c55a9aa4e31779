"""Headers as things to link: for header cells that are targets, and to type columns of measurements."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.pipeline.annotation import CELLS, Annotation
from annotator.pipeline.task import Options, Task
from annotator.tables.headers import read_headers
from annotator.tables.profile import ColumnKind
from annotator.tables.table import Table, Targets


def with_headers(
    tasks: Sequence[Task],
    annotate: Callable[[list[Task]], list[Annotation]],
    things_are_classes: bool,
    options: Options,
) -> list[Annotation]:
    """Annotate each header that needs it as a table of one column, in which its words support each other.

    `things_are_classes` says that the graph lets a thing such as temperature be a column's class.
    """
    chosen = [
        n
        for n, task in enumerate(tasks)
        if len(_asked(task)) or (things_are_classes and any(task.table.header))
    ]
    if not chosen:
        return annotate(list(tasks))
    words = read_headers(
        pl.Series([name for n in chosen for name in tasks[n].table.header], dtype=pl.String)
    )[0]
    headers, start = [], 0
    for table in (tasks[number].table for number in chosen):
        rows = np.arange(table.width)
        column = Table(table.name, [""], words.slice(start, table.width), rows, None)
        headers.append(Task(column, Targets(np.stack([rows, 0 * rows], axis=1)), is_header=True))
        start += table.width
    found = annotate([*tasks, *headers])
    for number, header in zip(chosen, found[len(tasks) :], strict=True):
        if header.cells["entity"].count() or len(_asked(tasks[number])):
            found[number] = _merged(tasks[number], found[number], header, options)
    return found[: len(tasks)]


def _asked(task: Task) -> list[int]:
    if task.targets is None:
        return []
    rows, columns = task.targets.cells.T
    return columns[rows == task.table.header_row].tolist()


def _merged(task: Task, body: Annotation, header: Annotation, options: Options) -> Annotation:
    def with_asked(own: pl.DataFrame, of_header: pl.DataFrame) -> pl.DataFrame:
        moved = of_header.with_columns(row=pl.lit(task.table.header_row, pl.Int64), column=pl.col("row"))
        asked = moved.filter(pl.col("column").is_in(_asked(task)))
        return pl.concat([asked, own]).sort("column", "row", maintain_order=True)

    links = header.cells.with_columns(text=pl.Series(task.table.header, dtype=CELLS["text"]))
    measured = (
        pl.col("column").is_in(task.targets.columns) if task.targets else pl.col("kind") == ColumnKind.NUMBER
    )
    typed = measured & pl.col("type").is_null() & links["entity"].is_not_null()
    sources = {"type": links["entity"], "label": links["label"], "confidence": links["confidence"]}
    columns = body.columns.with_columns(
        pl.when(typed).then(values).otherwise(name).alias(name) for name, values in sources.items()
    )
    # A doubtful link may still be the best guess at a type.
    weak = pl.col("entity").is_not_null() & (pl.col("confidence") < options.threshold())
    links = links.with_columns(
        pl.when(~weak).then(pl.col("entity", "label")),
        confidence=pl.when(weak).then((1 - pl.col("confidence")).round(3)).otherwise("confidence"),
    )
    return replace(
        body,
        cells=with_asked(body.cells, links),
        rivals=with_asked(body.rivals, header.rivals),
        columns=columns,
    )
