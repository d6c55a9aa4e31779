import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.pipeline.judge.questions import Answer, Candidate, Kind, Question
from annotator.pipeline.judge.trust import trust, weight

PASSED = {True: [1] * 12, False: [1] * 12}


def test_passing_the_checks_is_not_enough_for_a_model_that_rejects_all_else():
    likely = [Question(Kind.CELL, {}, [Candidate("id", "label", 0.75)]) for _ in range(20)]
    assert trust(PASSED, {each: Answer(None, True, "") for each in likely}) == 0
    agreeing = {
        each: Answer(each.candidates[0] if n % 4 else None, True, "") for n, each in enumerate(likely)
    }
    assert trust(PASSED, agreeing) == 0.8


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_checks_earn_no_trust(count):
    assert trust({True: [1] * count, False: [1] * count}, {}) == 0


@given(st.floats(0, 0.8), st.floats(0, 1), st.floats(0, 1), st.integers(0, 10))
def test_an_answer_is_never_certain_and_counts_for_nothing_without_trust(trusted, chance, none, shown):
    assert 0 == weight(0, chance, none, shown) <= weight(trusted, chance, none, shown) < 1
