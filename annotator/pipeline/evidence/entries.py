"""A reference as a list: entries that have the same fields, and a search for the entries most like a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints, factorize, members, offsets_of, pack
from annotator.graph.index import Index, ValueKind
from annotator.graph.local.master_lists import COLUMN
from annotator.graph.vocabulary import PLAIN
from annotator.learning.tfidf import Terms, TfIdf
from annotator.pipeline.batch import AXES
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.evidence import addresses, contacts, organisations, persons, regions
from annotator.pipeline.evidence.kind import Kind, share_matching
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters, mix, numbered_texts, short
from annotator.text.keys import name_keys, singular

_VALUE_KINDS = (
    contacts.PHONES,
    contacts.POSTCODES,
    contacts.ONLINE,
    addresses.ADDRESSES,
    persons.GIVEN_NAMES,
    persons.PERSONS,
    organisations.ORGANISATIONS,
    regions.REGIONS,
)
_MOST_FIELDS, _VALUES_PER_FIELD = 40, 6
_STEM, _PHONE_DIGITS = 4, 7  # letters and digits
_BEGINS, _ENDS = r"from|since|start|begin|first", r"to|until|till|thru|end|last"


def sample_of(values: pl.Series) -> pl.Series:
    return values.gather_every(len(values) // SETTINGS.sampled_values + 1)


@dataclass(frozen=True, eq=False)
class Field:
    """The values that entries have for one property, or their labels, or their descriptions."""

    label: str
    offsets: Ints  # for each entity, into `value`
    value: Ints  # a place among the distinct values, which the other arrays describe
    text: pl.Series
    key: pl.Series
    number: Floats  # NaN if none
    date: Ints  # 0 if none
    until: Ints | None = None  # with `date`, the ends of a period

    @classmethod
    def of(cls, label: str, count: int, entity: Ints, text: pl.Series, number: Floats, date: Ints) -> "Field":
        value = numbered_texts(text)[0]
        if not np.isnan(number).all():  # a quantity is held as written, and in the base unit
            value = factorize(pack(value, np.unique(number, return_inverse=True)[1]))[1]
        example = np.zeros(value.max(initial=-1) + 1, np.int64)
        example[value] = np.arange(len(value))
        text = text.gather(example)
        return cls(
            label, offsets_of(entity, count), value, text, name_keys(text), number[example], date[example]
        )

    def values_of(self, entity: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `entity` and one of its values."""
        owner, place = members(self.offsets, entity, _VALUES_PER_FIELD)
        return owner, self.value.take(place)

    @cached_property
    def kinds(self) -> list[Kind]:
        sample = sample_of(self.text)
        return [kind for kind in _VALUE_KINDS if kind.holds(sample)]

    @cached_property
    def share_with_digits(self) -> float:
        return share_matching(sample_of(self.text), "[0-9]")

    @cached_property
    def chance(self) -> Floats:
        """For each value, how likely a thing that the list lacks is to have it too, after Good and Turing."""
        counts = np.bincount(self.value, minlength=len(self.text))
        once, twice = (np.count_nonzero(counts == each) for each in (1, 2))
        is_dense = (self.key.str.len_bytes() < 5).to_numpy()  # any short number or code is met by chance
        again = np.where(is_dense, 1, np.clip((2 * twice + 1) / (once + 1), 0.1, 1))
        return (counts - 1 + again) / (len(self.offsets) - 1)

    @property
    def repeats(self) -> bool:
        return 1 < len(self.text) < 0.7 * len(self.value) and self.until is None


