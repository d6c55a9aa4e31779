"""Evidence that all rows share is one piece of evidence.

A column of titles may hold novels or their films. Each cell is sure to be what the others are, and so no cell
is surer than that one choice.
"""

import numpy as np

from annotator.arrays import Floats, Ints, factorize, pack, sums, top, unpack
from annotator.odds import logistic
from annotator.pipeline.features.feature import FeatureValues

_LEAST_SHARE = 0.6  # of a column's cells have a namesake of the other kind
# In the logarithm of odds: the ranking's choice, and what each cell adds that has no such namesake.
_CHOSEN, _WITHOUT_NAMESAKE = 0.7, 0.3
# What the best candidate's lead over its namesake adds, in each row or for the column as a whole.
_BY_ROW, _BY_COLUMN = {"agreement.best": 1.0}, {"header.class": 3.0, "popularity.links": 5.0}


def sureness_of_readings(
    column: Ints, group: Ints, best: Ints, kind: Ints, features: FeatureValues
) -> Floats:
    """For each group's `best` candidate. `column` and `kind` are of all candidates; kind 0 is unknown."""
    count, winner, quality = column.max(initial=0) + 1, best[group], features["name.quality"]
    rival = np.flatnonzero((quality > 0.9) & (kind > 0) & (kind != kind[winner]))
    rival = rival[top(factorize(pack(group[rival], kind[rival]))[1], features["popularity.links"][rival], 1)]
    readings, reading = factorize(pack(column[rival], kind[rival]))
    own, having = unpack(readings)[0], np.bincount(reading)

    def lead(weights: dict[str, float]) -> Floats:
        leads = sum(
            weight * (features[name][winner[rival]] - features[name][rival])
            for name, weight in weights.items()
        )
        return sums(reading, np.asarray(leads), len(readings))

    cells = np.bincount(column[best], minlength=count)[own]
    odds = _CHOSEN + (_WITHOUT_NAMESAKE * (cells - having) + lead(_BY_ROW) + lead(_BY_COLUMN) / having).clip(
        0
    )
    sureness = np.ones(count)
    contested = (having >= _LEAST_SHARE * cells) & (having > 2)
    np.minimum.at(sureness, own[contested], logistic(odds[contested]))
    return sureness[column[best]]
