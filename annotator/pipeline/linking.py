"""Cells to entities: search, sift, weigh, search again where in doubt, and weigh until stable."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints, distinct, locate, maxima, pack, pick, sums, top, unpack
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.context import header_features, suits_header, words_in_row
from annotator.pipeline.echoes import echo_features, echo_groups, echoed_entities
from annotator.pipeline.lookup import Hits, Lookup, is_instance
from annotator.pipeline.model import Choice, Features, Model, softmax
from annotator.pipeline.pool import Pool, offer
from annotator.pipeline.readings import Readings
from annotator.pipeline.rows import Clashes, Rows
from annotator.pipeline.search import Search
from annotator.pipeline.settled import Settled
from annotator.pipeline.sifting import Sifted, sift
from annotator.pipeline.spelling import spelling_features
from annotator.pipeline.traits import Traits
from annotator.pipeline.widen import Leaders, holders, in_doubt, more_names, neighbours, usual_classes

_FOUND = 0.92  # the quality of an exact name, even if an alias or without its brackets


@dataclass(frozen=True, eq=False)
class Linked:
    """One round's verdict on every candidate, with what it rests on."""

    evidence: "Evidence"
    probability: Floats
    features: Features
    support: Floats  # of each match
    clashes: Clashes

    @property
    def pool(self) -> Pool:
        return self.evidence.pool


class Evidence:
    """A sifted pool, with everything about it that stays the same from round to round."""

    def __init__(self, batch: Batch, lookup: Lookup, settled: Settled, sifted: Sifted) -> None:
        index, pool = lookup.index, sifted.pool
        self.batch, self.lookup, self.settled, self.pool = batch, lookup, settled, pool
        self.first_guess = softmax(pool.group, np.minimum(sifted.score, 40) - 10)
        self.rows = Rows(batch, index, pool, sifted.matches, settled.properties)
        self.echoes = echo_groups(batch)
        self.traits = Traits(batch, lookup, pool)
        self._of_hits = (
            spelling_features(batch, lookup, pool.hits)
            | header_features(batch, index, pool)
            | self.traits.potential()
        )
        self._fixed = {name: values[pool.hit] for name, values in self._of_hits.items()}
        self._fixed |= words_in_row(batch, index, lookup.readings, pool)
        for name in (
            "name.quality",
            "popularity.links",
            "popularity.names",
            "name.same_accents",
            "class.potential",
            "word.potential",
        ):
            values = self._fixed[name].astype(np.float32).clip(0)
            self._fixed[f"{name}.lead"] = values - pool.best_rival(values)
        self._fixed["name.rivals"] = np.log(sifted.offered) / 3

    def weigh(self, step: str, model: Model, probability: Floats) -> Linked:
        pool, traits = self.pool, self.traits
        votes = traits.votes(probability)
        of_hits = traits.weigh(votes)
        voters = traits.others(votes)
        mentions = np.bincount(self.batch.mentions.column)[traits.column]
        of_hits["column.size"] = np.log(np.minimum(mentions, 30)) / 3
        of_hits["column.linked"] = voters / mentions
        for name in ("name.exact", "name.label", "name.similarity", "popularity.links", "qualifier.present"):
            of_hits[f"{name}.usual"] = traits.others(votes * self._of_hits[name]) / (voters + 0.5)
        of_hits["popularity.gap"] = np.abs(
            self._of_hits["popularity.links"] - of_hits["popularity.links.usual"]
        )
        # A class that the user has set counts as a column full of agreeing entities.
        vouched = (self.settled.type[traits.column] >= 0) & ~of_hits["class.none"]
        for name in ("class.best", "class.mean", "class.fit", "class.usual", "class.known", "column.linked"):
            of_hits[name] = np.where(vouched, np.maximum(of_hits[name], 0.9), of_hits[name])
        features = self._fixed | {name: values[pool.hit] for name, values in of_hits.items()}
        features["class.fit.lead"] = features["class.fit"] - pool.best_rival(features["class.fit"])
        repeats = self.batch.mentions.count[traits.mention][pool.hit]
        features["repeat.same_text"] = (votes[pool.hit] * repeats - probability).clip(0) / repeats
        features["repeat.count"] = np.log(np.minimum(repeats, 20)) / 3
        along_row, support, clashes = self.rows.weigh(probability)
        features |= along_row | echo_features(self.echoes, pool, probability)
        as_label = features["name.exact"] & features["name.label"] & ~features["name.lost_comma"]
        standing = along_row["agreement.matched"] - along_row["clash.all"] + features["class.best"] + 5
        features["name.outdone"] = ~as_label & (pool.highest(standing * as_label) > standing - 0.1)
        # What the other rows with this text say by their facts, which no earlier verdict can have swayed.
        named = along_row["agreement.by_name"]
        pooled = (sums(pool.hit, named, len(votes))[pool.hit] - named).clip(0) / repeats
        features |= {"repeat.agreement": pooled, "repeat.agreement.lead": pooled - pool.best_rival(pooled)}
        probability = model.probabilities(
            step, Choice(self.batch, pool.cell, pool.group, pool.entity, features)
        )
        # A blank cell is linked only when the values of its row point at one entity alone.
        alone = np.bincount(pool.group)[pool.group] == 1
        pointed = alone * (features["agreement.values"] > 0) * 0.9 * (1 - features["clash.all"].clip(0, 1))
        probability = np.where(self.batch.cells.filled[pool.cell], probability, pointed)
        return Linked(self, self.settled.overrule(pool, probability), features, support, clashes)


