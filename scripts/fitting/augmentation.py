"""Headers, and tables of one column, drawn from a real graph. Only the column tells namesakes apart.

Some entities are hidden from the lookup, so that their real namesakes stand in as wrong answers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, offsets_of
from annotator.graph.index import QUALIFIER, Index, Postings
from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.vocabulary import profiles
from annotator.pipeline.task import Task
from annotator.semtab.gold import NIL, Gold
from annotator.tables.table import Targets, from_rows
from annotator.text.names import Form, split_qualifier
from annotator.training.examples import Examples, with_answers
from scripts.fitting.invented_names import mistyped, turned
from scripts.fitting.invented_names import word as made_up

_TABLES = 900
_HEADERS = 150
_HIDDEN = 0.2


def lone_columns(index: Index) -> tuple[Examples, Graph]:
    random, arrays = Random(0), np.random.default_rng(0)
    # The better known a thing is, the likelier a graph is to hold it.
    hidden = arrays.random(len(index)) < _HIDDEN / (1 + index.entities.popularity / 30)
    tasks, gold = [], []
    kinds = _kinds_of_things(index)
    for number in range(_TABLES):
        entities = _draw(index, arrays, random.choice([1, 4, 6, 10, 16, 30]))
        entities = entities[index.entities.label.counts(entities) > 2]
        if not len(entities):
            continue
        name = f"column-{number}"
        texts = _written(random, split_qualifier(index.entities.label.take(entities))[0].to_list())
        answers = index.entities.iri.take(np.where(hidden[entities], -1, entities)).fill_null(NIL)
        records = [([text], answer) for text, answer in zip(texts, answers, strict=True)]
        if random.random() < 0.2:  # as in a log or a survey, where a few things come up again and again
            slips = random.choice([0, 0, 1, 3])
            records = [
                ([_garbled(random, text, slips), f"k{place}"], answer)
                for place, ([text], answer) in enumerate(records[:8])
                for _ in range(random.randint(3, 25))
            ]
        rows = np.arange(1, len(records) + 1)
        table = from_rows(name, [""], [cells for cells, _ in records])
        tasks.append(Task(table, Targets(np.stack([rows, 0 * rows], 1))))
        gold += [(name, row, 0, [answer]) for row, (_, answer) in enumerate(records, 1)]
    for number in range(_HEADERS * profiles()[index.vocabulary].things_are_classes):
        name = f"header-{number}"
        header, meanings = zip(*_header(index, kinds, hidden, random), strict=True)
        columns = np.arange(len(header))
        tasks.append(Task(from_rows(name, header, []), Targets(np.stack([0 * columns, columns], 1))))
        gold += [(name, 0, column, [answer]) for column, answer in enumerate(meanings)]
    cea = pl.DataFrame(gold, ["table", "row", "column", "answers"], orient="row")
    return with_answers(f"augmented-{index.vocabulary}", tasks, Gold(cea), index), LocalGraph(
        _without(index, hidden)
    )


def _draw(index: Index, random: np.random.Generator, count: int) -> Ints:
    """The values of one property, as often as they occur; or the entities that share one such value."""
    links, use = index.outgoing, np.sqrt(index.properties.facts * (index.properties.kind == 0))
    property = random.choice(len(use), p=use / use.sum())
    sample = random.integers(len(links.entity), size=200_000)
    objects = links.entity[sample[links.property[sample] == property]]
    if not len(objects) or (property != QUALIFIER and random.random() < 0.5):
        return objects[:count]
    place = index.incoming.of(objects[:1])[1]
    subjects = index.incoming.entity[place[index.incoming.property[place] == property]]
    typeset = index.entities.typeset[subjects]
    if random.random() < 0.7:
        subjects = subjects[typeset == random.choice(typeset)]
    fame = np.sqrt(1 + index.entities.popularity[subjects])
    return random.choice(subjects, min(count, len(subjects)), replace=False, p=fame / fame.sum())


def _written(random: Random, names: list[str]) -> list[str]:
    """The names as one author would write them all."""
    words = [name.split() for name in names]
    common, count = (
        Counter(word for name in words if name[1:] for word in (name[0], name[-1])).most_common(1)[0]
        if any(name[1:] for name in words)
        else ("", 0)
    )
    style = random.random()
    if count > 0.5 * len(names) and style < 0.6:
        names = [" ".join(word for word in name if word != common) or common for name in words]
    elif style > 0.85:
        names = [
            f"{name[0][0]}. {name[1]}" if len(name) == 2 and name[1].islower() else turned(" ".join(name))
            for name in words
        ]
    slips = random.choice([0, 0, 0, 0.1, 0.5])
    return [mistyped(random, name) if len(name) > 3 and random.random() < slips else name for name in names]


def _kinds_of_things(index: Index) -> list[list[int]]:
    """Well-described entities with a common noun for a label, in groups of one class."""
    entities = np.flatnonzero(np.diff(index.entities.names.offsets) > 4)
    entities = entities[index.entities.label.take(entities).str.contains(r"^[a-z]+( [a-z]+)?$").to_numpy()]
    groups = defaultdict(list)
    for entity, typeset in zip(entities.tolist(), index.entities.typeset[entities].tolist(), strict=True):
        groups[typeset].append(entity)
    return list(groups.values())


def _header(index: Index, kinds: list[list[int]], hidden: Bools, random: Random) -> Iterator[tuple[str, str]]:
    """Column names with their answers: some of one class, often by their shortest names, and some others."""
    alike = random.choices(kinds, [min(len(group), 50) for group in kinds])[0]
    related = random.sample(alike, min(len(alike), random.choice([0, 3, 8, 15])))
    terse = random.random() < 0.6
    for entity in [*related, *(random.choice(random.choice(kinds)) for _ in range(random.randint(2, 8)))]:
        one, names = np.array([entity]), index.entities.names
        place = names.of(one)[1]
        keys = index.names.key.take(names.name[place[names.form[place] <= Form.ALIAS]]).to_list()
        name = min(keys, key=len) if terse and entity in related else keys[0]
        form = random.choice(
            ["{}", "{}", "{}", "{}", f"{{}}_{made_up(random, 1)}", f"{made_up(random, 1)}_{{}}"]
        )
        yield form.format(name.replace(" ", "_")), NIL if hidden[entity] else index.entities.iri.take(one)[0]
        if random.random() < 0.2:
            yield made_up(random, 1)[: random.choice([2, 3, 6])].lower(), NIL


def _garbled(random: Random, name: str, most: int) -> str:
    for _ in range(random.randint(0, most) * (1 + len(name) // 16) if len(name) > 6 else 0):
        name = mistyped(random, name)
    return name


def _without(index: Index, hidden: Bools) -> Index:
    bearers, count = index.names.postings, len(index.names.key)
    name, _ = bearers.of(np.arange(count))
    kept = ~hidden[bearers.entity]
    kept[-1] = True  # so that every name's first place is within the array
    thinned = Postings(offsets_of(name[kept], count), bearers.entity[kept], bearers.form[kept])
    return replace(index, names=replace(index.names, postings=thinned))
