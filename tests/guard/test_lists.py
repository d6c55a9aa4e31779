"""Cells that list several entities, and cells that only look as if they did."""

import numpy as np
import pytest

from annotator.tables.table import Targets
from tests.engine.world import EX, annotated, graph_of, local, things

COUNTRIES = ["France", "Italy", "Austria", "Portugal", "Jamaica", "Trinidad and Tobago", "United States"]


@pytest.fixture(scope="module")
def graph():
    return graph_of(
        things("Country", *(f"{name.split()[0]}|{name}" for name in COUNTRIES))
        + ":France :borders :Italy . :Italy :borders :France ."
        + things("Island", "island|Trinidad", "tobago|Tobago")
        + things(
            "Place",
            "texas|Texas|:country :United",
            "paris|Paris|:country :France",
            "small_paris|Paris|:state :texas",
            'memphis|Memphis|:county "Shelby"',
            "shelby|Shelby",
            "lyon|Lyon",
            "nantes|Nantes",
        )
        + things("Person", "curie|Marie Curie")
        + things("Name", *(f"{name}|{name}" for name in ["Curie", "Marie", "Smith", "John", "Bell", "Anne"]))
    )


def lists(graph, *texts, **settings):
    found = annotated(graph, "\n".join(["name", *(f'"{cell}"' for cell in texts)]), **settings)
    return {row: local(links) for row, links in found.listed.group_by("row").agg("entity").rows()}


@pytest.mark.parametrize(
    "cell",
    [
        "France, Italy, Austria",
        "France; Italy; Austria",
        "France|Italy|Austria",
        "France / Italy / Austria",
        "France, Italy, and Austria",
        "France (lead, in part), Italy & Austria",
        "['France', 'Italy', 'Austria']",
        "France, Italy, Austria, Atlantis, France",
    ],
)
def test_a_list_gets_a_link_for_each_item(graph, cell):
    assert lists(graph, "Portugal", "Jamaica, Portugal", cell)[3] == ["France", "Italy", "Austria"]


def test_a_listing_cell_has_no_link_of_its_own(graph):
    found = annotated(
        graph, 'film,countries\nOne,"France, Italy"\nTwo,Austria\nThree,Portugall; Jamaica; Italy'
    )
    assert local(found.cells.filter(column=1)["entity"]) == [None, "Austria", None]
    assert found.cells.filter(column=1)["text"][0] == "France, Italy"
    assert found.listed.select("row", "column", "text", "label").rows()[1:3] == [
        (1, 1, "Italy", "Italy"),
        (3, 1, "Portugall", "Portugal"),
    ]
    assert found.columns.filter(column=1).select("kind", "label").row(0) == ("entity", "Country")


def test_a_name_with_a_separator_stays_whole_within_a_list(graph):
    assert lists(graph, "Jamaica, Trinidad and Tobago, Italy") == {1: ["Jamaica", "Trinidad", "Italy"]}


@pytest.mark.parametrize(
    "cell",
    [
        "Paris, Texas",
        "Paris, Texas, United States",
        "Memphis, Shelby",
        "Curie, Marie",
        "Trinidad and Tobago",
        "12 Mill Lane, Lyon, Nantes",
    ],
)
def test_one_thing_is_never_split_even_among_lists(graph, cell):
    assert lists(graph, cell) == {}
    assert set(lists(graph, "Lyon, Nantes", "Nantes, Memphis, Lyon", cell)) == {1, 2}


def test_a_column_of_fixed_parts_holds_no_lists(graph):
    assert lists(graph, "Smith, John", "Bell, Anne", "Smith, Marie") == {}


def test_targets_and_decisions_take_one_answer_for_a_cell(graph):
    cells = ["France, Italy", "Austria, Italy"]
    assert lists(graph, *cells, targets=Targets(np.array([[1, 0], [2, 0]]))) == {}
    assert lists(graph, *cells, cells={(1, 0): EX + "France"}) == {2: ["Austria", "Italy"]}
