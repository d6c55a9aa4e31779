"""The rows of an annotated table as Turtle, in the classes and properties of the graph.

It states what the table states: no guessed relation, and no class that the graph denies an entity.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from pyoxigraph import RdfFormat, parse, serialize

from annotator.graph.interface import Graph
from annotator.graph.vocabulary import PLAIN, profiles
from annotator.pipeline.annotation import Annotation
from annotator.results.literals import (
    LABEL,
    TYPE,
    column_literals,
    column_texts,
    id_term,
    iri_term,
    plain_literal,
)
from annotator.tables.profile import ColumnKind, profile

_BROADER = "<http://www.w3.org/2004/02/skos/core#broadMatch>"
_IDENTIFIER = "<http://purl.org/dc/terms/identifier>"

_Triple = tuple[str, str, str]


def to_rdf(annotation: Annotation, vocabulary: str = PLAIN, graph: Graph | None = None) -> bytes:
    """Without the graph, no linked entity is given its column's class."""
    triples = dict.fromkeys(_Statements(annotation, vocabulary, graph).triples())
    lines = "".join(f"{subject} {predicate} {value} .\n" for subject, predicate, value in triples)
    return serialize(parse(lines, RdfFormat.N_TRIPLES), format=RdfFormat.TURTLE) or b""


class _Statements:
    def __init__(self, annotation: Annotation, vocabulary: str, graph: Graph | None) -> None:
        self.annotation, self.table, self.graph = annotation, annotation.table, graph
        self.values, self.rows = profile([self.table]), self.table.rows.tolist()
        self.is_plain = vocabulary == PLAIN
        self.has_type = id_term(profiles()[vocabulary].type[0]) if profiles()[vocabulary].type else TYPE
        self.types = dict(annotation.columns.select("column", "type").drop_nulls().iter_rows())
        self.links = pl.concat([annotation.cells, annotation.listed]).drop_nulls("entity")
        self.linked_columns = set(annotation.cells["column"].unique())
        self.nodes: dict[int, list[Sequence[str]]] = {}  # for a column, those of each row

    def triples(self) -> Iterator[_Triple]:
        relations = self.annotation.relations.filter(~pl.col("guessed"))
        subjects = self.annotation.columns.filter("is_subject").drop_nulls("type")["column"]
        for column in sorted({*self.linked_columns, *relations["subject"], *subjects}):
            yield from self._things(column)
        for row, column, id in self.annotation.broader.select("row", "column", "entity").iter_rows():
            yield _blank(row, column), _BROADER, id_term(id)
        for subject, column, id in relations.select("subject", "object", "property").iter_rows():
            yield from self._relate(self.nodes[subject], id_term(id), column)
        if self.is_plain and not self.nodes and self.annotation.relations.is_empty():
            yield from self._glossary_terms()

    def _things(self, column: int) -> Iterator[_Triple]:
        """A name without a link is a blank node with that label, so that the rest of its row is not lost."""
        links, kind = self.links.filter(column=column), self.types.get(column)
        of_kind = self._instances(links["entity"].unique(), kind) if kind else set()
        terms: dict[str, str] = {}
        in_row = defaultdict(list)
        for row, id, label, text in links.select("row", "entity", "label", "text").iter_rows():
            if id not in terms:
                terms[id] = id_term(id)
                yield terms[id], LABEL, plain_literal(label or text)
                if iri_term(id) is None:
                    yield terms[id], _IDENTIFIER, plain_literal(id)
                if kind and id in of_kind:
                    yield terms[id], self.has_type, id_term(kind)
            in_row[row].append(terms[id])
        is_name = column in self.linked_columns or self.values.kinds[column] is ColumnKind.NAME
        kind = kind and id_term(kind)
        for row, text in zip(self.rows, column_texts(self.table, self.values, column), strict=True):
            if text and row not in in_row:
                in_row[row].append(node := _blank(row, column))
                yield node, LABEL if is_name else _IDENTIFIER, plain_literal(text)
                if kind:
                    yield node, self.has_type, kind
        self.nodes[column] = [in_row.get(row, ()) for row in self.rows]

    def _instances(self, ids: pl.Series, kind: str) -> set[str]:
        if self.graph is None or ids.is_empty():
            return set()
        index = self.graph.index_around(ids.sort())
        entities = index.find_iris(ids)
        ids, entities = ids.filter(entities >= 0), entities[entities >= 0]
        owner, places = index.classes.of_typeset.of(index.entities.typeset[entities])
        classes, which = np.unique(index.classes.of_typeset.type[places], return_inverse=True)
        is_kind = (index.classes.iri.take(classes.astype(np.int64)) == kind).to_numpy()
        return set(ids.gather(owner[is_kind[which]]))

    def _relate(self, subjects: Sequence[Sequence[str]], predicate: str, column: int) -> Iterator[_Triple]:
        """What a row says of a list need not hold for each of its items, so a list is never a subject."""
        objects = self.nodes.get(column) or [
            (literal,) if literal else () for literal in column_literals(self.table, self.values, column)
        ]
        for starts, ends in zip(subjects, objects, strict=True):
            if len(starts) == 1:
                yield from ((starts[0], predicate, end) for end in ends)

    def _glossary_terms(self) -> Iterator[_Triple]:
        """A glossary's term says what a column holds, so it relates each row to that cell."""
        rows = [(f"_:r{row}",) for row in self.rows]
        for column, id in self.types.items():
            if predicate := iri_term(id):
                yield from self._relate(rows, predicate, column)


def _blank(row: int, column: int) -> str:
    return f"_:r{row}c{column}"
