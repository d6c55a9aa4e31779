"""Master lists and vocabularies of many shapes, with tables to link to them.

The names are real, drawn from a graph in runs of similar ones. Synonyms that a reference is not given
show how people really vary a name, and entities that it is not given are the rows that it lacks.
Regions, coordinates, dates and codes are made up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from annotator.arrays import Ints
from annotator.graph.index import Index
from annotator.graph.indexing import index_in_memory
from annotator.graph.triples import SCHEMA
from annotator.graph.vocabulary import combined
from annotator.pipeline.task import Constraints, Task
from annotator.semtab.gold import NIL, Gold
from annotator.tables.table import Targets, from_rows
from annotator.text.keys import name_keys
from annotator.text.names import Form, split_qualifier
from annotator.training.examples import Examples, with_answers
from scripts.fitting.invented_names import word
from scripts.fitting.rewriting import LEGAL_FORMS, REWRITES, SERIES, TITLES, lookalike

_BASE = "http://example.org/"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_SKOS, _OBO = "http://www.w3.org/2004/02/skos/core#", "http://www.geneontology.org/formats/oboInOwl#"
_TYPES = [f"{_BASE}item", f"{_BASE}item", f"{_SKOS}Concept", "http://www.w3.org/2002/07/owl#Class"]
_TABLES_PER_REFERENCE = 16
_CONTEXTS = [
    (),
    (),
    (),
    (),
    ("region",),
    ("region",),
    ("region", "realm"),
    ("place",),
    ("date",),
    ("date", "region"),
    ("code",),
    ("size",),
    ("town", "region"),
    ("place",),
]


@dataclass(frozen=True)
class _Item:
    label: str
    synonyms: tuple[str, ...]
    region: int
    place: tuple[float, float]
    date: str
    code: str
    size: int
    town: str
    iri: str = NIL
    listed: tuple[str, ...] = ()  # the synonyms that the reference has


def _shared(name: str) -> float:
    """How likely another thing is to have this name, beside one of a single word."""
    return 0.4 ** max(len(name.split()) - 1.5, 0)


class _Reference:
    def __init__(self, random: Random, names: list[tuple[str, tuple[str, ...]]], is_vocabulary: bool) -> None:
        self.random, self.has_facts = random, random.random() < (0.25 if is_vocabulary else 0.85)
        self.theme = random.choices(
            ["plain", "series", "companies", "suffixed", "titled", "kinds", "inverted"],
            [7, 2, 0 if is_vocabulary else 1.5, 1, 1.5, 1.5, 1.5],
        )[0]
        self.suffix = word(random, 2)
        self.styles = [f"{word(random, 2)} {word(random, 2)}" for _ in range(5)]
        self.regions = [word(random) for _ in range(random.choice([3, 12, 40, 150]))]
        self.centres = [(random.uniform(-40, 60), random.uniform(-120, 120)) for _ in self.regions]
        self.region_as = random.choice(["name", "name", "code", "link", "ancestor"])
        items = [self._item(*each) for each in self._themed(names)]
        if self.has_facts:
            items += [
                self._item(each.label, ())
                for each in items
                if random.random() < random.choice([0, 0.05, 0.3]) * _shared(each.label)
            ]
        random.shuffle(items)
        cut, kept = (
            int(len(items) * 0.75),
            random.choice([0, 0.5, 0.8] if is_vocabulary else [0, 0, 0.5, 0.7]),
        )
        self.absent = items[cut:]
        self.present = [
            replace(
                each,
                iri=f"{_BASE}e{number}",
                listed=tuple(s for s in each.synonyms if random.random() < max(kept, self.theme == "kinds")),
            )
            for number, each in enumerate(items[:cut])
        ]
        self.owners: dict[str, set[str]] = {}
        pairs = [(name, each.iri) for each in self.present for name in (each.label, *each.listed)]
        for key, (_, iri) in zip(name_keys(pl.Series([name for name, _ in pairs])), pairs, strict=True):
            self.owners.setdefault(key, set()).add(iri)

    def _themed(self, names: list[tuple[str, tuple[str, ...]]]) -> Iterator[tuple[str, tuple[str, ...]]]:
        random = self.random
        for label, synonyms in names:
            if self.theme == "series" and len(label.split()) < 4 and random.random() < 0.3:
                members, first = random.choice(SERIES)
                for member in random.sample(list(members), random.randint(2, min(4, len(members)))):
                    yield f"{member} {label}" if first else f"{label} {member}", ()
                yield from [(label, ())] * (random.random() < 0.3)
            elif self.theme == "companies" and random.random() < 0.8:
                yield f"{label} {random.choice(random.choice(LEGAL_FORMS))}", ()
            elif self.theme == "titled" and len(label.split()) < 3 and random.random() < 0.5:
                for title in random.sample(TITLES, random.randint(1, 3)):
                    yield title.format(label), ()
            elif self.theme == "kinds" and random.random() < 0.15:  # as "Asthma, occupational"
                yield (label, synonyms) if random.random() < 0.5 else (word(random), (label,))
                for _ in range(random.choice([1, 2, 5, 12])):
                    kind = random.choice(
                        [random.choice(names)[0].split()[-1], f"Type {random.randint(1, 9)}"]
                    )
                    yield f"{label}, {kind}", ()
            elif self.theme == "inverted" and random.random() < 0.4:  # as "Tanzania, United Republic of"
                yield f"{label}, {random.choice(self.styles)} of", ()
            elif self.theme == "suffixed" and random.random() < 0.8:
                yield f"{label} {self.suffix}", synonyms
            else:
                yield label, synonyms

    def _item(self, label: str, synonyms: tuple[str, ...]) -> _Item:
        random = self.random
        region = int(len(self.regions) * random.random() ** 1.7)
        latitude, longitude = (each + random.gauss(0, 2) for each in self.centres[region])
        date = f"{random.randint(1900, 2000)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
        code = f"{random.choice('ABCDEFGH')}{random.randrange(10**5):05}"
        return _Item(
            label,
            synonyms,
            region,
            (latitude, longitude),
            date,
            code,
            int(10 ** random.uniform(2, 6)),
            word(random),
        )

    def likest(self, item: _Item) -> _Item:
        found = process.extractOne(item.label, [each.label for each in self.present], scorer=fuzz.ratio)
        return self.present[found[2] if found else 0]

    @cached_property
    def confusable(self) -> list[_Item]:
        """The absent items that are most like a listed name, as nearly all are in a dense list."""
        items, names = (
            self.absent[:400],
            [name for each in self.present for name in (each.label, *each.listed)],
        )
        likeness = process.cdist([each.label for each in items], names, scorer=fuzz.ratio).max(axis=1)
        order = np.argsort(-likeness * (likeness < 100), kind="stable")
        return [items[at] for at in order[: max(len(items) // 2, 1)]]

    @cached_property
    def heads(self) -> list[tuple[str, _Item]]:
        """The listed names with which others' labels begin."""
        beginnings = {
            " ".join(words[:count])
            for each in self.present
            for words in [each.label.replace(",", "").split()]
            for count in range(1, len(words))
        }
        return [
            (name, each) for each in self.present for name in (each.label, *each.listed) if name in beginnings
        ]

    def region_code(self, region: int) -> str:
        return chr(65 + region % 26) + chr(65 + region // 26 + region % 7)

    def index(self) -> Index:
        words, kind = combined(), self.random.choice(_TYPES)
        related = self.random.choice([0, 0.05, 0.5])
        triples: list[tuple[str, str, str, str | None]] = []
        for number, name in enumerate(
            self.regions * (self.region_as in ("link", "ancestor") and self.has_facts)
        ):
            triples += [
                (f"{_BASE}r{number}", words.label[0], name, "@en"),
                (f"{_BASE}r{number}", words.type[0], f"{_BASE}area", None),
            ]
            triples += [
                (f"{_BASE}s{number}", words.label[0], word(self.random), "@en"),
                (f"{_BASE}s{number}", f"{_SKOS}broader", f"{_BASE}r{number}", None),
            ]
        # Among many other things, the facts are no fields of a list, and the networks must weigh them.
        for number in range(int(1.2 * len(self.present)) * (self.random.random() < 0.3)):
            triples += [
                (f"{_BASE}x{number}", words.label[0], word(self.random), "@en"),
                (f"{_BASE}x{number}", words.type[0], f"{_BASE}other", None),
            ]
        for each in self.present:
            triples += [(each.iri, words.label[0], each.label, "@en"), (each.iri, words.type[0], kind, None)]
            triples += [(each.iri, words.alias[0], name, "@en") for name in each.listed]
            if self.random.random() < related:
                triples.append(
                    (
                        each.iri,
                        f"{_OBO}hasRelatedSynonym",
                        self.random.choice(self.random.choice(self.present).listed or [word(self.random)]),
                        "@en",
                    )
                )
            if self.has_facts:
                triples += [(each.iri, *fact) for fact in self._facts(each)]
        return index_in_memory([pl.DataFrame(triples, SCHEMA, orient="row")])

    def _facts(self, item: _Item) -> Iterator[tuple[str, str, str | None]]:
        yield {
            "name": (f"{_BASE}region", self.regions[item.region], ""),
            "code": (f"{_BASE}region", self.region_code(item.region), ""),
            "link": (f"{_BASE}region", f"{_BASE}r{item.region}", None),
            "ancestor": (f"{_SKOS}broader", f"{_BASE}s{item.region}", None),
        }[self.region_as]
        yield f"{_BASE}realm", f"Realm {'ABC'[item.region % 3 * (item.region > 5)] * 3}", ""
        yield f"{_BASE}latitude", f"{item.place[0]:.4f}", f"{_XSD}decimal"
        yield f"{_BASE}longitude", f"{item.place[1]:.4f}", f"{_XSD}decimal"
        yield f"{_BASE}date", item.date, f"{_XSD}date"
        yield f"{_BASE}town", item.town, ""
        yield f"{_BASE}code", item.code, ""
        yield f"{_BASE}size", str(item.size), f"{_XSD}integer"


class _Table:
    """One author's table: what it shows beside the names, how it writes them, and how many are listed."""

    def __init__(self, reference: _Reference, name: str) -> None:
        self.reference, self.name, self.random = reference, name, (random := reference.random)
        self.context = random.choice(_CONTEXTS) if reference.has_facts else ()
        self.present = random.choice([1, 1, 0.95, 0.85, 0.85, 0.7, 0.5, 0.3, 0.15, 0.08])
        suited = {
            "series": ["numerals", "abbreviated", "typo"],
            "companies": ["legal form"],
            "suffixed": ["no suffix"],
            "titled": ["abbreviated"],
            "inverted": ["head", "uninverted", "abbreviated"],
        }
        general = (
            ["synonym"] * 7
            + ["typo"] * 3
            + ["translated"] * 2
            + ["abbreviated", "plural", "address", "address", "turned", "middle word", "own word"]
        )
        self.rewrites = [
            random.choice([*general, *suited.get(reference.theme, []) * 12])
            for _ in range(random.choice([1, 1, 2, 3]))
        ]
        self.rewritten = random.choice([0, 0, 0.1, 0.3, 0.6, 0.6, 0.95])
        self.rewritten *= self.present > 0.4 or random.random() < 0.4
        self.own_word, self.errors = word(random, 2), random.choice([0, 0, 0, 0, 0.02, 0.06, 0.12])
        self.spread = random.choice([0.0005, 0.005, 0.03, 0.08])  # degrees
        self.drift, self.date_length = random.choice([0, 0.05]), random.choice([4, 10, 10])
        self.other_spelling = reference.region_as in ("name", "code") and random.random() < 0.2
        self.lookalikes, self.namesakes = (
            random.choice([0, 0.3, 0.6, 0.9]),
            random.choice([0, 0.3, 0.7, 1]) * bool(self.context),
        )
        self.neighbours = random.choice([0, 0.1, 0.4])
        self.targeted = self.present > 0.9 and random.random() < 0.5
        self.absent = random.choice([reference.absent, reference.confusable])
        if not self.context and self.rewritten > 0.5 and "translated" in self.rewrites:
            self.rewritten = 0.1  # with nothing beside them, such names cannot be told from absent ones
        self.blanks = random.choice([0, 0, 0.05, 0.3])
        self.repeats = random.choice([0, 0, 0, 0.3])
        self.varied = [each for each in reference.present if len(each.synonyms) > len(each.listed)]

    def _written(self, item: _Item, rewrite: str) -> str:
        random = self.random
        if rewrite == "synonym":
            least = 0 if "code" in self.context else 35 if self.targeted else 55 if self.context else 75
            others = [
                s
                for s in item.synonyms
                if s not in item.listed and fuzz.token_set_ratio(s.lower(), item.label.lower()) >= least
            ]
            return random.choice(others or [item.label])
        name = random.choice(item.listed) if item.listed and random.random() < 0.5 else item.label
        if rewrite == "no suffix":
            return name.removesuffix(f" {self.reference.suffix}")
        if rewrite in ("head", "uninverted"):
            head, _, tail = name.partition(", ")
            return head if rewrite == "head" else f"{tail} {head}".strip()
        if rewrite == "own word":
            return f"{self.own_word} {name}"
        return REWRITES[rewrite](random, name) if rewrite else name

    def _row(self) -> tuple[str, _Item]:
        random, reference = self.random, self.reference
        rewrite = random.choice(self.rewrites) * (random.random() < self.rewritten)
        if self.context and random.random() < self.blanks:
            return "", random.choice(reference.present if random.random() < self.present else self.absent)
        if random.random() < self.present:
            item = random.choice(self.varied if rewrite == "synonym" and self.varied else reference.present)
            if reference.heads and random.random() < 0.1:
                name, item = random.choice(reference.heads)
                return name, item
            return self._written(item, rewrite), item
        item, listed = random.choice(self.absent), random.choice(reference.present)
        if random.random() < self.namesakes * _shared(listed.label):
            return self._written(listed, rewrite), item
        if random.random() < self.lookalikes * (0.3 if reference.theme == "series" else 1):
            item = replace(item, region=listed.region) if random.random() < 0.4 else item
            return lookalike(random, listed.label, random.choice(reference.present).label), item
        if random.random() < self.neighbours:  # in a long list, something much like it lies in its region
            item = replace(item, region=reference.likest(item).region)
        if "town" in self.context and random.random() < 0.5:
            item = replace(item, town=listed.town, region=listed.region)
        if "date" in self.context and random.random() < 0.4:  # a stranger who shares a birthday and a town
            item = replace(item, date=listed.date, region=listed.region)
        return self._written(item, rewrite), item

    def _cells(self, item: _Item, kind: str) -> list[str]:
        random, reference = self.random, self.reference
        if random.random() < self.errors * (0.1 if kind == "place" else 1) and kind != "code":
            item = random.choice(reference.absent)
        as_code = (reference.region_as == "code") != self.other_spelling
        cells = {
            "region": [reference.region_code(item.region) if as_code else reference.regions[item.region]],
            "realm": [f"Realm {'ABC'[item.region % 3 * (item.region > 5)] * 3}"],
            "place": [
                f"{each + random.gauss(0, self.spread) * random.choice([0.3, 0.3, 1, 1, 1, 1, 3, 7]):.4f}"
                for each in item.place
            ],
            "date": [item.date[: self.date_length]],
            "code": [item.code],
            "town": [item.town],
            "size": [str(round(item.size * (1 + random.gauss(0, self.drift))))],
        }[kind]
        return [""] * len(cells) if random.random() < 0.03 else cells

    def task(self, gold: list[tuple[str, int, int, list[str]]]) -> Task:
        random = self.random
        rows: list[tuple[str, _Item]] = []
        height = random.choice([1, 1, 3, 6, 10, 10, 10, 25, 60, 200])
        for _ in range(min(height, len(self.reference.present))):
            rows.append(random.choice(rows) if rows and random.random() < self.repeats else self._row())
        for number, ((_, item), key) in enumerate(
            zip(rows, name_keys(pl.Series([text for text, _ in rows])), strict=True), 1
        ):
            # With nothing else to go by, a name of the reference means what the reference says.
            if self.context or item.iri in self.reference.owners.get(key, {item.iri}):
                gold.append((self.name, number, 0, [item.iri]))
        headers = {kind: [random.choice([kind, word(random)])] for kind in self.context} | {
            "place": ["lat", "lon"]
        }
        header = ["name", *(name for kind in self.context for name in headers[kind])]
        cells = [
            [text, *(cell for kind in self.context for cell in self._cells(item, kind))]
            for text, item in rows
        ]
        numbers = np.arange(1, len(rows) + 1)
        return Task(
            from_rows(self.name, header, cells),
            Targets(np.stack([numbers, 0 * numbers], 1)) if self.targeted else None,
            Constraints(link=(0,)),
        )


def _similar_names(
    index: Index, entities: Ints, count: int, random: Random
) -> list[tuple[str, tuple[str, ...]]]:
    """Labels with their synonyms, in runs that begin or end alike."""
    labels = index.entities.label.take(entities)
    if random.random() < 0.7:
        labels = split_qualifier(labels)[0]
    order = (labels if random.random() < 0.5 else labels.str.reverse()).arg_sort().to_numpy()
    starts = random.sample(range(0, len(order), 6), min(count // 6, len(order) // 6))
    chosen = order[np.unique(np.minimum(np.add.outer(starts, range(6)), len(order) - 1))]
    own = index.entities.names
    owner, place = own.of(entities[chosen], 12)
    is_alias = own.form[place] == Form.ALIAS
    synonyms: list[list[str]] = [[] for _ in chosen]
    for at, key in zip(
        owner[is_alias].tolist(), index.names.key.take(own.name[place[is_alias]]), strict=True
    ):
        synonyms[at].append(key.title())
    named = zip(labels.gather(chosen), synonyms, strict=True)
    return [(label, tuple(others)) for label, others in named if label and any(map(str.isalpha, label))]


def reference_jobs(
    name: str, index: Index, count: int, is_vocabulary: bool, lengths: Sequence[int]
) -> Iterator[tuple[Examples, Index]]:
    """A vocabulary is drawn from as a whole; any other graph gives the entities of one class at a time.

    Each reference has about one of the `lengths`.
    """
    random, typeset = Random(name), index.entities.typeset
    sizes = np.bincount(typeset)
    classes = np.flatnonzero(sizes[1:] > 300) + 1
    for number in range(count):
        entities = np.arange(len(index))
        if not is_vocabulary:
            entities = np.flatnonzero(
                typeset == random.choices(classes.tolist(), (sizes[classes] ** 0.3).tolist())[0]
            )[:40_000]
        names = _similar_names(index, entities, random.choice(lengths), random)
        if len(names) < 2:  # a class of numbers, such as years
            continue
        reference, title = _Reference(random, names, is_vocabulary), f"jobs-{name}-{number}"
        gold: list[tuple[str, int, int, list[str]]] = []
        tasks = [_Table(reference, f"{title}-{table}").task(gold) for table in range(_TABLES_PER_REFERENCE)]
        built, cea = (
            reference.index(),
            pl.DataFrame(gold, ["table", "row", "column", "answers"], orient="row"),
        )
        yield with_answers(title, tasks, Gold(cea), built), built
