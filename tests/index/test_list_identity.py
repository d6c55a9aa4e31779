import os

import pandas as pd
import polars as pl
import pytest

import annotator
from annotator.cli import main
from annotator.graph.local import cache
from annotator.text.names import Form

MILLS = "id,name,town\n1,Harrow Mill,Ely\n2,Tansy Forge,Rye\n3,Quoin Works,Diss\n"


@pytest.mark.parametrize("id", ["TBD", "n/a", "pending", "?", "0", "99999", "M-000", "5,01E+12", "later"])
def test_rows_with_a_placeholder_id_stay_apart(opened, id):
    graph = opened({"l.csv": f'id,name\n1,Harrow Mill\n2,Tansy Forge\n"{id}",Oak Press\n"{id}",Lime Kiln\n'})
    assert graph.labels == {
        "1": "Harrow Mill",
        "2": "Tansy Forge",
        f"{id} (Oak Press)": "Oak Press",
        f"{id} (Lime Kiln)": "Lime Kiln",
    }
    assert graph.values(f"{id} (Oak Press)") == []


def test_an_id_given_twice_by_mistake_and_namesakes_without_one_stay_apart(opened):
    graph = opened(
        {"l.csv": MILLS + "4,Ash Yard,Bude\n5,Elm Dock,Looe\n3,Oak Press,Hove\n-,Kiln,Ely\n-,Kiln,Rye\n"}
    )
    assert {"3 (Quoin Works)", "3 (Oak Press)", "- (Kiln, row 7)", "- (Kiln, row 8)"} < set(graph.entities)


@pytest.mark.parametrize(
    "rows",
    [
        "id,name\n0,Oak\n0,Quercus\n1,Elm\n1,Ulmus",
        "id,name,town\n0,Oak,Ely\n1,Elm,Rye\n2,Ash,Diss\n1,Ulmus,Rye",
        "id,name,language\n0,Oak,en\n1,Elm,cy\n2,Ash,ga\n1,Ulmus,la",
        "id,name,town\n0,Oak,Ely\n1,Elm,Rye\n2,Ash,Diss\n1,Ulmus Elm,Hove\n1,Elm,Bude",
    ],
)
def test_a_row_for_each_name_is_still_one_entity(opened, rows):
    graph = opened({"l.csv": rows})
    assert graph.labels["1"] == "Elm"
    assert any(name.startswith("ulmus") for name in graph.names("1"))


@pytest.mark.parametrize("header", ["name", "part"])
def test_an_unrelated_list_with_equal_ids_stays_apart(opened, header):
    parts = f"id,{header},parent\n1,Gear box,\n2,Cam shaft,1\n4,Oil seal,2\n"
    graph = opened({"mills.csv": MILLS, "parts.csv": parts, "stock.csv": "id,name,count\n2,Cam shaft,70\n"})
    assert graph.names("1")["harrow mill"] == Form.LABEL
    assert graph.bearers("gear box") == ["parts#1"]
    assert graph.links("parts#4") == [("column:parent", "parts#2")]
    assert graph.types("parts#2") == {"list:parts": 0}
    assert ("column:count", 70) in graph.values("parts#2")


def test_row_numbers_of_two_lists_are_no_identity(opened):
    graph = opened({"a.csv": "name,town\nKiln,Ely\nKiln,Rye\n", "b.csv": "name,town\nKiln,Hove\nKiln,Bude\n"})
    assert sorted(graph.bearers("kiln")) == ["1", "2", "b#1", "b#2"]
    assert graph.values("1") == [("column:town", "Ely")]


def test_two_frames_with_equal_ids_stay_apart():
    frames = [pd.DataFrame({"id": [1], "name": [name]}) for name in ("Harrow Mill", "Gear box", "Oak Press")]
    assert annotator.open_graph(frames).whole.entities.iri.all().to_list() == ["1", "list-2#1", "list-3#1"]


