"""Lists, broader terms, guessed relations and plain ids, in each output. The annotations are made by hand."""

import json
from dataclasses import replace

import polars as pl
import pytest
from rdflib import DCTERMS, RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef

from annotator.api.result import TableResult
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, Annotation
from annotator.results.explanation import explain
from annotator.results.formats import render
from annotator.runs.checkpoints import read_annotations, write_results
from annotator.runs.folder import open_folder
from annotator.tables.table import from_rows
from tests.runs.folders import ID, ONTOLOGY

THINGS, TERMS = Namespace(ID), Namespace(ONTOLOGY)


def frame(schema, *rows):
    return pl.DataFrame([dict(zip(schema, row, strict=False)) for row in rows], schema)


def relation(subject, other, name, guessed=False):
    row = {"subject": subject, "object": other, "property": ONTOLOGY + name, "label": name, "confidence": 0.9}
    return pl.DataFrame([row | {"guessed": guessed}], RELATIONS)


def turtle(annotation, graph=None):
    return Graph().parse(data=render("rdf", annotation, "rdf", graph=graph), format="turtle")


@pytest.fixture
def found():
    body = [["Paris", "France, Spain", "<5000", "48.9"], ["Old Rome", "Italy", "1200", "41.9"]]
    return Annotation(
        from_rows("t", ["Place", "Lands", "People", "Latitude"], body),
        frame(
            CELLS,
            (1, 0, "Paris", ID + "Paris", "Paris", 0.9),
            (2, 0, "Old Rome", None, None, 0.9),
            (1, 1, "France, Spain", None, None, 0.9),
            (2, 1, "Italy", ID + "Italy", "Italy", 0.9),
        ),
        frame(
            COLUMNS,
            (0, "Place", "entity", True, ONTOLOGY + "City", "city"),
            (1, "Lands", "entity", False, ONTOLOGY + "City", "city"),
        ),
        pl.concat([relation(0, 1, "country"), relation(0, 2, "population"), relation(0, 3, "density", True)]),
        frame(RIVALS),
        frame(
            CELLS, (1, 1, "France", ID + "France", "France", 0.9), (1, 1, "Spain", ID + "Spain", "Spain", 0.7)
        ),
        frame(CELLS, (2, 0, "Old Rome", ID + "Rome", "Rome", 0.8)),
    )


def test_rdf_states_only_what_the_table_states(found, sample_graph):
    graph = turtle(found, sample_graph)
    assert set(graph.objects(THINGS.Paris, TERMS.country)) == {THINGS.France, THINGS.Spain}
    assert set(graph.objects(None, TERMS.population)) == {Literal("<5000"), Literal("1200")}
    assert (None, TERMS.density, None) not in graph
    old = graph.value(None, RDFS.label, Literal("Old Rome"))
    assert isinstance(old, BNode) and list(graph.subject_predicates(THINGS.Rome)) == [(old, SKOS.broadMatch)]
    assert set(graph.subjects(RDF.type, TERMS.City)) == {THINGS.Paris, old}


@pytest.mark.parametrize("id", ["AW", "362", "site 7 <b>", "1:2", "a:[%zz", "#1"])
def test_a_master_lists_id_gives_valid_rdf(found, id):
    graph = turtle(replace(found, cells=found.cells.with_columns(pl.col("entity").replace(ID + "Paris", id))))
    node = graph.value(None, RDFS.label, Literal("Paris"))
    assert isinstance(node, URIRef) and (
        id[:2] == "a:" or graph.value(node, DCTERMS.identifier) == Literal(id)
    )


def test_a_vocabulary_alone_gives_each_row_a_blank_node(found):
    unlinked = replace(found, cells=frame(CELLS), listed=frame(CELLS), broader=frame(CELLS))
    graph = turtle(unlinked)
    node = graph.value(None, RDFS.label, Literal("Old Rome"))
    assert (node, RDF.type, TERMS.City) in graph and (node, TERMS.country, Literal("Italy")) in graph
    columns = frame(COLUMNS, (3, "Latitude", "number", False, ONTOLOGY + "lat"))
    graph = turtle(replace(unlinked, columns=columns, relations=frame(RELATIONS)))
    assert sorted(map(str, graph.objects(None, TERMS.lat))) == ["41.9", "48.9"]


def test_lists_and_broader_terms_in_jsonl_words_and_frames(found):
    records = [json.loads(line) for line in render("jsonl", found, "rdf").splitlines()]
    kinds = {each["entity"]: each["record"] for each in records if "entity" in each}
    assert (kinds[ID + "Spain"], kinds[ID + "Rome"]) == ("listed", "broader")
    assert "'Spain' is linked to Spain" in explain(found, 1, 1)
    assert f"Not linked: Rome <{ID}Rome> is only a broader term" in explain(found, 2, 0)
    table = TableResult(found).to_frame()
    assert table.loc[1, "Lands confidence"] == 0.7 and table["Place IRI"].count() == 1


def test_a_checkpoint_keeps_lists_and_broader_terms(found, tmp_path):
    write_results(open_folder(tmp_path), "name", [found], {})
    stored = read_annotations(open_folder(tmp_path), "name")["t"]
    assert stored.listed.equals(found.listed) and stored.broader.equals(found.broader)
