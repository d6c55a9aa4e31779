import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, Namespace

from annotator.cli import main
from annotator.results.ontology import export_tables
from annotator.tables.table import from_rows

EX = Namespace("http://example.org/table#")
SYNTAXES = {".ttl": "turtle", ".nt": "nt", ".owl": "xml", ".jsonld": "json-ld"}


def export(folder, text, *options):
    (folder / "t.csv").write_text(text, encoding="utf-8")
    assert main(["export", str(folder / "t.csv"), "--out", str(folder / "t.ttl"), *options]) == 0
    return Graph().parse(folder / "t.ttl")


def test_rows_are_instances_and_names_are_objects(tmp_path):
    assert set(export(tmp_path, "Country,Capital\nChina,Beijing\n")) >= {
        (EX.China, RDF.type, EX.Country),
        (EX.China, RDFS.label, Literal("China")),
        (EX.China, EX.hasCapital, EX.Beijing),
        (EX.Beijing, RDF.type, EX.Capital),
        (EX.Country, RDF.type, OWL.Class),
        (EX.hasCapital, RDF.type, OWL.ObjectProperty),
        (EX.hasCapital, RDFS.domain, EX.Country),
        (EX.hasCapital, RDFS.range, EX.Capital),
    }


@pytest.mark.parametrize(
    ("cell", "value", "datatype"),
    [
        ("1.9 million", "1900000", XSD.integer),
        ("2,5", "2.5", XSD.decimal),
        ("29 May 1953", "1953-05-29", XSD.date),
        ("1953", "1953", XSD.gYear),
        ("1953-05-29 11:30:00", "1953-05-29T11:30:00", XSD.dateTime),
        ("yes", "true", XSD.boolean),
        *(
            (cell, cell, None)
            for cell in ["007", "01/02/2003", "1571-1630", "1.234", "<0.05", "5 km", "c. 1953"]
        ),
    ],
)
def test_literals(tmp_path, cell, value, datatype):
    graph = export(tmp_path, f"Peak;Fact\nAlp;{cell}\n")
    assert graph.value(EX.Alp, EX.hasFact) == Literal(value, datatype=datatype)
    assert graph.value(EX.hasFact, RDFS.range) == (datatype or XSD.string)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.20", "1E5", "<0.05", "n/a"], ['"1.20"', '"1E5"', '"<0.05"']),
        (["1.20", "3", "n/a"], ["1.20", "3"]),
        (["1,50", "12.000,25"], ["1.50", "12000.25"]),
        (["1E5", "2.5"], ["1E5", "2.5"]),
        (["<LOD>", "0.5", "0.25"], ['"<LOD>"', '"0.5"', '"0.25"']),
        (
            ["before May 1953", "2 June 1953", "3 June 1953", "1953-06"],
            ['"before May 1953"', "1953-06-02", "1953-06-03", "1953-06"],
        ),
    ],
)
def test_values_stay_as_written_unless_the_whole_column_is_numeric(tmp_path, cells, expected):
    rows = [[f"Site {'abcd'[at]}", cell] for at, cell in enumerate(cells)]
    export_tables([from_rows("t", ["Site", "Lead"], rows)], tmp_path / "t.nt", str(EX))
    values = [
        each.object for each in pyoxigraph.parse(path=tmp_path / "t.nt") if "hasLead" in str(each.predicate)
    ]
    assert [
        str(each) if each.datatype.value == str(XSD.string) else each.value for each in values
    ] == expected


def test_names_stay_as_written(tmp_path):
    graph = export(tmp_path, "Field,Kind\nItems,List<String>\nSizes,List<Integer>\n")
    assert graph.value(graph.value(EX.Items, EX.hasKind), RDFS.label) == Literal("List<String>")


def test_namesakes_stay_apart(tmp_path):
    graph = export(tmp_path, "Country,Capital\nMonaco,Monaco\nCongo,Kinshasa\nCongo,Brazzaville\n")
    assert len(set(graph.subjects(RDF.type, EX.Country))) == 3
    assert graph.value(EX.Monaco, EX.hasCapital) not in (None, EX.Monaco)


def test_label_column(tmp_path):
    graph = export(tmp_path, "Country,Capital\nChina,Beijing\n", "--label-column", "capital")
    assert (EX.Beijing, EX.hasCountry, EX.China) in graph


@pytest.mark.parametrize("options", [["--base", "no iri"], ["--label-column", "9"], ["--out", "t.csv"]])
def test_refusals_leave_nothing(tmp_path, monkeypatch, capsys, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("a,b\nx,y\n")
    assert main(["export", "t.csv", "--out", "t.ttl", *options]) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\nx,y\n"]


TEXT = (
    st.text(max_size=6) | st.text('a1 .-<>&"\\\r\n\0\uffff#%') | st.sampled_from(["", "1e300", "1979", "A"])
)
ROW = st.lists(TEXT, min_size=3, max_size=3)


@pytest.mark.parametrize("suffix", SYNTAXES)
@settings(derandomize=True, max_examples=50, deadline=None)
@given(name=TEXT, header=ROW, rows=st.lists(ROW, max_size=4))
def test_any_table_parses_in_another_parser(tmp_path_factory, suffix, name, header, rows):
    out = tmp_path_factory.getbasetemp() / f"any{suffix}"
    export_tables([from_rows(name, header, rows)], out, str(EX))
    graph = Graph().parse(out, format=SYNTAXES[suffix])
    classes = list(graph.subjects(RDF.type, OWL.Class))
    assert max(len(set(graph.subjects(RDF.type, each))) for each in classes) >= len(rows)
    assert all(len(list(graph.objects(subject, RDF.type))) == 1 for subject in graph.subjects())
