"""From files to the arrays of an index."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.graph.index import Index, ValueKind
from annotator.graph.indexing import Findings, IndexRecipe, build
from annotator.graph.indexing.stores import ArrayStore, FolderStore
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.local import progress
from annotator.graph.local.sources import find_dumps, is_table
from annotator.graph.spec import BuildOptions
from annotator.graph.vocabulary import profiles

_SPILL_FILES_IN_MEMORY = 64  # a dozen fill at once, and sorting one takes several times its size
_THREAD_MEMORY = 400 << 20
_MOST_GROWTH = 1000  # the bytes that a build may hold for each byte of a compressed file
_TRIPLE_BYTES = 500  # and for each triple
_FEW_NAMED = 0.05  # of the entities


@dataclass(frozen=True)
class Built:
    index: Index
    triples: int


def write_arrays(
    sources: Sequence[Path], folder: Path, options: BuildOptions, base: Index | None = None
) -> Built:
    """Index dumps, or one master list. With a `base`, they are to add to that, and may name nothing."""
    if is_table(sources[0]):
        return _write_list(sources[0], folder, options, base)
    return _write_dumps(sources, folder, options, base)


def write_triples(
    triples: Iterable[pl.DataFrame], count: int, folder: Path, options: BuildOptions, **recipe: Any
) -> Index:
    return _write(triples, count * _TRIPLE_BYTES, folder, options, (), **recipe)[0]


def _write_list(path: Path, folder: Path, options: BuildOptions, base: Index | None) -> Built:
    from annotator.graph.local.list_reading import read_list

    listed = read_list(path, options, base)
    pieces = listed.triples()
    count = sum(map(len, pieces))
    # Each piece is let go once it is read.
    index = write_triples((pieces.pop() for _ in range(len(pieces))), count, folder, options)
    return Built(replace(index, integer_ids=listed.integer_ids).noting(listed.summary), count)


def _write_dumps(sources: Sequence[Path], folder: Path, options: BuildOptions, base: Index | None) -> Built:
    from annotator.graph.local.dumps import Dump

    dumps = [Dump(file.path, file.member) for file in find_dumps(sources)]
    need = _MOST_GROWTH * sum(dump.file.size for dump in dumps)
    with closing(progress.reading(dumps, options.languages, _threads(options))) as triples:
        index, found = _write(triples, need, folder, options, options.label_predicates)
    count, location = sum(dump.triples for dump in dumps), ", ".join(map(str, sources))
    is_vocabulary = len(index.classes.iri) > 0 or len(index.properties.iri) > 1
    if not len(index) and not is_vocabulary and not (base and count):
        raise AnnotatorError(
            f"{location}: the graph is empty: it has no {'entities' if count else 'triples'}"
        )
    for name in options.skipped_classes:
        if not index.classes.iri.all().is_in(class_iris(name)).any():
            progress.warn(f"the graph has no class {name}, so nothing was skipped for it")
    if options.label_predicates and not found.has_chosen_labels and not base:
        raise AnnotatorError(
            f"{location}: has no predicate {' or '.join(options.label_predicates)} for --label"
        )
    unnamed = found.named < _FEW_NAMED * len(index) and not base
    return Built(index.noting(_lack_of_names(location, found.named, index)) if unnamed else index, count)


def _write(
    triples: Iterable[pl.DataFrame],
    need: int,
    folder: Path,
    options: BuildOptions,
    labels: Sequence[str],
    **more: Any,
) -> tuple[Index, Findings]:
    """A build that may `need` more bytes than it is allowed works on disk."""
    skipped = [iri for name in options.skipped_classes for iri in class_iris(name)]
    recipe = IndexRecipe(options.languages, skipped, label_predicates=labels, **more)
    fits, room = need <= options.memory, options.memory // _SPILL_FILES_IN_MEMORY
    with TemporaryDirectory(dir=folder) as spill, closing(progress.stages()) as stages:
        out, scratch = (
            (ArrayStore(), ArrayStore()) if fits else (FolderStore(folder), FolderStore(Path(spill)))
        )
        space = Workspace(out, scratch, None if fits else Path(spill), room, _threads(options))
        found = build(triples, recipe, space, lambda _: next(stages))
    arrays = out.read_all()
    for name, array in arrays.items() if fits else ():
        np.save(folder / f"{name}.npy", array)
    return Index.from_arrays(arrays, found.profile, out.identity()), found


def _threads(options: BuildOptions) -> int:
    return max(min(pl.thread_pool_size(), options.memory // _THREAD_MEMORY), 1)


def _lack_of_names(location: str, named: int, index: Index) -> str:
    properties = index.properties
    texts = np.flatnonzero((properties.kind == ValueKind.TEXT) & (properties.facts > 0))
    commonest = properties.iri.take(texts[np.argsort(-properties.subjects[texts], kind="stable")[:3]])
    found = f"names for only {named:,} of its {len(index):,} entities" if named else "no names"
    hint = f", such as {' or '.join(commonest)}" if len(commonest) else ""
    return f"{location}: found {found}, so the ends of IRIs stand in; name their predicate with --label{hint}"


def class_iris(name: str) -> list[str]:
    if not (short := re.fullmatch(r"(?:wd:|dbo:)?(\w+)", name)):
        return [name.strip("<>")]
    return [profile.class_namespace + short[1] for profile in profiles().values()]
