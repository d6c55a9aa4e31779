"""How the shipped networks for classes and properties are fitted."""

from collections.abc import Mapping
from pathlib import Path

from annotator.graph.interface import LocalGraph
from annotator.pipeline.ranking.model import STEPS
from annotator.training.descent import Recipe
from annotator.training.examples import read_examples
from annotator.training.fitting import TrainingBatch
from annotator.training.held_out import FOLDS
from scripts.fitting.header_drill import header_drill

RECIPES = {
    "type": Recipe(units=8, steps=2000, groups_per_step=128, decay=5e-4, starts=5, dropout=0.02),
    "property": Recipe(units=10, steps=1800, groups_per_step=48, decay=7e-4, starts=4, dropout=0.02),
}
_DRILL_WEIGHT = 0.4


def step_weights(name: str, generated: bool) -> Mapping[str, float]:
    """What the columns of the set with this name count for."""
    if name.startswith("toughtables"):  # its gold is the class that all entities share, not the commonest
        return {"type": 0}
    # Generated columns are many and easy, and would drown real tables.
    return {"type": 0.1, "property": 0.06} if generated else {}


def own_batches(shared: Path, dbpedia: LocalGraph) -> list[TrainingBatch]:
    """Sets that teach only these steps."""
    drill = header_drill(read_examples(shared / "benchmarks/synthetic", dbpedia.whole), dbpedia.whole)
    steps = {**dict.fromkeys(STEPS, 0.0), "property": _DRILL_WEIGHT}
    return [
        TrainingBatch(drill, dbpedia, fold, drill.tasks[fold::FOLDS], step_weights=steps)
        for fold in range(FOLDS)
    ]
