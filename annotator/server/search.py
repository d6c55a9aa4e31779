"""Entities by a name that someone is typing: whole, misspelt or only begun."""

import re
import string
from urllib.parse import quote, unquote

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints
from annotator.graph.index import Index
from annotator.graph.overlay.resolving import iris_of_ids
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.pipeline.features.prior import popularity
from annotator.text.keys import clean, name_keys
from annotator.text.names import Form

_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*://(.*)")
_ID = re.compile(r"\w+:\S|Q\d+$")
_PAGES = {"dbpedia.org/page/": "dbpedia.org/resource/", "www.wikidata.org/wiki/": "www.wikidata.org/entity/"}
_LONGEST_NAME = 300
_NAMES_SCANNED = 3_000_000  # the best known ones; others are found once a whole word is typed
_SCANNED_AT_ONCE = 250_000
_COMPLETIONS = 100
_BEGUN_LABEL, _BEGUN_OTHER_NAME = 0.85, 0.65  # on the scale of `Hits.quality`


def search(index: Index, text: str) -> Ints:
    """The best first. An IRI finds its entity or nothing; a master list's id may be a name as well."""
    iris = spellings(text)
    by_id = _with_id(index, iris or [text.strip()])
    lookup = _lookup(index, text)
    if iris or not (key := lookup.variants.key[0]):
        return by_id
    searches = Search(lookup, 1)
    searches.near(np.ones(1, bool), 2)
    searches.by_words(np.ones(1, bool))
    hits = searches.hits
    postings = index.names.postings
    _, begun = postings.of(_names_beginning(index, key), 3)
    quality = np.where(postings.form[begun] == Form.LABEL, _BEGUN_LABEL, _BEGUN_OTHER_NAME)
    named = _ranked(index, np.append(hits.entity, postings.entity[begun]), np.append(hits.quality, quality))
    return np.concatenate([by_id, named[~np.isin(named, by_id)]])


def spellings(text: str) -> list[str]:
    """The IRIs that an address from a browser may stand for. A name has none."""
    if not (parts := _ADDRESS.fullmatch(address := text.strip().removeprefix("<").removesuffix(">"))):
        return []
    rest = parts[1]
    for page, entity in _PAGES.items():
        rest = rest.replace(page, entity, 1)
    # DBpedia escapes only what an IRI cannot hold, and other graphs all that is not ASCII.
    plain = re.sub(r'[\s"%<>?\\^`{|}]', lambda found: quote(found[0]), unquote(rest))
    forms = (rest, plain, quote(plain, safe=string.punctuation))
    return list(dict.fromkeys([address, *(f"{s}://{form}" for form in forms for s in ("http", "https"))]))


def _with_id(index: Index, ids: list[str]) -> Ints:
    """Only what looks like an IRI, a CURIE or a Q-id is worth a search through the redirects."""
    iris = iris_of_ids(index, pl.Series(ids)).fill_null("") if _ID.match(ids[0]) else pl.Series(ids)
    found = index.find_iris(iris)
    return found[found >= 0][:1]


def namesakes(index: Index, text: str) -> Ints:
    """The entities that bear just this name, the best known first."""
    lookup = _lookup(index, text)
    hits = lookup.exact(np.flatnonzero(lookup.variants.length))
    return _ranked(index, hits.entity, hits.quality)


def _lookup(index: Index, text: str) -> Lookup:
    key = name_keys(clean(pl.Series([text[:_LONGEST_NAME]])))
    return Lookup(index, Variants.of(np.zeros(1, np.int64), np.full(1, VariantKind.WHOLE), key))


def _ranked(index: Index, entity: Ints, quality: Floats) -> Ints:
    ordered = entity[np.argsort(-8 * quality - popularity(index, entity), kind="stable")]
    return ordered[np.sort(np.unique(ordered, return_index=True)[1])].astype(np.int64)


def _names_beginning(index: Index, key: str) -> Ints:
    keys, prefix = index.names.key, key.encode()
    found = np.empty(0, np.int64)
    for first in range(0, min(len(keys), _NAMES_SCANNED), _SCANNED_AT_ONCE):
        offsets = keys.offsets[first : first + _SCANNED_AT_ONCE + 1]
        left = np.flatnonzero(np.diff(offsets) > len(prefix))
        for place, letter in enumerate(prefix):
            left = left[keys.data[offsets[left] + place] == letter]
        found = np.concatenate([found, first + left])
        if len(found) >= _COMPLETIONS:
            break
    return found[:_COMPLETIONS]
