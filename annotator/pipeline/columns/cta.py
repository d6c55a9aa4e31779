"""Columns to classes."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    locate,
    maxima,
    pack,
    pick,
    sums,
    top,
    unpack,
)
from annotator.graph.index import Index
from annotator.pipeline.columns.labels import glossaries, label_features, named_by, words_of
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.records import Records

# What SemTab's scorers give for a class that is so many steps above or below the right one.
_ANCESTOR_CREDIT, _DESCENDANT_CREDIT, _OKAY_CREDIT = 0.8, 0.7, 0.5


@dataclass(frozen=True, eq=False)
class Types(Records):
    """Each column's possible classes, by column and class."""

    column: Ints
    type: Ints
    holds: Floats  # the probability that the right class is this one or lies below it
    credit: Floats  # expected, for this class alone
    worth_listing: Bools  # under the 2019 rules, which also take points off

    def best(self) -> Ints:
        return top(self.column, self.credit, 1)


def find_types(scored: ScoredCandidates, subject: Bools, model: Model) -> Types:
    batch, index = scored.scorer.batch, scored.scorer.lookup.index
    voters, (spelt, spelt_share) = _Voters(scored), _classes_in_words(scored)
    options = _Options(index, _possible_classes(scored, voters, spelt[spelt_share > 0.15]))
    column, lower, upper, steps = options.column, options.lower, options.upper, options.steps
    features = _share_features(options, voters)
    features |= label_features(batch.columns.header, column, index.classes.label, options.type)
    naming = features["header.holds_label"] * (features["share.possible"] > 0.3)
    worded = pick(spelt_share, locate(spelt, options.keys))
    mentions = np.maximum(np.bincount(batch.mentions.column, minlength=len(batch.columns))[column], 1)
    features |= {
        "header.names_child": options.below(naming),
        "header.names_parent": maxima(lower, naming[upper], len(column)),
        "words.share": worded,
        "words.child": options.below(worded),
        "column.linked": voters.linked[column] / mentions,
        "column.size": np.log1p(mentions) / 4,
        "column.is_subject": subject[column],
        "class.empty": index.classes.size[options.type] == 0,
        "class.is_top": np.bincount(lower, minlength=len(column)) == 0,
    }
    probability = model.probabilities(
        "type", Choice(batch, column, factorize(column)[1], options.type, features)
    )
    chosen = scored.scorer.constraints.type[column]
    probability = np.where(chosen >= 0, chosen == options.type, probability).astype(np.float32)
    under = sums(upper, probability[lower], len(column))
    credit = probability + sums(upper, probability[lower] * _ANCESTOR_CREDIT**steps, len(column))
    credit += sums(lower, probability[upper] * _DESCENDANT_CREDIT**steps * (steps <= 3), len(column))
    holds = np.minimum(probability + under, 1)
    return Types(column, options.type, holds, credit, probability + _OKAY_CREDIT * under > 1 - holds)


class _Voters:
    """The linked entities, pooled by column and set of classes, with every class that each pool holds."""

    def __init__(self, scored: ScoredCandidates) -> None:
        scorer, hits = scored.scorer, scored.candidates.hits
        batch, index, count = scorer.batch, scorer.lookup.index, len(scorer.batch.columns)
        votes = scorer.coherence.votes(scored.probability)
        voting = np.flatnonzero(votes > 0.02)
        keys, pool = factorize(
            pack(scorer.coherence.column[voting], index.entities.typeset[hits.entity[voting]])
        )
        column, typeset = unpack(keys)
        votes, repeats = votes[voting], batch.mentions.count[hits.mention[voting]]
        by_text, by_cell, sure = (
            sums(pool, each, len(keys)) for each in (votes, votes * repeats, votes > 0.9)
        )
        self.linked = sums(column, by_text, count)
        self.typed, self.typed_cells = (
            sums(column, each * (typeset > 0), count) for each in (by_text, by_cell)
        )
        sets = index.classes.of_typeset
        pool, at = sets.of(typeset)
        self.held, self.distance = pack(column[pool], sets.type[at]), sets.distance[at]
        self.by_text, self.by_cell, self.sure = by_text[pool], by_cell[pool], sure[pool]


class _Options:
    """Sorted pairs of a column and a class, and which of a column's classes lie below which."""

    def __init__(self, index: Index, keys: Ints) -> None:
        self.keys, (self.column, self.type) = keys, unpack(keys)
        ancestors = index.classes.ancestors
        lower, at = ancestors.of(self.type)
        upper = locate(keys, pack(self.column[lower], ancestors.type[at]))
        keep = (upper >= 0) & (upper != lower)
        self.lower, self.upper, self.steps = (
            lower[keep],
            upper[keep],
            ancestors.distance[at[keep]].astype(np.float32),
        )

    def below(self, values: Floats) -> Floats:
        """For each option, the largest value among its subclasses."""
        return maxima(self.upper, values[self.lower], len(self.keys))

    def of_parent(self, values: Floats) -> Floats:
        return maxima(self.lower, values[self.upper] * (self.steps == 1), len(self.keys))


