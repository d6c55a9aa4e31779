"""Columns of codes, CURIEs or IRIs, joined on whichever property of the graph holds them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, distinct, factorize, maxima, pack, sums, top, unpack
from annotator.graph.index import Index, ValueKind
from annotator.graph.probes import value_probes
from annotator.pipeline.batch import Batch
from annotator.pipeline.settings import SETTINGS
from annotator.tables.profile import ColumnKind
from annotator.text.hashing import Letters
from annotator.text.keys import name_keys, singular
from annotator.text.names import Form

_CODE = r"^(?:[^ ]*[0-9][^ ]*|[^ \p{Lo}]{1,3}|[^ \p{Ll}\p{Lo}]+|[^ ]+[:/_][^ ]+|[A-Z]{1,5} [0-9][0-9 ]*)$"
_MOST_PROPERTIES = 1000
_BY_IRI = 0  # in place of a property; that number is the qualifier's, which holds no text
_FEW_PROPERTIES = 64
_NAMESPACES = 6
_LEAST_SHARE = 0.55  # of the codes that would not match by chance
_SPARSE = 0.002  # codes that fill so little of their possible range never match by chance


@dataclass(frozen=True, eq=False)
class Identified:
    columns: Bools  # those that hold the graph's identifiers
    entity: Ints  # for each cell, or -1


def identify(batch: Batch, index: Index) -> tuple[Batch, Identified]:
    """The batch, with its columns of identifiers among those to link, and what they identify."""
    columns, cells = batch.columns, batch.cells
    found = Identified(np.zeros(len(columns), bool), np.full(len(cells), -1))
    kinds = [ColumnKind.NAME, ColumnKind.CODE, ColumnKind.NUMBER, ColumnKind.DATE]
    open_ = np.flatnonzero(columns.asked & ~columns.is_header & np.isin(columns.kind, kinds))
    owner, sample = batch.sample(open_, SETTINGS.sampled_rows)
    texts = batch.texts.gather(cells.text[sample])
    coded = texts.str.contains(_CODE).to_numpy() & ~texts.str.contains(r"^-?[0-9]+[.,][0-9]+$").to_numpy()
    coded &= sums(owner, coded, len(open_))[owner] > 0.7 * np.bincount(owner, minlength=len(open_))[owner]
    plain_number = np.isin(columns.kind, [ColumnKind.NUMBER, ColumnKind.DATE])[cells.column[sample]]
    sample = sample[coded & ~(plain_number & (_text_properties(index).size > _FEW_PROPERTIES))]
    if not len(sample):
        return batch, found

    properties = np.append(_text_properties(index), _BY_IRI)
    cell, property = np.repeat(sample, len(properties)), np.tile(properties, len(sample))
    hit = _identified(batch, index, cell, property) >= 0
    pairs, pair = factorize(pack(cells.column[cell[hit]], property[hit]))
    column, property = unpack(pairs[top(unpack(pairs)[0], np.bincount(pair), 3)])
    trial, cell = columns.cells(column)
    trial, cell = trial[cells.filled[cell]], cell[cells.filled[cell]]
    entity = _identified(batch, index, cell, property[trial])
    matched = _joins(batch, index, column, property, trial, cell, entity)
    best = top(column, matched, 1)
    best = best[matched[best] > 0]
    chosen = np.isin(trial, best)
    found.columns[column[best]], found.entity[cell[chosen]] = True, entity[chosen].clip(-1)
    return batch.with_mentions(columns.searched | found.columns) if len(best) else batch, found


@lru_cache(maxsize=2)
def _text_properties(index: Index) -> Ints:
    known = index.properties
    text = np.flatnonzero(((known.kind == ValueKind.TEXT) | known.identifier) & (known.facts > 0))
    return text[np.lexsort((-known.facts[text], ~known.identifier[text]))][:_MOST_PROPERTIES]


def _identified(batch: Batch, index: Index, cell: Ints, property: Ints) -> Ints:
    """The one entity that has each cell as its value of the property; -1 for none, and -2 for several."""
    key, literals = batch.cells.key[cell], index.literals
    hashes = value_probes(property, np.ones(len(cell), bool), key, np.zeros(len(cell)))
    starts, counts = literals.postings.ranges(hashes)
    probe, entity = literals.postings.read(starts, np.minimum(counts, 3))
    owner, place = literals.of(entity, SETTINGS.facts_per_entity)  # a posting may be a chance hit of the hash
    real = distinct(
        owner[
            (literals.property[place] == property[probe[owner]]) & (literals.key[place] == key[probe[owner]])
        ]
    )
    found = np.full(len(cell), -1)
    found[probe[real]] = entity[real]
    found[np.bincount(probe[real], minlength=len(cell)) > 1] = -2
    by_iri = np.flatnonzero(property == _BY_IRI)
    found[by_iri] = _by_iri(index, batch.texts.gather(batch.cells.text[cell[by_iri]]))
    return found


def _by_iri(index: Index, texts: pl.Series) -> Ints:
    """Cells that are IRIs, or end IRIs in the graph's usual namespaces, as Q42 and EFO:0000400 do."""
    found = np.full(len(texts), -1)
    if not len(texts):
        return found
    texts = texts.str.strip_chars("<>")
    local = texts.set(~texts.str.contains(r"\pL.*\d"), "?")
    spellings = [
        texts.set(~texts.str.contains("://", literal=True), "?"),
        texts.str.replace("^https:", "http:").str.replace(r"^[^:]*$", "?"),
    ]
    for namespace in _namespaces(index):
        spellings += [namespace + local.str.replace(":", "_"), namespace + local.str.replace(r"^\w+:", "")]
    for spelling in spellings:
        found = np.where(found < 0, index.find_iris(spelling), found)
    return found


