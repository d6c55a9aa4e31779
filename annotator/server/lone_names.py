"""The engine's weights, for a name that comes without a column."""

import numpy as np

from annotator.arrays import Floats, sums
from annotator.pipeline.ranking.model import Choice, Model, shipped

_FAINTEST, _PLAIN = 0.75, 0.97  # of `name.quality`: no sign that the entity is meant, and a full one
_SUREST = 0.97


class LoneNames(Model):
    """In a table, a link that no other row supports is suspect. A query has no other rows to support it.

    So the weights still share out belief among the candidates, but that one of them is meant at all
    may also rest on a well-matching name which the context does not contradict.
    """

    def __init__(self) -> None:
        super().__init__(shipped().networks)

    def probabilities(self, step: str, choice: Choice) -> Floats:
        weighed, features = shipped().probabilities(step, choice), choice.features
        if "name.quality" not in features:  # classes or properties
            return weighed
        share = weighed / np.maximum(sums(choice.group, weighed, len(weighed))[choice.group], 1e-30)
        named = np.interp(features["name.quality"], [_FAINTEST, _PLAIN], [0, _SUREST])
        return np.maximum(weighed, share * named * (1 - features["clash.all"].clip(0, 1))).astype(np.float32)
