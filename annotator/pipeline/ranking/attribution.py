"""Which features moved a candidate's score, in the sentences that declare them."""

from collections.abc import Iterator

import numpy as np

from annotator.arrays import Floats, Ints, firsts
from annotator.pipeline.features.declared import TOPICS
from annotator.pipeline.features.feature import AGAINST, FOR, Feature
from annotator.pipeline.ranking.network import INPUT_STEPS, input_matrix
from annotator.pipeline.ranking.scoring import ScoredCandidates

AGAINST_IT = "Against it: "
_TELLING = 0.4  # of a score, which is the logarithm of odds
_PRESENT = 0.3 * INPUT_STEPS
# Explanations state these themselves, with the names and values at hand.
_STATED = ("name.", "whole.", "variant.", "clash.", "class.", "agreement", "fields.")


def against_it(sentence: str) -> str:
    return AGAINST_IT + sentence[0].lower() + sentence[1:]


def decisive_features(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    """`shown` is by cell, best first. The best is compared with the second, and every other with the best."""
    network, places = scored.network, np.arange(len(shown))
    is_best = firsts(scored.candidates.cell[shown])
    has_second = np.append(~is_best[1:], False)[: len(shown)]
    rival = np.where(is_best, places + has_second, np.maximum.accumulate(places * is_best))
    values = input_matrix({name: scored.features[name][shown] for name in network.names}, network.names)
    slopes = network.gradients(values)
    lead = (slopes + slopes[:, rival]) / 2 * (values - values[:, rival])
    row_of = {name: row for row, name in enumerate(network.names)}
    topics = [*TOPICS, (scored.scorer.options.features, "the model's own features speak for a rival.")]
    for features, behind in topics:
        known = [each for each in features if each.name in row_of]
        rows = [row_of[name] for each in known for name in (each.name, f"{each.name}.lead") if name in row_of]
        total = lead[rows].sum(axis=0)
        told = [each for each in known if not each.name.startswith(_STATED)]
        own = [row_of[each.name] for each in told]
        present = values[own] > _PRESENT
        gains = lead[own] * present * (total > _TELLING)
        losses = -slopes[own] * values[own] * present
        for place, sentence in _strongest(told, FOR, gains, 0):
            yield int(shown[place]), sentence
        for place, sentence in _strongest(told, AGAINST, losses, _TELLING):
            yield int(shown[place]), against_it(sentence)
        yield from ((candidate, AGAINST_IT + behind) for candidate in shown[total < -_TELLING].tolist())


def _strongest(
    features: list[Feature], direction: int, effects: Floats, least: float
) -> Iterator[tuple[int, str]]:
    """For each candidate, the sentence of the feature of this direction with the largest effect."""
    if features:
        effects = effects * np.array([each.direction == direction for each in features])[:, None]
        best = effects.argmax(axis=0)
        yield from (
            (place, features[best[place]].sentence)
            for place in np.flatnonzero(effects.max(axis=0) > least).tolist()
        )