class Entries:
    """The first field holds the labels."""

    def __init__(self, index: Index, properties: Ints) -> None:
        self._index, count, literals = index, len(index), index.literals
        self.fields = [self._of_texts("name", index.entities.label.all())]
        if len(index.entities.description.data):
            self.fields.append(self._of_texts("description", index.entities.description.all()))
        self.first_fact, self.properties = len(self.fields), properties
        entity = np.repeat(np.arange(count), np.diff(literals.offsets)) if len(properties) else properties
        for property, label in zip(properties.tolist(), index.properties.label.take(properties), strict=True):
            own = np.flatnonzero(literals.property == property)
            is_date, value = literals.kind[own] == ValueKind.DATE, literals.value[own]
            number, date = np.where(is_date, np.nan, value), np.where(is_date, value, 0).astype(np.int64)
            self.fields.append(Field.of(label, count, entity[own], literals.text.take(own), number, date))
        self.fields += _periods(self.fields)
        self.term_bits = int(np.clip((count * len(self.fields)).bit_length() + 6, 14, 22))

    def _of_texts(self, label: str, texts: pl.Series) -> Field:
        entity = (texts != "").arg_true().to_numpy()
        none = np.zeros(len(entity), np.int64)
        return Field.of(label, len(texts), entity, texts.gather(entity), none * np.nan, none)

    def terms(self, keys: pl.Series, *, whole: bool = False) -> Terms:
        """Words and their stems. `whole` adds what survives in a code or a phone number written otherwise."""
        letters = Letters.of(keys)
        owner, starts, ends = letters.word_spans()
        long = np.flatnonzero(ends - starts >= _STEM)
        long = long[letters.data[starts[long]] > ord("9")]
        found = [
            (owner, mix(letters.spans(starts, ends))),
            (owner[long], mix(letters.spans(starts[long], starts[long] + _STEM), 1)),
        ]
        if whole:
            digits = letters.keep((letters.data >= ord("0")) & (letters.data <= ord("9")))
            long = np.flatnonzero(digits.lengths >= _PHONE_DIGITS)
            ends = digits.offsets[long + 1]
            found.append((long, mix(digits.spans(ends - _PHONE_DIGITS, ends))))
            long = np.flatnonzero((letters.lengths > 2) & (np.bincount(owner, minlength=len(keys)) > 1))
            found.append((long, letters.keep(letters.data != ord(" ")).hashes()[long]))
        owner, hashes = map(np.concatenate, zip(*found, strict=True))
        return Terms.of(owner, short(hashes) >> 32 - self.term_bits, len(keys), self.term_bits)

    def together(self, parts: Sequence[tuple[Ints, Terms, Ints]], count: int) -> Terms:
        """The terms of `count` rows. A part has rows, some texts' terms, and which text each row has."""
        found = []
        for row, terms, text in parts:
            owner, place = members(terms.offsets, text)
            found.append((row.take(owner), terms.term.take(place)))
        owner, term = map(np.concatenate, zip(*found, strict=True))
        return Terms.of(owner, term, count, self.term_bits)

    @cached_property
    def tfidf(self) -> TfIdf:
        count = len(self._index)
        parts = [
            (
                np.repeat(np.arange(count), np.diff(field.offsets)),
                self.terms(field.key, whole=True),
                field.value,
            )
            for field in self.fields
            if field.until is None
        ]
        return TfIdf(self.together(parts, count), self.term_bits)

    @cached_property
    def held_together(self) -> Bools:
        """For each two fields, whether any entry has both. Those of two lists are never held together."""
        has = np.array([np.diff(field.offsets) > 0 for field in self.fields], np.float32)
        return has @ has.T > 0

    @cached_property
    def in_names(self) -> Floats:
        """For each field, the share of its values that are their entry's name, and that are in its label."""
        index, shares = self._index, []
        entity = np.arange(0, len(index), len(index) // SETTINGS.sampled_values + 1)
        labels = name_keys(index.entities.label.take(entity))
        owner, place = index.entities.names.of(entity, SETTINGS.sampled_values)
        names = set(zip(owner.tolist(), index.names.key.take(index.entities.names.name[place]), strict=True))
        for field in self.fields:
            owner, value = field.values_of(entity)
            keys = list(zip(owner.tolist(), field.key.gather(value), labels.gather(owner), strict=True))
            named = sum((at, key) in names for at, key, _ in keys)
            within = sum(set(key.split()) <= set(label.split()) for _, key, label in keys)
            shares.append(np.array([named, within]) / max(len(keys), 1))
        return np.array(shares).T


def _periods(fields: list[Field]) -> list[Field]:
    """Two fields such as "valid from" and "valid to", as one."""

    def headed(words: str) -> Field | None:
        dated = (each for each in fields if (each.date.any() or (each.number > 1000).any()))
        return next((each for each in dated if re.search(rf"(?i:\b|_|^)(?i:{words})", each.label)), None)

    if not (begins := headed(_BEGINS)) or not (ends := headed(_ENDS)) or begins is ends:
        return []
    every = np.arange(len(begins.offsets) - 1)
    dates = np.repeat([[0], [9999_0000]], len(every), axis=1)
    for bound, field in zip(dates, (begins, ends), strict=True):
        owner, value = field.values_of(every)
        years = np.nan_to_num(field.number[value]).clip(0, 9999).astype(np.int64) * 10_000
        known = np.maximum(field.date[value], years)
        bound[owner[known > 0]] = known[known > 0]
    spans, value = factorize(dates[0] * 100_000_000 + dates[1])
    first, last = np.divmod(spans, 100_000_000)
    text = pl.Series(first // 10_000).cast(pl.String) + "–" + pl.Series(last // 10_000).cast(pl.String)
    text = text.str.replace("^0|9999$", "")
    return [Field("period", np.arange(len(every) + 1), value, text, text, first * np.nan, first, last)]


@lru_cache(maxsize=2)
def entries_of(index: Index) -> Entries | None:
    """None for an encyclopaedia, whose things have no fields in common."""
    if index.vocabulary != PLAIN or not len(index):
        return None
    known, every = index.properties, np.arange(len(index.properties.kind))
    shared = (2 * known.subjects > len(index)) | known.iri.all().str.starts_with(COLUMN).to_numpy()
    # Two coordinates are one piece of evidence, which is weighed as a distance.
    is_axis = singular(known.label.take(every)).str.contains("|".join(pattern for pattern, _ in AXES))
    fields = np.flatnonzero(
        shared & (known.kind != ValueKind.ENTITY) & (known.facts > 0) & ~is_axis.to_numpy()
    )
    fields = np.sort(fields[np.argsort(-known.subjects[fields], kind="stable")[:_MOST_FIELDS]])
    return Entries(index, fields) if len(fields) or is_studied(index) else None
