"""Which facts of each candidate the rest of its row repeats."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    firsts,
    join,
    locate,
    members,
    offsets_of,
    pack,
    slots,
    sorting,
    unpack,
)
from annotator.graph.index import Index, ValueKind
from annotator.pipeline.batch import AXES, Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.evidence.values import compare_dates, compare_degrees, compare_numbers
from annotator.pipeline.features.transitive import further_links
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS


@dataclass(frozen=True, eq=False)
class FactMatches(Records):
    candidate: Ints
    column: Ints  # of the cell that repeats the fact
    property: Ints
    inverse: Bools  # the candidate is the fact's object
    strength: Floats
    partner: Ints  # the candidate at the other end, or -1 for a value
    literal: Ints  # the value's place in the index, or -1 for a link

    def among(self, kept: Ints, count: int) -> "FactMatches":
        """The matches of the candidates that `Candidates.keep` keeps, renumbered as it does."""
        place = np.full(count + 1, -2)
        place[kept], place[-1] = np.arange(len(kept)), -1
        renumbered = FactMatches(
            place[self.candidate],
            self.column,
            self.property,
            self.inverse,
            self.strength,
            place[self.partner],
            self.literal,
        )
        return renumbered[(renumbered.candidate >= 0) & (renumbered.partner >= -1)]


def same_property(index: Index) -> int:
    """A stand-in property for two cells that name one entity."""
    return len(index.properties.kind)


def find_matches(batch: Batch, index: Index, candidates: Candidates) -> FactMatches:
    return _links(batch, index, candidates) + _values(batch, index, candidates)


def _links(batch: Batch, index: Index, candidates: Candidates) -> FactMatches:
    links, hits = index.outgoing, candidates.hits
    hit, place = links.of(hits.entity, SETTINGS.facts_per_entity)
    direct = len(hit)
    parts = zip(
        (hit, links.property.take(place), links.entity.take(place)),
        further_links(index, hit, place),
        strict=True,
    )
    hit, property, target = (np.concatenate(part) for part in parts)
    table = batch.columns.table[batch.mentions.column[hits.mention]]
    keep = _perhaps_among(pack(table, hits.entity), pack(table.take(hit), target))
    keep = keep[sorting(hit[keep])]
    candidate, link = members(offsets_of(hit[keep], len(hits)), candidates.hit)
    link = keep[link]
    # Only an entity that two columns offer can be named twice in a row.
    offered = unpack(distinct(pack(hits.entity, batch.mentions.column[hits.mention])))[0]
    own = ~batch.columns.hidden[batch.mentions.column[hits.mention]]
    twice = np.flatnonzero(((locate(offered[~firsts(offered)], hits.entity) >= 0) & own)[candidates.hit])
    target = np.concatenate([target[link], candidates.entity[twice]])
    property = np.concatenate([property[link], np.full(len(twice), same_property(index))])
    candidate = np.concatenate([candidate, twice])
    strength = np.concatenate([np.where(link < direct, 1, 0.8), np.ones(len(twice))]).astype(np.float32)

    row = batch.cells.row[candidates.cell]
    present, sought = pack(row, candidates.entity), pack(row[candidate], target)
    likely = _perhaps_among(present, sought)
    order = sorting(present)
    link, place = join(present[order], sought[likely])
    link, partner = likely[link], order[place]
    keep = candidates.cell[candidate[link]] != candidates.cell[partner]
    keep &= own[candidates.hit[partner]] | (property[link] != same_property(index))
    link, partner = link[keep], partner[keep]
    subject, property, strength = candidate[link], property[link], strength[link]
    forward, no_value = np.zeros(len(link), bool), np.full(len(link), -1)
    column = batch.cells.column[candidates.cell]
    backward = FactMatches(partner, column[subject], property, ~forward, strength, subject, no_value)
    return (
        FactMatches(subject, column[partner], property, forward, strength, partner, no_value)
        + backward[property != same_property(index)]
    )


def _perhaps_among(known: Ints, keys: Ints) -> Ints:
    """The places of the known keys and of a few others: a filter that spares most keys the search."""
    bits = len(known).bit_length() + 5
    marks = np.zeros(1 << bits, bool)
    marks[slots(known, bits)] = True
    return np.flatnonzero(marks.take(slots(keys, bits)))


def _values(batch: Batch, index: Index, candidates: Candidates) -> FactMatches:
    cells, literals = batch.cells, index.literals
    candidate, literal = literals.of(candidates.entity, SETTINGS.facts_per_entity)
    kind = literals.kind.take(literal)

    def pairs(of_literals: Bools, of_cells: Bools) -> tuple[Ints, Ints]:
        """Every such literal with every such cell in its candidate's row."""
        chosen, others = np.flatnonzero(of_literals), np.flatnonzero(of_cells)
        others = others[sorting(cells.row[others])]
        rows = cells.row[candidates.cell[candidate[chosen]]]
        owner, place = members(offsets_of(cells.row[others], batch.row_count), rows)
        return chosen[owner], others[place]

    def matches(fact: Ints, cell: Ints, strength: Floats) -> FactMatches:
        keep = np.flatnonzero(strength > 0.1)
        keep = keep[cell[keep] != candidates.cell[candidate[fact[keep]]]]
        property = literals.property[literal[fact[keep]]].astype(np.int64)
        strength = strength[keep].astype(np.float32)
        return FactMatches(
            candidate[fact[keep]],
            cells.column[cell[keep]],
            property,
            np.zeros(len(keep), bool),
            strength,
            np.full(len(keep), -1),
            literal[fact[keep]],
        )

    is_text, value = kind == ValueKind.TEXT, literals.value.take(literal)
    numeric = ~np.isnan(cells.number)
    texts, filled = np.flatnonzero(is_text), np.flatnonzero(cells.filled)
    row = cells.row[candidates.cell].take(candidate.take(texts))
    written, stated = (
        pack(cells.row[filled], cells.key[filled]),
        pack(row, literals.key.take(literal.take(texts))),
    )
    likely, order = _perhaps_among(written, stated), sorting(written)
    fact, place = join(written[order], stated[likely])
    found = matches(texts[likely[fact]], filled[order[place]], np.ones(len(fact), np.float32))
    # An identifier that lost its leading zeros still matches, but less than one that kept them.
    fact, cell = pairs(is_text & ~np.isnan(value), numeric & cells.filled)
    is_respelt = (value[fact] == cells.number[cell]) & (literals.key[literal[fact]] != cells.key[cell])
    found += matches(fact, cell, 0.5 * is_respelt)
    fact, cell = pairs(kind == ValueKind.NUMBER, numeric)
    strength = compare_numbers(value[fact], cells, cell)
    is_axis = batch.columns.header.str.contains("|".join(pattern for pattern, _ in AXES)).to_numpy()
    degrees = np.flatnonzero(is_axis[cells.column[cell]] & (strength < 1))
    strength[degrees] = compare_degrees(value[fact[degrees]], cells.number[cell[degrees]])
    found += matches(fact, cell, strength)
    early_year = (cells.number > -10_000) & (cells.number < 1500) & (cells.step == 1)
    fact, cell = pairs(kind == ValueKind.DATE, (cells.date != 0) | early_year)
    verbatim = literals.key[literal[fact]] == cells.key[cell]
    return found + matches(
        fact, cell, np.maximum(verbatim, compare_dates(value[fact].astype(np.int64), cells, cell))
    )
