"""What the engine is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.pipeline.features.feature import CandidateGenerator, Feature
from annotator.pipeline.settings import SETTINGS
from annotator.tables.table import Table, Targets


@dataclass(frozen=True)
class Constraints:
    """What the user has settled for one table. The rest of the table is ranked around it."""

    cells: Mapping[tuple[int, int], str | None] = field(default_factory=dict)  # row, column: IRI or no match
    types: Mapping[int, str] = field(default_factory=dict)  # column: class IRI
    properties: Mapping[tuple[int, int], str | None] = field(default_factory=dict)  # subject, object column
    link: tuple[int, ...] | None = None  # the columns to link, if not for the engine to find
    required: tuple[int, ...] = ()  # columns with which a linked entity must agree


@dataclass(frozen=True)
class Task:
    table: Table
    targets: Targets | None = None
    constraints: Constraints = field(default_factory=Constraints)
    is_header: bool = False  # the table is another table's header, written as one column
    is_reference: bool = False  # its rows are the entities, by their numbers; each seeks its duplicates
    only_cells: bool = False  # a later chunk; the first has given the classes and relations
    singled_out: Ints | None = field(default=None, compare=False)  # rows kept for being doubtful, not by lot
    opinions: pl.DataFrame | None = field(default=None, compare=False)  # as in `Annotation.judged`

    def named_columns(self) -> set[int]:
        """The columns that are said to hold entities, whatever they look like."""
        named = (
            {column for _, column in self.constraints.cells}
            | set(self.constraints.types)
            | set(self.constraints.link or ())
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
    min_confidence: float | None = None  # for links, classes and relations; by default each has its own
    rivals: int = 0  # how many candidates to report for each cell, with their evidence
    model: Path | None = None  # a trained model, in place of the shipped one
    encoder: str | None = None  # a sentence encoder's name or folder
    features: tuple[Feature, ...] = ()  # the user's own, for a model that was trained with them
    generators: tuple[CandidateGenerator, ...] = ()  # the user's own sources of candidates

    def threshold(self, default: float = SETTINGS.usual_link) -> float:
        """The least confidence of an answer."""
        return default if self.min_confidence is None else self.min_confidence
