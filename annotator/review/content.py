"""Finding the columns and rows of a table by what they hold."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from annotator.pipeline.task import Constraints
from annotator.review.kinds import (
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    PropertyDecision,
    TypeDecision,
)
from annotator.tables.table import Table

_EXAMPLES = 12
_LONGEST_EXAMPLE = 100
_NO_NAME = re.compile(r"(?:col(?:umn)?|unnamed:|field|v)?[ _]?\d{0,3}")  # what programs call any column

Row = tuple[str, ...]


def tidy(texts: pl.Series) -> pl.Series:
    """Spacing and Unicode form vary with the program that saved a file. Case may tell names apart."""
    return texts.str.normalize("NFC").str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()


def column_names(header: Sequence[str]) -> dict[str, int]:
    """The columns that their header alone tells apart."""
    found = defaultdict(list)
    for position, title in enumerate(header):
        found[" ".join(title.casefold().replace("_", " ").split())].append(position)
    return {name: at[0] for name, at in found.items() if len(at) == 1 and not _NO_NAME.fullmatch(name)}


def linked_columns(constraints: Constraints) -> list[int]:
    """The engine also links each column that has a decided cell or class."""
    return sorted({*(constraints.link or ()), *constraints.types, *(c for _, c in constraints.cells)})


class Content:
    """A table's texts, as decisions see them. Rows are places, from 0 to the table's height."""

    def __init__(self, table: Table) -> None:
        self.table, self.names = table, column_names(table.header)
        self._columns: dict[int, pl.Series] = {}

    def column(self, position: int) -> pl.Series:
        if position not in self._columns:
            self._columns[position] = tidy(self.table.column(position))
        return self._columns[position]

    @cached_property
    def layout(self) -> Layout:
        examples = []
        for position in range(self.table.width):
            texts = self.column(position).unique(maintain_order=True)
            texts = texts.filter(texts.str.len_chars().is_between(1, _LONGEST_EXAMPLE))
            examples.append(tuple(texts.gather_every(1 + (len(texts) - 1) // _EXAMPLES or 1)))
        return Layout(self.table.name, tuple(self.table.header), tuple(examples))

    def rows(self, places: Sequence[int]) -> list[Row]:
        at = pl.Series(places, dtype=pl.Int64)
        return list(zip(*(self.column(c).gather(at).to_list() for c in range(self.table.width)), strict=True))

    def holding(self, column: int, texts: Collection[str]) -> dict[str, list[int]]:
        """The places of each of these texts that the column has."""
        cells = self.column(column).to_frame("text").with_row_index()
        found = cells.filter(pl.col("text").is_in(list(texts))).group_by("text").agg("index")
        return dict(found.iter_rows())

    def copies(self, column: int, texts: Collection[str]) -> dict[Row, list[int]]:
        """The distinct rows that have one of these texts in the column, and the places of each."""
        places = self.column(column).is_in(list(texts)).arg_true().to_list()
        found = defaultdict(list)
        for place, row in zip(places, self.rows(places), strict=True):
            found[row].append(place)
        return found

    def share_held(self, layout: Layout, old: int, column: int) -> float:
        """How many of the examples of a layout's column this column holds."""
        examples = pl.Series(layout.examples[old] if layout.examples else [], dtype=pl.String)
        return int(examples.is_in(self.column(column).implode()).sum()) / max(len(examples), 1)

    def columns_of(self, layout: Layout) -> dict[int, int]:
        """Where a layout's columns are now: by their headers and, in a version of that table, their texts."""
        found = {
            old: self.names[name] for name, old in column_names(layout.header).items() if name in self.names
        }
        if layout.name != self.table.name and not found:
            return {}
        same_header = layout.header == tuple(self.table.header)
        for old in sorted(set(range(len(layout.header))) - set(found)):
            free = sorted(set(range(self.table.width)) - set(found.values()))
            if same_header and old in free:
                blank = not layout.examples or not layout.examples[old]
                if blank or self.share_held(layout, old, old) >= 0.5:
                    found[old] = old
                    continue
            shares = np.array([self.share_held(layout, old, column) for column in free])
            if len(best := np.flatnonzero(shares >= max(shares.max(initial=0), 0.5))) == 1:
                found[old] = free[best[0]]
        return found

    def cell_decisions(self, column: int, answers: Mapping[int, str | None]) -> Iterator[CellDecision]:
        """The decisions that give these places of a column their answers, and leave the others open."""
        texts = self.column(column).gather(pl.Series(list(answers), dtype=pl.Int64)).unique()
        for row, places in self.copies(column, texts.to_list()).items():
            chosen = defaultdict(list)
            for copy, place in enumerate(places):
                if place in answers:
                    chosen[answers[place]].append(copy)
            for entity, only in chosen.items():
                some = tuple(only) if len(only) < len(places) else ()
                yield CellDecision(self.layout, column, row, entity, len(places), some)

    def decisions(self, constraints: Constraints) -> Iterator[Decision]:
        """Those of the constraints that lie within the table."""
        layout, inside = self.layout, set(range(self.table.width))
        places = {row: place for place, row in enumerate(self.table.rows.tolist())}
        by_column: dict[int, dict[int, str | None]] = defaultdict(dict)
        for (row, column), entity in constraints.cells.items():
            if row in places and column in inside:
                by_column[column][places[row]] = entity
        for column in sorted(by_column):
            yield from self.cell_decisions(column, by_column[column])
        yield from (TypeDecision(layout, c, iri) for c, iri in constraints.types.items() if c in inside)
        for pair, iri in constraints.properties.items():
            if inside.issuperset(pair):
                yield PropertyDecision(layout, *pair, iri)
        if constraints.link is not None:
            yield LinkDecision(
                layout, tuple(column for column in linked_columns(constraints) if column in inside)
            )
