"""From files to the arrays of an index, with progress and warnings on standard error."""

import re
import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from annotator.errors import AnnotatorError
from annotator.graph.index import Index, ValueKind
from annotator.graph.indexing import STAGES, Recipe, build
from annotator.graph.indexing.stores import FolderStore
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.local.dumps import Dump
from annotator.graph.local.master_lists import MasterList, read_list
from annotator.graph.local.sources import find_dumps, is_table
from annotator.graph.spec import BuildOptions
from annotator.graph.vocabulary import profiles

_SPILL_FILES_IN_MEMORY = 64  # a dozen fill at once, and sorting one takes several times its size
_THREAD_MEMORY = 400 << 20
_FEW_NAMED = 0.05  # of the entities
_BAR: dict[str, Any] = {"disable": None, "leave": False, "delay": 1}


@dataclass(frozen=True)
class Built:
    index: Index
    triples: int


def write_arrays(
    sources: Sequence[Path], folder: Path, options: BuildOptions, base: Index | None = None
) -> Built:
    """Index dumps, or one master list. With a `base`, they are to add to that, and may name nothing."""
    if is_table(sources[0]):
        return _write_list(read_list(sources[0], options, base), folder, options)
    dumps = [Dump(file.path, file.member) for file in find_dumps(sources)]
    with closing(_triples(dumps, options)) as triples:
        index, named = _write(triples, folder, options, options.label_predicates)
    count, location = sum(dump.triples for dump in dumps), ", ".join(map(str, sources))
    if not len(index) and not (base and count):
        raise AnnotatorError(
            f"{location}: the graph is empty: it has no {'entities' if count else 'triples'}"
        )
    _warn_of_absent(options.skipped_classes, index)
    unnamed = named < _FEW_NAMED * len(index) and not base
    return Built(index.noting(_lack_of_names(location, named, index)) if unnamed else index, count)


def _write_list(listed: MasterList, folder: Path, options: BuildOptions) -> Built:
    triples = listed.triples()
    index, _ = _write([triples], folder, options, ())
    return Built(index.noting(listed.summary), len(triples))


def _write(
    triples: Iterable[pl.DataFrame], folder: Path, options: BuildOptions, labels: Sequence[str]
) -> tuple[Index, int]:
    """The index, and how many of its entities the graph gives a name."""
    skipped = [iri for name in options.skipped_classes for iri in _class_iris(name)]
    out, room = FolderStore(folder), options.memory // _SPILL_FILES_IN_MEMORY
    with TemporaryDirectory(dir=folder) as spill, closing(_stages()) as stages:
        space = Workspace(out, FolderStore(Path(spill)), Path(spill), room, _threads(options))
        recipe = Recipe(options.languages, skipped, label_predicates=labels)
        profile, named = build(triples, recipe, space, lambda _: next(stages))
    return Index.from_arrays(out.read_all(), profile, out.identity()), named


def _threads(options: BuildOptions) -> int:
    return max(min(pl.thread_pool_size(), options.memory // _THREAD_MEMORY), 1)


def _lack_of_names(location: str, named: int, index: Index) -> str:
    properties = index.properties
    texts = np.flatnonzero((properties.kind == ValueKind.TEXT) & (properties.facts > 0))
    commonest = properties.iri.take(texts[np.argsort(-properties.subjects[texts], kind="stable")[:3]])
    found = f"names for only {named:,} of its {len(index):,} entities" if named else "no names"
    hint = f", such as {' or '.join(commonest)}" if len(commonest) else ""
    return f"{location}: found {found}, so the ends of IRIs stand in; name their predicate with --label{hint}"


def _class_iris(name: str) -> list[str]:
    if not (short := re.fullmatch(r"(?:wd:|dbo:)?(\w+)", name)):
        return [name.strip("<>")]
    return [profile.class_namespace + short[1] for profile in profiles().values()]


def _warn_of_absent(skipped: Sequence[str], index: Index) -> None:
    for name in skipped:
        if not index.classes.iri.all().is_in(_class_iris(name)).any():
            _warn(f"the graph has no class {name}, so nothing was skipped for it")


def _triples(dumps: Sequence[Dump], options: BuildOptions) -> Generator[pl.DataFrame, None, None]:
    size = sum(dump.file.size for dump in dumps)
    with tqdm(desc="Reading", total=size, unit="B", unit_scale=True, **_BAR) as bar:
        for dump in dumps:
            yield from dump.read(options.languages, _threads(options), bar.update)
            if dump.malformed:
                lines = f"{dump.malformed:,} malformed line{'s' * (dump.malformed > 1)}"
                _warn(f"{dump.file}: skipped {lines}, the first at line {dump.first_malformed:,}")


def _stages() -> Generator[None, None, None]:
    with tqdm(STAGES, bar_format="{desc} {bar} {n}/{total} [{elapsed}]", mininterval=0, **_BAR) as bar:
        for stage in bar:
            bar.set_description_str(f"Indexing {stage}", refresh=bar.format_dict["elapsed"] > 1)
            yield


def _warn(message: str) -> None:
    tqdm.write(f"annotator: {message}", sys.stderr)
