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
    assert guessed["types"][0]["id"] == f"{O}City"
    config = {
        "mode": "standard-service",
        "service": url,
        "type": {"id": f"{O}City", "name": "city"},
        "autoMatch": True,
        "columnDetails": [{"column": "Country", "propertyName": "country", "propertyID": f"{O}country"}],
    }
    apply(op="core/recon", columnName="City", config=config | spaces)
    properties = [{"id": f"{O}population", "name": "population"}, {"id": f"{O}region", "name": "region"}]
    apply(
        op="core/extend-reconciled-data",
        baseColumnName="City",
        endpoint=url,
        extension={"properties": properties},
        columnInsertIndex=2,
        **spaces,
    )
    apply(
        op="core/column-addition",
        baseColumnName="City",
        expression="grel:cell.recon.match.id",
        onError="set-to-blank",
        newColumnName="id",
        columnInsertIndex=4,
    )

    exported = refine.post("/export-rows", data={"format": "csv"}).text
    assert list(csv.reader(exported.splitlines())) == [
        ["City", "Country", "population", "region", "id"],
        ["Paris", "France", "2100000", "", f"{ID}Paris"],
        ["Paris", "USA", "24500", "Texas", f"{ID}Paris_Texas"],
        ["London", "Canada", "422000", "Ontario", f"{ID}London_Ontario"],
        ["Córdoba", "Argentina", "1500000", "", f"{ID}Cordoba_Argentina"],
        ["Xanadu", "Canada", "", "", ""],
    ]
