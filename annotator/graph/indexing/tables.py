"""Hash tables of any size."""

import numpy as np
import polars as pl

from annotator.arrays import Hashes
from annotator.graph.indexing.workspace import Workspace
from annotator.text.hashing import Letters

BATCH = 16_384  # strings; hashing takes tens of bytes for each letter


class HashTableWriter:
    def __init__(self, space: Workspace) -> None:
        self._out = space.out
        self._spill_file = space.sorted_spill_file()

    def add(self, entries: Hashes) -> None:
        """Entries from `HashTable.encode`, in any order."""
        self._spill_file.add(pl.DataFrame({"entry": entries}))

    def write(self, name: str) -> None:
        for piece in self._spill_file.drain():
            self._out.append(f"{name}.entries", np.sort(piece["entry"].to_numpy()))


def hashes_of(texts: pl.Series) -> Hashes:
    batches = (texts.slice(at, BATCH) for at in range(0, len(texts) or 1, BATCH))
    return np.concatenate([Letters.of(batch).hashes() for batch in batches])
