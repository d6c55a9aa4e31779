"""The class that a table is about, as the domains of its columns' properties tell it."""

import numpy as np

from annotator.arrays import Floats, Ints, distinct, factorize, join, maxima, pack, sums, unpack
from annotator.graph.index import Index
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.text_search import Scores


class Domains:
    """For options that pair an object column with a property, the classes that their subject may have."""

    def __init__(
        self, index: Index, subject: Ints, pair: Ints, property: Ints, probability: Floats, named: Scores
    ) -> None:
        """`subject` is that of each pair. `named` holds what else speaks for a subject column's classes."""
        domains, classes = index.properties.domains, index.classes
        option, place = domains.of(property)
        column, domain = subject[pair[option]], domains.type[place]
        telling = ~classes.general[domain]
        self.restricts = (domains.counts(property) > 0) & (sums(option, ~telling, len(property)) == 0)
        option, column, domain = option[telling], column[telling], domain[telling]
        direct = Scores.summed(
            column, domain, probability[option] / np.sqrt(domains.counts(property[option]))
        )
        keys = distinct(np.concatenate([direct.best(tuning.SUBJECT_CLASSES), named.best(3)]))
        owner, type_ = unpack(keys)

        below, up = classes.ancestors.of(type_)
        inherited = pack(owner[below], classes.ancestors.type[up])
        order = np.argsort(inherited, kind="stable")
        stated, place = join(inherited[order], pack(column, domain))
        self._option, self._class = unpack(distinct(pack(option[stated], below[order[place]])))
        claims, claim = factorize(pack(pair[self._option], self._class))
        support = sums(claim, probability[self._option], len(claims))
        votes = sums(unpack(claims)[1], support, len(keys))
        self._others = (votes + tuning.TOPIC_VOTES * named.of(owner, type_))[self._class] - support[claim]
        self._pair, self._pairs = pair, len(subject)

        voters = np.bincount(subject[pair], probability * self.restricts)[owner.clip(0, subject.max())] + 0.5
        self.shares = Scores(keys, (votes / voters).astype(np.float32))
        self.direct_shares = Scores(keys, (direct.of(owner, type_) / voters).astype(np.float32))

    def doubt(self) -> Floats:
        """For each option, how far the other columns prefer a class that lacks the property."""
        allowed = maxima(self._option, self._others, len(self._pair))
        best = maxima(self._pair, allowed, self._pairs)[self._pair]
        return np.log1p(best - allowed) * self.restricts
