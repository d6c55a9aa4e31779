"""What a second run into the same folder keeps, redoes and removes."""

import os
import shutil

import pytest

import annotator
from annotator.errors import AnnotatorError
from annotator.graph.remote import service
from annotator.graph.remote.graph import RemoteGraph
from annotator.pipeline.task import Options
from annotator.runs import batch, preparing
from annotator.runs.folder import open_folder
from annotator.runs.resuming import options_digest
from tests.remote.stand_ins import serving, sparql_endpoint
from tests.runs.folders import ID, contents, rows

ALL = ["cities", "elements", "films", "scientists", "species"]


@pytest.fixture
def redone(monkeypatch):
    """The names of the tables that the engine has been given."""
    names = []

    def spy(tasks, *rest, engine=batch.annotate_tasks):
        names.extend(task.table.name for task in tasks)
        return engine(tasks, *rest)

    monkeypatch.setattr(batch, "annotate_tasks", spy)
    return names


def test_only_a_changed_table_is_redone(annotate, tables, out, redone):
    path = tables / "elements.csv"
    annotate(tables)
    original, stat, first = path.read_bytes(), path.stat(), rows(out / "cea.csv")
    (tables / "films.csv").touch()
    assert "5 kept" in annotate(tables).summary and redone == ALL
    path.write_bytes(original.replace(b"26,Iron", b"79,Gold"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    annotate(tables)
    assert ["elements", "1", "3", ID + "Gold"] in rows(out / "cea.csv")
    path.write_bytes(original)
    annotate(tables)
    assert redone == [*ALL, "elements", "elements"] and rows(out / "cea.csv") == first
    assert rows(out / "annotated" / "elements.csv")[3][2] == ID + "Iron"


def test_a_changed_option_graph_or_engine_redoes_all(annotate, tables, sample, tmp_path, redone, monkeypatch):
    (graph := tmp_path / "graph.ttl").write_bytes(
        (sample / "graph.ttl").read_bytes() + b':a rdfs:label "A" .'
    )
    options = [tables / "films.csv"]
    for count, change in enumerate(
        [
            [],
            ["--nil"],
            ["--min-confidence", "0.9"],
            ["--link", "0"],
            ["--graph", graph, "--cache", tmp_path],
        ],
        1,
    ):
        options += change
        annotate(*options)
        assert len(redone) == count
    monkeypatch.setattr(preparing, "engine_digest", lambda: "another")
    annotate(*options)
    assert len(redone) == count + 1


def test_a_damaged_checkpoint_and_a_lost_file_are_made_again(annotate, tables, out):
    annotate(tables)
    clean = contents(out)
    (archive,) = out.glob(".annotator/*.zip")
    archive.write_bytes(archive.read_bytes()[:100])
    assert annotate(tables).status == 0 and contents(out) == clean
    (out / "annotated" / "films.csv").unlink()
    assert "4 kept" in annotate(tables).summary
    assert (out / "annotated" / "films.csv").read_bytes() == clean["annotated/films.csv"]


def test_a_model_counts_by_its_content(tmp_path):
    (model := tmp_path / "model").write_text("one")
    first = options_digest(Options(model=model))
    model.write_text("two")
    assert options_digest(Options(model=model)) != first


def test_two_runs_do_not_share_a_folder(annotate, tables, out):
    with open_folder(out).reserved():
        assert "another run is writing there" in annotate(tables).lines[0]


def test_a_finished_run_opens_without_its_inputs(annotate, tables, out, sample_graph):
    with pytest.raises(AnnotatorError, match="no finished run"):
        annotator.open_run(out)
    annotate(tables, "--write", "jsonl")
    fresh = annotator.annotate(tables / "films.csv", sample_graph).annotation
    shutil.rmtree(tables)
    run = annotator.open_run(out)
    assert [annotation.table.name for annotation in run] == run.tables == ALL
    stored = run.annotation("films").annotation
    assert all(
        getattr(stored, part).equals(getattr(fresh, part)) for part in ("cells", "columns", "relations")
    )
    assert stored.table.cells.to_list() == fresh.table.cells.to_list() and stored.rivals.height
    assert (stored.table.header, list(stored.table.rows)) == (fresh.table.header, list(fresh.table.rows))


def test_a_remote_graph_is_told_the_names_of_all_tables_first(
    annotate, sample, tables, tmp_path, redone, monkeypatch
):
    told = []
    monkeypatch.setattr(RemoteGraph, "forecast", lambda _, names: told.append((set(names), len(redone))))
    with serving(sparql_endpoint(sample / "graph.ttl")) as server:
        options = ["--graph", server.url, "--jobs", "1", "--cache", tmp_path / "cache"]
        assert annotate(tables / "cities.csv", tables / "elements.csv", *options).status == 0
    names, tables_done = told[0]
    assert {"Paris", "Gold"} <= names and "80" not in names and tables_done == 0


def test_a_service_that_stays_down_stops_the_run(
    annotate, sample, tables, tmp_path, out, redone, monkeypatch
):
    monkeypatch.setattr(service, "PAUSES", (0,))
    monkeypatch.setattr("annotator.graph.remote.graph.SMALL", 0)  # or the graph would be read whole, once
    with serving(sparql_endpoint(sample / "graph.ttl")) as server:
        options = [tables / "cities.csv", tables / "elements.csv", "--graph", server.url, "--jobs", "1"]
        options += ["--cache", tmp_path / "cache", "--add", "capital", "--rate", "100000"]
        server.fault = lambda reply: (503, {}, b"") if "elements" in redone else None
        run = annotate(*options)
        assert run.status == 1 and len(run.lines) == 1 and "finished tables are kept: 1" in run.lines[0]
        assert not (out / "cea.csv").exists()
        server.fault = lambda reply: None
        assert annotate(*options).status == 0
    assert redone == ["cities", "elements", "elements"]
    assert "Country capital" in rows(out / "annotated" / "cities.csv")[0]
