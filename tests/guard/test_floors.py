"""The engine's scores on a seeded, noisy benchmark. No weights are fitted on it."""

import polars as pl
import pytest

from annotator.benchmark.scoring import Submission, score
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options
from tests.guard.noisy_tables import NoisyTables
from tests.guard.world import World

# Each lies just under today's score. Raise one when the engine gains; lower one only for a gain elsewhere.
FLOORS = {
    ("cea", "f1"): 0.96,
    ("cea", "precision"): 0.968,
    ("sure cea", "precision"): 0.99,
    ("sure cea", "recall"): 0.75,
    ("cta", "ah"): 1.55,
    ("cta", "ap"): 0.33,
    ("cpa", "f1"): 0.98,
}
_SURE = 0.95


@pytest.fixture(scope="module")
def scores():
    world = World(seed=1)
    tables = NoisyTables(world, count=240)
    found = annotate_tasks(tables.tasks, world.graph(), Options())

    def answers(part, answer):
        frames = (getattr(each, part).with_columns(table=pl.lit(each.table.name)) for each in found)
        return pl.concat(frames).with_columns(answer=answer).filter(pl.col("answer") != "")

    cells = answers("cells", pl.col("entity"))
    columns = answers("columns", pl.col("types").list.join(" "))
    gold = tables.gold()
    known = gold.cea.filter(pl.col("answers").list.first() != "NIL")
    scores = score(Submission(cells, columns, answers("relations", pl.col("property"))), gold)
    for name, links in {"cea": cells, "sure cea": cells.filter(pl.col("confidence") >= _SURE)}.items():
        precision = score(Submission(links), gold)["cea"]["precision"]
        recall = precision * links.height / known.height  # a cell whose entity is absent needs no answer
        scores[name] = {
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall),
        }
    return scores


@pytest.mark.parametrize(("task", "measure"), FLOORS)
def test_score_is_above_its_floor(scores, task, measure):
    assert scores[task][measure] >= FLOORS[task, measure]
