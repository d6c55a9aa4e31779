"""Which cells and columns of a table each decision is about, and what it says of them now."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

from annotator.arrays import Bools
from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.review.content import Content
from annotator.review.entities import Choice, entities_of
from annotator.review.kinds import (
    Acceptance,
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    PropertyDecision,
    Reopening,
    TextRule,
    TypeDecision,
)
from annotator.review.rows import RowFinder, is_same_column

APPLIED = ""
_NO_COLUMN = "its column is gone"
_NOT_IN_GRAPH = "the reference lacks it"
_OTHER_ENTITY = "the reference no longer has that entry, or has several like it"
_OTHER_REFERENCE = "it was made with another reference"
_SEVERAL_ENTITIES = "the text is mapped to several entities"

Subject = Literal["accepted", "reopened", "text", "cell", "type", "property", "link"]


class Placed(NamedTuple):
    """A decision's effect on one table."""

    decision: Decision
    about: Subject
    columns: tuple[int, ...]
    answer: str | None = None
    places: Sequence[int] = ()
    answers: Sequence[str | None] = ()  # of accepted links, one for each place

    def cells(self) -> Iterable[tuple[int, str | None]]:
        """Each place with its answer."""
        return zip(self.places, self.answers or repeat(self.answer), strict=False)


class Effect(NamedTuple):
    placed: Sequence[Placed] = ()
    obstacle: str | None = APPLIED  # None if the decision is about some other table


@dataclass
class Fitted:
    """Decisions, as they apply to one table."""

    content: Content
    placed: list[Placed] = field(default_factory=list)  # later ones win
    outcomes: list[tuple[int, str]] = field(default_factory=list)  # a decision's number, and any obstacle

    @property
    def link(self) -> tuple[int, ...] | None:
        return next((each.columns for each in reversed(self.placed) if each.about == "link"), None)

    def is_decided(self, column: int) -> Bools:
        """For each place."""
        decided = np.zeros(self.content.table.height, bool)
        for each in _in_effect_order([each for each in self.placed if each.columns == (column,)]):
            decided[list(each.places)] = each.about != "reopened"
        return decided

    @cached_property
    def constraints(self) -> Constraints:
        """What was decided about a column rests while that column is not linked."""
        link = self.link
        placed = [each for each in self.placed if link is None or set(each.columns[:1]) <= set(link)]
        last = {(each.about, each.columns): each for each in placed}
        cells: dict[tuple[int, int], str | None] = {}
        numbers = self.content.table.rows.tolist() if self.placed else []
        for each in _in_effect_order(placed):
            for place, answer in each.cells():
                if each.about == "reopened":
                    cells.pop((numbers[place], each.columns[0]), None)
                else:
                    cells[numbers[place], each.columns[0]] = answer
        types = {at[0]: each.answer for (about, at), each in last.items() if about == "type" and each.answer}
        pairs = {(at[0], at[1]): each.answer for (about, at), each in last.items() if about == "property"}
        return Constraints(cells, types, pairs, link)


