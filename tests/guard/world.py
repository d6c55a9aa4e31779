"""A made-up encyclopaedia, the same for the same seed: places, people and films, with many namesakes."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from tests.engine.world import PREFIXES, graph_of

PARENTS = {
    "Settlement": "Place",
    "Town": "Settlement",
    "Village": "Settlement",
    "Province": "Place",
    "River": "Place",
    "Artist": "Person",
    "Painter": "Artist",
    "Director": "Artist",
    "Chemist": "Person",
    "Film": "Work",
}
_ONSETS = "b br c ch d dr f g gl h j k l m n p pr r s st t tr v w z".split()
_CODAS = ["", "", "l", "n", "r", "s", "m", "th", "ck"]


@dataclass(eq=False)
class Thing:
    key: str
    kind: str
    label: str
    facts: dict = field(default_factory=dict)
    alias: str = ""


def word(random, syllables):
    parts = (
        random.choice(_ONSETS) + random.choice("aeiou") + random.choice(_CODAS) for _ in range(syllables)
    )
    return "".join(parts).capitalize()


def lineage(kind):
    return [kind, *lineage(PARENTS[kind])] if kind in PARENTS else [kind]


class World:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.things = []
        # Few enough that names recur, within a class and across classes.
        self.place_names = [word(random, random.choice([2, 2, 3])) for _ in range(900)]
        self.given_names = [word(random, 2) for _ in range(40)]
        self.surnames = [word(random, 2) for _ in range(150)] + self.place_names[:50]
        self.title_words = [word(random, random.choice([1, 2])) for _ in range(120)]
        self.provinces = [self._add("Province", word(random, 3)) for _ in range(25)]
        self.settlements = [self._keep(self.invent(kind)) for kind in ["Town"] * 500 + ["Village"] * 700]
        self.directors = [self._keep(self.invent("Director")) for _ in range(150)]
        for kind, count in {"River": 200, "Painter": 500, "Chemist": 500, "Film": 600}.items():
            for _ in range(count):
                self._keep(self.invent(kind))

    def of(self, kind):
        return [thing for thing in self.things if kind in lineage(thing.kind)]

    def famous(self, things):
        """The earlier in the list, the more often chosen."""
        return things[int(len(things) * self.random.random() ** 3)]

    def invent(self, kind):
        """A thing that is not yet in the graph."""
        random = self.random
        if kind == "Film":
            label = " ".join(random.sample(self.title_words, random.choice([1, 2, 2, 3])))
            facts = {
                "director": self.famous(self.directors),
                "released": _day(random, 1930, 90),
                "runtime": 60 * random.randrange(70, 180),
            }
        elif kind == "River":
            label = f"{random.choice(self.place_names)} River"
            facts = {"length": random.randrange(5_000, 900_000), "province": self.famous(self.provinces)}
        elif "Person" in lineage(kind):
            label = f"{random.choice(self.given_names)} {random.choice(self.surnames)}"
            home = self.famous(self.settlements)
            facts = {
                "birthDate": _day(random, 1800, 190),
                "birthPlace": home,
                "deathPlace": home if random.random() < 0.4 else self.famous(self.settlements),
            }
        else:
            label = random.choice(self.place_names)
            facts = {
                "province": self.famous(self.provinces),
                "population": int(10 ** random.uniform(2, 6)),
                "elevation": random.randrange(5, 2500),
            }
        return Thing("", kind, label, facts, word(random, 3) if random.random() < 0.2 else "")

    def _add(self, kind, label):
        return self._keep(Thing("", kind, label))

    def _keep(self, thing):
        thing.key = f"e{len(self.things)}"
        self.things.append(thing)
        return thing

    def graph(self):
        return graph_of(self.turtle())

    def turtle(self):
        """As in a real graph, a tenth of the facts are missing."""
        random = Random(len(self.things))
        lines = [f':{kind} rdfs:label "{kind.lower()}" .' for kind in sorted({*PARENTS, *PARENTS.values()})]
        lines += [f":{kind} rdfs:subClassOf :{parent} ." for kind, parent in PARENTS.items()]
        for thing in self.things:
            said = [f"a :{thing.kind}", f'rdfs:label "{thing.label}"']
            said += [f'skos:altLabel "{thing.alias}"'] if thing.alias else []
            said += [
                f":{name} {_turtle(value)}" for name, value in thing.facts.items() if random.random() < 0.9
            ]
            lines.append(f":{thing.key} {' ; '.join(said)} .")
        return PREFIXES + "\n".join(lines)


def _day(random, first_year, years):
    return date(first_year, 1, 1) + timedelta(random.randrange(365 * years))


def _turtle(value):
    if isinstance(value, Thing):
        return f":{value.key}"
    return f'"{value}"^^xsd:date' if isinstance(value, date) else str(value)
