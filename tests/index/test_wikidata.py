import bz2
import json

import pytest

from annotator.graph.local.folder import build_index, open_index
from annotator.graph.spec import BuildOptions
from annotator.graph.wikibase import entity_triples
from annotator.text.names import Form
from tests.index.graphs import View, ntriples, view

TRUTHY = """
data:Q10 a schema:Dataset
data:Q10 schema:about wd:Q10
data:Q10 schema:version "123"^^xsd:integer
wd:Q10 a wikibase:Item
wd:Q10 rdfs:label "Vienna"@en
wd:Q10 skos:prefLabel "Vienna"@en
wd:Q10 schema:name "Vienna"@en
wd:Q10 rdfs:label "Wien"@de
wd:Q10 rdfs:label "City of Vienna"@en-gb
wd:Q10 schema:description "capital"@en
wd:Q10 wdt:P31 wd:Q1
wd:Q10 wdt:P17 wd:Q21
wd:Q10 wdt:P2046 "+414.78"^^xsd:decimal
wd:Q10 wdtn:P2046 "+414780000"^^xsd:decimal
wd:Q10 wdt:P625 "Point(16.37 48.21)"^^geo:wktLiteral
wd:Q10 wdt:P112 <http://www.wikidata.org/.well-known/genid/0a1b>
wd:Q10 wdt:P18 <http://commons.wikimedia.org/wiki/Special:FilePath/Ring.jpg>
wd:Q10 a wdno:P1366
wdno:P1366 a owl:Class
wdno:P1366 owl:complementOf _:b1
wd:P17 a wikibase:Property
wd:P17 rdfs:label "country"@en
wd:P17 wikibase:directClaim wdt:P17
wdt:P17 a owl:ObjectProperty
wd:Q21 owl:sameAs wd:Q20
wd:Q20 rdfs:label "Austria"@mul
wd:Q20 rdfs:label "Autriche"@fr
wd:Q1 wdt:P279 wd:Q2
wd:Q1 wdt:P279 wd:Q3
wd:Q2 wdt:P279 wd:Q3
wd:Q3 wdt:P279 wd:Q4
wd:Q4 wdt:P279 wd:Q1
wd:Q30 rdfs:label "Vienna"@en
wd:Q30 wdt:P31 wd:Q4167410
"""


@pytest.fixture(scope="module")
def graph():
    return view(TRUTHY)


def test_the_dumps_bookkeeping_and_wikimedia_pages_are_left_out(graph):
    assert set(graph.entities) == {"Q1", "Q2", "Q3", "Q4", "Q10", "Q20", "Q4167410"}
    assert graph.properties == ["", "P17", "P18", "P2046", "P279", "P31", "P625"]
    assert graph.classes == ["Q1", "Q2", "Q3", "Q4"]
    assert graph.bearers("vienna") == ["Q10"]
    assert graph.index.vocabulary == "wikidata"


def test_facts_follow_merges(graph):
    assert graph.links("Q10") == [("P17", "Q20"), ("P31", "Q1")]
    assert graph.property_labels["P17"] == "country"
    assert [value for _, value in graph.values("Q10")[1:]] == [414.78, 16.37, 48.21]


def test_a_class_cycle_gives_the_fewest_steps(graph):
    assert graph.types("Q10") == {"Q1": 0, "Q2": 1, "Q3": 1, "Q4": 2}


def test_labels_are_english_then_mul_and_others_are_aliases(graph):
    assert (graph.labels["Q10"], graph.labels["Q20"]) == ("Vienna", "Austria")
    assert graph.names("Q10")["wien"] == Form.ALIAS
    assert graph.descriptions["Q10"] == "capital"


def test_chosen_languages_come_in_order_and_drop_the_rest():
    graph = view(TRUTHY, languages=["DE-at", "en"])
    assert graph.labels["Q10"] == "Wien"
    assert graph.names("Q20") == {"austria": Form.LABEL}


def test_a_skipped_class_takes_its_subclasses_instances_and_their_links(tmp_path, capsys):
    articles = 'wd:Q50 wdt:P31 wd:Q6\nwd:Q6 wdt:P279 wd:Q7\nwd:Q50 wdt:P17 wd:Q20\nwd:Q50 rdfs:label "On"@en'
    (tmp_path / "all.nt").write_text(ntriples(TRUTHY + articles))
    build_index([tmp_path / "all.nt"], tmp_path / "index", BuildOptions(skipped_classes=("Q7", "Q999")))
    graph = View(open_index(tmp_path / "index"))
    assert "Q50" not in graph.entities
    assert graph.popularity["Q20"] == 1
    assert (
        capsys.readouterr().err == "annotator: the graph has no class Q999, so nothing was skipped for it\n"
    )


def claim(kind, value, rank="normal"):
    return {"rank": rank, "mainsnak": {"snaktype": "value", "datavalue": {"type": kind, "value": value}}}


def item(number, rank="normal"):
    return claim("wikibase-entityid", {"entity-type": "item", "numeric-id": number}, rank)


def objects(*claims):
    return [row[2].rpartition("/")[2] for row in entity_triples({"id": "Q1", "claims": {"P1": claims}})]


def test_only_the_best_rank_counts():
    assert objects(item(2), item(3, "preferred"), item(4, "deprecated")) == ["Q3"]
    assert objects(item(2), item(4, "deprecated")) == ["Q2"]
    assert objects(item(2), {"rank": "preferred", "mainsnak": {"snaktype": "novalue"}}) == []


@pytest.mark.parametrize(
    ("time", "precision", "text"),
    [
        ("+1952-03-11T00:00:00Z", 11, "1952-03-11"),
        ("+1952-03-01T00:00:00Z", 10, "1952-03"),
        ("+1952-01-01T00:00:00Z", 9, "1952"),
        ("+00000001952-00-00T00:00:00Z", 9, "1952"),
        ("-0044-03-15T00:00:00Z", 11, "-0044-03-15"),
    ],
)
def test_a_date_keeps_only_what_is_known(time, precision, text):
    assert objects(claim("time", {"time": time, "precision": precision})) == [text]


def test_the_json_dump_is_found_in_a_folder_and_indexed(tmp_path, capsys):
    vienna = {
        "type": "item",
        "id": "Q10",
        "labels": {
            code: {"language": code, "value": name} for code, name in (("en", "Vienna"), ("de", "Wien"))
        },
        "aliases": [],
        "claims": {
            "P31": [claim("wikibase-entityid", {"id": "Q1"})],
            "P2046": [
                claim("quantity", {"amount": "+414.78", "unit": "http://www.wikidata.org/entity/Q712226"})
            ],
            "P571": [claim("time", {"time": "+1137-01-01T00:00:00Z", "precision": 9})],
            "P625": [claim("globecoordinate", {"latitude": 48.21, "longitude": 16})],
        },
    }
    (tmp_path / "all.json.bz2").write_bytes(
        bz2.compress(f'[\n{json.dumps(vienna)},\n{{"id": "Q\n]\n'.encode())
    )
    (tmp_path / "notes.json").write_text('{"id": 1}')
    build_index([tmp_path], tmp_path / "index", BuildOptions(("en",)))
    graph = View(open_index(tmp_path / "index"))
    assert graph.names("Q10") == {"vienna": Form.LABEL}
    assert graph.types("Q10") == {"Q1": 0}
    assert graph.values("Q10") == [
        ("P2046", 414.78),
        ("P2046", 414_780_000),
        ("P571", 1137_00_00),
        ("P625", 16),
        ("P625", 48.21),
    ]
    assert "skipped 1 malformed line, the first at line 3" in capsys.readouterr().err
