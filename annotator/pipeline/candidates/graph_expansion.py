"""Candidates for doubtful cells that come from the rest of their rows, by the graph's facts."""

import numpy as np

from annotator.arrays import Ints, distinct, factorize, join, maxima, pack, sorting, spread, top, unpack
from annotator.graph.index import Index, Links
from annotator.graph.probes import value_probes
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import BestCandidates, Candidates, CellEntities
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.features.row import Relations
from annotator.pipeline.settings import SETTINGS


def neighbours(
    batch: Batch, lookup: Lookup, best: BestCandidates, relations: Relations, doubtful: Ints
) -> CellEntities:
    """Pairs of a doubtful cell and an entity that the other cells of its row link with."""
    index, cells = lookup.index, batch.cells
    main = relations.strongest(2)
    main = main[
        ~relations.literal[main] & (relations.agreeing[main] > 0.3) & (relations.linked_coverage[main] > 0.02)
    ]
    owner, place = join(relations.column[main], cells.column[doubtful])
    cell, relation = doubtful[owner], relations[main[place]]
    beside = batch.beside(cell, relations.other[main[place]])
    sure = best.probability[beside] > SETTINGS.anchor
    cell, beside, relation = cell[sure], beside[sure], relation[sure]
    anchor = best.entity[beside]

    same = relation.property == len(index.properties.kind)
    found = [(cell[same], beside[same], anchor[same])]
    for links, backward in ((index.incoming, False), (index.outgoing, True)):
        chosen = np.flatnonzero((relation.inverse == backward) & ~same)
        starts, ends = (_bisect(links, anchor[chosen], relation.property[chosen] + step) for step in (0, 1))
        # The first few of a hub's many links would seldom hold the answer, and each cell pays for them again.
        place = factorize(pack(cells.column[cell[chosen]], anchor[chosen]))[1]
        limit = np.clip(20 * SETTINGS.neighbours // np.bincount(place)[place], 20, SETTINGS.neighbours)
        owner, place = spread(
            starts, np.minimum(ends - starts, limit) * (ends - starts < 5 * SETTINGS.neighbours)
        )
        found.append((cell[chosen[owner]], beside[chosen[owner]], links.entity[place]))
    found.append(_sharing_a_text(batch, index, relations, doubtful))
    cell, beside, entity = (np.concatenate(parts) for parts in zip(*found, strict=True))

    keys, place = factorize(pack(cell, entity))
    anchors = np.bincount(unpack(distinct(pack(place, beside)))[0], minlength=len(keys))
    cell, entity = unpack(keys)
    keys, place = factorize(pack(cells.mention[cell], entity))
    variant, name, score = lookup.closest_names(*unpack(keys), 3)
    # A few letters may be an abbreviation, which shares little but its first letter with the name.
    short = np.flatnonzero((lookup.variants.length[variant] <= 4) & (name >= 0))
    names = index.names.key.take(index.entities.names.name[name[short]])
    short = short[(names.str.head(1) == lookup.variants.key.gather(variant[short]).str.head(1)).to_numpy()]
    score[short] = np.maximum(score[short], 0.3)
    score = score[place]
    alike = factorize(pack(cell, anchors))[1]
    score += 0.1 * (anchors - 1) + 0.45 * (anchors > 1) / np.sqrt(np.bincount(alike)[alike])
    score += 0.3 / np.bincount(cell)[cell]  # the only neighbour needs less likeness
    fair = np.flatnonzero(score > np.maximum(0.33, maxima(cell, score, len(cells))[cell] - 0.3))
    return CellEntities(cell, entity)[fair[top(cell[fair], score[fair], 5)]]


def _sharing_a_text(
    batch: Batch, index: Index, relations: Relations, doubtful: Ints
) -> tuple[Ints, Ints, Ints]:
    """A doubtful cell, a cell of its row, and each entity that has that text, if it is one of the rarest."""
    cell, beside, property = _values_beside(batch, relations, doubtful)
    probes = value_probes(property, np.ones(len(cell), bool), batch.cells.key[beside], np.zeros(len(cell)))
    starts, counts = index.literals.postings.ranges(probes)
    rare = np.flatnonzero((counts > 0) & (counts <= SETTINGS.neighbours))
    rare = rare[top(cell[rare], -counts[rare], 2)]
    owner, entity = index.literals.postings.read(starts[rare], counts[rare])
    owner = rare[owner]
    return cell[owner], beside[owner], entity


def _values_beside(batch: Batch, relations: Relations, doubtful: Ints) -> tuple[Ints, Ints, Ints]:
    """A doubtful cell, a filled cell of its row, and the property whose values that column holds."""
    main = relations.strongest(1)
    main = main[relations.literal[main] & (relations.linked_coverage[main] > 0.2)]
    owner, place = join(relations.column[main], batch.cells.column[doubtful])
    beside = batch.beside(doubtful[owner], relations.other[main[place]])
    filled = batch.cells.filled[beside]
    return doubtful[owner[filled]], beside[filled], relations.property[main[place[filled]]]


def _bisect(links: Links, entity: Ints, property: Ints) -> Ints:
    """Where each entity's links reach each property."""
    low, high = links.offsets[entity].astype(np.int64), links.offsets[entity + 1].astype(np.int64)
    while len(open_ := np.flatnonzero(low < high)):
        middle = (low[open_] + high[open_]) // 2
        before = links.property[middle] < property[open_]
        low[open_[before]], high[open_[~before]] = middle[before] + 1, middle[~before]
    return low


def by_value(batch: Batch, index: Index, relations: Relations, doubtful: Ints) -> CellEntities:
    """Pairs of a doubtful cell and the only entity that has a value of its row, such as an identifier."""
    cells = batch.cells
    cell, beside, property = _values_beside(batch, relations, doubtful)
    values = (cells.number[beside], cells.number[beside], cells.date[beside])
    hashes = [
        value_probes(property, np.full(len(cell), is_text), cells.key[beside], value)
        for is_text, value in zip((True, False, False), values, strict=True)
    ]
    starts, counts = index.literals.postings.ranges(np.concatenate(hashes))
    probe, entity = index.literals.postings.read(starts, counts * (counts == 1))
    return CellEntities(np.tile(cell, len(hashes))[probe], entity)


def crowded_out(
    batch: Batch, lookup: Lookup, candidates: Candidates, best: BestCandidates, doubtful: Ints
) -> CellEntities:
    """Pairs of a doubtful cell whose name has too many entities to list, and one that its row links with.

    Any property will do, since those that were listed may have shown none.
    """
    index, cells = lookup.index, batch.cells
    exact = candidates.hits[candidates.hits.edits == 0]
    crowded = doubtful[
        np.isin(
            cells.mention[doubtful],
            exact.mention[index.names.postings.counts(exact.name) > SETTINGS.postings_per_name],
        )
    ]
    anchors = np.flatnonzero(best.probability > SETTINGS.anchor)
    anchors = anchors[sorting(cells.row[anchors])]
    owner, place = join(cells.row[anchors], cells.row[crowded])
    cell, anchor = crowded[owner], best.entity[anchors[place]]
    found = []
    for links in (index.incoming, index.outgoing):
        owner, place = links.of(
            anchor, np.where(links.counts(anchor) <= 5 * SETTINGS.neighbours, 5 * SETTINGS.neighbours, 0)
        )
        found.append(pack(cell[owner], links.entity[place]))
    cell, entity = unpack(distinct(np.concatenate(found)))
    is_namesake = lookup.closest_names(cells.mention[cell], entity, 3)[2] > 0.94
    return CellEntities(cell, entity)[is_namesake]
