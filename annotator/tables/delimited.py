"""Delimited text to records."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from annotator.errors import AnnotatorError
from annotator.tables.limits import LONG_CELL, MAX_CELL_LENGTH

_SEPARATORS = "\t;|,"  # on a tie the earlier wins, since commas are the commonest inside cells
# What spreadsheets save. Rarer code pages would be mistaken for these in short files.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp850", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "iso8859-2"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_PRIOR: dict[str | None, float] = {"Windows-1252": 3, "cp850": 0.3}  # the commonest and the rarest
_SAMPLE_BYTES = 65_536
_BINARY = "holds binary data, not a table"
_SAMPLE_LINES = 40
_DECLARATION = re.compile(r'"?sep=(.)"?\s*$')
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*(?:"|\Z)')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """`encoding` is for data that is not UTF-8, so that a folder may mix the two."""
    sample = data[:_SAMPLE_BYTES]
    if b"\0" not in data[:100]:  # else it may be UTF-16, whose Latin letters are also valid UTF-8
        try:
            data.decode()
            return data.removeprefix(codecs.BOM_UTF8)
        except UnicodeDecodeError:  # only lines beyond ASCII tell code pages apart
            sample = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 500))
    encoding = encoding or _detected(sample)
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError:
        raise AnnotatorError(f"is neither UTF-8 nor {encoding}; give its --encoding") from None


def _detected(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS)
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"], 1))
    if best["encoding"] is None:
        raise AnnotatorError(_BINARY)
    return best["encoding"]


def records(data: bytes, encoding: str | None) -> Iterator[list[str]]:
    """Every record, blank lines included."""
    lines = io.TextIOWrapper(io.BytesIO(as_utf8(data, encoding)), encoding="utf-8", newline="")
    sample = list(islice(lines, _SAMPLE_LINES))
    text = "".join(sample)
    if len(_CONTROL.findall(text, 0, 2000)) > min(len(text), 2000) / 50:
        raise AnnotatorError(_BINARY)
    lines.seek(0)
    if sample and (declared := _DECLARATION.match(sample[0])):
        next(lines)  # spreadsheets neither show nor count this line
        return _parse(lines, declared[1])
    return _parse(lines, _separator(text))


def _separator(text: str) -> str:
    """The separator that splits the longest run of lines alike; NUL for a single column."""
    text = _QUOTED.sub("_", text)
    lines = [line for line in text.splitlines() if line.strip()]
    best, best_score = "\0", 0
    for separator in filter(text.__contains__, _SEPARATORS):
        counts = [line.count(separator) for line in lines]
        run = max((list(run) for split, run in groupby(counts, bool) if split), key=len, default=[0])
        in_sentences = text.count(separator + " ") == text.count(separator)
        if not counts or (not counts[0] and (in_sentences or len(run) < max(2, len(lines) / 3))):
            continue
        if (score := len(run) + max(Counter(run).values())) > best_score:
            best, best_score = separator, score
    return best


def _parse(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Forgive a stray quote within a line, but never let one swallow the lines after it."""
    line = ""
    reader = csv.reader(
        ((line := each) for each in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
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
