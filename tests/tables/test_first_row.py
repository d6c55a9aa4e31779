import pytest

from annotator.pipeline.first_row import with_first_rows
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from tests.tables.files import read, rows_of

BELOW = "Berlin,Germany\nVienna,Austria\nWarsaw,Poland\n"


@pytest.fixture
def settled(sample_graph):
    def table_of(text, **constraints):
        task = Task(read(text), None, Constraints(**constraints))
        return annotate_tasks([task], sample_graph, Options())[0].table

    return table_of


def test_a_first_row_that_links_like_the_rest_is_data(settled):
    table = settled("Paris,France\n" + BELOW)
    assert (table.header_row, table.rows.tolist()) == (None, [0, 1, 2, 3])
    assert rows_of(table)[:2] == [["Paris", "France"], ["Berlin", "Germany"]]
    assert ["so it is data" in note for note in table.notes] == [True]


@pytest.mark.parametrize("header", ["Stop,Nation", "Alan Turing,Danube"])
def test_one_that_links_to_nothing_or_to_other_things_is_the_header(header, settled):
    assert settled(f"{header}\n{BELOW}").header == header.split(",")


def test_a_decision_on_the_first_row_makes_it_data(settled):
    assert settled("Stop,Nation\n" + BELOW, cells={(0, 0): None}).header_row is None


def test_an_evident_header_costs_nothing(sample_graph):
    tasks = [Task(read("City,Country\n" + BELOW)), Task(read("Paris,France\n" + BELOW, semtab=True))]
    assert with_first_rows(tasks, pytest.fail, sample_graph) == tasks


@pytest.mark.parametrize(
    "text",
    [
        "No,Stop,,Fare\n,Berlin,by night,open\n2,Vienna,,12\n3,Warsaw,,3\n4,Paris,,4",
        "No,Stop,,Fare\n,Berlin,by night,\n2,Vienna,by day,12\n3,Warsaw,late,3\n4,Paris,early,4",
        "Stop,,,\nBerlin,,,\nVienna,rail,dry,late\nWarsaw,road,wet,early\nParis,air,cold,slow",
        "Stop\nBerlin\nRome\nVienna,4,2,3\nWarsaw,2,5,1\nParis,7,1,8\nTokyo,3,3,9",
        "Stop,Fare\nBerlin,1\nVienna,2\n\nRefunds\nDate,Why,Stop,How,Fare\n"
        + "2024-01-01,late,Rome,rail,3\n" * 5,
    ],
)
def test_a_first_row_with_gaps_is_neither_header_nor_title(text):
    for options in ({}, {"header_row": 0}):
        table = read(text, **options)
        assert (table.header_row, "Berlin" in rows_of(table)[0]) == (0, True)


def test_a_code_like_those_below_is_no_header():
    assert read("M-01,Harrow Mill\nM-02,Tansy Forge\nM-17,Quoin Works").header_row is None
    assert read("M-No,Mill\nM-02,Tansy Forge\nM-17,Quoin Works").header_row == 0
