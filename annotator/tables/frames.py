"""DataFrames, Parquet and JSON to tables. Their columns are named, so there is no header to find."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables.encoding import as_utf8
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
    integers = tuple(at for at, column in enumerate(columns) if _is_whole(column))
    labels = [label.strip() for label in header]
    return Table(name, labels, cells, np.arange(1, len(frame) + 1), integer_columns=integers)


def _is_whole(column: pl.Series) -> bool:
    if column.dtype.is_float():
        return bool((column.fill_nan(None) % 1 == 0).all())
    return column.dtype.is_integer()


def _from_pandas(column: "pd.Series") -> pl.Series:
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(getattr(column.dtype, "numpy_dtype", None), na_value=np.nan))
    if column.dtype.kind in "iu" and isinstance(column.dtype, np.dtype):
        return pl.Series(column.to_numpy())
    if column.dtype.kind in "iu":
        return _from_pandas(column.astype("string")).cast(pl.Int128, strict=False)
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


def from_json(data: bytes, name: str, encoding: str | None) -> Table:
    """An array of objects, an object that holds one such array, or an object on each line.

    The first item or line is row 0, and columns come in the order their keys first appear.
    """
    text = as_utf8(data, encoding)
    keys: dict[str, None] = {}

    def records(items: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[tuple[int, list[str]]]:
        given = 0
        for height, (number, item) in enumerate(items):
            keys.update(dict.fromkeys(item))
            given += len(item)
            check_shape(height, len(keys), given)
            record = [_text(item.get(key)) for key in keys]
            check_cell(max(map(len, record), default=0))
            yield number, record

    table = assemble(name, [], None, records(_json_items(text.content)))
    return Table(name, list(keys), table.cells, table.rows, None, notes=text.notes)


def _json_items(content: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)  # numbers keep their digits
    first, _, rest = content.lstrip().partition(b"\n")
    if rest.strip() and first.startswith(b"{") and first.rstrip().endswith(b"}"):
        for number, line in enumerate(io.BytesIO(content)):
            try:
                if line.strip():
                    yield number, {**decoder.decode(line.decode())}
            except (ValueError, TypeError, RecursionError):
                raise AnnotatorError(f"has no JSON object on line {number + 1}") from None
        return
    try:
        document = decoder.decode(content.decode())
    except (ValueError, RecursionError) as error:
        raise AnnotatorError(f"is no valid JSON ({error})") from None
    yield from enumerate(_json_rows(document))


def _json_rows(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        arrays = [each for each in document.values() if isinstance(each, list) and each]
        arrays = [each for each in arrays if isinstance(each[0], dict)]
        if len(arrays) > 1:
            raise AnnotatorError("is a JSON document with several arrays of objects; save one of them")
        document = arrays[0] if arrays else [document]
    if all(isinstance(item, dict) for item in document):
        return list(map(_flattened, document))
    if all(isinstance(item, list) for item in document):  # the first array names the columns
        names = [_text(name) for name in document[0]]
        if len(set(names)) < max(map(len, document)):
            raise AnnotatorError("is a JSON array of arrays, whose first does not name each column")
        return [dict(zip(names, item, strict=False)) for item in document[1:]]
    return [{"value": item} for item in document]


def _flattened(item: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in item.items():
        nested = isinstance(value, dict) and value
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
