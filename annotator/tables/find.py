"""Which files are tables, and what each is called."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.files import OUTPUTS, STATE

_FORMATS = r"\.(?:csv|tsv|tab|psv|xlsx|xlsm|xlsb|xls|ods|parquet|jsonl|ndjson)"
_COMPRESSION = r"(?:\.(?:gz|bz2|xz|zip))"
_TABLE_FILE = re.compile(rf"(?:{_FORMATS}{_COMPRESSION}?|\.zip)$", re.IGNORECASE)
_SUFFIXES = re.compile(rf"(?<=.)(?:{_FORMATS}|\.txt|\.json)?{_COMPRESSION}?$", re.IGNORECASE)
_HIDDEN = (".", "~$", "__MACOSX")


@dataclass(frozen=True)
class Source:
    name: str
    location: str


def find_tables(sources: Sequence[str | Path]) -> list[Source]:
    """The table files among files, folders and fsspec URLs, by name. What a run wrote is left out."""
    found: dict[str, str] = {}
    for source in map(str, sources):
        locations = list(_remote(source) if is_url(source) else _local(Path(source).expanduser()))
        if not locations:
            raise AnnotatorError(f"{source}: holds no CSV, TSV, Excel, Parquet or JSON Lines file")
        for location in locations:
            found.setdefault(
                location if is_url(location) else os.path.normpath(Path(location).absolute()), location
            )
    paths = sorted(found)
    named = (Source(name, found[path]) for name, path in zip(unique_names(paths), paths, strict=True))
    return sorted(named, key=lambda source: source.name)


def is_url(location: str) -> bool:
    return "://" in location


def is_table_file(relative_path: str) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in relative_path.split("/"))
    return not hidden and bool(_TABLE_FILE.search(relative_path))


def table_name(location: str) -> str:
    """The file name without its suffixes of format and compression. Other dots stay, as in SemTab's ids."""
    return _SUFFIXES.sub("", _parts(location)[-1], count=1)


def unique_names(paths: Sequence[str]) -> list[str]:
    """Table names, with the suffix or as many folders added as it takes to tell them apart."""
    names = [table_name(path) for path in paths]
    parts = [_parts(path) for path in paths]
    siblings = Counter((*part[:-1], name.casefold()) for part, name in zip(parts, names, strict=True))
    for at, part in enumerate(parts):
        if siblings[*part[:-1], names[at].casefold()] > 1:
            names[at] = part[-1]
    for depth in range(2, max(map(len, parts), default=0) + 1):
        folders: dict[str, set[tuple[str, ...]]] = {}
        for name, part in zip(names, parts, strict=True):
            folders.setdefault(name.casefold(), set()).add(tuple(part[:-1]))
        for at, part in enumerate(parts):
            if len(folders[names[at].casefold()]) > 1 and depth <= len(part):
                names[at] = f"{part[-depth]}__{names[at]}"
    taken: set[str] = set()
    for at, name in enumerate(names):
        copy = 1
        while names[at].casefold() in taken:
            copy += 1
            names[at] = f"{name}~{copy}"
        taken.add(names[at].casefold())
    return names


def _parts(location: str) -> list[str]:
    path = location.partition("://")[2].partition("?")[0] if is_url(location) else location
    return [part for part in re.split(r"[/\\]", path) if part] or ["table"]


def _local(path: Path) -> Iterator[str]:
    if not path.exists():
        raise AnnotatorError(f"{path}: no such file or folder")
    if not path.is_dir():
        yield str(path)
        return

    def refuse(error: OSError) -> None:
        raise AnnotatorError(f"{error.filename}: the folder cannot be read ({error.strerror})")

    seen: set[str] = set()
    for folder, folders, files in os.walk(path, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # a link back up, or a second link to one folder
            folders.clear()
            continue
        seen.add(real)
        written = OUTPUTS if STATE in folders else ()
        skipped = {*written, "lost+found"}
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN) and name not in skipped)
        yield from (str(Path(folder, name)) for name in files if is_table_file(name) and name not in written)


def _remote(url: str) -> list[str]:
    if url.startswith(("http://", "https://")):  # the web has no folders to list
        return [url]
    import fsspec

    try:
        system, root = fsspec.url_to_fs(url)
        if system.isfile(root):
            return [url]
        below = [path.removeprefix(root).lstrip("/") for path in system.find(root)]
        runs = {path.partition(f"{STATE}/")[0] for path in below if f"{STATE}/" in path}
        written = tuple(f"{run}{name}/" for run in runs for name in OUTPUTS)
        kept = (path for path in below if is_table_file(path) and not f"{path}/".startswith(written))
        return [f"{url.rstrip('/')}/{path}" for path in kept]
    except (OSError, ImportError, ValueError) as error:
        raise AnnotatorError(f"{url}: {error}") from None
