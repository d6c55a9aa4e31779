import json
import shutil

import pytest

from annotator.api import annotate_files
from annotator.pipeline.chunks import chunk_count
from annotator.pipeline.task import Constraints, Task
from annotator.review import Decisions, save_decisions
from annotator.runs.finished import open_run
from annotator.tables.read import read_bytes
from tests.server.running import Reviewing, serving

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741


def test_corrections_of_every_kind_can_be_undone(client, twins):
    review = Reviewing.upload(client, "kinds", twins)
    start = review.get().json()
    assert review.decide(about="type", column=0, type=f"{O}Horse")["columns"][0]["type"] == f"{O}Horse"
    assert review.cell(1, 0)["entity"] == f"{ID}Tempest_Horse"
    for property in (f"{O}capital", None):
        relations = review.decide(about="property", subject=0, object=1, property=property)["relations"]
        assert [(each["property"], each["decided"]) for each in relations] == [(property, True)]
    review.decide(about="cell", row=2, column=0, entity=None)
    assert (review.cell(1, 0)["entity"], review.cell(1, 0)["decided"]) == (None, True)
    assert review.decide(about="linking", column=0, linked=False)["columns"][0]["kind"] == "name"
    for _ in range(5):
        review.post("/undo").raise_for_status()
    assert review.get().json() | {"moved": 0, "revision": start["revision"]} == start
    assert review.post("/undo").status_code == 400


def test_every_download_holds_the_decision(client, twins):
    review = Reviewing.upload(client, "größe; a", twins)
    review.post(about="cell", row=1, column=0, entity=f"{ID}Ulm").raise_for_status()
    for form in ("csv", "jsonl", "rdf", "cea", "decisions", "crosswalk"):
        assert f"{ID}Ulm" in review.get("/download", form=form).text
    assert "Marigold\tskos:exactMatch\tid:Ulm" in review.get("/download", form="sssom").text
    saved = review.get("/download", form="xlsx")
    assert saved.headers["content-disposition"].endswith("''gr%C3%B6%C3%9Fe%3B%20a.annotated.xlsx")
    assert f"{ID}Ulm" in read_bytes(saved.content, "saved.xlsx")[0].cells


@pytest.mark.parametrize(
    "content", ["City,Country\n", "a,b\n1,2\n3,4\n", "Ulm", "City,,\nUlm,,x\n,,\nPisa\n"]
)
def test_tables_with_little_in_them_open(client, content):
    review = Reviewing.upload(client, "little", content)
    overview = review.decide(about="linking", column=0, linked=True)
    rows = review.get("/rows", place=[0, 1, 2, 3]).json()
    assert len(rows) == overview["height"]
    for place, row in enumerate(rows):
        assert review.cell(place, 0)["text"] == row["cells"][0]["text"]
    assert review.get("/choices", kind="classes", column=0, text="city").json()[0]["name"] == "city"


def test_a_decision_for_the_same_text_spares_other_decisions(client):
    review = Reviewing.upload(client, "repeats", "City\nPerth\nUlm\nPerth\nPerth\n")
    review.decide(about="cell", row=4, column=0, entity=f"{ID}Perth")
    review.decide(about="cell", row=1, column=0, entity=f"{ID}Perth_Scotland", everywhere=True)
    names = [review.cell(place, 0)["entity"].removeprefix(ID) for place in range(4)]
    assert names == ["Perth_Scotland", "Ulm", "Perth_Scotland", "Perth"]
    assert (
        review.decide(about="cell", row=3, column=0, reopen=True, everywhere=True)["counts"]["decided"] == 1
    )


@pytest.mark.parametrize(
    "correction",
    [
        {"about": "cell", "row": 0, "column": 0},
        {"about": "cell", "row": 1, "column": 9},
        {"about": "cell", "row": 1, "column": 0, "entity": "absent"},
        {"about": "type", "column": 0, "type": "absent"},
        {"about": "property", "subject": 0, "object": 0},
        {"about": "property", "subject": 0, "object": 1, "property": "absent"},
        {"about": "linking", "column": 2, "linked": True},
    ],
)
def test_a_bad_correction_changes_nothing(client, twins, correction):
    review = Reviewing.upload(client, "unchanged", twins)
    assert review.post(**correction).status_code == 400
    assert not review.get().json()["undoable"]


def test_a_table_in_chunks_ends_as_annotate_would_with_its_decisions(client, index, twins, tmp_path):
    header, *lines = twins.splitlines()
    padding = "," * 198  # wide rows make small chunks
    content = "\n".join([header + ",x" * 198, *(line + padding for line in lines * 110)]).encode()
    assert chunk_count(Task(read_bytes(content, "wide.csv")[0])) == 3
    review = Reviewing.upload(client, "wide", content)
    for row, name in ((1, "Marigold"), (2, "Tempest")):
        review.post(about="cell", row=row, column=0, entity=f"{ID}{name}_Horse").raise_for_status()
    (tmp_path / "wide.csv").write_bytes(content)
    (tmp_path / "decisions.json").write_bytes(review.get("/download", form="decisions").content)
    out = tmp_path / "out"
    annotate_files(tmp_path / "wide.csv", index, out, decisions=tmp_path / "decisions.json", jobs=1)
    for task in ("cea", "cta", "cpa"):
        assert review.get("/download", form=task).content == (out / f"{task}.csv").read_bytes() != b""
    assert review.get("/download", form="csv").content == (out / "annotated/wide.csv").read_bytes()


