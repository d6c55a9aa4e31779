"""Stored replies never outlive the graph that they describe without a word."""

import shutil
import time
import zipfile
from pathlib import Path

import pytest

from annotator.cli import main
from annotator.graph.opening import open_spec
from annotator.graph.remote import freshness
from annotator.graph.remote.cache import ReplyCache, folder_for
from tests.remote.stand_ins import LABEL, serving, sparql_endpoint
from tests.remote.world import World, portrait, sought

STORED = Path(__file__).parents[1] / "stored/format-1"


@pytest.fixture
def towns(tmp_path, capsys):
    """An endpoint, a way to replace its graph, and a way to annotate a table through it."""
    (tmp_path / "t.csv").write_text("town\nQuillhaven\nVarnland\n")

    def hold(*names):
        triples = (f'<http://example.org/{at}> <{LABEL}> "{name}" .' for at, name in enumerate(names))
        (tmp_path / "graph.ttl").write_text("\n".join(triples) + f' [] <{LABEL}> "Zoë" .', "utf-8")
        server.answer = sparql_endpoint(tmp_path / "graph.ttl")

    def annotate():
        places = [tmp_path / "t.csv", "--out", tmp_path / "out", "--cache", tmp_path / "cache"]
        assert main(["annotate", *map(str, places), "--graph", server.url, "--min-confidence=0"]) == 0
        return [line.rpartition("/")[2] for line in (tmp_path / "out/cea.csv").read_text().splitlines()]

    with serving(None) as server:
        server.hold, server.annotate = hold, annotate
        hold("Quillhaven", "Varnland")
        assert annotate() == ["0", "1"]
        yield server


def test_an_edit_that_keeps_the_number_of_triples_is_seen(towns, caplog):
    sent = len(towns.requests)
    assert towns.annotate() == ["0", "1"] and len(towns.requests) == sent + 2
    towns.hold("Varnland", "Quillhaven")
    assert towns.annotate() == ["1", "0"]
    assert not caplog.records


def test_a_large_graph_is_counted_and_the_doubt_is_named(towns, monkeypatch, caplog):
    monkeypatch.setattr(freshness, "MOST_HASHED", 1)
    towns.annotate()
    towns.hold("Ostmoor", "Varnland", "Quillhaven")
    assert towns.annotate() == ["2", "1"] and not caplog.records
    towns.annotate()
    assert "too large or slow to check" in caplog.text


def test_an_endpoint_that_is_down_is_replaced_by_its_replies(towns, caplog):
    towns.fault = lambda reply: (503, {}, b"")
    assert towns.annotate() == ["0", "1"]
    assert "503" in caplog.text and "may have changed" in caplog.text


def test_virtuoso_gives_each_graph_its_own_checksum(services, real_endpoints):
    sums = {
        open_spec(services.spec(url)).backend.store.endpoint.answers.about["fingerprint"]["sum"]
        for url in [*real_endpoints.values()] * 2
    }
    assert len(sums) == 2 and all(map(str.isdecimal, sums))


def test_old_replies_of_a_live_graph_are_pointed_out(services, tmp_path, caplog):
    open_spec(services.spec("wikidata")).index_for(sought(["Varnland"]))
    ReplyCache(folder_for(tmp_path / "cache", services.wikidata_api.url)).note(since=time.time() - 10**6)
    open_spec(services.spec("wikidata"))
    assert "annotator cache clear" in caplog.text


@pytest.mark.parametrize("up", [False, True])
@pytest.mark.parametrize("name", ["endpoint", "wikidata"])
def test_replies_stored_in_format_1_still_serve(services, tmp_path, name, up):
    zipfile.ZipFile(STORED / "replies.zip").extractall(tmp_path / "stored")
    services.dbpedia_sparql.answer = sparql_endpoint(STORED / "graph.ttl")
    for folder in (tmp_path / "stored").iterdir():
        server = getattr(services, folder.name, services.dbpedia_sparql)
        shutil.copytree(folder, folder_for(tmp_path / "cache", server.url))
        server.fault = lambda reply: None if up else (503, {}, b"")
    index = open_spec(services.spec(name)).index_for(
        sought(["Quillhaven", "Varnland"], ["Tarn & Fell", "Ostmoor"], ["town"], ["region"])
    )
    iri = World(name).iri("Quillhaven") if name == "wikidata" else "http://example.org/id/Ulm"
    assert set(portrait(index, iri)["links"].values()) & {"Varnland", "Germany"}
    assert not services.wikidata_api.requests
