"""Phrases that a run's messages share."""

from collections.abc import Sequence

_EXAMPLES = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def examples(names: Sequence[str]) -> str:
    others = f" and {len(names) - _EXAMPLES:,} more" if len(names) > _EXAMPLES else ""
    return ", ".join(names[:_EXAMPLES]) + others
