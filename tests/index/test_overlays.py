import numpy as np
import pytest

from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.indexing import index_in_memory
from annotator.graph.indexing.stores import ArrayStore
from annotator.graph.local.folder import build_index, open_index
from annotator.graph.opening import open_graph
from annotator.graph.overlay import splicing
from annotator.graph.overlay.merging import write_merged
from annotator.graph.overlay.resolving import find_names
from annotator.text.names import Form
from tests.index.graphs import View, frame, ntriples

BASE = """
    dbo:City rdfs:subClassOf dbo:Place
    dbr:Ulm a dbo:City
    dbr:Ulm dbo:country dbr:Germany
    dbr:Ulm dbo:motto "Spatz"
    dbr:Bad_Ems a dbo:City
    dbr:Ems_Spa dbo:wikiPageRedirects dbr:Bad_Ems
"""
ADDED = """
    dbr:Ulm skos:altLabel "Ulma"
    dbr:Ulm dbo:motto "Spatz"
    dbr:Ulm ex:code "U1"
    dbr:Bad_Ems skos:altLabel "B Ems"
    dbr:Bad_Ems skos:altLabel "Ulm"
    ex:Spa rdfs:subClassOf dbo:City
    ex:kiln a ex:Spa
    ex:kiln rdfs:label "Kiln, Old"
    ex:kiln dbo:country dbr:Germany
    ex:kiln ex:twin dbr:Ulm
    ex:kiln ex:code "K2"
"""


def test_an_overlay_gives_what_one_build_would(monkeypatch):
    monkeypatch.setattr(splicing, "_STEP", 2)
    base = index_in_memory([frame(BASE)])
    write_merged(base, index_in_memory([frame(ADDED)]), changes := ArrayStore())
    merged = View(Index.from_arrays({**base.arrays(), **changes.read_all()}, "", ""))
    whole = View(index_in_memory([frame(BASE + ADDED)]))
    assert merged.labels == whole.labels
    for entity in whole.entities:
        assert (merged.names(entity), merged.types(entity)) == (whole.names(entity), whole.types(entity))
        assert sorted(merged.values(entity)) == sorted(whole.values(entity))
        for direction in ("outgoing", "incoming"):
            assert sorted(merged.links(entity, direction)) == sorted(whole.links(entity, direction))
    assert all(sorted(merged.bearers(key)) == sorted(whole.bearers(key)) for key in whole.keys)
    assert merged.usage("by_object", "Place") == whole.usage("by_object", "Place")
    assert merged.index.classes.size[merged.classes.index("Place")] == 3
    index = merged.index
    assert index.find_iris(index.entities.iri.all()).tolist() == list(range(len(index)))
    assert find_names(index, index.names.key.all()).tolist() == list(range(len(merged.keys)))
    assert len(index.literals.postings.entries) == len(whole.index.literals.postings.entries)
    assert {name: array.dtype for name, array in index.arrays().items()} == {
        name: array.dtype for name, array in base.arrays().items()
    }


def test_aliases_lie_over_an_index_that_stays_as_it_is(opened, tmp_path, capsys):
    (tmp_path / "base.nt").write_text(ntriples(BASE))
    build_index([tmp_path / "base.nt"], tmp_path / "index")
    graph = opened(
        {"index": None, "own.csv": "entity,alias\ndbr:Ulm,Home\ndbr:Ems_Spa,Baths|Spring\ndbr:Nowhere,Lost\n"}
    )
    assert graph.names("Ulm") == {"ulm": Form.LABEL, "home": Form.ALIAS}
    assert graph.bearers("spring") == ["Bad_Ems"]
    assert "or has namesakes: 1, such as dbr:Nowhere" in capsys.readouterr().err
    assert not list((tmp_path / "cache").rglob("outgoing.*"))
    base = open_index(tmp_path / "index")
    assert (len(base), len(base.names.key)) == (len(graph.index), len(graph.keys) - 3)
    changed = opened({"index": None, "own.csv": "name,alias\nUlm,Minster\n"})
    assert changed.bearers("minster") == ["Ulm"]
    assert len({base.identity, graph.index.identity, changed.index.identity}) == 3
    with pytest.raises(AnnotatorError, match="the graph has none of its entities, such as 17"):
        opened({"index": None, "own.csv": "id,alias\n17,Home\n"})


def test_a_second_list_adds_rows_and_columns_also_in_a_saved_index(opened, tmp_path):
    files = {"trees.csv": "id,name\nT1,Oak\n", "more.csv": "id,name,height\nT1,Common oak,30\nT2,Elm,25\n"}
    graph = opened(files)
    assert graph.labels == {"T1": "Oak", "T2": "Elm"}
    assert graph.names("T1")["common oak"] == Form.ALIAS
    assert ("column:height", 30) in graph.values("T1")
    assert graph.types("T2") == graph.types("T1")
    build_index([tmp_path / name for name in files], tmp_path / "index")
    for name, array in open_index(tmp_path / "index").arrays().items():
        np.testing.assert_array_equal(array, graph.index.arrays()[name], name)


def test_nothing_lies_over_a_remote_graph(tmp_path):
    with pytest.raises(AnnotatorError, match="wikidata: a remote graph cannot be combined"):
        open_graph([tmp_path, "wikidata"])
