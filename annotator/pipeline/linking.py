"""Cells to entities: search, sift, weigh, search again where in doubt, and weigh twice more."""

import numpy as np

from annotator.arrays import Ints, distinct, locate, maxima, pack, pick, sums, top, unpack
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.context import suits_header
from annotator.pipeline.echoes import echoed_entities
from annotator.pipeline.evidence import Evidence, Linked
from annotator.pipeline.lookup import Hits, Lookup, is_instance
from annotator.pipeline.model import Model
from annotator.pipeline.pool import Pool, offer
from annotator.pipeline.readings import Readings
from annotator.pipeline.search import Search
from annotator.pipeline.settled import Settled
from annotator.pipeline.sifting import sift
from annotator.pipeline.through_graph import crowded_out, holders, neighbours
from annotator.pipeline.widen import Leaders, in_doubt, more_names, usual_classes

_FOUND = 0.92  # the quality of an exact name, even if an alias or without its brackets


def link(batch: Batch, index: Index, readings: Readings, settled: Settled, model: Model) -> Linked:
    lookup = Lookup(index, readings)
    search = Search(lookup, len(batch.mentions))
    search.loosen(maxima(search.hits.mention, search.hits.quality, len(batch.mentions)) < _FOUND)
    hits = search.hits = search.hits.best()
    named = np.flatnonzero(batch.cells.mention >= 0)
    chosen = np.flatnonzero(settled.entity >= 0)
    pool = _gather(
        batch, lookup, settled, hits, [offer(batch, hits, named)], [(chosen, settled.entity[chosen])]
    )
    evidence = Evidence(batch, lookup, settled, sift(batch, index, settled, pool, 0, 6, 8))
    first = evidence.weigh("first", model, settled.overrule(evidence.pool, evidence.first_guess))

    evidence = _widen(first, search)
    carried = pick(first.probability, evidence.pool.places_in(first.pool))
    unclaimed = 1 - sums(evidence.pool.group, carried, len(carried))[evidence.pool.group]
    second = evidence.weigh("second", model, carried + 0.5 * unclaimed.clip(0) * evidence.first_guess)
    return evidence.weigh("third", model, second.probability)


def _widen(first: Linked, search: Search) -> Evidence:
    evidence, pool = first.evidence, first.pool
    batch, settled, index = evidence.batch, evidence.settled, evidence.lookup.index
    leaders = Leaders.of(batch, pool, first.probability)
    usual = usual_classes(batch, index, pool, evidence.traits.votes(first.probability))
    usual = np.where(settled.type >= 0, settled.type, usual)
    is_doubtful = in_doubt(batch, leaders, usual)
    doubtful, written = np.flatnonzero(is_doubtful), np.flatnonzero(is_doubtful & batch.cells.filled)
    lookup, found = more_names(batch, search, leaders, usual, written)
    relations = evidence.rows.relations(first.probability)
    linked_bearers = crowded_out(batch, lookup, pool, leaders, written)
    through_graph = [
        neighbours(batch, lookup, leaders, relations, written),
        linked_bearers,
        holders(batch, index, relations, doubtful),
        echoed_entities(evidence.echoes, leaders.entity, leaders.probability, written),
    ]
    plausible = (first.probability > 0.002) | is_doubtful[pool.cell]
    best = top(pool.cell, first.probability, 3)
    plausible[best[pool.hits.quality[pool.hit[best]] > 0.95]] = True  # users want to see why namesakes lost
    # Beside a bearer that the row links with, a sample of the thousands that it does not is only noise.
    plausible &= ~np.isin(pool.cell, linked_bearers[0])
    written = written[~np.isin(written, linked_bearers[0])]
    by_name = [(pool.cell[plausible], pool.entity[plausible]), offer(batch, found, written, 0.4)]
    wide = _gather(batch, lookup, settled, (pool.hits + found).best(), by_name, through_graph)
    fits = is_instance(index, wide.hits.entity, usual[batch.mentions.column[wide.hits.mention]])
    bonus = 2.5 * fits[wide.hit] + 3 * np.sqrt(pick(first.probability, wide.places_in(pool)))
    for cell, entity in through_graph:
        place = locate(pack(wide.cell, wide.entity), pack(cell, entity))
        bonus[place[place >= 0]] += 2
    return Evidence(batch, lookup, settled, sift(batch, index, settled, wide, bonus, 8, 12), evidence)


def _gather(
    batch: Batch,
    lookup: Lookup,
    settled: Settled,
    hits: Hits,
    by_name: list[tuple[Ints, Ints]],
    others: list[tuple[Ints, Ints]],
) -> Pool:
    """A pool of pairs of a cell and an entity. Those found by name have their best hits already."""
    cell, entity = (np.concatenate(parts) for parts in zip(*others, strict=True))
    if len(cell):
        hits = (hits + lookup.given(*unpack(distinct(pack(batch.cells.mention[cell], entity))))).best()
    cell, entity = (np.concatenate(parts) for parts in zip(*by_name, *others, strict=True))
    allowed = settled.allows(batch, lookup.index, cell, entity) & suits_header(
        batch, lookup.index, cell, entity
    )
    return Pool.of(batch, hits, cell[allowed], entity[allowed])
