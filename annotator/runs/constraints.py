"""From what the user says of columns, and what targets ask, to a task that fits its table."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from annotator.arrays import locate
from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints, Options
from annotator.results.facts import find_terms
from annotator.tables.table import Table, Targets

Column: TypeAlias = int | str  # a number or a header


def engine_options(
    min_confidence: float | None,
    rivals: int = 0,
    model: str | Path | None = None,
    encoder: str | Path | None = None,
) -> Options:
    """Paths become absolute, since a cluster's workers have another working folder."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise AnnotatorError(f"the least confidence must be from 0 to 1, not {min_confidence}")
    if model is not None and not Path(model).expanduser().is_file():
        raise AnnotatorError(f"{model}: no such model file")
    if encoder and Path(encoder).expanduser().is_dir():
        encoder = Path(encoder).expanduser().absolute()
    return Options(
        min_confidence=min_confidence,
        rivals=rivals,
        model=None if model is None else Path(model).expanduser().absolute(),
        encoder=str(encoder) if encoder else None,
    )


def find_column(table: Table, column: Column) -> int | None:
    """A header, in any letter case if none is exact; else a number from 0."""
    if isinstance(column, str):
        for spelling in (str, str.casefold):
            found = [at for at, name in enumerate(table.header) if spelling(name) == spelling(column.strip())]
            if len(found) > 1:
                raise AnnotatorError(f"{table.name}: several columns are called {column!r}; give a number")
            if found:
                return found[0]
        if not column.strip().isdecimal():
            return None
    return int(column) if 0 <= int(column) < table.width else None


def require_column(table: Table, column: Column) -> int:
    if (position := find_column(table, column)) is None:
        raise AnnotatorError(f"{table.name}: has no column {column!r}")
    return position


def find_class(graph: Graph, name: str) -> str:
    """The IRI of a class given by IRI or label. A remote graph's classes cannot be listed."""
    if graph.whole is None:
        if "://" not in name:
            raise AnnotatorError(f"give the class {name!r} as an IRI, since the graph is remote")
        return name
    classes = graph.whole.classes
    found = find_terms(classes, name)
    if name in classes.iri.take(found):
        return name
    iris = classes.iri.take(found if classes.general[found].all() else found[~classes.general[found]])
    if iris.is_empty():
        raise AnnotatorError(f"the graph has no class {name!r}; give its IRI or its label")
    if len(iris) > 1:
        raise AnnotatorError(f"several classes are called {name!r}; give one of {', '.join(iris.head(5))}")
    return iris.item()


@dataclass(frozen=True)
class ColumnConstraints:
    """They hold for each table that has such a column."""

    types: Mapping[Column, str] = field(default_factory=dict)  # to a class's IRI
    link: Sequence[Column] = ()
    require: Sequence[Column] = ()

    @property
    def columns(self) -> list[Column]:
        return [*self.types, *self.link, *self.require]

    def within_linked(self, table: Table, decided: Constraints) -> Constraints:
        """Without the cells outside the columns to link: a rule for a text would link its column again."""
        linked = {find_column(table, column) for column in self.link} - {None}
        if not linked or decided.link is not None:
            return decided
        return dataclasses.replace(
            decided, cells={at: iri for at, iri in decided.cells.items() if at[1] in linked}
        )

    def apply(self, table: Table, constraints: Constraints) -> Constraints:
        """Add them to the decisions made for this table alone, which win."""
        if not self.columns:
            return constraints
        places = {column: at for column in self.columns if (at := find_column(table, column)) is not None}
        types = {places[column]: iri for column, iri in self.types.items() if column in places}
        link = tuple(sorted({places[column] for column in self.link if column in places})) or None
        required = {places[column] for column in self.require if column in places}
        return dataclasses.replace(
            constraints,
            types={**types, **constraints.types},
            link=link if constraints.link is None else constraints.link,
            required=tuple(sorted({*required, *constraints.required})),
        )


def targets_within(table: Table, targets: Targets) -> tuple[Targets, str | None]:
    """The targets that lie in the table, and a line about the others, if there are any."""
    rows, columns = targets.cells.T
    inside = ((locate(table.rows, rows) >= 0) | (rows == table.header_row)) & (columns < table.width)
    outside = [
        *(f"row {row} of column {column}" for row, column in targets.cells[~inside][:1].tolist()),
        *(f"column {column}" for column in targets.columns if column >= table.width),
        *(f"columns {pair[0]} and {pair[1]}" for pair in targets.pairs if max(pair) >= table.width),
    ]
    if not outside:
        return targets, None
    count = len(outside) + max(0, int((~inside).sum()) - 1)
    kept = Targets(
        targets.cells[inside],
        tuple(column for column in targets.columns if column < table.width),
        tuple(pair for pair in targets.pairs if max(pair) < table.width),
    )
    others = f", and so do {count - 1:,} more" if count > 1 else ""
    swapped = len(rows) and rows.max() < table.width and columns.max() <= table.height and not inside.all()
    advice = "; if rows and columns are swapped, choose the other --format" if swapped else ""
    shape = f"{table.height:,} rows and {table.width:,} columns"
    return kept, f"the target at {outside[0]} lies outside the table's {shape}{others}{advice}"