def test_a_run_is_reviewed_and_brought_up_to_date(client, index, runs, sample):
    out = runs / "first"
    annotate_files(sample / "tables", index, out, jobs=1)
    submitted = (out / "cea.csv").read_bytes()
    review = Reviewing.of_run(client, "first", "cities")
    assert len(client.get(f"/api/sources/{review.identity['source']}").json()["tables"]) == 5
    assert review.get("/download", form="cea").content in submitted
    assert [rival["id"] for rival in review.cell(1, 0)["rivals"]][:2] == [f"{ID}Paris_Texas", f"{ID}Paris"]
    review.decide(about="cell", row=2, column=0, entity=f"{ID}Paris")
    Reviewing.of_run(client, "first", "films").decide(about="cell", row=1, column=0, entity=None)
    assert client.delete(f"/api/sources/{review.identity['source']}").status_code == 400
    assert (out / "cea.csv").read_bytes() == submitted
    assert review.get().json()["isAheadOfRun"]
    update = client.post(f"/api/sources/{review.identity['source']}/update").raise_for_status().json()
    assert "1 link changed, 0 gained and 1 lost" in update["changes"]
    assert not review.get().json()["isAheadOfRun"]
    again = (out / "cea.csv").read_text()
    assert f"cities,0,2,{ID}Paris\n" in again
    assert "films,0,1," not in again
    assert review.cell(1, 0)["decided"]


def test_a_run_with_targets_keeps_to_them(client, index, runs, sample, tmp_path):
    (tmp_path / "cea.csv").write_text("cities,0,0\ncities,0,2\ncities,0,3\n")
    annotate_files(sample / "tables/cities.csv", index, runs / "some", targets=tmp_path, jobs=1)
    review = Reviewing.of_run(client, "some", "cities")
    assert review.decide(about="cell", row=2, column=0, entity=f"{ID}Paris")["counts"]["cells"] == 2
    assert review.decide(about="linking", column=1, linked=True)["counts"]["cells"] == 12


def test_decisions_made_with_a_graph_that_is_gone_are_kept(index, sample_index, tmp_path):
    with serving(shutil.copytree(index, tmp_path / "graph"), tmp_path / "uploads") as client:
        review = Reviewing.upload(client, "towns", "City\nAshby\nUlm\nPisa\n")
        review.decide(about="cell", row=1, column=0, entity=f"{ID}Ashby_Ship")
    with serving(sample_index, tmp_path / "uploads") as review.client:
        assert review.entities()[0] == "Ashby_Ship"  # an upload keeps to its own graph while that is there
        shutil.rmtree(tmp_path / "graph")
        overview = review.decide(about="cell", row=2, column=0, entity=None)
        assert overview["counts"]["decided"] == 1
        assert overview["unfit"] == [
            f"towns: 'Ashby' in column 'City', then in spreadsheet row 2, is {ID}Ashby_Ship: "
            "the reference lacks it"
        ]
        saved = json.loads(review.get("/download", form="decisions").content)
        assert len(saved["tables"][0]["cells"]) == 2
        review.client.delete(f"/api/sources/{review.identity['source']}").raise_for_status()
    assert not list((tmp_path / "uploads").iterdir())


def test_a_correction_keeps_what_the_run_was_made_with(client, index, runs, twins, tmp_path):
    (table := tmp_path / "twins.csv").write_text(twins)
    decisions = Decisions.of(read_bytes(twins.encode(), "twins.csv")[0], Constraints({(4, 0): f"{ID}Ulm"}))
    save_decisions(decisions, given := tmp_path / "given.json")
    options = {"types": {"Name": "horse"}, "link": ["Name"], "one_class": True, "jobs": 1}
    annotate_files(table, index, runs / "overruled", decisions=given, **options)
    review = Reviewing.of_run(client, "overruled", "twins")
    columns = review.decide(about="cell", row=1, column=0, entity=f"{ID}Marigold_Ship")["columns"]
    assert [(column["type"], column["kind"]) for column in columns] == [
        (f"{O}Horse", "entity"),
        (None, "name"),
    ]
    assert [review.cell(place, 0)["entity"] for place in (1, 3)] == [f"{ID}Tempest_Horse", f"{ID}Ulm"]
    assert review.get("/download", form="cta").text == f"twins,0,{O}Horse\n"
    for row in (1, 4):
        review.decide(about="cell", row=row, column=0, reopen=True)
    assert review.cell(3, 0)["entity"] == f"{ID}Vesper_Horse"
    assert review.decide(about="linking", column=0, linked=False)["columns"][0]["kind"] == "name"


