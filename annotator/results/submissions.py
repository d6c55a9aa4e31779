"""SemTab's three submission files, for one table or a whole batch at once."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.semtab.formats import KEYS, Format
from annotator.tables.table import Targets


class SubmissionText(NamedTuple):
    text: bytes
    offsets: list[int]  # where each table's lines start, and where the last one's end


def submissions(
    annotations: Sequence[Annotation],
    format: Format,
    targets: Sequence[Targets] | None = None,
    *,
    nil: bool = False,
    one_class: bool = False,
) -> dict[str, SubmissionText]:
    """The CSV of "cea", "cta" and "cpa". With `nil`, a cell without a link is answered NIL.

    Without targets, a cell that lists several entities has a line for each.
    With `one_class`, a column gets its one class even where the format takes a set.
    """
    cells = stack([each.cells for each in annotations])
    columns = stack([each.columns for each in annotations])
    relations = stack([each.relations for each in annotations])
    if targets is not None:  # the 2020 rules count an answer to any other column as wrong
        asked = [(number, column) for number, each in enumerate(targets) for column in each.columns]
        keys = pl.DataFrame(asked, {"table": pl.Int64, "column": pl.Int64}, orient="row")
        columns = columns.join(keys, on=keys.columns, how="semi", maintain_order="left")
    elif any(each.listed.height for each in annotations):  # a benchmark takes only one answer for a cell
        items = stack([each.listed for each in annotations]).drop_nulls("entity")
        items = items.unique([*KEYS["cea"], "entity"], maintain_order=True)
        cells = pl.concat([cells.join(items, on=KEYS["cea"], how="anti"), items], how="diagonal")
        cells = cells.sort("table", "column", "row", maintain_order=True)
    as_set = format == Format.semtab2019 and not one_class
    answers = {
        "cea": (cells, cells["entity"].fill_null("NIL") if nil else cells["entity"]),
        "cta": (columns, columns["types"].list.join(" ") if as_set else columns["type"]),
        "cpa": (relations, relations["property"]),
    }
    names = [each.table.name for each in annotations]
    return {task: _submission(*answers[task], format.keys(task), names) for task in KEYS}


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The frames of several tables as one, with each table's number as `table`."""
    numbers = np.repeat(np.arange(len(frames)), [frame.height for frame in frames])
    return pl.concat(frames, rechunk=len(frames) > 1).with_columns(table=numbers)


def _submission(frame: pl.DataFrame, answers: pl.Series, keys: list[str], names: list[str]) -> SubmissionText:
    lines = frame.select(*keys, answer=answers).filter(pl.col("answer") != "")
    numbers = lines["table"].to_numpy()
    lines.with_columns(table=pl.Series(names).gather(numbers)).write_csv(
        out := io.BytesIO(), include_header=False
    )
    text = out.getvalue()
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
    counts = np.bincount(numbers, minlength=len(names)) * [1 + name.count("\n") for name in names]
    return SubmissionText(text, line_starts[np.append(0, np.cumsum(counts))].tolist())
