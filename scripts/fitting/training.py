"""Fitting one network by gradient descent on the likelihood of the right options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, members
from annotator.pipeline.model import INPUT_STEPS, WEIGHT_STEPS, Network, softmax


@dataclass(frozen=True, eq=False)
class Sample:
    inputs: Ints  # options by features, in whole steps
    right: Bools
    sizes: Ints  # options in each group
    weights: Floats  # of each group

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


@dataclass(frozen=True)
class Recipe:
    units: int
    steps: int
    groups_per_step: int
    decay: float  # the cost of large weights


def train(names: list[str], sample: Sample, recipe: Recipe) -> Network:
    random = np.random.default_rng(0)
    offsets = np.concatenate([[0], np.cumsum(sample.sizes)])
    mean = sample.inputs.mean(axis=0, dtype=np.float32)
    inputs = random.normal(0, 0.15, (len(names), recipe.units)).astype(np.float32)
    bias, output = np.zeros(recipe.units, np.float32), random.normal(0, 0.3, recipe.units).astype(np.float32)
    output[0] = 1
    weights = [inputs, bias, output]
    velocity, scale = ([np.zeros_like(each) for each in weights] for _ in range(2))
    drawn = random.choice(
        len(sample.sizes), (recipe.steps, recipe.groups_per_step), p=sample.weights / sample.weights.sum()
    )
    for step, groups in enumerate(drawn, 1):
        group, option = members(offsets, groups)
        features = (sample.inputs[option] - mean) / np.float32(INPUT_STEPS)
        hidden = features @ inputs + bias
        active = hidden > 0
        active[:, 0] = True
        hidden *= active
        probability = softmax(group, hidden @ output)
        # Any of several right options will do; without one, "none" is right.
        wanted = (probability + 1e-9) * sample.right[option]
        wanted /= np.maximum(np.bincount(group, wanted), 1e-12)[group].astype(np.float32)
        error = (probability - wanted) / len(groups)
        back = error[:, None] * output * active
        gradients = [
            features.T @ back + recipe.decay * inputs,
            back.sum(axis=0),
            error @ hidden + recipe.decay * output,
        ]
        rate = 0.02 * min(1, step / 30) * (1 - step / (recipe.steps + 1))
        for weight, gradient, mean_step, mean_square in zip(
            weights, gradients, velocity, scale, strict=True
        ):  # Adam
            mean_step += 0.1 * (gradient - mean_step)
            mean_square += max(0.01, 1 / step) * (gradient**2 - mean_square)
            weight -= rate * mean_step / (np.sqrt(mean_square) + 1e-7)
    inputs = np.rint(inputs * WEIGHT_STEPS)
    bias = np.rint(bias * WEIGHT_STEPS - mean / INPUT_STEPS @ inputs)
    output = np.rint(output * WEIGHT_STEPS)
    used = (output != 0) & inputs.any(axis=0)
    used[0] = True
    return Network(names, np.ascontiguousarray(inputs.T[used]), bias[used], output[used])
