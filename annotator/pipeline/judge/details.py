"""The few facts that tell a cell's candidates apart."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from rapidfuzz import fuzz, utils

from annotator.graph.index import QUALIFIER, Index
from annotator.pipeline.judge.questions import Candidate, clipped
from annotator.text.names import Form

_FACTS, _NAMES = 40, 30  # read for one entity
_LONGEST_LABEL = 90
_SHORTEST_DETAIL = 32
_ALIKE = 80
_WORD = re.compile(r"[^\W\d]{2}")


def described(
    index: Index, text: str, row: str, candidates: Sequence[Candidate], room: int
) -> list[Candidate]:
    """The candidates, with details for as many of the likeliest as fit into so many letters."""
    entities = index.find_iris(pl.Series([each.id for each in candidates], dtype=pl.String))
    known = np.flatnonzero(entities >= 0)
    facts = dict(zip(known.tolist(), _facts(index, entities[known]), strict=True))
    aliases = dict(zip(known.tolist(), _aliases(index, entities[known]), strict=True))
    holders = Counter(fact for own in facts.values() for fact in own)
    detailed = []
    for place, candidate in enumerate(candidates):
        telling = [fact for fact in facts.get(place, ()) if holders[fact] < max(len(candidates), 2)]
        in_row = [fact for fact in telling if _likeness(fact[1], row, fuzz.token_set_ratio) >= _ALIKE]
        # A code or number says nothing to a model, unless it sets namesakes apart.
        has_namesake = sum(each.label == candidate.label for each in candidates) > 1
        worded = [fact for fact in telling if _WORD.search(fact[1])]
        telling = list(dict.fromkeys(in_row + worded + telling * has_namesake))
        alias = max([candidate.label, *aliases.get(place, ())], key=lambda name: _likeness(name, text))
        parts = [f"also: {alias}"] * (alias != candidate.label and _likeness(alias, text) >= _ALIKE)
        parts += [f"{name}: {value}" if name else value for name, value in telling]
        detailed.append(candidate._replace(detail="; ".join(parts)))
    return fitted(detailed, room)


def fitted(candidates: Sequence[Candidate], room: int) -> list[Candidate]:
    """Namesakes need their details most. If the labels alone are too long, the unlikeliest go."""
    kept = [
        each._replace(
            label=clipped(each.label, _LONGEST_LABEL), detail=each.detail * (each.detail != each.label)
        )
        for each in candidates
    ]
    labels = Counter(each.label for each in kept)
    while len(kept) > len(candidates) / 2 + 1 and room < sum(
        len(each.label) + _SHORTEST_DETAIL * (labels[each.label] > 1) for each in kept
    ):
        kept.pop()
    room -= sum(len(each.label) for each in kept)
    namesakes = [each for each in kept if each.detail and labels[each.label] > 1]
    others = [each for each in kept if each.detail and labels[each.label] == 1]
    chosen = namesakes + others[: max(room // (2 * _SHORTEST_DETAIL) - len(namesakes), 0)]
    letters = max(room // max(len(chosen), 1), _SHORTEST_DETAIL)
    return [each._replace(detail=clipped(each.detail, letters) if each in chosen else "") for each in kept]


def _likeness(one: str, other: str, measure: Callable[..., float] = fuzz.token_sort_ratio) -> float:
    return measure(one, other, processor=utils.default_process)


def _aliases(index: Index, entities: np.ndarray) -> list[list[str]]:
    names = index.entities.names
    owner, place = names.of(entities, _NAMES)
    is_alias = np.isin(names.form[place], [Form.ALIAS, Form.RELATED, Form.FORMER])
    found: list[list[str]] = [[] for _ in entities]
    for at, key in zip(owner[is_alias], index.names.key.take(names.name[place[is_alias]]), strict=True):
        found[at].append(key)
    return found


def _facts(index: Index, entities: np.ndarray) -> list[list[tuple[str, str]]]:
    """Of each entity: its description, and its properties with their values."""
    found = [[("", text)] if text else [] for text in index.entities.description.take(entities)]
    for facts in (index.outgoing, index.literals):
        owner, place = facts.of(entities, _FACTS)
        property = facts.property[place]
        values = (
            index.literals.text.take(place)
            if facts is index.literals
            else index.entities.label.take(index.outgoing.entity[place])
        )
        shown = (property != QUALIFIER) & ~index.properties.identifier[property]
        for at, name, value, is_shown in zip(
            owner, index.properties.label.take(property), values, shown, strict=True
        ):
            if is_shown and value and "://" not in value:
                found[at].append((name, value))
    return [list(dict.fromkeys(own)) for own in found]
