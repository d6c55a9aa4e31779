"""What the page's controls offer: classes, properties, columns to add, thresholds and sought cells."""

import re
from typing import Any

import numpy as np
import polars as pl

from annotator.server.cards import class_shares, property_shares, search_terms, terms
from annotator.server.marks import frame_of
from annotator.server.ranking import AT
from annotator.server.review import Review
from annotator.server.service import Kind
from annotator.server.views import added

_SHOWN_LETTERS = 200
_SAMPLED_ENTITIES = 200
_CHOICES, _MOST_PROPERTIES = 8, 40
_MOST_FOUND = 5_000


def choices(review: Review, kind: Kind, column: int, text: str, most: int = _CHOICES) -> list[dict[str, Any]]:
    """Classes or properties by name, and by the share of the column's entities that have them."""
    iris = (
        review.state.annotation.cells.filter(column=column)["entity"].drop_nulls().unique(maintain_order=True)
    )
    index, found = review.service.locate(iris.gather_every(1 + len(iris) // _SAMPLED_ENTITIES))
    of = getattr(index, kind)
    share = (class_shares if kind == "classes" else property_shares)(index, found[found >= 0])
    use = np.log1p(of.size if kind == "classes" else of.facts) / 1e4  # only breaks ties
    best = search_terms(of, text, share + use * bool(text))[:most]
    return [{**term, "share": part} for term, part in zip(terms(of, best), share[best].tolist(), strict=True)]


def addable(review: Review) -> list[dict[str, Any]]:
    """A list's columns, or else the properties that the linked entities have."""
    found: dict[str, str] = {}
    for listed in review.service.lists:
        shown = {listed.layout.id, *(listed.layout.name if len(listed.layout.name) == 1 else ())}
        for column in (each for each in listed.rows if each.name not in shown and each.count()):
            found.setdefault(column.name, column.drop_nulls()[0][:_SHOWN_LETTERS])
    for linked in () if review.service.lists and not review.service.spec.overlays else review.state.linked:
        for each in choices(review, "properties", linked, "", _MOST_PROPERTIES):
            found.setdefault(each["name"], f"{each['share']:.0%} of the entities have it")
    found |= {name: "" for name in added(review) if name not in found}
    return [{"name": name, "example": example} for name, example in found.items()]


def thresholds(review: Review) -> dict[str, Any]:
    """For each percent, how many links it keeps, and how many are right: the sum of their confidences."""
    review.catch_up()
    state = review.explained()
    cells = state.annotation.cells
    links = pl.concat([cells, state.annotation.listed]).drop_nulls("entity")
    settled = pl.concat([links[AT], frame_of(state.constraints.cells)])
    others = state.annotation.rivals.filter(rank=1).join(settled, on=AT, how="anti")
    confidences = np.concatenate([links["confidence"].to_numpy(), others["confidence"].to_numpy()])
    percents = (confidences * 100 + 1e-6).astype(np.int64)
    kept, right = (
        np.bincount(percents, each, 101)[::-1].cumsum()[::-1].tolist() for each in (None, confidences)
    )
    chosen = review.start.options.min_confidence
    return {
        "kept": kept,
        "right": right,
        "chosen": None if chosen is None else round(100 * chosen),
        "now": {
            "kept": len(links),
            "right": links["confidence"].sum(),
            "least": int(percents[: len(links)].min(initial=100)),
        },
    }


def find(review: Review, text: str) -> dict[str, Any]:
    """The cells that hold a text, in any letter case, after the row of that number if there is one."""
    table, sought = review.table, " ".join(text.lower().split())
    hits = table.cells.str.to_lowercase().str.contains(sought, literal=True).arg_true().to_numpy()
    columns, places = np.divmod(hits.astype(np.int64), max(table.height, 1))
    order = np.lexsort((columns, places))[:_MOST_FOUND]
    found = list(zip(places[order].tolist(), columns[order].tolist(), strict=True))
    number = re.fullmatch(r"(?:row )?([0-9]{1,9})", sought.replace(",", ""))
    rows = [(int(place), 0) for place in np.flatnonzero(table.rows + 1 == int(number[1]))] if number else []
    return {"cells": rows + found, "count": len(rows) + len(hits)}
