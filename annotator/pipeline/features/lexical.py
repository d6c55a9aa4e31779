"""What the letters of the names alone say about each hit."""

from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, JaroWinkler, LCSseq
from rapidfuzz.process import cpdist

from annotator.arrays import Bools, Ints, factorize
from annotator.pipeline.batch import Batch
from annotator.pipeline.calibration.look_alikes import rarity_of_likeness
from annotator.pipeline.candidates.lookup import Hits, Lookup, label_names, narrowed
from annotator.pipeline.candidates.variants import WHOLE_KINDS, VariantKind
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.prior import graph_size
from annotator.pipeline.features.words import word_features
from annotator.text.hashing import Letters, likeness
from annotator.text.names import MADE_FORMS, Form


def lexical_features(batch: Batch, lookup: Lookup, hits: Hits) -> FeatureValues:
    index, variants = lookup.index, lookup.variants
    kind, length = variants.kind[hits.variant], variants.length[hits.variant]
    name, whole = np.maximum(hits.name, 0), np.isin(kind, WHOLE_KINDS)
    wholes = lookup.wholes(hits)
    common, same_letters = length.copy(), hits.edits == 0
    differing = np.flatnonzero(hits.edits)
    written, filed = variants.key.gather(hits.variant[differing]), index.names.key.take(name[differing])
    common[differing] = cpdist(written.to_list(), filed.to_list(), scorer=LCSseq.similarity)
    same_letters[differing] = (
        written.str.replace_all(" ", "", literal=True) == filed.str.replace_all(" ", "", literal=True)
    ).to_numpy()
    # What is left of a cell after trimming says little by equalling a name.
    trimmed = kind == VariantKind.TRIMMED
    edits, covered = np.where(trimmed, 99, hits.edits), length / np.maximum(variants.length[wholes], 1)
    text, label = batch.mentions.text.gather(hits.mention), index.entities.label.take(hits.entity)
    label_name = label_names(index, hits.entity)
    begins, lower = pl.select(
        case=pl.lit(label).str.starts_with(pl.lit(text)),
        accents=pl.lit(label).str.to_lowercase().str.starts_with(pl.lit(text).str.to_lowercase()),
    ).to_numpy().T & (edits == 0) | (kind == VariantKind.RESTATED) & (edits == 0)
    return {
        "name.quality": hits.quality,
        "name.similarity": hits.similarity * np.where(trimmed, covered, 1),
        "name.synonyms_alike": np.log(np.maximum(hits.alike_names, 1)),
        "name.holds_cell": common / np.maximum(length, 1) * np.where(trimmed, covered, 1),
        "name.in_cell": common / np.maximum(index.names.key.counts(name), 1),
        "name.exact": edits == 0,
        "name.equal": whole & same_letters & np.isin(hits.form, [Form.LABEL, Form.ALIAS, Form.FORMER]),
        "name.one_edit": edits <= 1,
        "name.two_edits": edits <= 2,
        "name.same_letters": same_letters & ~trimmed,
        "name.same_accents": lower,
        "name.same_case": begins,
        "name.lost_comma": whole & (text.str.contains(",") & ~label.str.contains(",")).to_numpy(),
        "name.after_comma": narrowed(index, hits.entity, hits.form),
        "name.common_noun": label.str.contains(r"^\p{Ll}").to_numpy(),
        "name.whole_likeness": likeness(variants.signature[wholes], index.names.signature[label_name]),
        "name.capitals": (text.str.to_uppercase() == text).to_numpy() & (length <= 5),
        "name.length": np.log1p(np.minimum(length, 40)) / 2,
        "name.covered": np.minimum(covered, 1.5),
        "name.ambiguity": np.log(index.names.postings.counts(name).clip(1)) / 3 * graph_size(index),
        "name.blank": variants.length[hits.mention] == 0,
        **{f"name.{form.name.lower()}": hits.form == form for form in Form},
        **{
            f"variant.{each.name.lower()}": kind == each
            for each in VariantKind
            if VariantKind.WHOLE < each < VariantKind.REMEMBERED
        },
    }


def costly_lexical_features(batch: Batch, lookup: Lookup, hits: Hits, same_letters: Bools) -> FeatureValues:
    """By n-grams, by sound and word by word."""
    equal = same_letters & np.isin(lookup.variants.kind[hits.variant], WHOLE_KINDS)
    # A name that the index made from the label is measured as that label.
    made = np.isin(hits.form, MADE_FORMS)
    full_name = np.where(made, label_names(lookup.index, hits.entity), np.maximum(hits.name, 0))
    cosine = np.where(equal & ~made, 1, hits.cosine)
    unmeasured = np.flatnonzero(cosine == 0)
    cosine[unmeasured] = lookup.cosines(lookup.wholes(hits)[unmeasured], full_name[unmeasured])
    return {
        "name.cosine": cosine,
        "name.rarely_alike": rarity_of_likeness(lookup.index, cosine),
        **_loose_likeness(lookup, lookup.wholes(hits), full_name, cosine < 1),
        **word_features(batch, lookup, hits, full_name, equal),
    }


def _loose_likeness(lookup: Lookup, mention: Ints, name: Ints, differs: Bools) -> FeatureValues:
    """What survives translation and transliteration. In a large graph, too much else is as alike."""
    values = np.full((2, len(name)), 1 - graph_size(lookup.index), np.float32)
    if values.any() and differs.any():
        (mentions, left), (names, right) = factorize(mention[differs]), factorize(name[differs])
        sides = (lookup.variants.key.gather(mentions), left), (lookup.index.names.key.take(names), right)
        spelt = [keys.to_numpy()[which] for keys, which in sides]
        sounds = [_sounds(keys)[which] for keys, which in sides]
        values[:, differs] *= [
            cpdist(*sounds, scorer=Indel.normalized_similarity),
            cpdist(*spelt, scorer=JaroWinkler.similarity),
        ]
    return dict(zip(("name.sound", "name.beginning"), values, strict=True))


def _sounds(keys: pl.Series) -> NDArray[np.object_]:
    skeletons = Letters.of(keys).squeezed().skeletons()
    data = skeletons.data.tobytes()
    return np.array([data[start:end] for start, end in pairwise(skeletons.offsets.tolist())], object)
