"""Where candidates lack the facts that other rows show, or have different ones."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from annotator.arrays import Bools, Floats, Ints, factorize, firsts, join, maxima, pack, pick, sums
from annotator.graph.index import QUALIFIER, Properties, ValueKind
from annotator.graph.probes import value_probes
from annotator.odds import match_weights
from annotator.pipeline.evidence.columns import ColumnRoles
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.row import RowEvidence, RowVotes
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import name_keys, singular

_SAME_TEXT = 82  # of RapidFuzz's 100: "Iran" for "Iran, Islamic Republic of" contradicts nothing
_CHANCE = 0.02  # that a wrong candidate agrees
_LABELLED_PROPERTIES = 5000


@dataclass(frozen=True, eq=False)
class Clashes(Records):
    """Candidates that have the column pair's property, with another value than the row's."""

    candidate: Ints
    relation: Ints  # a place in `Relations`
    weight: Floats  # how reliably the other rows agree


@dataclass(frozen=True, eq=False)
class _Expected(Records):
    """Each candidate with the main relation of its column to each filled cell of its row."""

    candidate: Ints
    relation: Ints
    missed: Bools
    clashing: Bools


class Contradiction:
    def __init__(self, rows: RowEvidence, named_by_part: Bools) -> None:
        """No aside contradicts a candidate that is `named_by_part` of its cell: it may be that aside."""
        self._rows, self._named_by_part, self._main = rows, named_by_part, np.array([-1])

    def score(self, votes: RowVotes) -> tuple[FeatureValues, Clashes]:
        rows, relations, count = self._rows, votes.relations, len(self._rows.candidates)
        main = relations.strongest(1)
        main = main[relations.linked_coverage[main] > SETTINGS.least_coverage]
        if not np.array_equal(main, self._main):
            self._main, self._expected = main, self._expect(votes, main)
        expected = self._expected
        cell = rows.candidates.cell[expected.candidate]
        elsewhere = rows.elsewhere(votes, cell, expected.relation)
        coverage = np.minimum(elsewhere / relations.telling_rows[expected.relation], 1)
        features = {
            "agreement.expected": np.log1p(sums(expected.candidate, coverage, count)),
            "agreement.missed": maxima(expected.candidate, coverage * expected.missed, count),
        }

        cell, elsewhere, found = (
            cell[expected.clashing],
            elsewhere[expected.clashing],
            expected[expected.clashing],
        )
        candidate, relation, property = found.candidate, found.relation, relations.property[found.relation]
        weight, own = votes.probability[candidate], factorize(pack(cell, relation))[1]
        differing = (
            sums(relation, weight, len(relations))[relation] - sums(own, weight, len(own))[own]
        ).clip(0)
        clash = elsewhere / (elsewhere + differing + 0.5)
        kind = rows.index.properties.kind[property]
        identifying = sums(rows.relation_of, rows.identifying, len(relations)) / np.bincount(rows.relation_of)
        strengths = {
            "link": clash * (kind == ValueKind.ENTITY) * (property != QUALIFIER),
            "qualifier": clash * (property == QUALIFIER),
            "number": clash * (kind == ValueKind.NUMBER),
            "date": clash * (kind == ValueKind.DATE),
            "text": clash * (kind == ValueKind.TEXT),
            "identifier": clash * identifying[relation],
        }
        odds = match_weights(elsewhere, differing, np.full(len(clash), _CHANCE))[1]
        return features | {
            **{f"clash.{name}": maxima(candidate, each, count) for name, each in strengths.items()},
            "clash.all": np.log1p(sums(candidate, clash, count)),
            "clash.odds": np.log1p(sums(candidate, odds, count) / 2),
        }, Clashes(candidate, relation, clash)

    def _expect(self, votes: RowVotes, main: Ints) -> _Expected:
        rows, relations = self._rows, votes.relations
        batch, candidates, known = rows.batch, rows.candidates, rows.index.properties
        candidate, place = join(relations.column[main], batch.cells.column[candidates.cell])
        beside = batch.beside(candidates.cell[candidate], relations.other[main[place]])
        is_own_aside = self._named_by_part[candidate] & batch.columns.hidden[batch.cells.column[beside]]
        filled = batch.cells.filled[beside] & ~is_own_aside
        candidate, relation, beside = candidate[filled], main[place[filled]], beside[filled]
        property, missed = (
            relations.property[relation],
            rows.strength_with(candidate, batch.cells.column[beside]) == 0,
        )
        has = ~relations.inverse[relation] & rows.has(candidate, property)
        texts = np.flatnonzero(
            missed & has & (pick(known.kind, np.where(has, property, -1)) == ValueKind.TEXT)
        )
        probes = value_probes(
            property[texts], np.ones(len(texts), bool), batch.cells.key[beside[texts]], 0 * texts
        )
        # A text that other entities have as their value is no other spelling of this one's.
        texts = texts[rows.index.literals.postings.ranges(probes)[1] == 0]
        missed[texts] = ~self._spelt_otherwise(candidate[texts], property[texts], beside[texts])
        return _Expected(candidate, relation, missed, missed & has)

    def _spelt_otherwise(self, candidate: Ints, property: Ints, cell: Ints) -> Bools:
        batch, literals = self._rows.batch, self._rows.index.literals
        owner, fact = literals.of(self._rows.candidates.entity[candidate], SETTINGS.facts_per_entity)
        own = np.flatnonzero(literals.property[fact] == property[owner])
        own = own[firsts(owner[own]) & np.isnan(batch.cells.number[cell[owner[own]]])]
        pairs, pair = factorize(pack(batch.cells.text[cell[owner[own]]], literals.key[fact[own]]))
        example = np.zeros(len(pairs), np.int64)
        example[pair] = own
        written = name_keys(batch.texts.gather(batch.cells.text[cell[owner[example]]]))
        stated = name_keys(literals.text.take(fact[example]))
        alike = cpdist(written.to_list(), stated.to_list(), scorer=fuzz.token_set_ratio) > _SAME_TEXT
        alike &= ~written.str.contains(r"\d").to_numpy()  # a code that is nearly right is wrong
        return maxima(owner[own], alike[pair], len(candidate)) > 0

    def against_headers(self, roles: ColumnRoles) -> Floats:
        """Clashes with a property that a header names, which count even if no row agrees."""
        rows = self._rows
        batch, candidates, columns = rows.batch, rows.candidates, rows.batch.columns
        by_label = properties_by_label(rows.index.properties)
        named = np.array([by_label.get(header, -1) for header in columns.header], np.int64)
        column = np.flatnonzero((named >= 0) & ~roles.is_weighed(np.arange(len(named)), named, same=-1))
        column = column[np.argsort(columns.table[column], kind="stable")]
        column = column[
            np.arange(len(column)) - np.searchsorted(columns.table[column], columns.table[column]) < 12
        ]
        own = batch.cells.column[candidates.cell]
        candidate, place = join(columns.table[column], columns.table[own])
        other = column[place]
        beside = batch.beside(candidates.cell[candidate], other)
        open_ = batch.cells.filled[beside] & (columns.position[other] != columns.position[own[candidate]])
        open_ &= batch.cells.row[beside] == batch.cells.row[candidates.cell[candidate]]
        candidate, other = candidate[open_], other[open_]
        has, agrees = rows.has(candidate, named[other]), rows.strength_with(candidate, other) > 0
        # In a long table in which no row agrees, the header means something else, or is spelt otherwise.
        pair = factorize(pack(own[candidate], other))[1]
        agreeing = np.bincount(pair, has & agrees)[pair]
        credible = np.minimum((agreeing * 10 + 2) / columns.height[other], 1)
        return maxima(candidate, credible * (has & ~agrees), len(candidates))


def meets_requirements(rows: RowEvidence, required: Bools, candidate: Ints, agreeing: Ints) -> Bools:
    """Whether each candidate agrees with every filled cell of its row in a required column.

    A requirement binds the columns that ever agree with it; if there are none, it binds all. Each `candidate`
    is known to agree with the field in the column `agreeing`.
    """
    batch, candidates, matches = rows.batch, rows.candidates, rows.matches
    allowed = np.ones(len(candidates), bool)
    own = batch.cells.column[candidates.cell]
    for column in np.flatnonzero(required):
        bound = (batch.columns.table[own] == batch.columns.table[column]) & (own != column)
        agrees = rows.best((matches.column == column) * matches.strength * rows.by_name) > 0.5
        agrees[candidate[agreeing == column]] = True
        related = np.isin(
            own, own[np.append(matches.candidate[matches.column == column], np.flatnonzero(agrees))]
        )
        bound = np.flatnonzero(bound & related if (related & ~batch.columns.hidden[own]).any() else bound)
        blank = ~batch.cells.filled[batch.beside(candidates.cell[bound], np.full(len(bound), column))]
        allowed[bound] &= agrees[bound] | blank
    return allowed


@lru_cache(maxsize=2)
def properties_by_label(properties: Properties) -> dict[str, int]:
    """Of properties with one label, the most used."""
    common = np.argsort(-properties.facts, kind="stable")[:_LABELLED_PROPERTIES][::-1]
    common = common[properties.facts[common] > 0]
    labels = singular(properties.label.take(common))
    return {label: property for label, property in zip(labels, common.tolist(), strict=True) if label}
