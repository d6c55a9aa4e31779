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
from annotator.pipeline.class_clues import classes_by_properties, classes_in_words
from annotator.pipeline.labels import label_features, named_by
from annotator.pipeline.linking import Linked
from annotator.pipeline.model import Choice, Model
from annotator.pipeline.records import Records

# What SemTab's scorers give for a class that is so many steps above or below the right one.
_ANCESTOR_CREDIT, _DESCENDANT_CREDIT, _OKAY_CREDIT = 0.8, 0.7, 0.5


@dataclass(frozen=True, eq=False)
class Types(Records):
    """Each column's possible classes, by column and class."""

    column: Ints
    type: Ints
    share: Floats  # of the column's typed entities
    holds: Floats  # the probability that the right class is this one or lies below it
    credit: Floats  # expected, for this class alone
    worth_listing: Bools  # under the 2019 rules, which also take points off

    def best(self) -> Ints:
        return top(self.column, self.credit, 1)


def find_types(linked: Linked, subject: Bools, model: Model) -> Types:
    evidence = linked.evidence
    batch, index, hits = evidence.batch, evidence.lookup.index, linked.pool.hits
    classes, count = index.classes, len(batch.columns)
    votes = evidence.traits.votes(linked.probability)
    of_hit = evidence.traits.column
    voting = np.flatnonzero(votes > 0.02)
    keys, typeset_of = factorize(pack(of_hit[voting], index.entities.typeset[hits.entity[voting]]))
    voter, typeset = unpack(keys)
    repeats = batch.mentions.count[hits.mention[voting]]
    by_text, by_cell = (
        sums(typeset_of, votes[voting], len(keys)),
        sums(typeset_of, votes[voting] * repeats, len(keys)),
    )
    typed, typed_cells = (sums(voter, weights * (typeset > 0), count) for weights in (by_text, by_cell))

    owner, at = classes.of_typeset.of(typeset)
    held = pack(voter[owner], classes.of_typeset.type[at])
    searched = np.flatnonzero(batch.columns.searched & ~batch.columns.hidden)
    header, named = named_by(batch.columns.header.gather(searched), classes.label, classes.size)
    header, named = (part[top(header, classes.size[named], 6)] for part in (header, named))
    fixed = np.flatnonzero(evidence.settled.type >= 0)
    direct = classes.of_typeset.distance[at] == 0
    seeds, place = factorize(held[direct])
    weight = sums(place, by_text[owner[direct]], len(seeds))
    seeds = seeds[top(unpack(seeds)[0], weight, 12)]
    by_words, word_share = classes_in_words(linked)
    by_properties, implied_share = classes_by_properties(linked)
    seeds = np.concatenate([seeds, by_words[word_share > 0.15], by_properties[implied_share > 0.15]])
    column, seed = unpack(
        np.concatenate([seeds, pack(searched[header], named), pack(fixed, evidence.settled.type[fixed])])
    )
    below, up = classes.ancestors.of(seed)
    keep = ~batch.columns.hidden[column[below]] & (classes.ancestors.distance[up] <= 5)
    keys = distinct(pack(column[below], classes.ancestors.type[up])[keep])
    column, type_ = unpack(keys)
    keys = keys[~classes.general[type_] | (evidence.settled.type[column] == type_)]
    column, type_ = unpack(keys)

    option = locate(keys, held)

    def tally(weights: Floats) -> Floats:
        return sums(option + 1, weights, len(keys) + 1)[1:]

    share = tally(by_text[owner]) / (typed[column] + 0.01)
    cell_share = tally(by_cell[owner]) / (typed_cells[column] + 0.01)
    direct_share = tally(by_text[owner] * direct) / (typed[column] + 0.01)
    lower, upper, steps = _lineage(index, keys)
    child_share = maxima(upper, share[lower], len(keys))
    # Entities that are filed only under a broader class do not speak against a narrower one.
    possible = np.minimum(share + sums(lower, direct_share[upper], len(keys)), 1)
    exceptions = typed[column] * (1 - share).clip(0)
    # How many entities a class holds beyond its fullest subclass: all that are linked, and the sure ones.
    sure = tally(sums(typeset_of, votes[voting] > 0.9, len(typeset))[owner])
    gain = np.log1p(typed[column] * (share - child_share).clip(0)) / 2
    sure_gain = np.log1p((sure - maxima(upper, sure[lower], len(keys))).clip(0)) / 2
    mentions = np.bincount(batch.mentions.column, minlength=count)
    worded = pick(word_share, locate(by_words, keys))
    implied = pick(implied_share, locate(by_properties, keys))
    header_features = label_features(batch.columns.header, column, classes.label, type_)
    naming = header_features["header.holds_label"] * (possible > 0.3)
    features = {
        "share": share,
        "share.cells": cell_share,
        "share.direct": direct_share,
        "share.direct.lead": direct_share - maxima(column, direct_share, count)[column],
        "share.possible": possible,
        "share.of_possible": share / (possible + 0.01),
        "share.child": child_share,
        "share.child.cells": maxima(upper, cell_share[lower], len(keys)),
        "share.child.possible": maxima(upper, possible[lower] * np.minimum(5 * share[lower], 1), len(keys)),
        "share.parent": maxima(lower, share[upper] * (steps == 1), len(keys)),
        "share.nearly_all": share > 0.9,
        "share.child.nearly_all": child_share > 0.9,
        "share.most": share > 0.5,
        "share.child.most": child_share > 0.5,
        "share.typed": typed[column] / (sums(voter, by_text, count)[column] + 0.01),
        "share.voters": np.log1p(np.minimum(typed[column], 50)) / 3,
        "share.distance": tally(by_text[owner] * classes.of_typeset.distance[at])
        / (share * typed[column] + 0.01)
        / 3,
        "share.exceptions": np.log1p(exceptions) / 2,
        "share.child.exceptions": np.log1p(typed[column] * (1 - child_share).clip(0)) / 2,
        "share.gain": gain,
        "share.sure_gain": sure_gain,
        "share.parent.gain": maxima(lower, gain[upper] * (steps == 1), len(keys)),
        "share.parent.sure_gain": maxima(lower, sure_gain[upper] * (steps == 1), len(keys)),
        "share.all": exceptions < 0.5,
        "share.child.all": typed[column] * (1 - child_share) < 0.5,
        "column.linked": sums(voter, by_text, count)[column] / np.maximum(mentions[column], 1),
        "column.size": np.log1p(mentions[column]) / 4,
        "column.varied": mentions[column]
        / np.maximum(sums(batch.cells.column, batch.cells.filled, count)[column], 1),
        "column.is_subject": subject[column],
        "words.share": worded,
        "words.child": maxima(upper, worded[lower], len(keys)),
        "implied.share": implied,
        "implied.child": maxima(upper, implied[lower], len(keys)),
        "class.empty": classes.size[type_] == 0,
        "class.size": np.log1p(classes.size[type_]) / np.log(len(index) + 2),
        "class.is_top": np.bincount(lower, minlength=len(keys)) == 0,
        "header.names_child": maxima(upper, naming[lower], len(keys)),
        "header.names_parent": maxima(lower, naming[upper], len(keys)),
        **header_features,
    }
    probability = model.probabilities("type", Choice(batch, column, factorize(column)[1], type_, features))
    chosen = evidence.settled.type[column]
    probability = np.where(chosen >= 0, chosen == type_, probability).astype(np.float32)
    under = sums(upper, probability[lower], len(keys))
    credit = probability + sums(upper, probability[lower] * _ANCESTOR_CREDIT**steps, len(keys))
    credit += sums(lower, probability[upper] * _DESCENDANT_CREDIT**steps * (steps <= 3), len(keys))
    holds = np.minimum(probability + under, 1)
    return Types(column, type_, share, holds, credit, probability + _OKAY_CREDIT * under > 1 - holds)


def _lineage(index: Index, keys: Ints) -> tuple[Ints, Ints, Ints]:
    """Pairs of options of one column where the first lies below the second, and the steps between."""
    column, type_ = unpack(keys)
    lower, at = index.classes.ancestors.of(type_)
    upper = locate(keys, pack(column[lower], index.classes.ancestors.type[at]))
    keep = (upper >= 0) & (upper != lower)
    return lower[keep], upper[keep], index.classes.ancestors.distance[at[keep]].astype(np.float32)
