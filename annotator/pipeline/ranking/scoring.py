"""All the features of a set of candidates, and one round of scoring them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from annotator.arrays import Bools, Floats, Ints, locate, maxima, pack, pick, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.calibration.confidence import confidences, field_features, without_best
from annotator.pipeline.calibration.name_odds import NameOdds
from annotator.pipeline.calibration.odds import FieldOdds
from annotator.pipeline.calibration.taken import odds_of_the_taken
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.pruning import Pruned
from annotator.pipeline.candidates.variants import VariantKind
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.evidence.columns import ColumnRoles
from annotator.pipeline.evidence.names import judge_names
from annotator.pipeline.features.coherence import Coherence
from annotator.pipeline.features.context import (
    column_features,
    header_features,
    record_features,
    words_in_row,
)
from annotator.pipeline.features.contradiction import Clashes, Contradiction, meets_requirements
from annotator.pipeline.features.declared import AVERAGED, COMPARED
from annotator.pipeline.features.distance import distance_features
from annotator.pipeline.features.duplicate_rows import duplicate_features, duplicate_groups
from annotator.pipeline.features.facts import same_property
from annotator.pipeline.features.feature import CandidatePairs, FeatureValues
from annotator.pipeline.features.lexical import costly_lexical_features, lexical_features
from annotator.pipeline.features.meaning import Meanings, without_meanings
from annotator.pipeline.features.prior import prior_features
from annotator.pipeline.features.row import Relations, RowEvidence
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.network import Network, softmax
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options

# A class that the user has set raises these, like a column full of agreeing entities.
_VOUCHED = ("class.best", "class.mean", "class.fit", "class.usual", "class.known", "column.linked")


@dataclass(frozen=True, eq=False)
class ScoredCandidates:
    """One round's verdict on every candidate, with what it rests on."""

    scorer: "Scorer"
    probability: Floats
    share: Floats  # the same, given that one of the cell's candidates is meant
    decoys: (
        Floats | None
    )  # the same, with its cell's best candidate hidden; NaN unless the cell was searched in full
    network: Network
    features: FeatureValues
    support: Floats  # of each match
    relations: Relations  # as the round before showed them
    clashes: Clashes
    field_odds: Floats  # of each of the scorer's `fields.matches`

    @property
    def candidates(self) -> Candidates:
        return self.scorer.candidates


