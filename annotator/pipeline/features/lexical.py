"""Stage 3: what the names alone say about each hit."""

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Floats,
    Ints,
    distinct,
    factorize,
    locate,
    maxima,
    members,
    offsets_of,
    pack,
    sums,
    unpack,
)
from annotator.graph.index import Index
from annotator.graph.probes import word_probes
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.lookup import Hits, Lookup, likeness
from annotator.pipeline.candidates.variants import VariantKind
from annotator.pipeline.columns.labels import words_of
from annotator.pipeline.features.feature import FeatureValues
from annotator.text.hashing import Letters, short
from annotator.text.names import Form


def lexical_features(batch: Batch, lookup: Lookup, hits: Hits) -> FeatureValues:
    index, variants = lookup.index, lookup.variants
    kind, length = variants.kind[hits.variant], variants.length[hits.variant]
    name = np.maximum(hits.name, 0)
    signature, keys = index.names.signature[name], index.names.key.take(name)
    common = keys.str.len_bytes().to_numpy().copy()
    differing = np.flatnonzero(hits.edits)
    pairs = variants.key.gather(hits.variant[differing]).to_list(), keys.gather(differing).to_list()
    common[differing] = cpdist(*pairs, scorer=LCSseq.similarity)
    own = index.entities.names
    label_name = own.name[np.minimum(own.offsets[hits.entity], len(own.name) - 1)]
    text, label = batch.mentions.text.gather(hits.mention), index.entities.label.take(hits.entity)
    begins, lower = pl.select(
        case=pl.lit(label).str.starts_with(pl.lit(text)),
        accents=pl.lit(label).str.to_lowercase().str.starts_with(pl.lit(text).str.to_lowercase()),
    ).to_numpy().T & (hits.edits == 0)
    words = _word_features(lookup, hits.variant, name)
    extra_words = np.rint(np.expm1(words["words.cell_extra"]))
    return {
        "name.quality": hits.quality,
        "name.similarity": hits.similarity,
        "name.likeness": likeness(variants.signature[hits.variant], signature),
        "name.holds_cell": common / np.maximum(length, 1),
        "name.in_cell": common / np.maximum(keys.str.len_bytes().to_numpy(), 1),
        "name.exact": hits.edits == 0,
        "name.one_edit": hits.edits <= 1,
        "name.two_edits": hits.edits <= 2,
        "name.same_letters": signature == variants.signature[hits.variant],
        "name.same_accents": lower,
        "name.same_case": begins,
        "name.lost_comma": (kind == VariantKind.WHOLE)
        & (text.str.contains(",") & ~label.str.contains(",")).to_numpy(),
        "name.common_noun": label.str.contains(r"^\p{Ll}").to_numpy(),
        "name.whole_likeness": likeness(variants.signature[hits.mention], index.names.signature[label_name]),
        "name.capitals": (text.str.to_uppercase() == text).to_numpy() & (length <= 5),
        "name.length": np.log1p(length) / 2,
        "name.covered": np.minimum(length / np.maximum(variants.length[hits.mention], 1), 1.5),
        "name.ambiguity": np.log(index.names.postings.counts(name).clip(1)) / 3,
        **{f"name.{form.name.lower()}": hits.form == form for form in Form if form != Form.LISTED},
        **{f"variant.{each.name.lower()}": kind == each for each in VariantKind if each != VariantKind.WHOLE},
        **words,
        # A misspelt word is a few edits from the right one; another word is as many as it has letters.
        "words.replaced": np.minimum(hits.edits / 6 / np.maximum(extra_words, 1), 1)
        * (extra_words > 0)
        * (words["words.name_extra"] > 0),
        # Cutting a cell down is a last resort when even the part is no exact match.
        "name.inexact_part": (hits.edits > 1)
        & np.isin(kind, [VariantKind.HEAD, VariantKind.PART, VariantKind.TRIMMED]),
        **_entity_features(batch, lookup, hits),
    }


