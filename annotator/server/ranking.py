"""A table's annotation, kept in step with its constraints at a cost that does not grow with the table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from annotator.arrays import Ints, locate, pack
from annotator.pipeline.annotation import RIVALS, Annotation
from annotator.pipeline.cascade.links import may_settle
from annotator.pipeline.chunks import chunk, chunk_count, chunks_of, within
from annotator.pipeline.task import Constraints, Options, Task
from annotator.server.service import Service
from annotator.tables.table import Table, Targets

AT = ["row", "column"]
_BY_CELL = ("cells", "rivals", "listed", "broader")
_SMALL = 2_000  # cells; such a table is ranked again as a whole
_AFFECTED_ROWS, _CONTEXT_ROWS = 25, 50
_NOTICEABLE = 0.02  # a change in confidence

Cell = tuple[int, int]


@dataclass(frozen=True)
class State:
    """Replaced as a whole, so that the page can go on reading while the table is ranked again."""

    constraints: Constraints
    annotation: Annotation
    explained: frozenset[int]  # the chunks whose rivals are at hand
    # If only the surroundings of the latest decisions were ranked: the last exact state, and newer rivals.
    exact: "State | None" = None
    recent: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=RIVALS))

    @property
    def linked(self) -> tuple[int, ...]:
        return linked_columns(self.annotation)

    def rivals(self, row: int, column: int) -> pl.DataFrame:
        recent = self.recent.filter(row=row, column=column)
        return recent if recent.height else self.annotation.rivals.filter(row=row, column=column)


class Ranker:
    def __init__(
        self, service: Service, start: Table | Annotation, options: Options, standing: Constraints
    ) -> None:
        """`start` is an upload, or what a run found under the `standing` constraints of its options."""
        self._service, self._start, self._options, self._standing = service, start, options, standing
        self.table = start if isinstance(start, Table) else start.table
        self._opinions = None if isinstance(start, Table) else start.judged
        self._asked: dict[tuple[int, ...] | None, pl.DataFrame] = {}  # opinions, by the columns to link
        self._chunks = chunk_count(Task(self.table))
        self._spread = self.table.rows[:: max(self.table.height // _CONTEXT_ROWS, 1)]

    def rank(self, constraints: Constraints) -> State:
        """A language model is asked once about an upload. Its answers, like a run's, are weighed anew."""
        if self._service.poller and isinstance(self._start, Table):
            if constraints.link not in self._asked:
                task = replace(self._task(constraints), opinions=None)
                (judged,) = self._service.annotate_and_judge([task], self._options)
                self._asked[constraints.link] = judged.judged
            self._opinions = self._asked[constraints.link]
        (annotation,) = self._service.annotate([self._task(constraints)], self._options)
        return State(constraints, annotation, frozenset(range(self._chunks)))

    def follow(self, state: State, constraints: Constraints) -> State:
        """In a large table, a cell's decision moves only its row and other rows with its text."""
        if constraints == state.constraints:
            return state
        if len(self.table.cells) > _SMALL and constraints != (state.exact or state).constraints:
            for base in filter(None, (state, state.exact)):
                withdrawn = base.constraints.cells.keys() - constraints.cells.keys()
                if len(withdrawn) <= _AFFECTED_ROWS and (changed := _changed_cells(base, constraints)):
                    return self._patched(base, constraints, sorted(withdrawn) + sorted(changed - withdrawn))
        return self.settle(state, constraints)

    def settle(self, state: State, constraints: Constraints) -> State:
        """Just what `annotate` gives. Chunks are independent, so only those with a new decision are done."""
        state = state.exact or state
        if constraints == state.constraints:
            return state
        touched = self._chunks_of([row for row, _ in _changed_cells(state, constraints)])
        spans_chunks = state.annotation.listed.height or may_settle(
            self._task(constraints), self._service.graph.whole, self._options
        )
        if len(touched) in (0, self._chunks) or spans_chunks:
            return self.rank(constraints)
        # The first chunk speaks for the columns, and so for which of them the others link.
        parts = {n: self._annotate_chunk(constraints, n, state.linked if n else None) for n in touched}
        first = parts.get(0, state.annotation)
        if linked_columns(first) != state.linked:
            return self.rank(constraints)
        frames = {name: self._merged(state.annotation, parts, name) for name in _BY_CELL}
        return State(
            constraints,
            replace(first, table=self.table, findings=first.findings, **frames),
            state.explained | touched,
        )

    def lacks_rivals(self, state: State, row: int | None) -> set[int]:
        """The chunks to explain for this row, or for all. A run does not keep rivals."""
        return (set(range(self._chunks)) if row is None else self._chunks_of([row])) - state.explained

    def explain(self, state: State, row: int | None) -> State:
        if not (missing := self.lacks_rivals(state, row)):
            return state
        exact = state.exact or state
        parts = {n: self._annotate_chunk(exact.constraints, n, exact.linked) for n in missing}
        rivals = self._merged(exact.annotation, parts, "rivals")

        def with_rivals(old: State) -> State:
            annotation = replace(old.annotation, rivals=rivals)
            return replace(old, annotation=annotation, explained=old.explained | missing)

        return replace(with_rivals(state), exact=state.exact and with_rivals(exact))

    def open_rivals(self, state: State, row: int, column: int) -> pl.DataFrame:
        """The candidates that a decided cell would have without its decision."""
        cells = {at: iri for at, iri in state.constraints.cells.items() if at != (row, column)}
        task = self._task(replace(state.constraints, cells=cells), state.linked)
        (found,) = self._service.annotate([_within(task, np.union1d([row], self._spread))], self._options)
        return found.rivals.filter(row=row, column=column)

    def _patched(self, state: State, constraints: Constraints, changed: list[Cell]) -> State:
        """Some rows are ranked with the decisions and without. Only what differs between the two is taken."""
        rows = self._affected(changed)
        tasks = [
            _within(self._task(each, state.linked), np.union1d(rows, self._spread))
            for each in (state.constraints, constraints)
        ]
        before, after = self._service.annotate(tasks, self._options)
        own = pl.DataFrame(changed, dict.fromkeys(AT, pl.Int64), orient="row").with_columns(own=True)
        both = after.cells.filter(pl.col("row").is_in(rows.tolist())).join(before.cells, on=AT, how="left")
        moved = both.join(own, on=AT, how="left").filter(
            pl.col("own")
            | pl.col("entity").ne_missing(pl.col("entity_right"))
            | ((pl.col("confidence") - pl.col("confidence_right")).abs() > _NOTICEABLE)
        )
        settled = self._settled(own.join(moved, on=AT, how="anti"), constraints)
        answers = pl.concat([moved.select(settled.columns), settled])

        def renewed(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
            parts = [old.join(answers, on=AT, how="anti"), new.join(moved, on=AT, how="semi")]
            return pl.concat(parts).sort("column", "row", maintain_order=True)

        old = state.annotation
        annotation = replace(
            old,
            cells=_overwritten(old.cells, answers),
            listed=renewed(old.listed, after.listed),
            broader=renewed(old.broader, after.broader),
        )
        recent = renewed(state.recent, after.rivals)
        return State(constraints, annotation, state.explained, state.exact or state, recent)

    def _affected(self, changed: list[Cell]) -> Ints:
        table, first = self.table, changed[:_AFFECTED_ROWS]
        rows = [row for row, _ in first]
        for column in {column for _, column in first}:
            places = np.searchsorted(table.rows, [row for row, at in first if at == column])
            texts = table.column(column)
            rows += table.rows[texts.is_in(texts.gather(places).implode()).to_numpy()][
                :_AFFECTED_ROWS
            ].tolist()
        return np.array(list(dict.fromkeys(rows))[:_AFFECTED_ROWS])

    def _settled(self, cells: pl.DataFrame, constraints: Constraints) -> pl.DataFrame:
        """The answers of decided cells, which need no ranking."""
        entities = pl.Series([constraints.cells.get(at) for at in cells.select(AT).rows()], dtype=pl.String)
        iris = entities.drop_nulls().unique()
        labels = iris
        if len(iris):
            index, found = self._service.locate(iris)
            labels = index.entities.label.take(found)
        label = entities.replace_strict(iris, labels, default=None, return_dtype=pl.String)
        return cells.select(AT).with_columns(entity=entities, label=label, confidence=pl.lit(1.0))

    def _annotate_chunk(
        self, constraints: Constraints, number: int, link: tuple[int, ...] | None
    ) -> Annotation:
        return self._service.annotate([chunk(self._task(constraints, link), number)], self._options)[0]

    def _task(self, decided: Constraints, link: tuple[int, ...] | None = None) -> Task:
        start, types = self._start, self._standing.types
        if decided.link is not None and decided.link != self._standing.link:
            types = {c: iri for c, iri in types.items() if c in decided.link}  # a type would link it again
        if link is None:
            link = (
                decided.link
                if decided.link is not None or isinstance(start, Table)
                else linked_columns(start)
            )
        required = self._standing.required
        constraints = replace(decided, types={**types, **decided.types}, link=link, required=required)
        task = Task(self.table, constraints=constraints, opinions=self._opinions)
        if isinstance(start, Table):
            return task
        return replace(task, targets=_targets(start, task.named_columns()))

    def _chunks_of(self, rows: Collection[int]) -> set[int]:
        return set(chunks_of(self.table.rows.searchsorted(np.array(rows, np.int64)), self._chunks).tolist())

    def _merged(self, old: Annotation, new: Mapping[int, Annotation], name: str) -> pl.DataFrame:
        """A frame of `old` with the rows of some chunks replaced. A header counts as the first chunk's."""

        def of_chunks(annotation: Annotation, numbers: Collection[int]) -> pl.DataFrame:
            frame = getattr(annotation, name)
            own = chunks_of(self.table.rows.searchsorted(frame["row"].to_numpy()), self._chunks)
            return frame.filter(np.isin(own, list(numbers)))

        parts = [of_chunks(annotation, [number]) for number, annotation in new.items()]
        kept = of_chunks(old, set(range(self._chunks)) - new.keys())
        return pl.concat([kept, *parts]).sort("column", "row", maintain_order=True)


def linked_columns(annotation: Annotation) -> tuple[int, ...]:
    return tuple(annotation.columns.filter(kind="entity")["column"])


def cell_keys(cells: pl.DataFrame) -> Ints:
    return pack(cells["column"].to_numpy(), cells["row"].to_numpy())


def _changed_cells(state: State, constraints: Constraints) -> set[Cell]:
    """None of them if more has changed than the cells of linked columns."""
    changed = {at for at, _ in constraints.cells.items() ^ state.constraints.cells.items()}
    local = replace(constraints, cells={}) == replace(state.constraints, cells={})
    return changed if local and {column for _, column in changed} <= {*state.linked} else set()


def _within(task: Task, rows: Ints) -> Task:
    return within(task, task.table.rows.searchsorted(rows))


def _overwritten(cells: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    places = locate(cell_keys(cells), cell_keys(answers))
    answers, places = answers.filter(places >= 0), places[places >= 0]
    return cells.with_columns(
        cells[name].clone().scatter(places, answers[name]) for name in ("entity", "label", "confidence")
    )


def _targets(run: Annotation, linked: set[int]) -> Targets | None:
    """If a run answered only some cells, keep to those, and to the columns that have been linked since."""
    table, before = run.table, linked_columns(run)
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
