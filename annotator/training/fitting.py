"""Fitting all networks in one pass of the engine over the tables.

Every batch runs in a thread of its own, and pauses at each step until all have arrived. The step's
networks are then trained, one for each fold and one on everything. A batch goes on with the network
that never saw its fold, so later steps train on inputs as uncertain as those of new tables.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from annotator.arrays import firsts
from annotator.graph.interface import Graph
from annotator.graph.storage import Arrays
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.features.feature import Feature
from annotator.pipeline.ranking.model import Choice, Model, features_of
from annotator.pipeline.ranking.network import Network, input_matrix
from annotator.pipeline.run import annotate_as_given
from annotator.pipeline.task import Options, Task
from annotator.training.descent import Recipe, Sample, train
from annotator.training.examples import Examples

_THREADS = 2
_GROUPS_PER_TABLE = 1500
_FULL_WEIGHT_CELLS = 60  # a larger table counts by the root of its size, since its cells are much alike


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """Tables of one set and one fold."""

    examples: Examples
    graph: Graph
    fold: int
    tasks: list[Task]
    options: Options = field(default_factory=Options)
    table_weights: Mapping[str, float] = field(default_factory=dict)  # 1 for tables that are not named
    step_weights: Mapping[str, float] = field(default_factory=dict)  # likewise; 0 teaches a step nothing
    arrays: Arrays = field(default_factory=dict)  # of the model, as learnt without this fold


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model  # trained on all folds
    held_out: list[list[Annotation]]  # for each batch, by networks that were trained without its fold


def fit(
    batches: Sequence[TrainingBatch],
    recipes: Mapping[str, Recipe],
    base: Model,
    adapt: bool = False,
    without: tuple[str, ...] = (),
) -> Fit:
    """Fit the steps that have a recipe, afresh or by adapting `base`, which also serves the other steps.

    `without` holds prefixes of features to leave out.
    """
    fitting = _Fitting(batches, recipes, base, adapt, without)
    # BLAS's own threads would wait for these at full load.
    with threadpool_limits(1), ThreadPoolExecutor(len(batches)) as threads:
        runs = [threads.submit(fitting.annotate, batch) for batch in batches]
        for run in runs:  # report the fault itself, not the threads that it stopped
            if (error := run.exception()) and not isinstance(error, threading.BrokenBarrierError):
                raise error
    final = {step: networks[None] for step, networks in fitting.networks.items()}
    return Fit(replace(base, networks={**base.networks, **final}), [run.result() for run in runs])


@dataclass(eq=False)
class _Fitting:
    batches: Sequence[TrainingBatch]
    recipes: Mapping[str, Recipe]
    base: Model
    adapt: bool
    without: tuple[str, ...]

    def __post_init__(self) -> None:
        self.networks: dict[str, dict[int | None, Network]] = {}  # by step, then by the fold left out
        self._samples: dict[TrainingBatch, Sample] = {}
        self._barrier = threading.Barrier(len(self.batches), self._train)
        self._cores = threading.Semaphore(_THREADS)

    def annotate(self, batch: TrainingBatch) -> list[Annotation]:
        model = _Pausing(
            **vars(replace(self.base, arrays={**self.base.arrays, **batch.arrays})), fitting=self, batch=batch
        )
        try:
            with self._cores:
                return annotate_as_given(batch.tasks, batch.graph, batch.options, model)
        except BaseException:
            self._barrier.abort()
            raise

    def network(self, batch: TrainingBatch, step: str, choice: Choice) -> Network:
        if step not in self.networks:
            self._step = step
            declared = features_of(step, batch.options.features)
            self._features = [
                each
                for each in declared
                if each.name in choice.features and not each.name.startswith(self.without)
            ]
            self._samples[batch] = _sample(batch, step, choice, self._features)
            self._cores.release()
            try:
                self._barrier.wait()
            finally:
                self._cores.acquire()
        return self.networks[step][batch.fold]

    def _train(self) -> None:
        step = self._step

        def leaving_out(fold: int | None) -> Network:
            parts = [self._samples[batch] for batch in self.batches if batch.fold != fold]
            if not any(part.weights.any() for part in parts):
                return self.base.networks[step]
            start = self.base.networks[step] if self.adapt else None
            return train(self._features, Sample.joined(parts), self.recipes[step], start, none=step != "rank")

        folds = [None, *sorted({batch.fold for batch in self.batches})]
        with ThreadPoolExecutor(_THREADS) as threads:
            self.networks[step] = dict(zip(folds, threads.map(leaving_out, folds), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Pausing(Model):
    fitting: _Fitting
    batch: TrainingBatch

    def network(self, step: str, choice: Choice) -> Network:
        if step in self.fitting.recipes:
            return self.fitting.network(self.batch, step, choice)
        return super().network(step, choice)


def _sample(batch: TrainingBatch, step: str, choice: Choice, features: Sequence[Feature]) -> Sample:
    judged, right, table = batch.examples.label(step, choice)
    starts = np.flatnonzero(firsts(choice.group))
    table, judged = table[starts], judged[starts] & (batch.step_weights.get(step, 1) > 0)
    if step == "type" and not batch.examples.gold.rules.class_sets:
        judged &= np.bincount(choice.group, right) > 0  # where no class costs points, none need be withheld
    if step == "rank":
        judged &= (np.bincount(choice.group, right) > 0) & (np.bincount(choice.group, ~right) > 0)
    size = np.maximum(np.bincount(table, judged)[table], 1)
    drawn = judged & (np.random.default_rng(0).random(len(starts)) < _GROUPS_PER_TABLE / size)
    weights = np.array([batch.table_weights.get(task.table.name, 1.0) for task in choice.batch.tasks])[table]
    weights *= np.minimum(1, np.sqrt(_FULL_WEIGHT_CELLS / size)) * np.maximum(1, size / _GROUPS_PER_TABLE)
    weights *= batch.step_weights.get(step, 1)
    kept, names = drawn[choice.group], [each.name for each in features]
    inputs = input_matrix({name: choice.features[name][kept] for name in names}, names)
    offset = np.broadcast_to(choice.offset, len(kept))[kept].astype(np.float32)
    return Sample(
        inputs.T.astype(np.int16, order="C"),
        offset,
        right[kept],
        np.bincount(choice.group)[drawn],
        weights[drawn],
    )
