"""Rows against made-up lists of 20 to 5,000 entries: the table teaches its own odds and confidence."""

from functools import cache
from random import Random

import numpy as np
import pytest

from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.table import from_rows
from scripts.fitting.invented_names import mistyped, word
from tests.engine.world import list_of

SIZES = pytest.mark.parametrize(("size", "seed"), [(20, 1), (20, 2), (300, 3), (5000, 4)])
HEADER = ["supplier", "town", "phone"]


class Job:
    """A list, and a table about it with slips, gaps and a fifth of its rows absent."""

    def __init__(self, size, seed):
        random = Random(seed)
        towns, trades = ([word(random) for _ in range(count)] for count in (3 + size // 15, 12))
        self.things = [
            [
                f"{word(random)} {random.choice(trades)}",
                random.choice(towns),
                f"0{random.randrange(10**9):09}",
            ]
            for _ in range(size + size // 4)
        ]
        self.size, self.sought = size, random.sample(range(len(self.things)), min(size, 1500))
        self.rows = [
            [
                mistyped(random, value)
                if draw < 0.15 and place < 2
                else ""
                if draw > 0.9 and place
                else value
                for place, value in enumerate(self.things[number])
                for draw in [random.random()]
            ]
            for number in self.sought
        ]
        self.answers = np.array([f"{number + 1}" if number < size else None for number in self.sought])
        self.graph = self.listing(range(size))
        self.links = self.linked(self.rows)

    def listing(self, numbers):
        return list_of("id,name,town,phone", *(",".join([str(n + 1), *self.things[n]]) for n in numbers))

    def annotated(self, rows, header=HEADER, graph=None, **options):
        return annotate_tasks([Task(from_rows("t", header, rows))], graph or self.graph, Options(**options))[
            0
        ]

    def linked(self, rows, **settings):
        return self.annotated(rows, **settings).cells.filter(column=0)

    def f1(self, cells):
        found, answers = cells["entity"].to_numpy(), self.answers[: len(cells)]
        right = sum(one == other for one, other in zip(found, answers, strict=True) if other)
        return 2 * right / (cells["entity"].count() + np.count_nonzero(answers))


job = cache(Job)

UNRELATED = {
    "Qty": lambda random, number: str(random.randint(1, 25)),
    "id": lambda random, number: str(number + 1),
    "category": lambda random, number: random.choice(["Spare parts", "Freight", "Office", "Fuel"]),
    "note": lambda random, number: random.choice(["", "paid on", "call about"]) + f" {word(random).lower()}",
}


@SIZES
@pytest.mark.parametrize("header", UNRELATED)
def test_an_unrelated_column_changes_no_sure_link_and_gets_none(size, seed, header):
    own, random = job(size, seed), Random(seed)
    rows = [[*row, UNRELATED[header](random, number)] for number, row in enumerate(own.rows)]
    cells = own.annotated(rows, [*HEADER, header]).cells
    sure = own.links["entity"].is_not_null() & (own.links["confidence"] >= 0.9)
    assert sure.mean() > 0.6
    assert cells.filter(column=0).filter(sure)["entity"].equals(own.links.filter(sure)["entity"])
    assert not cells.filter(column=3)["entity"].count()


def test_a_tables_own_ids_seldom_cost_confidence_where_two_happen_to_be_the_lists():
    worst_losses = []
    for own in (job(20, seed) for seed in range(1, 13)):
        listed = [place for place, answer in enumerate(own.answers) if answer][:12]
        names, ids = [own.rows[place][0] for place in listed], [own.answers[place] for place in listed]
        numbered = [*zip(names, [*ids[:2], *ids[3:], ids[2]], strict=True)]
        alone = own.linked([[name] for name in names], header=["supplier"])
        beside = own.linked(numbered, header=["supplier", "id"])
        worst_losses.append((alone["confidence"] - beside["confidence"].fill_null(0)).max())
    assert np.mean(worst_losses) < 0.05


@SIZES
def test_an_unreadable_column_does_no_more_harm_than_deleting_it(size, seed):
    own = job(size, seed)
    unreadable = own.linked([[name, town, f"#{phone[::-1]}x"] for name, town, phone in own.rows])
    assert own.f1(unreadable) >= own.f1(own.linked([row[:2] for row in own.rows], header=HEADER[:2])) - 0.005


@pytest.mark.parametrize("height", [10, 100, 1000])
def test_the_first_rows_link_about_as_well_as_the_whole_table(height):
    own = job(5000, 4)
    assert own.f1(own.linked(own.rows[:height])) >= own.f1(own.links[:height]) - 0.02 > 0.95


@SIZES
@pytest.mark.parametrize("width", [1, 3])
def test_without_the_right_entries_next_to_nothing_is_sure(size, seed, width):
    own = job(size, seed)
    hidden = set(own.sought[: size // 2])
    graph = own.listing(number for number in range(size) if number not in hidden)
    rows = [row[:width] for row in own.rows[: size // 2]]
    cells = own.linked(rows, header=HEADER[:width], graph=graph, min_confidence=0).drop_nulls("entity")
    assert (cells["confidence"] >= 0.9).sum() < 0.02 * len(rows)


def test_a_row_without_its_name_is_found_by_its_other_cells():
    own = job(300, 3)
    rows = [["" if number % 10 == 0 else name, *others] for number, (name, *others) in enumerate(own.rows)]
    found = own.linked(rows)["entity"].to_numpy()
    known = [number for number in range(0, 300, 10) if own.answers[number] and all(own.rows[number])]
    assert np.mean(found[known] == own.answers[known]) > 0.9


def test_a_code_that_goes_with_a_value_in_other_rows_tells_namesakes_apart():
    random = Random(5)
    names, regions = [word(random) for _ in range(160)], {"Q1": "Ostrey", "Q2": "Vinmark", "Q3": "Tessony"}
    rows = [[name, random.choice(list(regions))] for name in names]
    entries = [f"{name}{code},{name},{regions[code]}" for name, code in rows[10:]]
    entries += [f"{name}{code},{name},{region}" for name in names[:10] for code, region in regions.items()]
    task = Task(from_rows("t", ["place", "zone"], rows))
    found = annotate_tasks([task], list_of("id,name,region", *entries), Options())[0]
    assert found.cells["entity"].to_list() == ["".join(row) for row in rows]
    assert found.findings.matched == (("place", "names"), ("zone", "region"))


def test_decoys_raise_the_confidence_in_a_column_that_is_written_in_its_own_way():
    random = Random(6)
    names = [" ".join(word(random) for _ in range(3)) for _ in range(400)]
    graph = list_of("id,name", *(f"e{number},{name}" for number, name in enumerate(names)))
    rows = [[f"{name.split()[1]} {name.split()[0]} {word(random)} {word(random)}"] for name in names[:200]]
    together, *alone = annotate_tasks(
        [
            Task(from_rows("t", ["name"], part))
            for part in (rows, *(rows[at : at + 10] for at in (0, 10, 20)))
        ],
        graph,
        Options(min_confidence=0),
    )
    assert together.cells["entity"].to_list() == [f"e{number}" for number in range(200)]
    assert (
        together.cells["confidence"][:30].mean() > np.mean([each.cells["confidence"] for each in alone]) + 0.1
    )
    assert together.cells["confidence"].median() > 0.7


def test_a_least_confidence_of_zero_guesses_for_every_row():
    own = job(300, 3)
    assert own.linked(own.rows, min_confidence=0)["entity"].count() == len(own.rows)
