"""Telling table,col,row from table,row,col by what the files beside a CEA file show."""

import csv
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from annotator.semtab.formats import Format

UNORDERED_KEYS = ["table", "first", "second"]
_TABLES_TRIED = 30
_MARGIN = 2  # the rejected order must have this many times the misfits, since gold has faults of its own


def shown_order(
    cells: pl.DataFrame, tables: Mapping[str, str | Path], columns: pl.DataFrame | None
) -> Format | None:
    """The order under which `cells` lie within the tables or else in the CTA `columns`, if only one does."""
    order = None
    if tables:
        shaped = cells.join(_shapes(cells, tables), on="table")
        order = _clear_winner(
            shaped.filter((pl.col(column) >= pl.col("width")) | (pl.col(row) >= pl.col("height"))).height
            for column, row in (("first", "second"), ("second", "first"))
        )
    if order is None and columns is not None:
        typed = cells.join(columns, on="table", how="semi")
        order = _clear_winner(
            typed.join(columns, left_on=["table", column], right_on=["table", "column"], how="anti").height
            for column in ("first", "second")
        )
    return order


def _clear_winner(misfits: Iterable[int]) -> Format | None:
    column_first, row_first = misfits
    if row_first > _MARGIN * column_first:
        return Format.semtab2019
    return Format.semtab2020 if column_first > _MARGIN * row_first else None


def _shapes(cells: pl.DataFrame, tables: Mapping[str, str | Path]) -> pl.DataFrame:
    shapes = []
    names = [name for name in cells["table"].unique(maintain_order=True) if name in tables]
    for name in names[:_TABLES_TRIED]:
        if (path := Path(tables[name])).suffix.lower() == ".csv" and path.is_file():
            with path.open(encoding="utf-8", errors="replace", newline="") as file, suppress(csv.Error):
                widths = [len(row) for row in csv.reader(file)]
                shapes.append((name, len(widths), max(widths, default=0)))
    return pl.DataFrame(shapes, {"table": pl.String, "height": pl.Int64, "width": pl.Int64}, orient="row")
