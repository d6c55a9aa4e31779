"""Entities, classes and properties as people are shown them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl
from typing_extensions import TypedDict

from annotator.arrays import Floats, Ints, distinct, firsts, pack, ranks, unpack
from annotator.graph.index import QUALIFIER, Classes, Entities, Index, Properties, ValueKind
from annotator.pipeline.features.coherence import classes_of

_MOST_FACTS = 200  # read for one card
_MOST_VALUES = 3
_TELLING_FACTS = 5
_MOST_DIGITS = 16
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)?(\.\d+)?(?<=\d)([eE][-+]?\d{1,3})?", re.ASCII)
_MOST_TERMS = 200
_MOST_CLASSES = 5
_SAMPLED_ENTITIES = 20_000


class Term(TypedDict):
    id: str
    name: str


class Card(Term):
    description: str
    type: list[Term]  # the narrowest first


class Fact(NamedTuple):
    owner: int  # a place among the entities asked about
    property: int
    kind: ValueKind
    text: str
    value: str | float  # an entity's IRI, or as in `Literals.value`


def terms(of: Entities | Classes | Properties, ids: Ints) -> list[Term]:
    return [
        {"id": iri, "name": label or iri}
        for iri, label in zip(of.iri.take(ids), of.label.take(ids), strict=True)
    ]


def cards(index: Index, entities: Ints) -> list[Card]:
    descriptions = index.entities.description.take(entities)
    found: list[Card] = [
        {**term, "description": description, "type": []}
        for term, description in zip(terms(index.entities, entities), descriptions, strict=True)
    ]
    owner, classes = _telling_classes(index, entities)
    order = np.flatnonzero(ranks(owner) < _MOST_CLASSES)
    for place, term in zip(owner[order].tolist(), terms(index.classes, classes[order]), strict=True):
        found[place]["type"].append(term)
    return found


def facts(index: Index, entities: Ints, wanted: Ints | None = None) -> Iterator[Fact]:
    """All values of the wanted properties or, if none are named, a bounded sample of any."""
    links, literals = index.outgoing, index.literals
    for stored in (links, literals):
        owner, place = stored.of(entities, _MOST_FACTS if wanted is None else None)
        property = stored.property[place]
        kept = property != QUALIFIER if wanted is None else np.isin(property, wanted)
        place = place[kept]
        if stored is links:
            objects = terms(index.entities, links.entity[place])
            values = [(ValueKind.ENTITY, each["name"], each["id"]) for each in objects]
        else:
            kinds = map(ValueKind, literals.kind[place].tolist())
            values = list(zip(kinds, literals.text.take(place), literals.value[place].tolist(), strict=True))
        seen = set()  # a quantity is stored in its own unit and in SI, under one text
        for at, which, value in zip(owner[kept].tolist(), property[kept].tolist(), values, strict=True):
            if (key := (at, which, value[2] if stored is links else value[1])) not in seen:
                seen.add(key)
                yield Fact(at, which, *value)


def bare_number(fact: Fact) -> Decimal | None:
    """The number exactly as the graph states it, unless it has a unit or leading zeros."""
    return Decimal(fact.text) if fact.kind == ValueKind.NUMBER and _NUMBER.fullmatch(fact.text) else None


def _readable(fact: Fact) -> str:
    """Digits are grouped only in what is surely a quantity, and no year, code or id."""
    number = bare_number(fact)
    if number is not None and "e" in fact.text.lower() and abs(number.adjusted()) < _MOST_DIGITS:
        return f"{number.normalize():,f}"
    return fact.text.removesuffix("T00:00:00Z") if fact.kind == ValueKind.DATE else fact.text


def key_facts(index: Index, entities: Ints, limit: int) -> list[list[tuple[str, str]]]:
    """For each entity, its values of the graph's most used properties."""
    return [_shown(index, own, list(own)[:limit]) for own in _values(index, entities)]


