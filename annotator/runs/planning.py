"""Cutting a list of files into batches by their sizes, without reading them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.runs.folder import file_system
from annotator.tables.find import Source, is_url

# In bytes of CSV, of which a cell takes about 13.
_LARGEST_BATCH = 280_000
_SMALLEST_BATCH = 30_000
_PER_FILE = 150  # what a table costs, however small
_FEWEST_BATCHES = 4
_PACKED = (".gz", ".bz2", ".xz", ".zip", ".parquet", ".xlsx")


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


def plan(weights: Sequence[int], *, singly: bool = False) -> list[list[int]]:
    """The places of the files in each batch, with the heaviest batch first, so that none is left to the end.

    The number of workers plays no part: checkpoints are the same bytes whatever it is.
    """
    alone = [[at] for at, weight in enumerate(weights) if singly or weight >= _LARGEST_BATCH]
    rest = [at for at, weight in enumerate(weights) if not singly and weight < _LARGEST_BATCH]
    total = sum(weights[at] for at in rest)
    count = max(math.ceil(total / _LARGEST_BATCH), min(_FEWEST_BATCHES, total // _SMALLEST_BATCH), 1)
    count += count > 1 and count % 2  # an odd batch would leave a core idle
    shared: list[list[int]] = [[] for _ in range(count)]
    before = 0
    for at in rest:
        shared[(before + weights[at] // 2) * count // total].append(at)
        before += weights[at]
    return sorted(filter(None, alone + shared), key=lambda batch: -sum(weights[at] for at in batch))
