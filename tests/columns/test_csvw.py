"""CSVW metadata, read by the `csvw` package, a validator."""

import json

import pytest

from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results.csvw import to_csvw
from annotator.results.sheets import to_csv
from annotator.tables.read import read_tables
from tests.columns.test_graph_evidence import PEOPLE, with_column
from tests.columns.vocabularies import BOOKS, GLOSSARY, ONTOLOGY
from tests.engine.world import EX, graph_of

csvw = pytest.importorskip("csvw")


def converted(folder, graph, text, name="my table"):
    """What the metadata says of the first row, by property."""
    (folder / "input.csv").write_text(text, encoding="utf-8")
    table = read_tables(str(folder / "input.csv"), name)[0]
    annotation = annotate_tasks([Task(table)], graph, Options())[0]
    written = to_csv(annotation)
    (folder / "out.csv").write_bytes(written)
    (folder / "out.csv-metadata.json").write_bytes(to_csvw(annotation, written, "out.csv"))
    described = csvw.CSVW(str(folder / "out.csv-metadata.json"), validate=True)
    assert described.is_valid, described.warnings
    row = next(iter(described.tables[0]))
    return {
        column.propertyUrl.uri.rpartition("/")[2]: (
            column.valueUrl.expand(**row) if column.valueUrl else row[column.name]
        )
        for column in described.tables[0].tableSchema.columns
        if not column.suppressOutput
    }


@pytest.mark.parametrize(("above", "separator"), [("", ","), ("Our cast\n\n", ";")])
def test_links_and_relations_are_described(tmp_path, above, separator):
    text = with_column("year", [1961, 1974, 1983, 1950, 1942]).replace(",", separator)
    row = converted(tmp_path, PEOPLE, above + text + "\n")
    assert row == {"rdf-schema#label": "Imogen Tarbuck", "owl#sameAs": EX + "a", "born": 1961}


def test_an_ontology_describes_things_without_links(tmp_path):
    text = "\n".join(line.strip() for line in BOOKS.strip().splitlines())
    assert converted(tmp_path, ONTOLOGY, text, "books") == {
        "rdf-schema#label": "Salt and Slate",
        "22-rdf-syntax-ns#type": EX + "Book",
        "numberOfPages": 212,
        "author": "Imogen Tarbuck",
    }


def test_a_glossary_term_relates_the_row_to_the_cell(tmp_path):
    row = converted(tmp_path, GLOSSARY, "customer number,order quantity\n007,3\n010,5\n")
    assert row == {"client": "007", "quantity": 3}


def test_an_iri_beyond_ascii_is_stated_as_it_is_and_not_percent_encoded(tmp_path):
    graph = graph_of(':Köln rdfs:label "Köln" . :Ulm rdfs:label "Ulm" . :Kiel rdfs:label "Kiel" .')
    assert converted(tmp_path, graph, "name\nUlm\nKiel\n")["owl#sameAs"] == EX + "Ulm"
    converted(tmp_path, graph, "name\nKöln\nUlm\n")
    column = json.loads((tmp_path / "out.csv-metadata.json").read_bytes())["tableSchema"]["columns"][1]
    assert "valueUrl" not in column and column["datatype"] == "anyURI"
    assert EX + "Köln" in (tmp_path / "out.csv").read_text(encoding="utf-8")
