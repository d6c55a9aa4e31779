"""Headers against the labels of classes and properties. Headers come as `singular` makes them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Floats,
    Ints,
    distinct,
    factorize,
    join,
    locate,
    members,
    offsets_of,
    pack,
    sorting,
    sums,
    unpack,
)
from annotator.graph.index import Classes, Properties
from annotator.graph.storage import Strings
from annotator.pipeline.features.feature import FeatureValues
from annotator.text.hashing import Letters, short
from annotator.text.keys import singular

_MOST_LABELS = 20_000


def words_of(keys: pl.Series) -> tuple[Ints, Ints]:
    """For every word, the number of its key and its hash."""
    owner, hashes = Letters.of(keys).words()
    return owner, short(hashes)


@dataclass(frozen=True, eq=False)
class Glossary:
    """Sorted hashes, each with the class or property that it belongs to."""

    hashes: Ints
    terms: Ints

    @classmethod
    def of(cls, hashes: Ints, terms: Ints) -> "Glossary":
        order = sorting(hashes)
        return cls(hashes[order], terms[order])

    def find(self, owner: Ints, words: Ints) -> tuple[Ints, Ints]:
        """The distinct pairs of a word's owner and a term under that word, sorted."""
        sought, place = join(self.hashes, words)
        return unpack(distinct(pack(owner[sought], self.terms[place])))


@lru_cache(maxsize=4)
def glossaries(terms: Classes | Properties) -> tuple[Glossary, Glossary]:
    """The most used terms by their whole labels, and by each word of them."""
    use = terms.size if isinstance(terms, Classes) else terms.facts
    common = np.argsort(-use, kind="stable")[:_MOST_LABELS]
    keys = singular(terms.label.take(common))
    owner, words = words_of(keys + " " + _initials(keys))
    return Glossary.of(short(Letters.of(keys).hashes()), common), Glossary.of(words, common[owner])


def named_by(headers: pl.Series, terms: Classes | Properties) -> tuple[Ints, Ints]:
    """Pairs of a header and a term whose label shares a word with it."""
    header, words = words_of(headers)
    return glossaries(terms)[1].find(header, words) if len(words) else (header, header)


def _initials(keys: pl.Series) -> pl.Series:
    """'gdp' for 'gross domestic product'; empty for fewer than three words."""
    initials = keys.str.replace_all(r"(\w)\w*\W*", "$1")
    return initials.set(initials.str.len_chars() < 3, "")


def label_features(headers: pl.Series, header: Ints, labels: Strings, label: Ints) -> FeatureValues:
    """How alike each pair of a header and a label is."""
    present = (headers != "").to_numpy()[header]
    measures = np.zeros((3, len(header)), np.float32)
    if present.any():
        label, place = factorize(label[present])
        measures[:, present] = _likeness(headers, header[present], singular(labels.take(label)), place)
    names = ("header.in_label", "header.holds_label", "header.likeness")
    return {"header.present": present, **dict(zip(names, measures, strict=True))}


def _likeness(headers: pl.Series, header: Ints, labels: pl.Series, label: Ints) -> list[Floats]:
    def words(keys: pl.Series, which: Ints) -> Ints:
        owner, hashes = words_of(keys)
        pair, at = members(offsets_of(owner, len(keys)), which)
        return pack(pair, hashes[at])

    def shared(own: Ints, other: Ints) -> Floats:
        pair = unpack(own)[0]
        found = sums(pair, locate(np.sort(other), own) >= 0, len(header))
        return found / np.maximum(np.bincount(pair, minlength=len(header)), 1)

    written, known, initials = words(headers, header), words(labels, label), words(_initials(labels), label)
    ratio = cpdist(headers.gather(header).to_list(), labels.gather(label).to_list(), scorer=fuzz.ratio)
    return [
        shared(written, known),
        np.maximum(shared(known, written), shared(initials, written)),
        np.maximum(ratio / 50 - 1, 0),
    ]
