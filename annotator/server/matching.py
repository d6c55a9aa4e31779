"""Reconciliation queries as tables of one row, so that each is scored by itself."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler

from annotator.pipeline.task import Constraints, Task
from annotator.server.cards import cards, key_facts
from annotator.server.identifiers import Identifiers
from annotator.server.limits import MAX_CONTEXT, Text
from annotator.server.service import Service
from annotator.tables.table import from_rows

_CANDIDATES = 8  # the engine weighs no more for a cell
_CLEAR_WINNER = 0.85
_FAINT = 0.01  # below this, only namesakes are worth offering
_UNTYPED = 0.8  # an entity without a class may be of the wanted one, but is no clear winner

_listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value] * (value is not None))


class Matched(BaseModel):
    id: Text
    name: Text = ""


class Context(BaseModel):
    pid: Text
    v: Annotated[list[Matched | bool | int | float | Text], _listed]


class Query(BaseModel):
    query: Text = ""
    type: Annotated[list[Text], _listed, Field(max_length=10)] = []
    type_strict: Literal["any", "all", "should"] = "should"
    limit: int = Field(5, ge=0)
    properties: list[Context] = Field([], max_length=MAX_CONTEXT)

    def context(self) -> list[tuple[str, Matched | str]]:
        values = [
            (each.pid, v if isinstance(v, Matched) else str(v)) for each in self.properties for v in each.v
        ]
        return values[:MAX_CONTEXT]


def unless_overlong(given: Any, validate: ValidatorFunctionWrapHandler) -> Query:
    """A query with an overlong value finds nothing. Refusing it would cost its whole batch."""
    try:
        return validate(given)
    except ValidationError as error:
        if any(each["type"] == "string_too_long" for each in error.errors()):
            return validate({})
        raise


def reconcile(service: Service, ids: Identifiers, queries: Mapping[str, Query]) -> dict[str, Any]:
    for value in (v for query in queries.values() for _, v in query.context() if isinstance(v, Matched)):
        value.id = ids.whole(value.id)
    labels = _labels(service, queries)
    asked = [(key, task) for key, query in queries.items() for task in _tasks(service, query, labels)]
    options = replace(service.options, rivals=_CANDIDATES)
    annotations = service.annotate_and_judge([task for _, task in asked], options)
    scores: dict[str, dict[str, float]] = {key: {} for key in queries}
    for (key, _), annotation in zip(asked, annotations, strict=True):
        rivals = (annotation.rivals[name].to_list() for name in ("column", "entity", "confidence"))
        for column, iri, confidence in zip(*rivals, strict=True):
            if column == 0:
                scores[key][iri] = max(confidence, scores[key].get(iri, 0))
    shown = _described(service, list({iri: None for each in scores.values() for iri in each}))
    for iri, (card, _) in shown.items():
        card["id"] = ids.short(iri)
    return {key: {"result": _ranked(service, queries[key], scores[key], shown)} for key in queries}


def _labels(service: Service, queries: Mapping[str, Query]) -> dict[str, str]:
    """The label of each entity that a query names by its id, if the graph is at hand and has it."""
    if (index := service.graph.whole) is None:
        return {}
    # A master list's id may be some other entry's name, so the engine is left to weigh it.
    ids = [query.query for query in queries.values() if ":" in query.query]
    ids += [v.id for query in queries.values() for _, v in query.context() if isinstance(v, Matched)]
    labels = index.entities.label.take(index.find_iris(pl.Series(ids, dtype=pl.String)))
    return {iri: label for iri, label in zip(ids, labels, strict=True) if label is not None}


def _tasks(service: Service, query: Query, labels: Mapping[str, str]) -> Iterator[Task]:
    """One for each of the query's types. Of a remote graph, no hint is known to be valid beforehand."""
    local = service.graph.whole is not None
    is_id = ":" in query.query and query.query in labels
    row = [labels[query.query] if is_id else query.query]
    cells = {(1, 0): query.query} if is_id else {}
    properties = {}
    for column, (pid, value) in enumerate(query.context(), 1):
        if isinstance(value, Matched) and value.id in labels:
            cells[1, column] = value.id
        row.append(value if isinstance(value, str) else labels.get(value.id, value.name))
        if local and (iri := service.term("properties", pid)):
            properties[0, column] = iri
    table = from_rows("query", [""] * len(row), [row])
    for wanted in {service.term("classes", name) for name in query.type if name and local} or {None}:
        yield Task(
            table, constraints=Constraints(cells, {0: wanted} if wanted else {}, properties, link=(0,))
        )


def _described(service: Service, iris: list[str]) -> dict[str, tuple[dict[str, Any], set[str]]]:
    """Each candidate as it is shown, and all its classes."""
    index, entities = service.locate(iris)
    entities = entities[entities >= 0]
    sets = index.classes.of_typeset
    owner, place = sets.of(index.entities.typeset[entities])
    classes: list[set[str]] = [set() for _ in entities]
    for at, iri in zip(owner.tolist(), index.classes.iri.take(sets.type[place]), strict=True):
        classes[at].add(iri)
    described = {}
    for card, facts, own in zip(cards(index, entities), key_facts(index, entities, 2), classes, strict=True):
        summary = [*(each["name"] for each in card["type"][:1]), *map(": ".join, facts)]
        described[card["id"]] = {**card, "description": card["description"] or "; ".join(summary)}, own
    return described


def _ranked(
    service: Service,
    query: Query,
    scores: Mapping[str, float],
    shown: Mapping[str, tuple[dict[str, Any], set[str]]],
) -> list[dict[str, Any]]:
    wanted = {service.term("classes", name) for name in query.type if name}

    def fit(classes: set[str]) -> float:
        if not wanted:
            return 1
        if not classes:
            return _UNTYPED if query.type_strict == "should" else 0
        return wanted <= classes if query.type_strict == "all" else not wanted.isdisjoint(classes)

    fits = {iri: weight for iri in scores if iri in shown and (weight := fit(shown[iri][1]))}
    total = max(1, sum(scores[iri] for iri in fits))  # more than 1 when several types each have a winner
    shares = {iri: scores[iri] * weight / total for iri, weight in fits.items()}
    name = query.query.strip().casefold()
    worthy = [iri for iri in shares if shares[iri] >= _FAINT or name in shown[iri][0]["name"].casefold()]
    return [
        {**shown[iri][0], "score": round(100 * shares[iri], 1), "match": shares[iri] >= _CLEAR_WINNER}
        for iri in sorted(worthy, key=lambda iri: -shares[iri])[: query.limit]
    ]
