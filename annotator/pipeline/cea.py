"""Cells to entities: look up, prune and score; search again where in doubt; then score, rank and decide."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.arrays import Bools, Floats, Ints, distinct, join, maxima, pack, pick, sums, top, unpack
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import BestCandidates, Candidates, CellEntities, offer
from annotator.pipeline.candidates.graph_expansion import by_value, crowded_out, neighbours
from annotator.pipeline.candidates.initials import by_initials
from annotator.pipeline.candidates.lookup import Hits, Lookup, is_instance
from annotator.pipeline.candidates.name_expansion import doubts, more_names, usual_classes
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.candidates.pruning import prune
from annotator.pipeline.candidates.rows import by_rows
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import Variants
from annotator.pipeline.columns.terms import is_schema
from annotator.pipeline.constraints import OPEN, ResolvedConstraints
from annotator.pipeline.evidence.columns import ColumnRoles
from annotator.pipeline.evidence.names import spellings
from annotator.pipeline.features.context import suits_header
from annotator.pipeline.features.duplicate_rows import entities_of_duplicates
from annotator.pipeline.features.meaning import Meanings, embeddings
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.ranking.scoring import ScoredCandidates, Scorer
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options


def link(
    batch: Batch,
    index: Index,
    variants: Variants,
    constraints: ResolvedConstraints,
    roles: ColumnRoles,
    model: Model,
    options: Options,
    cache: Path | None,
) -> ScoredCandidates:
    batch, search = _first_search(batch, Lookup(index, variants), constraints)
    given = _given(batch, index, constraints, options)
    named = np.flatnonzero((batch.cells.mention >= 0) & ~constraints.identified)
    offered = offer(batch, search.hits, named, SETTINGS.first_behind)
    candidates = _gather(batch, search.lookup, constraints, search.hits, [offered], [given])
    pruned = prune(
        batch,
        index,
        constraints,
        candidates,
        0,
        SETTINGS.first_pruning,
        given,
        np.zeros(len(batch.cells), bool),
    )
    scorer = Scorer(batch, search.lookup, constraints, roles, pruned, options)
    first = scorer.score("first", model, constraints.overrule(scorer.candidates, scorer.first_guess))

    scorer = _expand(first, search, given, cache)
    carried = pick(first.probability, scorer.candidates.places_in(first.candidates))
    unclaimed = 1 - sums(scorer.candidates.group, carried, len(carried))[scorer.candidates.group]
    second = scorer.score("second", model, carried + 0.5 * unclaimed.clip(0) * scorer.first_guess)
    if batch.seeks_duplicates:  # a row may have many, so there is nothing to rank
        return second
    return scorer.score("rank", model, second.probability, second.decoys)


def _first_search(batch: Batch, lookup: Lookup, constraints: ResolvedConstraints) -> tuple[Batch, Search]:
    count, column = len(batch.mentions), batch.mentions.column
    search = Search(lookup, count, codes=constraints.code_columns[column])
    exact = maxima(search.hits.mention, search.hits.quality, count) >= SETTINGS.exact_quality
    found, texts = (np.bincount(column, each, len(batch.columns)) for each in (exact, None))
    if is_schema(lookup.index):  # it lists next to no things, so a column of them is only evidence
        things = (found < SETTINGS.least_context_share * texts) & ~batch.columns.named
        batch = replace(batch, columns=replace(batch.columns, context=batch.columns.context | things))
    context, of_names = batch.columns.context[column], found + 1 > SETTINGS.least_context_share * texts
    search.also(spellings(batch, lookup.index, np.flatnonzero(~exact & ~context)))
    search.loosen(~exact & (~context | of_names[column]), far=~context)
    search.hits = search.hits.best()
    return batch, search


def _given(batch: Batch, index: Index, constraints: ResolvedConstraints, options: Options) -> CellEntities:
    """The entities that the user has chosen or a code identifies, and those from the user's generators."""
    found: list[Ints] = [np.empty(0, np.int64)]
    for generate in options.generators:
        mention, entity = map(np.asarray, generate(batch.mentions.text, index))
        found.append(pack(mention[entity >= 0], entity[entity >= 0]))
    mention, entity = unpack(distinct(np.concatenate(found)))
    cell, place = join(mention, batch.cells.mention if len(mention) else mention)
    chosen = np.flatnonzero(constraints.entity >= 0)
    return CellEntities(cell, entity[place]) + CellEntities(chosen, constraints.entity[chosen])


