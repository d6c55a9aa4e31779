"""Columns, relations, constraints, and what holds for any table."""

import csv
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from annotator.errors import AnnotatorError
from annotator.graph.opening import open_graph
from annotator.pipeline import chunks
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.read import read_tables
from annotator.tables.table import from_rows
from tests.engine.test_cells import MILLS, TOWNS
from tests.engine.world import EX, annotated, graph_of, links, local, things

USER_CASES = Path(__file__).parents[3] / "shared" / "user-cases"
MILL_TABLE = """no,town,mill,built,remark
    1,Ashvale,Old Mill,1790,rebuilt after a fire
    2,Dunholt,Tide Mill,1701,open in the summer
    3,Ashvale,Fenwick Mill,1866,now a private house
    4,Cornmere,Rosslyn Mill,1904,still grinds flour"""


@pytest.fixture(scope="module")
def graph():
    schema = """:Mill rdfs:subClassOf :Building .
        :miller a <http://www.w3.org/2002/07/owl#ObjectProperty> ; rdfs:domain :Mill ."""
    return graph_of(TOWNS + MILLS + schema + things("Inn", "inn|Old Mill"))


def test_finds_the_subject_its_class_and_its_relations(graph):
    found = annotated(graph, MILL_TABLE)
    assert found.columns["kind"].to_list() == ["counter", "entity", "entity", "date", "name"]
    assert found.columns["is_subject"].to_list() == [False, False, True, False, False]
    assert local(found.columns["type"]) == [None, "Town", "Mill", None, None]
    assert local(found.columns["types"][2]) == ["Mill", "Building"]
    assert found.relations.select("subject", "object", "property").rows() == [
        (2, 1, EX + "town"),
        (2, 3, EX + "built"),
    ]


def test_a_header_names_a_property_that_no_fact_shows(graph):
    found = annotated(
        graph, "mill,miller\nTide Mill,Edda Thorn\nFenwick Mill,Piers Oakes\nRosslyn Mill,Ivo Marsh"
    )
    assert local(found.relations["property"]) == ["miller"]


def test_constraints_are_fixed_evidence(graph):
    assert links(graph, "name\nOld Mill", types={0: EX + "Inn"}) == ["inn"]
    text = "mill\nOld Mill\nOld Mill\nOld Mill\nTide Mill\nFenwick Mill"
    chosen = {(1, 0): EX + "old3", (2, 0): EX + "old3", (4, 0): None}
    assert links(graph, text, cells=chosen) == ["old3", "old3", "old3", None, "fen"]


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"cells": {(1, 0): EX + "nothing"}}, "no entity"),
        ({"cells": {(9, 0): None}}, "no data row 9"),
        ({"types": {0: EX + "Nothing"}}, "no class"),
        ({"link": (7,)}, "no column 7"),
    ],
)
def test_a_bad_hint_is_named(graph, constraints, cause):
    with pytest.raises(AnnotatorError, match=cause):
        annotated(graph, "mill\nOld Mill", **constraints)


def test_rivals_come_with_their_reasons(graph):
    text = "mill,town\nOld Mill,Ashvale\nTide Mill,Dunholt\nRosslyn Mill,Cornmere"
    rivals = annotated(graph, text, rivals=5).rivals.filter(row=1, column=0)
    reasons = dict(zip(local(rivals["entity"]), rivals["evidence"].to_list(), strict=True))
    assert next(iter(reasons)) == "old1"
    assert "Its town agrees with “Ashvale” in the same row." in reasons["old1"]
    other_mill = reasons.get("old2") or reasons["old3"]
    assert "Against it: the graph gives another town than “Ashvale”." in other_mill


def test_chunks_of_a_long_table_come_back_in_order(graph, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_CELLS", 1)
    rows = [
        "Old Mill,Birkwell",
        "Tide Mill,Dunholt",
        "Old Mill,Ashvale",
        "Rosslyn Mill,Cornmere",
        "Fenwick Mill,Ashvale",
    ]
    assert links(graph, "mill,town\n" + "\n".join(rows * 100)) == ["old2", "tide", "old1", "ros", "fen"] * 100


@given(st.integers(1, 3000))
def test_each_row_is_in_one_chunk_and_the_first_is_the_smallest(height):
    task = Task(from_rows("long", ["name"], [[str(row)] for row in range(height)]))
    with patch.object(chunks, "_MOST_ROWS", 300):
        count = chunks.chunk_count(task)
        parts = [chunks.chunk(task, number).table.rows - 1 for number in range(count)]
    assert sorted(row for part in parts for row in part) == list(range(height))
    assert all((chunks.chunks_of(part, count) == number).all() for number, part in enumerate(parts))
    assert all(2 * len(parts[0]) < len(part) <= 300 for part in parts[1:])


def test_a_graph_of_bare_names():
    assert links(
        graph_of(':a rdfs:label "Alpha Ridge" . :b rdfs:label "Beta Ridge" .'), "x\nAlpha Ridge\nBeta Ridge"
    ) == ["a", "b"]


CELLS = st.one_of(
    st.sampled_from(
        [
            "",
            "Paris",
            "Marie Curie",
            "Curie, Marie",
            "Pariss (France)",
            "France",
            "1867",
            "3.5",
            "Q. robur",
            "()",
            ",",
            "the",
        ]
    ),
    st.text(max_size=12),
)
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=6)
)


@settings(max_examples=40)
@given(st.lists(TABLES, min_size=2, max_size=3))
def test_any_table_is_annotated_the_same_alone_and_in_a_batch(sample_graph, grids):
    tasks = [Task(from_rows(f"t{number}", grid[0], grid[1:])) for number, grid in enumerate(grids)]
    options = Options(rivals=3)
    together, alone = (
        annotate_tasks(tasks, sample_graph, options)[-1],
        annotate_tasks(tasks[-1:], sample_graph, options)[0],
    )
    for part in ("cells", "columns", "relations", "rivals"):
        assert_frame_equal(getattr(together, part), getattr(alone, part), check_exact=True)
    assert alone.cells["confidence"].is_between(0, 1).all()


@pytest.mark.skipif(not USER_CASES.is_dir(), reason="needs the shared user cases")
def test_user_cases(tmp_path):
    tasks = [Task(read_tables(path)[0]) for path in sorted((USER_CASES / "tables").iterdir())]
    found = {
        (each.table.name, str(column), str(row)): entity or ""
        for each in annotate_tasks(tasks, open_graph(USER_CASES / "graph.ttl", cache=tmp_path), Options())
        for column, row, entity in each.cells.select("column", "row", "entity").rows()
    }
    expected = {
        tuple(line[:3]): line[3]
        for line in list(csv.reader((USER_CASES / "expected.csv").read_text().splitlines()))[1:]
    }
    assert {key: found[key] for key in expected} == expected


def test_each_part_of_a_very_wide_table_uses_its_own_context(graph):
    rows = [
        "mill,town",
        "Old Mill,Birkwell",
        "Tide Mill,Dunholt",
        "Old Mill,Ashvale",
        "Rosslyn Mill,Cornmere",
    ]
    text = "\n".join(",".join([row] * 30) for row in rows)
    assert links(graph, text, column=58) == ["old2", "tide", "old1", "ros"]
