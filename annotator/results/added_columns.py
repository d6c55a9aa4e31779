"""The columns that are added to a table: id, name, confidence and facts for each linked column."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.arrays import Floats
from annotator.pipeline.annotation import Annotation
from annotator.results.facts import Facts

LIST_SEPARATOR = " | "  # no IRI holds either character
CONFIDENCE = 2  # its place among the added columns
HUNDREDTHS = [f"{number / 100:g}" for number in range(101)]
_FIELDS = ("row", "entity", "label", "confidence")
_Answer = tuple[int, str, str, str]


class Added(NamedTuple):
    names: list[str]
    cells: dict[int, tuple[str, ...]]  # by row number, for the rows that have any


def cells_by_column(annotation: Annotation) -> Iterator[tuple[int, pl.DataFrame]]:
    columns, starts, counts = np.unique(
        annotation.cells["column"].to_numpy(), return_index=True, return_counts=True
    )
    for column, start, count in zip(columns.tolist(), starts.tolist(), counts.tolist(), strict=True):
        yield column, annotation.cells.slice(start, count)


def in_hundredths(confidence: Floats) -> pl.Series:
    return pl.Series(HUNDREDTHS).gather(np.rint(confidence * 100).astype(np.int64))


def link_frames(annotation: Annotation) -> dict[int, pl.DataFrame]:
    """What `added_columns` gives a cell with one link or none, for all rows at once."""
    frames = {}
    for column, cells in cells_by_column(annotation):
        confidence = in_hundredths(cells["confidence"].fill_null(0).to_numpy()).set(
            cells["entity"].is_null(), None
        )
        frame = cells.select("row", "entity", "label", confidence=confidence)
        frames[column] = (
            frame.with_columns(broader=pl.lit("")) if column in annotation.broader["column"] else frame
        )
    return frames


def added_columns(annotation: Annotation, facts: Facts | None = None) -> dict[int, Added]:
    """By the position of the linked column.

    Lists, not Polars expressions: these would cost a small table many times what its cells do.
    """
    taken = {name.casefold() for name in annotation.table.header}
    added = {}
    for column, cells in cells_by_column(annotation):
        names, values = _beside(
            cells,
            _of(annotation.listed, column),
            _of(annotation.broader, column),
            Facts() if facts is None else facts,
        )
        if annotation.judged.height and (said := _said(annotation, column)):
            blank = ("",) * len(names)
            values = {
                row: (*values.get(row, blank), said.get(row, "")) for row in values.keys() | said.keys()
            }
            names.append("language model")
        title = annotation.table.header[column] or f"column {column}"
        added[column] = Added([unique_header(f"{title} {name}", taken) for name in names], values)
    return added


def unique_header(name: str, taken: set[str]) -> str:
    unique, copy = name, 1
    while unique.casefold() in taken:
        copy += 1
        unique = f"{name} {copy}"
    taken.add(unique.casefold())
    return unique


def _said(annotation: Annotation, column: int) -> dict[int, str]:
    own = annotation.judged.filter(about="cell", column=column).select("row", "said", "trust").rows()
    return {row: said if trust else f"{said} (not trusted)" for row, said, trust in own}


def _of(cells: pl.DataFrame, column: int) -> list[_Answer]:
    return _answers(cells.filter(column=column)) if cells.height else []


def _answers(cells: pl.DataFrame) -> list[_Answer]:
    answers = zip(*(cells.get_column(name).to_list() for name in _FIELDS), strict=True)
    return [
        (row, iri, label or "", HUNDREDTHS[round(sure * 100)]) for row, iri, label, sure in answers if iri
    ]


def _beside(
    cells: pl.DataFrame,
    listed: list[_Answer],
    broader: list[_Answer],
    facts: Facts,
) -> Added:
    links = _answers(cells)
    known = {
        name: values for name, values in facts.items() if any(link[1] in values for link in links + listed)
    }

    def shown(link: _Answer) -> tuple[str, ...]:
        return link[1:] + tuple(values.get(link[1], "") for values in known.values()) if known else link[1:]

    names = [*facts.link_titles, "confidence", *known]
    rows = {link[0]: shown(link) for link in links}
    items = defaultdict(list)
    for link in listed:
        items[link[0]].append(shown(link))
    for row, each in items.items():
        rows[row] = tuple(
            LIST_SEPARATOR.join(parts) if any(parts) else "" for parts in zip(*each, strict=True)
        )
    if broader:
        terms = {row: f"{label} ({iri})" for row, iri, label, _ in broader}
        blank = ("",) * len(names)
        rows = {row: (*rows.get(row, blank), terms.get(row, "")) for row in rows.keys() | terms.keys()}
        names.append("broader term (no link)")
    return Added(names, rows)
