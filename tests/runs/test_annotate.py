"""The command: its files, options and refusals."""

import gzip
import json
import os
import shutil
import sys

import fsspec
import openpyxl
import pytest
import rdflib

import annotator
from annotator.cli import main
from annotator.graph.spec import GraphSpec
from annotator.pipeline.task import Constraints
from annotator.review import Decisions, save_decisions
from annotator.runs import batch
from annotator.runs.updating import update_run
from annotator.tables.read import read_tables
from tests.runs.folders import ID, ONTOLOGY, contents, rows


def test_submissions_answer_the_targets(annotate, sample, out):
    run = annotate(sample / "tables", "--targets", sample / "targets")
    assert (run.status, run.lines) == (0, [])
    assert run.summary.startswith("5 tables, ")
    assert ["cities", "0", "2", ID + "Paris_Texas"] in rows(out / "cea.csv")
    assert not any(row[:3] == ["cities", "0", "10"] for row in rows(out / "cea.csv"))
    assert sorted(rows(out / "cpa.csv")) == sorted(rows(sample / "gt" / "cpa.csv"))
    assert set(rows(out / "cta.csv")[0][2].split()) == {ONTOLOGY + "City", ONTOLOGY + "Place"}
    assert not (out / "annotated").exists()


def test_the_2020_format_has_rows_first_and_one_class_for_each_target(annotate, tables, tmp_path, out):
    (targets := tmp_path / "targets").mkdir()
    (targets / "cea.csv").write_text("cities,2,0\ncities,10,0\ncities,1,1\n")
    (targets / "cta.csv").write_text("cities,1\n")
    assert annotate(tables, "--targets", targets, "--format", "semtab2020", "--nil").status == 0
    assert rows(out / "cea.csv") == [
        ["cities", "2", "0", ID + "Paris_Texas"],
        ["cities", "10", "0", "NIL"],
        ["cities", "1", "1", ID + "France"],
    ]
    assert rows(out / "cta.csv") == [["cities", "1", ONTOLOGY + "Country"]]
    assert rows(out / "cpa.csv") == []


def test_each_table_comes_back_with_links_and_facts(annotate, tables, out):
    assert annotate(tables, "--add", "capital", "--add", ONTOLOGY + "population").status == 0
    header, first, *_, last = rows(out / "annotated" / "cities.csv")
    assert header[:5] == ["City", "City IRI", "City label", "City confidence", "City population"]
    row = dict(zip(header, first, strict=True))
    assert (row["City IRI"], row["Country capital"]) == (ID + "Paris", "Paris")
    assert (row["Country population"], row["Population"]) == ("68000000", "2,100,000")
    assert last[:5] == ["Toulouse", "", "", "", ""]


def test_other_forms(annotate, tables, out):
    assert annotate(tables / "cities.csv", "--write", "xlsx,jsonl", "--write", "rdf").status == 0
    assert {path.suffix for path in (out / "annotated").iterdir()} == {".xlsx", ".jsonl", ".ttl"}
    assert openpyxl.load_workbook(out / "annotated" / "cities.xlsx").active["B3"].value == ID + "Paris_Texas"
    records = list(map(json.loads, (out / "annotated" / "cities.jsonl").read_bytes().splitlines()))
    cell = next(record for record in records if record["record"] == "cell")
    assert cell["rivals"][0]["entity"] == cell["entity"] == ID + "Paris"
    assert cell["rivals"][0]["evidence"]
    graph = rdflib.Graph().parse(out / "annotated" / "cities.ttl")
    things, terms = rdflib.Namespace(ID), rdflib.Namespace(ONTOLOGY)
    assert (things.Paris_Texas, terms.population, rdflib.Literal(24500)) in graph
    assert (things.Paris_Texas, rdflib.RDF.type, terms.City) in graph
    toulouse = graph.value(None, rdflib.RDFS.label, rdflib.Literal("Toulouse"))
    assert isinstance(toulouse, rdflib.BNode) and graph.value(toulouse, terms.country) == things.France


def test_csvw_describes_the_csv_beside_it(annotate, tables, out):
    assert annotate(tables / "cities.csv", "--write", "csvw").status == 0
    metadata = json.loads((out / "annotated/cities.csv-metadata.json").read_text())
    titles = [column["titles"] for column in metadata["tableSchema"]["columns"] if "titles" in column]
    assert titles == rows(out / "annotated" / metadata["url"])[0]


