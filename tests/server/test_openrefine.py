"""A real OpenRefine as the client, driven by the commands that its own page sends."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from tests.server.running import serving

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741
pytestmark = pytest.mark.skipif(not shutil.which("openrefine"), reason="OpenRefine is not installed")


def wait_for(condition):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.2)
    raise TimeoutError("OpenRefine did not get there")


@pytest.fixture
def refine(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["openrefine", "-i", "127.0.0.1", "-p", str(port), "-d", tmp_path, "-x", "refine.headless=true"]
    with (
        subprocess.Popen(command, start_new_session=True) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/command/core", timeout=120, trust_env=False
        ) as client,
    ):
        try:
            wait_for(lambda: client.get("/get-version").is_success)
            client.params = {"csrf_token": client.get("/get-csrf-token").json()["token"]}
            yield client
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def client(sample, tmp_path):
    (graph := tmp_path / "graph.ttl").write_text(
        (sample / "graph.ttl").read_text(encoding="utf-8") + ":London_Ontario o:area 3.57168E11 .", "utf-8"
    )
    with serving(graph, tmp_path / "uploads", "--cache", tmp_path / "cache") as client:
        yield client


def test_openrefine_reconciles_with_context_and_extends(client, refine):
    table = "City,Country\nParis,France\nParis,USA\nLondon,Canada\nCordoba,Argentina\nXanadu,Canada\n"
    created = refine.post(
        "/create-project-from-upload",
        data={"project-name": "cities", "format": "text/line-based/*sv", "options": '{"separator": ","}'},
        files={"project-file": ("cities.csv", table)},
    )
    refine.params = refine.params.set("project", httpx.URL(created.headers["location"]).params["project"])

    def apply(**operation):
        reply = refine.post(
            "/apply-operations",
            data={"operations": json.dumps([{**operation, "engineConfig": {"facets": []}}])},
        )
        assert reply.json()["code"] in ("ok", "pending"), reply.text
        wait_for(lambda: not refine.get("/get-processes").json()["processes"])

    url, manifest = str(client.base_url.join("/reconcile")), client.get("/reconcile").json()
    spaces = {name: manifest[name] for name in ("identifierSpace", "schemaSpace")}
    guessed = refine.post("/guess-types-of-column", data={"columnName": "City", "service": url}).json()
    assert f"{O}City" in [each["id"] for each in guessed["types"][:2]]
    config = {
        "mode": "standard-service",
        "service": url,
        "type": {"id": f"{O}City", "name": "city"},
        "autoMatch": True,
        "columnDetails": [{"column": "Country", "propertyName": "country", "propertyID": f"{O}country"}],
    }
    apply(op="core/recon", columnName="City", config=config | spaces)
    properties = [{"id": O + name, "name": name} for name in ("population", "region", "area")]
    apply(
        op="core/extend-reconciled-data",
        baseColumnName="City",
        endpoint=url,
        extension={"properties": properties},
        columnInsertIndex=2,
        **spaces,
    )
    short = client.get("/reconcile/short").json()
    view = short["view"]["url"]
    apply(
        op="core/column-addition",
        baseColumnName="City",
        expression="grel:cell.recon.match.name",
        onError="set-to-blank",
        newColumnName="Copy",
        columnInsertIndex=5,
    )
    apply(
        op="core/recon",
        columnName="Copy",
        config=config | {name: short[name] for name in spaces} | {"service": f"{url}/short"},
    )
    # Later versions make their column of URLs so.
    url_of = f'"{view}".replace("{{{{id}}}}", escape(cell.recon.match.id, "url"))'
    urls = f"grel:if(cell.recon.match != null, {url_of}, null)"
    added = {"expression": urls, "onError": "set-to-blank", "newColumnName": "URL", "columnInsertIndex": 6}
    apply(op="core/column-addition", baseColumnName="Copy", **added)
    apply(op="core/column-removal", columnName="Copy")

    exported = refine.post("/export-rows", data={"format": "csv"}).text
    rows = list(csv.reader(exported.splitlines()))
    assert float(rows[3].pop(4)) == 357_168_000_000
    assert [[cell for cell in row if cell] for row in rows] == [
        ["City", "Country", "population", "region", "area", "URL"],
        ["Paris", "France", "2100000", f"{ID}Paris"],
        ["Paris", "USA", "24500", "Texas", f"{ID}Paris_Texas"],
        ["London", "Canada", "422000", "Ontario", f"{ID}London_Ontario"],
        ["Córdoba", "Argentina", "1500000", f"{ID}Cordoba_Argentina"],
        ["Xanadu", "Canada"],
    ]
    services = json.dumps([{**manifest, "url": url}])
    refine.post("/set-preference", data={"name": "reconciliation.standardServices", "value": services})
    assert f'href="{ID}Paris_Texas"' in refine.post("/export-rows", data={"format": "html"}).text
