"""Evidence along the row: which relation each column pair shows, and who agrees with it."""

import builtins
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    firsts,
    locate,
    maxima,
    pack,
    pick,
    sums,
    top,
    unpack,
)
from annotator.graph.index import Index, ValueKind
from annotator.graph.probes import value_probes
from annotator.odds import match_weights
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.facts import FactMatches, same_property
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS

_UNLINKED_ROW = 0.05  # what a row without an entity counts for, since it can show no relation


@dataclass(frozen=True, eq=False)
class Relations(Records):
    """What links one column to another in some rows; by column, other column and property."""

    column: Ints
    other: Ints
    property: Ints
    inverse: Bools  # the other column holds the facts' subjects
    literal: Bools
    agreeing: Floats  # rows, weighted by how sure we are of their entities
    rows: Floats  # with both cells filled
    linked_rows: Floats  # of those, the ones that have an entity in this column

    @builtins.property
    def coverage(self) -> Floats:
        return self.agreeing / np.maximum(self.rows, 1)

    @builtins.property
    def telling_rows(self) -> Floats:
        return np.maximum(self.linked_rows + _UNLINKED_ROW * (self.rows - self.linked_rows), 1)

    @builtins.property
    def linked_coverage(self) -> Floats:
        """Unlike `coverage`, this stays high when the graph lacks most rows."""
        return np.minimum(self.agreeing / self.telling_rows, 1)

    def find(self, column: Ints, other: Ints, property: Ints, inverse: bool) -> Ints:
        """The place of each such relation, or -1."""
        own = np.flatnonzero(self.inverse == inverse)
        pairs, pair = factorize(pack(self.column[own], self.other[own]))
        place = locate(pack(pair, self.property[own]), pack(locate(pairs, pack(column, other)), property))
        return pick(own, place, -1)

    def strongest(self, limit: int) -> Ints:
        return np.sort(top(factorize(pack(self.column, self.other))[1], self.agreeing, limit))


@dataclass(frozen=True, eq=False)
class RowVotes:
    """What the rows say of the relations, under one round's probabilities."""

    probability: Floats
    relations: Relations
    of_rows: Floats  # for each cell and relation, how far the row supports it
    others: Floats  # for each match, the other rows that show its relation
    support: Floats  # for each match, from 0 to 1


class RowMatches:
    """The facts that rows repeat, grouped by candidate and column."""

    def __init__(
        self, candidates: Candidates, matches: FactMatches, constraints: ResolvedConstraints
    ) -> None:
        self.candidates, self.matches = candidates, matches
        self._sides, self._side_of = factorize(pack(matches.candidate, matches.column))
        quality = candidates.hits.quality[candidates.hit]
        # How plausible each partner is by name alone, which no earlier round can have biased.
        by_name = np.exp(6 * (quality - candidates.highest(quality))) * np.clip(quality, 0, 1)
        self.by_name = pick(constraints.fix(candidates, by_name), matches.partner, 1)

    def _best_in_columns(self, values: Floats) -> Floats:
        return maxima(self._side_of, values, len(self._sides))

    def total(self, values: Floats) -> Floats:
        """For each candidate, the sum of its best match with each other column."""
        return sums(self._sides >> 32, self._best_in_columns(values), len(self.candidates))

    def best(self, values: Floats) -> Floats:
        return maxima(self.matches.candidate, values, len(self.candidates))

    def matched(self) -> Floats:
        """How many of its row's cells each candidate matches, by any property."""
        return self.total(self.matches.strength * self.by_name)

    def strength_with(self, candidate: Ints, column: Ints) -> Floats:
        """How well each of these candidates matches one column of its row; 0 if not at all."""
        return pick(
            self._best_in_columns(self.matches.strength), locate(self._sides, pack(candidate, column))
        )


