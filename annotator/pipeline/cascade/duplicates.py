"""The rows of a long table whose duplicates need no more than the rough odds."""

from functools import partial
from typing import NamedTuple

import numpy as np

from annotator.arrays import Floats, Ints, locate, pack, pick, top
from annotator.graph.index import Index
from annotator.pipeline.cascade.dividing import LEAST_MATCHES, LEAST_SAMPLE, NO_CANDIDATE, Guesses, divide
from annotator.pipeline.cascade.scoring import RoughMatcher
from annotator.pipeline.cascade.trust import as_in_sample, is_unsure
from annotator.pipeline.chunks import Rest
from annotator.pipeline.evidence.entries import entries_of
from annotator.pipeline.task import Task
from annotator.tables.table import Table

_SURE = 1.0  # the engine's log odds, either way


class PairOdds(NamedTuple):
    row: Ints  # as the table numbers it
    entity: Ints
    odds: Floats


def settle_pairs(
    task: Task, sample: Table, first: PairOdds, index: Index, own: Ints
) -> tuple[list[PairOdds], Rest] | None:
    """Some rows' pairs, and the other rows. `first` has the engine's pairs for the `sample`.

    `own` has the entity that each row is.
    """
    place, known = sample.rows.searchsorted(first.row), first.odds > _SURE
    if sample.height < LEAST_SAMPLE or known.sum() < LEAST_MATCHES or not (entries := entries_of(index)):
        return None
    guess = partial(_guess, RoughMatcher(index, entries, sample, 0, place[known], first.entity[known]), own)
    guesses = guess(sample)
    likely = guesses.pairs[guesses.pairs.odds > 0]
    found = locate(pack(place, first.entity), pack(likely.row, likely.entity))
    odds = np.where(found < 0, likely.odds, pick(first.odds, found))  # what it never saw, it did not deny
    missed = np.delete(np.arange(len(place)), found[found >= 0])
    disputed = np.concatenate([likely.row[odds <= _SURE], place[missed[first.odds[missed] > -_SURE]]])
    if not (division := divide(task, guesses, np.bincount(disputed, minlength=sample.height) == 0, guess)):
        return None
    shown, settled = division.vouched[likely.row], []
    for part, is_settled in division.settled:
        pairs = part.pairs[is_settled[part.pairs.row] & (part.pairs.odds > 0)]
        usual = as_in_sample(pairs.odds, likely.odds[shown], odds[shown], pairs.odds)
        settled.append(PairOdds(part.table.rows[pairs.row], pairs.entity, usual))
    return settled, division.rest


def _guess(matcher: RoughMatcher, own: Ints, table: Table) -> Guesses:
    """A row is as sure as the least sure of its pairs."""
    pairs = matcher.pairs(coded := matcher.coded(table), own[table.rows])
    is_answer, odds = pairs.odds > 0, np.full(table.height, NO_CANDIDATE, np.float32)
    best = top(pairs.row, pairs.odds, 1)
    odds[pairs.row[best]] = pairs.odds[best]
    np.minimum.at(odds, pairs.row[is_answer], pairs.odds[is_answer])
    odds[pairs.row[is_unsure(pairs.odds)]] = 0
    is_answer[best] = True
    return Guesses(table, coded, pairs[is_answer], odds)
