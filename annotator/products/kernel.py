"""How alike offers are for the purpose of classifying them: in their words, and in their meaning."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from annotator.encoder import Encoder
from annotator.products.attributes import plain
from annotator.products.vectors import Floats, Sparse, holders, rarity, terms, unit, weighted
from annotator.text.keys import name_keys

FIELDS = ["title", "description", "category", "url"]
# Each view's weight, text, analyzer and lengths of runs.
_VIEWS = [
    (0.7, "title", "word", (1, 2)),
    (1.0, "title", "char_wb", (3, 5)),
    (0.45, "head", "word", (1, 2)),
    (0.7, "description", "word", (1, 1)),
    (0.5, "category", "word", (1, 2)),
    (0.7, "place", "char_wb", (3, 5)),
    (0.8, "everything", "word", (1, 1)),
    (0.3, "shop", "word", (1, 1)),
]
_MEANING_WEIGHT, _MEANING_SHARPNESS = 6, 2
_TITLE_TAIL = r"\s(?:[-–�|(]|(?:with|for|in|by)\s).*|,.*"  # what follows the noun that names the product
_DENSE = 0.02  # terms in a greater share of the offers are multiplied faster as a dense matrix


@dataclass(frozen=True)
class Described:
    views: list[Sparse]
    meanings: Floats  # without an encoder, no columns

    @classmethod
    def of(cls, offers: pl.DataFrame, encoder: Encoder | None) -> "Described":
        title, description, category, url = (plain(offers[field]) for field in FIELDS)
        path = name_keys(url.str.replace(r"^(?:\w+://)?[^/]*", "")).str.replace_all(
            r"\b(?:\w*\d\w*|html?)\b", ""
        )
        texts = {
            "title": _stems(title),
            "head": _stems(title.str.replace(_TITLE_TAIL, "")).str.extract(r"((?:\w+ )?\w*)$"),
            "description": _stems(description.str.slice(0, 1000)),
            "category": _stems(category),
            "place": _stems(category) + " " + name_keys(url),
            "everything": _stems(title + " " + category + " " + url + " " + description.str.slice(0, 600)),
            "shop": url.str.extract(r"^(?:\w+://)?(?:www\.)?([^/\s]*)"),
        }
        meanings = [np.empty((offers.height, 0), np.float32)]
        if encoder:
            readings = [
                (0.55, title, 32),
                (0.7, title + ". " + description, 96),
                (0.45, category + " " + path, 40),
            ]
            meanings += [weight * encoder.embed(text, tokens) for weight, text, tokens in readings]
        views = [terms(texts[text], analyzer, lengths) for _, text, analyzer, lengths in _VIEWS]
        return cls(views, np.hstack(meanings).astype(np.float16))


class Kernel:
    """The similarity of any offers to each of the training offers."""

    def __init__(self, known: Described) -> None:
        self.known = known
        self._rarity = [rarity(view, 2) for view in known.views]
        words = self._words(known)
        dense = holders(words) > _DENSE * words.shape[0] + 100
        self._dense_terms = np.flatnonzero(dense)
        self._dense, self._sparse = words[:, self._dense_terms].toarray().T, weighted(words, ~dense).T.tocsr()
        self._meanings = known.meanings.astype(np.float32).T

    def __call__(self, offers: Described) -> Floats:
        words = self._words(offers)
        similarity = words[:, self._dense_terms].toarray() @ self._dense
        for start in range(0, len(similarity), 1000):
            rows = slice(start, start + 1000)
            similarity[rows] += (words[rows] @ self._sparse).toarray()
            if len(self._meanings):
                cosine = offers.meanings[rows].astype(np.float32) @ self._meanings
                similarity[rows] += _MEANING_WEIGHT * np.exp(_MEANING_SHARPNESS * (cosine - 1))
        return similarity

    def _words(self, offers: Described) -> Sparse:
        views = zip(offers.views, self._rarity, _VIEWS, strict=True)
        return sparse.hstack(
            [unit(view, weights) * share for view, weights, (share, *_) in views], "csr", np.float32
        )


def _stems(texts: pl.Series) -> pl.Series:
    return name_keys(texts).str.replace_all(r"(\w{3})s\b", "$1")
