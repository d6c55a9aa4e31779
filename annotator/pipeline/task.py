"""What the engine is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from annotator.tables.table import Table, Targets


@dataclass(frozen=True)
class Hints:
    """What the user has settled for one table. The rest of the table is ranked around it."""

    cells: Mapping[tuple[int, int], str | None] = field(default_factory=dict)  # row, column: IRI or no match
    types: Mapping[int, str] = field(default_factory=dict)  # column: class IRI
    properties: Mapping[tuple[int, int], str | None] = field(default_factory=dict)  # subject, object column
    link: tuple[int, ...] | None = None  # the columns to link, if not for the engine to find


@dataclass(frozen=True)
class Task:
    table: Table
    targets: Targets | None = None
    hints: Hints = field(default_factory=Hints)
    is_header: bool = False  # the table is another table's header, written as one column

    def named_columns(self) -> set[int]:
        """The columns that are said to hold entities, whatever they look like."""
        named = (
            {column for _, column in self.hints.cells} | set(self.hints.types) | set(self.hints.link or ())
        )
        if self.targets:
            rows, columns = self.targets.cells.T
            named.update(np.flatnonzero(np.bincount(columns[rows != self.table.header_row])).tolist())
        return named & set(range(self.table.width))

    def typed_columns(self) -> list[int]:
        """The columns whose class a benchmark asks for."""
        return (
            [column for column in self.targets.columns if column < self.table.width] if self.targets else []
        )


@dataclass(frozen=True)
class Options:
    min_confidence: float = 0.5  # a link is made when it is more likely right than wrong
    rivals: int = 0  # how many candidates to report for each cell, with their evidence
