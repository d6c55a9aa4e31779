"""A small network that turns features into the probability of each option, and of none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.arrays import Floats, Ints, maxima
from annotator.pipeline.features.feature import FeatureValues

# Inputs and weights are whole numbers of these steps. Sums of their products are then exact in
# float32, so no BLAS kernel, batch size or thread count can change a result.
INPUT_STEPS = 64
WEIGHT_STEPS = 128


def input_matrix(features: FeatureValues, names: Sequence[str]) -> Floats:
    """One row for each feature, in whole steps."""
    matrix = np.empty((len(names), len(features[names[0]])), np.float32)
    for row, name in zip(matrix, names, strict=True):
        row[:] = features[name]
    matrix *= INPUT_STEPS
    return np.rint(matrix, out=matrix)


def softmax(group: Ints, scores: Floats, none: bool = True) -> Floats:
    """Probabilities within each group, which by default also holds the option 'none' with a score of 0."""
    lifted = scores if none else scores - scores.min(initial=0)
    highest = maxima(group, lifted, group[-1] + 1 if len(group) else 0)
    odds = np.exp(lifted - highest[group])
    return (odds / (np.bincount(group, odds) + none * np.exp(-highest))[group]).astype(np.float32)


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
        bias, output = (np.array(stored[key], np.float32) for key in ("bias", "output"))
        if not inputs.shape[:1] == bias.shape == output.shape:
            raise ValueError("its layers differ in size")
        return cls(list(stored["inputs"]), inputs, bias, output)

    def to_json(self) -> dict[str, Any]:
        return {
            "inputs": dict(zip(self.names, self.inputs.T.astype(int).tolist(), strict=True)),
            "bias": self.bias.astype(int).tolist(),
            "output": self.output.astype(int).tolist(),
        }

    def scores(self, matrix: Floats) -> Floats:
        """The logarithm of each option's odds, from an `input_matrix`."""
        hidden = self.inputs @ matrix
        hidden += self.bias[:, None] * INPUT_STEPS
        np.maximum(hidden[1:], 0, out=hidden[1:])
        scores = self.output.astype(np.float64) @ hidden.astype(np.float64)
        return (scores / (INPUT_STEPS * WEIGHT_STEPS**2)).astype(np.float32)

    def probabilities(self, group: Ints, features: FeatureValues, none: bool = True) -> Floats:
        return softmax(group, self.scores(input_matrix(features, self.names)), none)
