"""Why a cell got its answer, in words."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.judge.opinions import sentence

RIVALS_SHOWN = 5
_ANSWER = ("entity", "label", "confidence")


def explain(annotation: Annotation, row: int, column: int) -> str:
    """The annotation must have been made with `Options.rivals`."""
    return "\n".join(_lines(annotation, row, column))


def _lines(annotation: Annotation, row: int, column: int) -> Iterator[str]:
    table, here = annotation.table, (pl.col("row") == row) & (pl.col("column") == column)
    if (cells := annotation.cells.filter(here)).is_empty():
        raise AnnotatorError(f"{table.name}: {_why_no_cell(annotation, row, column)}")
    cell, rivals = cells.row(0, named=True), annotation.rivals.filter(here).sort("rank")
    yield f"Row {row}, column {_title(annotation, column)}: {cell['text']!r}"
    if cell["entity"]:
        yield f"Linked to {cell['label']} <{cell['entity']}>, with confidence {cell['confidence']:.0%}."
    elif (items := annotation.listed.filter(here)).height:
        yield "It lists several entities:"
        for text, entity, label, confidence in items.select("text", *_ANSWER).iter_rows():
            yield f"   {text!r} is linked to {label} <{entity}>, with confidence {confidence:.0%}."
    elif (terms := annotation.broader.filter(here)).height:
        entity, label, confidence = terms.select(_ANSWER).row(0)
        yield f"Not linked: {label} <{entity}> is only a broader term, with confidence {confidence:.0%}."
    elif rivals.is_empty():
        yield "Not linked: nothing in the graph fits this cell."
    else:
        best, none = f"{rivals['confidence'][0]:.0%}", f"{cell['confidence']:.0%}"
        yield f"Not linked: the best candidate has only {best}, and the chance that none is meant is {none}."
    yield from map(sentence, annotation.judged.filter(here).iter_rows(named=True))
    yield from _context(annotation, column)
    for rival in rivals.iter_rows(named=True):
        yield from _rival(rival)


def _context(annotation: Annotation, column: int) -> Iterator[str]:
    for label in annotation.columns.filter(column=column).drop_nulls("type")["label"]:
        yield f"The column's type is {label!r}."
    for subject, other, label in annotation.relations.select("subject", "object", "label").iter_rows():
        if column in (subject, other):
            start, end = _title(annotation, subject), _title(annotation, other)
            yield f"Column {end} gives the {label!r} of column {start}."
    for opinion in annotation.judged.filter(pl.col("row").is_null(), column=column).iter_rows(named=True):
        yield f"On the column's {opinion['about']}: {sentence(opinion)}"


def _rival(rival: dict[str, Any]) -> Iterator[str]:
    description = f" ({rival['description']})" if rival["description"] else ""
    yield ""
    yield f"{rival['rank']}. {rival['label']}{description}: {rival['confidence']:.0%}"
    yield f"   {rival['entity']}"
    yield from (f"   - {sentence}" for sentence in rival["evidence"] or ())


def _title(annotation: Annotation, column: int) -> str:
    header = annotation.table.header[column]
    return f"{column} ({header})" if header else str(column)


def _why_no_cell(annotation: Annotation, row: int, column: int) -> str:
    rows = annotation.table.rows
    if row not in rows:
        return f"has no data in row {row}" + (f"; its rows are {rows[0]} to {rows[-1]}" if len(rows) else "")
    kind = annotation.columns.filter(column=column)["kind"].item()
    if kind == "entity":
        return f"row {row} of column {_title(annotation, column)} is not a target"
    return f"column {_title(annotation, column)} is not linked, as its kind is {kind!r}"
