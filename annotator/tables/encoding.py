"""Bytes to UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from annotator.errors import AnnotatorError

BINARY = "holds binary data, not a table"
_WEIGHED = 16_384  # chardet weighs no more bytes, so a longer file's first accents could escape it


class Text(NamedTuple):
    content: bytes  # UTF-8, without a byte-order mark
    encoding: str  # as the file had it
    notes: tuple[str, ...] = ()


def as_utf8(data: bytes, encoding: str | None) -> Text:
    """`encoding` is for data that is not UTF-8, so that a folder may mix the two."""
    telling = data
    if b"\0" not in data[:100]:  # else it may be UTF-16, whose Latin letters are also valid UTF-8
        if data.isascii() or _is_utf8(data):
            marked = data.startswith(codecs.BOM_UTF8)
            return Text(data.removeprefix(codecs.BOM_UTF8), "utf-8-sig" if marked else "utf-8")
        lines = [line for line in io.BytesIO(data) if not line.isascii()]
        if 2 * sum(map(_is_utf8, lines)) >= len(lines) + bool(encoding):
            return Text(b"".join(_mended_lines(data, encoding)).removeprefix(codecs.BOM_UTF8), "utf-8-sig")
        telling = data if len(data) <= _WEIGHED else b"".join(lines)
    if not (name := encoding or _detect(telling)):
        raise AnnotatorError(BINARY)
    if not encoding and name.lower().startswith("koi8"):  # its small letters are other code pages' capitals
        raise AnnotatorError(
            "is not UTF-8, and its letters fit several encodings; give its --encoding, such as cp1251"
        )
    try:
        text = data.decode(name).removeprefix("\ufeff")
    except UnicodeError:
        raise AnnotatorError(f"is neither UTF-8 nor {name}; give its --encoding") from None
    if encoding or name.lower().startswith("utf") or not (word := re.search(r"[^\0-\x7f]", text)):
        return Text(text.encode(), name)
    start = word.start()
    example = re.split(r"[\0- ,;|\"]", text[max(0, start - 15) : start])[-1]
    example += re.split(r"[\0- ,;|\"]", text[start : start + 15])[0]
    note = f"the encoding is guessed to be {name}; if {example!r} is garbled, give --encoding"
    return Text(text.encode(), name, (note,))


def _mended_lines(data: bytes, encoding: str | None) -> Iterator[bytes]:
    """A few bad bytes in UTF-8 must not garble the other lines, and are too few to guess from."""
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            yield line if _is_utf8(line) else line.decode(encoding or "utf-8").encode()
        except UnicodeError:
            raise AnnotatorError(
                f"is UTF-8, except on line {number}; retype that line, or give its --encoding"
            ) from None


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _detect(data: bytes) -> str | None:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)["encoding"]
