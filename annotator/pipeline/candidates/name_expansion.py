"""A second search for the cells still in doubt, by name, led by what their columns have shown."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    maxima,
    pack,
    pick,
    ranks,
    sums,
    top,
    unpack,
)
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import BestCandidates, Candidates
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.pipeline.features.coherence import classes_of
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import name_keys, singular
from annotator.text.names import Form, split_qualifier


def usual_classes(batch: Batch, index: Index, candidates: Candidates, votes: Floats) -> Ints:
    """For each column, the narrowest class that most of its typed entities have, or -1."""
    column = batch.mentions.column[candidates.hits.mention]
    typed = sums(column, votes * (index.entities.typeset[candidates.hits.entity] > 0), len(batch.columns))
    hit, classes, _ = classes_of(index, candidates.hits.entity)
    keys, place = factorize(pack(column[hit], classes))
    column, classes = unpack(keys)
    common = np.flatnonzero(sums(place, votes[hit], len(keys)) > 0.6 * typed[column] + 0.1)
    best = common[top(column[common], -index.classes.size[classes[common]], 1)]
    usual = np.full(len(batch.columns), -1)
    usual[column[best]] = classes[best]
    return usual


@dataclass(frozen=True, eq=False)
class Doubts:
    """Which cells to search again, and how widely."""

    any: Bools
    of_name: Bools  # perhaps none of its candidates is meant, and another spelling may find the one that is
    sampled: Bools  # it is searched in full, so that its runner-up can serve as a decoy


def doubts(first: ScoredCandidates, best: BestCandidates, usual: Ints, relations: Relations) -> Doubts:
    """In an unsure or motley column, even a good match may be wrong."""
    batch, index = first.scorer.batch, first.scorer.lookup.index
    candidates, probability = first.candidates, first.probability
    cells, columns, count = batch.cells, batch.columns, len(batch.columns)
    sureness = sums(cells.column, best.probability, count) / np.maximum(
        sums(cells.column, cells.filled, count), 1
    )
    has_classes = np.count_nonzero(index.classes.size * ~index.classes.general) > 1
    shaky = sureness < np.where((usual < 0) & has_classes, SETTINGS.shaky_if_motley, SETTINGS.shaky)
    doubtful = (cells.mention >= 0) & (columns.asked & ~columns.context)[cells.column]
    doubtful &= shaky[cells.column] | (best.probability < SETTINGS.sure)
    tall = columns.height >= SETTINGS.long_column
    unnamed = maxima(columns.table, columns.named, len(batch.tasks))[columns.table] == 0
    as_values = maxima(relations.other, relations.coverage * relations.literal, count)
    doubtful &= ~(tall & unnamed & shaky & (as_values > SETTINGS.column_of_values))[cells.column]
    if is_studied(index):
        named = sums(candidates.cell, probability * (candidates.hits.edits <= 1)[candidates.hit], len(cells))
        of_name = shaky[cells.column] | (named < np.where(tall, SETTINGS.shaky, SETTINGS.sure)[cells.column])
    else:  # many names go on after the cell's text, so only a column that the graph lacks is given up
        long = np.bincount(batch.mentions.column, minlength=count) >= SETTINGS.long_column
        of_name = ~(long & (sureness < SETTINGS.barren))[cells.column]
    sampled = (cells.mention >= 0) & columns.named[cells.column] & batch.seeks_duplicates
    if first.scorer.roles.entries and is_studied(index):
        many = np.bincount(batch.mentions.column, minlength=count) >= SETTINGS.fewest_decoys
        sampled[batch.sample(np.flatnonzero(many & first.scorer.roles.naming), SETTINGS.most_decoys)[1]] = (
            True
        )
    return Doubts(doubtful | sampled, (doubtful & of_name) | sampled, sampled)


def more_names(
    batch: Batch, search: Search, best: BestCandidates, usual: Ints, cells: Ints, in_doubt: Doubts
) -> tuple[Lookup, Hits]:
    """The lookup with further variants, and the hits of every search for these cells' mentions."""
    column = batch.mentions.column
    chosen, misnamed, unsure = np.zeros((3, len(column)), bool)
    chosen[batch.cells.mention[cells]] = True
    cells = cells[in_doubt.of_name[cells]]
    misnamed[batch.cells.mention[cells]] = True
    unsure[
        batch.cells.mention[cells[(best.probability[cells] < SETTINGS.sure) | in_doubt.sampled[cells]]]
    ] = True
    search.trimmed(unsure)
    search.near(unsure, 2)
    lookup, variants = search.lookup, search.lookup.variants
    search.by_words(unsure if is_studied(lookup.index) else misnamed)
    worded = chosen & variants.key.head(len(column)).str.contains("[a-z]").to_numpy()
    narrow = (usual >= 0) & (2 * pick(lookup.index.classes.size, usual) < len(lookup.index))
    typed = variants.main_ones(np.flatnonzero(worded & unsure & narrow[column]))[1]
    asked = np.zeros(len(batch.columns), bool)
    asked[column[chosen]] = True
    found = search.hits[asked[column[search.hits.mention]]]
    found += lookup.by_words_and_class(typed, usual[column[variants.mention[typed]]])
    if not worded.any():
        return lookup, found[chosen[found.mention]].best()
    completed = _completions(batch, variants, found, lookup.index, usual, np.flatnonzero(worded))
    lookup = Lookup(lookup.index, variants + completed)
    found = found[chosen[found.mention]] + lookup.exact(np.arange(len(variants), len(lookup.variants)))
    return lookup, found.best()


