"""What a new upload takes over from earlier ones. It is stated anew, so none of their cells come along."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.review import Decisions
from annotator.review.accepting import accept
from annotator.review.content import Content, column_names
from annotator.review.fitting import Fitted, Fitter, Placed
from annotator.review.kinds import Acceptance, CellDecision, Decision, TextRule
from annotator.server.sources import ReviewSource
from annotator.tables.table import Table


def inherited(name: str, tables: Sequence[Table], uploads: Sequence[ReviewSource], graph: Graph) -> Decisions:
    """Each decision that fits and was never withdrawn, and a note on each that should fit and does not."""
    columns = {column for table in tables for column in column_names(table.header)}
    related = [u for u in uploads if u.name == name or not (u.columns and columns) or u.columns & columns]
    standing, withdrawn = _standing(related)
    earlier = Decisions(tuple(standing)).recorded(graph).all
    taken, outcomes = [], []
    for table in tables:
        fitter = Fitter(Content(table), graph, [each.name.rpartition("#")[2] for each in tables])
        fitted = fitter.fit(dict(enumerate(earlier)))
        taken += [*_rules(earlier, fitter), *_restated(fitted, graph)]
        outcomes += [(table.name, earlier[number], obstacle) for number, obstacle in fitted.outcomes]
    applied = {each.made for _, each, obstacle in outcomes if not obstacle}
    notes = {
        each.made: (table, f"{each}: {why}") for table, each, why in outcomes if each.made not in applied
    }
    ordered = Decisions().changed(added=sorted(taken, key=lambda each: each.made)).recorded(graph)
    return replace(ordered, withdrawn=withdrawn, notes=tuple(notes.values()))


def _standing(uploads: Sequence[ReviewSource]) -> tuple[list[Decision], frozenset[int]]:
    """The uploads' decisions, those of the latest last, and the serials of the withdrawn ones."""
    found: list[Decision] = []
    withdrawn: set[int] = set()
    later_columns: set[str] = set()
    for upload in sorted(uploads, key=lambda each: -max(each.last_decided() / 1e9, each.written)):
        with suppress(AnnotatorError):  # a damaged file is reported when its own upload is opened
            decisions = upload.decisions()
            withdrawn |= decisions.withdrawn
            found[:0] = (
                replace(e, made=e.serial)
                for e in decisions.all
                if e.made or not _was_dropped(e, later_columns)
            )
        later_columns |= upload.columns
    return [each for each in found if each.made not in withdrawn], frozenset(withdrawn)


def _was_dropped(undated: Decision, later_columns: set[str]) -> bool:
    """Format 2 kept no record of withdrawals, but each upload had all the rules that held for its columns."""
    return isinstance(undated, TextRule) and not later_columns.isdisjoint(column_names(undated.layout.header))


def _rules(earlier: Sequence[Decision], fitter: Fitter) -> Iterator[TextRule]:
    """The latest for each column and text, whether or not this table has the text."""
    rules = sorted((each for each in earlier if isinstance(each, TextRule)), key=lambda each: each.made)
    latest = {}
    for rule in rules:
        for column in fitter.rule_columns(rule):
            answer, obstacle = fitter.answer(rule)
            if not obstacle:
                latest[column, rule.text] = answer, rule.made
    layouts = {column: fitter.content.layout([column]) for column in {column for column, _ in latest}}
    for (column, text), (answer, made) in latest.items():
        yield TextRule(layouts[column], column, text, answer, made=made)


def _restated(fitted: Fitted, graph: Graph) -> Iterator[Decision]:
    """Several uploads may hold a decision, each for the rows that it has."""
    content, parts = fitted.content, defaultdict[object, list[Placed]](list)
    for each in fitted.placed:
        parts[each.decision.made, each.about, each.columns].append(each)
    for placed in parts.values():
        last = placed[-1]
        decision, answers = (
            last.decision,
            {place: answer for each in placed for place, answer in each.cells()},
        )
        if isinstance(decision, Acceptance):
            frame = pl.DataFrame(
                [list(answers), list(answers.values())], {"place": pl.Int64, "entity": pl.String}
            )
            yield accept(content, last.columns[0], frame, graph, decision.made, decision.text).decision
        elif isinstance(decision, CellDecision):
            new = content.cell_decisions(last.columns[0], answers, type(decision))
            yield from (replace(each, made=decision.made) for each in new)
        elif not isinstance(decision, TextRule):
            new_ones = content.decisions(Fitted(content, [last]).constraints)
            yield from (replace(each, made=decision.made) for each in new_ones)
