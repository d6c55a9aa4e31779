"""Data extension: the graph's values for reconciled cells."""

import datetime
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from annotator.arrays import Ints, sums
from annotator.graph.index import Index, ValueKind
from annotator.server.cards import Fact, bare_number, facts, search_terms, terms
from annotator.server.identifiers import Identifiers
from annotator.server.limits import MAX_CONTEXT, MAX_IDS, Text
from annotator.server.service import Service, find_term

_LARGEST_EXACT = 2**53
_LARGEST_INT = 2**31 - 1  # OpenRefine cuts an `int` to 32 bits


class Wanted(BaseModel):
    id: Text


class Extension(BaseModel):
    ids: list[Text] = Field(max_length=MAX_IDS)
    properties: list[Wanted] = Field(max_length=MAX_CONTEXT)


def extend(service: Service, identifiers: Identifiers, request: Extension) -> dict[str, Any]:
    ids = list(dict.fromkeys(request.ids))
    index, entities = service.locate(map(identifiers.whole, ids))
    known = np.flatnonzero(entities >= 0)
    rows: dict[str, dict[str, list[Any]]] = {iri: {} for iri in ids}
    meta = []
    for wanted in request.properties:
        found = np.array([find_term(index, "properties", wanted.id)])
        meta.append({**(_described(index, found) if found[0] >= 0 else {"name": wanted.id}), "id": wanted.id})
        for row in rows.values():
            row[wanted.id] = []
        for fact in facts(index, entities[known], found):
            rows[ids[known[fact.owner]]][wanted.id].append(_value(fact, identifiers))
    return {"meta": meta, "rows": rows}


def usual_properties(index: Index, type: str) -> Ints:
    """The properties that instances of a class have most often; for an unknown class, any entity."""
    known = index.properties
    if (found := find_term(index, "classes", type) if type else -1) < 0:
        return search_terms(known, "", known.facts.astype(np.float32))
    _, place = known.by_subject.of(np.array([found]))
    use = sums(known.by_subject.property[place], known.by_subject.count[place], len(known.iri))
    return search_terms(known, "", use)


def _described(index: Index, property: Ints) -> dict[str, Any]:
    (term,), wanted = terms(index.properties, property), index.properties.range[property]
    return {**term, "type": terms(index.classes, wanted)[0]} if wanted[0] >= 0 else {**term}


def _value(fact: Fact, identifiers: Identifiers) -> dict[str, Any]:
    if isinstance(fact.value, str):
        return {"id": identifiers.short(fact.value), "name": fact.text}
    if (number := bare_number(fact)) is not None and abs(number) < _LARGEST_EXACT:
        is_int = number == int(number) and abs(number) <= _LARGEST_INT
        return {"int": int(number)} if is_int else {"float": float(number)}
    if fact.kind == ValueKind.DATE and "T" not in fact.text.removesuffix("T00:00:00Z"):
        with suppress(ValueError):  # a bare year or month stays text, since a timestamp would invent a day
            year, month_and_day = divmod(int(fact.value), 10_000)
            day = datetime.datetime(year, *divmod(month_and_day, 100), tzinfo=datetime.UTC)
            return {"date": day.isoformat()}
    return {"str": fact.text}