class _Words:
    """The words of some keys, each weighted by its rarity in the graph."""

    def __init__(self, index: Index, keys: pl.Series) -> None:
        letters = Letters.of(keys)
        owner, hashes = word_probes(letters)
        known, place = factorize(hashes)
        self.frequency = index.names.probes.ranges(known)[1][place]
        self.weight = (1 / (1 + np.log1p(self.frequency) / 4) ** 2).astype(np.float32)
        self.hash, self.offsets = short(hashes), offsets_of(owner, len(keys))
        self.digits = letters.keep((letters.data >= ord("0")) & (letters.data <= ord("9"))).hashes()
        self.initial = np.append(letters.data, 0)[letters.offsets[:-1]]
        self.last = np.append(self.hash, 0)[self.offsets[1:] - 1]


def _word_features(lookup: Lookup, variant: Ints, name: Ints) -> FeatureValues:
    pairs, pair = factorize(pack(variant, name))
    (variants, left), (names, right) = (factorize(side) for side in unpack(pairs))
    written = _Words(lookup.index, lookup.variants.key.gather(variants))
    filed = _Words(lookup.index, lookup.index.names.key.take(names))
    features: FeatureValues = {
        "words.same_digits": written.digits[left] == filed.digits[right],
        "words.same_initial": written.initial[left] == filed.initial[right],
        "words.same_last": written.last[left] == filed.last[right],
    }
    sides = [(words, *members(words.offsets, ids)) for words, ids in ((written, left), (filed, right))]
    keys = [pack(owner, words.hash[place]) for words, owner, place in sides]
    for label, (words, owner, place), own, other in zip(
        ("cell", "name"), sides, keys, keys[::-1], strict=True
    ):
        extra = locate(np.sort(other), own) < 0
        weight = words.weight[place]
        lost = sums(owner, weight * extra, len(pairs))
        features[f"words.{label}_shared"] = 1 - lost / np.maximum(sums(owner, weight, len(pairs)), 1e-3)
        features[f"words.{label}_extra"] = np.log1p(sums(owner, extra, len(pairs)))
        # A word that the graph does not know is likely a typo; a rare one that it knows names something else.
        known = words.frequency[place] > 0
        features[f"words.{label}_rarest_extra"] = maxima(owner, weight * extra * known, len(pairs))
        if label == "cell":
            features["words.unknown"] = maxima(owner, ~known, len(pairs))
    return {feature: values[pair] for feature, values in features.items()}


def _entity_features(batch: Batch, lookup: Lookup, hits: Hits) -> FeatureValues:
    index, entities = lookup.index, lookup.index.entities
    facts = index.outgoing.counts(hits.entity) + index.literals.counts(hits.entity)
    # In a small, curated graph, having much said about it does not make a thing famous.
    scale = max(0.4, popularity(index, np.arange(min(1, len(index)))).sum() / 2)
    owner, place = entities.qualifier.of(hits.entity)
    word = entities.qualifier.word[place]
    in_cell = _holds(lookup.variants.key.head(len(batch.mentions)), hits.mention[owner], word)
    return {
        "popularity.links": popularity(index, hits.entity),
        "popularity.facts": np.log1p(facts) / 3 * scale**2,
        "popularity.names": np.log1p(entities.names.counts(hits.entity)) / 3 * scale**2,
        "popularity.scale": np.full(len(hits), scale),
        "qualifier.present": entities.qualifier.counts(hits.entity) > 0,
        "qualifier.in_cell": maxima(owner, in_cell, len(hits)),
    }


def popularity(index: Index, entity: Ints) -> Floats:
    return np.log1p(np.minimum(index.entities.popularity[entity], 20_000).astype(np.float32)) / 5


def _holds(keys: pl.Series, which: Ints, word: Ints) -> Floats:
    return (locate(distinct(pack(*words_of(keys))), pack(which, word)) >= 0).astype(np.float32)
