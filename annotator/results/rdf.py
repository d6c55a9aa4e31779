"""The rows of an annotated table as Turtle, in the classes and properties of the graph."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from annotator.graph.vocabulary import PLAIN, profiles
from annotator.pipeline.annotation import Annotation
from annotator.results.literals import column_literals, plain_literal
from annotator.results.sheets import cells_by_column
from annotator.tables.profile import Profile, profile

Node = NamedNode | BlankNode


def to_rdf(annotation: Annotation, vocabulary: str = PLAIN) -> bytes:
    """A name without a link is a blank node with that label, so that the rest of its row is not lost."""
    return serialize(_triples(annotation, vocabulary), format=RdfFormat.TURTLE) or b""


def _triples(annotation: Annotation, vocabulary: str) -> Iterator[Triple]:
    table, values = annotation.table, profile([annotation.table])
    plain = profiles()[PLAIN]
    has_type, has_label = NamedNode((profiles()[vocabulary].type or plain.type)[0]), NamedNode(plain.label[0])
    types = dict(annotation.columns.select("column", "type").drop_nulls().iter_rows())
    nodes: dict[int, Sequence[Node | None]] = {}
    for column, named in _named_nodes(annotation, values):
        nodes[column] = [pair[0] if pair else None for pair in named]
        for node, label in dict(filter(None, named)).items():
            yield Triple(node, has_label, plain_literal(label))
            if column in types:
                yield Triple(node, has_type, _iri(types[column]))
    for subject, column, iri in annotation.relations.select("subject", "object", "property").iter_rows():
        if subject not in nodes:
            continue
        span = slice(column * table.height, (column + 1) * table.height)
        objects: Sequence[Node | Literal | None] = nodes.get(column) or column_literals(
            table.column(column), values, span, values.kinds[column]
        )
        predicate = _iri(iri)
        for start, end in dict.fromkeys(zip(nodes[subject], objects, strict=True)):
            if start is not None and end is not None:
                yield Triple(start, predicate, end)


def _named_nodes(
    annotation: Annotation, values: Profile
) -> Iterator[tuple[int, list[tuple[Node, str] | None]]]:
    """For each linked column, the node and label in each row."""
    table = annotation.table
    for column, cells in cells_by_column(annotation):
        linked = cells.drop_nulls("entity").select("row", "entity", "label")
        links = {row: (iri, label) for row, iri, label in linked.iter_rows()}
        texts = values.text.slice(column * table.height, table.height)
        named: list[tuple[Node, str] | None] = []
        for row, text in zip(table.rows.tolist(), texts, strict=True):
            if row in links:
                named.append((_iri(links[row][0]), links[row][1] or text))
            else:
                named.append((BlankNode(f"r{row}c{column}"), text) if text else None)
        yield column, named


def _iri(text: str) -> NamedNode:
    try:
        return NamedNode(text)
    except ValueError:  # real dumps hold IRIs with characters that the standard forbids
        return NamedNode(quote(text, safe=":/?&=@!$'()*+,;"))
