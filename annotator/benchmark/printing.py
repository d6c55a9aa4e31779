"""Scores as text tables."""

from collections.abc import Mapping, Sequence
from typing import Any

_HEADINGS = {
    "f1": "F1",
    "ah": "AH",
    "ap": "AP",
    "ah_share": "of highest AH",
    "interval": "95% interval",
    "behind": "behind the leader",
}
_BREAKDOWNS = {"by_noise": "noise", "errors": "error"}


def describe(board: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    """A table for each task of a leaderboard, followed by each entry's breakdowns."""
    blocks = []
    for task, entries in board.items():
        hidden = {"submission", *_BREAKDOWNS, *(["behind"] if len(entries) == 1 else [])}
        rows = [
            (entry["submission"], {k: v for k, v in entry.items() if k not in hidden}) for entry in entries
        ]
        blocks.append(_table(task.upper(), rows))
        blocks += [
            _table(f"{entry['submission']}, by {noun}", list(entry[key].items()))
            for key, noun in _BREAKDOWNS.items()
            for entry in entries
            if entry.get(key)
        ]
    return "\n\n".join(blocks)


def _table(title: str, rows: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    lines = [[title, *(_HEADINGS.get(key, key) for key in rows[0][1])]]
    lines += [[name, *map(_figure, values.values())] for name, values in rows]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in lines)


def _figure(value: int | float | list[float]) -> str:
    if isinstance(value, list):
        return " to ".join(map(_figure, value))
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
