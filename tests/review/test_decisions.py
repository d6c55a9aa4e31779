"""Decisions find their cells by content."""

import json
import os
import shutil
from pathlib import Path

import pytest

from annotator.errors import AnnotatorError
from annotator.pipeline.task import Constraints
from annotator.review import Decisions, read_decisions, to_json
from annotator.review.content import Content
from annotator.review.conversion import from_later_tables
from annotator.review.kinds import TextRule
from annotator.runs.decisions import adopt_decisions, decisions_in, open_decisions
from annotator.runs.folder import open_folder
from annotator.tables.table import from_rows

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741
STORED = Path(__file__).parents[1] / "stored" / "format-1"


def stored(decisions):
    return read_decisions(to_json(decisions), "stored")


def table(text, name="towns"):
    header, *rows = (line.split(",") for line in text.split("\n"))
    return from_rows(name, header, rows)


def test_like_rows_keep_their_own_answers_until_one_is_added(sample_graph):
    cells = {(1, 0): f"{ID}Perth", (3, 0): None}
    decisions = stored(Decisions.of(table("City\nPerth\nUlm\nPerth"), Constraints(cells)))
    moved = decisions.fit(table("City\nPisa\nPerth\nPerth\nUlm"), sample_graph)
    assert moved.constraints.cells == {(2, 0): f"{ID}Perth", (3, 0): None}
    unclear = decisions.fit(table("City\nPerth\nPerth\nUlm\nPerth"), sample_graph)
    assert unclear.constraints.cells == {}
    assert all("several like rows" in line for line in decisions.unfit(unclear.outcomes))


def test_columns_are_found_under_other_headers_and_in_other_places(sample_graph):
    decided = Constraints({(1, 0): f"{ID}Ulm"}, {0: f"{O}City"}, {(0, 1): f"{O}country"}, (0,))
    decisions = stored(Decisions.of(table("City,Country\nUlm,Germany\nPisa,Italy"), decided))
    later = table("No.,Land,Town\n1,Italy,Pisa\n2,Germany, Ulm")
    assert decisions.fit(later, sample_graph).constraints == Constraints(
        {(2, 2): f"{ID}Ulm"}, {2: f"{O}City"}, {(2, 1): f"{O}country"}, (2,)
    )
    unrelated = table("City,Country\nTokyo,Japan", "other")
    assert decisions.fit(unrelated, sample_graph).constraints == Constraints()


def test_a_rule_holds_in_any_file_with_such_a_column_and_yields_to_a_cell(sample_graph):
    january = table("City,Sales\nParis,1\nParis,2", "january")
    rules = [
        TextRule(Content(january).layout([0]), 0, text, entity)
        for text, entity in (("Paris", f"{ID}Paris_Texas"), ("Ulm", f"{ID}Absent"), ("Pisa", None))
    ]
    decisions = stored(Decisions.of(january, Constraints({(2, 0): f"{ID}Paris"})).changed(added=rules))
    assert decisions.fit(january, sample_graph).constraints.cells == {
        (1, 0): f"{ID}Paris_Texas",
        (2, 0): f"{ID}Paris",
    }
    fitted = decisions.fit(table("Guest,city\nParis,Ulm\nHilton,Paris ", "february"), sample_graph)
    assert fitted.constraints.cells == {(2, 1): f"{ID}Paris_Texas"}
    assert [line.rpartition(": ")[2] for line in decisions.unfit(fitted.outcomes)] == [
        "the reference lacks it",
        "the input has no such table, and 1 of its decisions fit no other",
    ]


def test_format_1_is_migrated_from_the_table_in_its_run(sample_graph, tmp_path):
    shutil.unpack_archive(STORED / "run.zip", tmp_path)
    folder, later = open_folder(tmp_path), table("City,Country\nTokyo,Japan\nPisa,Italy\nUlm,Germany")
    adopted = adopt_decisions(folder, [STORED / "decisions.json"], sample_graph, lambda *_: None)
    assert adopted == decisions_in(folder)
    assert decisions_in(folder).fit(later, sample_graph).constraints == Constraints(
        {(3, 0): f"{ID}Ulm", (2, 1): None}, {0: f"{O}City"}, {(0, 1): f"{O}country"}, (0, 1)
    )


@pytest.mark.parametrize("age", [0, 3600])
def test_a_table_stored_after_the_decisions_is_no_copy_of_theirs(sample_graph, tmp_path, age):
    shutil.unpack_archive(STORED / "run.zip", tmp_path)
    cells = [{"row": 2, "column": 0, "entity": f"{ID}Tokyo"}]
    (path := tmp_path / "decisions.json").write_text(
        json.dumps({"format": 1, "tables": {"towns": {"cells": cells}}})
    )
    os.utime(path, (path.stat().st_mtime - age,) * 2)
    fitted = open_decisions(path).fit(table("City,Country\nPisa,Italy\nUlm,Germany"), sample_graph)
    assert fitted.constraints.cells == ({} if age else {(1, 0): f"{ID}Tokyo"})


@pytest.mark.parametrize(
    ("rows", "fits"),
    [
        ("Ulm,Germany\nParis,USA\nPisa,Italy", True),
        ("Paris,USA\nUlm,Germany\nPisa,Italy", False),
        ("Paris,USA\nParis,France\nPisa,Italy", False),
        ("Ulm,Germany", False),
    ],
)
def test_format_1_without_a_copy_links_only_cells_that_bear_it_out(sample_graph, rows, fits):
    cells = [{"row": 2, "column": 0, "entity": f"{ID}Paris_Texas"}]
    content = json.dumps({"format": 1, "tables": {"towns": {"cells": cells}}}).encode()
    later = table(f"City,Country\n{rows}")
    decisions = stored(
        from_later_tables(stored(read_decisions(content, "old")), lambda *_: later, sample_graph)
    )
    fitted = decisions.fit(later, sample_graph)
    assert fitted.constraints.cells == ({(2, 0): f"{ID}Paris_Texas"} if fits else {})
    assert bool(decisions.unfit(fitted.outcomes)) is not fits


@pytest.mark.parametrize(
    "entry",
    [
        {"cell": []},
        {"cells": [{"row": ["Ulm", "extra"], "column": 0, "entity": None}]},
        {"cells": [{"row": 1, "column": 0, "entity": None}]},
        {"texts": [{"column": "Town", "text": "Ulm", "entity": None}]},
        {"texts": [{"column": 0, "text": 5, "entity": None}]},
        {"types": [{"column": 1, "type": "x"}]},
    ],
)
def test_a_faulty_file_is_refused_by_name(entry):
    content = json.dumps({"format": 2, "tables": [{"name": "towns", "header": ["City"], **entry}]})
    with pytest.raises(AnnotatorError, match=r"^mine\.json: not a decisions file"):
        read_decisions(content.encode(), "mine.json")
