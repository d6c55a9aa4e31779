"""Fitting one network by gradient descent on the likelihood of the right options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, members
from annotator.pipeline.ranking.model import INPUT_STEPS, WEIGHT_STEPS, Network, softmax
from scripts.fitting.directions import directions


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
    starts: int = 1
    dropout: float = 0  # the share of features hidden from each group, so that none is relied on alone


def train(names: list[str], sample: Sample, recipe: Recipe) -> Network:
    """Several networks from different starts, merged into one that averages their scores."""
    parts = zip(
        *(_descend(sample, recipe, directions(names), seed) for seed in range(recipe.starts)), strict=True
    )
    inputs, bias, output = (np.stack(part) for part in parts)
    output /= recipe.starts
    plain_inputs, plain_bias = output[:, 0] @ inputs[:, 0], output[:, 0] @ bias[:, 0]
    inputs = np.rint(np.vstack([plain_inputs, *inputs[:, 1:]]) * WEIGHT_STEPS)
    mean = sample.inputs.mean(axis=0, dtype=np.float32) / INPUT_STEPS
    bias = np.rint(np.hstack([plain_bias, *bias[:, 1:]]) * WEIGHT_STEPS - inputs @ mean)
    output = np.rint(np.hstack([1, *output[:, 1:]]) * WEIGHT_STEPS).astype(np.float32)
    used = (output != 0) & inputs.any(axis=1)
    return Network(names, inputs[used], bias[used], output[used])


def _descend(sample: Sample, recipe: Recipe, direction: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    """Weights for inputs with their mean taken off."""
    random = np.random.default_rng(seed)
    offsets = np.concatenate([[0], np.cumsum(sample.sizes)])
    mean = sample.inputs.mean(axis=0, dtype=np.float32)
    inputs = random.normal(0, 0.15, (len(mean), recipe.units)).astype(np.float32)
    bias, output = np.zeros(recipe.units, np.float32), random.normal(0, 0.3, recipe.units).astype(np.float32)
    output[0] = 1
    side = np.sign(output)
    bound = direction[:, None] * side
    weights = [inputs, bias, output]
    velocity, scale = ([np.zeros_like(each) for each in weights] for _ in range(2))
    drawn = random.choice(
        len(sample.sizes), (recipe.steps, recipe.groups_per_step), p=sample.weights / sample.weights.sum()
    )
    for step, groups in enumerate(drawn, 1):
        group, option = members(offsets, groups)
        features = (sample.inputs[option] - mean) / np.float32(INPUT_STEPS)
        features *= (random.random((len(groups), len(mean)), np.float32) >= recipe.dropout)[group]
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
        # With these signs kept, more of good evidence can never lower a score, on any graph.
        output[output * side < 0] = 0
        inputs[inputs * bound < 0] = 0
    return inputs.T * (1 - recipe.dropout), bias, output
