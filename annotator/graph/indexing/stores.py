"""Arrays that are written piece by piece, to memory or to NumPy files."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Ints
from annotator.graph.storage import Arrays, Strings

_STEP = 1 << 20


class ArrayStore:
    """Keeps its arrays in memory."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = defaultdict(int)
        self._digests: dict[str, Any] = defaultdict(hashlib.sha256)
        self._pieces: dict[str, list[NDArray[Any]]] = defaultdict(list)

    def append(self, name: str, values: NDArray[Any]) -> None:
        values = np.ascontiguousarray(values)
        self._lengths[name] += len(values)
        self._digests[name].update(values.data)
        self._keep(name, values)

    def length(self, name: str) -> int:
        return self._lengths.get(name, 0)

    def read(self, name: str) -> NDArray[Any]:
        return np.concatenate(self._pieces[name])

    def read_all(self) -> Arrays:
        return {name: self.read(name) for name in self._lengths}

    def identity(self) -> str:
        digests = b"".join(self._digests[name].digest() for name in sorted(self._digests))
        return hashlib.sha256(digests).hexdigest()[:32]

    def append_strings(self, name: str, texts: pl.Series) -> None:
        data, offsets = Strings.encode(name, texts).items()
        self.append(offsets[0], offsets[1][min(self.length(offsets[0]), 1) :] + self.length(data[0]))
        self.append(*data)

    def append_records(self, name: str, owners: Ints, /, **fields: NDArray[Any]) -> None:
        """Extend a ragged array with records in the order of their owners. End with `close_records`."""
        offsets, before = f"{name}.offsets", self.length(f"{name}.{next(iter(fields))}")
        for at in range(self.length(offsets), int(owners[-1]) + 1 if len(owners) else 0, _STEP):
            wanted = np.arange(at, min(at + _STEP, int(owners[-1]) + 1), dtype=owners.dtype)
            self.append(offsets, np.searchsorted(owners, wanted) + before)
        for field, values in fields.items():
            self.append(f"{name}.{field}", values)

    def close_records(self, name: str, field: str, owners: int) -> None:
        offsets, end = f"{name}.offsets", self.length(f"{name}.{field}")
        for at in range(self.length(offsets), owners + 1, _STEP):
            self.append(offsets, np.full(min(_STEP, owners + 1 - at), end, np.int64))

    def _keep(self, name: str, values: NDArray[Any]) -> None:
        self._pieces[name].append(values)


class FolderStore(ArrayStore):
    """Keeps each array in a file, and reads it by mapping that into memory."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def read(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self._folder / f"{name}.npy", mmap_mode="r+"))

    def _keep(self, name: str, values: NDArray[Any]) -> None:
        header = np.lib.format.header_data_from_array_1_0(values)
        header["shape"] = (self.length(name), *values.shape[1:])
        path = self._folder / f"{name}.npy"
        path.touch()
        with path.open("r+b") as file:
            np.lib.format.write_array_header_1_0(file, header)  # NumPy pads it, so that the length can grow
            file.seek(0, 2)
            file.write(values.data)