def test_a_workbook_comes_back_as_one_workbook(annotate, tmp_path, out):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("b"), hidden := book.create_sheet("hidden")):
        for row in (["Country"], ["France"], ["Spain"]):
            sheet.append(row)
    hidden.sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert "hidden" in annotate(tmp_path / "a.xlsx").summary
    (written,) = (out / "annotated").iterdir()
    assert [sheet["B2"].value for sheet in openpyxl.load_workbook(written)] == [*[ID + "France"] * 2, None]
    assert annotate(tmp_path / "a.xlsx", "--hidden-sheets").summary.startswith("3 tables")


def test_a_bad_table_spoils_no_other(annotate, tables, out):
    annotate(tables)
    clean = rows(out / "cea.csv")
    shutil.rmtree(out)
    (tables / "broken.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 100)[:-9])
    for _ in range(2):
        run = annotate(tables)
        assert run.status == 3 and len(run.lines) == 1 and "broken.csv.gz: is damaged" in run.lines[0]
        assert rows(out / "cea.csv") == clean


def test_an_engine_fault_costs_one_table(annotate, tables, out, monkeypatch):
    def faulty(tasks, *rest, engine=batch.annotate_tasks):
        assert all(task.table.name != "films" for task in tasks), "too many reels"
        return engine(tasks, *rest)

    monkeypatch.setattr(batch, "annotate_tasks", faulty)
    assert annotate(tables).lines == [
        "annotator: films: could not be annotated (AssertionError: too many reels)"
    ]
    assert annotator.open_run(out).tables == ["cities", "elements", "scientists", "species"]


def test_targets_outside_a_table_and_of_absent_tables(annotate, tables, tmp_path, out):
    (targets := tmp_path / "cea.csv").write_text("cities,0,1\ncities,0,99\ncities,7,1\nabsent,0,1\n")
    for _ in range(2):
        run = annotate(tables, "--targets", targets)
        warning, problem = run.lines
        assert "warning" in warning and "'absent'" in warning
        assert "cities: the target at row 1 of column 7 lies outside" in problem and "1 more" in problem
        assert run.status == 3 and rows(out / "cea.csv") == [["cities", "0", "1", ID + "Paris"]]
    targets.write_text("cities,0,1\nabsent,0,1\n")
    assert annotate(tables, "--targets", targets).status == 0


def test_column_constraints(annotate, tmp_path, out):
    (table := tmp_path / "t.csv").write_text("What,Where\nMercury,Paris\n")
    for name, entity in (("planet", "Mercury_planet"), (ONTOLOGY + "Element", "Mercury_element")):
        assert (
            annotate(table, "--link", "what", "--type", f"0={name}", "--min-confidence", "0.05").status == 0
        )
        assert rows(out / "cea.csv") == [["t", "0", "1", ID + entity]]
    missing = annotate(table, "--link", "Who", "--min-confidence", "0.05")
    assert missing.lines == ["annotator: no table has a column 'Who'"]


def test_decisions_stay_with_the_folder_and_a_rerun_says_what_changed(annotate, tables, tmp_path, out):
    annotate(tables)
    (cities,) = read_tables(tables / "cities.csv")
    decided = Constraints({(1, 0): ID + "Rome", (2, 0): None, (3, 0): ID + "Nothing"})
    save_decisions(Decisions.of(cities, decided), decisions := tmp_path / "decisions.json")
    run = annotate(tables, "--decisions", decisions, "--write", "crosswalk,sssom")
    assert run.status == 0 and len(run.lines) == 1 and f"{ID}Nothing" in run.lines[0]
    assert "1 link changed, 0 gained and 1 lost, in 1 table" in run.summary
    assert rows(out / "changes.csv")[1] == ["cities", "1", "0", "Paris", ID + "Paris", ID + "Rome"]
    assert ["City", "Paris", ID + "Rome"] in [row[:3] for row in rows(out / "crosswalk.csv")]
    assert "Rome" in (out / "crosswalk.sssom.tsv").read_text()
    header, *body = (tables / "cities.csv").read_text().splitlines()
    (tables / "cities.csv").write_text("\n".join([header, *reversed(body)]))
    assert "No link has changed" in annotate(tables).summary and not (out / "changes.csv").exists()
    assert ["cities", "0", "10", ID + "Rome"] in rows(out / "cea.csv")


def test_a_run_is_repeated_with_its_options(annotate, tables, sample_index, tmp_path, out, monkeypatch):
    monkeypatch.chdir(tables)
    annotate("cities.csv", "--link", "City", "--add", "population")
    (cities,) = read_tables("cities.csv")
    save_decisions(Decisions.of(cities, Constraints({(1, 0): ID + "Rome"})), out / "decisions.json")
    monkeypatch.chdir(tmp_path)
    assert "1 link changed" in update_run(out, GraphSpec(sample_index), {}, print).changes
    header, first, *_ = rows(out / "annotated/cities.csv")
    assert first[1] == ID + "Rome" and "City population" in header and "Country IRI" not in header


def test_the_summary_says_what_was_guessed_guarded_or_not_linked(annotate, tables, tmp_path):
    strangers = [f"Qwz{letter}xv vvq{letter},=1+1" for letter in "abcdefghijkl"]
    (table := tmp_path / "t.csv").write_text("\n".join(["City,Sum", *strangers]))
    assert "too few of the names in the columns 'City'" in annotate(table).lines[0]
    run = annotate(table, "--link", "City")
    assert "too few of the names" in run.lines[0]
    assert "running 12 cells" in run.summary and "try --encoder" in run.summary
    assert "Nothing is linked in 1 file: t." in annotate(table, tables / "films.csv").summary


def test_awkward_names_keep_their_results_apart(annotate, tmp_path, out):
    (folder := tmp_path / "in").mkdir()
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("b")):
        for row in (["Country"], ["France"], ["Spain"]):
            sheet.append(row)
    book.save(folder / "a.xlsx")
    names = ["a#b", 'two\nlines, "quoted"', "x" * 251, "y:z", "y?z"]
    for name in names:
        (folder / f"{name}.csv").write_text("Country\nJapan\nItaly\n")
    assert annotate(folder, "--write", "jsonl").status == 0
    assert len(list((out / "annotated").iterdir())) == 7
    assert [row[0] for row in rows(out / "cea.csv")[::2]] == ["a#Sheet", "a#b", *names]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(annotate, tables, out):
    (tables / "cities.csv").rename(tables / os.fsdecode(b"St\xe4dte.csv"))
    assert annotate(tables).status == 0 and len(list((out / "annotated").iterdir())) == 5


