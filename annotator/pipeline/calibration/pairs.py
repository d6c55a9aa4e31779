"""Whether two rows of one table are the same. A row may have many duplicates, so these are no rivals."""

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.learning.clustering import Dendrogram
from annotator.odds import logistic, share_of_matches
from annotator.pipeline.calibration.confidence import field_features, rank_features
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.ranking.network import softmax
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.settings import SETTINGS

# In log odds.
_TEACHING = 4.0  # only pairs this sure teach, or a catalogue's look-alikes would vouch for one another
_LEAD = 2.0  # by so much a cluster must beat its decoy, to show that the table has duplicates
_LOWEST_CUTOFF, _HIGHEST_CUTOFF = -3.5, 3.0
_CUTOFF_RISE = 1.5  # for each step down in the logarithm of the share of duplicates

_ROUNDS = 3
_SLOPE = 0.7  # columns depend on one another, so the odds overstate
_MANY_DUPLICATES = 0.25  # of the rows; with fewer, the cut-off rises
_IMAGINED_ROWS = 3  # so that a small table stays near the shipped odds


def pair_odds(scored: ScoredCandidates, model: Model) -> Floats:
    """Each candidate by itself, as if it had no rival. Two networks judge it, as they err differently."""
    scorer, group = scored.scorer, scored.candidates.group
    votes: Floats = scorer.first_guess * scored.features["name.exact"] / 2
    taught = votes
    for _ in range(_ROUNDS):
        features = scorer.score("second", model, votes).features
        _, agree, differ, of_names = scorer.own_odds(taught)
        of_fields = SETTINGS.field_weight * (agree - differ)
        odds = model.networks["second"].log_odds(features) + of_fields + of_names
        # The networks know only rows with one vote each, but all of a row's duplicates teach the fields.
        votes, taught = softmax(group, odds - _TEACHING), logistic(odds - _TEACHING)
    alone = np.full(len(group), 0.95, np.float32)
    features |= field_features(agree, differ)
    features |= rank_features(features, alone) | {"rank.usual_share": alone}
    # What the column's other best candidates say of a link is left to `pair_probabilities`.
    decide = model.networks["decide"]
    features |= {name: 0 * alone for name in decide.names if name not in features}
    return (odds + decide.log_odds(features) + of_fields / 2 + of_names) / 2


def pair_probabilities(count: int, left: Ints, right: Ints, odds: Floats) -> Floats:
    """From the `pair_odds` of a table's rows, and how many of the rows have duplicates.

    A cluster's decoy is its best partner outside. Duplicates stand out from theirs, and look-alikes do not.
    """
    tree = Dendrogram.of(count, left, right, _SLOPE * (odds - _LOWEST_CUTOFF))
    own, decoy = (each / _SLOPE + _LOWEST_CUTOFF for each in (tree.odds, tree.outside))
    standing_out = logistic(tree.highest_above(own - np.logaddexp(0, decoy + _LEAD))).clip(1e-6, 1 - 1e-6)
    share = share_of_matches(standing_out, np.zeros(count, int), np.array([count]), 0.5)[0]
    cutoff = _LOWEST_CUTOFF * share * count / (share * count + _IMAGINED_ROWS)
    cutoff += _CUTOFF_RISE * max(np.log(_MANY_DUPLICATES / share), 0)
    return logistic(_SLOPE * (odds - min(cutoff, _HIGHEST_CUTOFF)))
