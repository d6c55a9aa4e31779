"""Raw tables, as ids: instances of one class, with one value for each of some properties."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from annotator.arrays import Bools, Ints, factorize, members, offsets_of
from annotator.benchmark.generator.settings import Bounds
from annotator.graph.index import QUALIFIER, Index, ValueKind
from annotator.graph.storage import Strings
from annotator.graph.vocabulary import combined
from annotator.pipeline.candidates.lookup import is_instance

FORMULA_STARTS = "=+-@ \t\r\n"  # a spreadsheet may run what starts so
_LONGEST_CELL = 120  # bytes
_POOL = 5  # a class's rows come from at most this many times as many instances
_USES = 3  # a small class gives at most this many rows for each instance
_ENOUGH_CLASSES = 50
_QUERIES = 60  # tried for each class


@dataclass(frozen=True, eq=False)
class RawTable:
    type: int
    properties: Ints  # of the columns after the first
    values: Ints  # rows by columns: an entity or, under a property of another kind, a literal's place


def draw_tables(index: Index, bounds: Bounds, random: Generator, is_whole: bool = True) -> Iterator[RawTable]:
    """All the tables that the bounds allow. Classes take turns, so that the first few are varied."""
    drawer = _Drawer(index, bounds, random, is_whole)
    turn = (drawer.tables_of(kind) for kind in random.permutation(drawer.classes()).tolist())
    while True:
        unspent = []
        for tables in turn:
            if tables:
                yield tables.pop()
                unspent.append(tables)
        if not unspent:
            return
        turn = (tables for tables in unspent)


class _Drawer:
    def __init__(self, index: Index, bounds: Bounds, random: Generator, is_whole: bool) -> None:
        self.index, self.bounds, self.random, self._is_whole = index, bounds, random, is_whole
        sets, typeset = index.classes.of_typeset, index.entities.typeset
        self._by_typeset = np.argsort(typeset, kind="stable")
        self._typeset_offsets = offsets_of(typeset, len(sets.offsets) - 1)
        self._by_class = sets.of(np.arange(len(sets.offsets) - 1))[0][np.argsort(sets.type, kind="stable")]
        self._class_offsets = offsets_of(sets.type, len(index.classes.iri))
        # A column of names or types would only repeat the first column, or give its answer away.
        words, iris = combined(), index.properties.iri.take(np.arange(len(index.properties.iri)))
        self._telling = ~iris.is_in([*words.label, *words.alias, *words.type]).to_numpy()
        self._telling[QUALIFIER] = False

    def classes(self) -> Ints:
        """Those large enough. Abstractions that no instance has directly are used only for want of others."""
        classes = self.index.classes
        able = np.flatnonzero(~classes.general & (classes.size >= self.bounds.min_rows))
        direct = np.intersect1d(able, classes.of_typeset.type[classes.of_typeset.distance == 0])
        return direct if len(direct) >= _ENOUGH_CLASSES else able

    def tables_of(self, kind: int) -> list[RawTable]:
        bounds, instances = self.bounds, self._instances(kind)
        properties, values = self._values(instances)
        budget = min(bounds.rows_per_class, _USES * len(instances))
        tables, asked = [], set()
        for _ in range(_QUERIES):
            columns, rows = self._query(values)
            if len(columns) + 1 < bounds.min_columns or frozenset(columns) in asked:
                continue
            asked.add(frozenset(columns))
            for part in self._parts(self.random.permutation(rows)[:budget]):
                cells = np.column_stack([instances[part], values[:, part][columns].T])
                tables.append(RawTable(kind, properties[columns], cells))
                budget -= len(part)
            if budget < bounds.min_rows:
                break
        return [tables[place] for place in self.random.permutation(len(tables))]

    def _instances(self, kind: int) -> Ints:
        typesets = self._by_class[self._class_offsets[kind] : self._class_offsets[kind + 1]]
        places = members(self._typeset_offsets, typesets)[1]
        size = min(len(places), _POOL * self.bounds.rows_per_class)
        instances = np.sort(self._by_typeset[self.random.choice(places, size, replace=False)])
        return instances[_fits_cell(self.index.entities.label, instances)]

    def _values(self, instances: Ints) -> tuple[Ints, Ints]:
        """The well-filled properties, and for each of them and each instance, one value or -1."""
        facts = np.concatenate([self._links(instances), self._literals(instances)], axis=1)
        facts = facts[:, self._telling[facts[1]]]
        owner, property, value = facts[:, self.random.permutation(facts.shape[1])]
        properties, column = factorize(property)
        values = np.full((len(properties), len(instances)), -1)
        places, first = np.unique(column * len(instances) + owner, return_index=True)
        values.flat[places] = value[first]
        filled = (values >= 0).sum(axis=1) >= max(self.bounds.min_rows, self.bounds.min_fill * len(instances))
        return properties[filled], values[filled]

    def _links(self, instances: Ints) -> Ints:
        index = self.index
        owner, place = index.outgoing.of(instances)
        property, entity = index.outgoing.property[place], index.outgoing.entity[place]
        sound = (index.properties.kind[property] == ValueKind.ENTITY) & (entity != instances[owner])
        if not self._is_whole:  # a sample cannot tell an untyped object from a disambiguation page
            sound &= index.entities.typeset[entity] > 0
        sound &= ~index.is_disambiguation_page(entity)
        wanted = index.properties.range[property]
        ranged = np.flatnonzero(sound & (wanted >= 0))
        # Few graphs state that their things are instances of a root class.
        ranged = ranged[~index.classes.general[wanted[ranged]] | (index.classes.size[wanted[ranged]] > 0)]
        sound[ranged] = is_instance(index, entity[ranged], wanted[ranged])
        return np.stack([owner, property, entity])[:, sound & _fits_cell(index.entities.label, entity)]

    def _literals(self, instances: Ints) -> Ints:
        literals = self.index.literals
        owner, place = literals.of(instances)
        property, kind = literals.property[place], literals.kind[place]
        sound = (kind != ValueKind.TEXT) | _fits_cell(literals.text, place)
        return np.stack([owner, property, place])[:, sound & (kind == self.index.properties.kind[property])]

    def _query(self, values: Ints) -> tuple[list[int], Ints]:
        """Random properties, passing over those that would leave too few rows, and the rows with them all."""
        wanted = self.random.integers(self.bounds.min_columns, self.bounds.max_columns, endpoint=True) - 1
        columns: list[int] = []
        rows = np.arange(values.shape[1])
        for column in self.random.permutation(len(values)).tolist():
            left = rows[values[column, rows] >= 0]
            if len(left) >= self.bounds.min_rows and len(columns) < wanted:
                columns.append(column)
                rows = left
        return columns, rows

    def _parts(self, rows: Ints) -> list[Ints]:
        bounds = self.bounds
        most = min(bounds.tables_per_query, len(rows) // bounds.min_rows)
        sizes = self.random.integers(bounds.min_rows, bounds.max_rows, most, endpoint=True)
        return [part for part in np.split(rows, np.cumsum(sizes))[:-1] if len(part) >= bounds.min_rows]


def _fits_cell(texts: Strings, ids: Ints) -> Bools:
    starts = texts.offsets[ids]
    lengths = texts.offsets[ids + 1] - starts
    fits = (lengths > 0) & (lengths <= _LONGEST_CELL)
    fits[fits] = ~np.isin(texts.data[starts[fits]], list(FORMULA_STARTS.encode()))
    return fits
