"""`annotator index GRAPH --class`."""

import itertools
import json
import os
import shutil
import time

import pytest

import annotator
from annotator.cli import main
from annotator.graph.local.folder import build_index, open_index
from annotator.graph.remote.cache import ReplyCache, folders
from annotator.graph.remote.pulling import classes
from annotator.graph.wikibase import DIRECT, ENTITY
from tests.engine.world import EX, PREFIXES
from tests.guard.world import World as Encyclopaedia
from tests.remote.pulls import contents, generate_about, run_apart, timeouts
from tests.remote.stand_ins import relay, serving, sparql_endpoint
from tests.remote.test_faults import FAULTS, inject, row_limit
from tests.remote.virtuoso import virtuoso
from tests.remote.world import NAMESAKES, World, has, portrait

GRAPHS = ["dbpedia", "wikidata", "endpoint"]


@pytest.fixture
def pull(services, tmp_path):
    def run(name, *arguments, out="index"):
        graph = services.dbpedia_sparql.url if name == "endpoint" else name
        return main(["index", graph, "--out", str(tmp_path / out), *services.options, *arguments])

    return run


@pytest.fixture
def serve(services, tmp_path):
    """Make both endpoints hold this Turtle."""

    def load(turtle):
        (tmp_path / "served.ttl").write_text(PREFIXES + turtle, "utf-8")
        services.dbpedia_sparql.answer = sparql_endpoint(tmp_path / "served.ttl")
        services.wikidata_sparql.answer = services.dbpedia_sparql.answer

    return load


@pytest.mark.parametrize("on_virtuoso", [False, True])
@pytest.mark.parametrize("name", GRAPHS)
def test_instances_are_as_in_the_whole_index(pull, services, files, tmp_path, request, name, on_virtuoso):
    if on_virtuoso:
        for graph, url in request.getfixturevalue("real_endpoints").items():
            getattr(services, f"{graph}_sparql").answer = relay(url)
    world = World("wikidata" if name == "wikidata" else "dbpedia")
    assert pull(name, "--class", "Settlement") == 0
    build_index([files[world.vocabulary]], tmp_path / "whole")
    pulled, whole = open_index(tmp_path / "index"), open_index(tmp_path / "whole")
    for iri in map(world.iri, ["Quillhaven", "Tarn & Fell", "Varnland", *NAMESAKES]):
        assert portrait(pulled, iri) == portrait(whole, iri)
    assert not has(pulled, world.iri("Zoë Brændel")) and pulled.vocabulary == world.vocabulary
    assert not services.lookup.requests and not any("pull" in kept.service for kept in stored(tmp_path))


def stored(tmp_path):
    return [ReplyCache(folder).summary() for folder in folders(tmp_path / "cache")]


def test_size_and_time_come_first(pull, services, capsys):
    def interrupt_at_the_facts(reply):
        is_late = "?key ?p ?o FILTER((" in services.dbpedia_sparql.requests[-1][0]["query"]
        return (400, {}, b"") if is_late else None

    services.dbpedia_sparql.fault = interrupt_at_the_facts
    assert pull("dbpedia", "--class", "place", "--rate=6000") == 1
    first, last = capsys.readouterr().err.splitlines()
    assert "124 instances in 4 classes" in first and "at 6000 requests a minute" in first
    assert last.endswith("(run the same command again to go on)")


def test_a_subclass_can_be_skipped(pull, tmp_path):
    assert pull("dbpedia", "--class", "place", "--skip-class", "Town") == 0
    index, iri = open_index(tmp_path / "index"), World("dbpedia").iri
    assert has(index, iri("Varnland")) and not has(index, iri("Quillhaven"))
    assert index.notes[0].endswith("less all instances of Town")


def test_in_python_with_several_classes(services, tmp_path, monkeypatch):
    world = World("wikidata")
    monkeypatch.setattr("annotator.graph.spec.GraphSpec.wikidata_api_url", services.wikidata_api.url)
    settings = {
        f"wikidata_{kind}_url": getattr(services, f"wikidata_{kind}").url for kind in ("api", "sparql")
    }
    graph = annotator.pull_index("wikidata", ["person", world.iri("Region")], tmp_path / "index", **settings)
    sent = services.sent()
    cells = annotator.annotate(["Zoe Braendel", "Ostmoor"], graph).cells
    assert cells["entity"].tolist() == [world.iri("Zoë Brændel"), world.iri("Ostmoor")]
    assert services.sent() == sent and not services.wikidata_api.requests
    assert not has(graph.whole, world.iri("Tarn & Fell"))


