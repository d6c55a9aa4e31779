"""How well known an entity is."""

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.graph.index import Index
from annotator.pipeline.features.feature import FeatureValues


def popularity(index: Index, entity: Ints) -> Floats:
    return np.log1p(np.minimum(index.entities.popularity[entity], 20_000).astype(np.float32)) / 5


def prior_features(index: Index, entity: Ints) -> FeatureValues:
    facts = index.outgoing.counts(entity) + index.literals.counts(entity)
    # The larger a graph, the likelier it is to hold an obscure namesake of anything; and in a small one,
    # having much said about it does not make a thing famous.
    size = np.clip(np.log10(len(index) + 1) / 2 - 2, 0, 1)
    return {
        "popularity.links": popularity(index, entity) * (0.3 + 0.7 * size),
        "popularity.facts": np.log1p(facts) / 3 * size,
        "popularity.names": np.log1p(index.entities.names.counts(entity)) / 3 * (0.3 + 0.7 * size),
        "popularity.graph_size": np.full(len(entity), size),
    }
