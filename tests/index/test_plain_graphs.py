import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.graph.indexing import IndexRecipe, build, index_in_memory
from annotator.graph.indexing.spill_files import SortedSpillFile
from annotator.graph.indexing.stores import FolderStore
from annotator.graph.indexing.workspace import Workspace
from annotator.text.names import Form
from tests.index.graphs import frame, view
from tests.index.test_dbpedia import DUMP
from tests.index.test_wikidata import TRUTHY


def test_labels_come_from_iris_where_there_are_none():
    graph = view("ex:people/Ada_McKay ex:livesIn ex:places#NewYork\nex:Caf%C3%A9 ex:near ex:4711")
    assert sorted(graph.labels.values()) == ["", "Ada McKay", "Café", "New York"]
    assert graph.property_labels["livesIn"] == "lives in"
    assert graph.index.vocabulary == "rdf"


def test_skos_concepts_have_their_scheme_as_class():
    graph = view("""
        ex:trees a skos:ConceptScheme
        ex:c1 skos:inScheme ex:trees
        ex:c1 skos:prefLabel "oak"@en
        ex:c1 skos:altLabel "Quercus"
        ex:c1 foaf:page ex:about/oak
    """)
    assert graph.entities == ["c1"]
    assert graph.names("c1") == {"oak": Form.LABEL, "quercus": Form.ALIAS}
    assert graph.types("c1") == {"trees": 0}


def test_a_label_in_any_language_beats_foaf_name():
    assert view('ex:a foaf:name "Bob"@en\nex:a rdfs:label "Robert"@fr').labels == {"a": "Robert"}


def test_classes_are_the_entities_only_without_instances():
    ontology = "ex:Dog a owl:Class\nex:Dog rdfs:subClassOf ex:Animal\nex:Animal rdfs:subClassOf owl:Thing"
    assert view(ontology).labels == {"Animal": "Animal", "Dog": "Dog"}
    assert view(f"{ontology}\nex:Rex a ex:Dog").entities == ["Rex"]


def test_known_popularity_orders_the_entities():
    graph = view("ex:a ex:to ex:b\nex:c ex:to ex:b", popularity={"http://example.org/c": 9, "http://x/y": 5})
    assert graph.popularity == {"c": 9, "b": 2, "a": 0}
    assert graph.entities == ["c", "b", "a"]
    assert graph.index.find_iris(pl.Series(["http://example.org/a", "http://x/y"])).tolist() == [2, -1]


@pytest.mark.parametrize(
    ("triples", "entities"),
    [
        ("", 0),
        ("_:a ex:to _:b", 0),
        ('ex:a rdfs:label ""', 1),
        ("ex:a a ex:Kind", 1),
        ("ex:a ex:to ex:b", 2),
        ('ex:a ex:size "x"^^xsd:double', 1),
    ],
)
def test_a_graph_may_lack_any_kind_of_triple(triples, entities):
    index = view(triples).index
    assert len(index) == entities
    for ragged in (index.outgoing, index.incoming, index.literals, index.entities.names):
        assert len(ragged.offsets) == entities + 1
    assert len(index.names.postings.offsets) == len(index.names.key) + 1


def test_no_frames_are_an_empty_graph():
    assert index_in_memory([]).identity == view("").index.identity != view("ex:a a ex:Kind").index.identity


def test_spilling_and_the_order_of_triples_change_no_byte(tmp_path):
    pairs = np.random.default_rng(0).zipf(1.3, (300, 2)) % 80
    crowd = "".join(
        f"dbr:Ann_Lee_({a}) dbo:p{b % 3} dbr:Town_{b}\n"
        f'dbr:Town_{b} a dbo:C{a % 7}\ndbr:Town_{a} dbo:n "{b}"^^xsd:int\n'
        for a, b in pairs
    )
    triples = frame(DUMP + TRUTHY + crowd)
    for name in ("out", "spill"):
        (tmp_path / name).mkdir()
    on_disk = Workspace(
        FolderStore(tmp_path / "out"), FolderStore(tmp_path / "spill"), tmp_path / "spill", 2048, 2
    )
    build(triples.sample(fraction=1, shuffle=True, seed=1).iter_slices(70), IndexRecipe(), on_disk)
    in_memory = Workspace()
    build([triples], IndexRecipe(), in_memory)
    for name, array in in_memory.out.read_all().items():
        np.testing.assert_array_equal(np.load(tmp_path / "out" / f"{name}.npy"), array, name, strict=True)
    assert on_disk.out.identity() == in_memory.out.identity()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    batches=st.lists(st.lists(st.integers(0, 30), max_size=150), min_size=1, max_size=6),
    as_text=st.booleans(),
)
def test_a_sorted_spill_file_keeps_every_row_and_splits_no_key(tmp_path_factory, batches, as_text):
    spill_file = SortedSpillFile(tmp_path_factory.mktemp("spill_file") / "rows", 256)
    frames = [pl.DataFrame({"key": keys}, {"key": pl.Int64}) for keys in batches]
    frames = [rows.cast(pl.String) if as_text else rows for rows in frames]
    for rows in frames:
        spill_file.add(rows)
    pieces = [sorted(piece["key"]) for piece in spill_file.drain()]
    assert [key for piece in pieces for key in piece] == sorted(pl.concat(frames)["key"])
    assert sum(len(set(piece)) for piece in pieces) == pl.concat(frames)["key"].n_unique()
