"""Decisions of format 1 name cells by number, and become decisions by content once their table is found."""

from collections.abc import Callable
from dataclasses import replace

from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.review.collection import Decisions
from annotator.review.confirming import confirm
from annotator.review.content import Content
from annotator.review.format_1 import as_constraints, as_json
from annotator.tables.table import Table

Finder = Callable[[str, Constraints], Table | None]  # takes a table's name, and its decisions

_UNCHECKED = (
    "decisions by row and column number (format 1) that name no entity were applied, though the table may "
    "have changed since"
)


def from_copies(decisions: Decisions, copies: Finder, given: bool = False) -> Decisions:
    """`copies` finds a table as it was when the decisions were made."""
    for name, stored in decisions.unconverted.items():
        if table := copies(name, decided := as_constraints(**stored)):
            decisions = _converted(decisions, name, Content(table), decided, given)
    return decisions


def from_later_tables(decisions: Decisions, tables: Finder, graph: Graph) -> Decisions:
    """`tables` finds a table as it is now, whose cells must bear the links out."""
    for name, stored in decisions.unconverted.items():
        if not (table := tables(name, decided := as_constraints(**stored))):
            continue
        kept = confirm(decided, content := Content(table), graph)
        decisions = _converted(decisions, name, content, kept, False)
        if kept != decided:
            rest = {at: entity for at, entity in decided.cells.items() if at not in kept.cells}
            left = {**decisions.unconverted, name: as_json(replace(decided, cells=rest))}
            decisions = replace(decisions, unconverted=left)
        elif decided != Constraints({at: entity for at, entity in decided.cells.items() if entity}):
            decisions = replace(decisions, notes=(*decisions.notes, (name, f"{name}: {_UNCHECKED}")))
    return decisions


def _converted(old: Decisions, name: str, content: Content, decided: Constraints, given: bool) -> Decisions:
    new = (replace(each, given=given) for each in content.decisions(decided))
    left = {other: each for other, each in old.unconverted.items() if other != name}
    return replace(old, all=(*new, *old.all), unconverted=left)
