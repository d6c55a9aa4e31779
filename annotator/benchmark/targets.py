"""What a benchmark asks to have annotated."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.benchmark.formats import KEYS, Format
from annotator.benchmark.task_files import find_task_files, read_keyed
from annotator.tables.table import Targets


def read_targets(folder: Path, format: Format) -> dict[str, Targets]:
    """The targets of each table, sorted and without repeats, from a targets folder or its parent."""
    files = find_task_files(folder, "targets")
    cells, columns, pairs = (_by_table(files[task], task, format) if task in files else {} for task in KEYS)
    nothing = Targets().cells
    return {
        table: Targets(
            cells.get(table, nothing),
            tuple(columns.get(table, nothing).ravel().tolist()),
            tuple(map(tuple, pairs.get(table, nothing).tolist())),
        )
        for table in sorted({*cells, *columns, *pairs})
    }


def _by_table(path: Path, task: str, format: Format) -> dict[str, NDArray[np.int64]]:
    keys = read_keyed(path, format.keys(task)).select(KEYS[task]).unique().sort(KEYS[task])
    tables, lengths = keys["table"].rle().struct.unnest().select("value", "len")
    numbers = keys.drop("table").to_numpy(order="c", writable=True)
    return dict(zip(tables, np.split(numbers, lengths.cum_sum().to_numpy())[:-1], strict=True))
