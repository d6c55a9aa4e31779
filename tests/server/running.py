"""The real server, in a process of its own."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]


@contextmanager
def serving(graph, uploads, *options):
    """Yields a client whose `base_url` is the server's."""
    command = [
        sys.executable,
        "-m",
        "annotator",
        "serve",
        "--port",
        "0",
        *(["--graph", graph] if graph else []),
        "--uploads",
        uploads,
    ]
    with subprocess.Popen(
        [*map(str, command), *map(str, options)], cwd=ROOT, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.kill()  # no decision may depend on a tidy end


def program(name):
    """Under CI=true, a missing program fails the test."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def add_reference(client, name, content):
    return client.post("/api/references", files={"file": (name, content)}).raise_for_status().json()["id"]


class Reviewing:
    """The calls that the page makes for one table."""

    def __init__(self, client, source, table, tab=""):
        self.client, self.identity = client, {"source": source, "table": table, "tab": tab}

    @classmethod
    def of_run(cls, client, name, table):
        (source,) = (each for each in client.get("/api/sources").json()["sources"] if each["name"] == name)
        return cls(client, source["id"], table)

    @classmethod
    def upload(cls, client, name, content, **choices):
        source = client.post("/api/sources", params=choices, files={"file": (f"{name}.csv", content)})
        return cls(client, source.raise_for_status().json()["id"], name)

    def get(self, path="", **parameters):
        return self.client.get(f"/api/review{path}", params=self.identity | parameters).raise_for_status()

    def post(self, path="/decide", **correction):
        return self.client.post(f"/api/review{path}", params=self.identity, json=correction)

    def decide(self, **correction):
        self.post(**correction).raise_for_status()
        return self.get().json()

    def entities(self, column=0):
        rows = self.get("/rows", place=list(range(100))).json()
        return [(row["cells"][column].get("entity") or "").rpartition("/")[2] for row in rows]

    def cell(self, place, column):
        return self.get("/cell", place=place, column=column).json()
