"""All the decisions of a file, a run or an upload."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import polars as pl

from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.review.content import Content
from annotator.review.entities import entities_of, portraits_by_id
from annotator.review.fitting import APPLIED, Fitted, Fitter
from annotator.review.kinds import CellDecision, Decision, Layout, Reference, Reopening, TextRule
from annotator.review.shortlist import Shortlist
from annotator.tables.layout import without_header
from annotator.tables.table import Table

_FEW_TABLES = 8  # the decisions of so few are all tried


@dataclass(frozen=True)
class Decisions:
    all: tuple[Decision, ...] = ()  # of two about the same thing, the later one wins
    withdrawn: frozenset[int] = frozenset()  # serials, so that no upload inherits them from another
    # Lines for the user, each with the name of its table: on decisions that are elsewhere and do not fit.
    notes: tuple[tuple[str, str], ...] = ()
    # By table, what could not be converted from format 1. It is never applied, but no save may lose it.
    unconverted: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, constraints: Constraints) -> "Decisions":
        """Decisions that give this table these constraints, wherever its rows move."""
        return cls(tuple(Content(table).decisions(constraints)))

    def __len__(self) -> int:
        return len(self.all)

    def changed(self, removed: Collection[Decision] = (), added: Collection[Decision] = ()) -> "Decisions":
        gone = {*removed, *added}
        kept = (*(each for each in self.all if each not in gone), *dict.fromkeys(added))
        withdrawn = self.withdrawn.union(each.serial for each in removed) - {each.serial for each in added}
        return replace(self, all=kept, withdrawn=withdrawn)

    def recorded(self, graph: Graph) -> "Decisions":
        """Those that do not say what they were made with are taken to mean this graph, as it is now."""
        if not (bare := [each for each in self.all if each.layout.reference == Reference()]):
            return self
        entities = entities_of(graph)
        ids = pl.Series([getattr(each, "entity", None) for each in bare], dtype=pl.String)
        portraits = dict(portraits_by_id(entities.portraits(ids)))

        @cache
        def with_reference(layout: Layout) -> Layout:
            return replace(layout, reference=entities.reference)

        def record(each: Decision) -> Decision:
            if each.layout.reference != Reference():
                return each
            if isinstance(each, CellDecision | TextRule) and each.entity and not each.portrait:
                if each.entity not in portraits and entities.is_list:
                    return each  # if a later list has this id, it is recorded then
                each = replace(each, portrait=portraits.get(each.entity))
            return replace(each, layout=with_reference(each.layout))

        return replace(self, all=tuple(map(record, self.all)))

    def fit(self, table: Table, graph: Graph) -> Fitted:
        fitted = self._fit(table, graph)
        if table.header_in_doubt and self._has_no_header:  # as the engine read it for the review
            headless = self._fit(without_header(table), graph)
            if len(headless.constraints.cells) > len(fitted.constraints.cells):
                return headless
        return fitted

    def _fit(self, table: Table, graph: Graph) -> Fitted:
        content = Content(table)
        numbers = self._shortlist.numbers(content) if self._shortlist else range(len(self.all))
        if not numbers:
            return Fitted(content)
        return Fitter(content, graph).fit({number: self.all[number] for number in numbers})

    @cached_property
    def _shortlist(self) -> Shortlist | None:
        return Shortlist(self.all) if len({each.layout.name for each in self.all}) > _FEW_TABLES else None

    @cached_property
    def _has_no_header(self) -> bool:
        return any(set(each.layout.header) == {""} for each in self.all)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def unfit(self, outcomes: Iterable[tuple[int, str]]) -> list[str]:
        """A line for each decision that applied to no table, given the outcomes of fitting them to all.

        Those of a table that is not there, such as last month's, share one line.
        """
        obstacles: dict[int, str] = {}
        for number, obstacle in outcomes:
            if obstacles.get(number) != APPLIED:
                obstacles[number] = obstacle
        absent = Counter(
            each.layout.name
            for number, each in enumerate(self.all)
            if number not in obstacles and not isinstance(each, TextRule | Reopening)
        )
        return [
            *(
                f"{self.all[number]}: {obstacles[number]}"
                for number in sorted(obstacles)
                if obstacles[number]
            ),
            *(
                f"{name}: the input has no such table, and {count:,} of its decisions fit no other"
                for name, count in absent.items()
            ),
            *(line for _, line in self.remarks),
        ]

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """The notes, and one for each table with unconverted decisions."""
        left = "decisions by row and column number (format 1) are not applied, as no table bears them out"
        return [*self.notes, *((name, f"{name}: {left}") for name in self.unconverted)]
