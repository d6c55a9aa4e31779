"""An ontology in OBO Graphs JSON as the triples that its OWL edition has."""

import json
from collections.abc import Iterator
from typing import IO, Any

import polars as pl
from polars import col

from annotator.graph.indexing.curies import OBO, OBO_IN_OWL, expanded
from annotator.graph.local.obo import PROVENANCE
from annotator.graph.triples import OWL, RDF, RDFS, SCHEMA

_Row = tuple[str, str, str | None, str | None]

_KINDS = {"CLASS": "Class", "PROPERTY": "ObjectProperty", "INDIVIDUAL": "NamedIndividual"}
_PROPERTY_KINDS = {"ANNOTATION": "AnnotationProperty", "DATA": "DatatypeProperty"}
_EDGES = {
    "is_a": RDFS + "subClassOf",
    "subPropertyOf": RDFS + "subPropertyOf",
    "type": RDF + "type",
    "inverseOf": OWL + "inverseOf",
}


def obo_graphs_triples(stream: IO[bytes]) -> Iterator[pl.DataFrame]:
    for graph in json.load(stream)["graphs"]:
        rows = [row for node in graph.get("nodes", ()) for row in _of_node(node)]
        for edge in graph.get("edges", ()):
            rows.append((edge["sub"], _EDGES.get(edge["pred"], edge["pred"]), edge["obj"], None))
        triples = pl.DataFrame(rows, SCHEMA, orient="row").drop_nulls("object")
        yield triples.filter(~col("predicate").str.contains(PROVENANCE)).with_columns(
            expanded(col("subject", "predicate")),
            pl.when(col("tag").is_null()).then(expanded(col("object"))).otherwise("object"),
        )


def _of_node(node: dict[str, Any]) -> Iterator[_Row]:
    id, meta = node["id"], node.get("meta") or {}
    if kind := _PROPERTY_KINDS.get(node.get("propertyType", "")) or _KINDS.get(node.get("type", "")):
        yield id, RDF + "type", OWL + kind, None
    texts = [
        (RDFS + "label", node.get("lbl")),
        (OBO + "IAO_0000115", (meta.get("definition") or {}).get("val")),
        (OWL + "deprecated", "true" if meta.get("deprecated") else None),
        *((RDFS + "comment", comment) for comment in meta.get("comments", ())),
        *((OBO_IN_OWL + "hasDbXref", each.get("val")) for each in meta.get("xrefs", ())),
        *((each["pred"], each.get("val")) for each in meta.get("basicPropertyValues", ())),
    ]
    for synonym in meta.get("synonyms", ()):
        scope = synonym.get("pred", "hasRelatedSynonym").rpartition("#")[2]
        texts.append((OBO_IN_OWL + scope, synonym.get("val")))
    yield from ((id, predicate, text, "") for predicate, text in texts)
