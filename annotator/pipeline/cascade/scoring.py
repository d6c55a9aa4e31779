"""Rough odds for every row of a table and its likely entries, after Fellegi and Sunter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints, distinct, maxima, unpack
from annotator.graph.index import Index
from annotator.pipeline.cascade.blocking import Blocks, NamedEntries
from annotator.pipeline.cascade.fields import Agreement, HeldField, held_fields
from annotator.pipeline.evidence.entries import Entries
from annotator.pipeline.evidence.kind import LEVELS
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.tables.table import Table

_LEAST_NAMED = 0.3  # of the known matches; with fewer, the column holds no whole names
_SLIPS_PER_VALUE = 10  # so many more strangers are a slip away from a value than have it
_HOPELESS = -12.0  # log odds, before slips are sought
_OUTCLASSED = 14.0  # the same, behind the row's best
_NAME_BANDS = np.array([0.01, SETTINGS.near_quality, 0.8, 0.86, SETTINGS.exact_quality, 0.99])  # by quality
_STRANGERS_SO_NAMED = np.array([2, 0.5, 0.2, 0.1, 0.2, 0.1])  # entries for an absent thing, in each band


@dataclass(frozen=True, eq=False)
class RoughPairs(Records):
    """By row, then entry."""

    row: Ints  # a place in the table
    entity: Ints
    odds: Floats  # their logarithm, that the row is this entry and not one that the list lacks
    name_band: Ints
    agreement: Ints  # a column for each field


@dataclass(frozen=True, eq=False)
class CodedTable:
    fields: list[HeldField]
    names: NamedEntries | None

    def name_bands(self, row: Ints, entity: Ints) -> Ints:
        quality = self.names.quality(row, entity) if self.names else np.zeros(len(row))
        return _NAME_BANDS.searchsorted(quality, "right")

    def traits(self, pairs: RoughPairs) -> Iterator[tuple[Ints, Ints]]:
        """Places among the pairs, each with the number of a way in which it agrees or differs."""
        every, start = np.arange(len(pairs)), len(LEVELS) + len(_NAME_BANDS) + 1
        if self.names:
            likely = np.flatnonzero(pairs.odds > 0)
            verdicts = self.names.verdicts(pairs.row[likely], pairs.entity[likely])
            yield likely[verdicts.pair], verdicts.level
        yield every, len(LEVELS) + pairs.name_band
        for number, agreement in enumerate(pairs.agreement.T):
            yield every, agreement + np.int32(start + number * len(Agreement))

    @property
    def trait_count(self) -> int:
        return len(LEVELS) + len(_NAME_BANDS) + 1 + len(self.fields) * len(Agreement)


class RoughMatcher:
    """It learns from known matches between a sample's rows and entries. `position` is the linked column's."""

    def __init__(
        self, index: Index, entries: Entries, sample: Table, position: int, row: Ints, entity: Ints
    ) -> None:
        self._index, self._position = index, position
        self._fields = held_fields(sample, entries, row, entity)
        self._blocks = Blocks(list(self._fields.values()))
        # Where fields hold a name's parts, the whole name would count them twice.
        within = entries.in_names[1, [entries.fields.index(each.field) for each in self._fields.values()]]
        self._by_name = np.count_nonzero(within > 0.5) < 2 and (
            NamedEntries.of(sample.column(position), index).quality(row, entity).mean() > _LEAST_NAMED
        )
        coded = self.coded(sample)
        self._name_odds = _log_shares(coded.name_bands(row, entity), len(_NAME_BANDS) + 1)
        self._name_odds -= np.log(np.append(len(index), _STRANGERS_SO_NAMED))
        self._field_odds = [
            _log_shares(each.with_slips(row, entity, each.agreement(row, entity)), len(Agreement))
            for each in coded.fields
        ]

    def coded(self, table: Table) -> CodedTable:
        return CodedTable(
            [HeldField.of(table, *each) for each in self._fields.items()],
            NamedEntries.of(table.column(self._position), self._index) if self._by_name else None,
        )

    def pairs(self, table: CodedTable, own: Ints | None = None) -> RoughPairs:
        """`own` has each row's own entry, where the table is its own list."""
        named = table.names.pairs() if table.names else np.empty(0, np.int64)
        row, entity = unpack(distinct(np.concatenate([named, *self._blocks.pairs(table.fields)])))
        if own is not None:
            row, entity = row[entity != own[row]], entity[entity != own[row]]
        agreement: Ints = np.empty((len(table.fields), len(row)), np.int8)
        for field, levels in zip(table.fields, agreement, strict=True):
            levels[:] = field.agreement(row, entity)
        pairs = self._weighed(table, row, entity, agreement)
        lifted = pairs.odds - _HOPELESS
        reach = _OUTCLASSED if own is None else np.inf  # duplicates are no rivals
        pairs = pairs[lifted > (maxima(row, lifted, row.max(initial=0) + 1)[row] - reach).clip(0)]
        agreement = pairs.agreement.T.copy()
        for field, levels in zip(table.fields, agreement, strict=True):
            field.with_slips(pairs.row, pairs.entity, levels)
        return self._weighed(table, pairs.row, pairs.entity, agreement)

    def _weighed(self, table: CodedTable, row: Ints, entity: Ints, agreement: Ints) -> RoughPairs:
        band = table.name_bands(row, entity)
        odds = self._name_odds.take(band)
        for field, shares, level in zip(table.fields, self._field_odds, agreement, strict=True):
            rarity = -np.log(field.chance(entity), dtype=np.float32)
            odds += shares.take(level) * (level != Agreement.BLANK) + rarity * (level == Agreement.SAME)
            odds += (rarity - np.float32(np.log(_SLIPS_PER_VALUE))).clip(0) * (level == Agreement.SLIP)
        return RoughPairs(row, entity, odds, band, agreement.T)


def _log_shares(levels: Ints, count: int) -> Floats:
    return np.log((np.bincount(levels, minlength=count) + 0.5) / (len(levels) + 1)).astype(np.float32)
