"""Whatever a service does, the index equals that of a clean run, or the run fails with one clear line."""

import itertools
import json
import time

import pytest

from annotator.errors import ServiceError
from annotator.graph.opening import open_spec
from annotator.graph.remote import service
from tests.remote.world import World, has, sought

TABLE = sought(["Quilhaven", "Varnland"], ["Zoë Brændel", "Quillhaven"], ["Nowhere at all"])
GRAPHS = ["dbpedia", "wikidata", "endpoint"]


def _half(reply, headers):
    """Valid JSON with rows missing, flagged as each service flags it."""
    body = json.loads(reply[2])
    if "results" in body:
        del body["results"]["bindings"][::2]
        return 200, headers, json.dumps(body).encode()
    if "docs" in body:
        return 200, {}, b"{}"
    if "entities" in body:
        body["entities"].popitem()
        return 200, {}, json.dumps(body).encode()
    warning = {"search": {"*": "The search timed out, only partial results are available."}}
    return 200, {}, json.dumps({"warnings": warning, "search": [], "query": {"search": []}}).encode()


FAULTS = {
    "429": lambda reply: (429, {"Retry-After": "0"}, b"slow down"),
    "500": lambda reply: (500, {}, b"oops"),
    "query timeout": lambda reply: (500, {}, b"java.util.concurrent.TimeoutException"),
    "503": lambda reply: (503, {"Retry-After": "Thu, 01 Jan 1970 00:00:00 GMT"}, b""),
    "error under 200": lambda reply: (200, {}, b'{"error": {"code": "maxlag", "info": "Waiting"}}'),
    "page under 200": lambda reply: (200, {}, b"<html>Under maintenance</html>"),
    "empty under 200": lambda reply: (200, {}, b""),
    "cut JSON": lambda reply: (200, {}, reply[2][:-9]),
    "cut connection": lambda reply: (200, {"Content-Length": len(reply[2])}, reply[2][:-9]),
    "partial": lambda reply: _half(reply, {"X-SQL-State": "S1TAT"}),
    "row limit": lambda reply: _half(reply, {"X-SPARQL-MaxRows": "1"}),
}


def row_limit(most):
    """Of an endpoint that does not say when it cuts an answer short."""

    def cut(reply):
        body = json.loads(reply[2])
        del body["results"]["bindings"][most:]
        return 200, {}, json.dumps(body).encode()

    return cut


def inject(servers, faults):
    for server in servers:
        server.fault = lambda reply: (fault := next(faults)) and fault(reply)


@pytest.mark.parametrize("name", GRAPHS)
def test_passing_faults_change_nothing(services, searched, tmp_path, name, caplog):
    clean = open_spec(services.spec(name, cache=tmp_path / "clean")).index_for(TABLE)
    assert has(clean, World(clean.vocabulary).iri("Zoë Brændel"))
    for shift in range(0, len(FAULTS), 4):
        faults = itertools.cycle([step for fault in FAULTS.values() for step in (fault, None)])
        inject(services.servers, itertools.islice(faults, 2 * shift, None))
        assert (
            open_spec(services.spec(name, cache=tmp_path / str(shift))).index_for(TABLE).identity
            == clean.identity
        )
    assert not caplog.records


@pytest.mark.parametrize("name", GRAPHS)
def test_lasting_faults_fail_clearly_and_are_not_stored(services, searched, tmp_path, name):
    clean = open_spec(services.spec(name, cache=tmp_path / "clean")).index_for(TABLE)
    for cause, fault in FAULTS.items():
        # One good reply each time, so that every fault strikes another question.
        inject(services.servers, itertools.chain([None], itertools.repeat(fault)))
        before = services.sent()
        with pytest.raises(ServiceError, match=r"^http://127\.0\.0\.1:\d+/service: [^\n]+$"):
            graph = open_spec(services.spec(name))
            graph.index_for(TABLE)
            graph.index_for(sought([f"unheard{cause[0]} {cause}"]))
        assert services.sent() - before < 200
    inject(services.servers, itertools.repeat(None))
    assert open_spec(services.spec(name)).index_for(TABLE).identity == clean.identity


@pytest.mark.parametrize("name", ["wikidata", "endpoint"])
def test_silence_is_retried_then_reported(services, monkeypatch, name):
    monkeypatch.setattr(service, "TIMEOUT", 1)
    monkeypatch.setattr(service, "PAUSES", (0,))
    inject(services.servers, itertools.repeat(lambda reply: time.sleep(3)))
    with pytest.raises(ServiceError, match="does not answer in time"):
        open_spec(services.spec(name)).index_for(TABLE)
    assert services.sent() == 2


def test_a_silent_row_limit_is_not_taken_for_the_end(services, tmp_path):
    clean = open_spec(services.spec("endpoint", cache=tmp_path / "clean")).index_for(TABLE)
    services.dbpedia_sparql.fault = row_limit(100)
    assert open_spec(services.spec("endpoint")).index_for(TABLE).identity == clean.identity


@pytest.mark.parametrize(
    ("reply", "is_split"),
    [
        ((429, {}, b'{"status": "ERROR", "exception": "Operation timed out."}'), True),
        ((504, {}, b"upstream request timeout"), True),
        ((429, {}, b"slow down"), False),
    ],
)
def test_a_query_that_ran_out_of_time_is_split(services, reply, is_split):
    store, server = open_spec(services.spec("wikidata")).backend.store, services.wikidata_sparql
    inject([server], itertools.chain([lambda _: reply], itertools.repeat(None)))
    assert all(store.outlines(map(World("wikidata").iri, ["Varnland", "Ostmoor"])).values())
    assert len(server.requests) == 2 + is_split


def test_a_refusal_is_not_repeated(services):
    inject(services.servers, itertools.repeat(lambda reply: (403, {}, b"")))
    with pytest.raises(ServiceError, match="403 Forbidden"):
        open_spec(services.spec("endpoint")).index_for(TABLE)
    assert services.sent() == 1


@pytest.mark.parametrize("name", ["wikidata", "endpoint"])
def test_a_long_retry_after_binds_later_runs_too(services, name):
    inject(services.servers, itertools.repeat(lambda reply: (429, {"Retry-After": "86400"}, b"")))
    for _ in range(2):
        with pytest.raises(ServiceError, match="no requests in the next 1440 minutes"):
            open_spec(services.spec(name)).index_for(TABLE)
    assert services.sent() == 1


def test_wikidata_carries_a_dbpedia_run_while_lookup_is_down(services, caplog):
    inject([services.lookup], itertools.repeat(FAULTS["503"]))
    graph = open_spec(services.spec("dbpedia"))
    identity = graph.identity
    assert has(graph.index_for(sought(["zoe braendel"])), World("dbpedia").iri("Zoë Brændel"))
    assert "Going on without it" in caplog.text
    assert open_spec(services.spec("dbpedia")).identity == identity
    inject([services.lookup], itertools.repeat(None))
    assert open_spec(services.spec("dbpedia")).identity != identity