class Scorer:
    """Pruned candidates, with everything about them that stays the same from round to round."""

    def __init__(
        self,
        batch: Batch,
        lookup: Lookup,
        constraints: ResolvedConstraints,
        roles: ColumnRoles,
        pruned: Pruned,
        options: Options,
        earlier: "Scorer | None" = None,
        meanings: Meanings | None = None,
    ) -> None:
        """The first round only finds the cells in doubt, so it is spared the costliest features."""
        self.found, is_later = pruned.candidates, earlier is not None
        lookup, hits, verdicts = judge_names(batch, lookup, self.found.hits)
        index, candidates = lookup.index, replace(self.found, hits=hits)
        self.batch, self.lookup, self.constraints, self.candidates = batch, lookup, constraints, candidates
        self.options, self.roles, self._matches = options, roles, pruned.matches
        self._in_full = pruned.in_full
        self._is_page = index.is_disambiguation_page(candidates.entity)
        gained = 12 * (hits.quality - self.found.hits.quality)[candidates.hit]
        self.fields = FieldOdds(batch, roles, candidates)
        self.names = NameOdds(batch, candidates, verdicts, len(index))
        _, agree, differ, of_names = self.own_odds(np.zeros(len(candidates), np.float32))
        rough = np.minimum(pruned.score + gained, 40) + of_names + np.minimum(agree, 4) - differ
        self.first_guess = softmax(candidates.group, rough - 10)
        # Fields are weighed by the table's own odds, and not once more as facts.
        as_facts = pruned.matches
        if roles.entries:
            as_facts = as_facts[~roles.is_weighed(as_facts.column, as_facts.property, same_property(index))]
        self.rows = RowEvidence(batch, index, candidates, as_facts, constraints)
        self.duplicates: Ints = earlier.duplicates if earlier else duplicate_groups(batch)
        self.coherence = Coherence(batch, lookup, candidates, by_facts=is_later)
        self._of_pairs = (
            earlier._pair_features_again(lookup, hits) if earlier else self._pair_features(lookup, hits)
        )
        self._of_hits = (
            self._of_pairs
            | column_features(batch, hits, self._of_pairs["name.equal"])
            | self.coherence.potential()
        )
        if is_later:
            self._of_hits |= costly_lexical_features(batch, lookup, hits, self._of_pairs["name.same_letters"])
            self._of_hits |= record_features(roles.entries, hits, lookup.variants.key)
            self._of_hits |= meanings.features(hits) if meanings else without_meanings(len(hits))
        self._fixed = (
            self._for_candidates(self._of_hits)
            | words_in_row(batch, index, lookup.variants, candidates)
            | distance_features(batch, index, candidates)
            | self._added()
        )
        self._fixed |= self._leads(self._fixed)
        self._contradiction = Contradiction(self.rows, self._fixed["variant.part"])
        if is_later:
            self._fixed["clash.header"] = self._contradiction.against_headers(roles)

    @cached_property
    def all_rows(self) -> RowEvidence:
        """With the fields' matches too, which show the columns' properties."""
        if not self.roles.entries:
            return self.rows
        return RowEvidence(self.batch, self.lookup.index, self.candidates, self._matches, self.constraints)

    def score(
        self, step: str, model: Model, probability: Floats, decoys: Floats | None = None
    ) -> ScoredCandidates:
        """New probabilities, from the evidence as it looks under the old ones."""
        candidates, group = self.candidates, self.candidates.group
        votes, row_votes = self.coherence.votes(probability), self.rows.votes(probability)
        against, clashes = self._contradiction.score(row_votes)
        field_odds, agree, differ, of_names = self.own_odds(probability, decoys)
        features = (
            self._for_candidates(self._down_column(votes))
            | self.rows.agreement(row_votes)
            | against
            | duplicate_features(self.duplicates, candidates, probability)
        )
        features |= self._of_repeats(votes, probability, features["agreement.by_name"])
        features |= self._leads(features) | self._fixed
        own = SETTINGS.field_weight * (agree - differ) + of_names
        choice = Choice(self.batch, candidates.cell, group, candidates.entity, features, own)
        network, allowed = model.network(step, choice), self._allowed(field_odds, features)
        if step == "rank":  # an option that has no rival wins whatever its score
            score = (
                network.log_odds(features, np.flatnonzero(np.bincount(group)[group] > 1))
                + own
                - 100 * ~allowed
            )
            share = softmax(group, score, none=False) * allowed
            assumed = of_names + SETTINGS.field_weight / 2 * (agree - differ)
            choice = replace(choice, features=features | field_features(agree, differ), offset=assumed)
            kind = self.lookup.index.entities.typeset[candidates.entity]
            found = confidences(model, choice, score, probability, self._in_full, kind) * allowed
        else:
            score = network.log_odds(features) + own - 100 * ~allowed
            # A row may have many duplicates, so those are no rivals.
            share = found = (
                softmax(np.arange(len(group)) if self.batch.seeks_duplicates else group, score) * allowed
            )
            decoys = np.where(
                self._in_full[candidates.cell], softmax(group, without_best(group, score)), np.nan
            )
        found = self.constraints.overrule(candidates, found)
        return ScoredCandidates(
            self,
            found,
            share,
            decoys,
            network,
            features,
            row_votes.support,
            row_votes.relations,
            clashes,
            field_odds,
        )

    def own_odds(
        self, probability: Floats, decoys: Floats | None = None
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Of each field; and for each candidate, of the fields for it, of those against it, and the rest."""
        field_odds, entries = self.fields.odds(probability, decoys), len(self.lookup.index)
        agree, differ = (self.fields.total((sign * field_odds).clip(0)) for sign in (1, -1))
        agree -= self.fields.unconfirmed(field_odds, entries)
        proven = 1 / (1 + entries * np.exp(differ - agree, dtype=np.float64))
        of_names, counted = self.names.odds(probability, proven)
        if self.roles.entries and not self.batch.seeks_duplicates:
            of_names += odds_of_the_taken(self.batch, self.candidates, probability, entries)
        return field_odds, agree * counted, differ, of_names

    def _allowed(self, field_odds: Floats, features: FeatureValues) -> Bools:
        """What the user requires; and a disambiguation page only where a fact points to it."""
        agreeing = self.fields.matches[self.fields.agrees(field_odds)]
        column = self.roles.pairings.column[agreeing.pairing]
        allowed = meets_requirements(self.rows, self.constraints.required, agreeing.candidate, column)
        return allowed & (~self._is_page | (features["agreement.linked"] > 0))

    def _pair_features(self, lookup: Lookup, hits: Hits) -> FeatureValues:
        """The features that depend on nothing but a mention, its column and an entity."""
        return (
            lexical_features(self.batch, lookup, hits)
            | prior_features(lookup.index, hits.entity)
            | header_features(self.batch, lookup, hits)
        )

    def _pair_features_again(self, lookup: Lookup, hits: Hits) -> FeatureValues:
        """Those of a later round's hits, of which most are known from this one."""
        known = self.candidates.hits
        place = locate(pack(known.mention, known.entity), pack(hits.mention, hits.entity))
        new = (place < 0) | (lookup.variants.kind[hits.variant] == VariantKind.RESTATED)
        for field in ("variant", "name", "quality", "alike_names"):
            new |= pick(getattr(known, field), place) != getattr(hits, field)
        place[new] = len(known) + np.arange(new.sum())
        if not new.any():
            return {name: values.take(place) for name, values in self._of_pairs.items()}
        added = self._pair_features(lookup, hits[new])
        return {
            name: np.concatenate([values, added[name]]).take(place) for name, values in self._of_pairs.items()
        }

    def _added(self) -> FeatureValues:
        """The user's own features."""
        if not self.options.features:
            return {}
        batch, index, hits = self.batch, self.lookup.index, self.candidates.hits[self.candidates.hit]
        header = batch.columns.header.gather(batch.mentions.column[hits.mention])
        text, label = batch.mentions.text.gather(hits.mention), index.entities.label.take(hits.entity)
        pairs = CandidatePairs(
            index, hits.entity, text, header, label, partial(batch.texts_beside, self.candidates.cell)
        )
        return {
            feature.name: np.nan_to_num(np.asarray(feature.compute(pairs), np.float32)).clip(-8, 8)
            for feature in self.options.features
            if feature.compute
        }

    def _for_candidates(self, of_hits: FeatureValues) -> FeatureValues:
        return {name: values.take(self.candidates.hit) for name, values in of_hits.items()}

    def _leads(self, features: FeatureValues) -> FeatureValues:
        lead = self.candidates.lead
        return {
            f"{name}.lead": lead(features[name].astype(np.float32).clip(0))
            for name in features.keys() & COMPARED
        }

    def _of_repeats(self, votes: Floats, probability: Floats, agreement: Floats) -> FeatureValues:
        hit = self.candidates.hit
        repeats = self.batch.mentions.count[self.candidates.hits.mention][hit]
        return {
            "repeat.same_text": (votes[hit] * repeats - probability).clip(0) / repeats,
            "repeat.count": np.log(np.minimum(repeats, 20)) / 3,
            # What the other rows with this text say by their facts, which no earlier verdict can have swayed.
            "repeat.agreement": (sums(hit, agreement, len(votes))[hit] - agreement).clip(0) / repeats,
        }

    def _down_column(self, votes: Floats) -> FeatureValues:
        """Features of the hits."""
        coherence, own = self.coherence, self._of_hits
        features, voters = coherence.score(votes), coherence.others(votes)
        features["column.linked"] = voters / np.bincount(self.batch.mentions.column)[coherence.column]
        # If other cells that equal no name are still linked, so may this one be.
        mention, column = coherence.mention, self.batch.mentions.column
        kind = 2 * column + (
            maxima(mention, own["name.exact"] & (own["name.quality"] > 0.9), len(column)) > 0
        )
        linked = sums(mention, votes, len(column))
        alike = (np.bincount(kind, linked)[kind] - linked + 0.7) / np.bincount(kind)[kind]
        features["column.linked_alike"] = alike[mention]
        for name in own.keys() & AVERAGED:
            features[f"{name}.usual"] = coherence.others(votes * own[name]) / (voters + 0.5)
        fame = own["popularity.links"] * voters / (voters + 0.5)
        features["popularity.gap"] = np.abs(fame - features["popularity.links.usual"])
        vouched = (self.constraints.type[coherence.column] >= 0) & ~features["class.none"]
        for name in _VOUCHED if vouched.any() else ():
            features[name] = np.where(vouched, np.maximum(features[name], 0.9), features[name])
        return features
