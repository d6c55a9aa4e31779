"""Delimited text to records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from annotator.errors import AnnotatorError
from annotator.tables.limits import MAX_CELL_LENGTH, check_cell

_SEPARATORS = "\t;|,"  # on a tie the earlier wins, since commas are the commonest inside cells
_SAMPLE_LINES = 40
_DECLARATION = re.compile(r'"?sep=(.)"?\s*$')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def as_utf8(data: bytes) -> bytes:
    try:
        if b"\0" not in data[:100]:
            data.decode()
            return data.removeprefix(b"\xef\xbb\xbf")
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    if match is None:
        raise AnnotatorError("is not text in any known encoding")
    return str(match).removeprefix("\ufeff").encode()


def records(data: bytes) -> Iterator[list[str]]:
    """Every record, blank lines included."""
    lines = io.TextIOWrapper(io.BytesIO(as_utf8(data)), encoding="utf-8", newline="")
    sample = list(islice(lines, _SAMPLE_LINES))
    text = "".join(sample)
    if len(_CONTROL.findall(text, 0, 2000)) > min(len(text), 2000) / 50:
        raise AnnotatorError("holds binary data, not a table")
    lines.seek(0)
    if sample and (declared := _DECLARATION.match(sample[0])):
        next(lines)  # spreadsheets neither show nor count this line
        return _parse(lines, declared[1])
    try:
        return _parse(lines, _separator(sample, text))
    except csv.Error:
        check_cell(len(text))
        raise


def _separator(sample: list[str], text: str) -> str:
    """The separator that splits the most lines alike; NUL for a single column."""
    best, best_score = "\0", 0
    for separator in filter(text.__contains__, _SEPARATORS):
        rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if row]
        split = Counter(width for width in widths if width > 1)
        if not split:
            continue
        in_sentences = text.count(separator + " ") == text.count(separator)
        if widths[0] == 1 and (in_sentences or split.total() < max(2, len(widths) / 3)):
            continue
        if (score := split.total() + max(split.values())) > best_score:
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
                check_cell(len(line))
            yield next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
