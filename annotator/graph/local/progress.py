"""How far a build has come, and its warnings, on standard error."""

import sys
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl
from tqdm import tqdm

from annotator.graph.indexing import STAGES

if TYPE_CHECKING:
    from annotator.graph.local.dumps import Dump

_BAR: dict[str, Any] = {"disable": None, "leave": False, "delay": 1}


def reading(
    dumps: Sequence["Dump"], languages: Sequence[str], threads: int
) -> Generator[pl.DataFrame, None, None]:
    size = sum(dump.file.size for dump in dumps)
    with tqdm(desc="Reading", total=size, unit="B", unit_scale=True, **_BAR) as bar:
        for dump in dumps:
            yield from dump.read(languages, threads, bar.update)
            if dump.malformed:
                lines = f"{dump.malformed:,} malformed line{'s' * (dump.malformed > 1)}"
                warn(f"{dump.file}: skipped {lines}, the first at line {dump.first_malformed:,}")


def stages() -> Generator[None, None, None]:
    """Each step begins the next stage."""
    with tqdm(STAGES, bar_format="{desc} {bar} {n}/{total} [{elapsed}]", mininterval=0, **_BAR) as bar:
        for stage in bar:
            bar.set_description_str(f"Indexing {stage}", refresh=bar.format_dict["elapsed"] > 1)
            yield


def warn(message: str) -> None:
    tqdm.write(f"annotator: {message}", sys.stderr)
