import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from annotator.cli import main
from annotator.errors import AnnotatorError
from annotator.graph.local import checksums
from annotator.graph.local.cache import open_local
from annotator.graph.local.folder import build_index, open_index
from annotator.graph.spec import BuildOptions
from tests.index.graphs import View, ntriples

OAK, ELM = ntriples('ex:oak rdfs:label "oak"@en\nex:oak rdfs:label "Eiche"@de'), ntriples("ex:elm a ex:Tree")


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps/trees.nt").write_text(OAK)
    return tmp_path / "dumps/trees.nt"


@pytest.fixture
def folder(dump, tmp_path):
    build_index([dump], tmp_path / "index")
    return tmp_path / "index"


def index(*arguments):
    return main(["index", *map(str, arguments)])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_sums_up_and_reports_malformed_lines(dump, tmp_path, capsys):
    dump.write_text(OAK + "oops\n")
    assert index(dump.parent, "--out", tmp_path / "a/b", "--languages", "de,en", "--memory", "1g") == 0
    said = capsys.readouterr()
    assert "Indexed 2 triples" in said.out
    assert said.err == f"annotator: {dump}: skipped 1 malformed line, the first at line 3\n"
    assert View(open_index(tmp_path / "a/b")).labels == {"oak": "Eiche"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.nt", None, "no such file"),
        ("table.csv", "a,b", "has no rows"),
        ("notes.doc", "a,b", "not RDF"),
        ("empty.ttl", "# nothing\n", "the graph is empty: it has no triples"),
        ("blank.nt", "_:a <http://e/p> _:b .", "the graph is empty: it has no entities"),
    ],
)
def test_bad_input_gets_one_line_and_keeps_the_old_index(folder, tmp_path, capsys, name, content, cause):
    if content:
        (tmp_path / name).write_text(content)
    before = contents(tmp_path)
    assert index(tmp_path / name, "--out", folder) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{name}: {cause}" in line
    assert contents(tmp_path) == before


@pytest.mark.parametrize("out", ["dumps", "dumps/trees.nt", "site", "index"])
def test_out_never_takes_anything_but_an_index(dump, folder, tmp_path, out):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.json").write_text('{"format": 1}')
    (folder / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert index(dump, "--out", tmp_path / out) == 1
    assert contents(tmp_path) == before


def test_an_index_is_replaced_and_the_same_input_gives_the_same_bytes(dump, folder, tmp_path):
    before = contents(tmp_path)
    (folder / "names.key.data.npy").unlink()
    build_index([dump], folder)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_keeps_the_old_index_and_leaves_no_other(dump, folder, tmp_path, stop):
    dump.write_text(ELM)
    before = contents(folder)
    stop_in_last_stage = (
        "import signal, sys; from annotator import cli; "
        "from annotator.graph.indexing import PropertyWriter as P; "
        f"P.write_statistics = lambda _: signal.raise_signal({int(stop)}); sys.exit(cli.main())"
    )
    command = [sys.executable, "-c", stop_in_last_stage, "index", dump, "--out", folder]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode in (130, -signal.SIGKILL)
    assert contents(folder) == before
    leftovers = list(tmp_path.glob(".*"))
    assert len(leftovers) == (stop == signal.SIGKILL)
    for leftover in leftovers:
        with pytest.raises(AnnotatorError):
            open_index(leftover)


@pytest.mark.parametrize(
    ("name", "keep", "cause"),
    [
        ("names.probes.entries.npy", -1, "is cut short"),
        ("entities.iri.data.npy", 20, "is cut short"),
        ("entities.iri.data.npy", 0, "is cut short"),
        ("index.json", 9, "is cut short"),
        ("literals.key.npy", None, "is missing"),
        ("index.json", None, "is missing"),
    ],
)
def test_a_damaged_index_names_its_file(folder, tmp_path, name, keep, cause):
    if keep is None:
        (folder / name).unlink()
    else:
        (folder / name).write_bytes((folder / name).read_bytes()[:keep])
    with pytest.raises(AnnotatorError, match=f"damaged index: {name} {cause}"):
        open_local([folder], tmp_path / "cache")


@pytest.mark.parametrize("size", [1 << 20, 0])
def test_a_changed_byte_is_found(dump, tmp_path, monkeypatch, size):
    monkeypatch.setattr(checksums, "_SMALL", size)
    monkeypatch.setattr(checksums, "_SAMPLE_BYTES", 0)
    build_index([dump], folder := tmp_path / "index")
    path = folder / "names.key.data.npy"
    path.write_bytes(path.read_bytes().replace(b"oak", b"oat"))
    os.utime(path, (0, 0) if size else (time.time() + 5,) * 2)
    with pytest.raises(AnnotatorError, match=f"{folder}: damaged index: {path.name} is not as it was"):
        open_index(folder)


def test_a_newer_format_is_refused(folder):
    manifest = json.loads((folder / "index.json").read_text())
    (folder / "index.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(AnnotatorError, match="format 99 is newer"):
        open_index(folder)


def test_rdf_is_indexed_once_and_again_when_it_changes(dump, tmp_path):
    cache = tmp_path / "cache"
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: len(open_local([dump.parent], cache)), range(2))) == [1, 1]
    (manifest,) = cache.rglob("index.json")
    built = manifest.stat().st_mtime_ns
    open_local([dump.parent], cache)
    assert manifest.stat().st_mtime_ns == built
    (dump.parent / "more.ttl").write_text(ELM)
    assert len(open_local([dump.parent], cache)) == 2
    assert len(list(cache.rglob("index.json"))) == 1
    assert View(open_local([dump], cache, BuildOptions(("de",)))).labels == {"oak": "Eiche"}


def test_a_damaged_index_in_the_cache_is_built_again(dump, tmp_path):
    identity = open_local([dump], tmp_path / "cache").identity
    next((tmp_path / "cache").rglob("*.npy")).unlink()
    assert open_local([dump], tmp_path / "cache").identity == identity
