"""Delimited text to records."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby, islice
from typing import Any

import polars as pl

from annotator.errors import AnnotatorError
from annotator.tables.encoding import BINARY
from annotator.tables.limits import LONG_CELL, MAX_CELL_LENGTH

ONE_COLUMN = "\0"  # the separator of text that has none
_SEPARATORS = "\t;|,"  # on a tie the earlier wins, since commas are the commonest inside cells
_SAMPLE_LINES = 40
_DECLARATION = re.compile(rb'"?sep=([\t -~])"?[ ,;]*(?:\r\n?|\n|$)')
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*(?:"|\Z)')
_CONTROL = bytes([*range(0x09), *range(0x0E, 0x1A)])
_FIELD = rb'(?:"[^"]*+")*+[^\t;|,"\r\n]*+'
_PLAINLY_COMMAS = re.compile(
    rb"(?:%b(?:,(?! )%b)++\r?\n){3}" % (_FIELD, _FIELD)
)  # spares most files the count
_SMALL_BYTES = 100_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def declaration(content: bytes) -> bytes:
    """A first line such as `sep=;`, which spreadsheets neither show nor count."""
    return declared[0] if (declared := _DECLARATION.match(content)) else b""


def _lines(content: bytes) -> Iterator[str]:
    stream = io.BytesIO(content)
    stream.seek(len(declaration(content)))
    return io.TextIOWrapper(stream, encoding="utf-8", newline="")


def find_separators(content: bytes) -> list[str]:
    """The separators that split a run of lines alike, that of the longest run first."""
    start = content[:2000]
    if len(start) - len(start.translate(None, _CONTROL)) > len(start) / 50:
        raise AnnotatorError(BINARY)
    if declared := _DECLARATION.match(content):
        return [declared[1].decode()]
    if _PLAINLY_COMMAS.match(start):
        return [","]
    text = "".join(islice(_lines(content), _SAMPLE_LINES))
    text = _QUOTED.sub("_", text.replace('\\"', "_") if '\\"' in text and '\\""' not in text else text)
    lines = [line for line in text.splitlines() if line.strip()]
    scores = {}
    for separator in filter(text.__contains__, _SEPARATORS):
        counts = [line.count(separator) for line in lines]
        run = max((list(run) for split, run in groupby(counts, bool) if split), key=len, default=[0])
        in_sentences = text.count(separator + " ") == text.count(separator)
        if counts and (counts[0] or not (in_sentences or len(run) < max(2, len(lines) / 3))):
            scores[separator] = len(run) + max(Counter(run).values())
    close = [separator for separator, score in scores.items() if score >= 0.9 * max(scores.values())]
    return sorted(close, key=lambda separator: -scores[separator]) or [ONE_COLUMN]


def with_standard_quotes(content: bytes, separator: str, ditto_marks: bool) -> bytes:
    """Rewrite quotation marks after a backslash, or meant as ditto marks, if rows then line up better."""
    rewritten = []
    if b'\\"' in content:
        rewritten.append(re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else b"\\", content))
    if ditto_marks and b'"' in content and _lone_quote(separator).search(content):
        rewritten.append(_lone_quote(separator).sub(b'""""', content))
    if not rewritten:
        return content
    return min([content, *rewritten], key=lambda each: _disorder(each, separator))


@cache
def _lone_quote(separator: str) -> re.Pattern[bytes]:
    edge = re.escape(separator.encode()) + rb"\r\n"
    return re.compile(rb'"(?<![^%b]")(?![^%b])' % (edge, edge))


def _disorder(content: bytes, separator: str) -> tuple[int, int]:
    """How many records are malformed or of an odd width; then, the more of the usual width the better."""
    reader = _reader(_lines(content), separator)
    widths: Counter[int] = Counter()
    malformed = 0
    while True:
        try:
            widths.update(filter(None, map(len, reader)))
            usual = max(widths.values(), default=0)
            return malformed + widths.total() - usual, -usual
        except csv.Error:
            malformed += 1


def records(content: bytes, separator: str) -> Iterator[list[str]]:
    """Every record, blank lines included. Spaces before a field are dropped."""
    if len(content) < _SMALL_BYTES:
        with suppress(csv.Error):
            return iter(list(_reader(_lines(content), separator)))
    return _parse(_lines(content), separator)


def as_frame(content: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """The same records, but fast; None unless the text is so regular that all readers agree on it."""
    if not separator.isascii() or separator == ONE_COLUMN or declaration(content):
        return None
    mark = f"\\x{ord(separator):02x}"
    field = rf'(?:"(?:[^"]|"")*"|[^ "\r\n{mark}][^"\r\n{mark}]*)?'
    record = rf"{field}(?:{mark}{field})+"
    regular = rf"\A(?:{record}\r?\n)*(?:{record})?[\r\n]*\z"
    if content.startswith(BOM_UTF8) or not pl.Series([content]).cast(pl.String).str.contains(regular).item():
        return None
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        return pl.read_csv(content, has_header=False, separator=separator, schema=schema).fill_null("")
    except pl.exceptions.PolarsError:  # a row is wider than the first ones
        return None


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def unquoted(field: str) -> str:
    """The text of a field as `written_records` gives it."""
    if not field.lstrip(" ").startswith('"'):
        return field
    return next(csv.reader([field], delimiter=ONE_COLUMN, skipinitialspace=True))[0]


def written_records(content: bytes, separator: str) -> Iterator[tuple[list[str], str]]:
    """Each record's fields as they are written, with their quotes and spaces, and the end of its line."""
    taken: list[str] = []
    mark = re.escape(separator)
    field = re.compile(rf'{mark}((?: *"[^"]*(?:""[^"]*)*"?)?[^{mark}]*)')

    def noted() -> Iterator[str]:
        for line in _lines(content):
            taken.append(line)
            yield line

    for record in _parse(noted(), separator):
        whole = "".join(taken)
        taken.clear()
        text = whole.rstrip("\r\n")
        fields = text.split(separator)
        if len(fields) != len(record) and '"' in text:
            fields = field.findall(separator + text)
        yield fields, whole[len(text) :]


def _parse(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Forgive a stray quote within a line, but never let one swallow the lines after it."""
    line = ""
    reader = _reader(((line := each) for each in lines), separator)
    while True:
        start = reader.line_num + 1
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if reader.line_num > start or "end of data" in str(error):
                raise AnnotatorError(f"has a quotation mark on line {start} that is never closed") from None
            if "limit" in str(error):
                raise AnnotatorError(LONG_CELL) from None
            yield next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
