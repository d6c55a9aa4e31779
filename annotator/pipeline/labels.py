"""Headers against the labels of classes and properties."""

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
    sums,
    unpack,
)
from annotator.graph.storage import Strings
from annotator.pipeline.model import Features
from annotator.text.hashing import Letters, short
from annotator.text.keys import name_keys

_MOST_LABELS = 20_000


def singular(texts: pl.Series) -> pl.Series:
    keys = name_keys(texts).str.replace_all(r"\b(?:of|the|in|by|has|is|name|and) | name$", "")
    return keys.str.replace_all(r"(\w{3})ies\b", "${1}y").str.replace_all(r"(\w\w[^s\W])s\b", "$1")


def stems(texts: pl.Series) -> tuple[Ints, Ints]:
    """For every word that matters, the number of its text and the hash of its singular."""
    owner, hashes = Letters.of(singular(texts)).words()
    return owner, short(hashes)


def most_used(use: Ints) -> Ints:
    return np.argsort(-use, kind="stable")[:_MOST_LABELS]


def named_by(headers: pl.Series, labels: Strings, use: Ints) -> tuple[Ints, Ints]:
    """Pairs of a header and one of the most used labels that shares a word with it."""
    header, word = stems(headers)
    if not len(word):
        return header, header
    common = most_used(use)
    label, known = stems(_with_initials(labels.take(common)))
    order = np.argsort(known, kind="stable")
    sought, place = join(known[order], word)
    return unpack(distinct(pack(header[sought], common[label[order[place]]])))


def _with_initials(labels: pl.Series) -> pl.Series:
    return labels + " " + _initials(labels)


def _initials(labels: pl.Series) -> pl.Series:
    """'gdp' for 'gross domestic product'; empty for fewer than three words."""
    initials = labels.str.replace_all(r"(\w)\w*\W*", "$1")
    return initials.set(initials.str.len_chars() < 3, "")


def label_features(headers: pl.Series, header: Ints, labels: Strings, label: Ints) -> Features:
    """How alike each pair of a header and a label is."""
    label, place = factorize(label)
    texts = singular(headers), singular(labels.take(label))
    sides = []
    for keys, which in zip((*texts, _initials(texts[1])), (header, place, place), strict=True):
        owner, hashes = Letters.of(keys).words()
        pair, at = members(offsets_of(owner, len(keys)), which)
        sides.append((pair, pack(pair, short(hashes)[at])))

    def shared(own: tuple[Ints, Ints], other: tuple[Ints, Ints]) -> Floats:
        found = locate(np.sort(other[1]), own[1]) >= 0
        return sums(own[0], found, len(header)) / np.maximum(np.bincount(own[0], minlength=len(header)), 1)

    likeness = np.zeros(len(header), np.float32)
    present = (texts[0] != "").to_numpy()[header]
    pairs = texts[0].gather(header[present]).to_list(), texts[1].gather(place[present]).to_list()
    likeness[present] = cpdist(*pairs, scorer=fuzz.ratio) / 100
    return {
        "header.present": present,
        "header.in_label": shared(sides[0], sides[1]),
        "header.holds_label": np.maximum(shared(sides[1], sides[0]), shared(sides[2], sides[0])),
        "header.likeness": np.maximum(2 * likeness - 1, 0),
    }
