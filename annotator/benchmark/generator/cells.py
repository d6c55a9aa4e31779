"""Many tables as one frame with a line for each cell, which carries its own answers through every change.

table, row, column  rows count from 1, under the header
header, text        what the file shows
is_subject          the cell names the row's instance
entity              what the cell names, or -1
is_nil              the cell names something invented
property            what leads from the row's instance to this cell, or -1
kind, value         a `ValueKind`, and the graph's number or date
noise               the kinds of noise that bear on the cell, each followed by a space
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, pick
from annotator.benchmark.generator.drawing import FORMULA_STARTS, RawTable
from annotator.graph.index import Index, ValueKind
from annotator.pipeline.candidates.lookup import is_instance
from annotator.tables.table import Table

IS_TARGET = (pl.col("entity") >= 0) | pl.col("is_nil")
PEOPLE, SPECIES = ("person", "human"), ("species",)  # class labels
ROW, COLUMN = ["table", "row"], ["table", "column"]


def as_cells(index: Index, tables: Sequence[RawTable], first_number: int) -> pl.DataFrame:
    table, row, column, type, property, held = np.concatenate(
        [_places(number, table) for number, table in enumerate(tables, first_number)], axis=1
    )
    kind = pick(index.properties.kind, property, ValueKind.ENTITY)
    entity = np.where(kind == ValueKind.ENTITY, held, -1)
    literal = np.where(entity < 0, held, -1)
    value = np.full(len(held), np.nan)
    value[entity < 0] = index.literals.value[held[entity < 0]]
    header = index.properties.label.take(property).fill_null(index.classes.label.take(type))
    text = index.entities.label.take(entity).fill_null(index.literals.text.take(literal))
    places = {"table": table, "row": row + 1, "column": column}
    answers = {"is_subject": column == 0, "entity": entity, "property": property}
    return (
        pl.DataFrame({**places, **answers, "header": header, "text": text, "kind": kind, "value": value})
        .with_columns(pl.col("header", "text").str.replace_all(r"\s+", " ").str.strip_chars())
        .with_columns(
            pl.col("header").str.strip_chars_start(FORMULA_STARTS),
            text=_plainly_written(),
            is_nil=False,
            noise=pl.lit(""),
        )
    )


def _places(number: int, table: RawTable) -> Ints:
    column, row = np.indices(table.values.T.shape).reshape(2, -1)
    property = np.append(-1, table.properties)[column]
    return np.stack(np.broadcast_arrays(number, row, column, table.type, property, table.values[row, column]))


def _plainly_written() -> pl.Expr:
    """Numbers and dates without the marks of RDF."""
    text, kind = pl.col("text"), pl.col("kind")
    return (
        pl.when(kind == ValueKind.NUMBER)
        .then(
            pl.when(text.str.contains("[eE]"))
            .then(pl.col("value").cast(pl.String))
            .otherwise(text)
            .str.replace_all(r"^\+|\.0+$", "")
        )
        .when(kind == ValueKind.DATE)
        .then(text.str.replace_all(r"^\+|(-00)*T00:00:00Z?$", ""))
        .otherwise(text)
    )


def tagged(kind: str, where: pl.Expr) -> pl.Expr:
    return pl.when(where).then(pl.col("noise") + f"{kind} ").otherwise("noise").alias("noise")


def renumbered(cells: pl.DataFrame) -> pl.DataFrame:
    """Close the gaps that dropped rows and columns leave, and order the cells column by column."""
    row, column = (pl.col(name).rank("dense").over("table").cast(pl.Int64) for name in ("row", "column"))
    return cells.with_columns(row, column - 1).sort("table", "column", "row")


def names_one_of(index: Index, cells: pl.DataFrame, class_labels: Sequence[str]) -> Bools:
    """Which cells name an instance of a class with such a label."""
    labels = index.classes.label.take(np.arange(len(index.classes.label))).str.to_lowercase()
    entity = cells["entity"].to_numpy()
    named, found = entity >= 0, np.zeros(len(entity), bool)
    for kind in labels.is_in(list(class_labels)).arg_true():
        found[named] |= is_instance(index, entity[named], np.full(named.sum(), kind))
    return found


def as_tables(cells: pl.DataFrame) -> Iterator[tuple[Table, pl.DataFrame]]:
    """Each table of a renumbered frame, with its own part of the frame."""
    for part in cells.partition_by("table", maintain_order=True):
        height = part["row"][-1]
        header = part["header"].gather_every(height).to_list()
        yield Table(str(part["table"][0]), header, part["text"], np.arange(1, height + 1)), part
