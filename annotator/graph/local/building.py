"""From dump files to the array files of an index, with progress and warnings on standard error."""

import re
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from annotator.errors import AnnotatorError
from annotator.graph.indexing import STAGES, Recipe, build
from annotator.graph.indexing.stores import ArrayStore, FolderStore
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.local.dumps import Dump
from annotator.graph.local.master_lists import read_lists
from annotator.graph.local.sources import find_dumps, is_table
from annotator.graph.spec import ListColumns
from annotator.graph.storage import Strings
from annotator.graph.vocabulary import profiles

_PILES_IN_MEMORY = 64  # a dozen fill at once, and sorting one takes several times its size
_THREAD_MEMORY = 400 << 20
_BAR: dict[str, Any] = {"disable": None, "leave": False, "delay": 1}


@dataclass(frozen=True)
class BuildOptions:
    languages: Sequence[str] = ()
    skipped_classes: Sequence[str] = ()  # IRIs, or names in DBpedia's or Wikidata's namespace
    columns: ListColumns = field(default_factory=ListColumns)
    memory: int = 2 << 30  # bytes

    @property
    def threads(self) -> int:
        return max(min(pl.thread_pool_size(), self.memory // _THREAD_MEMORY), 1)


def write_arrays(sources: Sequence[Path], folder: Path, settings: BuildOptions) -> tuple[int, dict[str, Any]]:
    """Returns the number of triples, and what the manifest says of the index."""
    paths = find_dumps(sources)
    dumps = [Dump(path) for path in paths if not is_table(path)]
    lists = read_lists(list(filter(is_table, paths)), settings.columns)
    listed = [frame for each in lists for frame in each.triples()]
    skipped = {name: _class_iris(name) for name in settings.skipped_classes}
    recipe = Recipe(settings.languages, [iri for iris in skipped.values() for iri in iris])
    out = FolderStore(folder)
    with (
        TemporaryDirectory(dir=folder) as spill,
        closing(_triples(dumps, settings)) as triples,
        closing(_stages()) as stages,
    ):
        room = settings.memory // _PILES_IN_MEMORY
        space = Workspace(out, FolderStore(Path(spill)), Path(spill), room, settings.threads)
        profile = build(chain(listed, triples), recipe, space, lambda _: next(stages))
    count = sum(dump.triples for dump in dumps) + sum(map(len, listed))
    if not out.length("entities.popularity"):
        cause = "entities" if count else "triples"
        raise AnnotatorError(f"{', '.join(map(str, sources))}: the graph is empty: it has no {cause}")
    _warn_of_absent(skipped, out)
    return count, {
        "vocabulary": profile,
        "identity": out.identity(),
        "notes": [each.summary for each in lists],
    }


def _class_iris(name: str) -> list[str]:
    if not (short := re.fullmatch(r"(?:wd:|dbo:)?(\w+)", name)):
        return [name.strip("<>")]
    return [profile.class_namespace + short[1] for profile in profiles().values()]


def _warn_of_absent(skipped: dict[str, list[str]], out: ArrayStore) -> None:
    classes = Strings(out.read("classes.iri.data"), out.read("classes.iri.offsets"))
    for name, iris in skipped.items():
        if not classes.take(np.arange(len(classes))).is_in(iris).any():
            _warn(f"the graph has no class {name}, so nothing was skipped for it")


def _triples(dumps: Sequence[Dump], settings: BuildOptions) -> Generator[pl.DataFrame, None, None]:
    size = sum(dump.path.stat().st_size for dump in dumps)
    with tqdm(desc="Reading", total=size, unit="B", unit_scale=True, **_BAR) as bar:
        for dump in dumps:
            yield from dump.read(settings.languages, settings.threads, bar.update)
            if dump.malformed:
                lines = f"{dump.malformed:,} malformed line{'s' * (dump.malformed > 1)}"
                _warn(f"{dump.path}: skipped {lines}, the first at line {dump.first_malformed:,}")


def _stages() -> Generator[None, None, None]:
    with tqdm(STAGES, bar_format="{desc} {bar} {n}/{total} [{elapsed}]", mininterval=0, **_BAR) as bar:
        for stage in bar:
            bar.set_description_str(f"Indexing {stage}", refresh=bar.format_dict["elapsed"] > 1)
            yield


def _warn(message: str) -> None:
    tqdm.write(f"annotator: {message}", sys.stderr)
