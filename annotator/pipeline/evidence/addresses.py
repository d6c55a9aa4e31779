"""Street addresses: house numbers, directions and types of street."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl
from anyascii import anyascii

from annotator.pipeline.evidence.kind import RULES_OUT, WRITTEN, Degree, Kind, Level, Verdict, share_matching
from annotator.text.words import NUMERALS

SAME_ADDRESS = Level(Degree.EQUIVALENT, "“{written}” is the address “{stated}”.")
SHORTER_ADDRESS = Level(Degree.SLIP, "“{written}” and “{stated}” have the same number and street.", -0.5)
OTHER_HOUSE = Level(Degree.PARTLY, "“{stated}” is another house than “{written}”.", RULES_OUT)
OTHER_STREET = Level(Degree.ALIKE, "“{stated}” is in another street than “{written}”.", RULES_OUT)


def _by_first(groups: str) -> dict[str, str]:
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


_TYPES = _by_first(
    "st street str strasse saint, ave avenue av avenida, rd road, blvd boulevard bd boul, ln lane, dr drive, "
    "ct court, pl place platz, sq square, ter terrace terr, pkwy parkway pky, hwy highway, cir circle, "
    "cres crescent, cl close, way wy, trl trail, aly alley, plz plaza, gdns gardens, rue, calle, via, weg"
)
_DIRECTIONS = _by_first(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest"
)
_OTHERS = _by_first("mt mount, ft fort, apt apartment unit suite ste flat")
_OTHERS |= {word: str(value) for word, value in NUMERALS.items() if len(word) > 4}


class _Address(NamedTuple):
    house: str
    street: tuple[str, ...]  # with whatever follows it
    types: frozenset[str]
    directions: frozenset[str]


@lru_cache(maxsize=1 << 16)
def _parse(text: str) -> _Address | None:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", anyascii(text).lower())
    text = re.sub(r"(?<=\w)(?=str(?:asse)?\b)", " ", text)
    if not (house := re.match(r"\d+(?: ?[a-d]\b)?", text) or re.search(r"\b\d{1,4}(?: ?[a-d]\b)?\b", text)):
        return None
    words = re.findall(r"[a-z0-9]+", text[: house.start()] + " " + text[house.end() :])
    return _Address(
        house[0].replace(" ", ""),
        tuple(_OTHERS.get(word, word) for word in words if word not in _TYPES and word not in _DIRECTIONS),
        *(frozenset(known[word] for word in words if word in known) for known in (_TYPES, _DIRECTIONS)),
    )


def _compare(written: str, stated: str) -> Verdict | None:
    one, other = _parse(written), _parse(stated)
    if not one or not other or not (shared := min(len(one.street), len(other.street))):
        return None
    if one.street[:shared] != other.street[:shared]:
        numbered = one.street[0] != other.street[0] and (one.street[0] + other.street[0]).isdigit()
        return Verdict(OTHER_STREET) if numbered and one.house == other.house else None
    if one.house != other.house:
        return Verdict(OTHER_HOUSE)
    if any(a and b and not a & b for a, b in ((one.types, other.types), (one.directions, other.directions))):
        return Verdict(OTHER_STREET)
    return Verdict(SAME_ADDRESS if one == other else SHORTER_ADDRESS, stated)


def _holds(values: pl.Series) -> bool:
    lower = values.str.to_lowercase().filter(values.str.contains(r"^[0-9].* [^ 0-9]|[^ 0-9] [0-9]+ ?.?$"))
    if 2 * len(lower) <= len(values):
        return False
    return share_matching(lower, rf"(?-u:\b(?:{'|'.join([*_TYPES, *_DIRECTIONS])})\b)|stra(?:ss|ß)e") > 0.4


ADDRESSES = Kind(_compare, WRITTEN.str.contains("[0-9]"), _holds)
