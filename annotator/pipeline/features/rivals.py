"""How a candidate's name stands beside those of its cell's other candidates."""

import numpy as np

from annotator.arrays import Bools, Ints, Numbers
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.features.feature import FeatureValues

_LONG_NAME = np.log1p(12) / 2  # on the scale of `name.length`


def namesake_features(candidates: Candidates, own: FeatureValues, offered: Ints) -> FeatureValues:
    """`offered` is how many candidates each one's cell had before pruning."""
    size, namesakes = own["popularity.graph_size"], _others(candidates, own["name.equal"])
    return {
        "name.ambiguity": own["name.ambiguity"] * size,
        "name.rivals": np.log(np.minimum(offered, 100)) / 3 * size,
        "name.namesakes": np.log1p(namesakes),
        # In a large graph, even a name that only one entity has may well mean something else.
        "name.unique": own["name.equal"] * (namesakes == 0) * (1 - size),
    }


def rival_features(candidates: Candidates, own: FeatureValues) -> FeatureValues:
    """Those that rest on words and meanings."""
    equivalent = (own["whole.all_firm"] > 0) & ~own["name.related"] & ~own["name.listed"]
    part = (own["variant.head"] | own["variant.part"] | own["variant.bare"]) & own["name.exact"]
    part &= (own["name.length"] > _LONG_NAME) & ~own["name.after_comma"] & ~own["words.negated"]
    unrivalled = (own["name.namesakes"] == 0) * (1 - own["popularity.graph_size"])
    equivalents, unlike = _others(candidates, equivalent), 1 - candidates.highest(own["name.cosine"])
    return {
        "name.equivalent": equivalent * (equivalents == 0) * unrivalled,
        "name.unique_part": part * (_others(candidates, part | equivalent) == 0) * unrivalled,
        "name.less_whole": ~equivalent & ~own["name.equal"] & (equivalents > 0),
        "name.unlike": _is_unlike(own),
        "meaning.if_unlike": 4 * own["meaning.name.lead"] * unlike,
    }


def _others(candidates: Candidates, marks: Bools) -> Numbers:
    return np.bincount(candidates.group, marks)[candidates.group] - marks


def is_outdone(candidates: Candidates, features: FeatureValues) -> Bools:
    """Whether a rival has the cell as its very label, and suits the row and column no worse."""
    as_label = features["name.exact"] & features["name.label"] & ~features["name.lost_comma"]
    as_label &= ~features["variant.part"] & ~features["name.less_whole"]
    standing = features["agreement.matched"] - features["clash.all"] + features["class.best"] + 5
    return ~as_label & (candidates.highest(standing * as_label) > standing - 0.1)


def _is_unlike(features: FeatureValues) -> Bools:
    """Whether nothing in the name, not even its meaning or initials, speaks for the entity."""
    by_letters = (features["name.cosine"] < 0.15) & (features["name.similarity"] < 0.45)
    by_words = (features["words.cell_covered"] < 0.3) & (features["meaning.name"] < 0.6)
    return by_letters & by_words & ~(features["name.capitals"] & (features["name.holds_cell"] == 1))
