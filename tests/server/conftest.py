import shutil

import pytest

from annotator.graph.local.folder import build_index
from tests.server.browser import browser, page  # noqa: F401 (fixtures)
from tests.server.running import serving

# Awkward IRIs, markup as text, and twins that nothing but a decision can tell apart.
_EXTRA = """
<http://example.org/id/AT&T+Co> a o:Company ; rdfs:label "AT&T" ; o:headquarters :Austin .
<http://example.org/firms#Caf%C3%A9> a o:Company ; rdfs:label "Café Nero" .
<javascript:alert(1)> a o:Company ; rdfs:label "Quillfeather <img src=x onerror=alert(1)>" ;
    skos:altLabel "Quillfeather" ; rdfs:comment "<script>alert(2)</script>" .
:Wanderlust rdfs:label "Wanderlust" ; o:home :Ulm .
:São_Tomé a o:City ; rdfs:label "São Tomé" ; o:area 2.53275E10 .
o:Ship a owl:Class ; rdfs:label "ship" .
o:area rdfs:label "area" .
o:Horse a owl:Class ; rdfs:label "horse" .
o:home a owl:ObjectProperty ; rdfs:label "home" .
"""
TWINS = {"Marigold": "Ashby", "Tempest": "Belford", "Halcyon": "Corwen", "Vesper": "Dunmore"}


@pytest.fixture(scope="session")
def index(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    twins = "".join(
        f':{name}_{kind} a o:{kind} ; rdfs:label "{name}" ; rdfs:comment "a {kind.lower()}" ;'
        f" o:home :{town}_{kind} .\n"
        f':{town}_{kind} a o:City ; rdfs:label "{town}" .\n'
        for name, town in TWINS.items()
        for kind in ("Ship", "Horse")
    )
    graph = (sample / "graph.ttl").read_text(encoding="utf-8") + _EXTRA + twins
    (folder / "graph.ttl").write_text(graph, encoding="utf-8")
    build_index([folder / "graph.ttl"], folder / "sample")
    return folder / "sample"


@pytest.fixture(scope="session")
def twins():
    return "Name,Home\n" + "".join(f"{name},{town}\n" for name, town in TWINS.items())


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def uploads(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="session")
def client(index, runs, uploads):
    with serving(index, uploads, "--runs", runs, "--allow-host", "lab.test") as client:
        yield client


@pytest.fixture(scope="session")
def bare(uploads):
    """A server without --graph."""
    with serving(None, uploads) as client:
        yield client


@pytest.fixture(autouse=True)
def _no_earlier_uploads(uploads):
    """An upload would inherit their decisions."""
    for folder in uploads.iterdir():
        shutil.rmtree(folder)
