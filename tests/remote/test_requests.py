"""What is sent, how often, and how fast."""

import base64
import json
import multiprocessing
import pickle
import time
from pathlib import Path

import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.graph.opening import open_spec
from annotator.graph.remote import search_texts
from annotator.graph.remote.lookup import DBpediaLookup
from annotator.graph.remote.service import WebService
from annotator.graph.remote.sparql import string
from annotator.graph.remote.wikidata import WikibaseApi
from annotator.graph.wikibase import ENTITY
from tests.remote.stand_ins import LABEL, WikidataApi, serving, sparql_endpoint
from tests.remote.world import NAMESAKES, World, has, portrait, sought

GRAPHS = ["dbpedia", "wikidata", "endpoint"]
TABLE = sought(["Millford", "Varnland"], ["Quilhaven", "Varnland"], ["Nowhere at all"])
RECORDED = Path(__file__).parents[3] / "shared/services/recorded"
HOSTILE = [
    'a" } ?s ?p ?o { "',
    "back\\slash\\",
    "\\u0022 } #",
    "100% + 5%2",
    "two\nlines\r\n\tand\x00more",
    'haswbstatement:P31=Q5 -town OR "x"~2 *',
    "a&action=edit|b#c",
    "(unclosed [regex{ ^$",
    "long " * 500,
]


def questions(services):
    return [json.dumps(parameters) for server in services.servers for parameters, _ in server.requests]


@pytest.mark.parametrize("name", GRAPHS)
def test_a_warm_cache_sends_nothing_and_changes_nothing(services, searched, tmp_path, name):
    cold = open_spec(services.spec(name, cache=tmp_path / "cold")).index_for(TABLE)
    graph = open_spec(services.spec(name))
    graph.index_for(sought(["Varnland", "Zoë Brændel"], ["Millford", "Ostmoor"]))
    assert graph.index_for(TABLE).identity == cold.identity
    sent = services.sent()
    again = open_spec(pickle.loads(pickle.dumps(services.spec(name))))
    assert (again.index_for(TABLE).identity, again.identity) == (cold.identity, graph.identity)
    assert services.sent() == sent + 2 * (name == "endpoint")  # which is asked whether it has changed


def _subgraph_identity(spec):
    return open_spec(spec).index_for(TABLE).identity


def test_workers_share_one_cache_and_one_pace(services):
    arrivals = []
    services.wikidata_api.fault = lambda reply: arrivals.append(time.monotonic())
    with multiprocessing.get_context("spawn").Pool(2) as workers:
        assert len(set(workers.map(_subgraph_identity, [services.spec("wikidata", rate=600)] * 2, 1))) == 1
    assert len(set(questions(services))) == services.sent()
    assert arrivals[-1] - arrivals[0] >= 0.1 * (len(arrivals) - 1) * 0.8


@pytest.mark.parametrize("name", [*GRAPHS, "virtuoso"])
def test_cell_text_stays_text(services, searched, request, name):
    """The stand-ins and stores answer 400 to a broken query or an operator, which would fail the run."""
    name = request.getfixturevalue("real_endpoints")["dbpedia"] if name == "virtuoso" else name
    index = open_spec(services.spec(name)).index_for(sought(*([text] for text in HOSTILE)))
    assert not any(has(index, World(world).iri("Varnland")) for world in ("dbpedia", "wikidata"))
    for parameters, _ in services.lookup.requests:
        assert not {"%", "+"} & set(parameters["query"])
    for parameters, _ in services.wikidata_api.requests:
        assert parameters["action"] != "edit"
        assert len(parameters.get("search", "") + parameters.get("srsearch", "")) <= 300


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("\"'\\\n\r\t{}<>#%@^ux0é ", max_size=20))
def test_a_literal_reads_back_as_its_text(text):
    for sent in search_texts.titles([text]):
        assert [
            row["x"].value for row in pyoxigraph.Store().query(f"SELECT ?x {{ BIND({string(sent)} AS ?x) }}")
        ] == [sent]


def test_the_contact_is_the_users_own(services):
    open_spec(services.spec("wikidata", contact="zoë@example.org\r\nX-Evil: 1")).index_for(TABLE)
    agents = {headers["User-Agent"] for server in services.servers for _, headers in server.requests}
    assert [agent.partition(" ")[2] for agent in agents] == ["(zo%C3%AB@example.org%0D%0AX-Evil: 1)"]
    open_spec(services.spec("endpoint")).index_for(TABLE)
    assert " " not in services.dbpedia_sparql.requests[0][1]["User-Agent"]


def test_a_password_is_sent_but_not_stored(services, tmp_path):
    url = services.dbpedia_sparql.url.replace("//", "//me:sesame@") + "?key=abracadabra"
    open_spec(services.spec(url)).index_for(TABLE)
    parameters, headers = services.dbpedia_sparql.requests[0]
    assert (parameters["key"], headers["Authorization"]) == (
        "abracadabra",
        "Basic " + base64.b64encode(b"me:sesame").decode(),
    )
    assert WebService(url, services.spec(url)).answers.summary().service == services.dbpedia_sparql.url


def test_a_crowded_name_is_found_beside_a_hub(services, monkeypatch):
    monkeypatch.setattr("annotator.graph.remote.candidates._MOST_INCOMING", 1)
    graph, wanted = open_spec(services.spec("wikidata")), World("wikidata").iri(NAMESAKES[-1])
    assert not has(graph.index_for(sought(["Millford"])), wanted)
    assert has(graph.index_for(sought(["Millford", "Varnland"])), wanted)


