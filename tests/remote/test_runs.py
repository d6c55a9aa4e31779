"""`annotator annotate` through remote graphs."""

import itertools
import shlex

import pytest

from annotator.cli import main
from tests.remote.test_faults import FAULTS, inject
from tests.remote.world import NAMESAKES, World

TABLES = {
    "towns": "town,region\nQuilhaven,Varnland\nMillford,Varnland\nTarn and Fell,Ostmoor\n",
    "people": 'person,birth place\n"Brændel, Zoë",Quill Harbour\n',
}


@pytest.fixture
def annotate(services, tmp_path):
    """Annotate the tables, and return the exit status and the submission."""
    (tmp_path / "tables").mkdir()
    for name, text in TABLES.items():
        (tmp_path / "tables" / f"{name}.csv").write_text(text, "utf-8")

    def run(graph, out, *options):
        places = [tmp_path / "tables", "--graph", graph, "--out", tmp_path / out]
        status = main(["annotate", *map(str, places), "--jobs=1", *services.options, *options])
        return status, {path.name: path.read_text("utf-8") for path in (tmp_path / out).glob("c??.csv")}

    return run


@pytest.mark.parametrize("name", ["dbpedia", "wikidata"])
def test_a_run_with_faults_links_as_a_local_index_does(annotate, services, files, name):
    inject(services.servers, itertools.cycle([step for fault in FAULTS.values() for step in (fault, None)]))
    status, remote = annotate(name, "remote")
    assert status == 0 and World(name).iri(NAMESAKES[-1]) in remote["cea.csv"]
    assert remote["cea.csv"] == annotate(files[name], "local")[1]["cea.csv"]
    sent = services.sent()
    assert annotate(name, "again") == (0, remote) and services.sent() == sent


def test_an_outage_keeps_the_finished_tables(annotate, services, capsys):
    def down_for_people(reply):
        return (503, {}, b"") if "brændel" in str(services.wikidata_api.requests[-1][0]) else None

    services.wikidata_api.fault = down_for_people
    assert annotate("wikidata", "out")[0] == 1
    assert "answers 503 Service Unavailable (finished tables are kept: 1" in capsys.readouterr().err
    services.wikidata_api.fault = lambda reply: None
    status, resumed = annotate("wikidata", "out")
    assert status == 0 and "people" in resumed["cea.csv"] and "towns" in resumed["cea.csv"]


def test_the_whole_run_is_forecast(annotate, monkeypatch, caplog):
    monkeypatch.setattr("annotator.graph.remote.graph._LONG", 0)
    annotate("wikidata", "out", "--rate=60000")
    assert caplog.messages[0].startswith("7 new names take at least")


@pytest.mark.parametrize("name", ["dbpedia", "wikidata", "endpoint"])
def test_a_long_run_names_a_pull_that_works(
    annotate, services, searched, tmp_path, monkeypatch, caplog, name
):
    monkeypatch.setattr("annotator.graph.remote.graph._LONG", 0)
    monkeypatch.setattr("annotator.graph.remote.advice._NAMES", 2)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tables" / "people.csv").unlink()
    towns = "region,town\nVarnland,Quillhaven\nOstmoor,Tarn & Fell\nVarnland,Millford\nOstmoor,Millford\n"
    (tmp_path / "tables" / "towns.csv").write_text(towns, "utf-8")
    annotate(services.dbpedia_sparql.url if name == "endpoint" else name, "out", "--rate=60000")
    assert "suggest the class 'town'" in caplog.messages[1]
    assert main(shlex.split(caplog.messages[1].split("`")[1])[1:]) == 0
    sent, (status, files) = services.sent(), annotate("town-index", "local")
    assert status == 0 and "towns" in files["cea.csv"] and services.sent() == sent