CRANES = """
    wd:Q1 rdfs:label "crane"@en ; <http://schema.org/description> "a bird"@en ; wdt:P279 wd:Q6 .
    wd:Q2 rdfs:label "crane"@en, "Kran"@de ; <http://schema.org/description> "a machine"@en .
    wd:Q3 rdfs:label "Crane"@en ; wdt:P31 wd:Q4 .
    wd:Q4 rdfs:label "hamlet"@en ; skos:altLabel "crane"@en, "thorp"@en .
    wd:Q5 rdfs:label "ghost"@en . wd:Q7 wdt:P279 wd:Q5 .
    wd:Q6 wdt:P279 wd:Q1 .
    wd:Q10 rdfs:label "Long Legs"@en ; wdt:P31 wd:Q1 ; wdt:P131 wd:Q3 .
    wd:Q11 rdfs:label "Big Hook"@en ; wdt:P31 wd:Q2 .
    wd:Q3 wdt:P131 wd:Q12 ; wdt:P36 wd:Q11 . wd:Q12 rdfs:label "Marshland"@en .
"""


def test_an_ambiguous_label_lists_its_choices(pull, serve, capsys, tmp_path):
    serve(CRANES)
    assert pull("wikidata", "--class", "crane", "--languages=en,de") == 1
    assert capsys.readouterr().err.endswith("give one of Q1 (crane: a bird); Q2 (crane: a machine)\n")
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("name", ["Q1", "wd:Q1", ENTITY + "Q1", "https://www.wikidata.org/wiki/Q1", "thorp"])
def test_a_class_by_id_or_alias(pull, serve, tmp_path, name):
    serve(CRANES)
    assert pull("wikidata", "--class", name) == 0
    index = open_index(tmp_path / "index")
    assert has(index, ENTITY + "Q10") != has(index, ENTITY + "Q11") == (name == "thorp")
    assert portrait(index, ENTITY + "Q3")["links"]["p131"] == "Marshland"  # what an object lies within


def test_a_dbpedia_class_by_the_words_of_its_id(pull, serve, tmp_path):
    serve(':a a <http://dbpedia.org/ontology/TownHall> ; rdfs:label "Old Hall"@en .')
    assert pull("dbpedia", "--class", "town hall") == 0
    assert has(open_index(tmp_path / "index"), EX + "a")


