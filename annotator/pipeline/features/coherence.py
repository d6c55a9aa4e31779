"""Evidence down the column: how much each candidate has in common with the other cells' entities.

A trait is anything that entities can share. No mention votes for itself, and a text votes once
however often it is repeated.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from annotator.arrays import Floats, Ints, distinct, firsts, maxima, pack, spread, sums, unpack
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.transitive import further_links
from annotator.pipeline.settings import SETTINGS
from annotator.text.names import Form


def classes_of(index: Index, entity: Ints) -> tuple[Ints, Ints, Ints]:
    """Triples of a place in `entity`, one of its telling classes, and the steps up to it."""
    sets = index.classes.of_typeset
    owner, place = sets.of(index.entities.typeset[entity])
    classes, distance = sets.type.take(place), sets.distance.take(place)
    keep = np.flatnonzero((distance <= SETTINGS.class_steps) & ~index.classes.general.take(classes))
    return owner.take(keep), classes.take(keep), distance.take(keep)


def _traits(lookup: Lookup, hits: Hits) -> Iterator[tuple[str, Ints, Ints]]:
    index, entities, entity = lookup.index, lookup.index.entities, hits.entity
    yield "class", *classes_of(index, entity)[:2]
    owner, place = entities.qualifier.of(entity, 4)
    yield "qualifier", owner, entities.qualifier.word[place] >> 1
    ends = entities.ends[entity]
    named = np.flatnonzero(ends[:, 0])
    yield "word", np.repeat(named, 2), ends[named].ravel() >> 1
    yield (
        "variant",
        np.arange(len(entity)),
        lookup.variants.kind[hits.variant].astype(np.int64) * len(Form) + hits.form,
    )
    yield "entity", np.arange(len(entity)), entity


def _fact_traits(index: Index, entity: Ints) -> Iterator[tuple[str, Ints, Ints]]:
    owner, place = index.outgoing.of(entity, 3 * SETTINGS.sampled_facts)
    within, _, further = further_links(index, owner, place)
    yield (
        "neighbour",
        np.concatenate([owner, within]),
        np.concatenate([index.outgoing.entity[place], further]),
    )
    valued, value = index.literals.of(entity, 2 * SETTINGS.sampled_facts)
    properties = np.concatenate([index.outgoing.property[place], index.literals.property[value]])
    yield "property", np.concatenate([owner, valued]), properties
    counts = index.incoming.counts(entity)
    taken = np.minimum(counts, SETTINGS.sampled_facts // 2)
    owner, step = spread(np.zeros_like(taken), taken)
    place = index.incoming.offsets[entity[owner]] + step * counts[owner] // taken[owner]
    yield "role", owner, index.incoming.property[place]


class _Family:
    """One kind of trait, sorted so that the hits that have it in one column, and in one mention, are runs."""

    def __init__(self, owner: Ints, trait: Ints, mention: Ints, column: Ints) -> None:
        trait, hit = unpack(distinct(pack(trait, owner)))
        self.count = np.bincount(hit, minlength=len(mention)).astype(np.float32)
        new_trait = firsts(trait) | firsts(column.take(hit))
        new_mention = new_trait | firsts(mention.take(hit))
        in_column = new_trait.cumsum()
        is_shared = np.zeros(len(hit) + 1, bool)
        is_shared[in_column.compress(new_mention & ~new_trait)] = True
        shared = np.flatnonzero(is_shared.take(in_column))
        self.hit = hit.take(shared)
        self.in_column, self.in_mention = (
            marks.take(shared).cumsum() - 1 for marks in (new_trait, new_mention)
        )


class Coherence:
    def __init__(self, batch: Batch, lookup: Lookup, candidates: Candidates, by_facts: bool) -> None:
        self.batch, self.candidates = batch, candidates
        self.mention = candidates.hits.mention
        self.column = batch.mentions.column[self.mention]
        traits = chain(
            _traits(lookup, candidates.hits),
            _fact_traits(lookup.index, candidates.hits.entity) if by_facts else (),
        )
        self.families = {
            name: _Family(owner, trait, self.mention, self.column) for name, owner, trait in traits
        }

    def potential(self) -> FeatureValues:
        """For each hit, the share of the other mentions that have any candidate with one of its classes.

        Unlike votes, this does not lean to the likeliest names, so it can turn a whole column round.
        """
        mentions = np.bincount(self.batch.mentions.column)[self.column]
        plausible = np.clip(3 * self.candidates.hits.quality - 1.4, 0, 1)
        family = self.families["class"]
        own = maxima(family.in_mention, plausible[family.hit], len(family.hit))[family.in_mention]
        total = np.bincount(family.in_column, own * firsts(family.in_mention))[family.in_column]
        return {"class.potential": maxima(family.hit, total - own, len(mentions)) / mentions}

    def votes(self, probability: Floats) -> Floats:
        """For each hit, its mean probability over the cells of its mention."""
        return (
            sums(self.candidates.hit, probability, len(self.mention))
            / self.batch.mentions.count[self.mention]
        )

    def others(self, values: Floats) -> Floats:
        """For each hit, the sum over the hits of its column's other mentions."""
        column = self.batch.mentions.column
        own = np.bincount(self.mention, values, len(column))
        return (
            np.maximum(np.bincount(column, own).take(column) - own, 0).astype(np.float32).take(self.mention)
        )

    def score(self, votes: Floats) -> FeatureValues:
        """Features of the hits."""
        count, features = len(votes), {}
        voters = self.others(votes)
        for name, family in self.families.items():
            # An entity without a class says nothing about the column's class.
            own = self.others(votes * (family.count > 0)) if name == "class" else voters
            weight = votes[family.hit]
            total = np.bincount(family.in_column, weight)
            others = (
                total[family.in_column] - np.bincount(family.in_mention, weight)[family.in_mention]
            ).clip(0)
            if name == "entity":
                taken = np.minimum(sums(family.hit, others, count), 10)
                features["repeat.taken"] = np.log1p(taken)
                features["repeat.usual"] = self.others(votes * np.minimum(taken, 1)) / (voters + 1)
                continue
            share = (others / (own[family.hit] + 0.5)).astype(np.float32)
            held = sums(family.hit, share, count)
            usual = self.others(votes * held) / (own + 0.5)
            features[f"{name}.best"] = maxima(family.hit, share, count)
            features[f"{name}.fit"] = np.minimum(
                (held + 0.25) / (usual + 0.25) * (held > 0 if name == "class" else 1), 1.5
            )
            if name != "variant":
                features[f"{name}.usual"] = np.log1p(usual)
            if name == "class":
                features["class.mean"] = held / np.maximum(family.count, 1)
                features["class.known"] = own / (voters + 0.5)
                features["class.none"] = family.count == 0
        return features
