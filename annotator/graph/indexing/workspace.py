"""Where a build keeps its data, and how much of it at once."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from annotator.graph.indexing.spill_files import SortedSpillFile, SpillFile
from annotator.graph.indexing.stores import ArrayStore
from annotator.graph.threads import map_ahead

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workspace:
    """By default all is in memory, on the calling thread."""

    out: ArrayStore = field(default_factory=ArrayStore)
    scratch: ArrayStore = field(default_factory=ArrayStore)
    folder: Path | None = None  # for what does not fit
    room: int = 32 << 20  # bytes for each spill file and table
    threads: int = 1

    def spill_file(self) -> SpillFile:
        return SpillFile(self._new_file(), self.room)

    def sorted_spill_file(self) -> SortedSpillFile:
        return SortedSpillFile(self._new_file(), self.room)

    def table(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        """Zeros for random access. A large table is a mapped file, which the system can page out."""
        file = self._new_file()
        if file is None or length * np.dtype(dtype).itemsize <= self.room:
            return np.zeros(length, dtype)
        return np.asarray(np.memmap(file, np.dtype(dtype), "w+", shape=length))

    def slices(self, length: int) -> Iterator[slice]:
        """Stretches of a table that are small enough to compute on. At least one."""
        step = max(self.room // 2048, 4)
        return (slice(at, min(at + step, length)) for at in range(0, length or 1, step))

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        return map_ahead(work, items, self.threads)

    def _new_file(self) -> Path | None:
        return self.folder / uuid.uuid4().hex if self.folder else None