def telling_facts(index: Index, entities: Ints) -> list[list[tuple[str, str]]]:
    """For each entity, first the values in which it differs from its namesakes, or else from the others."""
    values, labels = _values(index, entities), index.entities.label.take(entities).to_list()
    shown = []
    for own, label in zip(values, labels, strict=True):
        others = [each for each in values if each is not own]
        namesakes = [
            each for each, name in zip(values, labels, strict=True) if each is not own and name == label
        ]
        # A card shows its id anyway. Words tell a reader more than numbers do.
        order = {
            property: (
                all(each.get(property) == texts for each in namesakes or others) and bool(others),
                bool(_NUMBER.fullmatch(texts[0].replace(",", ""))),
                sum(each.get(property) == texts for each in namesakes or others),
            )
            for property, texts in own.items()
            if not index.properties.identifier[property] or len(own) == 1
        }
        shown.append(_shown(index, own, sorted(order, key=order.__getitem__)[:_TELLING_FACTS]))
    return shown


def _values(index: Index, entities: Ints) -> list[dict[int, list[str]]]:
    """For each entity, its values by property, the graph's most used first."""
    values: list[dict[int, list[str]]] = [{} for _ in entities]
    labels = index.entities.label.take(entities).to_list()
    for fact in facts(index, entities):
        if fact.text != labels[fact.owner]:
            values[fact.owner].setdefault(fact.property, []).append(_readable(fact))
    return [
        dict(sorted(own.items(), key=lambda each: -int(index.properties.facts[each[0]]))) for own in values
    ]


def _shown(index: Index, values: dict[int, list[str]], chosen: list[int]) -> list[tuple[str, str]]:
    names = terms(index.properties, np.array(chosen, np.int64))
    return [
        (term["name"], "; ".join(values[p][:_MOST_VALUES])) for term, p in zip(names, chosen, strict=True)
    ]


def class_shares(index: Index, entities: Ints) -> Floats:
    """For each class, the share of the entities that belong to it."""
    return _shares(_telling_classes(index, entities)[1], len(index.classes.iri), len(entities))


def property_shares(index: Index, entities: Ints) -> Floats:
    """For each property, the share of the entities that have it."""
    held = []
    for stored in (index.outgoing, index.literals):
        owner, place = stored.of(entities)
        held.append(pack(owner, stored.property[place]))
    return _shares(unpack(distinct(np.concatenate(held)))[1], len(index.properties.iri), len(entities))


def search_terms(of: Classes | Properties, text: str, weight: Floats) -> Ints:
    """Whole names, then words begun, then parts; each by weight. No text finds all that have a weight."""
    sought = text.strip().lower()
    every = np.arange(QUALIFIER + 1 if isinstance(of, Properties) else 0, len(of.iri))
    if not sought:
        every = every[weight[every] > 0]
    label, iri = pl.col("label").str.to_lowercase(), pl.col("iri").str.to_lowercase()
    local_name = iri.str.replace(r"^.*[/#]", "")
    whole = (label == sought) | (iri == sought) | (local_name == sought)
    begun = (" " + label).str.contains(f" {sought}", literal=True) | local_name.str.starts_with(sought)
    named = pl.DataFrame({"id": every, "iri": of.iri.take(every), "label": of.label.take(every)})
    found = named.with_columns(weight=weight[every]).filter(
        whole | begun | label.str.contains(sought, literal=True)
    )
    found = found.sort(whole & bool(sought), begun, "weight", descending=True, maintain_order=True)
    return found["id"].head(_MOST_TERMS).to_numpy()


def common_classes(index: Index) -> Ints:
    """The classes that entities most often have as their own, rather than by inheritance."""
    typeset = index.entities.typeset
    sample = np.arange(0, len(typeset), 1 + len(typeset) // _SAMPLED_ENTITIES)
    owner, classes = _telling_classes(index, sample)
    return search_terms(
        index.classes, "", _shares(classes[firsts(owner)], len(index.classes.iri), len(sample))
    )


def _telling_classes(index: Index, entities: Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `entities` and a class, with each entity's nearest and narrowest class first."""
    owner, classes, steps = classes_of(index, entities)
    order = np.lexsort((index.classes.size[classes], steps, owner))
    return owner[order], classes[order]


def _shares(held: Ints, count: int, holders: int) -> Floats:
    return (np.bincount(held, minlength=count) / max(holders, 1)).astype(np.float32)