def test_a_correction_keeps_the_least_confidence_of_the_run(client, index, runs, sample):
    annotate_files(sample / "tables/cities.csv", index, runs / "strict", min_confidence=1, jobs=1)
    review = Reviewing.of_run(client, "strict", "cities")
    review.decide(about="cell", row=1, column=0, entity=f"{ID}Paris")
    cells = [cell for row in review.get("/rows", place=list(range(20))).json() for cell in row["cells"]]
    assert {cell["confidence"] for cell in cells if cell.get("label")} == {1}


def test_a_newer_upload_inherits_and_lists_what_no_longer_fits(client):
    first = Reviewing.upload(client, "sales", "City,Sum\nAshby,1\nBelford,2\nCorwen,3\n")
    first.decide(about="cell", row=1, column=0, entity=f"{ID}Pisa")
    first.decide(about="cell", row=2, column=0, entity=f"{ID}Tokyo")
    first.decide(about="cell", row=3, column=0, entity=f"{ID}Ulm", everywhere=True)
    second = Reviewing.upload(client, "sales", "City,Sum\nCorwen,9\nEdinburgh,2\nAshby,1\n")
    assert second.entities() == ["Ulm", "Edinburgh", "Pisa"]
    assert ["Belford" in line for line in second.get().json()["unfit"]] == [True]
    assert second.decide(about="forgetting")["unfit"] == []
    assert Reviewing.upload(client, "march", "Town,city\nCorwen,Corwen\n").entities(1) == ["Ulm"]


def test_a_withdrawn_rule_does_not_come_back_in_the_next_upload(client):
    rule = {"about": "cell", "row": 1, "column": 0, "entity": f"{ID}Ulm", "everywhere": True}
    Reviewing.upload(client, "january", "City\nPisa\n").decide(**rule)
    february = Reviewing.upload(client, "february", "City\nPisa\nTokyo\n")
    assert february.entities()[0] == "Ulm"
    february.decide(**rule, reopen=True)
    assert Reviewing.upload(client, "march", "City\nPisa\nEdinburgh\n").entities()[0] == "Pisa"


def test_accepting_all_takes_only_sure_links_and_makes_no_rules(client):
    review = Reviewing.upload(client, "bulk", "City\nUlm\nAshby\nUlm\nPisa\nQqqq\n")
    review.decide(about="cell", row=4, column=0, entity=None)
    assert review.get("/acceptable", confidence=0.8).json() == 2
    assert review.decide(about="accepting", confidence=0.8)["counts"]["decided"] == 3
    assert "texts" not in review.get("/download", form="decisions").json()["tables"][0]
    assert review.decide(about="cell", row=1, column=0, reopen=True)["counts"]["decided"] == 2
    assert review.cell(2, 0)["decided"]


def test_a_large_table_follows_each_decision_and_its_undoing(client, twins):
    review = Reviewing.upload(client, "large", twins + twins.partition("\n")[2] * 499)
    start = review.get().json()["counts"]
    review.decide(about="cell", row=1, column=0, entity=f"{ID}Marigold_Horse")
    assert review.cell(0, 1)["entity"] == review.cell(0, 1)["rivals"][0]["id"] == f"{ID}Ashby_Horse"
    counts = review.decide(about="cell", row=2, column=0, entity=f"{ID}Ulm", everywhere=True)["counts"]
    assert (counts["decided"], review.cell(1997, 0)["label"]) == (501, "Ulm")
    review.post("/undo").raise_for_status()
    assert review.get().json()["counts"]["decided"] == 1
    assert review.cell(1997, 0)["label"] != "Ulm"
    review.post("/undo").raise_for_status()
    assert review.get().json()["counts"] == start


def test_a_run_lists_its_failed_files_and_the_doubts_that_are_left(client, index, runs, tmp_path):
    (tmp_path / "towns.csv").write_text("City\nUlm\nAshby\nPisa\nTokyo\n")
    (tmp_path / "paper.csv").write_text("%PDF-1.7")
    annotate_files(tmp_path, index, runs / "partly", jobs=1)
    review = Reviewing.of_run(client, "partly", "towns")
    path = f"/api/sources/{review.identity['source']}"
    before = client.get(path).json()
    assert "paper.csv" in before["problems"][0]
    review.decide(about="cell", row=2, column=0, entity=f"{ID}Ashby_Ship")
    assert client.get(path).json()["tables"][0]["doubtful"] == before["tables"][0]["doubtful"] - 1


def test_decisions_in_a_file_without_a_header_hold_in_its_next_run(client, index, runs, tmp_path):
    (path := tmp_path / "bare.csv").write_text("Ulm,Germany\nPisa,Italy\nTokyo,Japan\nEdinburgh,UK\n")
    annotate_files(path, index, runs / "bare", jobs=1)
    Reviewing.of_run(client, "bare", "bare").decide(about="cell", row=0, column=0, entity=f"{ID}Paris")
    run = annotate_files(path, index, runs / "bare", jobs=1)
    assert (open_run(runs / "bare").annotation("bare").cells["entity"][0], run.warnings) == (f"{ID}Paris", [])