def _completions(
    batch: Batch, variants: Variants, hits: Hits, index: Index, usual: Ints, mentions: Ints
) -> Variants:
    """The mentions with their column's class or header around them: 'Hudson' as 'Hudson River'."""
    column = batch.mentions.column[mentions]
    last_word = r"(\S+)$"
    words = [
        batch.columns.header,
        singular(index.classes.label.take(usual).fill_null("")),
        *_common_words(batch, index, hits),
    ]
    key, found = variants.key.gather(mentions), []
    for word in (each.str.extract(last_word).gather(column) for each in words):
        found += [
            pl.DataFrame({"mention": mentions, "key": joined})
            for joined in (key + " " + word, word + " " + key, word + " of " + key)
        ]
    frame = pl.concat(found).drop_nulls().unique(maintain_order=True)
    return Variants.of(
        frame["mention"].to_numpy(), np.full(len(frame), VariantKind.COMPLETED, np.uint8), frame["key"]
    )


def _common_words(batch: Batch, index: Index, hits: Hits) -> list[pl.Series]:
    """For each column, the two words that labels most often add to its mentions, or null."""
    fair = hits[(hits.quality > 0.55) & (hits.form <= Form.BASE) & (hits.edits > 2)]
    fair = fair[index.entities.ends[fair.entity, 0] > 0]
    mention, words = np.repeat(fair.mention, 2), index.entities.ends[fair.entity].ravel()
    keys, place = factorize(pack(batch.mentions.column[mention], words))
    column, counts = unpack(keys)[0], np.bincount(unpack(distinct(pack(place, mention)))[0])
    best = top(column, counts, 2)
    best = best[counts[best] > np.maximum(2, 0.15 * np.bincount(batch.mentions.column)[column[best]])]
    example = np.zeros(len(keys), np.int64)
    example[place] = np.arange(len(place))
    labels = index.entities.label.take(fair.entity[example[best] // 2])
    found = name_keys(split_qualifier(labels)[0]).str.split(" ")
    found = found.list.get(pl.Series(-(example[best] % 2)), null_on_oob=True)
    places = np.full((2, len(batch.columns)), len(best))
    places[ranks(column[best]), column[best]] = np.arange(len(best))
    return [found.extend_constant(None, 1).gather(each) for each in places]
