"""Questions about records that may be duplicates."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints
from annotator.pipeline.duplicates import ScoredPairs
from annotator.pipeline.judge.polling import Poll, Poller
from annotator.pipeline.judge.questions import Candidate, Kind, Question, clipped
from annotator.pipeline.judge.settings import SURE
from annotator.pipeline.judge.trust import CHECKS, Check, trust_in, weight

_RECORD_LETTERS, _VALUE_LETTERS, _HEADER_LETTERS = 280, 100, 20
_APART = 0.1  # a less likely pair is not in doubt


@dataclass
class PairJudge:
    """A `Rescore` for `find_clusters`, which keeps what the model said by the number of each row."""

    poller: Poller
    said: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    failure: str = ""

    def __call__(self, records: pl.DataFrame, rows: Ints, pairs: ScoredPairs) -> Floats:
        poll, questions = _ask(records, pairs, self.poller)
        probability, self.failure = pairs.probability.copy(), poll.failure
        self.poller.say(poll.failure or poll.summary)
        for question, answer in poll.answers.items():
            pair, is_same = questions[question], answer.pick is not None
            before = probability[pair]
            share = weight(trust_in(answer, poll.trust), before if is_same else 1 - before, 0, 1)
            probability[pair] = (1 - share) * before + share * is_same
            verdict = ("" if answer.sure else "perhaps ") + ("same as" if is_same else "other than")
            for one, other in permutations(rows[[pairs.left[pair], pairs.right[pair]]].tolist()):
                self.said[one].append(f"{verdict} row {other}" + ("" if poll.trust else " (not trusted)"))
        return probability


def _ask(rows: pl.DataFrame, pairs: ScoredPairs, poller: Poller) -> tuple[Poll, dict[Question, int]]:
    """With the pair that each question is about."""
    left, right, probability = pairs.left, pairs.right, pairs.probability

    def question(one: int, other: int, chance: float) -> Question:
        candidate = Candidate(str(other), _record(rows, other), chance)
        return Question(Kind.PAIR, {"record": _record(rows, one)}, [candidate])

    def of_pair(pair: int) -> Question:
        return question(int(left[pair]), int(right[pair]), float(probability[pair]))

    doubtful = np.flatnonzero((probability > _APART) & (probability < SURE))
    asked = doubtful[np.argsort(np.abs(probability[doubtful] - 0.5), kind="stable")][: poller.model.limit]
    questions, half = {of_pair(pair): pair for pair in asked.tolist()}, CHECKS // 2
    # The least sure of the sure pairs test most. A short table is made up with equal and unrelated records.
    order = np.argsort(probability, kind="stable")
    same = list(map(of_pair, order[probability[order] >= (1 + SURE) / 2][:half]))
    apart = list(map(of_pair, order[probability[order] <= _APART / 5][::-1][:half]))
    paired, some = set(zip(left.tolist(), right.tolist(), strict=True)), range(min(rows.height, CHECKS))
    same += [question(row, row, 1) for row in some[: half - len(same)]]
    unrelated = [(one, other) for other in some for one in range(other) if (one, other) not in paired]
    apart += [question(one, other, 0) for one, other in unrelated[: half - len(apart)]]
    checks = [*(Check(each, each.candidates[0]) for each in same), *(Check(each, None) for each in apart)]
    poll = poller.ask(list(questions), checks, Poll(poller.model, doubtful=len(doubtful)))
    return poll, questions


def _record(rows: pl.DataFrame, place: int) -> str:
    values = {header: value for header, value in rows.row(place, named=True).items() if value}
    fields = (
        f"{clipped(key, _HEADER_LETTERS)}: {clipped(value, _VALUE_LETTERS)}" for key, value in values.items()
    )
    return clipped("; ".join(fields), _RECORD_LETTERS)
