"""Clues to a column's class where the graph types its entities loosely, or lacks them."""

import numpy as np

from annotator.arrays import Floats, Ints, distinct, factorize, join, maxima, pack, sorting, sums, unpack
from annotator.pipeline.labels import most_used, singular
from annotator.pipeline.linking import Linked
from annotator.text.hashing import Letters, short


def held_properties(linked: Linked) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a property, and the share of the column's entities that have it."""
    traits = linked.evidence.traits
    votes = traits.votes(linked.probability)
    hit, property = unpack(linked.evidence.rows.held)
    likely = votes[hit] > 0.05
    keys, place = factorize(pack(traits.column[hit[likely]], property[likely]))
    voters = sums(traits.column, votes, len(linked.evidence.batch.columns))
    return keys, sums(place, votes[hit[likely]], len(keys)) / (voters[unpack(keys)[0]] + 0.01)


def classes_by_properties(linked: Linked) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a class, and the share of its entities with a property of that domain."""
    keys, share = held_properties(linked)
    column, property = unpack(keys)
    domain = linked.evidence.lookup.index.properties.domain[property]
    keys, place = factorize(pack(column, domain)[domain >= 0])
    return keys, maxima(place, share[domain >= 0], len(keys))


def classes_in_words(linked: Linked) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a class, and the share of its names or qualifiers that spell the class."""
    evidence, hits = linked.evidence, linked.pool.hits
    mentions, index = evidence.batch.mentions, evidence.lookup.index
    common = most_used(index.classes.size)
    labels = short(Letters.of(singular(index.classes.label.take(common))).hashes())
    order = sorting(labels)
    mention, hashes = Letters.of(evidence.lookup.readings.key.head(len(mentions))).words()
    likely = np.flatnonzero(evidence.traits.votes(linked.probability) > 0.4)
    hit, place = index.entities.qualifier.of(hits.entity[likely])
    mention = np.concatenate([mention, hits.mention[likely[hit]]])
    word, label = join(labels[order], np.concatenate([short(hashes), index.entities.qualifier.word[place]]))
    mention, type_ = unpack(distinct(pack(mention[word], common[order[label]])))
    keys, place = factorize(pack(mentions.column[mention], type_))
    return keys, (np.bincount(place) / (np.bincount(mentions.column)[unpack(keys)[0]] + 1)).astype(np.float32)
