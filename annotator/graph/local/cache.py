"""The files that a user names as a graph, indexed on first use and again when they change."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from annotator import __version__
from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.local.folder import FORMAT, build_overlay, fitted, is_index, open_index, write_index
from annotator.graph.local.sources import find_dumps, is_table
from annotator.graph.spec import BuildOptions
from annotator.tables.reading import Reading

_REVISION = 6  # rises when the same files would give other arrays
_QUICKLY_INDEXED = 20 << 20  # bytes
_QUICKLY_READ = 64 << 20


def open_local(paths: Sequence[Path], cache: Path, options: BuildOptions | None = None) -> Index:
    """The first graph, with what each later one adds to it."""
    together = _read_together(paths)
    options = fitted(options or BuildOptions(), paths)
    if is_index(paths[0]):
        index = open_index(paths[0])
    else:
        build = partial(write_index, together, options=options)
        index = _cached(_versions(cache, together, options), together, None, build)
    for at in range(len(together), len(paths)):
        build = partial(build_overlay, index, paths[at], options=options)
        index = _cached(_versions(cache, paths[: at + 1], options), [paths[at]], index, build)
    return index


def _read_together(paths: Sequence[Path]) -> Sequence[Path]:
    """RDF files complete each other best in one index, but a small one is laid over a large one."""
    dumps = list(takewhile(lambda path: not is_index(path) and not is_table(path), paths))
    if len(dumps) < 2:
        return paths[:1]
    first, rest = (sum(dump.size for dump in find_dumps(part)) for part in (dumps[:1], dumps[1:]))
    return dumps if first < max(_QUICKLY_INDEXED, 100 * rest) else paths[:1]


def _versions(cache: Path, paths: Sequence[Path], options: BuildOptions) -> Path:
    """The folder for the newest index of these files."""
    heeded = options if any(map(is_table, paths)) else replace(options, reading=Reading())
    return cache / "indexes" / _digest([str(path.resolve()) for path in paths], asdict(heeded))


def _cached(versions: Path, paths: Sequence[Path], base: Index | None, build: Callable[[Path], int]) -> Index:
    files = [file for path in paths for file in _files(path)]
    is_small = sum(file.stat().st_size for file in files) <= _QUICKLY_READ
    state = [(str(file.resolve()), _version(file, is_small)) for file in files]
    current = versions / _digest(
        __version__, FORMAT, _REVISION, state, base and (base.identity, base.notes, base.integer_ids)
    )
    with suppress(AnnotatorError):
        return open_index(current, base)

    from filelock import FileLock

    versions.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(versions.with_suffix(".lock")):
        with suppress(AnnotatorError):
            return open_index(current, base)  # another process has built it meanwhile
        shutil.rmtree(versions, ignore_errors=True)
        build(current)
        return open_index(current, base)


def _version(file: Path, by_content: bool) -> object:
    """Copies and archives keep a file's time of modification, but cannot keep that of its last change."""
    if by_content:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    status = file.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _files(path: Path) -> list[Path]:
    if is_index(path):
        return sorted(path.glob("*.npy"))
    return [path] if is_table(path) else [dump.path for dump in find_dumps([path])]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
