"""A review as the page asks for it. `place` is a row's position in the table, `row` its own number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.pipeline.judge.opinions import sentence
from annotator.results.summary import SURE
from annotator.server.cards import cards, telling_facts, terms
from annotator.server.corrections import accepted_at_once, text_decisions
from annotator.server.marks import counts, differs, frame_of, is_among, marked, why_nothing_is_linked
from annotator.server.ranking import AT, State
from annotator.server.review import RIVALS, Review
from annotator.server.scope import scope
from annotator.server.search import namesakes
from annotator.server.service import Service
from annotator.server.settings import chosen_settings
from annotator.server.sources import ReviewSource
from annotator.server.wording import for_page
from annotator.tables.table import Table

_LISTED = 500  # doubtful cells, changed cells or unfit decisions in one reply
_SHOWN_LETTERS = 200
_NOT_SCORED = "It bears this name, but was set aside before the final scoring."


def overview(review: Review, tab: str) -> dict[str, Any]:
    revision = review.revision()  # first, so that it is never newer than what is shown
    before, state = review.catch_up()
    table, constraints, found, cells = (
        review.table,
        state.constraints,
        state.annotation,
        marked(review, state),
    )
    relations = {(r["subject"], r["object"]): r for r in found.relations.to_dicts()}
    for subject, target in constraints.properties:
        absent = {"subject": subject, "object": target, "property": None, "label": None, "confidence": 1}
        relations[subject, target] = {**relations.get((subject, target), absent), "decided": True}
    moved = cells.filter(differs(cells, before), ~pl.col("decided"))
    doubts = cells.filter("doubtful").select("confidence", "place", "column")
    unfit = [f"{decision}: {obstacle}" for decision, obstacle in review.unfit().items()]
    unfit += [line for name, line in review.decisions()[0].remarks if name == table.name]
    counted, start = counts(review, cells), review.start
    is_ahead = constraints != start.decided or start.is_outdated or added(review) != list(start.add)
    return {
        "name": table.name,
        "source": review.source.name,
        "isRun": review.source.is_run,
        "isAheadOfRun": review.source.is_run and is_ahead,
        "hasSiblings": review.start.has_siblings,
        "hasVocabulary": review.service.has_vocabulary,
        "notice": review.start.notice,
        "reading": how_it_is_read(review.source, table),
        "height": table.height,
        "sure": SURE,
        "columns": [{**c, "decided": c["column"] in constraints.types} for c in found.columns.to_dicts()],
        "relations": list(relations.values()),
        "counts": counted,
        "reason": why_nothing_is_linked(review, state, counted),
        "accepted": sum(len(each.places) for each in accepted_at_once(review)),
        "reference": review.service.name,
        "add": added(review),
        "doubts": doubts.sort(pl.all()).head(_LISTED)["place", "column"].rows(),
        "moved": int((~is_among(moved, frame_of(before.constraints.cells))).sum()),
        "unfit": unfit[:_LISTED],
        "unfitCount": len(unfit),
        "revision": revision,
        "undoable": review.undoable(tab),
        "decisionsFile": str(review.source.decisions_file),
    }


def added(review: Review) -> list[str]:
    """The reference's columns or properties that downloads have."""
    return review.service.addable(chosen_settings(review.source).get("add", review.start.add))


def how_it_is_read(source: ReviewSource, table: Table) -> dict[str, Any]:
    is_text = table.origin is not None and table.origin.sheet is None
    return {
        "encoding": table.origin.encoding if table.origin and is_text else None,
        "separator": table.origin.separator if table.origin and is_text else None,
        "sheet": table.origin and table.origin.sheet,
        "headerRow": table.header_row,
        "notes": list(map(for_page, table.notes)),
        "chosen": {
            **vars(source.reading_of(table)),
            "hidden_sheets": source.reading.hidden_sheets,
        },
    }


def rows(review: Review, places: Sequence[int]) -> list[dict[str, Any]]:
    table, state = review.table, review.state
    places = [place for place in places if place < table.height]
    numbers = table.rows[np.array(places, np.int64)].tolist()
    cells = state.annotation.cells.filter(pl.col("row").is_in(numbers))
    cells = cells.with_columns(description=_descriptions(review, cells["entity"]))
    answers = _answers(review, state, cells)
    at = pl.Series(places, dtype=pl.Int64)
    texts = [table.column(c).gather(at).str.head(_SHOWN_LETTERS).to_list() for c in range(table.width)]
    return [
        {"row": row, "cells": [{**answers.get((row, c), {}), "text": text} for c, text in enumerate(own)]}
        for row, *own in zip(numbers, *texts, strict=True)
    ]


