"""Decisions in runs against a master list that changes."""

import csv
import json
import shutil

import pytest

import annotator
from annotator.cli import main
from annotator.graph.spec import GraphSpec
from annotator.review import fitting
from annotator.runs.updating import update_run

FIRMS = ["Harrow Mills,Bath", "Harrow Mills,Cork", "Tansy Foods,Derby", "Orrin Steel,Ely", "Vale Optics,Fife"]
ORDERS = "Vendor,Town\nHarrow Mills,Bath\nHarrow Mills,Cork\nTansy Foods,Derby\nthe forge,\nthe shop,\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text(ORDERS)
    write_list(tmp_path, FIRMS)
    return tmp_path


def write_list(folder, firms):
    lines = (f"F{number},{firm}\n" for number, firm in enumerate(firms, 1))
    (folder / "firms.csv").write_text("id,name,city\n" + "".join(lines))


def rule(folder, name, text, entity):
    texts = [{"column": "Vendor", "text": text, "entity": entity}]
    tables = [{"name": "orders", "header": ["Vendor"], "texts": texts}]
    (folder / name).write_text(json.dumps({"format": 2, "tables": tables}))
    return name


def run(*sources, out="out", **options):
    return annotator.annotate_files(sources or "orders.csv", "firms.csv", out, jobs=1, **options)


def ids(found, table="orders"):
    return found.annotation(table).annotation.cells.filter(column=0)["entity"].to_list()


@pytest.mark.parametrize("given_again", [False, True])
@pytest.mark.parametrize(
    ("chosen", "firms", "followed"),
    [
        ("F4", ["Quince Paper,Hull", *FIRMS], "F5"),
        ("F2", FIRMS[::-1], "F4"),
        ("F4", [*FIRMS[:3], "Orrin Steel Ltd,Ely", FIRMS[4]], "F4"),
        ("F4", [*FIRMS[:3], "Orrin Steel,Jena", FIRMS[4]], "F4"),
        ("F4", [*FIRMS[:3], FIRMS[4]], None),
        ("F1", FIRMS[1:], None),
    ],
)
def test_a_decision_follows_its_entity_or_is_listed(folder, chosen, firms, followed, given_again):
    assert ids(run(decisions=rule(folder, "d.json", "the forge", chosen)))[3] == chosen
    write_list(folder, firms)
    later = run(decisions="d.json" if given_again else None)
    assert ids(later)[3] == followed
    assert any("the forge" in line for line in later.warnings) == (followed is None)


def test_no_match_in_one_list_says_nothing_of_another(folder):
    assert ids(run(decisions=rule(folder, "d.json", "Tansy Foods", None)))[2] is None
    write_list(folder, ["Tansy Foods,Derby", "Zenith School,York", "Alder Hotel,Lund"])
    later = run(link="Vendor")
    assert ids(later)[2] == "F1"
    assert "another reference" in later.warnings[0]


def test_several_files_apply_and_the_later_wins(folder):
    files = [("the forge", "F3"), ("the shop", "F5"), ("the forge", "F4")]
    given = [
        word for n, each in enumerate(files) for word in ("--decisions", rule(folder, f"{n}.json", *each))
    ]
    assert (
        main(["annotate", "orders.csv", "--graph", "firms.csv", "--out", "out", "--jobs", "1", *given]) == 0
    )
    assert ids(annotator.open_run("out"))[3:] == ["F4", "F5"]


def test_only_the_reviewed_part_of_a_crosswalk_is_decided_next_month(folder):
    (folder / "january.csv").write_text("Vendor,Town\nHarrow Mills,Bath\nTansy Foods,Derby\n=forge(1),\n")
    run("january.csv", out="january", decisions=rule(folder, "d.json", "=forge(1)", "F4"), write="sssom")
    assert "\n'=forge(1)\t" in (folder / "january/crosswalk.sssom.tsv").read_text()
    (folder / "orders.csv").write_text(ORDERS + "=forge(1),\n")
    write_list(folder, [*FIRMS[:3], "Quince Paper,Hull", *FIRMS[3:]])
    found = run(decisions="january/crosswalk.sssom.tsv", write="sssom")
    assert (ids(found)[1], ids(found)[5]) == ("F2", "F5")
    assert (folder / "out/crosswalk.sssom.tsv").read_text().count("ManualMappingCuration") == 1
    assert "nobody reviewed are not applied: 2" in found.warnings[0]


