"""All the evidence on a pool of candidates, and one round of weighing it."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, locate, pack, pick, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.context import header_features, words_in_row
from annotator.pipeline.echoes import echo_features, echo_groups
from annotator.pipeline.lookup import Hits, Lookup
from annotator.pipeline.model import Choice, Features, Model, softmax
from annotator.pipeline.pool import Pool
from annotator.pipeline.rows import Clashes, Rows
from annotator.pipeline.settled import Settled
from annotator.pipeline.sifting import Sifted
from annotator.pipeline.spelling import spelling_features
from annotator.pipeline.traits import Traits

# Features that also count by how far they exceed the best rival's.
_COMPARED = (
    "name.quality",
    "popularity.links",
    "popularity.names",
    "name.same_accents",
    "class.potential",
    "word.potential",
)
# Features that also count by what is usual in the column.
_AVERAGED = ("name.exact", "name.label", "name.similarity", "popularity.links", "qualifier.present")
# A class that the user has set raises these, like a column full of agreeing entities.
_VOUCHED = ("class.best", "class.mean", "class.fit", "class.usual", "class.known", "column.linked")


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

    def __init__(
        self,
        batch: Batch,
        lookup: Lookup,
        settled: Settled,
        sifted: Sifted,
        earlier: "Evidence | None" = None,
    ) -> None:
        index, pool = lookup.index, sifted.pool
        self.batch, self.lookup, self.settled, self.pool = batch, lookup, settled, pool
        self.first_guess = softmax(pool.group, np.minimum(sifted.score, 40) - 10)
        self.rows = Rows(batch, index, pool, sifted.matches, settled)
        self.echoes: Ints = earlier.echoes if earlier else echo_groups(batch)
        self.traits = Traits(batch, lookup, pool)
        self._spelling = (
            earlier._respelt(lookup, pool.hits) if earlier else spelling_features(batch, lookup, pool.hits)
        )
        self._of_hits = self._spelling | header_features(batch, index, pool) | self.traits.potential()
        self._fixed = self._for_candidates(self._of_hits) | words_in_row(batch, index, lookup.readings, pool)
        for name in _COMPARED:
            self._fixed[f"{name}.lead"] = pool.lead(self._fixed[name].astype(np.float32).clip(0))
        self._fixed["name.rivals"] = np.log(sifted.offered) / 3

    def weigh(self, step: str, model: Model, probability: Floats) -> Linked:
        """New probabilities, from the evidence as it looks under the old ones."""
        pool, votes = self.pool, self.traits.votes(probability)
        features = self._fixed | self._for_candidates(self._down_column(votes))
        features["class.fit.lead"] = pool.lead(features["class.fit"])
        repeats = self.batch.mentions.count[pool.hits.mention][pool.hit]
        features["repeat.same_text"] = (votes[pool.hit] * repeats - probability).clip(0) / repeats
        features["repeat.count"] = np.log(np.minimum(repeats, 20)) / 3
        along_row, support, clashes = self.rows.weigh(probability)
        features |= along_row | echo_features(self.echoes, pool, probability)
        features["name.outdone"] = self._outdone(features)
        # What the other rows with this text say by their facts, which no earlier verdict can have swayed.
        named = along_row["agreement.by_name"]
        pooled = (sums(pool.hit, named, len(votes))[pool.hit] - named).clip(0) / repeats
        features |= {"repeat.agreement": pooled, "repeat.agreement.lead": pool.lead(pooled)}
        choice = Choice(self.batch, pool.cell, pool.group, pool.entity, features)
        filled = self.batch.cells.filled[pool.cell]
        probability = np.where(filled, model.probabilities(step, choice), self._singled_out(features))
        return Linked(self, self.settled.overrule(pool, probability), features, support, clashes)

    def _respelt(self, lookup: Lookup, hits: Hits) -> Features:
        """The spelling features of a later pool's hits, of which most are known from this one."""
        known = self.pool.hits
        place = locate(pack(known.mention, known.entity), pack(hits.mention, hits.entity))
        new = (pick(known.reading, place, -1) != hits.reading) | (pick(known.name, place) != hits.name)
        place[new] = len(known) + np.arange(new.sum())
        added = spelling_features(self.batch, lookup, hits[new])
        return {name: np.concatenate([values, added[name]])[place] for name, values in self._spelling.items()}

    def _for_candidates(self, of_hits: Features) -> Features:
        return {name: values[self.pool.hit] for name, values in of_hits.items()}

    def _down_column(self, votes: Floats) -> Features:
        """Features of the hits."""
        traits, own = self.traits, self._of_hits
        features, voters = traits.weigh(votes), traits.others(votes)
        mentions = np.bincount(self.batch.mentions.column)[traits.column]
        features["column.size"] = np.log(np.minimum(mentions, 30)) / 3
        features["column.linked"] = voters / mentions
        for name in _AVERAGED:
            features[f"{name}.usual"] = traits.others(votes * own[name]) / (voters + 0.5)
        features["popularity.gap"] = np.abs(own["popularity.links"] - features["popularity.links.usual"])
        vouched = (self.settled.type[traits.column] >= 0) & ~features["class.none"]
        for name in _VOUCHED:
            features[name] = np.where(vouched, np.maximum(features[name], 0.9), features[name])
        return features

    def _outdone(self, features: Features) -> Bools:
        """Whether a rival has the cell as its very label, and suits the row and column no worse."""
        as_label = features["name.exact"] & features["name.label"] & ~features["name.lost_comma"]
        standing = features["agreement.matched"] - features["clash.all"] + features["class.best"] + 5
        return ~as_label & (self.pool.highest(standing * as_label) > standing - 0.1)

    def _singled_out(self, features: Features) -> Floats:
        """The probabilities for blank cells: high only where the row's values point at one entity alone."""
        alone = np.bincount(self.pool.group)[self.pool.group] == 1
        return alone * (features["agreement.values"] > 0) * 0.9 * (1 - features["clash.all"].clip(0, 1))
