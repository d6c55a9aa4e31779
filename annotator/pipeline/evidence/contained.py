"""A name inside a longer text, such as an affiliation, an address or a bank descriptor."""

import re
from functools import lru_cache

import polars as pl
from anyascii import anyascii

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict, share_matching
from annotator.pipeline.evidence.organisations import bare_name

HELD_NAME = Level(Degree.CLOSE, "The text holds the whole name “{stated}”.", 2.9, least_share=0.4, rarer=0.15)
ADDRESS_LINE = Level(Degree.CLOSE, "“{stated}” stands between commas, as a line of an address does.", 0.7)

_SHORTEST = 7  # letters


@lru_cache(maxsize=1 << 16)
def _letters(text: str) -> tuple[str, frozenset[int]]:
    """Without spaces, and the places where its words begin and end."""
    words = re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", "").replace("&", " and "))
    return "".join(words), frozenset(len("".join(words[:count])) for count in range(len(words) + 1))


def _compare(written: str, stated: str) -> Verdict | None:
    (text, edges), (name, _) = _letters(written), _letters(bare_name(stated.partition(" (")[0]))
    start, room = text.find(name), len(_letters(bare_name(written))[0])
    is_held = {start, start + len(name)} <= edges and _SHORTEST <= len(name) < room
    return Verdict(HELD_NAME) if is_held else None


def _holds_proper_names(values: pl.Series) -> bool:
    """A term within a longer text is mostly only a broader one."""
    return share_matching(values, r"(?:^| )[a-z]{5}") < 0.3


CONTAINED = Kind(
    _compare,
    WRITTEN.str.to_lowercase().str.contains(STATED.str.head(3).str.to_lowercase(), literal=True)
    & (WRITTEN.str.len_bytes() > STATED.str.replace(r" \(.*| \S+$", "").str.len_bytes() + 2),
    _holds_proper_names,
    is_of_columns=True,
)
ADDRESS_LINES = Kind(
    lambda written, stated: Verdict(ADDRESS_LINE),
    STATED.str.contains(" ", literal=True) & WRITTEN.str.contains(", " + STATED + ",", literal=True),
    _holds_proper_names,
)
