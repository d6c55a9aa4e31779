"""Decoys from the reference itself: how like some other entry an entry is, when it is hidden."""

from functools import lru_cache

import numpy as np

from annotator.arrays import Floats, maxima
from annotator.graph.index import Index
from annotator.pipeline.candidates.lookup import label_names
from annotator.pipeline.candidates.ngrams import is_studied, letters_of, ngram_index
from annotator.pipeline.settings import SETTINGS
from annotator.text.names import Form


@lru_cache(maxsize=2)
def _best_cosines(index: Index) -> Floats:
    """For a sample of the entries, the likeness of the label to the likest name of any other; sorted."""
    entity = np.arange(0, len(index), len(index) // SETTINGS.sampled_values + 1)
    labels, grams = letters_of(index.names.key, label_names(index, entity)), ngram_index(index)
    text, name = grams.nearest(labels)
    owner, place = index.names.postings.of(name, 3)
    is_other = index.names.postings.entity[place] != entity[text[owner]]
    is_other &= index.names.postings.form[place] <= Form.ALIAS
    return np.sort(maxima(text[owner], grams.cosines(labels, text, name)[owner] * is_other, len(entity)))


def rarity_of_likeness(index: Index, cosine: Floats) -> Floats:
    """From 0 to 1, how seldom a thing that the reference lacks would have a candidate so alike."""
    if not is_studied(index) or not len(cosine):
        return np.zeros(len(cosine), np.float32)
    decoys = _best_cosines(index)
    as_alike = len(decoys) - decoys.searchsorted(cosine - 0.001)
    # In a short list, no sample can show that a likeness is rare, and yet it is.
    assumed = np.exp(-4 * cosine)
    return (-np.log((as_alike + 5 * assumed) / (len(decoys) + 5)) / 5).astype(np.float32)
