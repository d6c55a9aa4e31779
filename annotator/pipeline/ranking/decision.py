"""Whether a cell's best candidate is meant at all: a question apart from which candidate is best."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, maxima, sums, top
from annotator.odds import share_of_matches
from annotator.pipeline.batch import Batch
from annotator.pipeline.features.declared import EXCUSED
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.rules import is_ruled_out, is_settled_by_code
from annotator.pipeline.settings import SETTINGS

_RULED_OUT = 0.25  # times the probability, which no default threshold then passes
_ALIEN = 0.3  # off the probability of an entity that only its name speaks for, in a column of another class


def decide(
    model: Model, ranked: Choice, share: Floats, earlier: Floats, vouched: Bools, sole: Bools
) -> Floats:
    """Each candidate's probability, from its `share` among its cell's candidates and the `earlier` round's.

    The user's own generators have `vouched` for some, and some are the `sole` bearers of their cell's name.
    """
    least = sole * SETTINGS.sole_name_confidence
    lift = maxima(ranked.group, (least - share) / np.maximum(1 - share, 1e-6), len(share))[ranked.group]
    share = (1 - lift) * share + lift * sole
    settled = is_settled_by_code(ranked.features)
    is_settled = np.bincount(ranked.group, settled)[ranked.group] == 1
    share = np.where(is_settled, 0.02 * share + 0.98 * settled, share)
    batch, best = ranked.batch, top(ranked.group, share, 1)
    cell, own = ranked.about[best], share[best]
    features = {name: values.take(best) for name, values in ranked.features.items()}
    features |= _of_the_rank(features, own)
    features |= _of_the_column(
        batch, cell, own, sums(ranked.group, earlier, len(best)), features["name.exact"]
    )
    right = model.probabilities(
        "decide", Choice(batch, cell, np.arange(len(best)), ranked.option[best], features)
    )
    right = right * (1 - _ALIEN * features["class.alien"] * (features["agreement.matched"] == 0))
    right = np.maximum(
        right, least[best] * (features["class.alien"] == 0) * (features["column.in_graph"] > 0)
    )
    # However well the best one fits, a rival that fits as well leaves it a guess.
    right = np.minimum(right, own) * np.where(is_ruled_out(features) & ~vouched[best], _RULED_OUT, 1)
    right = np.maximum(right, settled[best] * own * SETTINGS.identifier_confidence)
    # The others keep their proportions, within what is left.
    scale = np.minimum(right / np.maximum(own, 1e-6), (1 - right) / np.maximum(1 - own, 1e-6))
    probability = share * scale[ranked.group]
    probability[best] = right
    return probability.astype(np.float32)


def _of_the_rank(best: FeatureValues, share: Floats) -> FeatureValues:
    odds = np.log((share + 1e-3) / (1.001 - share)) / 4
    small = 1 - best["popularity.graph_size"]
    # A target in a small graph likely has an answer, if only the nearest term.
    asked = best["column.targeted"] * small
    return {
        "class.alien": (best["class.best"] < 0.1)
        * ~best["class.none"]
        * np.minimum(2 * best["class.usual"], 1)
        * small,
        "rank.share": share,
        "rank.odds": odds,
        "rank.share_if_linked": best["column.linked_alike"] * share,
        "target.share": asked * share,
        "target.odds": asked * odds,
        **{f"target.{name}": asked * best[f"words.{name}"] for name in EXCUSED},
    }


def _of_the_column(batch: Batch, cell: Ints, share: Floats, any_meant: Floats, exact: Bools) -> FeatureValues:
    """How much of each cell's column the graph holds: of all texts, and of those as exact as its own."""
    mention, column, count = batch.cells.mention[cell], batch.mentions.column, len(batch.mentions)
    repeats = batch.mentions.count[mention]
    linked = sums(mention, any_meant / repeats, count).clip(0, 1 - 1e-4)

    def held(group: Ints, assumed: float) -> Floats:
        found = share_of_matches(linked, group, np.bincount(group), assumed)
        return (np.log(found / (1 - found)).clip(-6, 4) / 3)[group[mention]]

    shares = sums(mention, share / repeats, count)
    return {
        "rank.usual_share": ((np.bincount(column, shares)[column] - shares) / np.bincount(column)[column])[
            mention
        ],
        "column.in_graph": held(column, SETTINGS.usual_share_linked),
        "column.in_graph_alike": held(2 * column + (maxima(mention, exact, count) > 0), 0.5),
    }
