"""Which other columns a cell's decision remembers, to find its row again."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from annotator.review.fingerprints import as_date, as_number

_WITNESSES = 4  # unless more are needed to tell the rows apart
_SAMPLE = 50
_CODE = re.compile(r"\S*[0-9]\S*")
_ID_HEADER = re.compile(
    r"(?i:\b(?:id|no|nr|num|number|code|key|ref|invoice|order)\b|#|nummer\b)|[a-z]I[dD]\b"
)


class Role(IntEnum):
    """How well a column identifies a row, the best first."""

    ID = 0
    DATE = 1
    WORDS = 2
    NUMBER = 3
    IDLE = 4  # mostly empty or the same, as a note or a status is
    COUNTER = 5  # numbered anew when rows come and go


class Variety(NamedTuple):
    role: Role
    distinct: int


def variety(header: str, texts: Sequence[str], prints: Sequence[str]) -> Variety:
    counts, height = Counter(prints), len(prints)
    distinct = len(counts.keys() - {""})
    if not distinct or (height > 2 and max(counts.values()) > height / 2):
        return Variety(Role.IDLE, distinct)
    sample = [text for text in texts[:: 1 + height // _SAMPLE] if text]
    is_unique = distinct == height
    if is_unique and height > 1 and all(text.isdecimal() and len(text) < 10 for text in texts):
        numbers = list(map(int, texts))
        if min(numbers) <= 2 and max(numbers) <= height + 2:
            return Variety(Role.COUNTER, distinct)
    if sum(map(bool, map(as_date, sample))) > len(sample) / 2:
        return Variety(Role.DATE, distinct)
    if sum(map(bool, map(as_number, sample))) > len(sample) / 2:
        is_id = is_unique and _ID_HEADER.search(header.replace("_", " ")) and "".join(sample).isdecimal()
        return Variety(Role.ID if is_id else Role.NUMBER, distinct)
    return Variety(Role.ID if is_unique and all(map(_CODE.fullmatch, sample)) else Role.WORDS, distinct)


def choose_witnesses(
    texts: Sequence[str], others: Mapping[int, tuple[Variety, Sequence[str]]]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The witnesses of a column with these texts, and the key among them. `others` have fingerprints."""
    kinds = {column: each for column, (each, _) in others.items() if each.distinct}
    ranked = sorted(kinds, key=lambda column: (kinds[column].role, -kinds[column].distinct))
    steady = [column for column in ranked if kinds[column].role != Role.COUNTER]

    def told_apart(columns: Sequence[int]) -> int:
        return len(set(zip(texts, *(others[column][1] for column in columns), strict=True)))

    key = [column for column in ranked[:1] if kinds[column].role == Role.ID]
    if not key:
        most = told_apart(key)
        for column in ranked:
            if most < len(texts) and (count := told_apart([*key, column])) > most:
                key, most = [*key, column], count
        for column in sorted(key, key=lambda column: kinds[column].distinct):  # a later one may do its work
            if len(key) > 1 and told_apart(rest := [each for each in key if each != column]) == most:
                key = rest
    # Next month's table has the same names, but other ids, dates and sums.
    first = sorted(steady, key=lambda column: (-kinds[column].distinct, kinds[column].role == Role.WORDS))[:1]
    witnesses = list(dict.fromkeys([*first, *key, *steady]))
    return tuple(witnesses[: max(_WITNESSES, len({*first, *key}))]), tuple(key)
