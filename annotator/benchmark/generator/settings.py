"""What a generated set should be like. The command line makes an option of each field."""

from dataclasses import dataclass, field, fields
from typing import Any

from annotator.errors import AnnotatorError


def _setting(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


def option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _require(sound: bool, name: str, demand: str) -> None:
    if not sound:
        raise AnnotatorError(f"{option(name)} must be {demand}")


@dataclass(frozen=True)
class Bounds:
    tables: int = _setting(100, "tables to write")
    min_columns: int = _setting(3, "fewest columns in a table")
    max_columns: int = _setting(7, "most columns in a table")
    min_rows: int = _setting(5, "fewest rows in a table as drawn")
    max_rows: int = _setting(200, "most rows in a table")
    min_kept_rows: int = _setting(3, "the filter drops easy rows while more than these remain")
    tables_per_query: int = _setting(5, "most tables with one class and set of properties")
    rows_per_class: int = _setting(2000, "most rows drawn from one class")
    min_fill: float = _setting(0.05, "least share of a class's instances that have a column's property")

    def __post_init__(self) -> None:
        _require(0 <= self.min_fill <= 1, "min_fill", "from 0 to 1")
        _require(self.min_columns >= 2, "min_columns", "at least 2")
        for name in ("tables", "min_rows", "min_kept_rows", "tables_per_query"):
            _require(getattr(self, name) >= 1, name, "at least 1")
        for name, floor in (
            ("max_columns", "min_columns"),
            ("max_rows", "min_rows"),
            ("rows_per_class", "min_rows"),
        ):
            least = getattr(self, floor)
            _require(getattr(self, name) >= least, name, f"at least {option(floor)}, which is {least}")


@dataclass(frozen=True)
class Noise:
    """Each kind's rate among the cells, rows or tables that it can apply to."""

    initials: float = _setting(1.0, "people's first names cut to an initial")
    typos: float = _setting(0.0, "names with a slip of the keyboard")
    aliases: float = _setting(0.0, "names replaced by another of the entity's names")
    qualifiers: float = _setting(0.0, "names without their bracket or their part after a comma")
    genera: float = _setting(0.0, "species with the genus cut to an initial")
    numbers: float = _setting(0.0, "numbers rounded or off by up to 2 in 100")
    dates: float = _setting(0.0, "dates off by a day or two, cut short or spelt otherwise")
    missing: float = _setting(0.0, "cells beside the subject emptied or marked as unknown")
    nil: float = _setting(0.0, "rows about an invented entity")
    merged: float = _setting(0.0, "tables with a column written into the subject's")
    split: float = _setting(0.0, "tables with a column of people, species or dates split in two")
    dropped: float = _setting(0.0, "tables that lose a column")
    headers: float = _setting(0.0, "tables with the header col0, col1 and so on")

    def __post_init__(self) -> None:
        for name, rate in vars(self).items():
            _require(0 <= rate <= 1, name, "from 0 to 1")

    @classmethod
    def at(cls, rate: float, **exceptions: float) -> "Noise":
        """Every kind that is off by default, at one rate."""
        _require(0 <= rate <= 1, "noise", "from 0 to 1")
        return cls(**{kind.name: rate for kind in fields(cls) if not kind.default} | exceptions)


@dataclass(frozen=True)
class GeneratorSettings:
    bounds: Bounds = Bounds()
    noise: Noise = Noise()
    max_f1: float | None = 0.4  # None turns the filter off
    seed: int = 0

    def __post_init__(self) -> None:
        _require(self.seed >= 0, "seed", "at least 0")
        _require(self.max_f1 is None or 0 < self.max_f1 <= 1, "max_f1", "above 0 and at most 1")
