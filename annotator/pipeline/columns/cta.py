"""Columns to classes, by their linked entities.

The class that is sought is the commonest of the entities' narrowest classes, as in SemTab's gold.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    Numbers,
    distinct,
    factorize,
    firsts,
    locate,
    maxima,
    members,
    offsets_of,
    pack,
    sums,
    top,
    unpack,
)
from annotator.graph.hierarchy import narrowest
from annotator.graph.index import Index
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.class_evidence import implied_classes
from annotator.pipeline.columns.labels import header_words
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.columns.text_search import Scores
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.records import Records

# What SemTab's scorers give for a class that is so many steps above or below the right one.
_ANCESTOR_CREDIT, _DESCENDANT_CREDIT, _OKAY_CREDIT = 0.8, 0.7, 0.5


@dataclass(frozen=True, eq=False)
class Types(Records):
    """Each column's possible classes, by column and class."""

    column: Ints
    type: Ints  # a class; a trained model may also name a property, which is numbered after the classes
    probability: Floats  # that this is the right class
    holds: Floats  # that the right class is this one or lies below it
    credit: Floats  # expected, for this class alone
    worth_listing: Bools  # under the 2019 rules, which also take points off

    @classmethod
    def of(cls, index: Index, scores: Scores) -> "Types":
        """From the probabilities of pairs of a column and a class."""
        return _Options(index, scores.keys).with_probability(scores.value)

    def best(self) -> Ints:
        return top(self.column, self.credit, 1)


def find_types(scored: ScoredCandidates, relations: Relations, subject: Bools, model: Model) -> Types:
    batch, index = scored.scorer.batch, scored.scorer.lookup.index
    votes, headers = scored.scorer.coherence.votes(scored.probability), header_words(batch)
    voters, implied = _Voters(scored, votes), implied_classes(scored, relations, votes)
    options = _Options(index, _possible_classes(scored, voters, implied, headers))
    column = options.column
    features = _share_features(options, voters)
    features |= terms_of(index.classes).header_features(headers, column, options.type)
    features |= {name: shares.of(column, options.type) for name, shares in implied.items()}
    possible = features["share.possible"]
    naming = features["header.holds_label"] * (possible > 0.3)
    narrowing = np.maximum(features["implied.range"], features["implied.description"])
    narrowing *= (possible - features["share"]).clip(0)
    mentions = np.maximum(np.bincount(batch.mentions.column, minlength=len(batch.columns))[column], 1)
    untyped = (1 - voters.typed[column] / mentions).clip(0)
    alike = features["like_names.share"]
    foreign = 3 * (
        maxima(column, alike, len(batch.columns))[column] - np.maximum(alike, options.above(alike))
    )
    features |= {
        "header.names_child": options.below(naming),
        "header.names_parent": options.above(naming),
        "implied.narrower": narrowing,
        "implied.child": options.below(narrowing),
        "implied.name.child": options.below(features["implied.name"]),
        "like_names.against": foreign,
        "like_names.child": options.below(alike),
        "like_names.unlinked": alike * untyped,
        "like_names.doubt": 2 * foreign * untyped,
        "column.linked": voters.linked[column] / mentions,
        "column.typed": voters.typed[column] / mentions,
        "column.size": np.log1p(np.minimum(mentions, 100)) / 4,
        "column.is_subject": subject[column],
        "class.empty": index.classes.size[options.type] == 0,
        "class.is_top": np.bincount(options.lower, minlength=len(column)) == 0,
        "class.fame": voters.fame[column] * untyped * features["share"],
    }
    choice = Choice(batch, column, factorize(column)[1], options.type, features)
    chosen = scored.scorer.constraints.type[column]
    return options.with_probability(
        np.where(chosen >= 0, chosen == options.type, model.probabilities("type", choice)).astype(np.float32)
    )


class _Voters:
    """The linked entities, pooled by column and set of classes."""

    def __init__(self, scored: ScoredCandidates, votes: Floats) -> None:
        scorer, hits = scored.scorer, scored.candidates.hits
        index, count = scorer.lookup.index, len(scorer.batch.columns)
        # Unlikely links would add up to a class for a column whose things the graph lacks.
        votes = votes**2 / (votes**2 + (1 - votes) ** 2)
        voting = np.flatnonzero(votes > 0.02)
        # An entity votes once, however many spellings it has.
        keys, place = factorize(pack(scorer.coherence.column[voting], hits.entity[voting]))
        (column, entity), votes = unpack(keys), np.minimum(sums(place, votes[voting], len(keys)), 1)
        typeset = index.entities.typeset[entity]
        self.linked, self.typed = sums(column, votes, count), sums(column, votes * (typeset > 0), count)
        fame = np.log1p(index.entities.popularity[entity]) / np.log(len(index) + 2)
        self.fame = 3 * sums(column, votes * fame, count) / (self.linked + 0.01)

        keys, pool = factorize(pack(column, typeset))
        (column, typeset), votes = unpack(keys), sums(pool, votes, len(keys))
        sets = index.classes.of_typeset
        pool, at = sets.of(typeset)
        self.held = Scores.summed(column[pool], sets.type[at], votes[pool])
        typesets, which = factorize(typeset)
        owner, types = narrowest(index.classes, typesets)
        pool, at = members(offsets_of(owner, len(typesets)), which)
        self.narrowest = Scores.summed(column[pool], types[at], votes[pool])


