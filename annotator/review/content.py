"""A table as decisions see it, and the decisions that give it certain answers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import TypeVar

import polars as pl

from annotator.pipeline.task import Constraints
from annotator.review.fingerprints import fingerprint
from annotator.review.kinds import (
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    PropertyDecision,
    TypeDecision,
)
from annotator.review.witnesses import Variety, choose_witnesses, variety
from annotator.tables.table import Table

_EXAMPLES = 12
_NO_NAME = re.compile(r"(?:col(?:umn)?|unnamed:|field|v)?[ _]?\d{0,3}")  # what programs call any column

Row = tuple[str, ...]
_Item = TypeVar("_Item")


def tidy(texts: pl.Series) -> pl.Series:
    """Spacing and Unicode form vary with the program that saved a file. Case may tell names apart."""
    return texts.str.normalize("NFC").str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()


def column_names(header: Sequence[str]) -> dict[str, int]:
    """The columns that their header alone tells apart."""
    return _column_names(tuple(header))


@lru_cache(256)
def _column_names(header: tuple[str, ...]) -> dict[str, int]:
    found = defaultdict(list)
    for position, title in enumerate(header):
        found[" ".join(title.casefold().replace("_", " ").split())].append(position)
    return {name: at[0] for name, at in found.items() if len(at) == 1 and not _NO_NAME.fullmatch(name)}


def linked_columns(constraints: Constraints) -> list[int]:
    """The engine also links each column that has a decided cell or class."""
    return sorted({*(constraints.link or ()), *constraints.types, *(c for _, c in constraints.cells)})


class Content:
    """Rows are places, from 0 to the table's height. All is computed once, and only for columns in use."""

    def __init__(self, table: Table) -> None:
        self.table, self.names = table, column_names(table.header)
        self.texts, self.prints, self.known = cache(self._texts), cache(self._prints), cache(self._known)
        self.places, self.variety = cache(self._places), cache(self._variety)
        self.cell_layout, self.row_frame = cache(self._cell_layout), cache(self._row_frame)

    @cached_property
    def _cells(self) -> pl.Series:
        return tidy(self.table.cells)

    def column(self, position: int) -> pl.Series:
        return self._cells.slice(position * self.table.height, self.table.height)

    def _texts(self, column: int) -> list[str]:
        return self.column(column).to_list()

    def _prints(self, column: int) -> list[str]:
        return list(map(cache(fingerprint), self.texts(column)))

    def _known(self, column: int) -> dict[str, str]:
        """The column's distinct fingerprints, each with one of its texts."""
        return dict(zip(self.prints(column), self.texts(column), strict=True))

    def _places(self, column: int) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, text in enumerate(self.texts(column)):
            places[text].append(place)
        return dict(places)

    def _variety(self, column: int) -> Variety:
        return variety(self.table.header[column], self.texts(column), self.prints(column))

    def layout(self, columns: Collection[int]) -> Layout:
        """For decisions about these columns."""
        examples = (
            _spread([each for each in self.known(column) if each]) if column in columns else ()
            for column in range(self.table.width)
        )
        return Layout(self.table.name, tuple(self.table.header), tuple(examples)).about(columns)

    def _cell_layout(self, column: int) -> Layout:
        others = {c: (self.variety(c), self.prints(c)) for c in range(self.table.width) if c != column}
        witnesses, key = choose_witnesses(self.texts(column), others)
        rows = _spread(list(self.pairs(column, witnesses[0]))) if witnesses else ()
        return replace(self.layout({column, *witnesses}), witnesses=witnesses, key=key, rows=rows)

    def pairs(self, column: int, other: int) -> Iterator[tuple[str, str]]:
        return zip(self.prints(column), self.prints(other), strict=True)

    def _row_frame(self, column: int) -> pl.DataFrame:
        """For each place, its `text`, `fingerprints` and `copies`, and the place of the `first` copy."""
        prints = [pl.Series(str(c), self.prints(c), pl.String) for c in self.cell_layout(column).witnesses]
        joined = pl.concat_str(map(pl.lit, prints), separator=" ") if prints else pl.lit("")
        rows = self.column(column).to_frame("text").with_columns(fingerprints=joined).with_row_index("first")
        alike = "text", "fingerprints"
        return rows.with_columns(
            pl.col("first").min().over(alike), copies=pl.len().over(alike).cast(pl.Int64)
        )

    def copies(self, column: int, place: int) -> list[int]:
        """The places of the rows that a decision about this cell cannot tell from its own."""
        first = self.row_frame(column)["first"]
        return (first == first[place]).arg_true().to_list()

    def share_held(self, layout: Layout, old: int, column: int) -> float:
        """How many of the examples of a layout's column this column holds."""
        examples = layout.examples[old] if layout.examples else ()
        return sum(map(self.known(column).__contains__, examples)) / len(examples) if examples else 0

    def columns_of(self, layout: Layout) -> dict[int, int]:
        """Where a layout's columns are now: by their headers, or else by their texts."""
        named = column_names(layout.header)
        found = {old: self.names[name] for name, old in named.items() if name in self.names}
        is_own, width = layout.name == self.table.name, self.table.width
        if not is_own and not found and named and self.names:
            return {}
        left = sorted(set(range(len(layout.header))) - set(found))
        for old in sorted(left, key=lambda old: not (layout.examples and layout.examples[old])):
            free = sorted(set(range(width)) - set(found.values()))
            examples = layout.examples and layout.examples[old]
            if len(layout.header) == width and old in free and layout.header[old] == self.table.header[old]:
                is_like = self.share_held(layout, old, old) >= 0.5 if examples else is_own or bool(found)
                if is_like:
                    found[old] = old
                    continue
            shares = {column: self.share_held(layout, old, column) for column in free} if examples else {}
            if len(best := [c for c in shares if shares[c] >= max(0.5, *shares.values())]) == 1:
                found[old] = best[0]
        return found

    def cell_decisions(
        self, column: int, answers: Mapping[int, str | None], kind: type[CellDecision] = CellDecision
    ) -> Iterator[CellDecision]:
        """The decisions that give these places of a column their answers, and leave the others open."""
        layout, rows = self.cell_layout(column), self.row_frame(column).with_row_index("place")
        firsts = rows["first"].gather(pl.Series(list(answers), dtype=pl.Int64)).implode()
        groups = (
            rows.filter(pl.col("first").is_in(firsts)).group_by("first", maintain_order=True).agg("place")
        )
        for first, places in groups.iter_rows():
            chosen = defaultdict(list)
            for copy, place in enumerate(places):
                if place in answers:
                    chosen[answers[place]].append(copy)
            text, prints = self.texts(column)[first], tuple(self.prints(c)[first] for c in layout.witnesses)
            for entity, only in chosen.items():
                some, line = tuple(only) if len(only) < len(places) else (), self.table.rows[places[only[0]]]
                yield kind(layout, column, text, prints, entity, len(places), some, int(line) + 1)

    def decisions(self, constraints: Constraints) -> Iterator[Decision]:
        """Those of the constraints that lie within the table."""
        inside = set(range(self.table.width))
        places = {row: place for place, row in enumerate(self.table.rows.tolist())}
        by_column: dict[int, dict[int, str | None]] = defaultdict(dict)
        for (row, column), entity in constraints.cells.items():
            if row in places and column in inside:
                by_column[column][places[row]] = entity
        for column in sorted(by_column):
            yield from self.cell_decisions(column, by_column[column])
        for column, iri in constraints.types.items():
            if column in inside:
                yield TypeDecision(self.layout([column]), column, iri)
        for pair, name in constraints.properties.items():
            if inside.issuperset(pair):
                yield PropertyDecision(self.layout(pair), *pair, name)
        if constraints.link is not None:
            linked = tuple(column for column in linked_columns(constraints) if column in inside)
            yield LinkDecision(self.layout(linked), linked)


def _spread(items: Sequence[_Item]) -> tuple[_Item, ...]:
    return tuple(items[:: 1 + (len(items) - 1) // _EXAMPLES or 1])
