"""What a kind of value is, and the levels at which two values can agree."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints

WRITTEN, STATED = pl.col("written"), pl.col("stated")  # in the table, and in the reference


class Degree(IntEnum):
    """How well two values agree. What each degree is worth in a column is learnt from its table."""

    DIFFERENT = 0
    FAINT = 1
    PARTLY = 2
    ALIKE = 3
    CLOSE = 4
    SLIP = 5
    EQUIVALENT = 6
    SAME = 7


LEVELS: list["Level"] = []


@dataclass(frozen=True)
class Level:
    """An outcome of a comparison. Its sentence may quote the {written} and the {stated} value."""

    degree: Degree
    sentence: str
    odds: float = 0  # between names: the logarithm of the odds that it adds, until the table shows better
    least_share: float = 0  # between names: it counts only if so many of the column's texts reach it
    rarer: float = 0  # what the odds gain as a shorter reference makes a coincidence rarer
    number: int = field(default_factory=lambda: len(LEVELS))

    def __post_init__(self) -> None:
        LEVELS.append(self)


RULES_OUT = -7.0  # the odds of a difference that no slip explains


class Verdict(NamedTuple):
    level: Level
    restated: str | None = None  # the written value in the stated one's words, as far as they mean the same


@dataclass(frozen=True, eq=False)
class Kind:
    """Values that mean more than their letters. Where `compare` has no verdict, they are compared as text."""

    compare: Callable[[str, str], Verdict | None]
    applies: pl.Expr  # to a pair of `WRITTEN` and `STATED`; it spares most pairs the comparison
    holds: Callable[[pl.Series], bool] = lambda values: True  # given a sample of a reference's values
    spellings: Callable[[str], Iterable[str]] | None = None  # under which else to look a text up
    is_of_columns: bool = False  # its verdicts count only where much of a column gets them


def share_matching(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / max(len(values), 1)


class Verdicts(NamedTuple):
    pair: Ints
    level: Ints
    restated: pl.Series  # null where the verdict restates nothing


def judge(
    kinds: Sequence[Kind], written: pl.Series, stated: pl.Series, only: Mapping[Kind, Bools] | None = None
) -> Verdicts:
    """The kinds' verdicts on pairs of texts, kind by kind. Each sees a text as those before restated it.

    A kind may be given `only` some of the pairs.
    """
    pairs = pl.DataFrame({"written": written, "stated": stated}).with_row_index().filter(WRITTEN != STATED)
    current: dict[int, str] = {}
    found: list[tuple[int, int, str | None]] = []
    for kind in kinds if pairs.height else ():
        chosen = pairs.filter(only[kind][pairs["index"].to_numpy()]) if only and kind in only else pairs
        for pair, one, other in chosen.filter(kind.applies).rows() if chosen.height else ():
            if verdict := kind.compare(current.get(pair, one), other):
                found.append((pair, verdict.level.number, verdict.restated))
                if verdict.restated:
                    current[pair] = verdict.restated
    pair, level = np.array([each[:2] for each in found], np.int64).reshape(-1, 2).T
    return Verdicts(pair, level, pl.Series([each[2] for each in found], dtype=pl.String))
