"""Which cells and columns of a table each decision is about."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.review.confirming import confirm
from annotator.review.content import Content, Row, linked_columns
from annotator.review.format_1 import as_constraints
from annotator.review.kinds import (
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    NumberedDecisions,
    PropertyDecision,
    TextRule,
    TypeDecision,
)

APPLIED = ""
_NO_COLUMN = "its column is gone"
_LOST_COLUMN = "its row has lost a column, and cannot be told from others"
_NO_ROW = "its row is gone or has changed"
_SEVERAL_ROWS = "it is not clear which of several like rows was meant"
_NOT_IN_GRAPH = "the graph lacks it"
_SEVERAL_ENTITIES = "the text is mapped to several entities"
_SAME_COLUMN = 0.25  # the share of a column's examples that another file must hold to inherit its decisions

Subject = Literal["cell", "text", "type", "property", "link"]


class Placed(NamedTuple):
    """A decision's effect on one table."""

    decision: Decision
    about: Subject
    columns: tuple[int, ...]
    answer: str | None = None
    places: Sequence[int] = ()


@dataclass
class Fitted:
    """Decisions, as they apply to one table."""

    content: Content
    placed: list[Placed] = field(default_factory=list)  # later ones win
    outcomes: list[tuple[int, str]] = field(default_factory=list)  # a decision's number, and any obstacle

    @cached_property
    def constraints(self) -> Constraints:
        """What was decided about a column rests while that column is not linked."""
        link = next((each.columns for each in reversed(self.placed) if each.about == "link"), None)
        placed = [each for each in self.placed if link is None or set(each.columns[:1]) <= set(link)]
        last = {(each.about, each.columns): each for each in placed}
        cells: dict[tuple[int, int], str | None] = {}
        numbers = self.content.table.rows.tolist() if self.placed else []
        for about in ("text", "cell"):  # a cell may be an exception to the rule for its text
            for each in placed:
                if each.about == about:
                    cells.update({(numbers[place], each.columns[0]): each.answer for place in each.places})
        types = {at[0]: each.answer for (about, at), each in last.items() if about == "type" and each.answer}
        pairs = {(at[0], at[1]): each.answer for (about, at), each in last.items() if about == "property"}
        return Constraints(cells, types, pairs, link)


def fit(decisions: Sequence[Decision], content: Content, graph: Graph) -> Fitted:
    """Decisions made in a table of this name win over those made in others."""
    by_layout: dict[Layout, list[int]] = defaultdict(list)
    for number, decision in enumerate(decisions):
        by_layout[decision.layout].append(number)
    fitter = _Fitter(decisions, content, graph)
    for layout, numbers in by_layout.items():
        fitter.add(layout, numbers)
    fitter.drop_unknown()
    name = content.table.name
    ordered = sorted(fitter.placed, key=lambda pair: (pair[1].decision.layout.name == name, pair[0]))
    return Fitted(content, [each for _, each in ordered], sorted(fitter.outcomes.items()))


