import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from annotator.cli import main
from annotator.errors import AnnotatorError
from annotator.server.uploaded import read_upload
from annotator.tables.reading import Reading
from tests.server.running import Reviewing, serving

FOREIGN = [
    {"Origin": "https://other.test"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:3333"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
    {"Host": "other.test"},
    {"Host": "localhost.other.test", "Origin": "http://localhost.other.test"},
]


@pytest.mark.parametrize("headers", FOREIGN)
def test_other_websites_can_neither_read_nor_change_tables(client, twins, headers):
    review = Reviewing.upload(client, "guarded", twins)
    calls = [
        ("GET", "/api/sources"),
        ("GET", "/api/review/download"),
        ("OPTIONS", "/api/review/decide"),
        ("POST", "/api/review/decide"),
        ("DELETE", f"/api/sources/{review.identity['source']}"),
    ]
    for method, path in calls:
        correction = {"about": "cell", "row": 1, "column": 0}
        reply = client.request(
            method, path, params={**review.identity, "form": "csv"}, json=correction, headers=headers
        )
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers
    assert review.get().json()["counts"]["decided"] == 0


def test_own_names_pass(client):
    assert client.base_url.host == "127.0.0.1"
    for host in ("localhost:8000", "[::1]:8000", "LAB.test"):
        reply = client.get("/api/sources", headers={"Host": host, "Origin": f"http://{host}"})
        assert reply.status_code == 200
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_only_reconciliation_is_shared(client):
    origin = {"Origin": "http://127.0.0.1:3333"}
    for path in ("", "/", "/suggest/entity?prefix=a", "/properties", "?queries=bad"):
        assert (
            client.get(f"/reconcile{path}", headers=origin).headers["access-control-allow-origin"]
            == origin["Origin"]
        )
    preflight = client.options("/reconcile", headers={**origin, "Access-Control-Request-Method": "POST"})
    assert preflight.status_code == 200
    assert client.get("/reconcile/%2e%2e/api/sources", headers=origin).status_code == 404
    assert client.get("/reconcile", headers={"Host": "other.test"}).status_code == 403


def test_the_graph_is_closed_to_websites_unless_they_are_named(client, index, tmp_path):
    def is_open(client, origin):
        reply = client.get("/reconcile/suggest/entity?prefix=Ulm", headers={"Origin": origin})
        assert reply.is_success == ("access-control-allow-origin" in reply.headers) == ("Ulm" in reply.text)
        return reply.is_success

    assert all(is_open(client, f"http://{host}:3333") for host in ("localhost", "127.0.0.1", "[::1]"))
    for origin in (
        "https://other.test",
        "null",
        "http://localhost.other.test",
        "http://127.0.0.1.other.test",
    ):
        assert not is_open(client, origin)
    with serving(index, tmp_path, "--allow-origin", "https://lab.test/") as wider:
        assert is_open(wider, "https://lab.test")
        assert is_open(wider, "http://127.0.0.1:3333")
        assert not is_open(wider, "https://other.test")


def test_a_small_file_that_needs_much_memory_ends_only_its_reader(monkeypatch):
    monkeypatch.setattr("annotator.server.uploaded.MAX_READING_MEMORY", 300 << 20)
    texts = pa.DictionaryArray.from_arrays(np.zeros(2_000, np.int32), ["x" * 900_000])
    nested = pa.ListArray.from_arrays(np.arange(2_001, dtype=np.int32), texts)
    pq.write_table(pa.table({"a": nested}), content := io.BytesIO(), store_schema=False, compression="zstd")
    with pytest.raises(AnnotatorError, match=r"^small\.parquet: is damaged, or takes more than"):
        read_upload(content.getvalue(), "small.parquet", Reading())


def test_no_request_names_a_path(client, sample, twins):
    for source in ("..", str(sample / "tables"), "0" * 24):
        assert client.get("/api/review", params={"source": source, "table": "cities"}).status_code == 404
    source = client.post("/api/sources", files={"file": ("../../escape.csv", twins)}).json()["id"]
    assert client.get(f"/api/sources/{source}").json()["name"] == "escape.csv"


def test_large_bodies_are_refused_with_or_without_a_length(client):
    form, body = {"Content-Type": "application/x-www-form-urlencoded"}, b"a=" + b"b" * 600_000 + b"&"
    for content in (body * 2, iter([body, body])):
        assert client.post("/reconcile", content=content, headers=form).status_code == 413


def test_a_taken_port_or_missing_folder_is_one_line(client, index, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("annotator.runs.workers.use_one_thread", lambda: None)
    for options in (["--port", str(client.base_url.port)], ["--runs", str(tmp_path / "absent")]):
        assert main(["serve", "--graph", str(index), *options]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert options[1] in line
