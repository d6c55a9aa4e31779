"""A review as the page asks for it. `place` is a row's position in the grid, `row` its number in the file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from annotator.arrays import Ints, locate
from annotator.errors import AnnotatorError
from annotator.results.summary import IS_DOUBTFUL, IS_FILLED, SURE
from annotator.server.cards import cards, class_shares, key_facts, property_shares, search_terms, terms
from annotator.server.review import RIVALS, Review, State
from annotator.server.search import namesakes
from annotator.server.service import Kind, Service
from annotator.tables.table import Table

_AT = ["row", "column"]
_LISTED = 500  # doubtful or changed cells in one reply
_SHOWN_LETTERS = 200
_SAMPLED_ENTITIES = 200
_CHOICES = 8
_RULED_OUT = "It bears this name, but fits the table far less well."


def overview(review: Review, before: State, state: State) -> dict[str, Any]:
    table, constraints, found, moved = (
        review.table,
        state.constraints,
        state.annotation,
        _moved(before, state),
    )
    filled = found.cells.filter(IS_FILLED, pl.col("row").ne_missing(table.header_row))
    doubts = filled.filter(IS_DOUBTFUL).sort("confidence", "row", "column")  # a decided cell is sure
    relations = {(r["subject"], r["object"]): r for r in found.relations.to_dicts()}
    for subject, target in constraints.properties:
        absent = {"subject": subject, "object": target, "property": None, "label": None, "confidence": 1}
        relations[subject, target] = {**relations.get((subject, target), absent), "decided": True}
    return {
        "name": table.name,
        "source": review.source.name,
        "hasSiblings": review.origin.has_siblings,
        "notice": review.notice,
        "height": table.height,
        "sure": SURE,
        "columns": [{**c, "decided": c["column"] in constraints.types} for c in found.columns.to_dicts()],
        "relations": list(relations.values()),
        "counts": {
            "cells": filled.height,
            "linked": filled["entity"].count(),
            "doubtful": doubts.height,
            "decided": len(constraints.cells),
        },
        "doubts": _places(table, doubts),
        "moved": _places(table, moved),
        "movedCount": moved.height,
        "canUndo": bool(review.history),
        "decisionsFile": str(review.source.decisions_file),
    }


def _moved(before: State, after: State) -> pl.DataFrame:
    """The undecided cells that now have another answer."""
    both = after.annotation.cells.join(before.annotation.cells, on=_AT, maintain_order="left")
    decided = pl.DataFrame(
        [*before.constraints.cells, *after.constraints.cells], dict.fromkeys(_AT, pl.Int64), orient="row"
    )
    return both.filter(pl.col("entity").ne_missing(pl.col("entity_right"))).join(decided, on=_AT, how="anti")


def rows(review: Review, start: int, count: int) -> list[dict[str, Any]]:
    table, state = review.table, review.state
    numbers = table.rows[start : start + count].tolist()
    if not numbers:
        return []
    cells = state.annotation.cells.filter(pl.col("row").is_between(numbers[0], numbers[-1]))
    answers = {
        (each["row"], each["column"]): {
            "label": each["label"] or each["entity"],
            "description": description,
            "confidence": each["confidence"],
            "decided": (each["row"], each["column"]) in state.constraints.cells,
        }
        for each, description in zip(cells.to_dicts(), _descriptions(review, cells["entity"]), strict=True)
    }
    texts = [
        table.column(c).slice(start, count).str.head(_SHOWN_LETTERS).to_list() for c in range(table.width)
    ]
    return [
        {"row": row, "cells": [{"text": text, **answers.get((row, c), {})} for c, text in enumerate(own)]}
        for row, *own in zip(numbers, *texts, strict=True)
    ]


def _descriptions(review: Review, iris: pl.Series) -> pl.Series:
    """Scrolling must not wait for a remote graph, so only one at hand is asked."""
    if (index := review.service.graph.whole) is None:
        return iris.clear(len(iris))
    return index.entities.description.take(index.find_iris(iris.fill_null(""))).str.head(_SHOWN_LETTERS)


def cell(review: Review, place: int, column: int) -> dict[str, Any]:
    table = review.table
    if place >= table.height:
        raise AnnotatorError(f"{table.name}: has only {table.height:,} rows")
    row = int(table.rows[place])
    text, found = cell_text(table, row, column), review.explained(row)
    answer = next(iter(found.cells.filter(row=row, column=column).to_dicts()), {})
    rivals = found.rivals.filter(row=row, column=column).to_dicts()
    if answer.get("entity") not in (None, *(rival["entity"] for rival in rivals)):  # a run's own answer
        rivals.insert(0, {**answer, "evidence": []})
    # The engine drops the candidates that the row rules out, but a reader may know better.
    index = review.service.graph.whole
    others = terms(index.entities, namesakes(index, text)[:RIVALS]) if index and answer else []
    listed = {rival["entity"] for rival in rivals}
    rivals += [
        {"entity": other["id"], "label": other["name"], "confidence": 0, "evidence": [_RULED_OUT]}
        for other in others
        if other["id"] not in listed
    ][: max(RIVALS - len(rivals), 0)]
    shown = entity_cards(review.service, [rival["entity"] for rival in rivals])
    return {
        **answer,
        "row": row,
        "column": column,
        "text": text,
        "decided": (row, column) in review.state.constraints.cells,
        "repeats": len(same_text(table, row, column)),
        "rivals": [
            {"id": r["entity"], "name": r["label"], "confidence": r["confidence"], "evidence": r["evidence"]}
            | shown.get(r["entity"], {})
            for r in rivals
        ],
    }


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


def cell_text(table: Table, row: int, column: int) -> str:
    (place,) = locate(table.rows, np.array([row]))
    if place < 0 or column >= table.width:
        raise AnnotatorError(f"{table.name}: there is no cell in row {row} of column {column}")
    return table.column(column)[int(place)]


def same_text(table: Table, row: int, column: int) -> Ints:
    """The rows in which the column holds this cell's text."""
    return table.rows[(table.column(column) == cell_text(table, row, column)).to_numpy()]


def _places(table: Table, cells: pl.DataFrame) -> list[tuple[int, int]]:
    listed = cells.head(_LISTED)
    return list(
        zip(np.searchsorted(table.rows, listed["row"].to_numpy()).tolist(), listed["column"], strict=True)
    )
