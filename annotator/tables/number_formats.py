"""A sheet's values as text: as the sheet shows them, but never rounded, and with dates in ISO order."""

import datetime
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

_DECORATION = re.compile(r"\[[^\]]*\]|[_*].")  # colours, conditions and padding
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|(.)', re.DOTALL)


def as_text(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return f"{value:.15g}"  # a spreadsheet keeps fifteen digits
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int() | datetime.date() | datetime.time():
            return str(value)
    return str(value.value)  # an error, such as #DIV/0!


@lru_cache(1000)
def formatter(code: str) -> Callable[[Any], str] | None:
    """For a number format that changes what a value says: a percentage, a year, or a code such as 00000."""
    section = _DECORATION.sub("", code.partition(";")[0])
    tokens = [(found[3] or "", found[found.lastindex or 0]) for found in _TOKEN.finditer(section)]
    symbols = "".join(symbol for symbol, _ in tokens)
    if "%" in symbols:
        return _percentage
    if symbols.lower() == "yyyy":
        return lambda value: str(value.year) if isinstance(value, datetime.date) else as_text(value)
    if symbols.count("0") > 1 and re.fullmatch(r"[-0#() +/]*", symbols):
        return lambda value: _code(value, tokens)
    return None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _percentage(value: Any) -> str:
    return f"{Decimal(as_text(value)).scaleb(2):f}%" if _is_number(value) else as_text(value)


def _code(value: Any, tokens: list[tuple[str, str]]) -> str:
    if not _is_number(value) or value < 0 or value % 1:
        return as_text(value)
    digits, shown = list(str(int(value))), []
    first = next(at for at, (symbol, _) in enumerate(tokens) if symbol in ("0", "#"))
    for at, (symbol, text) in reversed(list(enumerate(tokens))):
        if symbol not in ("0", "#"):
            shown.append(text)
        elif digits:
            shown.append("".join(digits) if at == first else digits.pop())
        else:
            shown.append(symbol.strip("#"))
    return "".join(reversed(shown))
