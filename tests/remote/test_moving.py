"""Wikidata's query service is moving. Both of its default addresses are stand-ins here."""

import time
from types import SimpleNamespace

import pytest

from annotator.cli import main
from annotator.errors import ServiceError
from annotator.graph.opening import open_spec
from annotator.graph.remote import service
from tests.remote.stand_ins import serving
from tests.remote.world import World, has, sought


def forbidden(reply):
    return 403, {}, b"Unauthorized User-Agent"


@pytest.fixture
def moving(services, answerers, monkeypatch):
    with serving(answerers["wikidata_sparql"]) as new, serving(answerers["wikidata_sparql"]) as former:
        monkeypatch.setattr("annotator.graph.remote.sources.WIKIDATA_SPARQL_URL", new.url)
        monkeypatch.setattr("annotator.graph.remote.sources.FORMER_WIKIDATA_SPARQL_URL", former.url)
        monkeypatch.setattr("annotator.graph.remote.check._WELL_KNOWN", "Quillhaven")
        yield SimpleNamespace(
            new=new,
            former=former,
            open=lambda **changes: open_spec(
                services.spec("wikidata", **{"wikidata_sparql_url": None} | changes)
            ),
            check=["check", "--graph=wikidata", f"--wikidata-api-url={services.wikidata_api.url}"],
        )


def finds(graph, name):
    return has(graph.index_for(sought([name])), World("wikidata").iri(name))


def test_the_new_address_is_the_default(moving, capsys):
    assert finds(moving.open(), "Varnland") and main(moving.check) == 0
    assert moving.new.requests and not moving.former.requests
    said = capsys.readouterr().out
    assert f"ok      {moving.new.url}" in said and "scholarly articles" in said


def test_the_former_address_serves_only_while_the_new_one_refuses(moving, monkeypatch):
    moving.new.fault = forbidden
    graph = moving.open()
    assert finds(graph, "Varnland") and len(moving.new.requests) == 1 < len(moving.former.requests)
    moving.new.fault, sent = lambda reply: None, len(moving.former.requests)
    monkeypatch.setattr(service, "time", SimpleNamespace(time=lambda: time.time() + 601, sleep=time.sleep))
    assert finds(graph, "Tarn & Fell") and len(moving.former.requests) == sent


def test_check_says_which_answered(moving, capsys):
    moving.new.fault = forbidden
    assert main(moving.check) == 0
    said = capsys.readouterr().out
    assert f"ok      {moving.former.url}" in said and f"ok      {moving.new.url}" not in said
    assert said.count(f"note    {moving.new.url} answers 403") == 1


@pytest.mark.parametrize("status", [400, 429, 503])
def test_a_fault_or_a_rate_limit_is_no_refusal(moving, status):
    moving.new.fault = lambda reply: (status, {}, b"")
    with pytest.raises(ServiceError, match=f"^{moving.new.url}: answers {status}"):
        finds(moving.open(), "Varnland")
    assert not moving.former.requests


def test_a_given_address_never_falls_back(moving):
    moving.new.fault = forbidden
    with pytest.raises(ServiceError, match=r"403 Forbidden.*--contact"):
        finds(moving.open(wikidata_sparql_url=moving.new.url), "Varnland")
    assert not moving.former.requests


@pytest.mark.parametrize("contact", [None, "me@example.org"])
@pytest.mark.parametrize("status", [403, 410])
def test_when_both_refuse_the_missing_contact_is_named(moving, contact, status):
    moving.new.fault, moving.former.fault = forbidden, lambda reply: (status, {}, b"")
    with pytest.raises(ServiceError, match=f"{moving.former.url}.*{moving.new.url} answers 403") as failure:
        finds(moving.open(contact=contact), "Varnland")
    assert ("--contact" in str(failure.value)) == (contact is None)


def test_replies_stored_for_the_former_address_still_serve(moving):
    earlier = moving.open(wikidata_sparql_url=moving.former.url)
    assert finds(earlier, "Varnland")
    graph = moving.open()
    assert finds(graph, "Varnland") and graph.identity == earlier.identity and not moving.new.requests
