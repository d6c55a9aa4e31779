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
    join,
    locate,
    maxima,
    pack,
    pick,
    sums,
    top,
    unpack,
)
from annotator.graph.index import QUALIFIER, Index, ValueKind
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.facts import FACTS_PER_ENTITY, FactMatches
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.records import Records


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

    @builtins.property
    def coverage(self) -> Floats:
        return self.agreeing / np.maximum(self.rows, 1)

    def find(self, column: Ints, other: Ints, property: Ints, inverse: bool) -> Ints:
        """The place of each such relation, or -1."""
        own = np.flatnonzero(self.inverse == inverse)
        pairs, pair = factorize(pack(self.column[own], self.other[own]))
        place = locate(pack(pair, self.property[own]), pack(locate(pairs, pack(column, other)), property))
        return pick(own, place, -1)

    def strongest(self, limit: int) -> Ints:
        return np.sort(top(factorize(pack(self.column, self.other))[1], self.agreeing, limit))


@dataclass(frozen=True, eq=False)
class Clashes(Records):
    """Candidates that have the column pair's property, with another value than the row's."""

    candidate: Ints
    relation: Ints  # a place in `Relations`
    weight: Floats  # how reliably the other rows agree


class RowEvidence:
    def __init__(
        self,
        batch: Batch,
        index: Index,
        candidates: Candidates,
        matches: FactMatches,
        constraints: ResolvedConstraints,
    ) -> None:
        self._fixed = constraints.properties
        self.batch, self.index, self.candidates, self.matches = batch, index, candidates, matches
        cell = candidates.cell[matches.candidate]
        self._pairs, pair = factorize(pack(batch.cells.column[cell], matches.column))
        _, self.relation_of = factorize(pack(pair, matches.property << 1 | matches.inverse))
        example = np.zeros(self.relation_of.max(initial=-1) + 1, np.int64)
        example[self.relation_of] = np.arange(len(matches))
        self._pair_of_relation, self._examples = pair[example], matches[example]
        keys, self._row_of = factorize(pack(cell, self.relation_of))
        self._row_keys, self._relation_of_row = keys, unpack(keys)[1]
        self._sides, self._side_of = factorize(pack(matches.candidate, matches.column))
        quality = candidates.hits.quality[candidates.hit]
        # How plausible each partner is by name alone, which no earlier round can have biased.
        by_name = np.exp(6 * (quality - candidates.highest(quality))) * np.clip(quality, 0, 1)
        self._by_name = pick(constraints.fix(candidates, by_name), matches.partner, 1)

    def _over_columns(self, values: Floats) -> tuple[Floats, Floats]:
        """For each candidate, the sum and the maximum of its best match with each other column."""
        best = maxima(self._side_of, values, len(self._sides))
        candidate = unpack(self._sides)[0]
        return sums(candidate, best, len(self.candidates)), maxima(candidate, best, len(self.candidates))

    def matched(self) -> Floats:
        """How many of its row's cells each candidate matches, by any property."""
        return self._over_columns(self.matches.strength * self._by_name)[0]

    @cached_property
    def _filled_rows(self) -> Floats:
        column, other = unpack(self._pairs)
        columns, filled = self.batch.columns, self.batch.cells.filled
        pair, cell = columns.cells(column)
        both = filled[cell] & filled[cell + (columns.start[other] - columns.start[column])[pair]]
        return sums(pair, both, len(column))

    @cached_property
    def held(self) -> Ints:
        """Sorted pairs of a hit and a property that its entity has."""
        entity, held = self.candidates.hits.entity, []
        for facts in (self.index.outgoing, self.index.literals):
            hit, place = facts.of(entity, FACTS_PER_ENTITY)
            held.append(pack(hit, facts.property[place]))
        return distinct(np.concatenate(held))

    def has(self, candidate: Ints, property: Ints) -> Bools:
        return locate(self.held, pack(self.candidates.hit[candidate], property)) >= 0

    def _votes(self, probability: Floats) -> Floats:
        """For each cell and relation, how far the row supports it."""
        matches = self.matches
        # The two ends of a link are likely together, so their product would undercount.
        joint = np.minimum(probability[matches.candidate], pick(probability, matches.partner, 1))
        claims, claim = self._claims
        best = maxima(claim, joint * matches.strength, len(claims))
        return np.minimum(sums(unpack(claims)[0], best, len(self._row_keys)), 1)

    @cached_property
    def _claims(self) -> tuple[Ints, Ints]:
        """The distinct candidates behind each cell and relation, and each match's place among them."""
        return factorize(pack(self._row_of, self.matches.candidate))

    def relations(self, probability: Floats) -> Relations:
        return self._summed(self._votes(probability))

    def _summed(self, votes: Floats) -> Relations:
        count, own, inverse = len(self._examples), self._examples.property, self._examples.inverse
        column, other = unpack(self._pairs[self._pair_of_relation])
        rows = self._filled_rows[self._pair_of_relation]
        agreeing = sums(self._relation_of_row, votes, count)
        for (subject, target), property in self._fixed.items():
            for near, far, backward in ((subject, target, False), (target, subject, True)):
                pair = (column == near) & (other == far)
                agreeing[pair] = np.where(
                    (own[pair] == property) & (inverse[pair] == backward), rows[pair] + 1, 0
                )
        literal = maxima(self.relation_of, self.matches.partner < 0, count) > 0
        return Relations(column, other, own, inverse, literal, agreeing, rows)

    def _expected(self, relations: Relations) -> tuple[Ints, Ints]:
        """Pairs of a candidate and the main relation of its column to each filled cell of its row."""
        main = relations.strongest(1)
        main = main[relations.coverage[main] > 0.03]
        cells, candidates = self.batch.cells, self.candidates
        candidate, place = join(relations.column[main], cells.column[candidates.cell])
        keep = cells.filled[self.batch.beside(candidates.cell[candidate], relations.other[main[place]])]
        return candidate[keep], main[place[keep]]

    def score(self, probability: Floats) -> tuple[FeatureValues, Floats, Clashes]:
        """Features of the candidates; the support of each match; the clashes. No row votes for itself."""
        votes = self._votes(probability)
        relations = self._summed(votes)
        others = np.maximum(relations.agreeing[self.relation_of] - votes[self._row_of], 0)
        support = np.sqrt(np.minimum(others / relations.rows[self.relation_of].clip(1), 1))
        against, clashes = self._disagreement(probability, votes, relations)
        return self._agreement(probability, support) | against, support, clashes

    def _agreement(self, probability: Floats, support: Floats) -> FeatureValues:
        matches, candidates = self.matches, self.candidates
        sure, supported = pick(probability, matches.partner, 1), matches.strength * support
        agreement, best_agreement = self._over_columns(supported * np.sqrt(sure * self._by_name))
        named, _ = self._over_columns(supported * self._by_name)
        matched, best_match = self._over_columns(matches.strength * self._by_name)
        linked, _ = self._over_columns(sure * (matches.partner >= 0))
        exact, _ = self._over_columns(support * (matches.partner < 0) * (matches.strength > 0.85))
        return {
            "agreement": np.log1p(agreement),
            "agreement.best": best_agreement,
            "agreement.by_name": np.log1p(named),
            "agreement.lead": np.clip(candidates.lead(named), -2, 2),
            "agreement.rival": np.log1p(candidates.best_rival(agreement)),
            "agreement.values": np.log1p(exact),
            "agreement.matched": np.log1p(matched),
            "agreement.best_match": best_match,
            "agreement.match_lead": np.clip(candidates.lead(matched), -2, 2),
            "agreement.linked": np.log1p(linked),
        }

    def _disagreement(
        self, probability: Floats, votes: Floats, relations: Relations
    ) -> tuple[FeatureValues, Clashes]:
        """Where candidates lack the facts that other rows show, or have different ones."""
        count, kinds = len(self.candidates), self.index.properties.kind
        candidate, relation = self._expected(relations)
        claims = pack(self.candidates.cell[candidate], relation)
        elsewhere = np.maximum(relations.agreeing[relation] - pick(votes, locate(self._row_keys, claims)), 0)
        coverage = np.minimum(elsewhere / relations.rows[relation].clip(1), 1)
        property, backward = relations.property[relation], relations.inverse[relation]
        missed = locate(self._sides, pack(candidate, relations.other[relation])) < 0
        clashing = missed & ~backward & self.has(candidate, property)
        weight, own = probability[candidate] * clashing, factorize(claims)[1]
        differing = sums(relation, weight, len(relations))[relation] - sums(own, weight, len(own))[own]
        clash = elsewhere / (elsewhere + differing.clip(0) + 0.5) * clashing
        kind = pick(kinds, np.where(property < len(kinds), property, -1))
        sorts = {
            "link": (kind == ValueKind.ENTITY) & (property != QUALIFIER),
            "qualifier": property == QUALIFIER,
            "number": kind == ValueKind.NUMBER,
            "date": kind == ValueKind.DATE,
            "text": kind == ValueKind.TEXT,
        }
        features = {
            "agreement.expected": np.log1p(sums(candidate, coverage, count)),
            "agreement.missed": maxima(candidate, coverage * missed, count),
            "agreement.missed_all": np.log1p(sums(candidate, coverage * missed, count)),
            **{f"clash.{name}": maxima(candidate, clash * which, count) for name, which in sorts.items()},
            "clash.all": np.log1p(sums(candidate, clash, count)),
        }
        return features, Clashes(candidate[clashing], relation[clashing], clash[clashing])
