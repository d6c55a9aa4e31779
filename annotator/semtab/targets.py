"""What a benchmark asks to have annotated."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.semtab.formats import KEYS, Format
from annotator.semtab.task_files import find_task_files, read_keyed
from annotator.tables.table import Targets


def read_targets(folder: Path, format: Format) -> dict[str, Targets]:
    """The targets of each table, sorted and without repeats, from a targets folder or its parent."""
    files = find_task_files(folder, "targets")
    return as_targets({task: read_keyed(path, format.keys(task)) for task, path in files.items()})


def as_targets(frames: Mapping[str, pl.DataFrame | None]) -> dict[str, Targets]:
    """The targets of each table, from frames with the key columns of each task."""
    cells, columns, pairs = (_by_table(frames.get(task), task) for task in KEYS)
    nothing = Targets().cells
    return {
        table: Targets(
            cells.get(table, nothing),
            tuple(columns.get(table, nothing).ravel().tolist()),
            tuple(map(tuple, pairs.get(table, nothing).tolist())),
        )
        for table in sorted({*cells, *columns, *pairs})
    }


def _by_table(frame: pl.DataFrame | None, task: str) -> dict[str, NDArray[np.int64]]:
    if frame is None:
        return {}
    # Sorting codes and dropping equal neighbours takes far less memory than `unique` on millions of rows.
    keys = frame.select(KEYS[task]).cast({"table": pl.Categorical})
    keys = keys.sort(pl.col("table").to_physical(), *KEYS[task][1:])
    keys = keys.filter(pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in KEYS[task]))
    tables, lengths = keys["table"].rle().struct.unnest().select("value", "len")
    numbers = keys.drop("table").to_numpy(order="c", writable=True)
    return dict(zip(tables, np.split(numbers, lengths.cum_sum().to_numpy())[:-1], strict=True))
