"""What the kinds' verdicts on names are worth in this table."""

import numpy as np

from annotator.arrays import Bools, Floats, factorize, join, maxima, pack, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.evidence.abbreviations import DOTTED, UNDOTTED
from annotator.pipeline.evidence.kind import LEVELS, RULES_OUT
from annotator.pipeline.evidence.names import NameVerdicts

# So many rows, and such a share of the matched ones, may be twins or other sizes of listed entries.
_RELATIVES, _RELATIVES_SHARE = 5, 0.015
_LONG_LIST = 100_000  # entries, for which the levels' odds are stated
_ABBREVIATED = 0.1  # of a column's texts


class NameOdds:
    def __init__(self, batch: Batch, candidates: Candidates, verdicts: NameVerdicts, entities: int) -> None:
        self.candidate, place = join(verdicts.hit, candidates.hit)
        self.level, self._batch, self._candidates = verdicts.level[place], batch, candidates
        self._column, self._typical = batch.cells.column[candidates.cell], batch.is_typical(candidates.cell)
        shorter = max(np.log(_LONG_LIST / max(entities, 1)), 0)
        self._assumed = np.array([each.odds + each.rarer * shorter for each in LEVELS], np.float32)[
            self.level
        ]

    def abbreviated_columns(self) -> Bools:
        columns = self._batch.columns
        found = self.candidate[np.isin(self.level, [DOTTED.number, UNDOTTED.number])]
        return np.bincount(self._column[found], minlength=len(columns)) > _ABBREVIATED * columns.height

    def odds(self, probability: Floats, proven: Floats) -> tuple[Floats, Floats]:
        """For each candidate, what the verdicts add to its odds, and how far its fields may still count.

        A twin agrees in every field, so no field outweighs another given name. But where far more rows that
        their fields have `proven` show such a conflict than the list's own relatives explain, it is a slip.
        """
        candidate, count, group = self.candidate, len(probability), self._candidates.group
        rival = (sums(group, probability, count)[group] - probability)[candidate].clip(0, 1)
        column, own = self._column[candidate], (proven * self._typical)[candidate]
        slot = factorize(pack(column, self.level))[1]
        matched = sums(self._column, probability * self._typical, len(self._batch.columns))[column]
        relatives = np.maximum(_RELATIVES, _RELATIVES_SHARE * matched)
        slips = (sums(slot, own * (1 - 3 * rival), len(slot))[slot] - relatives).clip(0)
        share = slips / (matched + slips + 1)
        is_conflict = self._assumed <= RULES_OUT
        odds = np.where(is_conflict, np.log(np.exp(self._assumed) + 10 * share).clip(max=0), self._assumed)
        # Several conflicts are no worse than the worst.
        total = sums(candidate, odds.clip(0), count) - maxima(candidate, -odds, count)
        return total, 1 - maxima(candidate, is_conflict * _RELATIVES / (slips + _RELATIVES), count)
