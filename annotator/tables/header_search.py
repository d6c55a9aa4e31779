"""Which of a file's first rows are titles, which are the header, and where the data starts."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import chain, groupby, pairwise, repeat, zip_longest
from typing import NamedTuple

from annotator.text.units import UNITS
from annotator.text.values import MISSING

Record = Sequence[str]
Head = Sequence[tuple[int, Record]]  # the first rows that are not blank, with their numbers

_COMPARED = 20  # rows below the one in question
_YEAR = r"(?:1[5-9]|20)\d\d"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SHAPE = re.compile(
    rf"(?P<year>{_YEAR})"
    rf"|(?P<date>(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{_YEAR}[-/]\d\d?|(?:\d\d?[- ])?{_MONTH}[- ][\d, ]+)"
    r"(?:[ T]\d\d?:[-+\d:.Z]+)?)"
    r"|(?P<range>\d+ ?[-–] ?\d+|\d+\+)"
    r"|(?P<number>[-−+$€£(<>~ ]*\.?\d[-\d.,:/'’ \xa0\u202f%$€£)]*(?:[eE][-+]?\d+)?)"
    r"|(?P<address>https?://\S+|[^ @]+@[^ @]+\.\w+)"
)
_DIGIT = re.compile("[0-9]")
_UNIT = re.compile(r"[(\[]\D+[23]?[)\]]|[%$€£]|°[CF]?|USD|EUR|GBP|years?|\w{1,2}/\w{1,3}")
_is_missing = re.compile(MISSING.replace("(?i-u:", "(?i:")).match
# Words that head columns and name nothing themselves.
_HEADING = re.compile(
    r"(?:(?:\w+[ _])?(?:names?|id|code|type|category|date|description|label|number)|\w+_\w+|name of .*"
    r"|col(?:umn)? ?\d+|title|city|town|country|state|region|place|location|address|year|species|company"
    r"|organi[sz]ation|person|author|term|item|product|notes?|value|status|text|nom|nombre|stadt|ville|land"
    r"|disease|diagnosis|phenotype|trait|gene|taxon|organism|occupation|customer|supplier|mention|site)"
    r"(?: ?\(.*\))?",
    re.IGNORECASE,
)


class Look(Enum):
    HEADER = auto()
    DATA = auto()
    EITHER = auto()


class Header(NamedTuple):
    start: int  # its place in the head; titles come before it
    height: int  # 0 if there is none
    names: Record = ()
    in_doubt: bool = False


def find_header(head: Head) -> Header:
    start, look = _after_titles(head)
    if look is Look.DATA:
        return Header(start, 0)
    header = header_at(head, start)
    if start and header.height == 1 and _heads_groups(head[start - 1], head[start]):
        return Header(start - 1, 2, _joined(head[start - 1][1], head[start][1]))
    return header._replace(in_doubt=look is Look.EITHER and header.height == 1)


def header_at(head: Head, start: int) -> Header:
    """The header that starts there. The next row belongs to it if that holds units or subheadings."""
    upper = head[start][1]
    if len(head) > start + 2:
        lower = head[start + 1][1]
        if _is_units(lower, head[start + 2][1]):
            return Header(start, 2, list(map(_with_unit, upper, chain(lower, repeat("")))))
        if _is_subheader(upper, lower, _below(head, start + 1)):
            return Header(start, 2, _joined(upper, lower))
    return Header(start, 1, upper)


def _filled(record: Record) -> int:
    return len(record) - record.count("")


def _below(head: Head, position: int) -> list[Record]:
    return [record for _, record in head[position + 1 : position + 1 + _COMPARED]]


def _has_gap_below(head: Head, position: int) -> bool:
    return head[position + 1][0] > head[position][0] + 1


def _after_titles(head: Head) -> tuple[int, Look]:
    """The first row that is no title, and how it looks. A sparse row is a title only above a header."""
    filled = [_filled(record) for _, record in head]
    last = sorted(filled[-_COMPARED:])
    usual = last[len(last) * 2 // 3]
    if usual == 1 and filled[0] == 1 and sorted(filled)[-2:][0] == 1 and max(filled[:5]) == 1:
        start = _after_list_title(head)
        return start, _look(head[start][1], _below(head, start))
    usual, width = max(usual, 2), Counter(len(row) for _, row in reversed(head)).most_common(1)[0][0]

    def is_comment(record: Record) -> bool:
        return record[0].startswith("#") and record[0] != "#" and len(record) != width

    def is_sparse(at: int) -> bool:
        record = head[at][1]
        if len(record) == 2 and not record[0]:  # ",name" heads an index and one column
            return False
        return is_comment(record) or (filled[at] < usual and filled[at] <= max(2, 0.6 * usual))

    full = next((at for at in range(len(head)) if not is_sparse(at)), 0)
    look = _look(head[full][1], _below(head, full))
    for _, run in groupby(range(full), filled.__getitem__):
        block = list(run)
        if _is_narrow_table([head[at][1] for at in block]):
            return block[0], Look.HEADER
    start = full
    while start and not is_comment(head[start - 1][1]) and not _is_set_apart(head, start - 1, look):
        start -= 1
    if start == full or (look is Look.HEADER and not _is_list(head[start:full], head[full][1])):
        return full, look
    wide = next((at for at in range(start, full) if filled[at] > 1), None)
    if wide is not None:
        if look is Look.EITHER and any(map(str.isdigit, "".join(head[wide][1]))) and full - wide < 3:
            return full, look  # a title with its date
        return wide, _look(head[wide][1], _below(head, wide))
    if full - start > 1 and _reads_like_names([record for _, record in head[start:full]], head[full][1]):
        return start, _look(head[start][1], _below(head, start))
    if look is Look.EITHER:
        return full, look
    only = "".join(head[full - 1][1])
    return full - 1, Look.HEADER if _HEADING.fullmatch(only) else Look.DATA


def _is_set_apart(head: Head, position: int, below: Look) -> bool:
    """Whether a sparse row is marked as a title: by a colon, or by a blank line that no header explains."""
    record = head[position][1]
    if next(filter(None, record)).rstrip().endswith(":"):
        return True
    heads_data = below is Look.DATA and _filled(record) > 1 and any(map(_HEADING.fullmatch, record))
    return _has_gap_below(head, position) and not heads_data


def _is_list(sparse: Head, full: Record) -> bool:
    """Whether short rows are a table of their own, whose later rows are merely longer."""
    words = sum(1 for cell in sparse[0][1] if _HEADING.fullmatch(cell))
    return words > 1 and not any(map(_HEADING.fullmatch, full))


def _is_narrow_table(rows: Sequence[Record]) -> bool:
    """Whether short rows are a header and its data, and not labels with their values."""
    top, *body = rows
    if len(body) < 2 or any(
        cell.rstrip().endswith(":") or cell.startswith("#") for row in rows for cell in row
    ):
        return False
    return _filled(top) > 1 and _look(top[1:], [row[1:] for row in body]) is Look.HEADER


def _reads_like_names(lone: Sequence[Record], full: Record) -> bool:
    """Whether lone cells are the top of a column of names. Titles are longer, or have a date."""
    places = {at for record in lone for at, cell in enumerate(record) if cell}
    top = "".join(lone[0])
    is_plain = top.count(" ") < 3 and not any(map(str.isdigit, top))
    return (
        is_plain
        and len(places) == 1
        and all(cell and _shape(cell) == "text" for cell in full[min(places) :][:1])
    )


def _after_list_title(head: Head) -> int:
    """In a single column, a line set apart at the top is the header, unless a header follows."""
    for at in range(min(4, len(head) - 2)):
        if _has_gap_below(head, at):
            above, below = "".join(head[at][1]), "".join(head[at + 1][1])
            announced = len(below) > 3 and below.lower()[:-1] in above.lower()
            long = above.count(" ") > 3 or any(map(str.isdigit, above)) or at > 0
            is_header = _look(head[at + 1][1], _below(head, at + 1)) is Look.HEADER
            return at + 1 if announced or is_header or (long and not _HEADING.fullmatch(above)) else 0
    return 0


def _shape(cell: str) -> str:
    return (found.lastgroup or "") if (found := _SHAPE.fullmatch(cell.strip())) else "text"


def _signs(record: Record, body: Sequence[Record]) -> tuple[int, int, int]:
    """How many cells are words above values, periods or ranges above amounts, and like those below."""
    words = periods = alike = 0
    for cell, column in zip(record, zip_longest(*body, fillvalue=""), strict=False):
        if not cell or _is_missing(cell):
            continue
        values = [value for value in column if value and not _is_missing(value)]
        shapes = list(map(_shape, values))
        if shapes.count("text") >= 0.3 * len(shapes):
            alike += (values.count(cell) >= 2 or _is_like_code(cell, values)) and record not in body
        elif (shape := _shape(cell)) == "text":
            words += 1
        elif shape != "number" and shapes.count(shape) <= 0.5 * len(shapes):
            periods += 1
        else:
            alike += 1
    return words, periods, alike


def _is_like_code(cell: str, values: Sequence[str]) -> bool:
    """As S-001 is like S-002 and S-017."""
    if (form := _DIGIT.sub("0", cell)).count("0") < 2 or " " in form:
        return False
    return sum(_DIGIT.sub("0", value) == form for value in values) > max(1, 0.7 * len(values))


def _look(record: Record, body: Sequence[Record]) -> Look:
    headings = [at for at, cell in enumerate(record) if _HEADING.fullmatch(cell.strip())]
    if any(not any(_HEADING.fullmatch(row[at]) for row in body if at < len(row)) for at in headings):
        return Look.HEADER
    words, periods, alike = _signs(record, body)
    if words > min(alike, 1) or periods > max(alike, 1) or _counts_up(record, body):
        return Look.HEADER
    return Look.DATA if alike and not words else Look.EITHER


def _counts_up(record: Record, body: Sequence[Record]) -> bool:
    """Whether the row numbers its columns, or steps through years, as the rows below do not."""

    def steps(row: Record) -> bool:
        numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 5]
        gaps = {second - first for first, second in pairwise(numbers)}
        if len(gaps) != 1:
            return False
        if 1900 <= numbers[0] <= 2100:
            return abs(min(gaps)) in (1, 5, 10)
        return gaps == {1} and numbers[0] <= 1 and (len(numbers) > 2 or len(numbers) == len(row))

    return (list(record) == ["0"] or steps(record)) and sum(map(steps, body)) <= len(body) // 4


def _is_units(record: Record, below: Record) -> bool:
    """Whether the record holds nothing but units and dashes, each above a value."""
    return all(
        cell in ("", "-") or (_shape(value) != "text" and (cell.lower() in UNITS or _UNIT.fullmatch(cell)))
        for cell, value in zip_longest(record, below, fillvalue="")
    )


def _with_unit(name: str, unit: str) -> str:
    return name if unit in ("", "-") else f"{name} ({unit.strip('()[]')})"


def _is_subheader(upper: Record, lower: Record, body: Sequence[Record]) -> bool:
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    grouped = {
        place
        for at, ((before, _), (above, below)) in enumerate(pairwise(pairs), 1)
        if below and (above == before != "" or (not above and any(upper[:at])))
        for place in (at - 1, at)
    }
    if list(upper) == list(lower) or (not grouped and any(_shape(cell) == "number" for cell in lower)):
        return False
    words, periods, alike = _signs(lower, body)
    has_heading = any(map(_HEADING.fullmatch, lower))
    if not grouped:
        return words > 1 and not alike and has_heading
    if _counts_up(lower, body):
        return True
    # A row of data with gaps looks much the same, so the sign must be under the heading of a group.
    words, periods, _ = _signs([cell * (at in grouped) for at, cell in enumerate(lower)], body)
    # A cell that is merged with the one below it, or written only once, in a column that has no gaps.
    tall = any(
        above and below in ("", above) and all(at < len(row) and row[at] for row in body)
        for at, (above, below) in enumerate(pairs[:2])
    )
    if tall:
        return words + periods > alike or (has_heading and not alike)
    return not alike and (words > 0 or periods > 1)


def _heads_groups(above: tuple[int, Record], header: tuple[int, Record]) -> bool:
    """Whether the sparse row above a header names groups of its columns, and is no title."""
    upper, lower = above[1], header[1]
    first = next(at for at, cell in enumerate(lower) if cell)
    if above[0] + 1 != header[0] or any(cell.endswith(":") for cell in upper) or len(upper) < len(lower):
        return False
    if _filled(upper) == 1:
        return False
    return any(upper[:first]) or upper[first] in ("", lower[first])


def _joined(upper: Record, lower: Record) -> list[str]:
    names, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above.strip() or (group if below else "")
        names.append(" ".join(dict.fromkeys(filter(None, (group, below.strip())))))
    return names