class RowEvidence(RowMatches):
    def __init__(
        self,
        batch: Batch,
        index: Index,
        candidates: Candidates,
        matches: FactMatches,
        constraints: ResolvedConstraints,
    ) -> None:
        super().__init__(candidates, matches, constraints)
        self.batch, self.index, self._constraints = batch, index, constraints
        cell = candidates.cell[matches.candidate]
        self._pairs, pair = factorize(pack(batch.cells.column[cell], matches.column))
        _, self.relation_of = factorize(pack(pair, matches.property << 1 | matches.inverse))
        example = np.zeros(self.relation_of.max(initial=-1) + 1, np.int64)
        example[self.relation_of] = np.arange(len(matches))
        self._pair_of_relation, self._examples = pair[example], matches[example]
        self._row_keys, self._row_of = factorize(pack(cell, self.relation_of))
        self._claims, self._claim_of = factorize(pack(self._row_of, matches.candidate))
        column, other = unpack(self._pairs)
        pair, cell = batch.columns.cells(column)
        both = batch.cells.filled[cell] & batch.cells.filled[batch.beside(cell, other[pair])]
        self._filled_pair, self._filled_cell = pair[both], cell[both]

    @cached_property
    def held(self) -> Ints:
        """Sorted pairs of a hit and a property that its entity has."""
        entity, held = self.candidates.hits.entity, []
        for facts in (self.index.outgoing, self.index.literals):
            hit, place = facts.of(entity, SETTINGS.facts_per_entity)
            keys = pack(hit, facts.property.take(place))
            held.append(keys.compress(firsts(keys)))
        return distinct(np.concatenate(held))

    def has(self, candidate: Ints, property: Ints) -> Bools:
        return locate(self.held, pack(self.candidates.hit[candidate], property)) >= 0

    @cached_property
    def _sharing(self) -> Ints:
        """For each match, about how many entities have the same fact."""
        matches, literals, entity = self.matches, self.index.literals, self.candidates.entity
        sharing = self.index.incoming.counts(
            entity[np.where(matches.inverse, matches.candidate, matches.partner)]
        )
        valued = np.flatnonzero(matches.literal >= 0)
        facts, fact = factorize(matches.literal[valued])
        is_text = literals.kind[facts] == ValueKind.TEXT
        probes = value_probes(literals.property[facts], is_text, literals.key[facts], literals.value[facts])
        sharing[valued] = literals.postings.ranges(probes)[1][fact]
        return np.maximum(sharing, 1)

    @cached_property
    def identifying(self) -> Floats:
        """How far each match is by an identifier: a code that, like most in its column, is one entity's."""
        matches = self.matches
        unique = (pick(self.index.literals.kind, matches.literal) == ValueKind.TEXT) & (self._sharing == 1)
        texts = self.index.literals.text.take(matches.literal[unique])
        unique[unique] = (
            texts.str.contains(r"[0-9]|^[^ ]{1,4}$").to_numpy()
            | self.index.properties.identifier[matches.property[unique]]
        )
        identified = self._constraints.identified[self.candidates.cell[matches.partner]]
        unique |= (matches.property == same_property(self.index)) & identified
        share = np.bincount(self.relation_of, unique) / (np.bincount(self.relation_of) + 0.1)
        return unique * share[self.relation_of] ** 3 * matches.strength

    def relations(self, probability: Floats) -> Relations:
        return self.votes(probability).relations

    def votes(self, probability: Floats) -> RowVotes:
        """No row votes for itself."""
        matches = self.matches
        # The two ends of a link are likely together, so their product would undercount.
        joint = np.minimum(probability[matches.candidate], pick(probability, matches.partner, 1))
        best = maxima(self._claim_of, joint * matches.strength, len(self._claims))
        of_rows = np.minimum(sums(self._claims >> 32, best, len(self._row_keys)), 1)
        relations = self._summed(of_rows, probability)
        others = np.maximum(relations.agreeing[self.relation_of] - of_rows[self._row_of], 0)
        support = np.sqrt(np.minimum(others / relations.telling_rows[self.relation_of], 1))
        return RowVotes(probability, relations, of_rows, others, support)

    def elsewhere(self, votes: RowVotes, cell: Ints, relation: Ints) -> Floats:
        """The rows other than each cell's that show a relation."""
        own = pick(votes.of_rows, locate(self._row_keys, pack(cell, relation)))
        return np.maximum(votes.relations.agreeing[relation] - own, 0)

    def _summed(self, of_rows: Floats, probability: Floats) -> Relations:
        count, own, inverse = len(self._examples), self._examples.property, self._examples.inverse
        column, other = unpack(self._pairs[self._pair_of_relation])
        linked = sums(self.candidates.cell, probability, len(self.batch.cells))[self._filled_cell]
        rows, linked_rows = (
            np.bincount(self._filled_pair, each, len(self._pairs)).astype(np.float32)[self._pair_of_relation]
            for each in (None, linked)
        )
        agreeing = sums(unpack(self._row_keys)[1], of_rows, count)
        for (subject, target), property in self._constraints.properties.items():
            for near, far, backward in ((subject, target, False), (target, subject, True)):
                pair = (column == near) & (other == far)
                chosen = (own[pair] == property) & (inverse[pair] == backward)
                agreeing[pair] = np.where(chosen, rows[pair] + 1, 0)
        literal = maxima(self.relation_of, self.matches.partner < 0, count) > 0
        return Relations(column, other, own, inverse, literal, agreeing, rows, linked_rows)

    @cached_property
    def _unchanging(self) -> FeatureValues:
        matched, plausible = self.matched(), self.matches.strength * self.by_name
        return {
            "agreement.matched": np.log1p(matched),
            "agreement.best_match": self.best(plausible),
            "agreement.match_lead": np.clip(self.candidates.lead(matched), -2, 2),
        }

    def agreement(self, votes: RowVotes) -> FeatureValues:
        matches, candidates, support = self.matches, self.candidates, votes.support
        sure, supported = pick(votes.probability, matches.partner, 1), matches.strength * support
        likely = np.sqrt(sure * self.by_name)
        agreement, named = self.total(supported * likely), self.total(supported * self.by_name)
        chance = self._sharing / (
            np.append(self.index.properties.facts, len(self.index))[matches.property] + 1
        )
        silent = (votes.relations.linked_rows - votes.relations.agreeing)[self.relation_of].clip(0)
        odds = self.total(match_weights(votes.others, silent, chance)[0] * matches.strength * likely)
        return self._unchanging | {
            "agreement": np.log1p(agreement),
            "agreement.best": self.best(supported * likely),
            "agreement.by_name": np.log1p(named),
            "agreement.lead": np.clip(candidates.lead(named), -2, 2),
            "agreement.rival": np.log1p(candidates.best_rival(agreement)),
            "agreement.values": np.log1p(
                self.total(support * (matches.partner < 0) * (matches.strength > 0.85))
            ),
            "agreement.linked": np.log1p(self.total(sure * (matches.partner >= 0))),
            "agreement.odds": np.log1p(odds / 4),
            "agreement.identifier": self.best(self.identifying * (0.3 + 0.7 * support)),
        }
