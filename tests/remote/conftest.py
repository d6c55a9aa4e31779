import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from annotator.graph.remote import service
from annotator.graph.spec import GraphSpec
from tests.remote.stand_ins import Lookup, WikidataApi, serving, sparql_endpoint, triples_in
from tests.remote.virtuoso import virtuoso
from tests.remote.world import World


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(service, "PAUSES", (0,) * len(service.PAUSES))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    return {name: World(name).write(folder / f"{name}.nt") for name in ("dbpedia", "wikidata")}


@pytest.fixture(scope="session")
def real_endpoints(files, tmp_path_factory):
    """Its row limit is so low that ordinary questions hit it."""
    if not shutil.which("virtuoso-t") and os.environ.get("CI") != "true":
        pytest.skip("Virtuoso is not installed")
    graphs = {name: [path] for name, path in files.items()}
    with virtuoso(tmp_path_factory.mktemp("virtuoso"), graphs, max_rows=100) as endpoints:
        yield endpoints


@pytest.fixture(scope="session")
def answerers(files):
    triples = {name: triples_in(path) for name, path in files.items()}
    return {
        "lookup": Lookup(lambda: triples["dbpedia"]),
        "wikidata_api": WikidataApi(triples["wikidata"]),
        "dbpedia_sparql": sparql_endpoint(files["dbpedia"]),
        "wikidata_sparql": sparql_endpoint(files["wikidata"]),
    }


@pytest.fixture
def services(answerers, tmp_path):
    """The four stand-ins. `spec` and `options` point every address at them."""
    with ExitStack() as stack:
        servers = {name: stack.enter_context(serving(answer)) for name, answer in answerers.items()}
        settings = {f"{name}_url": server.url for name, server in servers.items()} | {
            "cache": tmp_path / "cache"
        }
        yield SimpleNamespace(
            **servers,
            servers=list(servers.values()),
            spec=lambda name, **changes: GraphSpec(
                servers["dbpedia_sparql"].url if name == "endpoint" else name, **settings | changes
            ),
            options=[f"--{name.replace('_', '-')}={value}" for name, value in settings.items()],
            sent=lambda: sum(len(server.requests) for server in servers.values()),
        )


@pytest.fixture
def searched(monkeypatch):
    """Treat even a small endpoint as too large to read whole."""
    monkeypatch.setattr("annotator.graph.remote.graph.SMALL", 0)
