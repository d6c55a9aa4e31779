"""Names by their runs of three letters, weighted by rarity: a likeness that survives any order of words."""

from functools import lru_cache

import numpy as np

from annotator.arrays import Floats, Ints, distinct, factorize, spread
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.graph.vocabulary import PLAIN
from annotator.learning.tfidf import Terms, TfIdf
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters
from annotator.text.names import Form

_ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
_CODES = np.zeros(256, np.uint16)
_CODES[list(_ALPHABET)] = np.arange(len(_ALPHABET))
_GRAM_BITS = 16
_SAMPLED_NAMES = 10_000  # of a larger graph, from which n-grams get their weights


def studied_names(index: Index) -> int:
    """How many of a graph's first names a process reads when it first needs their n-grams.

    An encyclopaedia's share shrinks as it grows: its aliases serve, and a small table should not wait.
    """
    count = len(index.names.key)
    return min(
        count,
        SETTINGS.studied_in_list if index.vocabulary == PLAIN else max(SETTINGS.studied_names - count, 0),
    )


def is_studied(index: Index) -> bool:
    return studied_names(index) > 0 or not len(index.names.key)


def letters_of(keys: Strings, ids: Ints) -> Letters:
    starts, counts = keys.offsets[ids].astype(np.int64), keys.counts(ids).astype(np.int64)
    return Letters(keys.data.take(spread(starts, counts)[1]), np.concatenate([[0], np.cumsum(counts)]))


def _grams(texts: Letters) -> Terms:
    code = _CODES.take(texts.data)
    before = np.roll(code, 1) * ~texts.starts_string
    after = np.roll(code * ~texts.starts_string, -1)
    gram = (before * len(_ALPHABET) + code) * len(_ALPHABET) + after
    return Terms.of(texts.owner.compress(code > 0), gram.compress(code > 0), len(texts), _GRAM_BITS)


class NgramIndex:
    """Only a graph of moderate size can be searched; any can be compared."""

    def __init__(self, index: Index) -> None:
        self._keys = index.names.key
        count = studied_names(index) if is_studied(index) else _SAMPLED_NAMES
        name, place = index.names.postings.of(np.arange(count), None if is_studied(index) else 1)
        self._names = distinct(name[~np.isin(index.names.postings.form[place], [Form.INITIAL, Form.ACRONYM])])
        self._tfidf = TfIdf(_grams(letters_of(self._keys, self._names)), _GRAM_BITS)

    def cosines(self, texts: Letters, text: Ints, name: Ints) -> Floats:
        """For pairs of a place in `texts` and a name."""
        names, which = factorize(name)
        return self._tfidf.cosines(_grams(texts), text, _grams(letters_of(self._keys, names)), which)

    def nearest(self, texts: Letters) -> tuple[Ints, Ints]:
        """Pairs of a text and one of the names that share most of its rarer n-grams."""
        text, place = self._tfidf.nearest(_grams(texts), SETTINGS.ngram_postings, SETTINGS.ngram_shortlist)
        return text, self._names[place]


ngram_index = lru_cache(maxsize=2)(NgramIndex)
