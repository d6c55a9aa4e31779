"""RDF files and Wikidata's JSON dump as a stream of frames of triples."""

import codecs
import io
import json
import re
import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from xml.parsers import expat

import polars as pl
import pyoxigraph
from pyoxigraph import RdfFormat

from annotator.errors import AnnotatorError
from annotator.graph.local.ntriples import Parsed, parse_lines, row_of
from annotator.graph.local.obo import obo_triples
from annotator.graph.local.obo_graphs import obo_graphs_triples
from annotator.graph.local.sources import OBO_GRAPHS, SAVE_AS_RDF, WIKIBASE, DumpFile
from annotator.graph.threads import map_ahead
from annotator.graph.triples import SCHEMA
from annotator.graph.wikibase import Row, entity_triples

_CHUNK_BYTES = 8 << 20
_CHUNK_TRIPLES = 50_000
_LONGEST_LINE = 64 << 20
_STATEMENT_LINES = 1000  # how far to look for the end of a Turtle statement
_DIRECTIVE = re.compile(rb"(?:\xef\xbb\xbf)?\s*@?(?:prefix\s+\S*:|base)\s*<", re.IGNORECASE)
_NOT_RDF = {
    "OWL/XML": rb"<Ontology\s[^>]*ontologyIRI|<Declaration>",
    "OWL in functional syntax": rb"\A(?:\s|#.*\n)*(?:Prefix|Ontology)\s*\(",
    "OWL in Manchester syntax": rb"\A(?:\s|#.*\n)*(?:Prefix|Ontology):\s",
}
_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_XML = re.compile(rb"(?:\xff\xfe|\xfe\xff)?\s*<(?:\?xml|!|[\w:]+\s+xml)")
_DOCUMENTS = {".nq": RdfFormat.N_QUADS, ".trig": RdfFormat.TRIG}
# Nothing is fetched, so the one remote context that most documents name is put in its place.
_SCHEMA_ORG_CONTEXT = re.compile(rb'("@context"\s*:\s*\[?\s*)"https?://schema\.org/?"')
_SCHEMA_ORG_TERMS = rb'\1{"@vocab": "http://schema.org/", "id": "@id", "type": "@type"}'


