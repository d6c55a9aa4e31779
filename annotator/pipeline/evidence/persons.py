"""People: nicknames, initials, the order of names, titles and generations."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl
from anyascii import anyascii
from rapidfuzz.distance import OSA

from annotator.pipeline.evidence.kind import (
    RULES_OUT,
    WRITTEN,
    Degree,
    Kind,
    Level,
    Verdict,
    share_matching,
)

SAME_NAME = Level(Degree.EQUIVALENT, "“{written}” is “{stated}”, but for order, titles or middle names.")
NICKNAME = Level(Degree.EQUIVALENT, "“{written}” and “{stated}” differ only by a nickname.", -0.3)
INITIALS = Level(Degree.CLOSE, "The initials in “{written}” fit “{stated}”.", -0.7)
OTHER_GIVEN_NAME = Level(Degree.DIFFERENT, "“{stated}” has another given name than “{written}”.", RULES_OUT)
OTHER_GENERATION = Level(Degree.DIFFERENT, "“{stated}” is of another generation than “{written}”.", RULES_OUT)
ONE_GENERATION = Level(Degree.CLOSE, "Only one of “{written}” and “{stated}” names a generation.", -2)
FURTHER_NAME = Level(Degree.CLOSE, "“{written}” has a middle name that “{stated}” lacks.", -2)

_TITLES = set(
    "mr mrs ms miss mx dr prof professor sir dame rev herr frau phd md esq dds jd mba cpa rn".split()
)
_GENERATIONS = {"sr": 1, "senior": 1, "snr": 1, "jr": 2, "junior": 2, "jnr": 2, "ii": 2, "2nd": 2}
_GENERATIONS |= {"iii": 3, "3rd": 3, "iv": 4, "4th": 4}
_LEAST_KNOWN = 0.25  # of a reference's names have a well-known given name


class _Person(NamedTuple):
    words: tuple[str, ...]  # given names first, where a comma or closing initials show the order
    generation: int  # 0 if not named


@cache
def _nicknames() -> dict[str, set[str]]:
    """For each well-known given name, its short and long forms."""
    from nicknames import name_triplets

    forms: dict[str, set[str]] = {}
    for name, _, nickname in name_triplets():
        forms.setdefault(name, set()).add(nickname)
        forms.setdefault(nickname, set()).add(name)
    return forms


@lru_cache(maxsize=1 << 16)
def _parse(text: str) -> _Person:
    parts: list[list[str]] = []
    generation, mixed_case = 0, not text.isupper()
    for part in anyascii(text).replace("'", "").split(","):
        words: list[str] = []
        for word in re.findall(r"\w+", part.replace("Ph.D", "PhD")):
            lower, is_initials = word.lower(), mixed_case and word.isupper() and len(word) <= 3
            if lower in _GENERATIONS and (words or parts) and not (word == "JR" and is_initials):
                generation = _GENERATIONS[lower]
            elif is_initials and (lower not in _TITLES or (len(words) < 2 and len(parts) < 2)):
                words += lower
            elif lower not in _TITLES:
                words.append(lower)
        parts += [words] if words else []
    words = [word for part in (*parts[1:], *parts[:1]) for word in part]
    while len(words) > 1 and len(words[-1]) == 1 and len(max(words, key=len)) > 1:  # "Curie M S"
        words.insert(0, words.pop())
    return _Person(tuple(words), generation)


def _given_names(written: str, stated: str) -> Level | None:
    """None for what may be a slip."""
    if written == stated:
        return SAME_NAME
    if min(len(written), len(stated)) == 1:
        return INITIALS if written[0] == stated[0] else OTHER_GIVEN_NAME
    known = _nicknames()
    if stated in known.get(written, ()):
        return NICKNAME
    if written in known and stated in known:
        return OTHER_GIVEN_NAME
    if min(len(written), len(stated)) > 2 and (written.startswith(stated) or stated.startswith(written)):
        return None
    return None if OSA.distance(written, stated) <= 1 + (len(stated) > 6) else OTHER_GIVEN_NAME


def _compare(written: str, stated: str) -> Verdict | None:
    one, other = _parse(written), _parse(stated)
    if min(len(one.words), len(other.words)) < 2:
        return None
    *stated_givens, surname = other.words
    *givens, own_surname = one.words
    if own_surname != surname and givens[0] == surname:
        own_surname, *givens = one.words
    if OSA.distance(own_surname, surname) > (len(surname) > 4):
        return None
    if one.generation and other.generation and one.generation != other.generation:
        return Verdict(OTHER_GENERATION)
    if len(givens[0]) > 1 and givens[0] != stated_givens[0] and givens[0] in stated_givens:
        return None  # known by a middle name
    first, *middle = (_given_names(*pair) for pair in zip(givens, stated_givens, strict=False))
    if OTHER_GIVEN_NAME in middle and len(givens) != len(stated_givens):
        middle = [None]  # either may leave one out
    if OTHER_GIVEN_NAME in (first, *middle):
        return Verdict(OTHER_GIVEN_NAME)
    if first is None or None in middle:
        return None
    if len(givens) > len(stated_givens):
        first = FURTHER_NAME
    if max(one.generation, other.generation) > 1 and not min(one.generation, other.generation):
        first = ONE_GENERATION
    return Verdict(first, re.sub(surname, own_surname, anyascii(stated), flags=re.IGNORECASE))


def _spellings(text: str) -> Iterator[str]:
    words, generation = _parse(text)
    if 1 < len(words) < 6:
        yield from (" ".join([*words, suffix]) for suffix, each in _GENERATIONS.items() if each == generation)
        yield from (" ".join(words), f"{words[0]} {words[-1]}")
        yield from (f"{name} {words[-1]}" for name in sorted(_nicknames().get(words[0], ())))


def _known_share(words: list[str]) -> float:
    return sum(word in _nicknames() for word in words) / max(len(words), 1)


def _holds_names(values: pl.Series) -> bool:
    if share_matching(values, r"^[^ 0-9]+(?: [^ 0-9]+){1,3}$") < 0.7:
        return False
    return _known_share([each.words[0] for each in map(_parse, values) if each.words]) > _LEAST_KNOWN


def _holds_given_names(values: pl.Series) -> bool:
    alone = share_matching(values, r"^[^ 0-9]+$") > 0.7
    return alone and _known_share(values.str.to_lowercase().to_list()) > 1.5 * _LEAST_KNOWN


def _compare_given_names(written: str, stated: str) -> Verdict | None:
    level = _given_names(written.lower().strip("."), stated.lower().strip("."))
    return Verdict(level) if level in (NICKNAME, INITIALS, OTHER_GIVEN_NAME) else None


PERSONS = Kind(_compare, WRITTEN.str.contains("[ ,.-]"), _holds_names, _spellings)
GIVEN_NAMES = Kind(_compare_given_names, ~WRITTEN.str.contains(" ", literal=True), _holds_given_names)
