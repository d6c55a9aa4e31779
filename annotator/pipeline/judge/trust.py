"""How far a model is believed: by questions whose answers we know, and by its other answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from annotator.pipeline.judge.questions import Answer, Candidate, Kind, Question

CHECKS = 24
_MOST_TRUST = 0.8  # doubtful cells are harder than any check
_UNSURE = 0.3  # what is left of the trust where the model says that it is not sure
_LIKELY = 0.5
_PRESUMED_AGREEMENTS = 4


class Check(NamedTuple):
    question: Question
    right: Candidate | None


def checks_from(sure: Sequence[Question], doubtful: Sequence[Question], count: int) -> list[Check]:
    """Half with the answer, and half without. For want of sure questions, candidates' own names are asked."""
    turns = zip_longest(*(_by_names(each) for each in (*doubtful[:CHECKS], *sure)))
    named = {each.candidates[0].id: each for turn in turns for each in turn if each}
    pool = list({each.line: each for each in (*sure, *named.values())}.values())
    offered = [Check(each, each.candidates[0]) for each in pool[::2] + pool[1::2]]
    lacking = [
        Check(replace(each, candidates=others), None)
        for each in [*pool[1:count:2], *pool[count:], *pool[:count:2]]
        if (others := _unlike(each.candidates[0], each.candidates))
    ]
    return offered[: count // 2] + lacking[: count // 2]


def _by_names(question: Question) -> Iterator[Question]:
    key = "text" if question.kind is Kind.CELL else "header"
    for right in question.candidates:
        yield replace(
            question, about={key: right.label}, candidates=[right, *_unlike(right, question.candidates)]
        )


def _unlike(one: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in others if each.label.casefold() != one.label.casefold()]


def mark(check: Check, answer: Answer) -> float:
    """Where the answer is missing, it is fair to point at a near one, if with reserve."""
    if check.right is None:
        return 1 if answer.pick is None else 0 if answer.sure else 0.75
    return (1 if answer.sure else 0.5) * (answer.pick == check.right)


def trust(marks: Mapping[bool, Sequence[float]], answers: Mapping[Question, Answer]) -> float:
    """The chance that a sure answer comes from knowing. `marks` go by whether the answer was on offer.

    Youden's index of the checks is 0 for a model that guesses, always picks or never picks. A model that only
    spots equal names passes them, but then rejects the engine's likely answers far too often.
    """
    rates = np.array([(sum(marks[each]) + 0.5) / (len(marks[each]) + 1) for each in (True, False)])
    error = np.sqrt((rates * (1 - rates) / [len(marks[each]) + 1 for each in (True, False)]).sum())
    likely = [
        (question.candidates[0], answer.pick)
        for question, answer in answers.items()
        if question.candidates and question.candidates[0].probability >= _LIKELY
    ]
    agreement = (sum(best == pick for best, pick in likely) + _PRESUMED_AGREEMENTS) / (
        sum(best.probability for best, _ in likely) + _PRESUMED_AGREEMENTS
    )
    passed = np.interp(rates.sum() - 1 - error, [0.2, 0.5], [0, 1])
    return round(float(_MOST_TRUST * passed * np.interp(agreement, [0.35, 0.65], [0, 1])), 3)


def trust_in(answer: Answer, trust: float) -> float:
    return round(trust if answer.sure else _UNSURE * trust, 3)


def weight(trust: float, probability: float, none: float, shown: int) -> float:
    """The chance that the model knew, given that the engine finds its answer so probable.

    A model that does not know goes half by the likeness of names, as the engine does, and half by chance.
    What the engine takes for no match may be a synonym that it cannot see, so no answer is ruled out.
    """
    knew = trust * (probability + 0.05 * none + 0.04)
    guessed = (1 - trust) * (probability + 1 / max(shown + 1, 2)) / 2
    return knew / (knew + guessed)