def _expand(first: ScoredCandidates, search: Search, given: CellEntities, cache: Path | None) -> Scorer:
    scorer, candidates, roles = first.scorer, first.scorer.found, first.scorer.roles
    batch, constraints, index = scorer.batch, scorer.constraints, scorer.lookup.index
    best = BestCandidates.of(batch, candidates, first.probability)
    usual = usual_classes(batch, index, candidates, scorer.coherence.votes(first.probability))
    usual = np.where(constraints.type >= 0, constraints.type, usual)
    relations = scorer.all_rows.relations(first.probability)
    in_doubt = doubts(first, best, usual, relations)
    is_doubtful = in_doubt.any & ~constraints.code_columns[batch.cells.column]
    doubtful, written = np.flatnonzero(is_doubtful), np.flatnonzero(is_doubtful & batch.cells.filled)
    lookup, found = more_names(batch, search, best, usual, written, in_doubt)
    meanings = _meanings(first, best, written, cache)
    by_meaning = (
        lookup.entities_named(*meanings.nearest_names(), most=3).best() if meanings else found[written[:0]]
    )
    linked_namesakes = crowded_out(batch, lookup, candidates, best, written)
    alike_rows = _by_rows(batch, roles, doubtful[in_doubt.of_name[doubtful]])
    spelt = by_initials(batch, index, written, scorer.names.abbreviated_columns())
    from_rows = [
        alike_rows,
        spelt,
        neighbours(batch, lookup, best, relations, written),
        linked_namesakes,
        by_value(batch, index, relations, doubtful),
        entities_of_duplicates(scorer.duplicates, best, written),
    ]
    # Beside a namesake that the row links with, a sample of the thousands that it does not is only noise.
    kept = _still_plausible(first, is_doubtful & in_doubt.of_name) & ~np.isin(
        candidates.cell, linked_namesakes.cell
    )
    written = written[~np.isin(written, linked_namesakes.cell)]
    by_name = [
        candidates.pairs[kept],
        offer(batch, found, written[in_doubt.of_name[written]], SETTINGS.offered_behind),
        offer(batch, found, written[~in_doubt.of_name[written]], SETTINGS.namesakes_behind),
        offer(batch, found, written[in_doubt.sampled[written]], 1),
        offer(batch, by_meaning, written, 1),
    ]
    hits = (candidates.hits + found + by_meaning).best()
    wide = _gather(batch, lookup, constraints, hits, by_name, [given, *from_rows])
    bonus = _bonus(first, wide, usual, from_rows)
    if meanings:
        bonus += 8 * meanings.features(wide.hits)["meaning.name"][wide.hit]
    limits = SETTINGS.studied_pruning if is_studied(index) else SETTINGS.second_pruning
    pruned = prune(
        batch, index, constraints, wide, bonus, limits, given + alike_rows + spelt, in_doubt.sampled
    )
    return Scorer(batch, lookup, constraints, roles, pruned, scorer.options, scorer, meanings)


def _by_rows(batch: Batch, roles: ColumnRoles, doubtful: Ints) -> CellEntities:
    """A name alone is better sought by its spelling, unless the entries are described."""
    table = batch.columns.table
    is_described = bool(roles.entries and roles.entries.first_fact > 1)
    has_more = (np.bincount(table, roles.paired)[table] > 0) | is_described
    naming = doubtful[(roles.naming & has_more)[batch.cells.column[doubtful]]]
    if not roles.entries or not len(naming):
        return CellEntities(naming, naming)
    return by_rows(batch, roles.entries, naming, roles.paired & ~roles.naming)


def _meanings(
    first: ScoredCandidates, best: BestCandidates, doubtful: Ints, cache: Path | None
) -> Meanings | None:
    scorer = first.scorer
    batch, index = scorer.batch, scorer.lookup.index
    # Against a schema, a cell's meaning could only link a thing to its class.
    if not scorer.options.encoder or is_schema(index):
        return None
    unsure = doubtful[
        (best.probability[doubtful] < SETTINGS.sure) & (scorer.constraints.entity[doubtful] == OPEN)
    ]
    asked = np.bincount(batch.cells.mention[unsure], minlength=len(batch.mentions)) > 0
    graph = embeddings(index, scorer.options.encoder, cache)
    return Meanings(batch, index, graph, scorer.lookup.variants.key.head(len(asked)), asked)


def _still_plausible(first: ScoredCandidates, is_doubtful: Bools) -> Bools:
    candidates = first.candidates
    plausible = (first.probability > SETTINGS.least_plausible) | is_doubtful[candidates.cell]
    best = top(candidates.cell, first.probability, 3)
    plausible[best[candidates.hits.quality[candidates.hit[best]] > 0.95]] = True  # to show why namesakes lost
    return plausible


def _bonus(
    first: ScoredCandidates, wide: Candidates, usual: Ints, from_rows: Sequence[CellEntities]
) -> Floats:
    """What a candidate has in its favour, beyond its name and facts, when the candidates are pruned."""
    batch, index = first.scorer.batch, first.scorer.lookup.index
    fits = is_instance(index, wide.hits.entity, usual[batch.mentions.column[wide.hits.mention]])
    bonus = 2.5 * fits[wide.hit] + 3 * np.sqrt(pick(first.probability, wide.places_in(first.candidates)))
    return bonus + 2 * sum(wide.among(pairs) for pairs in from_rows)


def _gather(
    batch: Batch,
    lookup: Lookup,
    constraints: ResolvedConstraints,
    hits: Hits,
    by_name: Sequence[CellEntities],
    others: Sequence[CellEntities],
) -> Candidates:
    """The candidates that were found by name have their best hits already; the others get theirs here."""
    unnamed = CellEntities.joined(others)
    if len(unnamed):
        sought = distinct(pack(batch.cells.mention[unnamed.cell], unnamed.entity))
        hits = (hits + lookup.given(*unpack(sought))).best()
    pairs = CellEntities.joined([*by_name, unnamed])
    allowed = constraints.allows(batch, lookup.index, pairs) & suits_header(batch, lookup.index, pairs)
    return Candidates.of(batch, hits, pairs[allowed])
