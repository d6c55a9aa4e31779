"""The Python API, and the writers behind it."""

import csv
import inspect
import io
import re
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import annotator
from annotator.pipeline import annotation
from annotator.results import sheets, workbook
from annotator.runs.job import Job
from annotator.tables.table import from_rows
from annotator.text.formulas import quote_frame
from tests.runs.folders import CHECKOUT, ID, ONTOLOGY, rows


def unlinked(header, body):
    schemas = (annotation.CELLS, annotation.COLUMNS, annotation.RELATIONS, annotation.RIVALS)
    return annotation.Annotation(
        from_rows("t", header, body), *(pl.DataFrame(schema=each) for each in schemas)
    )


def test_a_data_frame(sample, sample_graph):
    result = annotator.annotate(pd.read_csv(sample / "tables" / "films.csv"), sample_graph)
    assert result.cells.set_index(["row", "column"]).loc[(2, 0), "entity"] == ID + "Solaris_2002"
    assert result.columns.loc[0, "type"] == ONTOLOGY + "Film"
    assert ONTOLOGY + "director" in set(result.relations["property"])
    assert set(result.rivals["entity"]) >= set(result.cells["entity"].dropna())
    assert repr(result.explain(row=2, column="Title")).startswith("Row 2, column 0 (Title): 'Solaris'\n")


def test_the_users_own_frame_comes_back_with_its_index_and_types(sample, sample_graph):
    frame = pd.read_csv(sample / "tables/cities.csv", thousands=",").set_axis(list("abcdefghia"))
    before = frame.copy()
    linked = annotator.annotate_frame(frame, sample_graph, add="population")
    assert frame.equals(before) and linked[list(frame.columns)].equals(frame)
    assert list(linked.columns[:5]) == [
        "City",
        "City IRI",
        "City label",
        "City confidence",
        "City population",
    ]
    assert linked.loc["b", "City IRI"] == ID + "Paris_Texas" and linked.loc["b", "City population"] > 20_000
    assert linked.iloc[-1][["City IRI", "City confidence"]].isna().all()
    result = annotator.annotate(frame, sample_graph)
    frame.iloc[0, 0] = "changed later"
    assert result.to_frame()[list(frame.columns)].equals(before)


def test_a_frame_is_a_master_list(tmp_path, out, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path))
    sites = pd.DataFrame({"id": ["007", "S 2", "S3"], "name": ["Alder Creek", "Birch Pond", "Cedar Lake"]})
    linked = annotator.annotate_frame(["Cedar Lake", "Alder Creek"], sites)
    assert linked["name id"].tolist() == ["S3", "007"]
    (tmp_path / "t.csv").write_text("Site\nBirch Pond\nCedar Lake\n")
    run = annotator.annotate_files(tmp_path / "t.csv", sites, out)
    assert run.annotation("t").cells["entity"].tolist() == ["S 2", "S3"]


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pd.Index, pl.Series])
def test_names_alone(make, sample_graph):
    linked = annotator.annotate_frame(make(["France", "Qwzx", "Japan"]), sample_graph)
    assert linked["name IRI"].fillna("").tolist() == [ID + "France", "", ID + "Japan"]


def test_only_links_have_a_confidence_and_all_frames_are_pandas(tables, sample_index, out):
    annotator.annotate_files(tables / "cities.csv", sample_index, out)
    stored = annotator.open_run(out).annotation("cities")
    for result in (annotator.annotate(tables / "cities.csv", sample_index), stored):
        cells = result.cells
        assert cells[cells.confidence > 0].entity.notna().all() and cells.no_match_confidence.count() == 1
        names = ("listed", "broader", "columns", "relations", "rivals")
        assert {type(getattr(result, name)) for name in names} == {pd.DataFrame}
        assert result.to_frame().loc[2, "City IRI"] == ID + "Paris_Texas"


def test_a_notebook_shows_text_as_text(tables, sample_index, out):
    frame = pd.DataFrame({"<i>Land": ["France", "Japan", "<script>"]})
    page = annotator.annotate(frame, sample_index)._repr_html_()
    assert ID + "Japan" in page and "&lt;script&gt;" in page and "<script>" not in page and "<i>" not in page
    assert "<td>films</td>" in annotator.annotate_files(tables, sample_index, out)._repr_html_()


def test_column_constraints(sample, sample_graph):
    path = sample / "tables" / "cities.csv"
    result = annotator.annotate(
        path, sample_graph, link="City", cells={(1, "City"): None, (2, 0): ID + "Rome"}
    )
    assert set(result.cells["column"]) == {0}
    assert result.annotation.cells["entity"][:2].to_list() == [None, ID + "Rome"]
    with pytest.raises(annotator.AnnotatorError, match="no column 'Town'"):
        annotator.annotate(path, sample_graph, types={"Town": "city"})