def test_tables_with_nothing_to_link(annotate, tmp_path, out):
    (tmp_path / "header.csv").write_text("Name,Size\n")
    (tmp_path / "numbers.csv").write_text("1,2.5\n7,3.5\n4,4.5\n")
    for name in ("header", "numbers"):
        run = annotate(tmp_path / f"{name}.csv", "--write", "csv,xlsx,jsonl,rdf", "--add", "capital")
        assert (run.status, rows(out / "cea.csv")) == (0, [])
        assert "nothing is linked, as no column holds names" in run.lines[0]
    assert rows(out / "annotated" / "numbers.csv")[:2] == [["1", "2.5"], ["7", "3.5"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["absent.csv"], "no such file"),
        (["--graph", "./absent"], "no such index"),
        (["--add", "colour"], "no property 'colour'"),
        (["--add", "capital", "--write", "rdf"], "must name csv or xlsx"),
        (["--type", "0=Spaceship"], "no class 'Spaceship'"),
        (["--write", "pdf"], "cannot write 'pdf'"),
        (["--min-confidence", "50"], "from 0 to 1"),
        (["--jobs", "0"], "at least 1"),
        (["--model", __file__], "model"),
        (["--decisions", __file__], "not a decisions file"),
        (["--out", __file__], "is a file"),
    ],
)
def test_a_refused_command_leaves_earlier_results(annotate, tables, out, options, cause):
    annotate(tables / "elements.csv")
    before = contents(out)
    run = annotate(tables, *options)
    assert run.status == 1 and len(run.lines) == 1 and cause in run.lines[0]
    assert contents(out) == before


