"""The kinds of value at work on names: further spellings to look up, and verdicts on what was found."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, distinct, factorize, pack, ranks, unpack
from annotator.graph.index import Index
from annotator.graph.vocabulary import PLAIN
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.lookup import Hits, Lookup, label_names
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.pipeline.evidence import (
    abbreviations,
    addresses,
    contained,
    organisations,
    persons,
    placeholders,
    quantities,
    regions,
    scripts,
    taxa,
)
from annotator.pipeline.evidence.kind import LEVELS, Kind, judge
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import name_keys
from annotator.text.names import MADE_FORMS, Form

_NAME_KINDS = (
    placeholders.PLACEHOLDERS,
    taxa.GENES,
    taxa.GREEK_LETTERS,
    taxa.TAXA,
    persons.PERSONS,
    addresses.ADDRESSES,
    organisations.ORGANISATIONS,
    scripts.SCRIPTS,
    quantities.SIGNS,
    quantities.AMOUNTS,
    quantities.MODEL_NUMBERS,
    *abbreviations.ABBREVIATIONS,
    organisations.ACRONYMS,
    contained.CONTAINED,
    contained.ADDRESS_LINES,
)
_TELLING_SHARE = 0.12
_MOST_CLASSES, _LEAST_MEMBERS = 20, 5
_BY_LABEL = [Form.LABEL, *MADE_FORMS]


@lru_cache(maxsize=2)
def name_kinds(index: Index) -> list[Kind]:
    """None for an encyclopaedia, which holds every kind, and whose redirects spell out such variants."""
    if index.vocabulary != PLAIN:
        return []
    sample = _labels(index, np.arange(len(index)))
    return [kind for kind in _NAME_KINDS if kind.holds(sample)]


def _labels(index: Index, entity: Ints) -> pl.Series:
    return index.entities.label.take(entity[:: len(entity) // SETTINGS.sampled_values + 1])


@lru_cache(maxsize=2)
def _kinds_of_classes(index: Index) -> dict[Kind, list[int]]:
    """The kinds that only a part of a mixed reference holds, each with those entities' sets of classes."""
    typeset, found = index.entities.typeset, defaultdict(list)
    size = np.bincount(typeset)
    for number in np.argsort(-size, kind="stable")[:_MOST_CLASSES].tolist():
        if _LEAST_MEMBERS <= size[number] < len(index):
            sample = _labels(index, np.flatnonzero(typeset == number))
            for kind in _NAME_KINDS:
                if kind not in name_kinds(index) and not kind.is_of_columns and kind.holds(sample):
                    found[kind].append(number)
    return found


def spellings(batch: Batch, index: Index, mentions: Ints) -> Variants:
    """Under which else to look these mentions up."""
    texts = pl.DataFrame({"mention": mentions, "written": batch.mentions.text.gather(mentions)})
    found = [
        (mention, spelling)
        for kind in name_kinds(index)
        if kind.spellings
        for mention, text, _ in texts.with_columns(stated="written").filter(kind.applies).rows()
        for spelling in kind.spellings(text)
        if spelling != text
    ]
    return _variants(found, VariantKind.EQUIVALENT)


def spelt_out_regions(batch: Batch) -> Variants:
    """The names that columns of codes for countries or states stand for."""
    mentions = batch.mentions
    is_code = mentions.text.str.contains(regions.CODE).to_numpy()
    coded = np.bincount(mentions.column, is_code) > 0.7 * np.bincount(mentions.column)
    found: list[tuple[int, str]] = []
    for column in np.flatnonzero(coded).tolist():
        own = np.arange(*mentions.column.searchsorted([column, column + 1]))
        own = own[is_code[own]]
        names = regions.spelt_out(mentions.text.gather(own).to_list())
        found += [(mention, name) for mention, each in zip(own.tolist(), names, strict=True) for name in each]
    return _variants(found, VariantKind.RESTATED)


def _variants(found: list[tuple[int, str]], kind: VariantKind) -> Variants:
    keys = name_keys(pl.Series([text for _, text in found], dtype=pl.String))
    return Variants.of(
        np.array([mention for mention, _ in found], np.int64), np.full(len(found), kind, np.uint8), keys
    )


