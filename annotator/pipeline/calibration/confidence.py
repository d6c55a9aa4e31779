"""Whether a cell's best candidate is meant at all: a question apart from which candidate is best."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, maxima, ranked, ranks, sums, top
from annotator.odds import share_of_matches
from annotator.pipeline.batch import Batch
from annotator.pipeline.calibration.decoys import calibrated
from annotator.pipeline.calibration.readings import sureness_of_readings
from annotator.pipeline.features.declared import OF_RIVALS
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.network import softmax
from annotator.pipeline.settings import SETTINGS

_HIDDEN = -1000  # a score
_CONTRADICTED = -0.15  # a balance of the fields


def without_best(group: Ints, score: Floats) -> Floats:
    score = score.copy()
    score[top(group, score, 1)] = _HIDDEN
    return score


def confidences(
    model: Model, choice: Choice, score: Floats, earlier: Floats, in_full: Bools, kind: Ints
) -> Floats:
    """Each candidate's probability, from its `score` among its cell's candidates and the `earlier` round's.

    The shipped weights judge each cell's best candidate, and its decoy: the runner-up, as if the best were
    absent. How the two compare, in the cells that were searched `in_full`, then corrects that judgement.
    `kind` numbers the candidates' sets of classes.
    """
    batch, group = choice.batch, choice.group
    order = ranked(group, score)
    rank = ranks(group[order])
    best = order[rank == 0]
    cell, share = choice.about[best], softmax(group, score, none=False)
    any_meant = sums(group, earlier, len(best))
    exact, balance = (choice.features[name][best] for name in ("name.exact", "fields.balance"))
    of_column = _of_the_column(batch, cell, share[best], any_meant, exact)
    column = batch.cells.column[cell]
    is_namesake = (exact > 0) & (balance < _CONTRADICTED)
    namesakes = (np.bincount(column, is_namesake)[column] - is_namesake) / (np.bincount(column)[column] + 2)

    def judged(which: Ints, share: Floats) -> Choice:
        features = {name: each.take(which) for name, each in choice.features.items() if name not in OF_RIVALS}
        features |= rank_features(features, share[which])
        features |= {name: values[group[which]] for name, values in of_column.items()}
        is_contradicted = features["fields.balance"] < _CONTRADICTED
        features["fields.namesakes"] = is_contradicted * np.minimum(6 * namesakes[group[which]], 2)
        offset = np.broadcast_to(choice.offset, len(group))[which]
        return Choice(
            batch, choice.about[which], np.arange(len(which)), choice.option[which], features, offset
        )

    bests = judged(best, share)
    network = model.network("decide", bests)
    odds = network.log_odds(bests.features) + bests.offset
    of_decoys = np.where(in_full[cell], -np.inf, np.nan)
    if len(second := order[(rank == 1) & in_full[choice.about[order]]]):
        decoys = judged(second, softmax(group, without_best(group, score), none=False))
        of_decoys[group[second]] = network.log_odds(decoys.features) + decoys.offset
    # However well the best one fits, a rival that fits as well leaves it a guess.
    own = share[best]
    right = np.minimum(calibrated(column, odds, of_decoys), own)
    right = np.minimum(
        right, sureness_of_readings(batch.cells.column[choice.about], group, best, kind, choice.features)
    )
    # The others keep their proportions, within what is left.
    probability = share * np.minimum(right / own, (1 - right) / np.maximum(1 - own, 1e-6))[group]
    probability[best] = right
    return probability.astype(np.float32)


def field_features(agree: Floats, differ: Floats) -> FeatureValues:
    return {
        "fields.agree": np.log1p(agree / 3),
        "fields.differ": np.log1p(differ / 3),
        "fields.balance": np.arcsinh((agree - differ) / 4),
    }


def rank_features(best: FeatureValues, share: Floats) -> FeatureValues:
    odds = np.log((share + 1e-3) / (1.001 - share)) / 4
    # A target in a small graph likely has an answer, if only the nearest term.
    small = 1 - best["popularity.graph_size"]
    asked, unlike = best["column.targeted"] * small, (best["class.best"] < 0.1) & ~best["class.none"]
    unlike &= best["fields.balance"] < -_CONTRADICTED  # a second list's entries are of another class
    return {
        "class.alien": unlike * np.minimum(2 * best["class.usual"], 1) * small,
        "rank.share": share,
        "rank.odds": odds,
        "rank.share_if_linked": best["column.linked_alike"] * share,
        "target.share": asked * share,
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