class _Fitter:
    def __init__(self, decisions: Sequence[Decision], content: Content, graph: Graph) -> None:
        self._decisions, self._content, self._graph = decisions, content, graph
        self.placed: list[tuple[int, Placed]] = []
        self.outcomes: dict[int, str] = {}

    def add(self, layout: Layout, numbers: list[int]) -> None:
        content, is_own = self._content, layout.name == self._content.table.name
        columns = content.columns_of(layout)
        if not is_own and not columns and layout.header:
            return
        groups: dict[tuple[type, int | None], dict[int, Any]] = defaultdict(dict)
        for number in numbers:
            decision = self._decisions[number]
            groups[type(decision), getattr(decision, "column", None)][number] = decision
        if is_own:
            self.outcomes |= dict.fromkeys(numbers, _NO_COLUMN)
        for (kind, old), group in groups.items():
            if kind is TextRule:
                self._add_rules(layout, old, columns, group)
            elif kind is CellDecision and old in columns:
                self._add_cells(layout, old, columns, group)
            elif kind is NumberedDecisions and is_own:
                self._add_numbered(group)
            elif is_own or len(columns) == len(layout.header) > 0:
                self._add_columns(layout, columns, group)

    def _place(self, number: int, about: Subject, columns: Iterable[int], *effect: Any) -> None:
        self.placed.append((number, Placed(self._decisions[number], about, tuple(columns), *effect)))
        self.outcomes[number] = APPLIED

    def _is_same(self, layout: Layout, old: int, column: int) -> bool:
        """Two files may both have a column "Name", one of ships and one of horses."""
        own = layout.name == self._content.table.name
        return own or self._content.share_held(layout, old, column) >= _SAME_COLUMN

    def _add_rules(
        self, layout: Layout, old: int | None, columns: dict[int, int], rules: dict[int, TextRule]
    ) -> None:
        if old is None:
            wanted: Sequence[int] = range(self._content.table.width)
        else:
            wanted = [columns[old]] if old in columns else []
        entities = defaultdict(set)
        for rule in rules.values():
            entities[rule.text].add(rule.entity)
        for column in wanted:
            found = self._content.holding(column, entities)
            for number, rule in rules.items():
                if rule.text not in found:
                    self.outcomes[number] = self.outcomes.get(number, "").replace(_NO_COLUMN, APPLIED)
                elif len(entities[rule.text]) > 1:
                    self.outcomes[number] = _SEVERAL_ENTITIES
                else:
                    self._place(number, "text", [column], rule.entity, found[rule.text])

    def _add_cells(
        self, layout: Layout, old: int, columns: dict[int, int], cells: dict[int, CellDecision]
    ) -> None:
        column, kept = columns[old], sorted(columns)
        is_own, is_same = layout.name == self._content.table.name, self._is_same(layout, old, columns[old])
        lost = set(range(len(layout.header))) - set(kept)
        # Rows that were alike may differ by now, in a new column.
        found: dict[Row, list[list[int]]] = defaultdict(list)
        for row, places in self._content.copies(column, {cell.row[old] for cell in cells.values()}).items():
            found[tuple(row[columns[each]] for each in kept)].append(places)
        for number, cell in cells.items():
            alike = found.get(tuple(cell.row[each] for each in kept), [])
            count = sum(map(len, alike))
            if any(cell.row[each] or layout.examples[each : each + 1] != ((),) for each in lost):
                obstacle = _LOST_COLUMN
            elif not alike or not (is_same or sum(map(bool, cell.row)) > 1):
                obstacle = _NO_ROW
            elif not cell.only and (len(alike) == 1 or count == cell.copies):
                self._place(number, "cell", [column], cell.entity, [at for each in alike for at in each])
                continue
            elif len(alike) == 1 and count == cell.copies:
                self._place(number, "cell", [column], cell.entity, [alike[0][copy] for copy in cell.only])
                continue
            else:
                obstacle = _SEVERAL_ROWS
            if is_own:
                self.outcomes[number] = obstacle

    def _add_columns(self, layout: Layout, columns: dict[int, int], decisions: dict[int, Decision]) -> None:
        about: Subject
        for number, decision in decisions.items():
            match decision:
                case TypeDecision():
                    about, olds, answer = "type", [decision.column], decision.type or None
                case PropertyDecision():
                    about, olds, answer = "property", [decision.subject, decision.object], decision.property
                case LinkDecision():
                    about, olds, answer = "link", list(decision.columns), None
                case _:
                    continue
            witnesses = olds[:1] or list(columns)
            if all(old in columns for old in olds) and any(
                self._is_same(layout, old, columns[old]) for old in witnesses
            ):
                self._place(number, about, [columns[old] for old in olds], answer)

    def _add_numbered(self, decisions: dict[int, NumberedDecisions]) -> None:
        table = self._content.table
        for number, decision in decisions.items():
            kept, caveat = confirm(as_constraints(**json.loads(decision.json)), self._content, self._graph)
            for (row, column), entity in kept.cells.items():
                self._place(number, "cell", [column], entity, [int(np.searchsorted(table.rows, row))])
            for column, iri in kept.types.items():
                self._place(number, "type", [column], iri)
            for pair, name in kept.properties.items():
                self._place(number, "property", pair, name)
            if kept.link is not None:
                self._place(number, "link", linked_columns(kept))
            self.outcomes[number] = caveat

    def drop_unknown(self) -> None:
        """Decisions may date from another graph."""
        wanted: dict[str, set[str]] = defaultdict(set)
        for _, each in self.placed:
            wanted[_KINDS[each.about]].update(_spellings(each))
        known = {kind: _known(self._graph, kind, names) for kind, names in wanted.items() if names}
        kept = []
        for number, each in self.placed:
            name = next((name for name in _spellings(each) if name in known[_KINDS[each.about]]), None)
            if name or not each.answer:
                kept.append((number, each if name == each.answer else each._replace(answer=name)))
            else:
                self.outcomes[number] = _NOT_IN_GRAPH
        self.placed = kept


_KINDS = {"cell": "entities", "text": "entities", "type": "classes", "property": "properties", "link": ""}


def _spellings(placed: Placed) -> Iterable[str]:
    return filter(None, (placed.answer, getattr(placed.decision, "curie", "")))


def _known(graph: Graph, kind: str, names: set[str]) -> set[str]:
    iris = pl.Series(sorted(names), dtype=pl.String)
    if kind == "entities":
        return set(iris.filter(graph.index_around(iris.to_list()).find_iris(iris) >= 0))
    if graph.whole is None:  # only a graph at hand can say that it has no such class or property
        return names
    every = getattr(graph.whole, kind).iri
    return set(iris.filter(iris.is_in(every.take(np.arange(len(every))).implode())))
