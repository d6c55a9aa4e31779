"""What holds of a candidate however the weights were fitted."""

import numpy as np

from annotator.arrays import Bools
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.features.feature import FeatureValues

# Each is on the scale of its feature.
_THREE_FACTS = np.log1p(2.3)
_THREE_TEXTS, _FOUR_ROWS = np.log(2.5) / 3, np.log(3.5) / 3
_FOUR_LETTERS = np.log1p(3.5) / 2
_FAR = np.log10(1 + 120 / 4)  # 120 times the distance that is usual in the table
_RELIABLE = 0.8  # of the sure rows


def is_settled_by_code(features: FeatureValues) -> Bools:
    """A code beside a name settles it, unless the name is another entity's and not this one's."""
    contested = (features["name.namesakes"] > 0) & ~features["name.equal"]
    return (features["agreement.identifier"] > 0.7) & ~contested & (features["clash.identifier"] == 0)


def is_sole_bearer(candidates: Candidates, features: FeatureValues, has_users_word: Bools) -> Bools:
    """In a curated graph, the one entity with the cell as its name, unless the table or the user objects."""
    # "Mercury (planet)" is a namesake of Mercury, and so is a name with its words turned round.
    qualified = features["name.base"] & ~features["name.after_comma"]
    namesake = features["name.exact"] & (qualified | features["variant.turned"])
    # A short word in capitals may stand for anything.
    sole = (features["name.unique"] > 0.5) & ~features["name.capitals"] & (features["clash.all"] == 0)
    if not sole.any():
        return sole
    standing = features["agreement.matched"] + features["correspondence.agrees"] + features["class.best"]
    against = features["clash.header"] + features["correspondence.differs"] + features["distance.far"]
    unopposed = (standing > candidates.highest(standing) - 0.1) & (against == 0)
    return sole & unopposed & (candidates.highest(namesake | has_users_word) == 0)


def is_ruled_out(features: FeatureValues) -> Bools:
    """Only an identifier outweighs any of these."""
    in_curated_graph = (features["popularity.graph_size"] < 0.5) & (
        _is_unknown_code(features) | _is_contradicted(features)
    )
    anywhere = _is_stranger(features) | _is_odd_row(features) | (features["distance.far"] > _FAR)
    return (in_curated_graph | anywhere) & (features["agreement.identifier"] < 0.3)


def _is_stranger(features: FeatureValues) -> Bools:
    """Strangers share birthdays and towns, so an unlike name needs three facts."""
    # "Newark" begins like "New York" only as an abbreviation would.
    begins_alike = (features["words.abbreviated"] > 0) & (features["words.name_extra"] > 0)
    unlike = features["name.unlike"] | (
        begins_alike & (features["name.cosine"] < 0.5) & ~features["name.capitals"]
    )
    return unlike & (features["agreement.matched"] < _THREE_FACTS) & (features["repeat.duplicate_rows"] < 0.3)


def _is_odd_row(features: FeatureValues) -> Bools:
    """A text that many rows have does not mean an entity in just one, by a guess and a chance agreement."""
    guessed = ~features["name.exact"] | (features["words.left_out"] > 0.1)
    alone = (features["repeat.count"] > _FOUR_ROWS) & (features["repeat.same_text"] < 0.3)
    return guessed & alone & (features["name.capitals"] | (features["agreement.best"] < 0.6))


def _is_unknown_code(features: FeatureValues) -> Bools:
    """A column of codes that the graph does not know is not guessed at."""
    code = features["name.capitals"] & (features["name.length"] < _FOUR_LETTERS) & ~features["name.equal"]
    return code & (features["column.size"] > _THREE_TEXTS) & (features["agreement.best"] < 0.5)


def _is_contradicted(features: FeatureValues) -> Bools:
    """A town or a state on which the sure rows agree rules another one out."""
    clash = np.maximum(features["clash.link"], features["clash.text"])
    return (clash > _RELIABLE) & (features["clash.complete"] > 0.7) & (features["agreement"] == 0)
