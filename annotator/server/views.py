"""A review as the page asks for it. `place` is a row's position in the table, `row` its own number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.results.summary import SURE
from annotator.server.cards import cards, class_shares, key_facts, property_shares, search_terms, terms
from annotator.server.marks import counts, differs, frame_of, is_among, marked
from annotator.server.ranking import AT, State
from annotator.server.review import RIVALS, Review
from annotator.server.search import namesakes
from annotator.server.service import Kind, Service

_LISTED = 500  # doubtful cells, changed cells or unfit decisions in one reply
_SHOWN_LETTERS = 200
_SAMPLED_ENTITIES = 200
_CHOICES = 8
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
    return {
        "name": table.name,
        "source": review.source.name,
        "isRun": review.source.is_run,
        "isAheadOfRun": review.source.is_run and constraints != review.start.decided,
        "hasSiblings": review.start.has_siblings,
        "hasVocabulary": review.service.has_vocabulary,
        "notice": review.start.notice,
        "reading": _reading(review),
        "height": table.height,
        "sure": SURE,
        "columns": [{**c, "decided": c["column"] in constraints.types} for c in found.columns.to_dicts()],
        "relations": list(relations.values()),
        "counts": counts(cells),
        "doubts": doubts.sort(pl.all()).head(_LISTED)["place", "column"].rows(),
        "moved": int((~is_among(moved, frame_of(before.constraints.cells))).sum()),
        "unfit": unfit[:_LISTED],
        "unfitCount": len(unfit),
        "revision": revision,
        "canUndo": review.can_undo(tab),
        "decisionsFile": str(review.source.decisions_file),
    }


def _reading(review: Review) -> dict[str, Any]:
    table = review.table
    is_text = table.origin is not None and table.origin.sheet is None
    return {
        "encoding": table.origin.encoding if table.origin and is_text else None,
        "separator": table.origin.separator if table.origin and is_text else None,
        "sheet": table.origin and table.origin.sheet,
        "headerRow": table.header_row,
        "notes": table.notes,
        "chosen": vars(review.source.reading),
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
    """`was` is the answer of a changed cell when the table was opened."""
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
    for name in ("listed", "broader"):
        for answer, item in beside(getattr(state.annotation, name)):
            answer.setdefault(name, []).append(item)
    return answers


def _descriptions(review: Review, iris: pl.Series) -> pl.Series:
    """Scrolling must not wait for a remote graph, so only one at hand is asked."""
    if (index := review.service.graph.whole) is None:
        return iris.clear(len(iris))
    return index.entities.description.take(index.find_iris(iris.fill_null(""))).str.head(_SHOWN_LETTERS)


def cell(review: Review, place: int, column: int) -> dict[str, Any]:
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
    rivals = _rivals(review, state.rivals(row, column).to_dicts(), answer)
    answer["label"] = next((rival["name"] for rival in rivals if rival["id"] == answer["entity"]), None)
    texts = review.content.column(column)
    repeats = table.rows[(texts == texts[place]).to_numpy()]
    others = cells.filter(
        pl.col("row").is_in(pl.Series(repeats).implode()),
        pl.col("confidence") >= SURE,
        pl.col("entity").ne_missing(pl.lit(answer["entity"], pl.String)),
    )
    reasons = {each.about for each in fitted.placed if each.columns == (column,) and place in each.places}
    return answer | {
        "rivals": rivals,
        "repeats": len(repeats),
        "sureOfOthers": others.height,
        "byRule": reasons == {"text"},
    }


def _rivals(review: Review, scored: list[dict[str, Any]], answer: dict[str, Any]) -> list[dict[str, Any]]:
    if answer["entity"] not in (None, *(rival["entity"] for rival in scored)):  # a run's, or the reader's
        scored.insert(0, {**answer, "evidence": []})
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
    described = zip(cards(index, found), key_facts(index, found, 3), strict=True)
    return {card["id"]: {**card, "facts": facts} for card, facts in described}


def choices(review: Review, kind: Kind, column: int, text: str) -> list[dict[str, Any]]:
    """Classes or properties by name, and by the share of the column's entities that have them."""
    iris = (
        review.state.annotation.cells.filter(column=column)["entity"].drop_nulls().unique(maintain_order=True)
    )
    index, found = review.service.locate(iris.gather_every(1 + len(iris) // _SAMPLED_ENTITIES))
    of = getattr(index, kind)
    share = (class_shares if kind == "classes" else property_shares)(index, found[found >= 0])
    use = np.log1p(of.size if kind == "classes" else of.facts) / 1e4  # only breaks ties
    best = search_terms(of, text, share + use * bool(text))[:_CHOICES]
    return [{**term, "share": part} for term, part in zip(terms(of, best), share[best].tolist(), strict=True)]