def _possible_classes(scored: ScoredCandidates, voters: _Voters, spelt: Ints) -> Ints:
    """The commonest classes, those that the header, the names or the user name, and their ancestors."""
    columns, classes = scored.scorer.batch.columns, scored.scorer.lookup.index.classes
    settled = scored.scorer.constraints.type
    direct = voters.distance == 0
    common, place = factorize(voters.held[direct])
    common = common[top(unpack(common)[0], sums(place, voters.by_text[direct], len(common)), 12)]
    searched, fixed = np.flatnonzero(columns.searched), np.flatnonzero(settled >= 0)
    header, named = named_by(columns.header.gather(searched), classes)
    largest = top(header, classes.size[named], 6)
    seeds = [common, spelt, pack(searched[header], named)[largest], pack(fixed, settled[fixed])]
    column, seed = unpack(np.concatenate(seeds))
    below, up = classes.ancestors.of(seed)
    column, type_ = column[below], classes.ancestors.type[up]
    telling = (classes.ancestors.distance[up] <= 5) & ~classes.general[type_] & ~columns.hidden[column]
    return distinct(pack(column, type_)[telling | (settled[column] == type_)])


def _share_features(options: _Options, voters: _Voters) -> FeatureValues:
    """How much of its column each class holds, beside its subclasses and its parent."""
    option, typed = locate(options.keys, voters.held), voters.typed[options.column]

    def tally(weights: Floats) -> Floats:
        return sums(option + 1, weights, len(options.keys) + 1)[1:]

    share, direct = (
        tally(each) / (typed + 0.01) for each in (voters.by_text, voters.by_text * (voters.distance == 0))
    )
    cells, sure = tally(voters.by_cell) / (voters.typed_cells[options.column] + 0.01), tally(voters.sure)
    child = options.below(share)
    # Entities that are filed only under a broader class do not speak against a narrower one.
    possible = np.minimum(share + sums(options.lower, direct[options.upper], len(share)), 1)
    gain = np.log1p(typed * (share - child).clip(0)) / 2
    sure_gain = np.log1p((sure - options.below(sure)).clip(0)) / 2
    features = {
        "share.cells": cells,
        "share.direct": direct,
        "share.direct.lead": direct - maxima(options.column, direct, len(voters.typed))[options.column],
        "share.possible": possible,
        "share.of_possible": share / (possible + 0.01),
        "share.gain": gain,
        "share.sure_gain": sure_gain,
        "share.child.cells": options.below(cells),
        "share.child.possible": options.below(possible * np.minimum(5 * share, 1)),
        "share.parent": options.of_parent(share),
        "share.parent.gain": options.of_parent(gain),
        "share.parent.sure_gain": options.of_parent(sure_gain),
        "share.typed": typed / (voters.linked[options.column] + 0.01),
        "share.voters": np.log1p(np.minimum(typed, 50)) / 3,
        "share.distance": tally(voters.by_text * voters.distance) / (share * typed + 0.01) / 3,
    }
    for name, part in (("share", share), ("share.child", child)):
        exceptions = typed * (1 - part).clip(0)
        features |= {
            name: part,
            f"{name}.exceptions": np.log1p(exceptions) / 2,
            f"{name}.all": exceptions < 0.5,
        }
        features |= {f"{name}.nearly_all": part > 0.9, f"{name}.most": part > 0.5}
    return features


def _classes_in_words(scored: ScoredCandidates) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a class, and the share of its names or qualifiers that spell the class."""
    scorer, hits = scored.scorer, scored.candidates.hits
    mentions, index = scorer.batch.mentions, scorer.lookup.index
    mention, words = words_of(scorer.lookup.variants.key.head(len(mentions)))
    likely = np.flatnonzero(scorer.coherence.votes(scored.probability) > 0.4)
    hit, place = index.entities.qualifier.of(hits.entity[likely])
    mention = np.concatenate([mention, hits.mention[likely[hit]]])
    words = np.concatenate([words, index.entities.qualifier.word[place]])
    mention, type_ = glossaries(index.classes)[0].find(mention, words)
    keys, place = factorize(pack(mentions.column[mention], type_))
    return keys, (np.bincount(place) / (np.bincount(mentions.column)[unpack(keys)[0]] + 1)).astype(np.float32)