@pytest.mark.parametrize(
    ("later", "fact", "alias"),
    [
        ("id,county\n1,Kent\n2,Avon", ("column:county", "Kent"), None),
        ("id,tier\n1,gold\n2,gold", ("column:tier", "gold"), None),
        ("id,staff\n1,12\n2,30", ("column:staff", 12), None),
        ("id,name,staff\n1,Harrow Mill Ltd,12\n2,Bellows,30", ("column:staff", 12), "harrow mill ltd"),
        ("id,name_cy\n1,Melin Og\n2,Efail", ("column:name_cy", "Melin Og"), "melin og"),
    ],
)
def test_a_later_list_of_aliases_or_facts_merges(opened, later, fact, alias):
    graph = opened({"mills.csv": MILLS, "later.csv": later})
    assert sorted(graph.entities) == ["1", "2", "3"]
    assert fact in graph.values("1")
    assert [name for name, form in graph.names("1").items() if form == Form.ALIAS] == [alias] * bool(alias)


def test_facts_under_any_header_merge_by_ids_that_are_codes(opened):
    graph = opened({"mills.csv": "id,name\nM-1,Harrow Mill\n", "later.csv": "id,buyer\nM-1,Ada Finch\n"})
    assert graph.entities == ["M-1"] and ("column:buyer", "Ada Finch") in graph.values("M-1")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,name\nM1,Ærø Mølle\nM2,Tansy Forge".encode("mac-roman"), {"encoding": "mac-roman"}),
        ("M1,Ærø Mølle\nM2,Tansy Forge", {"header": False}),
        ("id~name\nM1~Ærø Mølle\nM2~Tansy Forge", {"separator": "~"}),
        ("North,Spring\nid,name\nM1,Ærø Mølle\nM2,Tansy Forge", {"header_row": 1}),
        # These options can only be meant for the tables.
        ("id,name\nM1,Ærø Mølle\nM2,Tansy Forge", {"header": False, "separator": ";"}),
        ("id,name\nM1,Ærø Mølle\nM2,Tansy Forge", {"header_row": 1}),
    ],
)
def test_reading_options_reach_a_list_that_needs_them(opened, content, options):
    assert opened({"l.csv": content}, **options).labels == {"M1": "Ærø Mølle", "M2": "Tansy Forge"}


def test_the_command_and_python_pass_their_reading_options_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "l.csv").write_text("Harrow Mill,Ely\nTansy Forge,Rye\n")
    (tmp_path / "t.csv").write_text("Harrow Mill\n")
    assert main(["annotate", "t.csv", "--graph", "l.csv", "--no-header", "--out", "o"]) == 0
    results = [*annotator.open_run("o"), *annotator.annotate_files("t.csv", "l.csv", "p", header=False)]
    for result in (*results, annotator.annotate("t.csv", "l.csv", header=False)):
        assert result.cells["entity"].tolist() == ["Harrow Mill"]


@pytest.mark.parametrize("limit", [0, 1 << 20])
def test_a_list_that_changes_but_keeps_its_size_and_time_is_indexed_again(
    opened, tmp_path, monkeypatch, limit
):
    monkeypatch.setattr(cache, "_QUICKLY_READ", limit)
    assert "1" in opened({"l.csv": MILLS}).entities
    before = (path := tmp_path / "l.csv").stat()
    path.write_text(MILLS.replace("1,", "7,"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert opened({"l.csv": None}).labels["7"] == "Harrow Mill"


def test_ids_come_back_with_the_type_that_the_list_gave_them(tmp_path):
    big = 2**60 + 1
    mills = pd.DataFrame({"id": [7, big], "name": ["Harrow Mill", "Tansy Forge"]})
    pl.DataFrame(mills.to_dict("list")).write_parquet(parquet := tmp_path / "mills.parquet")
    aliases = pd.DataFrame({"id": ["7"], "alias": ["The Harrow"]})
    for graph in (mills, mills.astype({"id": "Int64"}).set_index("id"), parquet, [mills, aliases]):
        result = annotator.annotate(["Tansy Forge", "Zzyzx"], graph)
        assert result.to_frame().iloc[:, 1].tolist() == result.cells["entity"].tolist() == [big, pd.NA]
    assert result.cells.merge(mills, left_on="entity", right_on="id")["name"].tolist() == ["Tansy Forge"]
    assert annotator.annotate(["Zzyzx"], mills, cells={(1, 0): 7}).cells["label"].tolist() == ["Harrow Mill"]
    assert annotator.annotate(["Harrow Mill"], mills.astype(str)).cells["entity"].tolist() == ["7"]
    (tmp_path / "t.csv").write_text("name\nHarrow Mill\n")
    annotator.annotate_files(tmp_path / "t.csv", mills, tmp_path / "out")
    assert annotator.open_run(tmp_path / "out").annotation("t").cells["entity"].tolist() == [7]
