"""A name inside a longer text, such as an affiliation, an address or a bank descriptor."""

import re

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict

HELD_NAME = Level(Degree.CLOSE, "The text holds the whole name “{stated}”.", 2, least_share=0.4)

_SHORTEST = 6  # letters


def _compare(written: str, stated: str) -> Verdict | None:
    name = re.sub(r" \(.*", "", stated).lower()
    before, found, after = written.lower().partition(name)
    is_whole = found and not before[-1:].isalnum() and not after[:1].isalnum()
    return Verdict(HELD_NAME) if is_whole and (before or after) and len(name) >= _SHORTEST else None


CONTAINED = Kind(
    _compare,
    WRITTEN.str.to_lowercase().str.contains(STATED.str.head(_SHORTEST).str.to_lowercase(), literal=True)
    & WRITTEN.str.contains(" .* "),
)