class _Options:
    """Sorted pairs of a column and a class, and which of a column's classes lie below which."""

    def __init__(self, index: Index, keys: Ints) -> None:
        self.keys, (self.column, self.type) = keys, unpack(keys)
        ancestors = index.classes.ancestors
        is_class = np.flatnonzero(self.type < len(index.classes.size))
        lower, at = ancestors.of(self.type[is_class])
        lower = is_class[lower]
        upper = locate(keys, pack(self.column[lower], ancestors.type[at]))
        keep = (upper >= 0) & (upper != lower)
        self.lower, self.upper, self.steps = (
            lower[keep],
            upper[keep],
            ancestors.distance[at[keep]].astype(np.float32),
        )

    def below(self, values: Numbers) -> Floats:
        """For each option, the largest value among its subclasses."""
        return maxima(self.upper, values[self.lower], len(self.keys))

    def above(self, values: Numbers) -> Floats:
        return maxima(self.lower, values[self.upper], len(self.keys))

    def with_probability(self, probability: Floats) -> Types:
        lower, upper, steps, count = self.lower, self.upper, self.steps, len(self.keys)
        under = sums(upper, probability[lower], count)
        credit = probability + sums(upper, probability[lower] * _ANCESTOR_CREDIT**steps, count)
        credit += sums(lower, probability[upper] * _DESCENDANT_CREDIT**steps * (steps <= 3), count)
        holds = np.minimum(probability + under, 1)
        worth_listing = probability + _OKAY_CREDIT * under > 1 - holds
        return Types(self.column, self.type, probability, holds, credit, worth_listing)


def _possible_classes(
    scored: ScoredCandidates, voters: _Voters, implied: dict[str, Scores], headers: pl.Series
) -> Ints:
    """The commonest classes, those that the graph, the header or the user suggests, and their ancestors."""
    columns, classes = scored.scorer.batch.columns, scored.scorer.lookup.index.classes
    settled = scored.scorer.constraints.type
    searched, fixed = np.flatnonzero(columns.searched), np.flatnonzero(settled >= 0)
    header, named = unpack(
        terms_of(classes).named_by(headers.gather(searched)).best(tuning.CLASSES_BY_HEADER)
    )
    seeds = [
        voters.narrowest.best(tuning.COMMONEST_CLASSES),
        pack(searched[header], named),
        pack(fixed, settled[fixed]),
        *(shares.keys[shares.value > tuning.SUGGESTING_SHARE] for shares in implied.values()),
    ]
    column, seed = unpack(np.concatenate(seeds))
    below, up = classes.ancestors.of(seed)
    column, type_ = column[below], classes.ancestors.type[up]
    near = classes.ancestors.distance[up] <= tuning.FARTHEST_ANCESTOR
    telling = near & ~classes.general[type_] & ~columns.hidden[column]
    return distinct(pack(column, type_)[telling | (settled[column] == type_)])


def _share_features(options: _Options, voters: _Voters) -> FeatureValues:
    """How much of its column each class holds, beside its subclasses and its rivals."""
    column, typed, count = options.column, voters.typed[options.column], len(voters.typed)
    votes = voters.narrowest.of(column, options.type)
    share, own = voters.held.of(column, options.type) / (typed + 0.01), votes / (typed + 0.01)
    order = top(column, votes, 2)
    first, second = order[firsts(column[order])], order[~firsts(column[order])]
    most, next_most = (maxima(column[each], votes[each], count)[column] for each in (first, second))
    lead = votes - np.where(votes >= most, next_most, most)
    commonest = (votes >= most) & (votes > 0)
    # Entities that are filed only under a broader class do not speak against a narrower one.
    possible = np.minimum(share + sums(options.lower, own[options.upper], len(share)), 1)
    return {
        "narrowest.share": own,
        "narrowest.of_best": votes / (most + 0.01),
        "narrowest.is_commonest": commonest,
        "narrowest.lead": np.tanh(lead),
        "narrowest.lead_share": lead / (typed + 0.5),
        "narrowest.votes": np.log1p(np.minimum(votes, 20)) / 2,
        "narrowest.child": options.below(commonest * np.minimum(votes, 1)),
        "narrowest.parent": options.above(commonest * np.minimum(votes, 1)),
        "share": share,
        "share.exceptions": np.log1p(typed * (1 - share).clip(0)) / 2,
        "share.possible": possible,
        "share.child": options.below(share),
        "share.child.possible": options.below(possible * np.minimum(5 * share, 1)),
        "share.voters": np.log1p(np.minimum(typed, 50)) / 3,
    }
