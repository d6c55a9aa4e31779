"""How well known an entity is."""

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.graph.index import Index
from annotator.graph.vocabulary import PLAIN
from annotator.pipeline.features.feature import FeatureValues


def popularity(index: Index, entity: Ints) -> Floats:
    return np.log1p(np.minimum(index.entities.popularity[entity], 20_000).astype(np.float32)) / 5


def _magnitude(index: Index) -> float:
    """Of the number of entities. A part of DBpedia or Wikidata counts as the whole that it stands for."""
    return float(np.log10(len(index) + 1)) if index.vocabulary == PLAIN else np.inf


def graph_size(index: Index) -> float:
    """From 0 for 10,000 entities to 1 for a million. A large graph holds obscure namesakes of anything."""
    return float(np.clip(_magnitude(index) / 2 - 2, 0, 1))


def prior_features(index: Index, entity: Ints) -> FeatureValues:
    facts = index.outgoing.counts(entity) + index.literals.counts(entity)
    size = graph_size(index)  # in a small graph, having much said about it does not make a thing famous
    return {
        "popularity.links": popularity(index, entity) * (0.3 + 0.7 * size),
        "popularity.facts": np.log1p(facts) / 3 * size,
        "popularity.names": np.log1p(index.entities.names.counts(entity)) / 3 * (0.3 + 0.7 * size),
        "popularity.list_size": np.full(len(entity), np.clip(_magnitude(index), 1, 4) / 2 - 2),
        "popularity.graph_size": np.full(len(entity), size),
    }
