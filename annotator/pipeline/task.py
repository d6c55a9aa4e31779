"""What the engine is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Options:
    min_confidence: float = 0.45  # F1 is best when links are kept down to about half its value
    rivals: int = 0  # how many candidates to report for each cell, with their evidence