@lru_cache(maxsize=2)
def _namespaces(index: Index) -> list[str]:
    iris = index.entities.iri.take(np.arange(min(len(index), 2000))).str.extract(
        r"^(\w+://.*[/#])[^/#]*\d[^/#]*$"
    )
    counts = iris.drop_nulls().alias("namespace").value_counts().sort(["count", "namespace"], descending=True)
    # Where few IRIs have digits, they spell names, and a name is no identifier.
    return counts["namespace"].head(_NAMESPACES * (2 * iris.count() > len(iris))).to_list()


def _joins(
    batch: Batch, index: Index, column: Ints, property: Ints, trial: Ints, cell: Ints, entity: Ints
) -> Ints:
    """For each column and property on trial, how many distinct codes it links; 0 if chance explains them."""
    _, first = np.unique(pack(trial, batch.cells.text[cell]), return_index=True)
    trial, entity, count = trial[first], entity[first], len(column)
    keys = name_keys(batch.texts.gather(batch.cells.text[cell[first]]))
    codes, matched, shared = (np.bincount(trial, each, count) for each in (None, entity >= 0, entity == -2))
    digits, letters = (keys.str.count_matches(pattern).to_numpy() for pattern in ("[0-9]", "[a-z]"))
    room = sums(trial, (digits + 1.415 * letters) * (entity >= 0), count) / np.maximum(
        matched, 1
    )  # as a power of ten
    by_iri = property == _BY_IRI
    density = np.minimum(
        np.where(by_iri, len(index), index.properties.facts[property]) / 10 ** room.clip(0, 20), 1
    )
    is_numeric = sums(trial, letters, count) == 0
    is_headed = _is_headed(batch, index, column, property)
    needed = np.where(density < _SPARSE, 0.03, density + _LEAST_SHARE * (1 - density))
    needed = np.where(is_headed, np.minimum(needed, 0.3), np.minimum(needed, 0.9))
    # Any column of counts or years matches ids that run from 1.
    telling = is_headed | ~is_numeric | ((density < 0.05) & (room >= 5) & (matched >= 3))
    # Among the many kinds of code in a large graph, some kind holds any few short ones.
    telling &= (
        is_headed | (density < _SPARSE) | (matched >= 8) | (len(_text_properties(index)) <= _FEW_PROPERTIES)
    )
    # Words in capitals that are entities' names are linked as names.
    named = sums(trial, _is_label(index, keys, entity), count)
    return matched * (telling & (matched >= needed * codes) & (matched > 4 * shared) & (2 * named < matched))


def _is_headed(batch: Batch, index: Index, column: Ints, property: Ints) -> Bools:
    """Whether the header names the property, or a class of the graph. "id" alone may be the table's own."""
    generic = r"\b(?:id|identifier|code|key|no|nr|number)\b"
    headers, labels = batch.columns.header.gather(column), singular(index.properties.label.take(property))
    bare = headers.str.replace_all(generic, "").str.strip_chars()
    classes = singular(index.classes.label.take(np.arange(min(len(index.classes.label), 50))))
    of_class = (
        (bare != headers) & bare.is_in(classes.implode()) & pl.Series(index.properties.identifier[property])
    )
    return ((bare != "") & ((headers == labels) | of_class)).to_numpy()


def _is_label(index: Index, keys: pl.Series, entity: Ints) -> Bools:
    """Whether a key is the label of its own entity or, if longer than most codes, of any."""
    squeezed, postings = Letters.of(keys).squeezed(), index.names.postings
    key, name = index.names.find(squeezed.hashes(), squeezed.signatures())
    owner, place = postings.of(name, SETTINGS.names_per_variant)
    is_word = keys.str.contains("^[a-z ]{5,}$").to_numpy()[key[owner]]
    is_label = (postings.form[place] <= Form.BASE) & (
        is_word | (postings.entity[place] == entity[key[owner]])
    )
    return maxima(key[owner], is_label, len(keys)) > 0
