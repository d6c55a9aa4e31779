"""Small made-up graphs and tables, so that the weights also suit a user's own curated graph.

The benchmarks teach what large, noisy graphs are like. These teach what they seldom show: namesakes
that one value tells apart, rows that rule out every namesake, and columns that share a qualifier.
"""

from dataclasses import dataclass, field
from random import Random

import numpy as np
import polars as pl
from anyascii import anyascii

from annotator.graph.indexing import index_in_memory
from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.triples import SCHEMA
from annotator.graph.vocabulary import combined
from annotator.pipeline.task import Task
from annotator.semtab.gold import NIL, Gold
from annotator.tables.table import Targets, from_rows
from annotator.training.examples import Examples, with_answers
from scripts.fitting.invented_names import CLASSES, accented, lookalike, mistyped, rewritten, turned, word

_BASE = "http://example.org/"
_XSD = "http://www.w3.org/2001/XMLSchema#"
# For each kind of column: the labels of its properties, which headers may repeat.
_PROPERTIES = {
    "town": ["located in", "home town", "based in"],
    "date": ["start date", "year founded", "date of birth"],
    "code": ["registry code", "catalogue id"],
    "number": ["height", "members"],
}
_CASES = {"plain": 28, "namesakes": 24, "rewritten": 22, "alias": 10, "absent": 11, "absent, lookalike": 9}
_STYLES = {
    "plain": 12,
    "turned": 3,
    "aside": 3,
    "one qualifier": 2,
    "cut": 2,
    "abbreviated": 1,
    "split": 1,
    "merged": 2,
}
_MERGED = ["{0},{1}", "{1},{0}", "{1}; {0}", "{0} / {1}"]

Values = dict[str, str]  # by kind of column


@dataclass
class _World:
    random: Random
    triples: list[tuple[str, str, str, str | None]] = field(default_factory=list)
    gold: dict[str, list[tuple[object, ...]]] = field(
        default_factory=lambda: {"cea": [], "cta": [], "cpa": []}
    )

    def add(self, label: str, class_name: str, iri: str = "") -> str:
        iri = iri or f"{_BASE}e{self.random.getrandbits(40)}"
        self.triples.append((iri, combined().label[0], label, "@en"))
        if class_name:
            self.triples.append((iri, combined().type[0], _BASE + class_name, None))
        return iri

    def declare(self) -> None:
        for name, (parent, _) in {**CLASSES, "town": ("place", word)}.items():
            if parent:
                self.triples.append((_BASE + name, combined().subclass[0], _BASE + parent, None))


