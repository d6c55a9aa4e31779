"""Matching without labels: the odds of pairs, learnt from the tables at hand.

A few general weights give first odds. Records that are each other's best candidate then stand for matches,
and their runners-up for pairs that only look alike. From these examples the weights are corrected, and
each column and each word gets its own. How many pairs match is estimated alongside.
"""

import json
from collections.abc import Callable, Sequence
from enum import IntEnum
from importlib import resources

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit

from annotator.arrays import Bools, Floats, Ints
from annotator.odds import share_of_matches
from annotator.products.columns import ASSUMED_ODDS
from annotator.products.compare import batches
from annotator.products.records import ComparedRecords
from annotator.products.vectors import Sparse

GENERAL_FEATURES = (
    "fields_similarity",
    "text_similarity",
    "left_over_low",
    "left_over_high",
    "numbers_left_over_low",
    "conflicts",
    "code_found",
    "code_found_whole",
    "code_missing_low",
    "code_nearly_found",
    "variant",
)
_OTHER_CONDITION = -8.0  # log odds; a rebuilt article keeps the whole title and the code of the new one
_OTHER_SIZE = -8.0  # or in a catalogue of sizes, each one's nearest would be taken for its match
_ROUNDS = 3
_GENERAL_PENALTY, _COLUMN_PENALTY, _WORD_PENALTY = 1.0, 0.3, 6.0  # on squared corrections
_NO_RIVAL, _PLAUSIBLE = -6.0, -3.0  # log odds
_TIE, _TIED_ODDS = 0.3, 0.4
_CAUTION = 0.7  # odds that are learnt from their own guesses come out too sure
_LEAD_WEIGHT, _LEAD_RANGE = 0.2, (-4, 2)
_IMAGINED_PAIRS = 10  # of each standing, which keep a small table near the assumed share
_TRUST = 0.9  # in the estimated shares, which inherit any bias of the general weights


class Standing(IntEnum):
    """Of a pair, when each record takes one partner, best pairs first."""

    MUTUAL_BEST = 0
    BEST_REMAINING = 1
    BEST_FOR_LEFT = 2  # the right record has a better partner, of which the left one may be a duplicate
    BEST_FOR_RIGHT = 3
    OTHER = 4


_STANDING_ODDS = np.array([-0.5, -1.5, -2.5, -2.5, -3.5])
_ASSUMED_SHARES = [0.6, 0.2, 0.05, 0.05, 0.02]


def learn_odds(
    records: ComparedRecords, left: Ints, right: Ints, settled: Floats, *, one_table: bool
) -> tuple[Floats, Callable[[Ints, Ints], Floats]]:
    """The log odds of these pairs among their rivals, and a judge of any further pairs by themselves.

    `settled` has the log odds of pairs that need no judging, and NaN for the others.
    """
    assumed, penalties = _assumed_weights(records)
    terms, weights = _terms(records, left, right), assumed

    def competing() -> CompetingPairs:
        return CompetingPairs(
            np.where(np.isnan(settled), terms @ weights, settled), left, right, one_table=one_table
        )

    for _ in range(_ROUNDS if len(left) else 0):
        weights = assumed + _correction(terms, assumed, penalties, competing())
    odds = np.where(np.isnan(settled), competing().cautious_odds(), settled)
    return odds, lambda one, other: _terms(records, one, other) @ weights


def _assumed_weights(records: ComparedRecords) -> tuple[Floats, Floats]:
    """For each of the `_terms`, its weight and the penalty on changing that."""
    general = json.loads(resources.files(__package__).joinpath("weights.json").read_text())
    blocks: list[tuple[Sequence[float], float]] = [
        ([general[name] for name in ("bias", *GENERAL_FEATURES)], _GENERAL_PENALTY),
        ([_OTHER_CONDITION, _OTHER_SIZE], _GENERAL_PENALTY),
        *((ASSUMED_ODDS[column.kind][1:], _COLUMN_PENALTY) for column in records.columns),
        ([0] * len(records.words.hash), _WORD_PENALTY),
    ]
    return (
        np.concatenate([weights for weights, _ in blocks]),
        np.concatenate([np.full(len(weights), penalty) for weights, penalty in blocks]),
    )


def _terms(records: ComparedRecords, left: Ints, right: Ints) -> Sparse:
    """For each pair: 1, the general features, condition, size, each column's agreement, words left over."""
    parts = []
    for rows in batches(len(left) or 1):
        one, other = left[rows], right[rows]
        compared = records.compare(one, other)
        dense: list[np.ndarray] = [np.ones(len(one)), *(compared.features[name] for name in GENERAL_FEATURES)]
        dense.append(records.differ_in_condition(one, other))
        dense.append(records.sizes.differ(one, other) * (1 - compared.features["code_found_whole"]))
        for column in records.columns:
            dense.append(column.levels(one, other)[:, None] == np.arange(1, len(ASSUMED_ODDS[column.kind])))
        parts.append(sparse.hstack([sparse.csr_matrix(np.column_stack(dense)), compared.left_over], "csr"))
    return sparse.vstack(parts, "csr", np.float32)


def _correction(terms: Sparse, assumed: Floats, penalties: Floats, competing: "CompetingPairs") -> Floats:
    probability, mutual = expit(competing.odds()), competing.standing == Standing.MUTUAL_BEST
    rows, importance = competing.examples(probability)
    correction = fit_logistic(terms[rows], probability[rows], importance, penalties, terms[rows] @ assumed)
    # The examples are picked for being clear, so they say what matters but not where to draw the line.
    correction[0] -= np.average(terms @ correction, weights=probability * (1 - probability) * mutual + 1e-12)
    # Where the tables are full of duplicates, runners-up are poor examples of a mismatch.
    rivals = importance * ~mutual[rows]
    return correction * (1 - rivals @ probability[rows] / (rivals.sum() + 1))


