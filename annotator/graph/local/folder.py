"""An index on disk: one NumPy file for each array, mapped into memory, and `index.json`."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from annotator import __version__
from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.graph.index import Index
from annotator.graph.local.migration import from_format_1
from annotator.graph.local.sources import find_dumps

FORMAT = 2
MANIFEST = "index.json"

_REVISION = 1  # rises when the same files would give other arrays, which makes cached indexes stale
_LANDMARK = "entities.iri.offsets.npy"
_OWN_FILE = re.compile(rf"{re.escape(MANIFEST)}|[a-z_]+(\.[a-z_]+)+\.npy")


def is_index(folder: Path) -> bool:
    """Whether a folder is an index, sound or not. Others' folders may have an `index.json` too."""
    with suppress(OSError, ValueError, AttributeError):
        if {"format", "vocabulary", "identity"} <= json.loads((folder / MANIFEST).read_bytes()).keys():
            return True
    return (folder / _LANDMARK).is_file()


def open_index(folder: Path) -> Index:
    if not is_index(folder):
        raise AnnotatorError(f"{folder}: {'not an index' if folder.exists() else 'no such file or folder'}")
    part = folder / MANIFEST
    try:
        manifest = json.loads(part.read_bytes())
        refuse_newer(folder, manifest["format"], FORMAT)
        vocabulary, identity = manifest["vocabulary"], manifest["identity"]
        arrays = {}
        for part in folder.glob("[!.]*.npy"):
            arrays[part.stem] = np.asarray(np.load(part, mmap_mode="r"))  # refuses a file that is cut short
    except FileNotFoundError as error:
        raise _damaged(folder, f"{part.name} is missing") from error
    except (ValueError, KeyError, TypeError, EOFError) as error:
        raise _damaged(folder, f"{part.name} is cut short or corrupt") from error
    try:
        upgraded = from_format_1(arrays) if manifest["format"] == 1 else arrays
        return Index.from_arrays(upgraded, vocabulary, identity, manifest.get("notes", ()))
    except KeyError as error:
        raise _damaged(folder, f"{error.args[0]}.npy is missing") from error


def _damaged(folder: Path, cause: str) -> AnnotatorError:
    return AnnotatorError(f"{folder}: damaged index: {cause}; build it again with `annotator index`")


def open_local(path: Path, cache: Path, languages: Sequence[str] = ()) -> Index:
    """Open an index folder, or an RDF file or folder of them, which is indexed in `cache` on first use."""
    if is_index(path):
        return open_index(path)
    dumps = find_dumps([path])
    state = [(str(dump.resolve()), dump.stat().st_size, dump.stat().st_mtime_ns) for dump in dumps]
    versions = cache / "indexes" / _digest(str(path.resolve()), list(languages))
    current = versions / _digest(__version__, FORMAT, _REVISION, state)
    with suppress(AnnotatorError):
        return open_index(current)

    from filelock import FileLock

    versions.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(versions.with_suffix(".lock")):
        with suppress(AnnotatorError):
            return open_index(current)  # another process has built it meanwhile
        shutil.rmtree(versions, ignore_errors=True)
        build_index([path], current, languages=languages)
        return open_index(current)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def build_index(sources: Sequence[Path], out: Path, **settings: Any) -> int:
    """Index these files and folders, and return the number of triples. See `building.BuildOptions`."""
    from annotator.graph.local.building import BuildOptions, write_arrays

    _refuse_to_overwrite(out)
    with _replacing(out) as scratch:
        triples, facts = write_arrays(sources, scratch, BuildOptions(**settings))
        (scratch / MANIFEST).write_text(json.dumps({"format": FORMAT, **facts}))
    return triples


def _refuse_to_overwrite(out: Path) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not is_index(out):
        raise AnnotatorError(f"{out}: exists and is not an index; choose another --out")
    for path in out.iterdir():
        if not (path.is_file() and _OWN_FILE.fullmatch(path.name)):
            raise AnnotatorError(f"{out}: holds {path.name}, which is no part of an index; move it first")


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A new folder that takes the place of `out` if the block succeeds. The old one goes only after that."""
    out = out.resolve()
    old = out.with_name(f".{uuid.uuid4().hex}.old")
    try:
        with whole(out) as scratch:
            scratch.mkdir()
            yield scratch
            _refuse_to_overwrite(out)  # again, since hours may have passed
            if out.exists():
                out.rename(old)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
        shutil.rmtree(old, ignore_errors=True)
