"""Fingerprints of cells. They show no value, and stay the same when a spreadsheet writes it another way."""

import re
from hashlib import blake2s

from annotator.text.dates import ENGLISH_MONTHS

_MONTHS = {name[:3]: number for number, name in enumerate(ENGLISH_MONTHS, 1)}
_DIGIT = re.compile(r"[0-9]")
_NUMBER = re.compile(r"([-−(]?)\+?[$€£¥]? ?(-?)([0-9][0-9.,'’ ]*|[.,][0-9]+)(?: ?[$€£¥])?\)? ?(%?)")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:(?:,[0-9]{2,3})*,[0-9]{3}|(?:\.[0-9]{3}){2,})")
_PART = r"([0-9]{1,4}|[a-z]{3,9})"
_DATE = re.compile(
    rf"{_PART}[-/., ]{{1,2}}{_PART}[-/., ]{{1,2}}([0-9]{{1,4}})"
    r"(?:[ t,]+([0-9]{1,2}):([0-9]{2})(?::[0-9.]+)? ?([ap]m)?)?"
)
_TRUTHS = {"true", "false"}


def fingerprint(text: str) -> str:
    """Of a tidied text. That of an empty cell is empty."""
    if not text:
        return ""
    if _DIGIT.search(text):
        text = as_date(text) or as_number(text) or text
    elif text.lower() in _TRUTHS:
        text = text.lower()
    return blake2s(text.encode(errors="replace"), digest_size=4).hexdigest()


def as_number(text: str) -> str | None:
    """2980 for 2980.00, 2,980 and 2.980,0 €."""
    if not (parts := _NUMBER.fullmatch(text)):
        return None
    digits = re.sub("['’ ]", "", parts[3])
    mark = -1 if _GROUPED.fullmatch(digits) else max(digits.rfind("."), digits.rfind(","))
    whole, decimals = (digits, "") if mark < 0 else (digits[:mark], digits[mark + 1 :])
    whole = whole.replace(",", "").replace(".", "").lstrip("0")
    return f"{'-' * bool(parts[1] or parts[2])}{whole}.{decimals.rstrip('0')}{parts[4]}"


def as_date(text: str) -> str | None:
    """Without what spreadsheets change or drop: the order of day and month, the century, and seconds."""
    if not (parts := _DATE.fullmatch(text.lower())):
        return None
    *written, hour, minute, half = parts.groups()
    first, second, third = (int(each) if each.isdigit() else _MONTHS.get(each[:3], 0) for each in written)
    year, *others = (first, second, third) if first > 31 else (third, first, second)
    low, high = sorted(others)
    if not (1 <= low <= 12 and high <= 31) or len(written[0 if first > 31 else 2]) not in (2, 4):
        return None
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    return f"{year % 100}-{low}-{high} {hours}:{int(minute or 0)}"
