"""DataFrames, Parquet and JSON to tables. Their columns are named, so there is no header to find."""

import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables.delimited import as_utf8
from annotator.tables.layout import assemble
from annotator.tables.limits import check_cell, check_shape
from annotator.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


def from_frame(frame: "pd.DataFrame | pl.DataFrame", name: str = "table") -> Table:
    """The header is row 0 and the data starts at row 1. A pandas index is not part of the table."""
    check_shape(*frame.shape)
    if isinstance(frame, pl.DataFrame):
        header, columns = frame.columns, frame.get_columns()
    else:
        header = [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame]
        columns = [_from_pandas(column) for _, column in frame.items()]
    cells = pl.concat([pl.Series(dtype=pl.String), *map(_as_text, columns)], rechunk=True).fill_null("")
    check_cell(int(cells.str.len_chars().to_numpy().max(initial=0)))
    return Table(name, [label.strip() for label in header], cells, np.arange(1, len(frame) + 1))


def _from_pandas(column: "pd.Series") -> pl.Series:
    if column.dtype.kind in "fiu":
        return pl.from_pandas(column)
    return pl.Series(column.astype("string").to_numpy(object, na_value="").tolist(), dtype=pl.String)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # whole numbers become floats wherever a value is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([_text(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def from_parquet(data: bytes, name: str) -> Table:
    scan = pl.scan_parquet(io.BytesIO(data))
    check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return from_frame(scan.collect(), name)


def from_json_lines(data: bytes, name: str, encoding: str | None) -> Table:
    """One object a line. The first line is row 0, and columns come in the order their keys first appear."""
    keys: dict[str, None] = {}
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)  # numbers keep their digits

    def records() -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(io.BytesIO(as_utf8(data, encoding))):
            if not line.strip():
                continue
            try:
                item = decoder.decode(line.decode())
                keys.update(dict.fromkeys(item.keys()))
            except (ValueError, AttributeError, RecursionError):
                raise AnnotatorError(f"has no JSON object on line {number + 1}") from None
            record = [_text(item.get(key)) for key in keys]
            check_cell(max(map(len, record), default=0))
            yield number, record

    table = assemble(name, [], None, records())
    return Table(name, list(keys), table.cells, table.rows, None)
