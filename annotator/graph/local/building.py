"""From dump files to the array files of an index."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from annotator.errors import AnnotatorError
from annotator.graph.build import build_arrays, identity_of
from annotator.graph.local.dumps import Dump
from annotator.graph.local.sources import find_dumps
from annotator.graph.vocabulary import combined


@dataclass(frozen=True)
class Settings:
    languages: Sequence[str] = ()


def write_arrays(sources: Sequence[Path], folder: Path, settings: Settings) -> tuple[int, dict[str, str]]:
    """Returns the number of triples, and what the manifest says of the index."""
    dumps = [Dump(path) for path in find_dumps(sources)]
    with closing(_triples(dumps, settings)) as triples:
        arrays, vocabulary = build_arrays(triples, settings.languages, {}, combined())
    count = sum(dump.triples for dump in dumps)
    if not len(arrays["entities.popularity"]):
        cause = "entities" if count else "triples"
        raise AnnotatorError(f"{', '.join(map(str, sources))}: the graph is empty: it has no {cause}")
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return count, {"vocabulary": vocabulary, "identity": identity_of(arrays)}


def _triples(dumps: Sequence[Dump], settings: Settings) -> Generator[pl.DataFrame, None, None]:
    size = sum(dump.path.stat().st_size for dump in dumps)
    with tqdm(
        desc="Reading", total=size, unit="B", unit_scale=True, disable=None, leave=False, delay=1
    ) as bar:
        for dump in dumps:
            yield from dump.read(settings.languages, 2, bar.update)
            if dump.malformed:
                lines = f"{dump.malformed:,} malformed line{'s' * (dump.malformed > 1)}"
                warning = f"{dump.path}: skipped {lines}, the first at line {dump.first_malformed:,}"
                bar.write(f"annotator: {warning}", sys.stderr)
