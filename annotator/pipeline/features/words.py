"""What the alignment of a cell's words with a name's says about each hit."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    locate,
    maxima,
    pack,
    pick,
    sums,
    unpack,
)
from annotator.graph.probes import word_probes
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.variants import WHOLE_KINDS, VariantKind
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.lexicon import lexicon
from annotator.text.alignment import AlignedWords, Likeness, align
from annotator.text.hashing import Letters
from annotator.text.names import Form
from annotator.text.words import BELOW_SPECIES, NEGATION, WordLists

# These variants only serve to find a name, which then answers for the whole cell.
_SEARCH_ONLY = [VariantKind.TRIMMED, VariantKind.EQUIVALENT]
_LIGHT = 0.25  # the weight of function words and legal forms, beside others as rare
# The features of a name that equals the cell; all others are 0.
_OF_EQUALS = (
    "cell_covered",
    "name_covered",
    "cell_shared",
    "name_shared",
    "all_firm",
    "same_first",
    "same_last",
)
_OF_THE_WHOLE = ("cell_covered", "name_covered", "all_firm", "replaced")


def word_features(batch: Batch, lookup: Lookup, hits: Hits, full_name: Ints, equal: Bools) -> FeatureValues:
    """Features of the hits, of which some are known to be `equal` to their cells.

    A hit by a part of its cell or of its label is also aligned whole, with the entity's `full_name`.
    """
    written = np.where(np.isin(lookup.variants.kind[hits.variant], _SEARCH_ONLY), hits.mention, hits.variant)
    # A name made of initials is no likeness, unless the cell is just that.
    name = np.where((hits.edits > 0) & (hits.form != Form.BASE), full_name, np.maximum(hits.name, 0))
    both = np.concatenate([pack(written, name), pack(lookup.wholes(hits), full_name)])
    unequal = np.concatenate([~equal, ~equal | (full_name != name)])
    pairs, pair = factorize(both[unequal])
    place = np.full(len(both), -1)
    place[unequal] = pair
    own, whole = place.reshape(2, -1)
    alignment = _Alignment(batch, lookup, *unpack(pairs))
    features = alignment.features()
    information = np.where(equal, alignment.information[hits.mention], pick(features.pop("information"), own))
    return {
        "words.information": np.log1p(information),
        **{f"words.{name}": pick(values, own, name in _OF_EQUALS) for name, values in features.items()},
        **{f"whole.{name}": pick(features[name], whole, name in _OF_EQUALS) for name in _OF_THE_WHOLE},
    }


@dataclass(frozen=True, eq=False)
class _Side:
    """One side's aligned words, with what each counts for."""

    words: AlignedWords
    weight: Floats
    extra: Bools  # left over, and no mere function word or legal form
    excused: Floats  # how far leaving the word out is usual


