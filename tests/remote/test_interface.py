"""One suite for every kind of graph."""

import numpy as np
import pytest

from annotator.graph.interface import Sought
from annotator.graph.local.folder import build_index
from annotator.graph.opening import open_graph, open_spec
from tests.remote.world import AWKWARD, NAMESAKES, OLD_NAME, THINGS, World, has, portrait, sought

KINDS = [
    "local dbpedia",
    "local wikidata",
    "stand-ins dbpedia",
    "stand-ins wikidata",
    "stand-ins+virtuoso dbpedia",
    "stand-ins+virtuoso wikidata",
    "virtuoso-whole dbpedia",
    "virtuoso-searched dbpedia",
    "virtuoso-searched wikidata",
    "oxigraph-searched dbpedia",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")


@pytest.fixture(params=KINDS)
def case(request, files, services, folder):
    kind, name = request.param.split()
    endpoint = request.getfixturevalue("real_endpoints")[name] if "virtuoso" in kind else "endpoint"
    if kind.endswith("searched"):
        request.getfixturevalue("searched")
    if kind == "local":
        if not (folder / name).exists():
            build_index([files[name]], folder / name)
        return open_graph(folder / name), World(name)
    cache = folder / kind
    if kind.startswith("stand-ins"):
        addresses = {f"{name}_sparql_url": endpoint} if "virtuoso" in kind else {}
        return open_spec(services.spec(name, **addresses)), World(name)
    return open_spec(services.spec(endpoint, cache=cache)), World(name)


def test_an_entity_comes_with_all_that_the_engine_needs(case):
    graph, world = case
    index = graph.index_for(sought([OLD_NAME], ["Ostmoor"]))
    assert graph.vocabulary == index.vocabulary == world.vocabulary
    town = portrait(index, world.iri("Quillhaven"))
    assert town["label"] == "Quillhaven"
    assert "quill harbour" in town["names"]
    assert town["classes"] == {"town", "settlement", "place"}
    assert town["links"]["its region"] == "Varnland"
    assert town["values"] == {world.iri("population"): 1234567.891}
    assert town["popularity"] == 1
    assert portrait(index, world.iri("Ostmoor"))["popularity"] == len(NAMESAKES)
    assert not has(index, world.iri(OLD_NAME))


def test_names_are_found_in_other_spellings(case):
    graph, world = case
    texts = {
        "Quillhaven": "quilllhaven",
        "Zoë Brændel": "Brændel, Zoë",
        "Tarn & Fell": "Tarn and Fell",
        "Awkward": AWKWARD,
    }
    index = graph.index_for(sought(*([text] for text in texts.values())))
    for key in texts:
        assert portrait(index, world.iri(key))["popularity"] == (key == "Quillhaven")
        assert portrait(index, world.iri(key))["label"] == THINGS[key][0]


def test_the_row_finds_lost_and_crowded_names(case):
    graph, world = case
    index = graph.index_for(sought(["Millford", "Varnland"], ["Xoe Braemdul", "Quillhaven"]))
    assert portrait(index, world.iri(NAMESAKES[-1]))["links"]["its region"] == "Varnland"
    assert portrait(index, world.iri("Zoë Brændel"))["links"]["its birthPlace"] == "Quillhaven"


def test_an_index_around_iris(case):
    graph, world = case
    unknown = ["http://www.wikidata.org/entity/Q99999", "http://example.org/a> } DROP ALL #", "bogus"]
    index = graph.index_around([world.iri("Zoë Brændel"), world.iri(OLD_NAME), *unknown])
    assert portrait(index, world.iri("Zoë Brændel"))["links"]["its birthPlace"] == "Quillhaven"
    assert "region" in portrait(index, world.iri("Varnland"))["classes"]
    assert not any(has(index, iri) for iri in unknown)


def test_a_table_without_known_names_gives_an_index(case):
    graph, _ = case
    for nothing in (sought(), sought(["zzzzqqqq", "?!"])):
        assert not has(graph.index_for(nothing), "http://example.org/none")


def test_a_sample_holds_instances_with_their_facts(case):
    graph, world = case
    index = graph.sample_index(5, seed=1)
    assert portrait(index, world.iri("Zoë Brændel"))["links"]["its birthPlace"] == "Quillhaven"
    assert sum(has(index, world.iri(key)) for key in THINGS if THINGS[key][1] == "Town") >= 5
    assert graph.sample_index(5, seed=1).identity == index.identity


def test_what_constraints_name_is_included(case):
    graph, world = case
    properties = [world.iri("birthPlace"), "http://example.org/none"]
    index = graph.index_for(Sought([], [], [world.iri("Varnland"), world.iri("Town")], properties))
    assert has(index, world.iri("Varnland"))
    classes, known = (
        set(iris.take(np.arange(len(iris)))) for iris in (index.classes.iri, index.properties.iri)
    )
    assert {world.iri("Town"), world.iri("Place")} <= classes
    assert known & set(properties) == {world.iri("birthPlace")}
