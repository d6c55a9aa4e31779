"""Files to tables, whatever their format."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables import delimited, limits, workbooks
from annotator.tables.encoding import as_utf8
from annotator.tables.find import is_table_file, is_url, table_name, unique_names
from annotator.tables.frames import from_frame, from_json, from_parquet
from annotator.tables.layout import from_records, with_all_rows
from annotator.tables.other_workbooks import PROTECTED
from annotator.tables.reading import Reading
from annotator.tables.table import Origin, Table

__all__ = ["from_frame", "load", "parse", "read_bytes", "read_tables"]

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_ODF_MANIFEST = "META-INF/manifest.xml"
_DOCUMENTS = (b"%pdf-", b"<!doctype", b"<html", b"<?xml")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*(?:\{\s*"|\[|"|\]\s*$))')
_JSON_LINES = re.compile(r"\.(?:jsonl|ndjson)(?:\.\w+)?$", re.IGNORECASE)
_LARGE_BYTES, _TOP_RECORDS = 300_000, 300
_DAMAGE = (
    OSError,
    EOFError,
    NotImplementedError,
    UnicodeError,
    ParseError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
)


def read_tables(source: str | Path, name: str | None = None, **options: Any) -> list[Table]:
    """The tables in a file or at an fsspec URL. Several sheets are named `name#sheet`.

    The options are the fields of `Reading`.
    """
    reading = Reading(**options)
    return parse(load(str(source)), str(source), name or table_name(str(source)), reading)


def read_bytes(data: bytes, filename: str, **options: Any) -> list[Table]:
    """The tables in an uploaded file."""
    return parse(data, filename, table_name(filename), Reading(**options))


def load(location: str) -> bytes:
    """The bytes of a file or at an fsspec URL."""
    try:
        return _load(location)
    except (AnnotatorError, OSError, ImportError, ValueError) as error:
        raise AnnotatorError(f"{location}: {getattr(error, 'strerror', None) or error}") from None


def _load(location: str) -> bytes:
    if is_url(location):
        import fsspec

        with fsspec.open(location, "rb", expand=False) as remote:
            return _drain(remote)
    with Path(location).expanduser().open("rb", buffering=0) as file:
        limits.check_bytes(os.fstat(file.fileno()).st_size)
        return file.readall()


def _drain(stream: Any) -> bytes:
    data = io.BytesIO()
    while block := stream.read(1 << 22):
        data.write(block)
        limits.check_bytes(data.tell())
    return data.getvalue()


def parse(data: bytes, filename: str, name: str, reading: Reading) -> list[Table]:
    """The tables in a file's bytes. Errors name `filename`, and the tables are called `name`."""
    try:
        limits.check_bytes(len(data))
        tables = (
            _archive(data, name, reading) if data.startswith(_ZIP) else _file(data, filename, name, reading)
        )
    except AnnotatorError as error:
        raise AnnotatorError(f"{filename}: {error}") from None
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"{filename}: is damaged ({cause})") from None
    if not tables:
        raise AnnotatorError(f"{filename}: is empty")
    return tables


def _file(data: bytes, filename: str, name: str, reading: Reading) -> list[Table]:
    for magic, decompress in _DECOMPRESSORS.items():
        if data.startswith(magic):
            data = _drain(decompress(io.BytesIO(data)))
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _workbook(data, name, reading)
    if data[:100].lstrip().lower().startswith(_DOCUMENTS):
        raise AnnotatorError("is a PDF, HTML or XML document; save its table as CSV or xlsx")
    if data.startswith(_PARQUET) and b"\0" in data:
        return [from_parquet(data, name)]
    if _JSON.match(data) or _JSON_LINES.search(filename):
        table: Table | None = from_json(data, name, reading.encoding) if data.strip() else None
    else:
        table = _delimited(data, name, reading)
    return [table] if table and table.width else []


def _delimited(data: bytes, name: str, reading: Reading) -> Table | None:
    text, encoding, notes = as_utf8(data, reading.encoding)
    found = delimited.find_separators(text)
    separator = reading.separator or found[0]
    if len(found) > 1 and not reading.separator:
        notes += (f"the separator is taken to be {separator!r}; if it is {found[1]!r}, give --separator",)
    content = delimited.with_standard_quotes(text, separator, ditto_marks=not reading.semtab)
    if content is not text:
        notes += ("quotation marks that stand alone or after a backslash are read as text",)
    table = _large(content, separator, name, reading) if len(content) > _LARGE_BYTES else None
    table = table or from_records(name, delimited.records(content, separator), reading)
    origin = Origin(content, name, None, separator, encoding)
    return table and replace(table, origin=origin, notes=notes + table.notes)


def _large(content: bytes, separator: str, name: str, reading: Reading) -> Table | None:
    """None if the text is not regular enough for the quick way."""
    first = list(islice(delimited.records(content, separator), _TOP_RECORDS + (reading.header_row or 0)))
    top = from_records(name, first, reading)
    if not top or top.height < _TOP_RECORDS / 2:
        return None
    if top.width * content.count(b"\n") > 2 * len(content):  # mostly padding, which the slow way bounds
        return None
    frame = delimited.as_frame(content, separator, top.width)
    return None if frame is None else with_all_rows(top, first, frame, reading)


def _archive(data: bytes, name: str, reading: Reading) -> list[Table]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if workbooks.is_workbook(archive):
            return _workbook(data, name, reading)
        _check_unpacked(archive)
        members = sorted(filter(is_table_file, set(archive.namelist())))
        if not members:
            raise AnnotatorError("is an archive without tables")
        names = [name] if len(members) == 1 else [f"{name}#{each}" for each in unique_names(members)]
        return [
            table
            for member, each in zip(members, names, strict=True)
            for table in _file(archive.read(member), member, each, reading)
        ]


def _check_unpacked(archive: zipfile.ZipFile) -> None:
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    manifest = archive.read(_ODF_MANIFEST) if _ODF_MANIFEST in archive.namelist() else b""
    if any(member.flag_bits & 1 for member in archive.infolist()) or b":encryption-data" in manifest:
        raise AnnotatorError(PROTECTED)


def _workbook(data: bytes, name: str, reading: Reading) -> list[Table]:
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_unpacked(archive)
    return workbooks.from_workbook(data, name, reading)
