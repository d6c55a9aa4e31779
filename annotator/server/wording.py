"""Messages as the page shows them: without command-line options, and with rows counted as in Excel."""

import re

_OPTION = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")
_ADVICE = re.compile(rf"{_OPTION.pattern}|`annotator")
_ASIDE = re.compile(r" \((?:[^()]*\s)?--[^()]*\)|,? counted from 0,?")
_ROWS = re.compile(r"\brow \d+|\brows \d+ and \d+")


def for_page(message: str) -> str:
    """Advice that names an option is left out, since the page has a control for it beside the message."""
    first, *rest = _ASIDE.sub("", message).split("; ")
    first = _OPTION.sub(lambda option: f"the {option[1].replace('-', ' ')}", first)
    kept = "; ".join([first, *(clause for clause in rest if not _ADVICE.search(clause))])
    return _ROWS.sub(lambda rows: re.sub(r"\d+", lambda number: str(int(number[0]) + 1), rows[0]), kept)
