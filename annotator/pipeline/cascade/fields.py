"""A whole table's columns beside a list's fields, as codes that compare in one step."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, factorize, locate, pick
from annotator.pipeline.evidence.comparing import slips
from annotator.pipeline.evidence.entries import Entries, Field
from annotator.tables.profile import profile
from annotator.tables.table import Table
from annotator.text.hashing import numbered_texts
from annotator.text.keys import name_keys

_LEAST_GAIN = 0.3  # of the known matches, beyond chance
UNKNOWN, BLANK = -1, -2  # in place of a code: no entry has the value; there is no value


class Agreement(IntEnum):
    BLANK = 0
    DIFFERENT = 1
    SLIP = 2
    SAME = 3


@dataclass(frozen=True, eq=False)
class CodedField:
    """Values that are the same but for their spelling share a code. Only an entry's first value is seen."""

    field: Field
    fingerprints: Ints  # sorted; a code is a place here
    value: Ints  # for each entry, or -1
    code: Ints  # for each entry
    share: Floats  # of the entries, for each code

    @classmethod
    def of(cls, field: Field) -> "CodedField":
        fingerprints, codes = factorize(_fingerprints(field, field.key, field.number, field.date))
        value = pick(field.value, np.where(np.diff(field.offsets), field.offsets[:-1], -1), -1)
        code = pick(codes, value, BLANK).astype(np.int32)
        return cls(
            field, fingerprints, value, code, np.bincount(code[code >= 0], None, len(codes)) / len(code)
        )

    def codes(self, keys: pl.Series, number: Floats, date: Ints) -> Ints:
        found = locate(self.fingerprints, _fingerprints(self.field, keys, number, date))
        return np.where((keys == "").to_numpy(), BLANK, found).astype(np.int32)


def _fingerprints(field: Field, keys: pl.Series, number: Floats, date: Ints) -> Ints:
    found = keys.hash().to_numpy().view(np.int64)
    if field.date.any():
        return np.where(date, date, found)
    return np.where(np.isnan(number) | _is_text(field), found, number.astype(np.float64).view(np.int64))


def _is_text(field: Field) -> bool:
    return not field.date.any() and bool(np.isnan(field.number).all())


@dataclass(frozen=True, eq=False)
class HeldField:
    """A column with the field that it holds."""

    position: int
    listed: CodedField
    keys: pl.Series  # of the column's distinct texts
    text: Ints  # for each row, a place among those
    code: Ints  # for each row

    @classmethod
    def of(cls, table: Table, position: int, listed: CodedField) -> "HeldField":
        text, texts = numbered_texts(table.column(position))
        keys, number, date = name_keys(texts), np.full(len(texts), np.nan), np.zeros(len(texts), np.int64)
        if not _is_text(listed.field):
            parsed = profile([Table(table.name, [table.header[position]], texts, np.arange(len(texts)))])
            number, date = parsed.number, parsed.date.astype(np.int64)
        return cls(position, listed, keys, text, listed.codes(keys, number, date)[text])

    def agreement(self, row: Ints, entity: Ints) -> Ints:
        """Without regard to slips."""
        written, stated = self.code.take(row), self.listed.code.take(entity)
        found = np.where(written == stated, np.int8(Agreement.SAME), np.int8(Agreement.DIFFERENT))
        return found * ((written != BLANK) & (stated != BLANK))

    def with_slips(self, row: Ints, entity: Ints, agreement: Ints) -> Ints:
        at = np.flatnonzero(agreement == Agreement.DIFFERENT)
        stated = self.listed.field.key.gather(self.listed.value[entity[at]])
        agreement[at[slips(self.keys.gather(self.text[row[at]]), stated) > 0]] = Agreement.SLIP
        return agreement

    def chance(self, entity: Ints) -> Floats:
        """That a stranger has each entry's value."""
        return pick(self.listed.share, self.listed.code.take(entity).clip(-1), 1)


def held_fields(table: Table, entries: Entries, row: Ints, entity: Ints) -> dict[int, CodedField]:
    """The field that each column holds, by known matches of rows and entries. The labels are left out."""
    parsed, found = profile([table]), []
    keys, cells = name_keys(parsed.written), np.arange(table.width)[:, None] * table.height + row
    for field in entries.fields[1:]:
        if field.until is None:
            listed = CodedField.of(field)
            written = listed.codes(keys, parsed.number, parsed.date)[cells]
            equal, by_chance = (
                ((written == listed.code[each]) & (written >= 0)).mean(axis=1)
                for each in (entity, np.roll(entity, len(entity) // 2))
            )
            found.append((float((equal - by_chance).max()), int((equal - by_chance).argmax()), listed))
    found.sort(key=lambda each: each[0])
    return dict(sorted({position: listed for gain, position, listed in found if gain > _LEAST_GAIN}.items()))
