"""Cutting a list of files into batches by their sizes, without reading them."""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.runs.folder import file_system
from annotator.tables.find import Source, is_url

# In bytes of CSV, of which a cell takes about 13.
_LARGE_FILE = 280_000
# Sizes of batches, each until there are so many. A batch has a fixed cost, but few cannot fill the cores.
_BATCHES = ((30_000, 4), (280_000, 8), (900_000, sys.maxsize))
_PER_FILE = 150  # what a table costs, however small
_PACKED = (".gz", ".bz2", ".xz", ".zip", ".parquet", ".xlsx")
_TEXT = (".csv", ".tsv", ".tab", ".psv", ".txt", ".jsonl", ".ndjson")
_LARGEST_HARMLESS = 20_000_000
_UNEVEN = 1.2  # times a worker's fair share


def weigh(source: Source) -> int:
    """About how many bytes the file would take as CSV. One that cannot be read fails later, on its own."""
    size = 0
    with suppress(OSError, AnnotatorError):
        if is_url(source.location):
            system, path = file_system(source.location)
            size = system.size(path) or 0
        else:
            size = Path(source.location).stat().st_size
    return _PER_FILE + size * (3 if source.location.lower().endswith(_PACKED) else 1)


def may_crash(source: Source, weight: int) -> bool:
    """Whether reading it could take more memory than there is. A packed file's size does not tell."""
    return weight > _LARGEST_HARMLESS or not source.location.lower().endswith(_TEXT)


def is_spread(weight: int, total: int, workers: int) -> bool:
    """Whether a file is so much of the work that its chunks should be shared out and saved one by one."""
    return weight >= _LARGE_FILE and weight * max(workers, 2) > _UNEVEN * total


def most_workers(weights: Sequence[int], batches: int) -> int:
    """How many could be kept busy."""
    return max(batches, 2 * max(weights) // _LARGE_FILE if max(weights) >= _LARGE_FILE else 0)


def plan(weights: Sequence[int], *, singly: bool = False) -> list[list[int]]:
    """The places of the files in each batch, with the heaviest batch first, so that none is left to the end.

    The number of workers plays no part: checkpoints are the same bytes whatever it is.
    """
    alone = [[at] for at, weight in enumerate(weights) if singly or weight >= _LARGE_FILE]
    rest = [at for at, weight in enumerate(weights) if not singly and weight < _LARGE_FILE]
    total = max(sum(weights[at] for at in rest), 1)
    count = max(min(math.ceil(total / size), most) for size, most in _BATCHES)
    count += count > 1 and count % 2  # an odd batch would leave a core idle
    shared: list[list[int]] = [[] for _ in range(count)]
    before = 0
    for at in rest:
        shared[(before + weights[at] // 2) * count // total].append(at)
        before += weights[at]
    return sorted(filter(None, alone + shared), key=lambda batch: -sum(weights[at] for at in batch))