def test_no_input_is_overwritten(annotate, sample, tmp_path, out):
    data = shutil.copytree(sample, tmp_path / "data")
    annotate(data / "tables")
    (link := tmp_path / "link.csv").symlink_to(out / "cea.csv")
    before = contents(tmp_path)
    for arguments in (
        [out / "annotated"],
        [out / "annotated" / "cities.csv"],
        [link],
        [data / "tables", "--graph", out / "cea.csv"],
        [data / "tables", "--out", data / "tables"],
        [data / "tables", "--targets", data, "--out", data / "targets"],
    ):
        assert "is an input" in annotate(*arguments).lines[0]
    assert contents(tmp_path) == before


def test_an_output_folder_among_the_tables_is_not_read(annotate, tables):
    (tables / "inner").mkdir()
    (tables / "films.csv").rename(tables / "inner/films.csv")
    for name in ("results", "results", "other", "inner", "inner"):
        assert annotate(tables, "--out", tables / name).summary.startswith("5 tables")


def test_files_that_no_run_wrote_are_not_replaced(annotate, sample, out):
    before = contents(shutil.copytree(sample / "gt", out))
    assert "holds cea.csv, which no run wrote" in annotate(sample / "tables").lines[0]
    assert contents(out) == before


def test_an_empty_name_is_not_the_working_folder(annotate, tables, monkeypatch):
    monkeypatch.chdir(tables.parent)
    assert "is empty" in annotate(tables, "--graph", "").lines[0]
    assert "must be named" in annotate(tables, "--out", "").lines[0]
    assert "must be named" in annotate("").lines[0]


def test_urls_in_and_out(annotate, tables, tmp_path, out):
    memory, root = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    memory.put(str(tables), f"{root}/in", recursive=True)
    annotate(tables)
    for resumed in (False, True):
        run = annotate(f"memory:/{root}/in", "--out", f"memory:/{root}/out")
        assert run.status == 0 and ("5 kept" in run.summary) == resumed
    for name in ("cea.csv", "annotated/films.csv"):
        assert memory.cat(f"{root}/out/{name}") == (out / name).read_bytes()


def test_explain(sample, sample_index, capsys):
    command = ["explain", str(sample / "tables" / "cities.csv"), "--graph", str(sample_index)]
    assert main([*command, "--row", "2", "--column", "city"]) == 0
    printed = capsys.readouterr().out
    assert f"Linked to Paris <{ID}Paris_Texas>" in printed and "USA" in printed
    for row, column, cause in (
        ("0", "0", "rows are 1 to 10"),
        ("1", "2", "not linked"),
        ("1", "9", "no column"),
    ):
        assert main([*command, "--row", row, "--column", column]) == 1
        assert cause in capsys.readouterr().err


def test_one_class_goes_with_columns_before_rows(annotate, sample, out):
    for options, classes in (([], 2), (["--one-class"], 1)):  # the second run must not resume the first
        assert annotate(sample / "tables", "--targets", sample / "targets", *options).status == 0
        assert len(rows(out / "cta.csv")[0][2].split()) == classes
    assert rows(out / "cta.csv")[0] == ["cities", "0", ONTOLOGY + "City"]
    assert ["cities", "0", "2", ID + "Paris_Texas"] in rows(out / "cea.csv")


def test_the_user_can_say_how_a_file_is_read(annotate, sample, sample_graph, tmp_path, out):
    (names := tmp_path / "names.csv").write_bytes("Warsaw\nUlm\nIğdır\n".encode("cp857"))
    assert annotate(names).status == 0
    assert annotate(names, "--no-header", "--encoding", "cp857").status == 0
    assert [row[0] for row in rows(out / "annotated/names.csv")] == ["Warsaw", "Ulm", "Iğdır"]
    assert rows(out / "cea.csv")[0] == ["names", "0", "0", ID + "Warsaw"]
    cells = annotator.annotate(names, sample_graph, encoding="cp857", header=False).cells
    assert cells["text"].tolist() == ["Warsaw", "Ulm", "Iğdır"]
    assert "neither UTF-8 nor ascii" in annotate(names, "--encoding", "ascii").lines[0]
    assert "unknown encoding 'ansi-ish'" in annotate(names, "--encoding", "ansi-ish").lines[0]
    assert "cannot hold" in annotate(names, "--no-header", "--targets", sample / "targets").lines[0]
