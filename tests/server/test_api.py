import io

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.server.conftest import TWINS
from tests.server.running import Reviewing

ID = "http://example.org/id/"
TABLE = {
    "header": ["City", "Country", "People"],
    "rows": [["Paris", "USA", 24500], ["London", "Canada", None], ["Perth", "UK"]],
}


def cities(reply):
    return [cell["entity"] for cell in reply.raise_for_status().json()["cells"] if cell["column"] == 0]


def test_rows_are_annotated_as_the_description_says(client):
    reply = client.post("/api/annotate?rivals=2", json=TABLE)
    assert cities(reply) == [f"{ID}Paris_Texas", f"{ID}London_Ontario", f"{ID}Perth_Scotland"]
    described = client.get("/openapi.json").json()
    schema = described["paths"]["/api/annotate"]["post"]["responses"]["200"]["content"]["application/json"][
        "schema"
    ]
    assert all(reply.json()[name] for name in ("cells", "columns", "relations", "rivals"))
    Draft202012Validator(schema | {"components": described["components"]}).validate(reply.json())


def test_settled_cells_and_types_hold(client):
    settled = {"cells": [{"row": 1, "column": 0, "entity": None}], "types": {"0": "horse"}}
    reply = client.post(
        "/api/annotate?min_confidence=0", json={"rows": [[name] for name in TWINS], **settled}
    )
    assert cities(reply) == [None, *(f"{ID}{name}_Horse" for name in list(TWINS)[1:])]


def test_a_file_is_annotated_in_any_format(client, sample):
    files = {"file": ("cities.csv", (sample / "tables/cities.csv").read_bytes())}
    assert cities(client.post("/api/annotate/file", files=files))[1] == f"{ID}Paris_Texas"
    assert f"cities,0,2,{ID}Paris_Texas" in client.post("/api/annotate/file?format=cea", files=files).text


def test_a_workbook_needs_its_sheet_named(client):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for sheet, names in {"a": ["Edinburgh", "Tokyo"], "b": ["Ulm", "Pisa"]}.items():
            book.add_worksheet(sheet).write_column(0, 0, ["City", *names])
    files = {"file": ("book.xlsx", content.getvalue())}
    assert "among a, b" in client.post("/api/annotate/file", files=files).json()["detail"]
    assert cities(client.post("/api/annotate/file?sheet=b", files=files)) == [f"{ID}Ulm", f"{ID}Pisa"]


@pytest.mark.parametrize(
    "text", ["Albert Einstein", "albert einstien", "Einstein, Albert", "Albert Ei", "einstein"]
)
def test_search_forgives(client, text):
    (best,) = client.get("/api/entities", params={"text": text, "limit": 1}).json()
    assert (best["name"], best["type"][0]["name"]) == ("Albert Einstein", "scientist")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"rows": []}, "rows"),
        ({"rows": [[]]}, "is empty"),
        ({"rows": [["a"] * 501]}, "500 columns"),
        ({**TABLE, "path": "cities.csv"}, "path"),
        ({**TABLE, "link": [7]}, "no column 7"),
        ({**TABLE, "types": {"0": "dragon"}}, "no class dragon"),
        ({**TABLE, "cells": [{"row": 1, "column": 0, "entity": "x"}]}, "no entity x"),
    ],
)
def test_bad_requests_name_their_cause(client, request_, cause):
    reply = client.post("/api/annotate", json=request_)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]


@settings(max_examples=20)
@given(
    st.lists(
        st.lists(st.text(max_size=8) | st.none() | st.integers() | st.just("Paris"), min_size=1, max_size=3),
        min_size=1,
        max_size=3,
    )
)
def test_any_rows_are_annotated(client, rows):
    reply = client.post("/api/annotate?rivals=2", json={"rows": rows}).raise_for_status()
    assert len(reply.json()["columns"]) == max(map(len, rows))


def test_a_cell_that_lists_several_has_a_link_for_each_in_the_api_and_in_review(client):
    lists = ["Germany; Italy", "France; Spain; Japan", "Canada; Germany"]
    found = client.post(
        "/api/annotate", json={"header": ["Countries"], "rows": [[text] for text in lists]}
    ).json()
    assert [cell["entity"] for cell in found["cells"]] == [None] * 3
    assert [item["label"] for item in found["listed"] if item["row"] == 1] == ["Germany", "Italy"]
    review = Reviewing.upload(client, "lists", "Countries,n\n" + "".join(f"{text},1\n" for text in lists))
    assert [item["label"] for item in review.cell(0, 0)["listed"]] == ["Germany", "Italy"]
    assert review.get().json()["counts"]["linked"] == 3
