"""All the evidence on a candidates of candidates, and one round of weighing it."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, locate, pack, pick, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.pruning import Pruned
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.coherence import Coherence
from annotator.pipeline.features.context import header_features, words_in_row
from annotator.pipeline.features.declared import AVERAGED, COMPARED
from annotator.pipeline.features.duplicate_rows import duplicate_features, duplicate_groups
from annotator.pipeline.features.feature import CandidatePairs, FeatureValues
from annotator.pipeline.features.lexical import lexical_features
from annotator.pipeline.features.row import Clashes, RowEvidence
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.network import softmax
from annotator.pipeline.task import Options

# A class that the user has set raises these, like a column full of agreeing entities.
_VOUCHED = ("class.best", "class.mean", "class.fit", "class.usual", "class.known", "column.linked")


@dataclass(frozen=True, eq=False)
class ScoredCandidates:
    """One round's verdict on every candidate, with what it rests on."""

    scorer: "Scorer"
    probability: Floats
    features: FeatureValues
    support: Floats  # of each match
    clashes: Clashes

    @property
    def candidates(self) -> Candidates:
        return self.scorer.candidates


class Scorer:
    """A pruned candidates, with everything about it that stays the same from round to round."""

    def __init__(
        self,
        batch: Batch,
        lookup: Lookup,
        constraints: ResolvedConstraints,
        pruned: Pruned,
        options: Options,
        earlier: "Scorer | None" = None,
    ) -> None:
        index, candidates = lookup.index, pruned.candidates
        self.batch, self.lookup, self.constraints, self.candidates = batch, lookup, constraints, candidates
        self.options = options
        self.first_guess = softmax(candidates.group, np.minimum(pruned.score, 40) - 10)
        self.rows = RowEvidence(batch, index, candidates, pruned.matches, constraints)
        self.duplicates: Ints = earlier.duplicates if earlier else duplicate_groups(batch)
        self.coherence = Coherence(batch, lookup, candidates)
        self._lexical = (
            earlier._lexical_again(lookup, candidates.hits)
            if earlier
            else lexical_features(batch, lookup, candidates.hits)
        )
        self._of_hits = self._lexical | header_features(batch, index, candidates) | self.coherence.potential()
        self._fixed = self._for_candidates(self._of_hits) | words_in_row(
            batch, index, lookup.variants, candidates
        )
        self._fixed |= self._added()
        for name in self._fixed.keys() & COMPARED:
            self._fixed[f"{name}.lead"] = candidates.lead(self._fixed[name].astype(np.float32).clip(0))
        self._fixed["name.rivals"] = np.log(pruned.offered) / 3

    def score(self, step: str, model: Model, probability: Floats) -> ScoredCandidates:
        """New probabilities, from the evidence as it looks under the old ones."""
        candidates, votes = self.candidates, self.coherence.votes(probability)
        features = self._fixed | self._for_candidates(self._down_column(votes))
        features["class.fit.lead"] = candidates.lead(features["class.fit"])
        repeats = self.batch.mentions.count[candidates.hits.mention][candidates.hit]
        features["repeat.same_text"] = (votes[candidates.hit] * repeats - probability).clip(0) / repeats
        features["repeat.count"] = np.log(np.minimum(repeats, 20)) / 3
        along_row, support, clashes = self.rows.score(probability)
        features |= along_row | duplicate_features(self.duplicates, candidates, probability)
        features["name.outdone"] = self._outdone(features)
        # What the other rows with this text say by their facts, which no earlier verdict can have swayed.
        named = along_row["agreement.by_name"]
        pooled = (sums(candidates.hit, named, len(votes))[candidates.hit] - named).clip(0) / repeats
        features |= {"repeat.agreement": pooled, "repeat.agreement.lead": candidates.lead(pooled)}
        choice = Choice(self.batch, candidates.cell, candidates.group, candidates.entity, features)
        filled = self.batch.cells.filled[candidates.cell]
        probability = np.where(filled, model.probabilities(step, choice), self._singled_out(features))
        return ScoredCandidates(
            self, self.constraints.overrule(candidates, probability), features, support, clashes
        )

    def _lexical_again(self, lookup: Lookup, hits: Hits) -> FeatureValues:
        """The spelling features of a later candidates's hits, of which most are known from this one."""
        known = self.candidates.hits
        place = locate(pack(known.mention, known.entity), pack(hits.mention, hits.entity))
        new = (pick(known.variant, place, -1) != hits.variant) | (pick(known.name, place) != hits.name)
        place[new] = len(known) + np.arange(new.sum())
        added = lexical_features(self.batch, lookup, hits[new])
        return {name: np.concatenate([values, added[name]])[place] for name, values in self._lexical.items()}

    def _added(self) -> FeatureValues:
        """The user's own features."""
        if not self.options.features:
            return {}
        batch, index, hits = self.batch, self.lookup.index, self.candidates.hits[self.candidates.hit]
        text, header = (
            batch.mentions.text.gather(hits.mention),
            batch.columns.header.gather(batch.mentions.column[hits.mention]),
        )
        pairs = CandidatePairs(index, hits.entity, text, header, index.entities.label.take(hits.entity))
        return {
            feature.name: np.nan_to_num(np.asarray(feature.compute(pairs), np.float32)).clip(-8, 8)
            for feature in self.options.features
            if feature.compute
        }

    def _for_candidates(self, of_hits: FeatureValues) -> FeatureValues:
        return {name: values[self.candidates.hit] for name, values in of_hits.items()}

    def _down_column(self, votes: Floats) -> FeatureValues:
        """Features of the hits."""
        coherence, own = self.coherence, self._of_hits
        features, voters = coherence.score(votes), coherence.others(votes)
        mentions = np.bincount(self.batch.mentions.column)[coherence.column]
        features["column.size"] = np.log(np.minimum(mentions, 30)) / 3
        features["column.linked"] = voters / mentions
        for name in AVERAGED:
            features[f"{name}.usual"] = coherence.others(votes * own[name]) / (voters + 0.5)
        features["popularity.gap"] = np.abs(own["popularity.links"] - features["popularity.links.usual"])
        vouched = (self.constraints.type[coherence.column] >= 0) & ~features["class.none"]
        for name in _VOUCHED:
            features[name] = np.where(vouched, np.maximum(features[name], 0.9), features[name])
        return features

    def _outdone(self, features: FeatureValues) -> Bools:
        """Whether a rival has the cell as its very label, and suits the row and column no worse."""
        as_label = features["name.exact"] & features["name.label"] & ~features["name.lost_comma"]
        standing = features["agreement.matched"] - features["clash.all"] + features["class.best"] + 5
        return ~as_label & (self.candidates.highest(standing * as_label) > standing - 0.1)

    def _singled_out(self, features: FeatureValues) -> Floats:
        """The probabilities for blank cells: high only where the row's values point at one entity alone."""
        alone = np.bincount(self.candidates.group)[self.candidates.group] == 1
        return alone * (features["agreement.values"] > 0) * 0.9 * (1 - features["clash.all"].clip(0, 1))
