"""A long table's plain rows are settled by joins, with the answers that the engine would give."""

from random import Random

import numpy as np
import pytest

from annotator.pipeline import duplicates, run
from annotator.pipeline.task import Constraints, Options, Task
from annotator.tables.table import from_rows
from scripts.fitting.invented_names import mistyped, word
from tests.engine.world import list_of

HEADER = ["name", "born", "town", "postcode", "phone"]
GIVEN = "Alice Peter Susan Richard Margaret Harold Eleanor George Helen Thomas Laura Martin".split()
ROWS, TWINS = 12_000, 60


class People:
    """A list, and a table with slips, gaps, a fifth of strangers and a few twins of listed people."""

    def __init__(self):
        random = Random(5)
        towns = [word(random) for _ in range(300)]
        everyone = [
            [
                f"{random.choice(GIVEN)} {word(random)}",
                f"19{random.randrange(30, 99)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
                random.choice(towns),
                f"K{random.randrange(10**5):05}",
                f"0{random.randrange(10**9):09}",
            ]
            for _ in range(ROWS + ROWS // 4)
        ]
        self.listed, sought = everyone[:ROWS], random.sample(range(len(everyone)), ROWS)
        self.graph = list_of(
            ",".join(["id", *HEADER]), *(",".join([f"p{n}", *each]) for n, each in enumerate(self.listed))
        )
        self.rows = [self._as_typed(random, everyone[number]) for number in sought]
        self.answers = np.array([f"p{number}" if number < ROWS else None for number in sought])
        self.twins = random.sample([place for place, number in enumerate(sought) if number < ROWS], TWINS)
        for place in self.twins:
            name, *others = everyone[sought[place]]
            self.rows[place], self.answers[place] = [f"Victoria {name.split()[-1]}", *others], None

    @staticmethod
    def _as_typed(random, values):
        name, *others = values
        given, family = name.split(" ", 1)
        family = mistyped(random, family) if random.random() < 0.1 else family
        return [f"{given} {family}", *("" if random.random() < 0.1 else each for each in others)]

    def annotated(self, rivals=0, **constraints):
        task = Task(from_rows("t", HEADER, self.rows), constraints=Constraints(**constraints))
        return run.annotate_tasks([task], self.graph, Options(rivals=rivals))[0]


@pytest.fixture(scope="module")
def people():
    return People()


@pytest.fixture(scope="module")
def plain(people):
    return people.annotated().cells


@pytest.fixture
def scored_rows(monkeypatch):
    """The heights of the tables that reach the engine's costly stages."""
    heights, score_batch = [], run.score_batch

    def counted(tasks, *others, **named):
        heights.extend(task.table.height for task in tasks)
        return score_batch(tasks, *others, **named)

    for module in (run, duplicates):
        monkeypatch.setattr(module, "score_batch", counted)
    return heights


def test_the_links_are_right_and_as_sure_as_they_say(people, plain):
    is_right, is_link = plain["entity"].to_numpy() == people.answers, plain["entity"].is_not_null().to_numpy()
    assert is_right.mean() > 0.997
    assert abs(plain["confidence"].to_numpy()[is_link].mean() - is_right[is_link].mean()) < 0.02


def test_twins_stay_apart(people, plain):
    assert plain["entity"].gather(people.twins).to_list() == [None] * TWINS


def test_most_rows_are_spared_the_engine_and_are_still_explained(people, plain, scored_rows):
    found = people.annotated(rivals=3)
    assert sum(scored_rows) < ROWS / 2
    assert found.cells.equals(plain)
    best = plain.drop_nulls("entity").join(found.rivals.filter(rank=1), on=["row", "column"], how="left")
    assert best["entity"].equals(best["entity_right"])
    assert best["evidence"].list.len().min() > 0


def test_decisions_hold_on_plain_rows(people, plain):
    first, second = plain.drop_nulls("entity")["row"][100:102]
    cells = people.annotated(cells={(first, 0): None, (second, 0): "p7"}).cells
    assert [cells.filter(row=row)["entity"].item() for row in (first, second)] == [None, "p7"]


def test_duplicates_are_found_with_most_rows_spared(people, scored_rows):
    rows = people.listed + people.rows
    cluster = duplicates.find_clusters(from_rows("t", HEADER, rows)).cluster
    # Clusters are numbered by their first rows, so a listed person's has that person's number.
    found = [f"p{each}" if each < ROWS else None for each in cluster[ROWS:]]
    assert (np.array(found) == people.answers).mean() > 0.995
    assert sum(scored_rows) < len(rows) / 2
