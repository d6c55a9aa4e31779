"""Which files make up a graph, and their bytes."""

import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from annotator.errors import AnnotatorError
from annotator.tables.find import is_table_file

WIKIBASE, OBO_GRAPHS = "wikibase", "obo graphs"
SAVE_AS_RDF = "save it as RDF/XML, Turtle or OBO"

_SYNTAXES = (".nt", ".ttl", ".nq", ".trig", ".rdf", ".owl", ".jsonld", ".obo")
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_EXPECTED = f"{', '.join(_SYNTAXES)}, .xml or .json; each also as {', '.join(_COMPRESSIONS)} or in a .zip"
_SAME_SYNTAX = {
    ".n3": ".ttl",
    ".turtle": ".ttl",
    ".ntriples": ".nt",
    ".nquads": ".nq",
    ".rdfs": ".rdf",
    ".skos": ".rdf",
}
_OTHER_OWL = (".ofn", ".omn", ".owx")  # refused by name, if named themselves
# Under these suffixes, only the first bytes tell a graph from any other document.
_SIGNS = {
    ".json": {
        rb'\A\W*\{(?s:.*)"graphs"\s*:\s*\[\s*\{(?s:.*)"(?:nodes|meta|edges)"\s*:': OBO_GRAPHS,
        rb'\A\[?\s*\{.*"id": ?"[QP]\d+"': WIKIBASE,
        rb'"@(?:context|graph|id)"\s*:': ".jsonld",
    },
    ".xml": {rb"1999/02/22-rdf-syntax-ns#": ".rdf"},
}
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True)
class DumpFile:
    path: Path
    member: str | None = None  # within a zip archive

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def size(self) -> int:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:
                return archive.getinfo(self.member).file_size
        return self.path.stat().st_size

    def syntax(self) -> str | None:
        """The usual suffix of its syntax, `WIKIBASE` or `OBO_GRAPHS`; None if it is no graph."""
        name = PurePath(str(self).lower())
        suffix = (PurePath(name.stem) if name.suffix in _COMPRESSIONS else name).suffix
        if suffix not in _SIGNS:
            return suffix if suffix in _SYNTAXES else _SAME_SYNTAX.get(suffix)
        with self.open() as (stream, _):
            start = stream.read(1 << 14).replace(b"\0", b"")  # XML may be in UTF-16
        return next((syntax for sign, syntax in _SIGNS[suffix].items() if re.search(sign, start)), None)

    @contextmanager
    def open(self, threads: int = 1) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The content, and the file under it, whose position shows the progress."""
        suffix = PurePath(str(self)).suffix.lower()
        packing = suffix if suffix in _COMPRESSIONS else ".zip" if self.member else None
        damage: tuple[type[Exception], ...] = (*_DAMAGE, _zstd().ZstdError) if suffix == ".zst" else _DAMAGE
        try:
            with ExitStack() as stack:
                file: IO[bytes] = stack.enter_context(self.path.open("rb"))
                if self.member:
                    file = stack.enter_context(zipfile.ZipFile(file).open(self.member))
                yield stack.enter_context(_unpacked(file, suffix, threads)), file
        except damage as error:
            if not packing:
                raise
            raise AnnotatorError(f"{self}: damaged or incomplete {packing} file ({error})") from error


def _unpacked(file: IO[bytes], suffix: str, threads: int) -> Any:
    if suffix == ".bz2":
        import indexed_bzip2  # unlike `bz2`, decompresses one file's blocks on several cores

        return indexed_bzip2.open(file, threads)
    if suffix == ".zst":
        return _zstd().open(file)
    return gzip.open(file) if suffix == ".gz" else lzma.open(file) if suffix == ".xz" else file


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def is_named_as_graph(name: str) -> bool:
    return any(suffix in (*_SYNTAXES, *_SAME_SYNTAX) for suffix in PurePath(name.lower()).suffixes[-1:])


def is_table(path: Path) -> bool:
    """Whether a file that the user names is a master list. Tables inside a folder never are."""
    looks_so = is_table_file(path.name.lstrip(".")) or path.suffix.lower() in (".txt", ".json")
    return looks_so and path.is_file() and not _dumps_in(path)


def find_dumps(sources: Iterable[Path]) -> list[DumpFile]:
    """The files named, and the dumps anywhere in the folders and archives named, each once."""
    found: dict[tuple[Path, str | None], DumpFile] = {}
    for source in sources:
        if not source.exists():
            raise AnnotatorError(f"{source}: no such file or folder")
        if source.suffix.lower() in _OTHER_OWL:
            raise AnnotatorError(f"{source}: is OWL in a syntax that is not RDF; {SAVE_AS_RDF}")
        if not (dumps := [dump for path in _visible_files(source) for dump in _dumps_in(path)]):
            cause = (
                "holds no RDF, OBO or Wikidata dump"
                if source.is_dir()
                else "not RDF, OBO, a Wikidata dump or a table"
            )
            raise AnnotatorError(f"{source}: {cause} (expected {_EXPECTED})")
        found |= {(dump.path.resolve(), dump.member): dump for dump in dumps}
    return list(found.values())


def _visible_files(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Unlike `rglob`, this follows linked folders, and fails at one that cannot be read."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:
        for inside in sorted(path.iterdir()):
            if _is_visible(PurePath(inside.name)):
                yield from _visible_files(inside, (*above, real))


def _is_visible(path: PurePath) -> bool:
    return not any(part.startswith((".", "__MACOSX", "lost+found")) for part in path.parts)


def _dumps_in(path: Path) -> list[DumpFile]:
    files = [DumpFile(path)]
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                files = [
                    DumpFile(path, name) for name in sorted(archive.namelist()) if _is_visible(PurePath(name))
                ]
        except zipfile.BadZipFile as error:
            raise AnnotatorError(f"{path}: damaged or incomplete .zip file ({error})") from error
    return [file for file in files if file.syntax()]
