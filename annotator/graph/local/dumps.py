"""RDF files as a stream of frames of triples."""

import bz2
import gzip
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyoxigraph

from annotator.errors import AnnotatorError
from annotator.graph.triples import SCHEMA

_OPENERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
_SUFFIXES = {".nt", ".ttl"}
_CHUNK_BYTES = 32 << 20
_TRIPLE = r"^(?<subject><[^<> ]+>|_:[^ ]+) <(?<predicate>[^<> ]+)> "


@dataclass
class Dumps:
    paths: Sequence[Path]
    malformed: dict[Path, int] = field(default_factory=dict)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for path in self.paths:
            with _OPENERS.get(path.suffix, open)(path, "rb") as stream:
                head = pl.Series(
                    stream.read(1 << 16).decode(errors="replace").split("\n")[:-1], dtype=pl.String
                )
                stream.seek(0)
                by_line = ".nt" in path.suffixes or _statements(head).str.contains(_TRIPLE).all()
                yield from self._lines(path, stream) if by_line else _turtle(path, stream)

    def _lines(self, path: Path, stream: IO[bytes]) -> Iterator[pl.DataFrame]:
        while chunk := stream.read(_CHUNK_BYTES) + stream.readline():
            lines = _statements(pl.Series(chunk.decode(errors="replace").split("\n")))
            parts = (
                lines.str.splitn(" ", 3)
                .struct.rename_fields(["subject", "predicate", "rest"])
                .struct.unnest()
            )
            rest = pl.col("rest").str.strip_chars_end(" .\r")
            literal = rest.str.starts_with('"')
            parts = parts.select(
                pl.col("subject", "predicate").str.strip_chars("<>"),
                object=pl.when(literal)
                .then(rest.str.replace(r'"[^"]*$', "").str.slice(1))
                .otherwise(rest.str.strip_chars("<>")),
                tag=pl.when(literal).then(rest.str.split('"').list.last().str.strip_chars("^<>")),
            ).drop_nulls("object")
            text = parts["object"]
            escaped = text.str.contains("\\", literal=True).arg_true()
            mended = [
                s.encode("latin-1", "backslashreplace")
                .decode("unicode_escape")
                .encode("utf-16", "surrogatepass")
                .decode("utf-16")
                for s in text.gather(escaped)
            ]
            yield parts.with_columns(text.scatter(escaped, mended) if mended else text)


def find_dumps(sources: Iterable[Path]) -> list[Path]:
    found = []
    for source in sources:
        found += (
            sorted(p for p in source.rglob("*") if _SUFFIXES & set(p.suffixes))
            if source.is_dir()
            else [source]
        )
    return found


def _statements(lines: pl.Series) -> pl.Series:
    return lines.filter(~lines.str.contains(r"^\s*(#|$)"))


def _turtle(path: Path, stream: IO[bytes]) -> Iterator[pl.DataFrame]:
    triples = pyoxigraph.parse(stream, pyoxigraph.RdfFormat.TURTLE, lenient=True)
    try:
        while rows := [_row(triple) for triple in islice(triples, 200_000)]:
            yield pl.DataFrame(rows, SCHEMA, orient="row")
    except SyntaxError as error:
        raise AnnotatorError(f"{path}: not valid Turtle: {error.msg}") from error


def _row(triple: Any) -> tuple[str, str, str, str | None]:
    target = triple.object
    tag = None
    if isinstance(target, pyoxigraph.Literal):
        tag = f"@{target.language}" if target.language else target.datatype.value
    return triple.subject.value, triple.predicate.value, target.value, tag