class Fitter:
    """Fits decisions to one table. It remembers each one's effect, so that one more costs little."""

    def __init__(self, content: Content, graph: Graph, sheets: Collection[str] | None = None) -> None:
        """`sheets` are the names of all sheets in the table's workbook, if they are known."""
        self._sheets = sheets
        self.content, self._graph, self._entities = content, graph, entities_of(graph)
        self._columns, self._finder = cache(content.columns_of), cache(self._row_finder)
        self._effects: dict[tuple[Decision, int], Effect] = {}
        self._ids: dict[Choice, str | None] = {}

    def fit(self, decisions: Mapping[int, Decision]) -> Fitted:
        """`decisions` go by their numbers. Those made in a table of this name win over the others."""
        new = [each for each in decisions.values() if (each, each.made) not in self._effects]
        about_cells = [each for each in new if isinstance(each, CellDecision | TextRule)]
        self._follow(each for each in about_cells if self._columns(each.layout) or each.column is None)
        self._effects.update({(each, each.made): self._effect(each) for each in new})
        effects = {number: self._effects[each, each.made] for number, each in decisions.items()}
        for number in _contested(decisions):
            if effects[number].placed:
                effects[number] = Effect((), _SEVERAL_ENTITIES)
        name = self.content.table.name
        order = sorted(effects, key=lambda number: (decisions[number].layout.name == name, number))
        outcomes = [(n, each.obstacle) for n, each in sorted(effects.items()) if each.obstacle is not None]
        return Fitted(self.content, [each for number in order for each in effects[number].placed], outcomes)

    def remember(self, placed: Placed) -> None:
        """Spares the search for a decision that was made in this very table."""
        self._effects[placed.decision, placed.decision.made] = Effect([placed])

    def is_version(self, decision: Decision) -> bool:
        """Whether this table is, under whatever name, the one in which the decision was made."""
        if decision.layout.name == self.content.table.name:
            return True
        if not isinstance(decision, CellDecision | Acceptance):
            return False
        return bool((finder := self._finder(decision.layout, decision.column)) and finder.is_version)

    def rule_columns(self, rule: TextRule) -> Sequence[int]:
        if rule.column is None:
            return range(self.content.table.width)
        column = self._columns(rule.layout).get(rule.column)
        return () if column is None else (column,)

    def answer(self, decision: CellDecision | TextRule) -> tuple[str | None, str]:
        """The id that its entity has now, and any obstacle."""
        if decision.entity is None:
            return None, self._reference_obstacle(decision.layout)
        self._follow([decision])
        if id := next(filter(None, map(self._ids.get, _choices(decision))), None):
            return id, APPLIED
        obstacle = _OTHER_ENTITY if decision.portrait else _NOT_IN_GRAPH
        return None, self._reference_obstacle(decision.layout) or obstacle

    def _follow(self, decisions: Iterable[CellDecision | TextRule]) -> None:
        """All at once, as a remote graph must be asked."""
        if new := {choice for each in decisions for choice in _choices(each) if choice not in self._ids}:
            self._ids |= self._entities.follow(new)

    def _reference_obstacle(self, layout: Layout) -> str:
        return APPLIED if self._entities.is_same_reference(layout.reference) else _OTHER_REFERENCE

    def _row_finder(self, layout: Layout, old: int) -> RowFinder | None:
        columns = self._columns(layout)
        is_sought = old in columns and not self._is_of_another_sheet(layout)
        return RowFinder(self.content, layout, old, columns) if is_sought else None

    def _is_of_another_sheet(self, layout: Layout) -> bool:
        """A row is not that of another sheet, however alike they are."""
        (file, _, sheet), (own_file, _, own) = (
            each.rpartition("#") for each in (layout.name, self.content.table.name)
        )
        if not file or not own_file or sheet == own:
            return False
        return file == own_file if self._sheets is None else sheet in self._sheets

    def _missed(self, decision: Decision, obstacle: str) -> Effect:
        return Effect((), obstacle if self.is_version(decision) else None)

    def _effect(self, decision: Decision) -> Effect:
        match decision:
            case TextRule():
                return self._of_rule(decision)
            case CellDecision():
                return self._of_cell(decision)
            case Acceptance():
                return self._of_acceptance(decision)
            case TypeDecision():
                return self._of_columns(decision, "type", [decision.column], decision.type)
            case PropertyDecision():
                return self._of_columns(
                    decision, "property", [decision.subject, decision.object], decision.property
                )
        assert isinstance(decision, LinkDecision)
        return self._of_columns(decision, "link", decision.columns, None)

    def _of_rule(self, rule: TextRule) -> Effect:
        if not (columns := self.rule_columns(rule)):
            return self._missed(rule, _NO_COLUMN)
        found = {
            column: places for column in columns if (places := self.content.places(column).get(rule.text))
        }
        answer, obstacle = self.answer(rule) if found else (None, APPLIED)
        if obstacle:
            return Effect((), obstacle)
        return Effect([Placed(rule, "text", (column,), answer, places) for column, places in found.items()])

    def _of_cell(self, cell: CellDecision) -> Effect:
        if not (finder := self._finder(cell.layout, cell.column)):
            return self._missed(cell, _NO_COLUMN)
        answer, obstacle = self.answer(cell)
        places = finder.find(cell, partial(self._entities.facts, answer))
        if isinstance(cell, Reopening):
            return Effect(
                [] if isinstance(places, str) else [Placed(cell, "reopened", (finder.column,), None, places)]
            )
        if isinstance(places, str):
            return self._missed(cell, places)
        return (
            Effect((), obstacle)
            if obstacle
            else Effect([Placed(cell, "cell", (finder.column,), answer, places)])
        )

    def _of_acceptance(self, accepted: Acceptance) -> Effect:
        if not (finder := self._finder(accepted.layout, accepted.column)):
            return self._missed(accepted, _NO_COLUMN)
        self._follow(cells := list(accepted.each()))
        effects = list(map(self._of_cell, cells))
        answers = {
            place: each.answer for effect in effects for each in effect.placed for place in each.places
        }
        placed = Placed(accepted, "accepted", (finder.column,), None, list(answers), list(answers.values()))
        obstacles = Counter(effect.obstacle for effect in effects if effect.obstacle)
        summary = "; ".join(f"for {count:,} of them, {obstacle}" for obstacle, count in obstacles.items())
        return Effect([placed] * bool(answers), summary if summary or answers else None)

    def _of_columns(self, decision: Decision, about: Subject, olds: Sequence[int], iri: str | None) -> Effect:
        layout, content = decision.layout, self.content
        columns = self._columns(layout)
        if any(old not in columns for old in olds):
            return self._missed(decision, _NO_COLUMN)
        if layout.name != content.table.name and not (
            len(layout.header) == content.table.width
            and any(is_same_column(content, layout, old, columns[old]) for old in olds[:1])
        ):
            return Effect((), None)
        if obstacle := self._term_obstacle(about, iri) if iri else self._reference_obstacle(layout):
            return Effect((), obstacle)
        return Effect([Placed(decision, about, tuple(columns[old] for old in olds), iri)])

    def _term_obstacle(self, about: Subject, iri: str) -> str:
        """Only a graph at hand can say that it has no such class or property."""
        if (index := self._graph.whole) is None:
            return APPLIED
        return (
            APPLIED
            if iri in (index.classes if about == "type" else index.properties).iri.all()
            else _NOT_IN_GRAPH
        )


def _in_effect_order(placed: Iterable[Placed]) -> list[Placed]:
    """Those about cells. A rule is an exception to accepted links, and a cell's own decision to both."""
    tiers = {"accepted": 0, "reopened": 0, "text": 1, "cell": 2}
    return sorted((each for each in placed if each.about in tiers), key=lambda each: tiers[each.about])


def _choices(decision: CellDecision | TextRule) -> list[Choice]:
    return [(id, decision.portrait) for id in (decision.entity, getattr(decision, "curie", "")) if id]


def _contested(decisions: Mapping[int, Decision]) -> Iterable[int]:
    """The rules that give one text different answers, with none of them later than the others."""
    groups: dict[object, dict[int, str | None]] = defaultdict(dict)
    for number, each in decisions.items():
        if isinstance(each, TextRule):
            groups[each.layout, each.column, each.text, each.made][number] = each.entity
    return (number for rules in groups.values() if len(set(rules.values())) > 1 for number in rules)
