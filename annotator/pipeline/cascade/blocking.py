"""The entries that are worth comparing with each row: those with its name, or with two of its values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from annotator.arrays import (
    Floats,
    Hashes,
    Ints,
    locate,
    members,
    offsets_of,
    pack,
    pick,
)
from annotator.graph.index import Index
from annotator.graph.storage import HashTable
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import Variants
from annotator.pipeline.cascade.fields import CodedField, HeldField
from annotator.pipeline.evidence.kind import Verdicts, judge
from annotator.pipeline.evidence.names import name_kinds
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import mix, numbered_texts
from annotator.text.keys import name_keys

_MOST_FIELDS = 7  # the rarest ones; their pairs grow with the square
_USUAL_BLOCK, _LARGEST_BLOCK = 2, 12  # entries


@dataclass(frozen=True, eq=False)
class NamedEntries:
    """A column's texts with the entries that have those names, but for a slip at most."""

    index: Index
    texts: pl.Series  # distinct
    text: Ints  # for each row, a place among those
    hits: Hits

    @classmethod
    def of(cls, cells: pl.Series, index: Index) -> "NamedEntries":
        text, texts = numbered_texts(cells)
        keys, every = name_keys(texts.str.head(SETTINGS.longest_mention)), np.arange(len(texts))
        search = Search(Lookup(index, Variants.of(every, np.zeros(len(keys), np.uint8), keys)), len(keys))
        search.near(np.bincount(search.hits.mention, search.hits.edits == 0, len(keys)) == 0, 1)
        return cls(index, texts, text, search.hits[search.hits.edits <= 1].best())

    def pairs(self) -> Ints:
        row, hit = members(offsets_of(self.hits.mention, len(self.texts)), self.text)
        return pack(row, self.hits.entity.take(hit))

    def quality(self, row: Ints, entity: Ints) -> Floats:
        """As in `Hits`; 0 for another name."""
        hits = self.hits
        return pick(hits.quality, locate(pack(hits.mention, hits.entity), pack(self.text[row], entity)))

    def verdicts(self, row: Ints, entity: Ints) -> Verdicts:
        """Those of the kinds of value, as on "Tony" and "Toby"."""
        kinds = [kind for kind in name_kinds(self.index) if not kind.is_of_columns]
        return judge(kinds, self.texts.gather(self.text[row]), self.index.entities.label.take(entity))


class Blocks:
    """The entries by single fields and by pairs of them, where few entries are alike in those."""

    def __init__(self, fields: Sequence[CodedField]) -> None:
        chance = np.array([each.share @ each.share for each in fields])
        limit = _USUAL_BLOCK / len(fields[0].code) if fields else 0
        rarest = chance.argsort(kind="stable")[:_MOST_FIELDS].tolist()
        pairs = combinations([each for each in rarest if chance[each] > limit], 2)
        blocks = [(each, each) for each in rarest if chance[each] <= limit]
        blocks += [(one, other) for one, other in pairs if chance[one] * chance[other] <= limit]
        self._tables = {
            (one, other): HashTable(HashTable.encode(*_keys(fields[one].code, fields[other].code)))
            for one, other in blocks
        }

    def pairs(self, columns: Sequence[HeldField]) -> Iterator[Ints]:
        """Packed pairs of a row and an entry."""
        for (one, other), table in self._tables.items():
            sought, row = _keys(columns[one].code, columns[other].code)
            starts, counts = table.ranges(sought)
            place, entity = table.read(starts, counts * (counts <= _LARGEST_BLOCK))
            yield pack(row.take(place), entity)


def _keys(one: Ints, other: Ints) -> tuple[Hashes, Ints]:
    """A hash for each place that has both codes, and those places."""
    place = np.flatnonzero(np.minimum(one, other) >= 0)
    return mix(one.take(place), other.take(place) + 1), place