def link(batch: Batch, index: Index, readings: Readings, settled: Settled, model: Model) -> Linked:
    lookup = Lookup(index, readings)
    search = Search(lookup, len(batch.mentions))
    search.loosen(maxima(search.hits.mention, search.hits.quality, len(batch.mentions)) < _FOUND)
    hits = search.hits = search.hits.best()
    named = np.flatnonzero(batch.cells.mention >= 0)
    chosen = np.flatnonzero(settled.entity >= 0)
    pool = _gather(
        batch, lookup, settled, hits, [offer(batch, hits, named)], [(chosen, settled.entity[chosen])]
    )
    evidence = Evidence(batch, lookup, settled, sift(batch, index, settled, pool, 0, 6, 8))
    first = evidence.weigh("first", model, settled.overrule(evidence.pool, evidence.first_guess))

    evidence = _widen(first, search)
    carried = pick(first.probability, evidence.pool.places_in(first.pool))
    unclaimed = 1 - sums(evidence.pool.group, carried, len(carried))[evidence.pool.group]
    second = evidence.weigh("second", model, carried + 0.5 * unclaimed.clip(0) * evidence.first_guess)
    return evidence.weigh("third", model, second.probability)


def _widen(first: Linked, search: Search) -> Evidence:
    evidence, pool = first.evidence, first.pool
    batch, settled, index = evidence.batch, evidence.settled, evidence.lookup.index
    leaders = Leaders.of(batch, pool, first.probability)
    usual = usual_classes(batch, index, pool, evidence.traits.votes(first.probability))
    usual = np.where(settled.type >= 0, settled.type, usual)
    is_doubtful = in_doubt(batch, leaders, usual)
    doubtful, written = np.flatnonzero(is_doubtful), np.flatnonzero(is_doubtful & batch.cells.filled)
    lookup, found = more_names(batch, search, leaders, usual, written)
    relations = evidence.rows.relations(first.probability)
    through_graph = [
        neighbours(batch, lookup, leaders, relations, written),
        holders(batch, index, relations, doubtful),
        echoed_entities(evidence.echoes, leaders.entity, leaders.probability, written),
    ]
    plausible = (first.probability > 0.002) | is_doubtful[pool.cell]
    best = top(pool.cell, first.probability, 3)
    plausible[best[pool.hits.quality[pool.hit[best]] > 0.95]] = True  # users want to see why namesakes lost
    by_name = [(pool.cell[plausible], pool.entity[plausible]), offer(batch, found, written, 0.4)]
    wide = _gather(batch, lookup, settled, pool.hits + found, by_name, through_graph)
    fits = is_instance(index, wide.hits.entity, usual[batch.mentions.column[wide.hits.mention]])
    bonus = 2.5 * fits[wide.hit] + 3 * np.sqrt(pick(first.probability, wide.places_in(pool)))
    for cell, entity in through_graph:
        place = locate(pack(wide.cell, wide.entity), pack(cell, entity))
        bonus[place[place >= 0]] += 2
    return Evidence(batch, lookup, settled, sift(batch, index, settled, wide, bonus, 8, 12))


def _gather(
    batch: Batch,
    lookup: Lookup,
    settled: Settled,
    hits: Hits,
    by_name: list[tuple[Ints, Ints]],
    others: list[tuple[Ints, Ints]],
) -> Pool:
    """A pool of pairs of a cell and an entity. Those found by name have their hits already."""
    cell, entity = (np.concatenate(parts) for parts in zip(*others, strict=True))
    hits = (hits + lookup.given(*unpack(distinct(pack(batch.cells.mention[cell], entity))))).best()
    cell, entity = (np.concatenate(parts) for parts in zip(*by_name, *others, strict=True))
    allowed = settled.allows(batch, lookup.index, cell, entity) & suits_header(
        batch, lookup.index, cell, entity
    )
    return Pool.of(batch, hits, cell[allowed], entity[allowed])
