"""Naming a graph, and the commands `check` and `cache`."""

import subprocess
import sys

import pytest

from annotator.cli import main
from annotator.errors import AnnotatorError
from annotator.graph.local.folder import build_index
from annotator.graph.opening import open_spec
from annotator.graph.spec import GraphSpec
from tests.remote.world import sought


@pytest.mark.parametrize(
    "name", ["./dbpedia", "dbpedia/", "dbpedia.ttl", "example.org/sparql", "http:/x", "wikidat"]
)
def test_a_mistyped_path_is_never_a_service(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not GraphSpec(name).is_remote
    with pytest.raises(AnnotatorError, match="no such index"):
        open_spec(GraphSpec(name))


def test_a_live_name_that_is_also_a_path_is_refused(services, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wikidata").mkdir()
    with pytest.raises(AnnotatorError, match="both a live graph and a path"):
        open_spec(services.spec("wikidata"))
    assert services.sent() == 0


def test_a_local_graph_loads_no_network_library(files, tmp_path):
    build_index([files["dbpedia"]], tmp_path / "index")
    code = (
        "import sys; from annotator.cli import main; main(['check', '--graph', sys.argv[1]]);"
        "print({'requests', 'SPARQLWrapper', 'diskcache'} & set(sys.modules))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "index"], capture_output=True, text=True
    ).stdout
    assert printed.startswith("ok") and printed.endswith("set()\n")


@pytest.mark.parametrize(("name", "search"), [("dbpedia", "lookup"), ("wikidata", "wikidata_api")])
def test_check_reports_on_each_service(services, monkeypatch, capsys, name, search):
    monkeypatch.setattr("annotator.graph.remote.check._WELL_KNOWN", "Quillhaven")
    command = ["check", "--graph", name, *services.options]
    assert main(command) == 0
    assert "FAILED" not in capsys.readouterr().out
    getattr(services, search).fault = lambda reply: (502, {}, b"")
    assert main(command) == 1
    assert f"FAILED  {getattr(services, search).url}: answers 502" in capsys.readouterr().out


def test_check_fails_when_a_service_finds_nothing(services, capsys):
    assert main(["check", "--graph", "wikidata", *services.options]) == 1
    assert "'Berlin': nothing found" in capsys.readouterr().out


@pytest.mark.parametrize(
    "option", ["--rate=0", "--lookup-url=file:///x", "--lookup-url=http://127.0.0.1:port"]
)
def test_bad_settings_give_one_line(services, capsys, option):
    assert main(["check", "--graph", "dbpedia", *services.options, option]) == 1
    assert capsys.readouterr().err.count("\n") == 1


def test_cache_shows_and_clears_only_replies(services, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    graph = open_spec(services.spec("wikidata"))
    graph.index_for(sought(["Varnland"]))
    identity, sent = graph.identity, services.sent()
    (tmp_path / "cache" / "index").mkdir()
    assert main(["cache"]) == 0
    assert services.wikidata_api.url in capsys.readouterr().out
    assert main(["cache", "clear"]) == 0
    assert (tmp_path / "cache" / "index").is_dir()
    graph = open_spec(services.spec("wikidata"))
    graph.index_for(sought(["Varnland"]))
    assert services.sent() == 2 * sent and graph.identity != identity


def test_a_damaged_cache_names_its_remedy(services, tmp_path):
    open_spec(services.spec("endpoint"))
    for path in (tmp_path / "cache").rglob("cache.db*"):
        path.unlink()
        path.write_bytes(b"not a database" * 100)
    with pytest.raises(AnnotatorError, match="annotator cache clear"):
        open_spec(services.spec("endpoint"))
    assert main(["cache", "clear", "--cache", str(tmp_path / "cache")]) == 0
    assert len(open_spec(services.spec("endpoint")).index_for(sought())) > 0