@dataclass(frozen=True, eq=False)
class NameVerdicts(Records):
    """By hit."""

    hit: Ints
    level: Ints


def stated_names(index: Index, hits: Hits) -> pl.Series:
    """Of other names than the label, the index has only the keys."""
    by_label = pl.Series(np.isin(hits.form, _BY_LABEL))
    return (
        index.entities.label.take(hits.entity)
        .zip_with(by_label, index.names.key.take(hits.name))
        .fill_null("")
    )


def _in_telling_columns(
    batch: Batch, kinds: list[Kind], hits: Hits, written: pl.Series, stated: pl.Series
) -> Bools:
    """The hits of short columns, and of those whose sample gets verdicts from the kinds of whole columns."""
    column, count = batch.mentions.column, len(batch.columns)
    step = np.bincount(column, minlength=count) // SETTINGS.sampled_values + 1
    is_sampled = (ranks(column) % step[column] == 0) & (step[column] > 1)
    tried = np.flatnonzero(is_sampled[hits.mention])
    found = judge([kind for kind in kinds if kind.is_of_columns], written.gather(tried), stated.gather(tried))
    reached = np.bincount(column[distinct(hits.mention[tried[found.pair]])], minlength=count)
    return (reached >= _TELLING_SHARE * np.bincount(column, is_sampled, count))[column[hits.mention]]


def judge_names(batch: Batch, lookup: Lookup, hits: Hits) -> tuple[Lookup, Hits, NameVerdicts]:
    """Where a kind finds a cell to say what a name does, the hit becomes one of the cell in those words."""
    index, none = lookup.index, np.empty(0, np.int64)
    if not (kinds := name_kinds(index)):
        return lookup, hits, NameVerdicts(none, none)
    by_label = np.isin(hits.form, _BY_LABEL)
    written = batch.mentions.text.gather(hits.mention)
    written = written.zip_with(pl.Series(by_label), lookup.variants.key.gather(hits.mention))
    is_remembered = lookup.variants.kind[hits.variant] == VariantKind.REMEMBERED
    written, stated = written.set(pl.Series(is_remembered), ""), stated_names(index, hits)
    telling, typeset = _in_telling_columns(batch, kinds, hits, written, stated), index.entities.typeset
    only = {kind: telling for kind in kinds if kind.is_of_columns}
    only |= {kind: np.isin(typeset[hits.entity], sets) for kind, sets in _kinds_of_classes(index).items()}
    held = [kind for kind in _NAME_KINDS if kind in kinds or kind in only]
    hit, level, restated = judge(held, written, stated, only)

    column = batch.mentions.column[hits.mention[hit]]
    keys, place = factorize(pack(column, level))
    reached = np.bincount(unpack(distinct(pack(place, hits.mention[hit])))[0], minlength=len(keys))[place]
    least = np.array([each.least_share for each in LEVELS])[level]
    kept = np.flatnonzero(
        (reached >= least * np.bincount(batch.mentions.column)[column]) & ~is_remembered[hit]
    )
    kept = kept[np.argsort(hit[kept], kind="stable")]
    verdicts = NameVerdicts(hit[kept], level[kept])

    kept = kept[restated.gather(kept).is_not_null().to_numpy()]
    last = kept[np.append(hit[kept][1:] != hit[kept][:-1], True)[: len(kept)]]
    if not len(last):
        return lookup, hits, verdicts
    hit, start = hit[last], len(lookup.variants)
    kind = np.full(len(hit), VariantKind.RESTATED, np.uint8)
    lookup = Lookup(
        index, lookup.variants + Variants.of(hits.mention[hit], kind, name_keys(restated.gather(last)))
    )
    name = np.where(by_label[hit], label_names(index, hits.entity[hit]), hits.name[hit])
    form = np.where(by_label[hit], Form.LABEL, hits.form[hit]).astype(np.uint8)
    anew = lookup.with_entities(lookup.compare(start + np.arange(len(hit)), name), hits.entity[hit], form)
    better = anew.quality > hits.quality[hit] - 0.02 * (hits.edits[hit] > 0)
    place = np.arange(len(hits))
    place[hit[better]] = len(hits) + np.flatnonzero(better)
    return lookup, (hits + replace(anew, cosine=0 * anew.cosine))[place], verdicts
