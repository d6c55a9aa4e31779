"""Tables as RDF, under an OWL ontology made from their headers. No graph is involved."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from anyascii import anyascii
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.results.literals import XSD, column_literals, plain_literal
from annotator.tables.profile import ColumnKind, Profile, profile
from annotator.tables.table import Table

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_TYPE, _LABEL = NamedNode(_RDF + "type"), NamedNode(_RDFS + "label")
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
    prefixes = {"": ontology.base, "rdf": _RDF, "rdfs": _RDFS, "owl": _OWL, "xsd": XSD}
    with whole(out) as scratch:
        serialize(
            ontology.triples(tables, label_column), scratch, _FORMATS[out.suffix.lower()], prefixes=prefixes
        )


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

    @property
    def span(self) -> slice:
        return slice(self.position * self.table.height, (self.position + 1) * self.table.height)

    @property
    def texts(self) -> list[str]:
        return self.values.text[self.span].to_list()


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
    return re.findall("[A-Za-z0-9]+", anyascii(text[:100]))


def _camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(text))


class _Ontology:
    """Gives each class, property and individual an IRI of its own, and declares it on first use."""

    def __init__(self, base: str) -> None:
        NamedNode(base + "a")  # fails here, before anything is written
        self.base = base
        self._iri = NamedNode(base.removesuffix("#"))
        self._nodes: dict[Hashable, NamedNode] = {}
        self._uses: Counter[str] = Counter()
        self._pending: list[Triple] = []

    def triples(self, tables: Iterable[Table], label_column: str | None) -> Iterator[Triple]:
        yield Triple(self._iri, _TYPE, NamedNode(_OWL + "Ontology"))
        for table in tables:
            yield from self._table(table, label_column)

    def _table(self, table: Table, label_column: str | None) -> Iterator[Triple]:
        values = profile([table])
        columns = [_Column(table, values, position) for position in range(table.width)]
        label = _label_column(columns, label_column)
        named = label is not None and values.headers[label.position] not in _GENERIC_HEADERS
        row_class = self._class(label.words if label and named else table.name)
        rows = self._rows(table, label.texts if label else [""] * table.height, row_class)
        repeats: Counter[str] = Counter()
        facts = []
        for column in columns:
            if column is not label and column.kind is not ColumnKind.EMPTY:
                repeats[column.words] += 1
                facts.append(self._column(column, row_class, repeats[column.words]))
        yield from self._flush()
        for row, *objects in zip(rows, *(objects for _, objects in facts), strict=True):
            yield from (
                Triple(row, predicate, value)
                for (predicate, _), value in zip(facts, objects, strict=True)
                if value is not None
            )
            yield from self._flush()

    def _rows(self, table: Table, labels: list[str], row_class: NamedNode) -> Iterator[NamedNode]:
        """Namesakes within a table stay apart, since each row is an instance."""
        seen: Counter[str] = Counter()
        for number, label in zip(table.rows.tolist(), labels, strict=True):
            seen[label] += 1
            key = (row_class, label) if label and seen[label] == 1 else (row_class, table.name, number)
            yield self._node(key, "_".join(_words(label or f"{table.name} row {number}")), label, row_class)

    def _column(
        self, column: _Column, domain: NamedNode, repeat: int
    ) -> tuple[NamedNode, Iterable[NamedNode | Literal | None]]:
        """The column's property, and its value in each row."""
        objects: Iterable[NamedNode | Literal | None]
        if column.kind is ColumnKind.NAME:
            sort, target = "ObjectProperty", self._class(column.words)
            objects = (
                self._node((target, text), "_".join(_words(text)), text, target) if text else None
                for text in column.texts
            )
        else:
            objects = column_literals(
                column.table.column(column.position), column.values, column.span, column.kind
            )
            datatypes = {literal.datatype for literal in objects if literal is not None}
            sort = "DatatypeProperty"
            target = datatypes.pop() if len(datatypes) == 1 else NamedNode(_RDFS + "Literal")
        header = column.table.header[column.position] or column.words
        key = (domain, header.casefold(), repeat, target)
        is_new = key not in self._nodes
        predicate = self._node(key, "has" + _camel(column.words), header, NamedNode(_OWL + sort))
        if is_new:
            self._pending.append(Triple(predicate, NamedNode(_RDFS + "domain"), domain))
            self._pending.append(Triple(predicate, NamedNode(_RDFS + "range"), target))
        return predicate, objects

    def _class(self, words: str) -> NamedNode:
        name = re.sub(r"^(?=\d)", "_", _camel(words))  # in RDF/XML a class is an element's name
        return self._node(words.casefold(), name, words, NamedNode(_OWL + "Class"))

    def _node(self, key: Hashable, name: str, label: str, sort: NamedNode) -> NamedNode:
        if key not in self._nodes:
            name = name or "_"
            self._uses[name] += 1
            # No name holds a hyphen, so a numbered one cannot meet another.
            node = NamedNode(self.base + (name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"))
            self._nodes[key] = node
            self._pending.append(Triple(node, _TYPE, sort))
            if label:
                self._pending.append(Triple(node, _LABEL, plain_literal(label)))
        return self._nodes[key]

    def _flush(self) -> list[Triple]:
        pending, self._pending = self._pending, []
        return pending
