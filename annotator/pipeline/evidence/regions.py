"""ISO 3166 codes for countries and their parts: TX for Texas, DEU for Germany."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from anyascii import anyascii

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict

CODE = "^[A-Z]{2,3}$"
SAME_REGION = Level(Degree.EQUIVALENT, "“{written}” and “{stated}” stand for the same region.")

_LEAST_SHARE = 0.75  # of a column's codes are in one list
_TELLING_CODES = 6  # with fewer, many lists have them all


@cache
def _meanings() -> dict[str, dict[str, str]]:
    """For each code, its name in each list that has it: that of countries, or one country's subdivisions."""
    import pycountry

    meanings: dict[str, dict[str, str]] = {}
    for country in pycountry.countries:
        for code in (country.alpha_2, country.alpha_3):
            meanings[code] = {"": getattr(country, "common_name", country.name).partition(",")[0]}
    for region in pycountry.subdivisions:
        country_code, _, code = region.code.partition("-")
        meanings.setdefault(code, {})[country_code] = region.name
    return meanings


def spelt_out(codes: Sequence[str]) -> list[list[str]]:
    """For each of a column's distinct codes, its names in the lists that have most of them."""
    meanings = [_meanings().get(code, {}) for code in codes]
    counts = Counter(listed for each in meanings for listed in each)
    least = max(_LEAST_SHARE * len(codes), *counts.values(), 1)
    fitting = [listed for listed, count in counts.items() if count >= least]
    if len(fitting) > _TELLING_CODES:
        fitting = []
    return [[each[listed] for listed in fitting if listed in each] for each in meanings]


@lru_cache(maxsize=1 << 16)
def _names(text: str) -> set[str]:
    return {anyascii(name).lower() for name in (text, *_meanings().get(text, {}).values())}


def _compare(written: str, stated: str) -> Verdict | None:
    return Verdict(SAME_REGION) if _names(written) & _names(stated) else None


REGIONS = Kind(
    _compare,
    (WRITTEN.str.contains(CODE) | STATED.str.contains(CODE))
    & (WRITTEN.str.len_bytes() != STATED.str.len_bytes())
    & ~(WRITTEN + STATED).str.contains("[0-9]"),
)
