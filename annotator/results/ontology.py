"""Tables as RDF, under an OWL ontology made from their headers. No graph is involved."""

import re
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from anyascii import anyascii
from pyoxigraph import NamedNode, RdfFormat, parse, serialize

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.results.literals import (
    LABEL,
    RDF,
    RDFS,
    TYPE,
    XSD,
    column_literals,
    column_texts,
    datatype_of,
    plain_literal,
)
from annotator.tables.profile import ColumnKind, Profile, profile
from annotator.tables.table import Table

_OWL = "http://www.w3.org/2002/07/owl#"
_BATCH_CELLS = 100_000
_WORD = re.compile("[A-Za-z0-9]+")
_FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".owl": RdfFormat.RDF_XML,
    ".rdf": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
}
_GENERIC_HEADERS = {"", "name", "title", "label"}  # they say nothing of what a row is


def export_tables(tables: Iterable[Table], out: Path, base: str, label_column: str | None = None) -> None:
    """Write the tables and their ontology to one file, in the RDF syntax that its suffix names."""
    if out.suffix.lower() not in _FORMATS:
        raise AnnotatorError(f"{out}: the name must end in one of {', '.join(_FORMATS)}")
    try:
        ontology = _Ontology(base if base.endswith(("#", "/")) else base + "#")
    except ValueError as error:
        raise AnnotatorError(f"the base {base!r} is no absolute IRI ({error})") from None
    prefixes = {"": ontology.base, "rdf": RDF, "rdfs": RDFS, "owl": _OWL, "xsd": XSD}
    format = _FORMATS[out.suffix.lower()]
    with whole(out) as scratch, tempfile.TemporaryFile(dir=out.parent) as lines:
        lines.writelines(map(str.encode, ontology.lines(tables, label_column)))
        lines.seek(0)
        serialize(parse(lines, RdfFormat.N_TRIPLES), scratch, format, prefixes=prefixes)


def _batches(tables: Iterable[Table]) -> Iterator[list[Table]]:
    batch, cells = [], 0
    for table in tables:
        batch.append(table)
        if (cells := cells + len(table.cells)) >= _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    yield batch


def _profiles(tables: list[Table]) -> Iterator[Profile]:
    """Each table's own, cut from that of all: a small table alone costs as much as thousands of cells."""
    parts, cells, columns = vars(profile(tables)) if tables else {}, 0, 0
    for table in tables:
        by_cell, by_column = slice(cells, cells + len(table.cells)), slice(columns, columns + table.width)
        yield Profile(
            **{name: part[by_column if isinstance(part, list) else by_cell] for name, part in parts.items()}
        )
        cells, columns = by_cell.stop, by_column.stop


@dataclass(frozen=True)
class _Column:
    table: Table
    values: Profile
    position: int

    @property
    def kind(self) -> ColumnKind:
        return self.values.kinds[self.position]

    @property
    def words(self) -> str:
        return self.values.headers[self.position] or f"column {self.position}"

    @cached_property
    def texts(self) -> list[str]:
        return column_texts(self.table, self.values, self.position)


def _label_column(columns: list[_Column], wanted: str | None) -> _Column | None:
    """The column asked for, else the leftmost column of names that has about the most distinct ones."""
    if wanted is None:
        names = [column for column in columns if column.kind is ColumnKind.NAME]
        distinct = np.array([len(set(column.texts) - {""}) for column in names])
        return names[np.argmax(distinct >= 0.6 * distinct.max())] if names else None
    table = columns[0].table
    headers = [header.casefold() for header in table.header]
    if wanted.casefold() in headers:
        return columns[headers.index(wanted.casefold())]
    if wanted.isdecimal() and int(wanted) < table.width:
        return columns[int(wanted)]
    raise AnnotatorError(f"{table.name}: has no column {wanted!r}")


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:100] if text.isascii() else anyascii(text[:100]))


def _camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(text))


