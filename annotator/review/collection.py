"""All the decisions of a file, a run or an upload."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from functools import cached_property

from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.review.content import Content
from annotator.review.fitting import APPLIED, Fitted, fit
from annotator.review.kinds import Decision
from annotator.tables.layout import without_header
from annotator.tables.table import Table


@dataclass(frozen=True)
class Decisions:
    all: tuple[Decision, ...] = ()  # of two about the same thing, the later one wins

    @classmethod
    def of(cls, table: Table, constraints: Constraints) -> "Decisions":
        """Decisions that give this table these constraints, wherever its rows move."""
        return cls(tuple(Content(table).decisions(constraints)))

    def __len__(self) -> int:
        return len(self.all)

    def changed(self, removed: Collection[Decision] = (), added: Collection[Decision] = ()) -> "Decisions":
        gone = {*removed, *added}
        return Decisions((*(each for each in self.all if each not in gone), *dict.fromkeys(added)))

    @cached_property
    def digest(self) -> str:
        """Changes whenever their effect might."""
        layouts = {layout: number for number, layout in enumerate({each.layout: 0 for each in self.all})}
        own = [
            (layouts[each.layout], [getattr(each, field.name) for field in fields(each)[2:]])
            for each in self.all
        ]
        return hashlib.sha256(ascii((list(layouts), own)).encode()).hexdigest()[:32]

    def fit(self, table: Table | Content, graph: Graph) -> Fitted:
        if isinstance(table, Content):
            return fit(self.all, table, graph)
        if table.header_in_doubt and any(e.layout.name == table.name and _has_no_header(e) for e in self.all):
            table = without_header(table)  # as the engine read it for the review
        return fit(self.all, Content(table), graph)

    def unfit(self, outcomes: Iterable[tuple[int, str]]) -> list[str]:
        """A line for each decision that applied to no table, given the outcomes of fitting them to all.

        Those of a table that is not there, such as last month's, share one line.
        """
        obstacles: dict[int, str] = {}
        for number, obstacle in outcomes:
            if obstacles.get(number) != APPLIED:
                obstacles[number] = obstacle
        absent = Counter(each.layout.name for number, each in enumerate(self.all) if number not in obstacles)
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
        ]


def _has_no_header(decision: Decision) -> bool:
    return set(decision.layout.header) == {""}
