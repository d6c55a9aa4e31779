"""A long table's rows, divided between the rough odds and the engine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from annotator.arrays import Bools, Floats
from annotator.pipeline.cascade.scoring import CodedTable, RoughPairs
from annotator.pipeline.cascade.trust import Trust
from annotator.pipeline.chunks import Rest, within
from annotator.pipeline.task import Task
from annotator.tables.table import Table

LEAST_SAMPLE = 1000  # rows; fewer cannot show that errors are rare
LEAST_MATCHES = 100  # in the sample, to learn the odds from
NO_CANDIDATE = -20.0  # log odds
_MOST_DOUBTFUL = 0.4  # of the rows; with more, little is saved
_TEACHING_PER_DOUBTFUL, _LEAST_TEACHING = 0.5, 500  # rows
_CELLS_AT_ONCE = 1_000_000


class Guesses(NamedTuple):
    """The rough answers for some rows."""

    table: Table
    coded: CodedTable
    pairs: RoughPairs  # that answer the rows or, for a row without an answer, come nearest
    odds: Floats  # for each row, their logarithm; near 0 in doubt, and far below where it has no match

    def traits(self) -> Bools:
        found = np.zeros((self.table.height, self.coded.trait_count), bool, order="F")
        for pair, trait in self.coded.traits(self.pairs):
            found[self.pairs.row[pair], trait] = True
        return found


class Division(NamedTuple):
    vouched: Bools  # the sample's rows that would have been settled
    settled: list[tuple[Guesses, Bools]]  # some rows, and which of them are
    rest: Rest


def divide(
    task: Task,
    sample: Guesses,
    agreed: Bools,
    guess: Callable[[Table], Guesses],
    reserved: Bools | bool = False,
) -> Division | None:
    """The engine has `agreed` with some of the sample's answers. The `reserved` rows are left to it."""
    table, traits = task.table, sample.traits()
    trust = Trust(sample.odds, traits, agreed)
    vouched = trust.holds(sample.odds, traits)
    if (doubtful := 1 - vouched.sum() / (len(vouched) + 1)) > _MOST_DOUBTFUL:
        return None
    # Among doubtful rows alone, the engine would learn that matches agree in little.
    teaching = _TEACHING_PER_DOUBTFUL * doubtful + _LEAST_TEACHING / table.height
    is_kept = (np.random.default_rng(0).random(table.height) < teaching) | reserved
    later = np.delete(np.arange(table.height), table.rows.searchsorted(sample.table.rows))
    by_lot, later, settled, left = later[is_kept[later]], later[~is_kept[later]], [], []
    for places in np.array_split(later, len(later) * table.width // _CELLS_AT_ONCE + 1):
        guesses = guess(within(task, places).table)
        settled.append((guesses, trust.holds(guesses.odds, guesses.traits())))
        left.append(places[~settled[-1][1]])
    return Division(vouched, settled, Rest(by_lot, np.concatenate(left)))