class _Alignment:
    def __init__(self, batch: Batch, lookup: Lookup, variant: Ints, name: Ints) -> None:
        index, variants, mentions = lookup.index, lookup.variants, len(batch.mentions)
        self.count, self.mention = len(variant), variants.mention[variant]
        self.is_part = ~np.isin(variants.kind[variant], WHOLE_KINDS)
        rewritten, (names, right) = distinct(variant[variant >= mentions]), factorize(name)
        keys = [variants.key.head(mentions), variants.key.gather(rewritten), index.names.key.take(names)]
        self.words = words = WordLists(pl.concat(keys, rechunk=True))
        self.left = np.where(variant < mentions, variant, mentions + locate(rewritten, variant))
        self.right = mentions + len(rewritten) + right
        self.lexicon = lexicon(index)
        self.learnt = self.lexicon.find(words.hash)
        self.frequency = index.names.probes.ranges(word_probes(Letters.of(words.text))[1])[1]
        size = len(index.names.key) + 20
        rarity = np.log1p(size / (self.frequency + 1)) / np.log1p(size)
        self.rarity = (rarity * np.where(words.is_function_word, _LIGHT, 1)).astype(np.float32)
        cell, name_words = align(words, self.left, self.right, self._synonymy)
        self.cell = self._side(cell, self._share_in_column(batch, cell))
        self.name = self._side(name_words, 0)
        self.information = sums(words.owner, self.rarity[words.word], len(words.keys))

    def _synonymy(self, one: Ints, other: Ints) -> Floats:
        return self.lexicon.synonymy_of(self.learnt[one], self.learnt[other])

    def _share_in_column(self, batch: Batch, cell: AlignedWords) -> Floats:
        """How many of the column's other texts have each word. What most have, as "District", says little."""
        words, column = self.words, batch.mentions.column
        own = words.offsets[len(column)]
        keys, place = factorize(pack(column[words.owner[:own]], words.word[:own]))
        column_of_word = column[self.mention[cell.pair]]
        others = pick(np.bincount(place) - 1, locate(keys, pack(column_of_word, cell.word)))
        return np.sqrt(np.minimum(others / (np.bincount(column)[column_of_word] + 3), 1))

    def _side(self, side: AlignedWords, usual: Floats | float) -> _Side:
        legal = self.words.in_legal_form[side.place]
        extra = (side.likeness <= Likeness.PARTIAL) & ~legal & ~self.words.is_function_word[side.word]
        excused = np.maximum(usual, pick(self.lexicon.omissible, self.learnt[side.word]))
        return _Side(side, self.rarity[side.word] * np.where(legal, _LIGHT, 1), extra, excused)

    def _total(self, side: _Side, values: Floats | Bools) -> Floats:
        return sums(side.words.pair, values, self.count)

    def _most(self, side: _Side, values: Floats | Bools) -> Floats:
        return maxima(side.words.pair, values, self.count)

    def features(self) -> FeatureValues:
        features = self._of_differences() | self._of_order() | self._of_the_rest_of_the_cell()
        for label, side in (("cell", self.cell), ("name", self.name)):
            features |= {f"{label}_{name}": values for name, values in self._of_side(side).items()}
        both = features["cell_extra"] + features["name_extra"]
        loosest = np.maximum(*(self._most(side, self._is_loose(side)) for side in (self.cell, self.name)))
        return features | {
            "information": self._total(self.cell, self.cell.weight * self.cell.words.strength),
            "all_firm": (both == 0) & (loosest == 0) & (features["legal_conflict"] == 0),
            "replaced": np.minimum(features["cell_unexplained"], features["name_unexplained"]),
            "number_conflict": features["cell_number"] * features["name_number"],
            "letter_conflict": features["cell_letter"] * features["name_letter"],
        }

    @staticmethod
    def _is_loose(side: _Side) -> Bools:
        return (side.words.likeness == Likeness.TYPO) | (side.words.likeness == Likeness.INITIAL)

    def _of_side(self, side: _Side) -> FeatureValues:
        aligned, word, weight, learnt = side.words, side.words.word, side.weight, self.learnt[side.words.word]
        total = np.maximum(self._total(side, weight), 1e-3)
        missing = side.extra * (1 - aligned.strength)
        unexplained = missing * weight * (1 - side.excused)
        counted = self.words.value[word] >= 0
        return {
            "covered": self._total(side, weight * aligned.strength) / total,
            "shared": self._total(side, weight * (aligned.likeness >= Likeness.ABBREVIATION)) / total,
            "extra": np.log1p(self._total(side, side.extra)),
            "unexplained": np.log1p(self._total(side, unexplained)),
            "rarest_extra": self._most(side, unexplained),
            "contrastive": self._most(side, missing * pick(self.lexicon.contrastive, learnt)),
            "number": self._most(side, side.extra & counted),
            "letter": self._most(side, side.extra & ~counted & (self.words.length[word] <= 2)),
        }

    def _of_differences(self) -> FeatureValues:
        """A word that the graph does not know is likely a typo; one that it knows names something else."""
        side, cell, words = self.cell, self.cell.words, self.words
        loose = (cell.likeness == Likeness.TYPO) | (cell.likeness == Likeness.PARTIAL)
        frequency, partner = self.frequency[cell.word], cell.partner.clip(0)
        legal = (
            self._most(s, words.in_legal_form[s.words.place] & (s.words.likeness == 0))
            for s in (side, self.name)
        )
        return {
            "typo": self._total(side, cell.likeness == Likeness.TYPO).clip(0, 2),
            "known_typo": self._most(side, loose * np.log1p(np.minimum(frequency, 20)) / 3),
            "other_start": self._most(side, loose & (words.start[cell.word] != words.start[partner])),
            "abbreviated": self._most(side, cell.likeness == Likeness.ABBREVIATION),
            "unknown": self._most(side, (frequency == 0) & (cell.likeness == Likeness.TYPO)),
            "legal_conflict": next(legal) * next(legal),
        }

    def _of_order(self) -> FeatureValues:
        cell, words = self.cell.words, self.words
        word = np.append(words.word, -2)
        first, last = (
            cell.place == words.offsets[self.left[cell.pair]],
            cell.place + 1 == words.offsets[self.left[cell.pair] + 1],
        )
        return {
            "same_first": self._most(
                self.cell,
                first * cell.strength * (cell.partner == word[words.offsets[self.right]][cell.pair]),
            ),
            "same_last": self._most(
                self.cell,
                last * cell.strength * (cell.partner == word[words.offsets[self.right + 1] - 1][cell.pair]),
            ),
        }

    def _of_the_rest_of_the_cell(self) -> FeatureValues:
        """What a variant leaves out, and negations, wherever in the cell they stand."""
        words, weight = self.words, self.information
        negations = words.keys.str.contains(NEGATION).to_numpy()
        is_rank = words.keys.str.contains(BELOW_SPECIES).to_numpy()
        narrower = is_rank[self.mention] & (self._total(self.cell, self.cell.extra) > 1)
        return {
            "left_out": (1 - weight[self.left] / np.maximum(weight[self.mention], 1e-3)).clip(0, 1)
            * self.is_part,
            "negated": (negations[self.mention] != negations[self.right]) | narrower,
        }
