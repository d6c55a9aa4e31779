"""Large arrays with a few additions, copied a stretch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Hashes, Ints, distinct, locate, members
from annotator.graph.indexing.stores import ArrayStore
from annotator.graph.storage import Arrays, Strings

_STEP = 1 << 20


@dataclass(frozen=True)
class Splicer:
    """Writes to `out` only the arrays that change."""

    base: Arrays
    out: ArrayStore

    def extend(self, name: str, values: NDArray[Any]) -> None:
        if len(values):
            self.out.append(name, self.base[name])
            self.out.append(name, values.astype(self.base[name].dtype))

    def extend_strings(self, name: str, texts: pl.Series) -> None:
        if len(texts):
            for part in (f"{name}.data", f"{name}.offsets"):
                self.out.append(part, self.base[part])
            self.out.append_strings(name, texts)

    def add_entries(self, table: str, entries: Hashes) -> None:
        old = self.base[name := f"{table}.entries"]
        entries = distinct(entries)
        entries = entries[locate(old, entries) < 0]
        places = np.searchsorted(old, entries)
        for part in _slices(len(old) + 1 if len(entries) else 0):
            here = (places >= part.start) & (places < part.stop)
            self.out.append(name, np.insert(old[part], places[here] - part.start, entries[here]))

    def add_records(
        self, name: str, added: pl.DataFrame, owners: int, key: Sequence[str], order: Sequence[Any]
    ) -> None:
        """Add rows, which have an `owner` and the fields of a ragged array, which grows to so many `owners`.

        An owner's records are put in `order`, and of those that agree in `key` the added one stays.
        """
        offsets = self.base[f"{name}.offsets"]
        growth = np.full(owners + 1 - len(offsets), offsets[-1])
        if added.is_empty():
            self.extend(f"{name}.offsets", growth)
            return
        offsets, fields = np.concatenate([offsets, growth]), added.drop("owner").columns
        touched = distinct(added["owner"].to_numpy())
        owner, places = members(offsets, touched)
        old = self._records(name, fields, touched[owner], places)
        merged = pl.concat([added.cast(old.schema), old]).unique(["owner", *key], keep="first")
        merged = merged.sort("owner", *order)
        for part in _slices(owners):
            kept = np.arange(part.start, part.stop)
            kept = kept[locate(touched, kept) < 0]
            owner, places = members(offsets, kept)
            new = merged.filter(pl.col("owner").is_between(part.start, part.stop, closed="left"))
            rows = self._records(name, fields, kept[owner], places).merge_sorted(new, "owner")
            numbers = {field: rows[field].to_numpy() for field in fields if field != "text"}
            self.out.append_records(name, rows["owner"].to_numpy(), **numbers)
            if "text" in fields:
                self.out.append_strings(f"{name}.text", rows["text"])
        self.out.close_records(name, fields[0], owners)

    def _records(self, name: str, fields: Sequence[str], owners: Ints, places: Ints) -> pl.DataFrame:
        def column(field: str) -> Any:
            if field == "text":
                return Strings(self.base[f"{name}.text.data"], self.base[f"{name}.text.offsets"]).take(places)
            return self.base[f"{name}.{field}"][places]

        return pl.DataFrame({"owner": owners.astype(np.int64), **{field: column(field) for field in fields}})


def _slices(length: int) -> Iterator[slice]:
    return (slice(at, min(at + _STEP, length)) for at in range(0, length, _STEP))