class _Ontology:
    """Gives each class, property and individual an IRI of its own, and declares it on first use."""

    def __init__(self, base: str) -> None:
        NamedNode(base + "a")  # fails here, before anything is written
        self.base = base
        self._nodes: dict[Hashable, str] = {}
        self._uses: Counter[str] = Counter()
        self._pending: list[str] = []

    def lines(self, tables: Iterable[Table], label_column: str | None) -> Iterator[str]:
        """N-Triples, a few lines at a time."""
        yield f"<{self.base.removesuffix('#')}> {TYPE} <{_OWL}Ontology> .\n"
        for batch in _batches(tables):
            for table, values in zip(batch, _profiles(batch), strict=True):
                yield from self._table(table, values, label_column)

    def _table(self, table: Table, values: Profile, label_column: str | None) -> Iterator[str]:
        columns = [_Column(table, values, position) for position in range(table.width)]
        label = _label_column(columns, label_column)
        named = label is not None and values.headers[label.position] not in _GENERIC_HEADERS
        row_class = self._class(label.words if label and named else table.name)
        rows = self._rows(table, label.texts if label else [""] * table.height, row_class)
        repeats: Counter[str] = Counter()
        predicates, facts = [], []
        for column in columns:
            if column is not label and any(column.texts):
                repeats[column.words] += 1
                predicate, cells = self._column(column, row_class, repeats[column.words])
                predicates.append(predicate)
                facts.append(cells)
        yield self._flush()
        for row, *objects in zip(rows, *facts, strict=True):
            stated = [
                f"{row} {each} {value} .\n" for each, value in zip(predicates, objects, strict=True) if value
            ]
            yield "".join(stated) + self._flush()

    def _rows(self, table: Table, labels: list[str], row_class: str) -> Iterator[str]:
        """Namesakes within a table stay apart, since each row is an instance."""
        seen: set[str] = set()
        for number, label in zip(table.rows.tolist(), labels, strict=True):
            key = (row_class, label) if label and label not in seen else (row_class, table.name, number)
            seen.add(label)
            yield self._node(key, "_".join(_words(label or f"{table.name} row {number}")), label, row_class)

    def _column(self, column: _Column, domain: str, repeat: int) -> tuple[str, Iterable[str | None]]:
        """The column's property, and its value in each row."""
        objects: Iterable[str | None]
        if column.kind is ColumnKind.NAME:
            sort, target = "ObjectProperty", self._class(column.words)
            objects = (self._individual(text, target) if text else None for text in column.texts)
        else:
            objects = column_literals(column.table, column.values, column.position)
            datatypes = {datatype_of(literal) for literal in set(objects) if literal}
            sort = "DatatypeProperty"
            target = datatypes.pop() if len(datatypes) == 1 else f"<{RDFS}Literal>"
        header = column.table.header[column.position] or column.words
        key = (domain, header.casefold(), repeat, target)
        is_new = key not in self._nodes
        predicate = self._node(key, "has" + _camel(column.words), header, f"<{_OWL}{sort}>")
        if is_new:
            self._pending.append(
                f"{predicate} <{RDFS}domain> {domain} .\n{predicate} <{RDFS}range> {target} .\n"
            )
        return predicate, objects

    def _individual(self, text: str, sort: str) -> str:
        return self._nodes.get((sort, text)) or self._node((sort, text), "_".join(_words(text)), text, sort)

    def _class(self, words: str) -> str:
        name = re.sub(r"^(?=\d)", "_", _camel(words))  # in RDF/XML a class is an element's name
        return self._node(words.casefold(), name, words, f"<{_OWL}Class>")

    def _node(self, key: Hashable, name: str, label: str, sort: str) -> str:
        if key not in self._nodes:
            name = name or "_"
            self._uses[name] += 1
            # No name holds a hyphen, so a numbered one cannot meet another.
            number = "" if self._uses[name] == 1 else f"-{self._uses[name]}"
            self._nodes[key] = node = f"<{self.base}{name}{number}>"
            self._pending.append(f"{node} {TYPE} {sort} .\n")
            if label:
                self._pending.append(f"{node} {LABEL} {plain_literal(label)} .\n")
        return self._nodes[key]

    def _flush(self) -> str:
        pending, self._pending = self._pending, []
        return "".join(pending)