def test_another_wikibase(pull, serve, services, tmp_path):
    own = "https://wiki.example.org/"
    serve(f"""@prefix wd: <{own}entity/> . @prefix wdt: <{own}prop/direct/> .
        wd:P1 rdfs:label "instance of"@en ; <http://wikiba.se/ontology#directClaim> wdt:P1 .
        wd:Q1 rdfs:label "bell"@en . wd:Q2 rdfs:label "Old Tom"@en ; wdt:P1 wd:Q1 .""")
    services.wikidata_api.answer = lambda _: {
        "query": {"general": {"wikibase-conceptbaseuri": own + "entity/"}}
    }
    assert pull("wikidata", "--class", "Q1") == 0
    assert portrait(open_index(tmp_path / "index"), own + "entity/Q2")["classes"] == {"bell"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--class", "Long Legs"], "has no class 'Long Legs'"),
        (["--class", 'x" } <a> \\u0022'], "has no class"),
        (["--class", "ghost"], "has no instances"),
        (["--class", " "], "such as --class museum"),
        ([], "such as --class museum"),
        (["--class", "Q1", "--label", "name"], "are for files"),
    ],
)
def test_bad_requests_give_one_line(pull, serve, capsys, tmp_path, arguments, cause):
    serve(CRANES)
    assert pull("wikidata", *arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and not any("pull" in kept.service for kept in stored(tmp_path))


def test_files_are_never_taken_for_a_remote_graph(pull, services, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert pull(str(files["dbpedia"]), "--class", "town") == 1
    assert "--class is for dbpedia, wikidata" in capsys.readouterr().err
    (tmp_path / "dbpedia").mkdir()
    shutil.copy(files["dbpedia"], tmp_path / "dbpedia")
    assert pull("dbpedia") == 0
    assert pull("endpoint", "--class", "town", out="dbpedia") == 1  # which is no index
    assert services.sent() == 0


@pytest.mark.parametrize(
    ("limit", "most", "name"),
    [("INSTANCES", 100, "town"), ("INSTANCES", 100, "place"), ("CLASSES", 3, "place")],
)
def test_a_class_that_is_too_large_is_refused_before_any_listing(
    pull, services, monkeypatch, capsys, limit, most, name
):
    monkeypatch.setattr(classes, f"MOST_{limit}", most)
    assert pull("dbpedia", "--class", name) == 1
    assert "too large to pull" in (said := capsys.readouterr().err) and "annotator index DUMP" in said
    assert services.sent() < 10


def test_scholarly_articles_are_said_to_be_elsewhere(services, serve, tmp_path, monkeypatch, capsys):
    serve(f"wd:Q13442814 wdt:P279 wd:Q1 . wd:Q2 <{DIRECT}P31> wd:Q1 .")
    for address in ("WIKIDATA_SPARQL_URL", "FORMER_WIKIDATA_SPARQL_URL"):
        monkeypatch.setattr(f"annotator.graph.remote.sources.{address}", services.wikidata_sparql.url)
    annotator.pull_index("wikidata", "Q1", tmp_path / "index", wikidata_api_url=services.wikidata_api.url)
    assert "lacks scholarly articles" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["dbpedia", "wikidata"])
def test_faults_and_silent_row_limits_change_nothing(pull, services, tmp_path, name):
    assert pull(name, "--class", "place", out="clean") == 0
    server = getattr(services, f"{name}_sparql")
    inject([server], itertools.cycle([step for fault in FAULTS.values() for step in (fault, None, None)]))
    assert pull(name, "--class", "place", out="faults") == 0
    server.fault = row_limit(40)
    assert pull(name, "--class", "place", out="cut") == 0
    assert contents(tmp_path / "faults") == contents(tmp_path / "cut") == contents(tmp_path / "clean")


@pytest.mark.parametrize("change", ["none", "graph", "age"])
def test_a_stopped_pull_goes_on_unless_it_is_out_of_date(pull, services, serve, tmp_path, capsys, change):
    serve(CRANES)
    server = services.dbpedia_sparql
    server.fault = lambda reply: (503, {}, b"") if "GROUP BY ?key" in str(server.requests[-1][0]) else None
    assert pull("endpoint", "--class", "Q1") == 1
    [folder] = [
        each for each in folders(tmp_path / "cache") if "pull of Q1" in ReplyCache(each).about["service"]
    ]
    if change == "graph":
        serve(CRANES + "wd:Q13 wdt:P31 wd:Q1 .")
    elif change == "age":
        ReplyCache(folder).note(since=time.time() - 8 * 86_400)
    server.fault, sent = lambda reply: None, services.sent()
    assert pull("endpoint", "--class", "Q1") == 0
    assert ("going on" in capsys.readouterr().err) == (services.sent() - sent == 3) == (change == "none")
    assert has(open_index(tmp_path / "index"), ENTITY + "Q13") == (change == "graph")


@pytest.fixture(scope="module")
def encyclopaedia(tmp_path_factory):
    """Its whole index, and a Virtuoso with the public DBpedia's row limit. `:Item` overruns that."""
    if not shutil.which("virtuoso-t") and os.environ.get("CI") != "true":
        pytest.skip("Virtuoso is not installed")
    folder = tmp_path_factory.mktemp("encyclopaedia")
    (folder / "graph.ttl").write_text(Encyclopaedia(seed=1).turtle(), "utf-8")
    items = (
        f':i{n} a :Item ; rdfs:label "item {n}" ; :weight {n} ; :shelf :s{n // 9} .' for n in range(12_000)
    )
    essay = f':i0 rdfs:comment "{"très long " * 3000}" .'
    (folder / "items.ttl").write_text(PREFIXES + "\n".join([*items, essay]), "utf-8")
    build_index([folder / "graph.ttl"], folder / "whole")
    graphs = {name: [folder / f"{name}.ttl"] for name in ("graph", "items")}
    with virtuoso(folder / "virtuoso", graphs) as endpoints:
        yield folder / "whole", endpoints


@pytest.mark.parametrize("kind", ["Settlement", "Painter", "Film"])
def test_it_links_as_well_as_the_whole_index(encyclopaedia, tmp_path, capsys, kind):
    whole, endpoints = encyclopaedia
    with serving(relay(endpoints["graph"])) as server:
        server.fault = timeouts(every=4)
        annotator.pull_index(server.url, EX + kind, tmp_path / "pulled")
    generate_about([EX + kind], whole, tables := tmp_path / "set")

    def f1(graph):
        out = str(tmp_path / f"out-{graph.name}")
        data = [str(tables / "tables"), f"--targets={tables / 'targets'}"]
        assert main(["annotate", *data, f"--graph={graph}", f"--out={out}", "--jobs=1"]) == 0
        capsys.readouterr()
        main(["evaluate", out, f"--gold={tables / 'gt'}", "--json"])
        return json.loads(capsys.readouterr().out)["cea"]["f1"]

    assert f1(tmp_path / "pulled") + 0.01 >= f1(whole) > 0.8


def test_a_killed_pull_gives_the_same_bytes_and_requests_are_few(encyclopaedia, tmp_path):
    with serving(relay(encyclopaedia[1]["items"])) as server:

        def run(out, killed_at=None):
            arguments = [server.url, f"--class={EX}Item", f"--out={tmp_path / out}", f"--cache={tmp_path}"]
            return run_apart(arguments, server, 10, killed_at)

        requests = run("straight")
        run("resumed", killed_at=requests * 2 // 3)
        assert not (tmp_path / "resumed").exists() and run("resumed") < requests * 2 // 3
    assert contents(tmp_path / "resumed") == contents(tmp_path / "straight")
    assert len(open_index(tmp_path / "resumed").literals.value) == 12_000
    assert requests <= 600 * 12_000 / 100_000
