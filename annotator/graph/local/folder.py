"""An index on disk: one NumPy file for each array, mapped into memory, and `index.json`."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError

import numpy as np

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.graph.index import Index
from annotator.graph.local.checksums import checksums, first_damaged, first_misfit
from annotator.graph.local.migration import from_format_1
from annotator.graph.local.sources import is_table
from annotator.graph.spec import BuildOptions, ListColumns
from annotator.graph.storage import Arrays

FORMAT = 2
MANIFEST = "index.json"

_LANDMARK = "entities.iri.offsets.npy"
_OWN_FILE = re.compile(rf"{re.escape(MANIFEST)}|[a-z_]+(\.[a-z_]+)+\.npy")


def is_index(folder: Path) -> bool:
    """Whether a folder is an index, sound or not. Others' folders may have an `index.json` too."""
    with suppress(OSError, ValueError, AttributeError):
        if {"format", "vocabulary", "identity"} <= json.loads((folder / MANIFEST).read_bytes()).keys():
            return True
    return (folder / _LANDMARK).is_file()


def open_index(folder: Path, base: Index | None = None) -> Index:
    """With a `base`, the folder holds only the arrays that differ from that index's."""
    if not is_index(folder):
        raise AnnotatorError(f"{folder}: {'not an index' if folder.exists() else 'no such file or folder'}")
    part = folder / MANIFEST
    try:
        manifest = json.loads(part.read_bytes())
        refuse_newer(folder, manifest["format"], FORMAT)
        about = manifest["vocabulary"], manifest["identity"], manifest.get("notes", ())
        integer_ids = manifest.get("integer_ids", False)
        expected, arrays = manifest.get("checksums", {}), {}
        for part in [folder / f"{name}.npy" for name in expected] or folder.glob("[!.]*.npy"):
            arrays[part.stem] = np.asarray(np.load(part, mmap_mode="r"))  # refuses a file that is cut short
    except FileNotFoundError as error:
        raise _damaged(folder, f"{part.name} is missing") from error
    except (ValueError, KeyError, TypeError, EOFError, SyntaxError, TokenError) as error:
        raise _damaged(folder, f"{part.name} is cut short or corrupt") from error
    if name := first_damaged(arrays, expected, folder / MANIFEST) if expected else first_misfit(arrays):
        raise _damaged(folder, f"{name}.npy is not as it was written")
    try:
        upgraded = from_format_1(arrays) if manifest["format"] == 1 else arrays
        return Index.from_arrays({**(base.arrays() if base else {}), **upgraded}, *about, integer_ids)
    except KeyError as error:
        raise _damaged(folder, f"{error.args[0]}.npy is missing") from error


def _damaged(folder: Path, cause: str) -> AnnotatorError:
    return AnnotatorError(f"{folder}: damaged index: {cause}; build it again with `annotator index`")


def fitted(options: BuildOptions, sources: Sequence[Path]) -> BuildOptions:
    """Refuses options that none of the sources would heed."""
    lists, indexes = (sum(map(test, sources)) for test in (is_table, is_index))
    if options.columns != ListColumns() and not lists:
        raise AnnotatorError(
            f"{sources[0]}: --id, --name and --alias are for a master list; RDF takes --label"
        )
    if options.label_predicates and lists + indexes == len(sources):
        raise AnnotatorError(f"{sources[0]}: --label is for RDF files; a master list takes --name")
    return replace(options, several_lists=lists > 1)


def build_index(sources: Sequence[Path], out: Path, options: BuildOptions | None = None) -> int:
    """Index these files and folders, and return the number of triples. Tables add to what else is there."""
    return write_index(sources, out, fitted(options or BuildOptions(), sources))


def write_index(sources: Sequence[Path], out: Path, options: BuildOptions) -> int:
    refuse_to_overwrite(out)
    lists = list(filter(is_table, sources))
    first = [source for source in sources if source not in lists] or [lists.pop(0)]
    # Each step is a function, whose mapped files are closed before they move, as Windows requires.
    with _replacing(out) as scratch:
        return _write_whole(first, scratch, options) + sum(
            _add_list(path, scratch, options) for path in lists
        )


def write_built(build: Callable[[Path], Index], out: Path) -> None:
    """`build` writes an index's arrays into the folder that it is given."""
    with _replacing(out) as scratch:
        _write_manifest(scratch, index := build(scratch), index.arrays())
        del index


def build_overlay(base: Index, source: Path, out: Path, options: BuildOptions) -> int:
    """Write the arrays that change when a graph adds to `base`, and return its number of triples."""
    with _replacing(out) as scratch, TemporaryDirectory(dir=scratch) as own:
        return _write_changes(base, source, scratch, Path(own), options)


def _write_whole(sources: Sequence[Path], folder: Path, options: BuildOptions) -> int:
    from annotator.graph.local.building import write_arrays

    built = write_arrays(sources, folder, options)
    _write_manifest(folder, built.index, built.index.arrays())
    return built.triples


def _write_changes(base: Index, source: Path, folder: Path, scratch: Path, options: BuildOptions) -> int:
    from annotator.graph.indexing.stores import FolderStore
    from annotator.graph.local.building import Built, write_arrays
    from annotator.graph.overlay.merging import write_merged

    added = (
        Built(open_index(source), 0) if is_index(source) else write_arrays([source], scratch, options, base)
    )
    write_merged(base, added.index, changes := FolderStore(folder))
    identity = hashlib.sha256((base.identity + added.index.identity).encode()).hexdigest()[:32]
    merged = replace(base, identity=identity, integer_ids=base.integer_ids and added.index.integer_ids)
    _write_manifest(folder, merged.noting(*added.index.notes), changes.read_all())
    return added.triples


def _add_list(path: Path, folder: Path, options: BuildOptions) -> int:
    with TemporaryDirectory(dir=folder) as scratch:
        triples = build_overlay(open_index(folder), path, changes := Path(scratch, "changes"), options)
        before, after = (json.loads((each / MANIFEST).read_bytes()) for each in (folder, changes))
        for part in changes.glob("*.npy"):
            part.replace(folder / part.name)
    (folder / MANIFEST).write_text(
        json.dumps(after | {"checksums": before["checksums"] | after["checksums"]})
    )
    return triples


def _write_manifest(folder: Path, index: Index, stored: Arrays) -> None:
    manifest = {
        "format": FORMAT,
        "vocabulary": index.vocabulary,
        "identity": index.identity,
        "notes": index.notes,
        "integer_ids": index.integer_ids,
        "checksums": {name: checksums(stored[name]) for name in sorted(stored)},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest))


def refuse_to_overwrite(out: Path) -> None:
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
            refuse_to_overwrite(out)  # again, since hours may have passed
            if out.exists():
                out.rename(old)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
        shutil.rmtree(old, ignore_errors=True)
