"""Fitting one network by gradient descent on the likelihood of the right options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, members
from annotator.pipeline.features.feature import Feature
from annotator.pipeline.ranking.network import INPUT_STEPS, WEIGHT_STEPS, Network, softmax


@dataclass(frozen=True, eq=False)
class Sample:
    inputs: Ints  # options by features, in whole steps
    offset: Floats  # of each option's score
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
    decay: float  # the cost of large weights or, when adapting a network, of moving away from it
    starts: int = 1
    dropout: float = 0  # the share of features hidden from each group, so that none is relied on alone
    rate: float = 0.02


@dataclass(frozen=True, eq=False)
class _Weights:
    """For inputs with their mean taken off."""

    inputs: Floats  # features by units
    bias: Floats
    output: Floats


def train(
    features: Sequence[Feature],
    sample: Sample,
    recipe: Recipe,
    start: Network | None = None,
    none: bool = True,
) -> Network:
    """Adapt `start`; or else merge several networks from random starts into one that averages their scores.

    Without `none`, every group holds a right option, and only the order within groups is learnt.
    """
    names, mean = [each.name for each in features], sample.inputs.mean(axis=0, dtype=np.float32)
    direction = np.array([each.direction for each in features], np.float32)
    fitted = []
    for seed in range(1 if start else recipe.starts):
        random = np.random.default_rng(seed)
        weights = _unpacked(start, names, mean) if start else _random(random, len(names), recipe.units)
        _descend(weights, sample, mean, recipe, direction, random, anchored=start is not None, none=none)
        fitted.append(weights)
    inputs = np.stack([each.inputs.T * (1 - recipe.dropout) for each in fitted])
    bias, output = np.stack([each.bias for each in fitted]), np.stack([each.output for each in fitted])
    output /= len(fitted)
    plain_inputs, plain_bias = output[:, 0] @ inputs[:, 0], output[:, 0] @ bias[:, 0]
    inputs = np.rint(np.vstack([plain_inputs, *inputs[:, 1:]]) * WEIGHT_STEPS)
    bias = np.rint(np.hstack([plain_bias, *bias[:, 1:]]) * WEIGHT_STEPS - inputs @ mean / INPUT_STEPS)
    output = np.rint(np.hstack([1, *output[:, 1:]]) * WEIGHT_STEPS).astype(np.float32)
    used = (output != 0) & inputs.any(axis=1)
    used[0] = True
    return Network(names, inputs[used], bias[used], output[used])


def _random(random: np.random.Generator, features: int, units: int) -> _Weights:
    inputs = random.normal(0, 0.15, (features, units)).astype(np.float32)
    output = random.normal(0, 0.3, units).astype(np.float32)
    output[0] = 1
    return _Weights(inputs, np.zeros(units, np.float32), output)


def _unpacked(network: Network, names: list[str], mean: Floats) -> _Weights:
    """A feature that the network has never seen starts without any effect."""
    known = dict(zip(network.names, network.inputs.T / WEIGHT_STEPS, strict=True))
    inputs = np.array([known.get(name, 0 * network.bias) for name in names], np.float32)
    return _Weights(
        inputs, network.bias / WEIGHT_STEPS + mean / INPUT_STEPS @ inputs, network.output / WEIGHT_STEPS
    )


def _descend(
    own: _Weights,
    sample: Sample,
    mean: Floats,
    recipe: Recipe,
    direction: Floats,
    random: np.random.Generator,
    anchored: bool,
    none: bool,
) -> None:
    offsets = np.concatenate([[0], np.cumsum(sample.sizes)])
    weights = inputs, bias, output = own.inputs, own.bias, own.output
    anchors = [each * anchored for each in weights]
    decays = (recipe.decay, recipe.decay * anchored, recipe.decay)
    side = np.sign(output)
    bound = direction[:, None] * side
    velocity, scale = ([np.zeros_like(each) for each in weights] for _ in range(2))
    shape = (recipe.steps, recipe.groups_per_step)
    drawn = random.choice(len(sample.sizes), shape, p=sample.weights / sample.weights.sum())
    masks = (random.random((1024, len(mean))) >= recipe.dropout) / np.float32(INPUT_STEPS)
    for step, groups in enumerate(drawn, 1):
        group, option = members(offsets, groups)
        features = sample.inputs[option] - mean
        features *= masks[random.integers(len(masks), size=len(groups))[group]]
        hidden = features @ inputs + bias
        active = hidden > 0
        active[:, 0] = True
        hidden *= active
        probability = softmax(group, hidden @ output + sample.offset[option], none)
        # Any of several right options will do; without one, "none" is right.
        wanted = (probability + 1e-9) * sample.right[option]
        wanted /= np.maximum(np.bincount(group, wanted), 1e-12)[group].astype(np.float32)
        error = (probability - wanted) / len(groups)
        back = error[:, None] * output * active
        gradients = [features.T @ back, back.sum(axis=0), error @ hidden]
        rate = recipe.rate * min(1, step / 30) * (1 - step / (recipe.steps + 1))
        for at, weight in enumerate(weights):  # Adam
            gradient = gradients[at] + decays[at] * (weight - anchors[at])
            velocity[at] += 0.1 * (gradient - velocity[at])
            scale[at] += max(0.01, 1 / step) * (gradient**2 - scale[at])
            weight -= rate * velocity[at] / (np.sqrt(scale[at]) + 1e-7)
        # With these signs kept, more of good evidence can never lower a score, on any graph.
        output[output * side < 0] = 0
        inputs[inputs * bound < 0] = 0
