"""A small network that turns features into the probability of each option, and of none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.arrays import Floats, Ints, firsts
from annotator.pipeline.features.feature import FeatureValues

# Inputs and weights are whole numbers of these steps. Sums of their products are then exact in
# float32, so no BLAS kernel, batch size or thread count can change a result.
INPUT_STEPS = 64
WEIGHT_STEPS = 128
_OPTIONS_AT_ONCE = 4096  # so that their inputs stay in the processor's cache


def input_matrix(
    features: FeatureValues, names: Sequence[str], options: slice | Ints = slice(None)
) -> Floats:
    """One row for each feature, in whole steps."""
    matrix = np.empty((len(names), len(features[names[0]][options])), np.float32)
    for row, name in zip(matrix, names, strict=True):
        row[:] = features[name][options]
    matrix *= INPUT_STEPS
    return np.rint(matrix, out=matrix)


def softmax(group: Ints, scores: Floats, none: bool = True) -> Floats:
    """Probabilities within each group, which by default also holds the option 'none' with a score of 0."""
    if not len(group):
        return scores
    highest = np.maximum.reduceat(scores, np.flatnonzero(firsts(group))).clip(0 if none else -np.inf)
    odds = np.exp(scores - highest[group])
    return (odds / (np.bincount(group, odds) + (np.exp(-highest) if none else 0))[group]).astype(np.float32)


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

    def gradients(self, matrix: Floats) -> Floats:
        """By feature and option, how much one whole step more of the feature would add to the score."""
        active = self.inputs @ matrix + self.bias[:, None] * INPUT_STEPS > 0
        active[0] = True
        return self.inputs.T @ (self.output[:, None] * active) / (INPUT_STEPS * WEIGHT_STEPS**2)

    def log_odds(self, features: FeatureValues, options: Ints | None = None) -> Floats:
        """For all options; or only for these, and 0 for the others."""
        scores = np.zeros(len(features[self.names[0]]), np.float32)
        for start in range(0, len(scores if options is None else options), _OPTIONS_AT_ONCE):
            part = slice(start, start + _OPTIONS_AT_ONCE)
            chosen = part if options is None else options[part]
            scores[chosen] = self.scores(input_matrix(features, self.names, chosen))
        return scores

    def probabilities(self, group: Ints, features: FeatureValues) -> Floats:
        return softmax(group, self.log_odds(features))