def test_writing_equals_the_commands(tables, sample_index, tmp_path, out):
    run = annotator.annotate_files(
        tables, sample_index, out, write=["csv", "xlsx", "jsonl", "rdf"], add=["region"]
    )
    assert not run.problems
    result = annotator.annotate(tables / "cities.csv", sample_index)
    for name in ("cities.csv", "cities.xlsx", "cities.jsonl", "cities.ttl"):
        result.write(tmp_path / name, add="region")
        assert (tmp_path / name).read_bytes() == (out / "annotated" / name).read_bytes()
    assert rows(tmp_path / "cities.csv")[2][4] == "Texas"
    with pytest.raises(annotator.AnnotatorError, match="is the input"):
        result.write(tables / "cities.csv")


def test_formulas_stay_text_and_numbers_stay_as_written():
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+A1", " =A1", "\t=A1"]
    harmless = ["-5", "+3,5", "-", "-1e-5", "007", "1.500", "1.234", "12345678901234567", "{=A1}", "<r>&</r>"]
    table = unlinked(["=head"], [[cell] for cell in formulas + harmless])
    written = [row[0] for row in csv.reader(io.StringIO(sheets.to_csv(table).decode()))]
    assert written == [f"'{cell}" for cell in ("=head", *formulas)] + harmless
    assert quote_frame(pl.DataFrame({"text": formulas + harmless}))["text"].to_list() == written[1:]
    cells = openpyxl.load_workbook(io.BytesIO(workbook.to_xlsx(table))).active["A"]
    assert [cell.value for cell in cells] == ["=head", *formulas, *harmless]
    assert {cell.data_type for cell in cells} == {"s"}


def test_xlsx_never_cuts_a_cell_short():
    with pytest.raises(annotator.AnnotatorError, match="32,767 characters"):
        workbook.to_xlsx(unlinked(["note"], [["x" * 40_000]]))


@given(st.lists(st.tuples(st.text(max_size=5), st.text(max_size=5)), max_size=5))
def test_any_text_survives_csv(body):
    _, *written = csv.reader(io.StringIO(sheets.to_csv(unlinked(["a", "b"], body)).decode(), newline=""))
    for row, original in zip(written, body, strict=True):
        assert all(cell in (text, f"'{text}") for cell, text in zip(row, original, strict=True))


def test_the_examples_in_the_docs_run(sample, tmp_path, monkeypatch, capsys):
    shutil.copytree(sample, tmp_path / "data" / "sample")
    monkeypatch.chdir(tmp_path)
    exec(
        "".join(re.findall("```python(.*?)```", (CHECKOUT / "docs" / "python.md").read_text(), re.DOTALL)), {}
    )
    assert f"Linked to Paris <{ID}Paris_Texas>" in capsys.readouterr().out


def test_the_reference_names_all_that_is_public():
    def missing(names, text):
        return {name for name in names if not re.search(rf"[`(. ]{name}[`(=,]", text)}

    assert not missing(annotator.__all__, (CHECKOUT / "docs" / "python.md").read_text())
    _, _, *keywords = inspect.signature(annotator.annotate).parameters
    assert not missing(keywords, annotator.annotate.__doc__)
    further = Job.__dataclass_fields__.keys() - {"sources", "graph", "out", *keywords}
    assert not missing(further, annotator.annotate_files.__doc__)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import annotator.runs.runner", {"numpy", "polars"}),
        ("main(['annotate', *sys.argv[1:]])", {"pandas", "fsspec", "requests", "distributed", "networkx"}),
    ],
)
def test_heavy_libraries_are_not_loaded_before_they_are_needed(code, unwanted, tables, sample_index, out):
    script = f"import sys; from annotator.cli import main; {code}; print(*sys.modules)"
    command = [sys.executable, "-c", script, tables, "--graph", sample_index, "--out", out]
    assert not unwanted & set(subprocess.check_output(command, cwd=CHECKOUT, text=True).split())


def test_one_value_and_a_home_path_need_no_ceremony(sample, sample_index, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(sample / "tables/cities.csv", tmp_path)
    options = {"write": "csv", "add": "capital", "link": "Country"}
    assert annotator.annotate_files("~/cities.csv", sample_index, "~/out", **options).problems == []
    assert rows(tmp_path / "out/annotated/cities.csv")[0][:3] == ["City", "Country", "Country IRI"]
    with pytest.raises(annotator.AnnotatorError, match="is the input"):
        annotator.annotate("~/cities.csv", sample_index).write("~/cities.csv")


def test_a_missing_decisions_file_is_named(sample, sample_graph, tmp_path):
    with pytest.raises(annotator.AnnotatorError, match="absent: No such file"):
        annotator.annotate(sample / "tables/cities.csv", sample_graph, decisions=tmp_path / "absent")