@dataclass
class Dump:
    """One file, and what reading it has found so far."""

    path: Path
    member: str | None = None  # within a zip archive
    triples: int = 0
    malformed: int = 0
    first_malformed: int = 0  # a line, counted from 1
    _lines: int = 0

    @property
    def file(self) -> DumpFile:
        return DumpFile(self.path, self.member)

    def read(
        self, languages: Sequence[str], threads: int, on_bytes: Callable[[int], object]
    ) -> Iterator[pl.DataFrame]:
        position = 0
        with self.file.open(threads) as (stream, file):
            for frame in self._frames(stream, languages, threads):
                self.triples += len(frame)
                before, position = position, file.tell()
                on_bytes(position - before)
                yield self._with_own_blank_nodes(frame)
        if self.malformed and not self.triples:
            raise AnnotatorError(f"{self.file}: not RDF: none of its lines is a triple")

    def _with_own_blank_nodes(self, triples: pl.DataFrame) -> pl.DataFrame:
        """Two files may use one label for different blank nodes."""
        if (
            not triples["subject"].str.starts_with("_:").any()
            and not triples["object"].str.starts_with("_:").any()
        ):
            return triples
        subject, object = (pl.col(end).str.replace("^_:", f"_:{id(self)}.") for end in ("subject", "object"))
        return triples.with_columns(
            subject, object=pl.when(pl.col("tag").is_null()).then(object).otherwise("object")
        )

    def _frames(self, stream: IO[bytes], languages: Sequence[str], threads: int) -> Iterator[pl.DataFrame]:
        syntax = self._syntax
        if syntax == WIKIBASE:
            yield from (self._counted(_parse_entities(chunk, languages)) for chunk in self._chunks(stream))
        elif syntax == ".obo":
            try:
                yield from obo_triples(_rewind(stream))
            except UnicodeDecodeError as error:
                raise AnnotatorError(f"{self.file}: not valid OBO: it is not UTF-8") from error
        elif syntax == ".jsonld":
            content = _SCHEMA_ORG_CONTEXT.sub(_SCHEMA_ORG_TERMS, _rewind(stream).read())
            yield from self._document(io.BytesIO(content), RdfFormat.JSON_LD)
        elif syntax in _DOCUMENTS:
            yield from self._document(_rewind(stream), _DOCUMENTS[syntax])
        elif syntax == OBO_GRAPHS:
            try:
                yield from obo_graphs_triples(_rewind(stream))
            except (ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
                cause = str(error).partition("\n")[0]
                raise AnnotatorError(f"{self.file}: not valid OBO Graphs JSON ({cause})") from error
        elif syntax in (".rdf", ".owl") and self._is_xml(stream):
            with self._in_utf8(stream) as xml:
                self._check_xml(xml)
                yield from self._document(_rewind(xml), RdfFormat.RDF_XML)
        elif (yield from self._by_line(_rewind(stream), threads)):
            yield from self._document(_rewind(stream), RdfFormat.TURTLE)

    @cached_property
    def _syntax(self) -> str | None:
        return self.file.syntax()

    def _is_xml(self, stream: IO[bytes]) -> bool:
        start = _rewind(stream).read(1 << 14).replace(b"\0", b"")
        for name, sign in _NOT_RDF.items():
            if re.search(sign, start):
                raise AnnotatorError(f"{self.file}: is {name}, which is not RDF; {SAVE_AS_RDF}")
        return bool(_XML.match(start))

    @contextmanager
    def _in_utf8(self, stream: IO[bytes]) -> Iterator[IO[bytes]]:
        """The RDF parser reads no other encoding, and no declaration of another."""
        start = _rewind(stream).read(200)
        declared = found[1].decode() if (found := _ENCODING.match(start)) else "utf-8"
        encoding = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else declared
        if encoding.lower() == "utf-8":
            yield stream
            return
        with TemporaryFile() as converted:
            try:
                text = codecs.getreader(encoding)(_rewind(stream))
                converted.write(re.sub(r"\A<\?xml\s[^>]*>", "", text.read(1000)).encode())
                shutil.copyfileobj(text, codecs.getwriter("utf-8")(converted))
            except (LookupError, UnicodeError) as error:
                raise AnnotatorError(
                    f"{self.file}: cannot be read as {encoding}, which it declares"
                ) from error
            yield converted

    def _check_xml(self, stream: IO[bytes]) -> None:
        """The RDF parser takes a file that is cut short for a whole one."""
        try:
            expat.ParserCreate().ParseFile(_rewind(stream))
        except expat.ExpatError as error:
            raise AnnotatorError(
                f"{self.file}: not valid RDF/XML: cut short or malformed ({error})"
            ) from error

    def _by_line(self, stream: IO[bytes], threads: int) -> Generator[pl.DataFrame, None, bool]:
        """Read N-Triples, as DBpedia's `.ttl` files are. Stop, and return True, where full Turtle shows."""
        for chunk, parsed in map_ahead(lambda c: (c, parse_lines(c)), self._chunks(stream), threads):
            lines = chunk.split(b"\n") if parsed.malformed else []
            if any(_DIRECTIVE.match(lines[at]) for at in parsed.malformed) or (
                self._syntax != ".nt" and any(_opens_turtle(lines, at) for at in parsed.malformed[:100])
            ):
                return True
            is_relative = (
                not self._lines and not parsed.triples["subject"].str.contains(":", literal=True).all()
            )
            if is_relative and self._syntax != ".nt":
                return True
            yield self._counted(parsed)
        return False

    def _chunks(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Whole lines, and in Turtle whole statements."""
        ends = b"." if self._syntax != WIKIBASE else b""
        while chunk := stream.read(_CHUNK_BYTES):
            rest = [stream.readline(_LONGEST_LINE)]
            while len(rest[-1]) < _LONGEST_LINE and len(rest) < _STATEMENT_LINES:
                if not rest[-1] or rest[-1].rstrip().endswith(ends):
                    break
                rest.append(stream.readline(_LONGEST_LINE))
            if len(rest[-1]) == _LONGEST_LINE:
                raise AnnotatorError(f"{self.file}: has a line of over {_LONGEST_LINE >> 20} MB")
            yield b"".join([chunk, *rest])

    def _counted(self, parsed: Parsed) -> pl.DataFrame:
        if parsed.malformed and not self.malformed:
            self.first_malformed = self._lines + parsed.malformed[0] + 1
        self.malformed += len(parsed.malformed)
        self._lines += parsed.lines
        return parsed.triples

    def _document(self, stream: IO[bytes], format: RdfFormat) -> Iterator[pl.DataFrame]:
        """The triples not yet read. Here a fault is fatal, since what follows it could be misread."""
        base = self.file.path.absolute().as_uri()
        triples = islice(pyoxigraph.parse(stream, format, base_iri=base, lenient=True), self.triples, None)
        try:
            while rows := [row_of(triple) for triple in islice(triples, _CHUNK_TRIPLES)]:
                yield pl.DataFrame(rows, SCHEMA, orient="row")
        except (SyntaxError, UnicodeDecodeError) as error:
            cause = " ".join(str(getattr(error, "msg", error)).split())
            if "LoadDocumentCallback" in cause:
                cause = (
                    "its @context is another document, and nothing is fetched; copy the context into the file"
                )
            raise AnnotatorError(f"{self.file}: not valid {format.name}: {cause}") from error


def _rewind(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        stream.seek(0)
    return stream


def _opens_turtle(lines: list[bytes], start: int) -> bool:
    """Whether a line that is no N-Triples starts a sound Turtle statement."""
    window = lines[start : start + _STATEMENT_LINES]
    ends = (at for at, line in enumerate(window, 1) if re.search(rb"\.\s*(#.*)?$", line))
    for end in islice(ends, 20):  # a full stop may also end a line of a long string
        try:
            return bool(
                list(pyoxigraph.parse(b"\n".join(window[:end]).decode(), RdfFormat.TURTLE, lenient=True))
            )
        except (SyntaxError, UnicodeDecodeError):
            continue
    return False


def _parse_entities(chunk: bytes, languages: Sequence[str]) -> Parsed:
    """The dump is one JSON array with an entity on each line."""
    rows: list[Row] = []
    malformed = []
    lines = chunk.split(b"\n")
    for number, line in enumerate(lines):
        try:
            for entity in json.loads(b"[%b]" % line.strip(b"[], \t\r")):
                rows += entity_triples(entity, languages)
        except (ValueError, KeyError, TypeError, AttributeError):
            malformed.append(number)
    return Parsed(pl.DataFrame(rows, SCHEMA, orient="row"), len(lines) - 1, malformed)
