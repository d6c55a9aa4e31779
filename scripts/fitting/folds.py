"""Fitting all networks in one pass of the engine over the tables.

Every batch runs in a thread of its own, and pauses at each step until all have arrived. The step's
networks are then trained, one for each fold and one on everything. A batch goes on with the network
that never saw its fold, so later steps train on inputs as uncertain as those of new tables.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from annotator.arrays import Floats, firsts
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.ranking.model import SMALL_GRAPHS, Choice, Network, input_matrix, network_for
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from scripts.fitting.examples import GENERATED, Examples
from scripts.fitting.training import Recipe, Sample, train

FOLDS = 4
_EARLY = Recipe(units=12, steps=1500, groups_per_step=256, decay=1e-4, starts=2, dropout=0.04)
RECIPES = {
    "first": _EARLY,
    "second": _EARLY,
    "third": Recipe(units=14, steps=4000, groups_per_step=256, decay=7e-5, starts=4, dropout=0.03),
    SMALL_GRAPHS: Recipe(units=10, steps=2500, groups_per_step=256, decay=1e-4, starts=3, dropout=0.02),
    "type": Recipe(units=4, steps=1500, groups_per_step=64, decay=2e-3, starts=3, dropout=0.05),
    "property": Recipe(units=10, steps=1200, groups_per_step=48, decay=1e-3, starts=3, dropout=0.02),
}
_GROUPS_PER_TABLE = 1500
_INVENTED_FOR_SMALL_GRAPHS = 25
_GENERATED_COLUMNS = {"type": 0.15, "property": 0.06}  # they are many and easy, and would drown real tables
_FULL_WEIGHT_CELLS = 60  # a larger table counts by the root of its size, since its cells are much alike


@dataclass(frozen=True, eq=False)
class Share:
    """Tables of one benchmark and one fold, with the weight of each."""

    examples: Examples
    graph: Graph
    fold: int
    tasks: list[Task]
    weights: dict[str, float]


@dataclass
class Fitting:
    shares: Sequence[Share]
    without: tuple[str, ...] = ()  # prefixes of features to leave out
    units: int | None = None
    networks: dict[str, list[Network]] = field(default_factory=dict)  # one for each fold, then the final one

    def run(self) -> list[list[Annotation]]:
        """Annotations of each share, by networks that were trained without its fold."""
        self._samples: dict[int, Sample] = {}
        self._barrier = threading.Barrier(len(self.shares), self._train)
        self._cores = threading.Semaphore(2)
        with ThreadPoolExecutor(len(self.shares)) as threads:
            runs = [threads.submit(self._annotate, number) for number in range(len(self.shares))]
            for run in runs:  # report the fault itself, not the threads that it stopped
                if (error := run.exception()) and not isinstance(error, threading.BrokenBarrierError):
                    raise error
            return [run.result() for run in runs]

    def _annotate(self, number: int) -> list[Annotation]:
        share = self.shares[number]
        try:
            with self._cores:
                return annotate_tasks(share.tasks, share.graph, Options(), _Pausing(self, number))
        except Exception:
            self._barrier.abort()
            raise

    def probabilities(self, number: int, step: str, choice: Choice) -> Floats:
        share = self.shares[number]
        if step not in self.networks:
            self._step, self._names = (
                step,
                [name for name in choice.features if not name.startswith(self.without)],
            )
            self._samples[number] = _sample(share, step, choice, self._names)
            self._cores.release()
            try:
                self._barrier.wait()
            finally:
                self._cores.acquire()
        return self.networks[network_for(step, choice)][share.fold].probabilities(choice)

    def _train(self) -> None:
        if self._step == "third":
            self.networks[SMALL_GRAPHS] = self._for_each_fold(
                RECIPES[SMALL_GRAPHS], _INVENTED_FOR_SMALL_GRAPHS
            )
        self.networks[self._step] = self._for_each_fold(RECIPES[self._step], 1)

    def _for_each_fold(self, recipe: Recipe, invented_weight: float) -> list[Network]:
        samples = [
            replace(
                sample, weights=sample.weights * (invented_weight if share.examples.kind == "invented" else 1)
            )
            for share, (_, sample) in zip(self.shares, sorted(self._samples.items()), strict=True)
        ]

        def without(fold: int) -> Network:
            parts = [sample for share, sample in zip(self.shares, samples, strict=True) if share.fold != fold]
            return train(self._names, Sample.joined(parts), replace(recipe, units=self.units or recipe.units))

        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(without, range(FOLDS + 1)))


@dataclass(frozen=True)
class _Pausing:
    fitting: Fitting
    number: int

    def probabilities(self, step: str, choice: Choice) -> Floats:
        return self.fitting.probabilities(self.number, step, choice)


def _sample(share: Share, step: str, choice: Choice, names: list[str]) -> Sample:
    judged, right, table = share.examples.label(step, choice)
    starts = np.flatnonzero(firsts(choice.group))
    table, judged = table[starts], judged[starts]
    if step == "type" and not share.examples.gold.rules.class_sets:
        judged &= np.bincount(choice.group, right) > 0  # where no class costs points, none need be withheld
    size = np.maximum(np.bincount(table, judged)[table], 1)
    drawn = judged & (np.random.default_rng(0).random(len(starts)) < _GROUPS_PER_TABLE / size)
    weights = np.array([share.weights[task.table.name] for task in choice.batch.tasks])[table]
    weights *= np.minimum(1, np.sqrt(_FULL_WEIGHT_CELLS / size)) * np.maximum(1, size / _GROUPS_PER_TABLE)
    if share.examples.kind in GENERATED:
        weights *= _GENERATED_COLUMNS.get(step, GENERATED[share.examples.kind])
    kept = drawn[choice.group]
    inputs = input_matrix({name: choice.features[name][kept] for name in names}, names)
    return Sample(
        inputs.T.astype(np.int16, order="C"), right[kept], np.bincount(choice.group)[drawn], weights[drawn]
    )
