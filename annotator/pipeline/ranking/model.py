"""The fitted part: a small network that turns evidence into the probability of each option, and of none."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from annotator.arrays import Floats, Ints, maxima
from annotator.pipeline.batch import Batch

Features: TypeAlias = dict[str, NDArray[Any]]

WEIGHTS = Path(__file__).with_name("weights.json")
# Inputs and weights are whole numbers of these steps. Sums of their products are then exact in
# float32, so no BLAS kernel, batch size or thread count can change a result.
INPUT_STEPS = 64
WEIGHT_STEPS = 128
SMALL_GRAPHS = "third, on small graphs"
_SMALL_GRAPH = 0.6  # no entity has 400 incoming links


@dataclass(frozen=True, eq=False)
class Choice:
    """Options to choose among, in groups: entities for cells, classes for columns, properties for pairs."""

    batch: Batch
    about: Ints  # the cell, the column, or `pack` of two columns; sorted
    group: Ints  # the same, numbered without gaps
    option: Ints
    features: Features


class Model(Protocol):
    def probabilities(self, step: str, choice: Choice) -> Floats: ...


def input_matrix(features: Features, names: list[str]) -> Floats:
    """One row for each feature, in whole steps."""
    matrix = np.empty((len(names), len(features[names[0]])), np.float32)
    for row, name in zip(matrix, names, strict=True):
        row[:] = features[name]
    matrix *= INPUT_STEPS
    return np.rint(matrix, out=matrix)


def softmax(group: Ints, scores: Floats) -> Floats:
    """Probabilities within each group, which also holds the option 'none' with a score of 0."""
    highest = maxima(group, scores, group[-1] + 1 if len(group) else 0)
    odds = np.exp(scores - highest[group])
    return (odds / (np.bincount(group, odds) + np.exp(-highest))[group]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer. Its first unit is not rectified, and so carries each feature's plain effect."""

    names: list[str]
    inputs: Floats  # units by features
    bias: Floats
    output: Floats

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Network":
        inputs = np.array(list(stored["inputs"].values()), np.float32).T
        return cls(
            list(stored["inputs"]), inputs, *(np.array(stored[k], np.float32) for k in ("bias", "output"))
        )

    def probabilities(self, choice: Choice) -> Floats:
        hidden = self.inputs @ input_matrix(choice.features, self.names)
        hidden += self.bias[:, None] * INPUT_STEPS
        np.maximum(hidden[1:], 0, out=hidden[1:])
        scores = self.output.astype(np.float64) @ hidden.astype(np.float64) / (INPUT_STEPS * WEIGHT_STEPS**2)
        return softmax(choice.group, scores.astype(np.float32))


def network_for(step: str, choice: Choice) -> str:
    """A small, curated graph has a last step of its own: its facts are surer, and fame means little there."""
    is_small = step == "third" and (choice.features["popularity.scale"][:1] < _SMALL_GRAPH).all()
    return SMALL_GRAPHS if is_small else step


@dataclass(frozen=True)
class Fitted:
    networks: Mapping[str, Network]

    def probabilities(self, step: str, choice: Choice) -> Floats:
        return self.networks[network_for(step, choice)].probabilities(choice)


@cache
def shipped() -> Fitted:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Fitted({step: Network.from_json(network) for step, network in stored.items()})
