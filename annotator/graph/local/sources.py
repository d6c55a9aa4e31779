"""Which files make up a graph, and their bytes."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from annotator.errors import AnnotatorError
from annotator.tables.find import is_table_file

_SYNTAXES = (".nt", ".ttl", ".rdf", ".owl", ".json", ".obo")
_COMPRESSIONS = (".gz", ".bz2")
_EXPECTED = f"{', '.join(_SYNTAXES)}; each also as {' or '.join(_COMPRESSIONS)}"
_WIKIBASE_START = re.compile(rb'\[?\s*\{.*"id": ?"[QP]\d+"')


def syntax_of(path: Path) -> str:
    """The suffix under any compression's."""
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


def is_table(path: Path) -> bool:
    return path.is_file() and is_table_file(path.name)


def find_dumps(sources: Iterable[Path]) -> list[Path]:
    """The files named, and the dumps anywhere in the folders named, each once."""
    found: dict[Path, Path] = {}
    for source in sources:
        if not source.exists():
            raise AnnotatorError(f"{source}: no such file or folder")
        dumps = [source] if is_table(source) else list(filter(_is_dump, _visible_files(source)))
        if not dumps:
            cause = "holds no RDF file or Wikidata dump" if source.is_dir() else "not RDF or a Wikidata dump"
            raise AnnotatorError(f"{source}: {cause} (expected {_EXPECTED})")
        found |= {path.resolve(): path for path in dumps}
    return list(found.values())


def _visible_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    inside = (path.relative_to(source) for path in source.rglob("*") if not path.is_dir())
    return sorted(source / path for path in inside if not any(part[0] == "." for part in path.parts))


def _is_dump(path: Path) -> bool:
    if syntax_of(path) != ".json":
        return syntax_of(path) in _SYNTAXES
    with decompressed(path) as (stream, _):
        return bool(_WIKIBASE_START.match(stream.read(4096)))


@contextmanager
def decompressed(path: Path, threads: int = 1) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The content, and the file under it, whose position shows the progress."""
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": lambda file: _open_bz2(file, threads)}
    with path.open("rb") as file:
        if path.suffix.lower() not in openers:
            yield file, file
            return
        try:
            with openers[path.suffix.lower()](file) as stream:
                yield stream, file
        except (EOFError, gzip.BadGzipFile, zlib.error, RuntimeError, ValueError) as error:
            raise AnnotatorError(f"{path}: damaged or incomplete {path.suffix} file ({error})") from error


def _open_bz2(file: IO[bytes], threads: int) -> Any:
    import indexed_bzip2  # unlike `bz2`, decompresses one file's blocks on several cores

    return indexed_bzip2.open(file, threads)
