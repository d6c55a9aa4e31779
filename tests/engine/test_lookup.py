"""The array operations and the name search, against plain Python."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from annotator.arrays import factorize, join, top
from annotator.graph.probes import near_probes
from annotator.text.hashing import Letters

NUMBERS = st.lists(st.sampled_from([0, 1, 2, 7, 2**33, 2**61 + 2**31]), max_size=20)


@given(NUMBERS, NUMBERS)
def test_join_and_factorize(left, right):
    ordered = sorted(left)
    pairs = join(np.array(ordered, np.int64), np.array(right, np.int64))
    assert list(zip(*pairs, strict=True)) == [
        (i, j) for i, a in enumerate(right) for j, b in enumerate(ordered) if a == b
    ]
    values, places = factorize(np.array(left, np.int64))
    assert values.tolist() == sorted(set(left))
    assert values[places].tolist() == left


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-40, 40)), max_size=20))
def test_top_keeps_the_best_of_each_group_and_the_order_of_ties(members):
    order = sorted(range(len(members)), key=lambda place: (members[place][0], -members[place][1]))
    expected = [place for group in range(4) for place in [p for p in order if members[p][0] == group][:2]]
    groups, scores = np.array(members, np.int64).reshape(-1, 2).T
    assert top(groups, scores / 8, 2).tolist() == expected


def probes(text, edits):
    return set(near_probes(Letters.of(pl.Series([text])), edits)[1].tolist())


@given(st.text("abcdefgh", min_size=5, max_size=30), st.data())
def test_a_name_is_found_within_one_edit_and_a_long_one_within_two(name, data):
    written, edits = name, data.draw(st.integers(1, 2 if len(name) >= 8 else 1))
    for _ in range(edits):
        at = data.draw(st.integers(0, len(written) - 1))
        written = written[:at] + data.draw(st.sampled_from(["", "x", "x" + written[at]])) + written[at + 1 :]
    assert probes(name, 0) & probes(written, edits)


@given(st.lists(st.text("ab ", max_size=8), min_size=1, max_size=5))
def test_hashes_do_not_depend_on_neighbouring_strings(texts):
    together, alone = Letters.of(pl.Series(texts)), Letters.of(pl.Series(texts[-1:]))
    for measure in (Letters.hashes, Letters.anagrams, Letters.signatures):
        assert measure(together.squeezed())[-1] == measure(alone.squeezed())[0]
    owner, words = together.words()
    assert (
        words[owner == len(texts) - 1].tolist()
        == Letters.of(pl.Series(texts[-1].split(), dtype=pl.String)).hashes().tolist()
    )
