"""A ledger and its list change month after month. Each row and entry has a secret number that follows it."""

import csv
import datetime
import io
import random
from dataclasses import dataclass, replace

import pytest

from annotator.graph.opening import open_graph
from annotator.pipeline.task import Constraints
from annotator.review import Decisions, read_decisions, save_decisions, to_json
from annotator.server.inheriting import inherited
from annotator.server.sources import Sources
from annotator.tables.read import read_bytes
from annotator.tables.reading import Reading

NAMES = ["Harrow Mills", "Tansy Foods", "Orrin Steel", "Vale Optics", "Quince Paper", "Lowther Glass"]
TOWNS = ["Bath", "Cork", "Derby", "Ely", "Fife", "Ghent", "Hull", "Ives", "Jena", "Kiel", "Lund", "Metz"]
TEXTS = ["Harrow", "Tansy Foods", "the steel people", "Vale"]
MONTHS = 4


@dataclass(frozen=True)
class Entry:
    secret: int
    name: str
    town: str
    phone: str


@dataclass(frozen=True)
class Line:
    secret: int
    text: str
    town: str
    day: datetime.date
    cents: int
    status: str = "open"


class World:
    def __init__(self, seed):
        self.draw, self.numbers = random.Random(seed), iter(range(1, 10_000))
        self.pairs = self.draw.sample([(name, town) for name in NAMES for town in TOWNS], 40)
        self.header = ["Vendor", "Town", "Amount", "Status"]
        self.header += [title for title in ("No", "Invoice", "Date") if self.draw.random() < 0.5]
        self.list_has_ids = self.draw.random() < 0.5
        self.entries, self.lines = [self.entry() for _ in range(10)], [self.line() for _ in range(16)]

    def entry(self):
        return Entry(secret := next(self.numbers), *self.pairs.pop(), f"555-{secret:04}")

    def line(self):
        secret, pick = next(self.numbers), self.draw.choice
        day = datetime.date(2024, 1, 1) + datetime.timedelta(self.draw.randrange(300))
        # Without an invoice or a date, only its town tells a new row from an old one with another amount.
        town = pick(TOWNS) if {"Invoice", "Date"} & {*self.header} else f"{pick(TOWNS)} {secret}"
        return Line(secret, pick(TEXTS), town, day, 100_000 + secret * 1_250)

    def next_month(self):
        draw = self.draw
        self.entries = [each for each in self.entries if draw.random() > 0.1] + [self.entry(), self.entry()]
        self.entries = [replace(e, phone=e.phone + "x") if draw.random() < 0.1 else e for e in self.entries]
        self.lines = [each for each in self.lines if draw.random() > 0.1] + [self.line(), self.line()]
        self.lines = [replace(each, status="paid") if draw.random() < 0.1 else each for each in self.lines]
        for items in (self.entries, self.lines, self.header):
            draw.shuffle(items)

    def ledger(self):
        amount = self.draw.choice(["{:.2f}".format, "{:g}".format, "{:,.2f}".format])
        date = self.draw.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y"])
        rows = [
            {
                "No": number,
                "Invoice": f"R{each.secret}",
                "Date": each.day.strftime(date),
                "Vendor": each.text,
                "Town": each.town,
                "Amount": amount(each.cents / 100),
                "Status": each.status,
            }
            for number, each in enumerate(self.lines, 1)
        ]
        csv.writer(out := io.StringIO()).writerows(
            [self.header, *([r[t] for t in self.header] for r in rows)]
        )
        return out.getvalue().encode()

    def reference(self, path):
        """The graph, and the secret of each id. Ids are given anew each month."""
        rows = [[n, each.name, each.town, each.phone] for n, each in enumerate(self.entries, 1)]
        with path.open("w", newline="") as file:
            start = not self.list_has_ids
            csv.writer(file).writerows(row[start:] for row in [["id", "name", "city", "phone"], *rows])
        graph = open_graph(path)
        by_number = "1" in graph.whole.entities.iri.all()
        return graph, {
            str(n) if by_number else each.name: each.secret for n, each in enumerate(self.entries, 1)
        }


@pytest.mark.parametrize("seed", range(8))
def test_no_decision_lands_elsewhere_and_none_is_dropped_unlisted(seed, tmp_path):
    world, sources = World(seed), Sources(tmp_path / "uploads", None)
    meant, in_file, held = {}, Decisions(), 0
    for month in range(MONTHS):
        graph, secrets = world.reference(tmp_path / f"list-{month}.csv")
        (table,) = read_bytes(content := world.ledger(), "ledger.csv")
        column = world.header.index("Vendor")

        def inherit(name, tables, graph=graph):
            return inherited(name, tables, sources.uploads(), graph)

        upload = sources.add(content, "ledger.csv", Reading(), "", None, inherit)
        lines = {each.secret for each in world.lines}
        intact = {None, *(each.secret for each in world.entries if not each.phone.endswith("x"))}
        for decisions in (in_file, upload.decisions()):
            fitted = decisions.fit(table, graph)
            cells = fitted.constraints.cells
            applied = {world.lines[row - 1].secret: id and secrets[id] for (row, _), id in cells.items()}
            assert {at for _, at in cells} <= {column}
            assert applied.items() <= meant.items()
            assert len(decisions.unfit(fitted.outcomes)) == len(meant) - len(applied)
            assert applied.keys() >= {line for line in lines & meant.keys() if meant[line] in intact}
            held += len(applied)

        rows = [row for row, each in enumerate(world.lines, 1) if each.secret not in meant]
        chosen = {(row, column): world.draw.choice([None, *secrets]) for row in world.draw.sample(rows, 3)}
        meant |= {world.lines[row - 1].secret: id and secrets[id] for (row, _), id in chosen.items()}
        new = Decisions.of(table, Constraints(chosen)).recorded(graph).all
        in_file = read_decisions(to_json(in_file.changed(added=new)), "file")
        save_decisions(upload.decisions().changed(added=new), upload.decisions_file)
        world.next_month()
    assert held > MONTHS
