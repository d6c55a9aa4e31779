"""Cells to entities: search, prune, weigh, search again where in doubt, and weigh twice more."""

import numpy as np

from annotator.arrays import Ints, distinct, join, locate, maxima, pack, pick, sums, top, unpack
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates, offer
from annotator.pipeline.candidates.graph_expansion import by_value, crowded_out, neighbours
from annotator.pipeline.candidates.lookup import Hits, Lookup, is_instance
from annotator.pipeline.candidates.name_expansion import BestCandidates, in_doubt, more_names, usual_classes
from annotator.pipeline.candidates.pruning import prune
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import Variants
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.context import suits_header
from annotator.pipeline.features.duplicate_rows import entities_of_duplicates
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.ranking.scoring import ScoredCandidates, Scorer
from annotator.pipeline.task import Options

_FOUND = 0.92  # the quality of an exact name, even if an alias or without its brackets


def link(
    batch: Batch,
    index: Index,
    variants: Variants,
    constraints: ResolvedConstraints,
    model: Model,
    options: Options,
) -> ScoredCandidates:
    lookup = Lookup(index, variants)
    search = Search(lookup, len(batch.mentions))
    search.loosen(maxima(search.hits.mention, search.hits.quality, len(batch.mentions)) < _FOUND)
    hits = search.hits = search.hits.best()
    named = np.flatnonzero(batch.cells.mention >= 0)
    chosen = np.flatnonzero(constraints.entity >= 0)
    proposed = _proposed(batch, index, options)
    given = [(chosen, constraints.entity[chosen]), proposed]
    candidates = _gather(batch, lookup, constraints, hits, [offer(batch, hits, named)], given)
    bonus = 20.0 * np.isin(pack(candidates.cell, candidates.entity), pack(*proposed))
    scorer = Scorer(
        batch, lookup, constraints, prune(batch, index, constraints, candidates, 0, 6, 8, bonus > 0), options
    )
    first = scorer.score("first", model, constraints.overrule(scorer.candidates, scorer.first_guess))

    scorer = _expand(first, search, proposed)
    carried = pick(first.probability, scorer.candidates.places_in(first.candidates))
    unclaimed = 1 - sums(scorer.candidates.group, carried, len(carried))[scorer.candidates.group]
    second = scorer.score("second", model, carried + 0.5 * unclaimed.clip(0) * scorer.first_guess)
    return scorer.score("third", model, second.probability)


def _proposed(batch: Batch, index: Index, options: Options) -> tuple[Ints, Ints]:
    """Pairs of a cell and an entity from the user's own generators."""
    found = [np.empty(0, np.int64)]
    for generate in options.generators:
        mention, entity = map(np.asarray, generate(batch.mentions.text, index))
        found.append(pack(mention[entity >= 0], entity[entity >= 0]))
    mention, entity = unpack(distinct(np.concatenate(found)))
    cell, place = join(mention, batch.cells.mention if len(mention) else mention)
    return cell, entity[place]


def _expand(first: ScoredCandidates, search: Search, proposed: tuple[Ints, Ints]) -> Scorer:
    scorer, candidates = first.scorer, first.candidates
    batch, constraints, index = scorer.batch, scorer.constraints, scorer.lookup.index
    best_so_far = BestCandidates.of(batch, candidates, first.probability)
    usual = usual_classes(batch, index, candidates, scorer.coherence.votes(first.probability))
    usual = np.where(constraints.type >= 0, constraints.type, usual)
    is_doubtful = in_doubt(batch, best_so_far, usual)
    doubtful, written = np.flatnonzero(is_doubtful), np.flatnonzero(is_doubtful & batch.cells.filled)
    lookup, found = more_names(batch, search, best_so_far, usual, written)
    relations = scorer.rows.relations(first.probability)
    linked_bearers = crowded_out(batch, lookup, candidates, best_so_far, written)
    through_graph = [
        proposed,
        neighbours(batch, lookup, best_so_far, relations, written),
        linked_bearers,
        by_value(batch, index, relations, doubtful),
        entities_of_duplicates(scorer.duplicates, best_so_far.entity, best_so_far.probability, written),
    ]
    plausible = (first.probability > 0.002) | is_doubtful[candidates.cell]
    best = top(candidates.cell, first.probability, 3)
    plausible[best[candidates.hits.quality[candidates.hit[best]] > 0.95]] = (
        True  # users want to see why namesakes lost
    )
    # Beside a bearer that the row links with, a sample of the thousands that it does not is only noise.
    plausible &= ~np.isin(candidates.cell, linked_bearers[0])
    written = written[~np.isin(written, linked_bearers[0])]
    by_name = [(candidates.cell[plausible], candidates.entity[plausible]), offer(batch, found, written, 0.4)]
    wide = _gather(batch, lookup, constraints, (candidates.hits + found).best(), by_name, through_graph)
    fits = is_instance(index, wide.hits.entity, usual[batch.mentions.column[wide.hits.mention]])
    bonus = 2.5 * fits[wide.hit] + 3 * np.sqrt(pick(first.probability, wide.places_in(candidates)))
    for cell, entity in through_graph:
        place = locate(pack(wide.cell, wide.entity), pack(cell, entity))
        bonus[place[place >= 0]] += 2
    return Scorer(
        batch,
        lookup,
        constraints,
        prune(
            batch,
            index,
            constraints,
            wide,
            bonus,
            8,
            12,
            np.isin(pack(wide.cell, wide.entity), pack(*proposed)),
        ),
        scorer.options,
        scorer,
    )


def _gather(
    batch: Batch,
    lookup: Lookup,
    constraints: ResolvedConstraints,
    hits: Hits,
    by_name: list[tuple[Ints, Ints]],
    others: list[tuple[Ints, Ints]],
) -> Candidates:
    """A candidates of pairs of a cell and an entity. Those found by name have their best hits already."""
    cell, entity = (np.concatenate(parts) for parts in zip(*others, strict=True))
    if len(cell):
        hits = (hits + lookup.given(*unpack(distinct(pack(batch.cells.mention[cell], entity))))).best()
    cell, entity = (np.concatenate(parts) for parts in zip(*by_name, *others, strict=True))
    allowed = constraints.allows(batch, lookup.index, cell, entity) & suits_header(
        batch, lookup.index, cell, entity
    )
    return Candidates.of(batch, hits, cell[allowed], entity[allowed])
