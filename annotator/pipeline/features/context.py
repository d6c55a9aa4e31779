"""Evidence from the words around a cell: its header and the rest of its row."""

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    locate,
    maxima,
    members,
    offsets_of,
    pack,
    sorting,
    sums,
)
from annotator.graph.index import Index
from annotator.graph.vocabulary import profiles
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates, CellEntities
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.variants import WHOLE_KINDS, Variants
from annotator.pipeline.evidence.entries import Entries
from annotator.pipeline.features.coherence import classes_of
from annotator.pipeline.features.feature import FeatureValues
from annotator.text.keys import name_keys, singular
from annotator.text.words import words_of


def header_features(batch: Batch, lookup: Lookup, hits: Hits) -> FeatureValues:
    """Features of the hits."""
    index, entities = lookup.index, lookup.index.entities
    column = batch.mentions.column[hits.mention]
    owner, word = words_of(batch.columns.header)
    in_header = distinct(pack(owner, word))

    def named(hit: Ints, words: Ints) -> Floats:
        return maxima(hit, locate(in_header, pack(column[hit], words)) >= 0, len(hits))

    hit, classes, _ = classes_of(index, hits.entity[: len(hits) * bool(len(word))])
    classes, place = factorize(classes)
    owner, word = words_of(singular(index.classes.label.take(classes)))
    last_word = np.zeros(len(classes), np.int64)
    last_word[owner] = word
    qualified, at = entities.qualifier.of(hits.entity)
    mentions = distinct(hits.mention[qualified])
    owner, word = words_of(lookup.variants.key.gather(mentions))
    written = distinct(pack(mentions[owner], word))
    in_cell = locate(written, pack(hits.mention[qualified], entities.qualifier.word[at])) >= 0
    return {
        "qualifier.present": entities.qualifier.counts(hits.entity) > 0,
        "qualifier.in_cell": maxima(qualified, in_cell, len(hits)),
        "header.class": named(hit, last_word[place]),
        "header.itself": batch.columns.is_header[column],
        "column.hidden": batch.columns.hidden[column],
    }


def column_features(batch: Batch, hits: Hits, equal: Bools) -> FeatureValues:
    """Features of the hits: what the rest of their columns is like, by the names alone."""
    column, columns = batch.mentions.column, batch.columns
    mentions = np.bincount(column, minlength=len(columns))[column]

    def among_others(values: Floats | Bools) -> Floats:
        best = maxima(hits.mention, values, len(column))
        return (sums(column, best, len(columns))[column] - best) / mentions

    targeted = np.array([task.targets is not None for task in batch.tasks])[columns.table] & columns.asked
    of_mentions = {
        "column.size": np.log(np.minimum(mentions, 30)) / 3,
        "column.equal": among_others(equal),
        "column.quality": among_others(hits.quality),
        "column.targeted": targeted[column],
    }
    return {name: values[hits.mention] for name, values in of_mentions.items()}


def words_in_row(batch: Batch, index: Index, variants: Variants, candidates: Candidates) -> FeatureValues:
    """How much of each candidate's qualifier, and of the two ends of its label, its row spells out."""
    cells = batch.cells
    whole = np.flatnonzero(np.isin(variants.kind, WHOLE_KINDS))
    whole = whole[sorting(variants.mention[whole])]
    mention, own_words = words_of(variants.key.gather(whole))
    mention = variants.mention[whole[mention]]
    named = np.flatnonzero(cells.mention >= 0)
    owner, place = members(offsets_of(mention, len(batch.mentions)), cells.mention[named])
    in_row = distinct(
        np.concatenate([pack(cells.row[named[owner]], own_words[place]), pack(cells.row, cells.key)])
    )
    candidate, place = index.entities.qualifier.of(candidates.entity)
    found = (
        locate(in_row, pack(cells.row[candidates.cell[candidate]], index.entities.qualifier.word[place])) >= 0
    )
    counts = index.entities.qualifier.counts(candidates.entity)
    ends = pack(cells.row[candidates.cell][:, None], index.entities.ends[candidates.entity])
    # Where labels carry no qualifier, descriptions do its work: "city in Ohio".
    described = index.entities.description.counts(candidates.hits.entity).nonzero()[0]
    owner, hashes = words_of(name_keys(index.entities.description.take(candidates.hits.entity[described])))
    own = (
        locate(
            distinct(pack(mention, own_words)),
            pack(candidates.hits.mention[described[owner]], hashes),
        )
        >= 0
    )
    words = hashes[~own]
    told, place = members(offsets_of(described[owner[~own]], len(candidates.hits)), candidates.hit)
    in_description = sums(
        told, locate(in_row, pack(cells.row[candidates.cell[told]], words[place])) >= 0, len(candidates)
    )
    return {
        "qualifier.described": np.minimum(in_description, 2),
        "qualifier.in_row": sums(candidate, found, len(candidates)) / np.maximum(counts, 1),
        "words.ends_in_row": (locate(in_row, ends.ravel()) >= 0).reshape(-1, 2).mean(axis=1)
        * (ends[:, 0] & 0xFFFFFFFF > 0),
    }


def record_features(entries: Entries | None, hits: Hits, keys: pl.Series) -> FeatureValues:
    """Features of the hits: how far all that a list says of an entry has the cell's words."""
    if not entries:
        return dict.fromkeys(("record.cosine", "record.covered"), np.zeros(len(hits), np.float32))
    mentions, mention = factorize(hits.mention)
    terms, tfidf = entries.terms(keys.gather(mentions)), entries.tfidf
    overlap = tfidf.overlaps(terms, mention, tfidf.documents, hits.entity)
    weight = tfidf.weights(terms)[mention]
    return {
        "record.cosine": overlap / np.sqrt(weight) / tfidf.lengths[hits.entity],
        "record.covered": overlap / weight,
    }


def suits_header(batch: Batch, index: Index, pairs: CellEntities) -> Bools:
    """A header names a kind of thing: "ca" is calcium, not Canada. Only some graphs can tell."""
    cell, entity, suits = pairs.cell, pairs.entity, np.ones(len(pairs), bool)
    headers = np.flatnonzero(batch.columns.is_header[batch.cells.column[cell]])
    if len(headers) and profiles()[index.vocabulary].things_are_classes:
        common_noun = index.entities.label.take(entity[headers]).str.contains(r"^\p{Ll}").to_numpy()
        suits[headers] = common_noun | np.isin(entity[headers], index.classes.entity)
    return suits