def _answers(review: Review, state: State, cells: pl.DataFrame) -> dict[tuple[int, int], dict[str, Any]]:
    """`was` is the answer that a changed cell has without the decisions."""
    named = pl.coalesce(pl.col("label").replace("", None), "entity").alias("label")
    answers = {(each["row"], each["column"]): each for each in cells.with_columns(named).to_dicts()}
    near = pl.col("row").is_in(cells["row"].implode())

    def beside(frame: pl.DataFrame) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        own = frame.filter(near).join(cells, on=AT, how="semi", maintain_order="left").with_columns(named)
        return [(answers[each.pop("row"), each.pop("column")], each) for each in own.to_dicts()]

    for at, answer in answers.items():
        answer["decided"] = at in state.constraints.cells
    for answer, old in beside(review.first.annotation.cells):
        if old["entity"] != answer["entity"] and not answer["decided"]:
            answer["was"] = old["label"] or "no match"
    for answer, opinion in beside(state.annotation.judged):
        answer["judged"] = sentence(opinion)
    for name in ("listed", "broader"):
        for answer, item in beside(getattr(state.annotation, name)):
            answer.setdefault(name, []).append(item)
    return answers


def _descriptions(review: Review, iris: pl.Series) -> pl.Series:
    """Scrolling must not wait for a remote graph, so only one at hand is asked."""
    if (index := review.service.graph.whole) is None:
        return iris.clear(len(iris))
    return index.entities.description.take(index.find_iris(iris.fill_null(""))).str.head(_SHOWN_LETTERS)


def cell(review: Review, place: int, column: int, only_doubtful: bool) -> dict[str, Any]:
    table = review.table
    if place >= table.height or column >= table.width:
        raise AnnotatorError(f"{table.name}: has only {table.height:,} rows and {table.width} columns")
    row, text = int(table.rows[place]), table.column(column)[place]
    state, fitted = review.explained(row), review.fitted()
    cells = state.annotation.cells.filter(column=column)
    if not (answer := _answers(review, state, cells.filter(row=row)).get((row, column))):
        return {"row": row, "column": column, "text": text}
    answer["decided"] = (row, column) in fitted.constraints.cells
    if answer["decided"]:  # perhaps too lately for the annotation
        answer |= {"entity": fitted.constraints.cells[row, column], "confidence": 1}
    scored = state.rivals(row, column)
    if (row, column) in state.constraints.cells:  # for the engine, it has no other candidates now
        undecided = (row, column) not in review.first.constraints.cells
        scored = review.first.rivals(row, column).filter(undecided)
        scored = scored if scored.height else review.ranker.open_rivals(state, row, column)
    rivals = _rivals(review, scored.to_dicts(), answer)
    answer["label"] = next((rival["name"] for rival in rivals if rival["id"] == answer["entity"]), None)
    for_text = text_decisions(review, place, column)
    has_own = any(e.about == "cell" and e.columns == (column,) and place in e.places for e in fitted.placed)
    places, apart = scope(review, place, column, answer["entity"], only_doubtful)
    if by_rule := bool(for_text) and not has_own:
        is_rule, repeats = for_text[-1].about == "text", len(for_text[-1].places)
        apart = 0 if is_rule else max(len(places) + apart - repeats, 1)
    else:
        repeats = len(places)
    return answer | {"rivals": rivals, "repeats": repeats, "apart": apart, "byRule": by_rule}


def _rivals(review: Review, scored: list[dict[str, Any]], answer: dict[str, Any]) -> list[dict[str, Any]]:
    if answer["entity"] not in (None, *(rival["entity"] for rival in scored)):  # a run's, or the reader's
        scored.insert(
            0, {**answer, "evidence": [], "confidence": None if answer["decided"] else answer["confidence"]}
        )
    # The engine drops the candidates that the row rules out, but a reader may know better.
    index, listed = review.service.graph.whole, {rival["entity"] for rival in scored}
    others = terms(index.entities, namesakes(index, answer["text"])[:RIVALS]) if index else []
    scored += [
        {"entity": other["id"], "label": other["name"], "confidence": 0, "evidence": [_NOT_SCORED]}
        for other in others
        if other["id"] not in listed
    ][: max(RIVALS - len(scored), 0)]
    shown = entity_cards(review.service, [rival["entity"] for rival in scored])
    return [
        {"id": r["entity"], "name": r["label"], "confidence": r["confidence"], "evidence": r["evidence"]}
        | shown.get(r["entity"], {})
        for r in scored
    ]


def entity_cards(service: Service, iris: Sequence[str]) -> dict[str, dict[str, Any]]:
    index, found = service.locate(iris)
    found = found[found >= 0]
    described = zip(cards(index, found), telling_facts(index, found), strict=True)
    return {card["id"]: {**card, "facts": facts} for card, facts in described}