def test_changes_are_true_after_a_swap_and_after_columns_move(folder):
    run()
    write_list(folder, [FIRMS[1], FIRMS[0], *FIRMS[2:]])
    assert "2 links changed, 0 gained and 0 lost" in run().changes
    with (folder / "out/changes.csv").open() as file:
        assert [row[1:] for row in csv.reader(file)][1] == ["1", "0", "Harrow Mills", "F1", "F2"]
    header, *rows = (",".join(line.split(",")[::-1]) for line in ORDERS.splitlines())
    (folder / "orders.csv").write_text("\n".join([header, *rows[::-1]]))
    assert "No link has changed" in run().changes


def test_decisions_cost_only_the_tables_that_they_touch(folder, monkeypatch):
    (folder / "many").mkdir()
    tables = []
    for number in range(30):
        (folder / f"many/t{number}.csv").write_text(f"Vendor,Sum\nTansy Foods,5\nthe forge,{number + 10}\n")
        cell = {"column": 0, "row": ["the forge", str(number + 10)], "entity": "F4"}
        tables.append({"name": f"t{number}", "header": ["Vendor", "Sum"], "cells": [cell]})
    (folder / "d.json").write_text(json.dumps({"format": 2, "tables": tables}))
    tried, effect = [], fitting.Fitter._effect
    monkeypatch.setattr(fitting.Fitter, "_effect", lambda *call: tried.append(call) or effect(*call))
    assert [ids(found := run("many", decisions="d.json"), "t7")[1], found.warnings, len(tried)] == [
        "F4",
        [],
        30,
    ]
    tables[7]["cells"][0]["entity"] = "F5"
    (folder / "d.json").write_text(json.dumps({"format": 2, "tables": tables}))
    again = run("many", decisions="d.json")
    assert (ids(again, "t7")[1], again._run.resumed, again.warnings) == ("F5", 29, [])


def test_an_update_uses_the_runs_own_copies(folder):
    shutil.copy("orders.csv", "moved.csv")
    run("orders.csv", "moved.csv", add="city")
    (folder / "moved.csv").unlink()
    (folder / "orders.csv").write_text("Vendor\nOther\n")
    rule(folder, "out/decisions.json", "the forge", "F4")
    steps = []
    updated = update_run(folder / "out", GraphSpec("firms.csv"), {}, lambda *step: steps.append(step))
    assert ("2 gained and 0 lost" in updated.changes, updated.problems, steps) == (True, [], [(0, 2)])
    for name in ("orders", "moved"):
        assert "the forge,F4,Orrin Steel,1,Ely," in (folder / f"out/annotated/{name}.csv").read_text()


def test_a_lists_columns_are_added_as_they_are_written(folder):
    (folder / "firms.csv").write_text(
        "id,name,aliases,parent_id,since,limit\n"
        'F1,Harrow Mills,,,1.2.2020,5\nF3,Tansy Foods,Tansy|TF,F1,13.2.2020,"1,200.50"\n'
    )
    found = run(add=["parent_id", "aliases", "since", "limit"], link="Vendor")
    with (folder / "out/annotated/orders.csv").open() as file:
        row = list(csv.DictReader(file))[2]
    added = [row[f"Vendor {title}"] for title in ("id", "name", "parent_id", "aliases", "since", "limit")]
    assert added == ["F3", "Tansy Foods", "F1", "Tansy|TF", "13.2.2020", "1,200.50"]
    assert "Vendor id" in found.annotation("orders").to_frame()


def test_the_command_and_the_report_count_the_same_cells(folder, capsys):
    (folder / "orders.csv").write_text(ORDERS + ",Hull\n")
    main(["annotate", "orders.csv", "--graph", "firms.csv", "--out", "out", "--link", "Vendor"])
    assert "of 5 cells linked" in capsys.readouterr().out
    assert annotator.open_run("out").summary["cells"].sum() == 5
