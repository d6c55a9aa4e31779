"""Numbers within names: a decimal point, a sign or a unit is never a typo. Also model numbers."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from annotator.pipeline.evidence.kind import (
    RULES_OUT,
    STATED,
    WRITTEN,
    Degree,
    Kind,
    Level,
    Verdict,
    share_matching,
)
from annotator.text.units import DIMENSIONS, UNITS

SAME_AMOUNTS = Level(Degree.ALIKE, "“{written}” and “{stated}” give the same amounts.")
OTHER_AMOUNT = Level(Degree.DIFFERENT, "“{written}” and “{stated}” give different amounts.", RULES_OUT)
OTHER_SIGN = Level(Degree.DIFFERENT, "“{written}” and “{stated}” have opposite signs.", RULES_OUT)
SAME_MODEL = Level(
    Degree.CLOSE, "“{written}” and “{stated}” have the same model number.", 3, least_share=0.15
)
MODEL_WITHIN = Level(Degree.ALIKE, "The model numbers in “{written}” and “{stated}” begin alike.", 1.5, 0.02)
OTHER_MODEL = Level(Degree.DIFFERENT, "“{written}” and “{stated}” have different model numbers.", -3, 0.15)

_AMOUNT = re.compile(
    r"(?<![\d.,])(?P<number>\d{1,3}(?:,\d{3})+(?![\d,])|\d+/[1-9]\d?(?![\d/])|\d*[.,]?\d+)(?![.,]?\d)"
    r"(?:[ -]?(?P<unit>[^\W\d]+|[%\"]))?"
)
_SIGN = re.compile(r"(\w+)(?:([-+])(?![\w,])|[- ](pos|neg)(?:ative|itive)?\b)")
_MODEL = re.compile(r"(?=[-\w/.]*\d)(?=[-\w/.]*[a-z]|(?:-?\d){6})[a-z0-9][-a-z0-9/.]{3,}[a-z0-9]")
_SHORTEST_MODEL = 5


class _Amount(NamedTuple):
    value: float  # in base units
    dimension: str  # "" without a unit
    text: str
    beside: frozenset[str]  # the words before and after it


@lru_cache(maxsize=1 << 16)
def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("–", "-").replace("⁄", "/")


@lru_cache(maxsize=1 << 16)
def _amounts(text: str) -> tuple[_Amount, ...]:
    amounts = []
    for found in _AMOUNT.finditer(text):
        number, unit = found["number"], found["unit"]
        digits = number.replace(",", "" if re.fullmatch(r"[1-9]\d*(?:,\d{3})+", number) else ".")
        whole, _, parts = digits.partition("/")
        before, after = (
            re.findall(r"[^\W\d]+", text[: found.start()]),
            re.findall(r"[^\W\d]+", text[found.end("number") :]),
        )
        # "2 in 1" is no length, nor the end of "K400W" a power.
        known = unit in DIMENSIONS and not (unit == "in" and " " in found[0])
        known &= not re.search(r"[a-wyz]$", text[: found.start()])
        value = float(f"{float(whole) / float(parts or 1) * (UNITS[unit] if known else 1):.6g}")
        beside = frozenset([*before[-1:], *after[:1]])
        amounts.append(
            _Amount(value, DIMENSIONS[unit] if known else "", found[0] if known else number, beside)
        )
    return tuple(amounts)


def _compare_amounts(written: str, stated: str) -> Verdict | None:
    written = _plain(written)
    own, others = _amounts(written), _amounts(_plain(stated))
    is_one_model = bool(set(_models(written)[0]) & set(_models(stated)[0]))
    spelt = {amount[:2]: amount.text for amount in others}
    extra = [amount for amount in own if amount[:2] not in spelt]
    lacking = [amount for amount in others if all(amount[:2] != each[:2] for each in own)]
    for one in extra:
        for other in lacking:
            # Whole numbers without units are the alignment's to weigh: they may count different things.
            measured = one.dimension or (not (one.text + other.text).isdigit() and one.beside & other.beside)
            if one.dimension == other.dimension and measured and not is_one_model:
                return Verdict(OTHER_AMOUNT)
    restated = written
    for amount in own:
        restated = re.sub(
            rf"(?<![\d.,]){re.escape(amount.text)}(?!\d)", spelt.get(amount[:2], amount.text), restated
        )
    return Verdict(SAME_AMOUNTS, restated) if restated != written else None


def _signs(text: str) -> dict[str, bool]:
    return {word: (mark or spelt) in ("+", "pos") for word, mark, spelt in _SIGN.findall(_plain(text))}


def _compare_signs(written: str, stated: str) -> Verdict | None:
    own, others = _signs(written), _signs(stated)
    return Verdict(OTHER_SIGN) if any(others.get(word, sign) != sign for word, sign in own.items()) else None


@lru_cache(maxsize=1 << 16)
def _models(text: str) -> tuple[tuple[str, ...], str]:
    """The codes of letters and digits in a text, and all its letters and digits."""
    text = _plain(text)
    codes = (code for code in _MODEL.findall(text) if not re.fullmatch(r"[\d.]+-?[a-z]+", code))
    bare = (re.sub(r"\W", "", code) for code in codes)
    return tuple(code for code in bare if len(code) >= _SHORTEST_MODEL), re.sub(r"\W", "", text)


def _compare_models(written: str, stated: str) -> Verdict | None:
    (own, letters), (others, stated_letters) = _models(written), _models(stated)
    if set(own) & set(others):
        return Verdict(SAME_MODEL)
    if any(code in stated_letters for code in own) or any(code in letters for code in others):
        return Verdict(MODEL_WITHIN if own and others else SAME_MODEL)
    return Verdict(OTHER_MODEL) if own and others else None


_DIGIT, _SIGNED = "[0-9０-９¼-¾]", r"[^ ][-+−](?:[ /)]|$)|(?i-u:pos|neg)"
AMOUNTS = Kind(_compare_amounts, WRITTEN.str.contains(_DIGIT) & STATED.str.contains(_DIGIT))
SIGNS = Kind(_compare_signs, WRITTEN.str.contains(_SIGNED) & STATED.str.contains(_SIGNED))
MODEL_NUMBERS = Kind(
    _compare_models,
    WRITTEN.str.contains(_DIGIT) & STATED.str.contains(_DIGIT),
    lambda values: share_matching(values, r"[A-Za-z]{2}-?[0-9]{2}") > 0.2,
)
