import polars as pl
import pytest

import annotator
from annotator.graph.index import ValueKind
from annotator.graph.interface import LocalGraph
from annotator.text.names import Form
from tests.index.graphs import view

DUMP = """
dbo:City a owl:Class
dbo:City rdfs:label "city"@en
dbo:City rdfs:label "Stadt"@de
dbo:City rdfs:subClassOf dbo:Place
dbo:Place a owl:Class
dbo:Place rdfs:subClassOf owl:Thing
dbo:Place rdfs:subClassOf schema:Place
dbo:country a owl:ObjectProperty
dbo:country rdfs:domain dbo:Place
dbo:country rdfs:subPropertyOf dbo:location
dbo:location a owl:ObjectProperty
dbo:elevation a owl:DatatypeProperty
dbo:elevation rdfs:range xsd:double

dbr:Paris rdfs:label "Paris"@en
dbr:Paris foaf:name "City of Light"@en
dbr:Paris a dbo:City
dbr:Paris a owl:Thing
dbr:Paris dbo:country dbr:French_Republic
dbr:Paris dbo:country dbr:France
dbr:Paris dbo:area "105.4"^^dt:squareKilometre
dbr:Paris foaf:homepage <http://www.paris.example/>
dbr:Paris dbo:source <http://census.example/2016>
dbr:Paris,_Texas rdfs:label "Paris, Texas"@en
dbr:Paris,_Texas a dbo:City
dbr:Paris,_Texas dbo:area "1000"^^dt:squareKilometre
dbr:Texas rdfs:label "Texas"@en
dbr:France rdfs:label "France"@en
dbr:France dbo:capital dbr:Paris
dbr:Who%3F_(album) foaf:name "Who"@en

dbr:French_Republic rdfs:label "French Republic"@en
dbr:French_Republic dbo:wikiPageRedirects dbr:France
dbr:Hexagon_(country) dbo:wikiPageRedirects dbr:La_France
dbr:La_France dbo:wikiPageRedirects dbr:French_Republic
dbr:Ping rdfs:label "Ping"@en
dbr:Ping dbo:wikiPageRedirects dbr:Pong
dbr:Pong dbo:wikiPageRedirects dbr:Ping
dbr:Pong dbo:country dbr:Texas
dbr:Texas dbo:wikiPageRedirects dbr:Texas

dbr:Lutetia_(disambiguation) rdfs:label "Lutetia (disambiguation)"@en
dbr:Lutetia_(disambiguation) dbo:wikiPageDisambiguates dbr:Paris
dbr:Lutetia_(disambiguation) dbo:wikiPageDisambiguates dbr:La_France

dbr:Paris dbo:period dbr:Paris__1
dbr:Paris__1 a dbo:TimePeriod
"""


@pytest.fixture(scope="module")
def graph():
    return view(DUMP)


def test_only_articles_are_entities_and_the_most_linked_come_first(graph):
    assert graph.entities == [
        "France",
        "Paris",
        "Paris__1",
        "Texas",
        "Paris,_Texas",
        "Pong",
        "Who%3F_(album)",
    ]
    assert graph.index.vocabulary == "dbpedia"


def test_a_chain_of_redirects_gives_aliases_and_one_link(graph):
    aliases = {key for key, form in graph.names("France").items() if form == Form.ALIAS}
    assert aliases == {"french republic", "la france", "hexagon", "hexagon country"}
    assert graph.links("France", "incoming") == [("country", "Paris")]
    assert graph.popularity["France"] == 1


def test_a_very_long_chain_of_redirects_is_followed():
    chain = "\n".join(f"dbr:Step_{n} dbo:wikiPageRedirects dbr:Step_{n + 1}" for n in range(100))
    assert view(f"{chain}\ndbr:Start dbo:next dbr:Step_0").links("Start") == [("next", "Step_100")]


def test_a_cycle_of_redirects_loses_no_facts(graph):
    assert graph.links("Pong") == [("country", "Texas")]


def test_a_disambiguation_page_names_what_it_lists(graph):
    assert graph.bearers("lutetia") == ["France", "Paris"]
    assert graph.names("Paris")["lutetia"] == Form.LISTED


def test_foaf_name_is_an_alias_and_a_fact_but_no_label(graph):
    assert (graph.labels["Paris"], graph.labels["Who%3F_(album)"]) == ("Paris", "Who? (album)")
    assert graph.names("Paris")["city of light"] == Form.ALIAS


def test_addresses_are_text_and_units_are_numbers(graph):
    assert graph.values("Paris") == [
        ("area", 105.4),
        ("source", "http://census.example/2016"),
        ("homepage", "http://www.paris.example/"),
        ("name", "City of Light"),
    ]


def test_an_intermediate_node_has_no_name(graph):
    assert graph.names("Paris__1") == {}


def test_a_qualifier_links_to_what_it_names(graph):
    assert graph.links("Paris,_Texas") == [("", "Texas")]
    assert graph.bearers("paris") == ["Paris", "Paris,_Texas"]


def test_general_and_foreign_classes_are_ancestors_but_no_answers(graph):
    classes = graph.index.classes
    general = set(classes.iri.take(classes.general.nonzero()[0]))
    assert general == {"http://schema.org/Place", "http://www.w3.org/2002/07/owl#Thing"}
    assert graph.types("Paris")["Thing"] == 2
    assert classes.size[graph.classes.index("City")] == 2


def test_properties_have_their_axioms_and_statistics(graph):
    properties, number = graph.index.properties, graph.properties.index
    assert properties.parent[number("country")] == number("location")
    assert properties.domain[number("country")] == graph.classes.index("Place")
    assert properties.kind[number("elevation")] == ValueKind.NUMBER
    assert properties.facts[number("country")] == properties.subjects[number("country")] == 2
    assert properties.magnitudes[number("area")].tolist() == pytest.approx([2.0228, 3, 3], abs=1e-4)
    assert graph.usage("by_subject", "Place")["area"] == 2
    assert graph.usage("by_object", "City") == {"capital": 1}


def test_the_ontology_alone_has_no_entities():
    assert view(DUMP.split("\n\n")[0]).entities == []


def test_a_disambiguation_page_is_an_answer_only_where_the_row_s_fact_points_to_it():
    homes = {"Ada_Quill": "Marlow", "Bo_Tarn": "Kelso", "Cy_Verne": "Dunmore", "Di_Ferro": "Ostend"}
    facts = [
        f"dbr:{person} dbo:birthPlace dbr:{town}\ndbr:{person} a dbo:Person" for person, town in homes.items()
    ]
    pages = [f"dbr:{page} dbo:wikiPageDisambiguates dbr:{page}_(town)" for page in ("Marlow", "Ashby")]
    towns = [f"dbr:{town} a dbo:Town" for town in ("Marlow_(town)", "Kelso", "Dunmore", "Ostend")]
    graph = view("\n".join([*facts, *pages, *towns]))
    assert graph.names("Marlow") == {"marlow": Form.LISTED}
    assert "Ashby" not in graph.entities

    def marlow(columns):
        cells = annotator.annotate(pl.DataFrame(columns), LocalGraph(graph.index), min_confidence=0).cells
        return next(iri for iri in cells["entity"].dropna() if "Marlow" in iri).rpartition("/")[2]

    born = {"born in": list(homes.values())}
    assert marlow({"person": [person.replace("_", " ") for person in homes], **born}) == "Marlow"
    assert marlow(born) == "Marlow_(town)"