def test_another_wikibase_keeps_its_own_iris_and_properties(services, files, answerers, tmp_path):
    own = "https://wiki.example.org/"
    text = (
        files["wikidata"].read_text("utf-8").replace("http://www.wikidata.org/", own).replace("/P31>", "/P1>")
    )
    text += f"""<{own}entity/P1> <http://www.w3.org/2000/01/rdf-schema#label> "instance of"@en ;
        <http://wikiba.se/ontology#directClaim> <{own}prop/direct/P1> ."""
    (tmp_path / "own.ttl").write_text(text, "utf-8")
    triples = answerers["wikidata_api"].triples
    triples = triples.with_columns(triples["subject"].str.replace(ENTITY, own + "entity/"))
    with (
        serving(WikidataApi(triples, namespace=own + "entity/")) as api,
        serving(sparql_endpoint(tmp_path / "own.ttl")) as endpoint,
    ):
        graph = open_spec(
            services.spec("wikidata", wikidata_api_url=api.url, wikidata_sparql_url=endpoint.url)
        )
        index = graph.index_for(sought(["Quillhaven"]))
    town = portrait(index, World("wikidata").iri("Quillhaven").replace("http://www.wikidata.org/", own))
    assert (town["classes"], town["links"]["its region"]) == ({"town"}, "Varnland")


@pytest.mark.skipif(not RECORDED.is_dir(), reason="the recorded replies are absent")
def test_recorded_replies_are_understood(services):
    replies = {
        "abc": "wbsearchentities-abc",
        "nothing": "wbsearchentities-empty",
        "universe": "list-search",
        "Q6|Q42": "wbgetentities-missing-item-property",
        "Q32063953": "wbgetentities-redirect",
    }

    def answer(parameters):
        name = next((replies[value] for value in parameters.values() if value in replies), None)
        return json.loads((RECORDED / f"{name}.json").read_bytes()) if name else {"query": {"general": {}}}

    with serving(answer) as server:
        api = WikibaseApi(WebService(server.url, services.spec("wikidata")), ("en", "mul"))
        hits = api.by_prefix(["abc", "nothing"])
        assert (hits["abc"][0], hits["nothing"]) == ((ENTITY + "Q169889", "ABC"), [])
        assert api.by_words(["universe"]) == {"universe": [(ENTITY + "Q1", "")]}
        facts = api.facts([ENTITY + "Q6", ENTITY + "Q42"])
        assert facts[ENTITY + "Q6"] == []
        assert ["http://www.wikidata.org/prop/direct/P31", ENTITY + "Q5", None] in facts[ENTITY + "Q42"]
        [[predicate, _, _]] = api.facts([ENTITY + "Q32063953"])[ENTITY + "Q32063953"]
        assert predicate.endswith("#sameAs")


def test_a_long_run_is_announced_once_and_only_for_new_names(services, caplog):
    open_spec(services.spec("wikidata")).index_for(sought(["Varnland"]))
    graph = open_spec(services.spec("wikidata", rate=6000))
    graph.forecast(["Varnland", "Ostmoor"])
    assert not caplog.records
    for _ in range(2):
        graph.forecast(["Varnland", *map(str, range(12000))])
    message, _ = caplog.messages
    assert "12,000 new names take at least 0:02:00 at 6000 requests a minute" in message


def test_the_advice_keeps_secrets_and_needs_no_known_name(services, searched, caplog, monkeypatch):
    monkeypatch.setattr("annotator.graph.remote.graph._LONG", 0)
    url = services.dbpedia_sparql.url + "?key=sesame"
    open_spec(services.spec(url, rate=60000, language="de")).index_for(sought(["Nowhere at all"]))
    assert "`annotator index URL --languages de --class CLASS --out INDEX`" in caplog.messages[1]


def test_the_forecast_counts_the_wait_for_names_that_dbpedia_lacks(services, caplog):
    graph = open_spec(services.spec("dbpedia"))
    graph.backend.services[0].interval, graph.backend.fallback.interval = 0.1, 6
    graph.forecast(map(str, range(100)))
    message = caplog.messages[0]
    assert "at least 0:00:10" in message and "6 s more" in message and "up to 0:10:00" in message
    assert "--contact" in message


def test_a_self_hosted_lookup_sends_id_for_resource(services):
    services.lookup.fault = lambda reply: (200, {}, reply[2].replace(b'"resource":', b'"id":'))
    hits = DBpediaLookup(WebService(services.lookup.url, services.spec("dbpedia"))).search(["varnland"])
    assert hits["varnland"][0] == [World("dbpedia").iri("Varnland"), "Varnland"]


def test_dbpedia_categories_and_ontology_terms_are_no_candidates(services, files, tmp_path):
    category, town = "http://dbpedia.org/resource/Category:Quillhaven", World("dbpedia").iri("Town")
    more = f'<{category}> <{LABEL}> "Quillhaven"@en . <{town}> a <http://www.w3.org/2002/07/owl#Class> .'
    (tmp_path / "live.ttl").write_text(files["dbpedia"].read_text("utf-8") + more, "utf-8")
    with serving(sparql_endpoint(tmp_path / "live.ttl")) as endpoint:
        index = open_spec(services.spec("dbpedia", dbpedia_sparql_url=endpoint.url)).index_for(
            sought(["Quillhaven"])
        )
    assert has(index, World("dbpedia").iri("Quillhaven"))
    assert not has(index, category) and not has(index, town)


def test_a_very_common_word_does_not_spoil_its_batch(services, monkeypatch):
    monkeypatch.setattr("annotator.graph.remote.store._MOST_CONTAINING", 50)
    found = open_spec(services.spec("endpoint")).backend.store.containing(["millf", "varnl"])
    assert found == {"millf": [], "varnl": [[World("dbpedia").iri("Varnland"), "Varnland"]]}
