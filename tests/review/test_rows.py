"""A cell's decision survives a spreadsheet, and shows nothing of its row."""

import json

import pytest

from annotator.pipeline.task import Constraints
from annotator.review import Decisions, read_decisions, to_json
from annotator.review.fingerprints import fingerprint
from tests.review.test_decisions import ID, stored, table

INVOICES = "Invoice,City,Sum,Note\nA1,Paris,10,\nA2,Paris,20,\nA3,Ulm,30,\nA4,Pisa,40,"
PLAIN = "City,Country,Sum\nParis,France,10\nParis,USA,20\nUlm,Germany,30\nPisa,Italy,40"


def rows_of(decisions, text, graph, name="towns"):
    return [row for row, _ in decisions.fit(table(text, name), graph).constraints.cells]


def second_paris(text):
    column = text.partition("\n")[0].split(",").index("City")
    return stored(Decisions.of(table(text), Constraints({(2, column): f"{ID}Paris_Texas"})))


@pytest.mark.parametrize(
    "spellings",
    [
        ["2980.00", "2980", "2,980.00", "2.980,0", "2 980", "$2,980", "02980"],
        ["-0.50", "-.5", "(0.50)", "-0,5"],
        [
            "2024-03-09",
            "09/03/2024",
            "3/9/24",
            "9.3.2024",
            "9-Mar-24",
            "March 9, 2024",
            "2024-03-09 00:00:00",
        ],
        ["2024-03-09T14:05:00", "3/9/2024 2:05 PM"],
        ["TRUE", "true"],
    ],
)
def test_a_value_has_one_fingerprint_however_it_is_written(spellings):
    assert len(set(map(fingerprint, spellings))) == 1
    assert fingerprint(spellings[0]) not in map(
        fingerprint, ["298", "29800", "0.5", "2024-03-10", "2025-03-09"]
    )


@pytest.mark.parametrize(
    ("before", "old", "new", "rows"),
    [
        (INVOICES, "20,", "21,", [2]),
        (INVOICES, "20,", "20.00,checked", [2]),
        (INVOICES, "A2", "B7", []),
        (INVOICES, "A1,Paris,10,\nA2,Paris,20", "A2,Paris,10,\nA1,Paris,20", []),
        (PLAIN, "USA,20", "USA,25", [2]),
        (PLAIN, "Paris,USA,20", "Paris,USA,99\nParis,USA,20", [3]),
        (PLAIN, "Paris,USA,20\n", "", []),
        (PLAIN, "USA", "Canada", []),
        (PLAIN.replace("Paris,France", "Tokyo,Japan"), "USA", "France", []),
    ],
)
def test_an_edited_row_keeps_its_decision_and_another_row_does_not_get_it(
    sample_graph, before, old, new, rows
):
    decisions, after = second_paris(before), before.replace(old, new)
    assert rows_of(decisions, after, sample_graph) == rows
    assert len(decisions.unfit(decisions.fit(table(after), sample_graph).outcomes)) == 1 - len(rows)


def test_next_months_row_with_the_same_names_is_another_row(sample_graph):
    assert rows_of(second_paris(PLAIN), PLAIN.replace("0", "7"), sample_graph) == []


def test_whole_rows_of_format_2_survive_as_well(sample_graph):
    cell = {"column": "City", "row": ["A2", "Paris", "20.00", ""], "entity": f"{ID}Paris_Texas"}
    written = {"name": "first", "header": ["Invoice", "City", "Sum", "Note"], "cells": [cell]}
    decisions = stored(read_decisions(json.dumps({"format": 2, "tables": [written]}).encode(), "old"))
    for later in (INVOICES, INVOICES.replace("20,", "21,checked")):
        assert rows_of(decisions, later, sample_graph, "second") == [2]
    assert rows_of(decisions, INVOICES.replace("A2", "B7"), sample_graph, "second") == []


def test_the_file_shows_no_other_cell_and_knows_few_columns():
    header = "Invoice,City,Iban," + ",".join(f"Extra{n}" for n in range(9))
    rows = [f"A{r},Paris,DE{r}SECRET," + ",".join(f"private{r}x{n}" for n in range(9)) for r in range(4)]
    content = to_json(second_paris("\n".join([header, *rows]))).decode()
    assert "SECRET" not in content and "private" not in content
    assert sum(map(bool, json.loads(content)["tables"][0]["header"])) == 5