class CompetingPairs:
    """Pairs that compete for records."""

    def __init__(self, alone: Floats, left: Ints, right: Ints, *, one_table: bool) -> None:
        right = right if one_table else right + left.max(initial=0) + 1
        self._alone, self._sides, self._one_table = alone, (left, right), one_table
        self._chosen = assign(alone, left, right)
        best = _best(alone, self._sides, np.ones(len(alone), bool))
        self._runner_up = _best(alone, self._sides, ~self._chosen)
        for_left, for_right = (alone >= best[side] - _TIE for side in self._sides)
        if one_table:
            for_left, for_right = for_left | for_right, for_left & for_right
        else:  # a record with as good a partner of its own is nobody's duplicate
            partner = _best(alone, self._sides, self._chosen)
            for_left &= self._chosen | (alone > partner[left])
            for_right &= self._chosen | (alone > partner[right])
        self.standing = np.select(
            [self._chosen & for_left & for_right, self._chosen, for_left, for_right],
            [Standing.MUTUAL_BEST, Standing.BEST_REMAINING, Standing.BEST_FOR_LEFT, Standing.BEST_FOR_RIGHT],
            Standing.OTHER,
        )

    def odds(self) -> Floats:
        """Log odds that allow for rivals, and for how many pairs of each standing seem to match."""
        runner_up, partner = (
            np.maximum(*(best[side] for side in self._sides))
            for best in (self._runner_up, _best(self._alone, self._sides, self._chosen))
        )
        lead = self._alone - np.where(self._chosen, runner_up, partner)
        odds = self._alone + _LEAD_WEIGHT * lead.clip(*_LEAD_RANGE) + _STANDING_ODDS[self.standing]
        counted = (self._alone > _PLAUSIBLE) | (self.standing == Standing.MUTUAL_BEST)
        shifts = np.array(
            [
                _share_odds(odds[counted & (self.standing == standing)], assumed)
                for standing, assumed in enumerate(_ASSUMED_SHARES)
            ]
        )
        # Where nearly every record has a partner, so have those that remain.
        shifts[Standing.BEST_REMAINING] = shifts[[Standing.MUTUAL_BEST, Standing.BEST_REMAINING]].max()
        odds += _TRUST * shifts[self.standing]
        # In two tables, records that both have better partners are variants, however alike.
        return odds if self._one_table else np.where(self.standing == Standing.OTHER, odds.clip(max=-1), odds)

    def cautious_odds(self) -> Floats:
        """The same verdicts, but a match is never sure while a rejected rival is nearly as good."""
        odds = _CAUTION * self.odds()
        return np.minimum(odds, odds_by_lead(self._alone, *self._sides, odds <= 0))

    def examples(self, probability: Floats) -> tuple[Ints, Floats]:
        """The mutual best pairs, and their runners-up as far as they are sure; each with its importance."""
        mutual = self.standing == Standing.MUTUAL_BEST
        sureness = np.zeros(len(self._runner_up))
        for side in self._sides:
            sureness[side[mutual]] = probability[mutual]
        rivalry = sum((self._alone == self._runner_up[side]) * sureness[side] for side in self._sides)
        importance = np.where(self._chosen, mutual, rivalry)
        return np.flatnonzero(importance), importance[importance > 0]


def odds_by_lead(odds: Floats, left: Ints, right: Ints, rejected: Bools) -> Floats:
    """The most that each pair's lead over its records' rejected pairs can justify."""
    rival = _best(odds, (left, right), rejected)
    return _TIED_ODDS + 2 * (odds - np.maximum(rival[left], rival[right])).clip(0)


def _best(odds: Floats, sides: tuple[Ints, Ints], pairs: Bools) -> Floats:
    """For each record, the best odds among the marked pairs."""
    best = np.full(max(side.max(initial=0) for side in sides) + 1, _NO_RIVAL)
    for side in sides:
        np.maximum.at(best, side[pairs], odds[pairs])
    return best


def _share_odds(odds: Floats, assumed: float) -> float:
    """The log odds to add, as the share of matches among these pairs is not the `assumed` one."""
    probability = np.append(expit(odds.clip(-15, 15)), [assumed] * _IMAGINED_PAIRS)
    count = len(probability)
    return logit(share_of_matches(probability, np.zeros(count, int), np.array([count]), assumed)[0]) - logit(
        assumed
    )


def assign(odds: Floats, left: Ints, right: Ints) -> Bools:
    """Marks the pairs that give each record one partner at most, best pairs first."""
    order = np.argsort(-odds, kind="stable")
    taken: set[int] = set()
    chosen = np.zeros(len(odds), bool)
    for place, one, other in zip(order.tolist(), left[order].tolist(), right[order].tolist(), strict=True):
        if one not in taken and other not in taken:
            taken.update((one, other))
            chosen[place] = True
    return chosen


def fit_logistic(
    terms: Sparse, truth: Floats, importance: Floats, penalties: Floats, offset: Floats
) -> Floats:
    """Ridge logistic regression with soft labels and an offset, which scikit-learn's does not take."""
    used = np.unique(terms.indices)
    terms, weights = terms[:, used].astype(np.float64), np.zeros(terms.shape[1])

    def loss(trial: Floats) -> tuple[float, Floats]:
        odds, pull = offset + terms @ trial, penalties[used] * trial
        error = importance @ (np.logaddexp(0, odds) - truth * odds) + pull @ trial / 2
        return error, terms.T @ (importance * (expit(odds) - truth)) + pull

    if len(used):
        weights[used] = optimize.minimize(
            loss, weights[used], jac=True, method="L-BFGS-B", options={"maxiter": 60}
        ).x
    return weights
