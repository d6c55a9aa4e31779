"""All the features of a set of candidates, and one round of scoring them."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints, locate, maxima, pack, pick, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.pruning import Pruned
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.coherence import Coherence
from annotator.pipeline.features.context import column_features, header_features, words_in_row
from annotator.pipeline.features.contradiction import Clashes, Contradiction, meets_requirements
from annotator.pipeline.features.correspondence import Correspondence
from annotator.pipeline.features.declared import AVERAGED, COMPARED
from annotator.pipeline.features.distance import distance_features
from annotator.pipeline.features.duplicate_rows import duplicate_features, duplicate_groups
from annotator.pipeline.features.feature import CandidatePairs, FeatureValues
from annotator.pipeline.features.lexical import costly_lexical_features, lexical_features
from annotator.pipeline.features.meaning import Meanings, without_meanings
from annotator.pipeline.features.prior import prior_features
from annotator.pipeline.features.rivals import is_outdone, namesake_features, rival_features
from annotator.pipeline.features.row import RowEvidence
from annotator.pipeline.ranking.decision import decide
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.network import Network, softmax
from annotator.pipeline.ranking.rules import is_sole_bearer
from annotator.pipeline.task import Options

# A class that the user has set raises these, like a column full of agreeing entities.
_VOUCHED = ("class.best", "class.mean", "class.fit", "class.usual", "class.known", "column.linked")


@dataclass(frozen=True, eq=False)
class ScoredCandidates:
    """One round's verdict on every candidate, with what it rests on."""

    scorer: "Scorer"
    probability: Floats
    share: Floats  # the same, given that one of the cell's candidates is meant
    network: Network
    features: FeatureValues
    support: Floats  # of each match
    clashes: Clashes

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
        pruned: Pruned,
        options: Options,
        earlier: "Scorer | None" = None,
        meanings: Meanings | None = None,
        in_full: bool = True,
    ) -> None:
        """Unless `in_full`, the costliest features are left out."""
        index, candidates, hits = lookup.index, pruned.candidates, pruned.candidates.hits
        self.batch, self.lookup, self.constraints, self.candidates = batch, lookup, constraints, candidates
        self.options, self._given, self._in_full = options, pruned.given, in_full
        self._is_page = index.is_disambiguation_page(candidates.entity)
        self.first_guess = softmax(candidates.group, np.minimum(pruned.score, 40) - 10)
        self.rows = RowEvidence(batch, index, candidates, pruned.matches, constraints)
        self._correspondence = Correspondence(batch, index, candidates)
        self.duplicates: Ints = earlier.duplicates if earlier else duplicate_groups(batch)
        self.coherence = Coherence(batch, lookup, candidates, by_facts=in_full)
        self._of_pairs = (
            earlier._pair_features_again(lookup, hits) if earlier else self._pair_features(lookup, hits)
        )
        self._of_hits = (
            self._of_pairs
            | column_features(batch, hits, self._of_pairs["name.equal"])
            | self.coherence.potential()
        )
        if in_full:
            self._of_hits |= costly_lexical_features(batch, lookup, hits, self._of_pairs["name.same_letters"])
            self._of_hits |= meanings.features(hits) if meanings else without_meanings(len(hits))
        self._fixed = (
            self._for_candidates(self._of_hits)
            | words_in_row(batch, index, lookup.variants, candidates)
            | distance_features(batch, index, candidates)
            | self._added()
        )
        self._fixed |= self._leads(self._fixed) | namesake_features(candidates, self._fixed, pruned.offered)
        self._contradiction = Contradiction(self.rows, self._fixed["variant.part"])
        if in_full:
            self._fixed |= rival_features(candidates, self._fixed)
            self._fixed["clash.header"] = self._contradiction.against_headers()

    def score(self, step: str, model: Model, probability: Floats) -> ScoredCandidates:
        """New probabilities, from the evidence as it looks under the old ones."""
        candidates, votes, row_votes = (
            self.candidates,
            self.coherence.votes(probability),
            self.rows.votes(probability),
        )
        against, clashes = self._contradiction.score(row_votes)
        features = (
            self._for_candidates(self._down_column(votes))
            | self.rows.agreement(row_votes)
            | against
            | self._correspondence.score(probability)
            | duplicate_features(self.duplicates, candidates, probability)
        )
        features |= self._of_repeats(votes, probability, features["agreement.by_name"])
        features |= self._leads(features) | self._fixed
        if self._in_full:
            features["name.outdone"] = is_outdone(candidates, features)
        choice = Choice(self.batch, candidates.cell, candidates.group, candidates.entity, features)
        network = model.network(step, choice)
        allowed = meets_requirements(
            self.rows, self.constraints.required, features["correspondence.agrees"] > 0.5
        )
        allowed &= ~self._is_page | (features["agreement.linked"] > 0)  # only where a fact points to it
        share = network.probabilities(choice.group, features, none=step != "rank", allowed=allowed)
        found = share
        if step == "rank":
            added = [features[each.name] for each in self.options.features if each.compute]
            sole = is_sole_bearer(candidates, features, np.any([self._given, *added], axis=0))
            found = decide(model, choice, share, probability, self._given, sole)
        found = (
            np.where(self.batch.cells.filled[candidates.cell], found, self._singled_out(features)) * allowed
        )
        found = self.constraints.overrule(candidates, found)
        return ScoredCandidates(self, found, share, network, features, row_votes.support, clashes)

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
        new = place < 0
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
        pairs = CandidatePairs(index, hits.entity, text, header, label)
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

    def _singled_out(self, features: FeatureValues) -> Floats:
        """The probabilities for blank cells: high only where the row's values point at one entity alone."""
        alone = np.bincount(self.candidates.group)[self.candidates.group] == 1
        return alone * (features["agreement.values"] > 0) * 0.9 * (1 - features["clash.all"].clip(0, 1))
