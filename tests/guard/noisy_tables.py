"""Tables about the made-up encyclopaedia, as people might have typed them, with the right answers."""

from collections import Counter
from datetime import date

import numpy as np
import polars as pl

from annotator.pipeline.task import Task
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL, Gold
from annotator.tables.table import Targets, from_rows
from tests.engine.world import EX
from tests.guard.world import Thing, lineage

_SUBJECTS = ["Town", "Village", "River", "Painter", "Chemist", "Film"]
_HEADERS = {
    "birthDate": "born",
    "birthPlace": "place of birth",
    "deathPlace": "died in",
    "released": "date",
    "province": "region",
}
_UNITS = {"length": ("mi", 1609.344), "elevation": ("ft", 0.3048), "runtime": ("min", 60)}


class NoisyTables:
    def __init__(self, world, count):
        self.world, self.random = world, world.random
        self.tasks, self._answers = [], {task: [] for task in KEYS}
        for number in range(count):
            self._add(f"table{number}", _SUBJECTS[number % len(_SUBJECTS)])

    def gold(self):
        frames = {
            task: pl.DataFrame(rows, [*KEYS[task], "answers", *["okay"] * (task == "cta")], orient="row")
            for task, rows in self._answers.items()
        }
        return Gold(**frames)

    def _add(self, name, kind):
        random, world = self.random, self.world
        things = random.sample(world.of(kind), random.choice([5, 10, 20, 30]))
        things = [world.invent(kind) if random.random() < 0.1 else thing for thing in things]
        properties = random.sample(list(things[0].facts), random.choice([1, 2, 2]))
        columns = [things, *([thing.facts[each] for thing in things] for each in properties)]
        header = [kind.lower(), *(_HEADERS.get(each, each) for each in properties)]
        if random.random() < 0.5:
            header = [f"col{number}" for number in range(len(header))]
        written = [
            [self._written(value, each) for value in column]
            for column, each in zip(columns, [None, *properties], strict=True)
        ]
        linked = [number for number, column in enumerate(columns) if isinstance(column[0], Thing)]
        cells = [(row + 1, column) for column in linked for row, text in enumerate(written[column]) if text]
        for row, column in cells:
            key = columns[column][row - 1].key
            self._answers["cea"].append((name, row, column, [EX + key if key else NIL]))
        for column in linked:
            commonest = Counter(thing.kind for thing in columns[column]).most_common(1)[0][0]
            perfect, *okay = (EX + each for each in lineage(commonest))
            self._answers["cta"].append((name, column, [perfect], okay))
        self._answers["cpa"] += [(name, 0, n, [EX + each]) for n, each in enumerate(properties, 1)]
        targets = Targets(np.array(cells), tuple(linked), tuple((0, n) for n in range(1, len(columns))))
        self.tasks.append(Task(from_rows(name, header, zip(*written, strict=True)), targets))

    def _written(self, value, property):
        random = self.random
        if property and random.random() < 0.1:
            return ""
        if isinstance(value, Thing):
            return self._name(value)
        if isinstance(value, date):
            return random.choice([f"{value}", f"{value.day} {value:%B %Y}", f"{value.year}"])
        if property in _UNITS:
            unit, size = _UNITS[property]
            return f"{value / size:.0f} {unit}"
        return f"{round(value * random.uniform(0.98, 1.02)):,}"

    def _name(self, thing):
        random, label = self.random, thing.label
        first, *rest = label.split()
        spellings = [label] * 6 + [label.upper(), thing.alias or label, self._mistyped(label)]
        spellings += [self._mistyped(self._mistyped(label)), f"{label} (see note)"]
        if "Person" in lineage(thing.kind):
            spellings += [f"{first[0]}. {rest[0]}", f"{rest[0]}, {first}", f"the late Professor {label}"]
        elif thing.kind == "River":
            spellings += [first, f"River {first}"]
        elif thing.kind == "Film":
            spellings += [" ".join([*rest, first]), f"{label} restored uncut edition"]
        else:
            spellings += [label[:4] + ".", f"greater urban {label}"]
        return random.choice(spellings)

    def _mistyped(self, text):
        at, letter = self.random.randrange(1, max(2, len(text))), self.random.choice("aeilnorst")
        before, after = text[:at], text[at:]
        return before + self.random.choice([after[1:], letter + after, letter + after[1:]])
