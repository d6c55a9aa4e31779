"""One table under review: its annotation, kept in step with the decisions about it."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.chunks import chunk, chunk_count
from annotator.pipeline.task import Constraints, Options, Task
from annotator.semtab.formats import Format
from annotator.server.service import Service
from annotator.server.sources import Source
from annotator.tables.table import Table, Targets

RIVALS = 6
_UNDO_STEPS = 200


@dataclass(frozen=True)
class State:
    """Replaced as a whole, so that the page can go on reading while the table is ranked again."""

    constraints: Constraints  # the decisions that the served graph can honour
    annotation: Annotation
    explained: frozenset[int]  # the chunks whose rivals are at hand

    @property
    def linked(self) -> tuple[int, ...]:
        return _linked(self.annotation)


@dataclass(frozen=True)
class Origin:
    source: Source
    start: Table | Annotation  # an uploaded table, or what a run found
    format: Format  # of its submissions
    has_siblings: bool
    notice: str = ""
    # What a run was made with. Its decisions are where those of the review start from.
    decisions: Constraints = field(default_factory=Constraints)
    types: Mapping[int, str] = field(default_factory=dict)
    min_confidence: float | None = None
    one_class: bool = False


class Review:
    def __init__(self, service: Service, origin: Origin) -> None:
        self.service, self.origin, self.source, self.notice = service, origin, origin.source, origin.notice
        start = origin.start
        self.table = start if isinstance(start, Table) else start.table
        self.history: deque[Constraints] = deque(maxlen=_UNDO_STEPS)
        self._deciding, self._ranking = threading.Lock(), threading.Lock()
        self._chunks = chunk_count(Task(self.table))
        self._link = None if isinstance(start, Table) else _linked(start)
        self._options = Options(origin.min_confidence, RIVALS)
        self._types = self._usable(Constraints(types=origin.types)).types
        stored = self._stored()
        if (constraints := self._usable(stored)) != stored:
            self.notice = "Some decisions do not fit this graph or table. They are kept, but not applied."
        if isinstance(start, Table):
            self.state = self._ranked(constraints)
        else:
            self.state = self._moved(State(self._usable(origin.decisions), start, frozenset()), constraints)

    def decide(self, change: Callable[[Constraints], Constraints]) -> None:
        """Saves at once. Ranking can take seconds, so it is left to `catch_up`."""
        with self._deciding:
            stored = self._stored()
            if (changed := change(stored)) != stored:
                self._store(changed)
                self.history.append(stored)

    def undo(self) -> None:
        with self._deciding:
            if not self.history:
                raise AnnotatorError("there is nothing to undo")
            self._store(self.history[-1])
            self.history.pop()

    def catch_up(self) -> tuple[State, State]:
        """Rank the table around the decisions that are saved by now. Gives the states before and after."""
        with self._ranking:
            before, self.state = self.state, self._moved(self.state, self._usable(self._stored()))
            return before, self.state

    def explained(self, row: int | None = None) -> Annotation:
        """The annotation with the rivals of this row, or of all. A run does not keep them."""
        wanted = set(range(self._chunks)) if row is None else self._chunks_of([row])
        if wanted - self.state.explained:
            with self._ranking:
                state, missing = self.state, wanted - self.state.explained
                rivals = {n: self._annotate_chunk(state.constraints, n, state.linked).rivals for n in missing}
                merged = replace(state.annotation, rivals=self._merged(state.annotation.rivals, rivals))
                self.state = State(state.constraints, merged, state.explained | missing)
        return self.state.annotation

    def _stored(self) -> Constraints:
        return self.source.decisions().get(self.table.name, self.origin.decisions)

    def _store(self, constraints: Constraints) -> None:
        """An empty entry is kept only to say that the run's own decisions were withdrawn."""
        self.source.decide(
            self.table.name, None if constraints == self.origin.decisions == Constraints() else constraints
        )

    def _usable(self, constraints: Constraints) -> Constraints:
        """Decisions may date from another graph, or from another version of a run's table."""
        service, columns = self.service, set(range(self.table.width))
        iris = list(set(filter(None, constraints.cells.values())))
        known = {None, *np.array(iris, object)[service.locate(iris)[1] >= 0]} if iris else {None}
        rows = set(self.table.rows[np.isin(self.table.rows, [row for row, _ in constraints.cells])].tolist())
        return Constraints(
            {
                at: iri
                for at, iri in constraints.cells.items()
                if iri in known and at[0] in rows and at[1] in columns
            },
            {
                c: iri
                for c, iri in constraints.types.items()
                if c in columns and service.term("classes", iri) == iri
            },
            {
                pair: iri
                for pair, iri in constraints.properties.items()
                if columns.issuperset(pair) and (iri is None or service.term("properties", iri) == iri)
            },
            constraints.link and tuple(column for column in constraints.link if column in columns),
        )

    def _moved(self, state: State, constraints: Constraints) -> State:
        """A huge table is annotated in independent chunks, so a cell's decision concerns only its own."""
        if constraints == state.constraints:
            return state
        changed = {at for at, _ in constraints.cells.items() ^ state.constraints.cells.items()}
        touched = self._chunks_of([row for row, _ in changed])
        local = replace(constraints, cells={}) == replace(state.constraints, cells={})
        if not local or len(touched) == self._chunks or not {c for _, c in changed} <= {*state.linked}:
            return self._ranked(constraints)
        # The first chunk speaks for the columns, and so for which of them the others link.
        parts = {n: self._annotate_chunk(constraints, n, state.linked if n else self._link) for n in touched}
        old, first = state.annotation, parts.get(0, state.annotation)
        if _linked(first) != state.linked:
            return self._ranked(constraints)
        cells = self._merged(old.cells, {n: part.cells for n, part in parts.items()})
        rivals = self._merged(old.rivals, {n: part.rivals for n, part in parts.items()})
        return State(
            constraints,
            replace(first, table=self.table, cells=cells, rivals=rivals),
            state.explained | touched,
        )

    def _ranked(self, constraints: Constraints) -> State:
        (annotation,) = self.service.annotate([self._task(constraints, self._link)], self._options)
        return State(constraints, annotation, frozenset(range(self._chunks)))

    def _annotate_chunk(
        self, constraints: Constraints, number: int, link: tuple[int, ...] | None
    ) -> Annotation:
        return self.service.annotate([chunk(self._task(constraints, link), number)], self._options)[0]

    def _task(self, constraints: Constraints, link: tuple[int, ...] | None) -> Task:
        types = self._types
        if constraints.link is not None and constraints.link != self.origin.decisions.link:
            types = {
                c: iri for c, iri in types.items() if c in constraints.link
            }  # a type would link it again
        constraints = replace(
            constraints,
            types={**types, **constraints.types},
            link=link if constraints.link is None else constraints.link,
        )
        start, task = self.origin.start, Task(self.table, constraints=constraints)
        return (
            task if isinstance(start, Table) else replace(task, targets=_targets(start, task.named_columns()))
        )

    def _chunks_of(self, rows: Collection[int]) -> set[int]:
        return set((np.searchsorted(self.table.rows, np.array(rows, np.int64)) % self._chunks).tolist())

    def _merged(self, old: pl.DataFrame, new: Mapping[int, pl.DataFrame]) -> pl.DataFrame:
        """`old` with the rows of some chunks replaced. A header's cells count as the first chunk's."""

        def chunks(frame: pl.DataFrame) -> Ints:
            return np.searchsorted(self.table.rows, frame["row"].to_numpy()) % self._chunks

        parts = [frame.filter(chunks(frame) == number) for number, frame in new.items()]
        kept = old.filter(~np.isin(chunks(old), list(new)))
        return pl.concat([kept, *parts]).sort("column", "row", maintain_order=True)


def _targets(run: Annotation, linked: set[int]) -> Targets | None:
    """If a run answered only some cells, keep to those, and to the columns that have been linked since."""
    table, before = run.table, _linked(run)
    in_header = pl.col("row").eq_missing(table.header_row)
    if run.cells.height == len(before) * table.height and run.cells.filter(in_header).is_empty():
        return None
    kept = run.cells.filter(in_header | pl.col("column").is_in(list(linked))).select("row", "column")
    added = [np.stack([table.rows, np.full(table.height, column)], axis=1) for column in linked - {*before}]
    return Targets(
        np.concatenate([kept.to_numpy(), *added]),
        tuple(run.columns.drop_nulls("type")["column"]),
        tuple(run.relations.select("subject", "object").rows()),
    )


def _linked(annotation: Annotation) -> tuple[int, ...]:
    return tuple(annotation.columns.filter(kind="entity")["column"])
