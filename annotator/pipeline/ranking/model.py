"""All that is fitted: a network for each step of the engine, and what else training has learnt."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from annotator.arrays import Floats, Ints
from annotator.pipeline.batch import Batch
from annotator.pipeline.columns.features import COLUMN_FEATURES
from annotator.pipeline.features.declared import ENTITY_FEATURES
from annotator.pipeline.features.feature import Feature, FeatureValues
from annotator.pipeline.ranking.network import Network
from annotator.pipeline.remembered import REMEMBERED_FEATURES

WEIGHTS = Path(__file__).with_name("weights")  # a file for each step
ENTITY_STEPS = ("first", "second", "rank", "decide")
STEPS = (*ENTITY_STEPS, "type", "property")


def features_of(step: str, added: Sequence[Feature] = ()) -> list[Feature]:
    """What a step may weigh. A user's own features are about entities."""
    return list(COLUMN_FEATURES.get(step, [*ENTITY_FEATURES, *REMEMBERED_FEATURES, *added]))


@dataclass(frozen=True, eq=False)
class Choice:
    """Options to choose among, in groups: entities for cells, classes for columns, properties for pairs."""

    batch: Batch
    about: Ints  # the cell, the column, or `pack` of two columns; sorted
    group: Ints  # the same, numbered without gaps
    option: Ints
    features: FeatureValues
    offset: Floats | float = 0  # what the table's own odds add to each option's score


@dataclass(frozen=True, eq=False)
class Model:
    networks: Mapping[str, Network]  # by step
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # each learner prefixes its own names
    encoder: str | None = None  # the one that it was trained with

    def network(self, step: str, choice: Choice) -> Network:
        return self.networks[step]

    def probabilities(self, step: str, choice: Choice) -> Floats:
        return self.network(step, choice).probabilities(choice.group, choice.features)


@cache
def shipped() -> Model:
    files = sorted(WEIGHTS.glob("*.json"))
    return Model({file.stem: Network.from_json(json.loads(file.read_bytes())) for file in files})