class _Table:
    """One table, and the entities behind it."""

    def __init__(self, world: _World, name: str) -> None:
        self.world, self.name, self.random = world, name, (random := world.random)
        self.style = random.choices(list(_STYLES), list(_STYLES.values()))[0]
        suited = {
            "turned": ["person"],
            "cut": ["lake"],
            "abbreviated": ["species"],
            "split": ["species", "person"],
        }
        self.class_name = random.choice(suited.get(self.style, [*CLASSES, "species"]))
        self.shown = random.sample(list(_PROPERTIES), random.choice([0, 1, 1, 1, 2, 2, 3]))
        self.properties = {kind: random.choice(labels) for kind, labels in _PROPERTIES.items()}
        self.towns = {
            label: world.add(label, "town") for label in (word(random) for _ in range(random.randint(4, 9)))
        }
        self.known = random.choice([0.6, 0.8, 0.95, 1, 1])  # the share of facts that the graph holds

    def _values(self, like: Values | None = None) -> Values:
        random = self.random
        values = {
            "town": random.choice(list(self.towns)),
            "date": f"{random.randint(1800, 2020)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
            "code": f"{random.randint(1, 10 ** random.randint(3, 6)):0{random.choice([1, 6, 6])}}",
            "number": str(random.randint(20, 10 ** random.randint(2, 5))),
        }
        if like and random.random() < 0.9:
            values["town"] = random.choice([town for town in self.towns if town != like["town"]])
        if like and random.random() < 0.3:  # a rival that only a close look tells apart
            near = {
                "date": random.choice(
                    [like["date"][:4] + values["date"][4:], f"{int(like['date'][:4]) + 1}{like['date'][4:]}"]
                ),
                "code": random.choice([like["code"].lstrip("0"), "0" + like["code"], like["code"] + "0"]),
            }
            kind = random.choice(list(near))
            values[kind] = near[kind]
        return values

    def _entity(self, label: str, values: Values, class_name: str = "", alias: str = "") -> str:
        random, world = self.random, self.world
        qualified = self.style == "one qualifier" or (self.style == "aside" and random.random() < 0.6)
        if qualified:
            label = (f"{label}, {{}}" if self.style == "one qualifier" else f"{label} ({{}})").format(
                values["town"]
            )
        iri = world.add(label, (class_name or self.class_name) * (random.random() < 0.97))
        for other in [alias] * bool(alias) + [word(random)] * (random.random() < 0.15):
            world.triples.append((iri, combined().alias[0], other, "@en"))
        facts = {
            "town": (self.towns[values["town"]], None),
            "date": (values["date"], _XSD + "date")
            if random.random() < 0.5
            else (values["date"][:4], _XSD + "gYear"),
            "code": (values["code"], ""),
            "number": (values["number"], _XSD + "integer"),
        }
        if self.class_name == "species" and class_name in ("", "genus"):  # ranks differ, but all are taxa
            world.triples += [
                (iri, _BASE + property, f"{_BASE}taxon/{self.name}", None) for property in ("is", "parent")
            ]
            class_name = ""
        for kind, fact in facts.items():
            if random.random() < (
                0.3 if class_name else self.known if kind in [*self.shown, "town"] else 0.2
            ):
                world.triples.append((iri, self._property(kind), *fact))
        return iri

    def _property(self, kind: str) -> str:
        return _BASE + self.properties[kind].replace(" ", "_")

    def _rivals(self, label: str, values: Values, count: int) -> None:
        for _ in range(count):
            other_class = self.random.choice(
                [name for name in ("boat", "play", "firm") if name != self.class_name]
            )
            self._entity(label, self._values(values), other_class * (self.random.random() < 0.25))

    def _row(self) -> tuple[str, Values, str]:
        """A name as the table has it, the row's values, and the right answer."""
        random = self.random
        case = random.choices(list(_CASES), list(_CASES.values()))[0]
        if (
            case in ("namesakes", "absent")
            and not self.shown
            and self.style != "aside"
            and random.random() < 0.6
        ):
            case = "plain"  # an author who knows of namesakes usually adds what tells them apart
        label = written = CLASSES[self.class_name][1](random)
        values, alias = self._values(), ""
        if self.style == "one qualifier":
            values["town"] = next(iter(self.towns))
        if self.class_name == "species" and self.style == "plain" and random.random() < 0.3:
            genus = label.split()[0]
            for _ in range(random.randint(0, 3)):
                self._entity(f"{genus} {word(random).lower()}", self._values())
            return (
                genus + random.choice([" sp.", " spp.", "", ""]),
                values,
                self._entity(genus, values, "genus"),
            )
        if case == "rewritten":
            label, written = rewritten(random, label, self.class_name in ("person", "painter"))
        elif case == "alias" and random.random() < 0.5:
            label, alias = CLASSES[self.class_name][1](random), written
            if self.shown and self.known > 0.9:  # else nothing would speak for the alias
                self._rivals(written, values, random.choice([0, 1, 1]))
                self._entity(
                    CLASSES[self.class_name][1](random),
                    self._values(values),
                    alias=written * (random.random() < 0.4),
                )
        elif case == "alias":
            self._entity(
                CLASSES[self.class_name][1](random),
                random.choice([values, values, self._values()]),
                alias=written,
            )
        if case in ("namesakes", "absent"):
            # A fact that the graph lacks is to be no mismatch, so only known facts rule namesakes out.
            known, self.known = self.known, 1 if case == "absent" else self.known
            self._rivals(label, values, random.choice([1, 1, 1, 2, 2, 3, 6]))
            self.known = known
        if case == "absent, lookalike" or random.random() < (0.6 if case == "rewritten" else 0.2):
            self._rivals(lookalike(random, random.choice([label, written])), values, 1)
        if case in ("plain", "rewritten") and label == written and random.random() < 0.2:
            twin = accented(random, label) if label.isascii() else anyascii(label)
            self._rivals(twin, values, int(twin != label))
        if self.style == "turned" and random.random() < 0.3:
            self._rivals(" ".join(reversed(label.split())), values, 1)
        if self.style == "turned" and random.random() < 0.4:
            self._rivals(
                f"{word(random)} {word(random) + ' ' if random.random() < 0.3 else ''}{label.split()[-1]}",
                values,
                1,
            )
        if self.style == "cut" and random.random() < 0.5:
            self._entity(
                written.removesuffix(" Lake"), self._values(), random.choice(["village", "village", "play"])
            )
        if self.style == "abbreviated" and random.random() < 0.4:
            self._rivals(f"{label[0]}{word(random).lower()} {label.split()[-1]}", values, 1)
        if case == "rewritten" and label != written and random.random() < 0.15:
            self._entity(written, self._values(), random.choice(["boat", "play"]))
        return written, values, NIL if case.startswith("absent") else self._entity(label, values, alias=alias)

    def _name_cells(self, name: str, values: Values) -> list[str]:
        first, _, rest = name.partition(" ")
        return {
            "turned": [turned(name)],
            "aside": [self.random.choice(["{} ({})", "{} ({})", "{}, {}"]).format(name, values["town"])],
            "cut": [name.removesuffix(" Lake")],
            "abbreviated": [
                f"{first[: self.random.choice([1, 1, 2])]}.{self.random.choice(['', ' '])}{rest}"
            ],
            "split": [first, rest],
            "merged": [
                self.random.choice([name, name, *(form.format(name, values["town"]) for form in _MERGED)])
            ],
        }.get(self.style, [name])

    def _value_cell(self, kind: str, value: str) -> str:
        random = self.random
        if random.random() < 0.06:
            return ""
        if kind == "date":
            return value[: random.choice([4, 4, 7, 10])]
        return value.lstrip("0") if kind == "code" and random.random() < 0.08 else value

    def task(self) -> Task:
        random, gold = self.random, self.world.gold
        subject = int(self.style == "split")
        rows, cells = [], []
        drawn: list[tuple[str, Values, str]] = []
        repeats = random.choice([0, 0.1, 0.2, 0.3, 0.7])
        for number in range(1, random.choice([1, 1, 2, 3, 4, 4, 5, 5, 6, 8, 12, 25]) + 1):
            name, values, answer = (
                random.choice(drawn) if drawn and random.random() < repeats else self._row()
            )
            if (name, values, answer) in drawn and random.random() < 0.6:
                name = random.choice(
                    [anyascii(name), mistyped(random, name), mistyped(random, mistyped(random, name))]
                )
            else:
                drawn.append((name, values, answer))
            row = [
                *self._name_cells(name, values),
                *(self._value_cell(kind, values[kind]) for kind in self.shown),
            ]
            links = [
                (column, self.towns[text])
                for column, text in enumerate(row)
                if text in self.towns and number < 4
            ]
            for column, iri in [(subject, answer), *links]:
                cells.append((number, column))
                gold["cea"].append((self.name, number, column, [iri]))
            rows.append([*row, f"{word(random)[0]}{random.randint(1, 9)}"])
        header = [""] * subject + [random.choice([self.class_name, "name", word(random)])]
        header += [random.choice([self.properties[kind], self.properties[kind], kind]) for kind in self.shown]
        parent = CLASSES[self.class_name][0]
        gold["cta"].append((self.name, subject, [_BASE + self.class_name], [_BASE + parent] * bool(parent)))
        pairs = [(subject, column) for column in range(subject + 1, len(header) + 1)]
        answers = [*(self._property(kind) for kind in self.shown), NIL]
        gold["cpa"] += [(self.name, *pair, [answer]) for pair, answer in zip(pairs, answers, strict=True)]
        table = from_rows(self.name, [*header, random.choice(["shelf", "batch", "remark"])], rows)
        return Task(table, Targets(np.array(cells), (subject,), tuple(pairs)))


def invented_set(seed: int, tables: int) -> tuple[Examples, Graph]:
    world = _World(Random(seed))
    world.declare()
    tasks = [_Table(world, f"{seed}-{number}").task() for number in range(tables)]
    index = index_in_memory([pl.DataFrame(world.triples, SCHEMA, orient="row")])
    gold = Gold(
        pl.DataFrame(world.gold["cea"], ["table", "row", "column", "answers"], orient="row"),
        pl.DataFrame(world.gold["cta"], ["table", "column", "answers", "okay"], orient="row"),
        pl.DataFrame(world.gold["cpa"], ["table", "subject", "object", "answers"], orient="row"),
    )
    return with_answers(f"invented-{seed}", tasks, gold, index), LocalGraph(index)


def invented_sets() -> list[tuple[Examples, Graph]]:
    """Graphs of several sizes, since counts in a graph shape the evidence."""
    return [invented_set(seed, tables) for seed, tables in enumerate([1100, 400, 60])]
