"""A file's own duplicates, on the page."""

import csv
import io

from playwright.sync_api import expect

from tests.server.browser import drop
from tests.server.running import serving
from tests.server.test_spreadsheets import as_csv, records, workbook

PEOPLE = [
    ["Name", "Email", "Town"],
    ["Ansa Korvel", "ansa.korvel@example.org", "Bath"],
    ["Tobin Marsh", "tmarsh@example.org", "Cork"],
    ["Ansa Korvel", "ansa.korvel@example.org", "Bath"],
    ["Ilse Vandry", "ilse@example.org", "Derby"],
    ["ANSA KORVEL", "ansa.korvel@example.org", "Bath"],
    ["Tobin Marsh", "tmarsh@example.org", "Cork"],
    ["Pell Okonde", "pell@example.org", "Ely"],
]


def saved(page, name):
    with page.expect_download() as saving:
        page.get_by_role("button", name=f"Download {name}").click()
    return saving.value.path().read_bytes()


def test_clusters_are_split_confirmed_kept_and_downloaded(page, tmp_path):
    three, two = (page.locator(".cluster", has_text=name) for name in ("Ansa", "Tobin"))
    with serving(None, tmp_path) as client:
        page.goto(str(client.base_url))
        drop(page, "tables", {"people.xlsx": workbook(People=PEOPLE)})
        page.get_by_label("No reference").check()
        page.get_by_role("button", name="Find duplicates").click()
        page.get_by_role("button", name="All clusters").click()
        expect(page.locator(".page")).to_contain_text("7 rows, of which 3 repeat another")
        three.get_by_label("Row 6").check()
        three.get_by_role("button", name="Split off").click()
        expect(three).to_contain_text("split into 2")
        two.get_by_role("button", name="Different").click()
        two.get_by_role("button", name="Withdraw").click()
        two.get_by_role("button", name="The same").click()
        expect(two).to_contain_text("confirmed")
    with serving(None, tmp_path) as client:
        page.goto(str(client.base_url))
        page.get_by_role("link", name="people.xlsx").click()
        expect(page.get_by_role("button", name="Decided")).to_contain_text("2")
        rows = records(saved(page, "Excel"), "People")
        lines = list(csv.DictReader(io.StringIO(saved(page, "CSV").decode("utf-8-sig"))))
    assert (
        [row["cluster"] for row in rows] == [int(line["cluster"]) for line in lines] == [0, 1, 0, 2, 3, 1, 4]
    )
    assert [row["cluster confidence"] for row in rows[:3]] == [1, 1, 1]


def test_little_tables_open_and_a_bad_verdict_changes_nothing(bare):
    for rows in (PEOPLE[:1], PEOPLE[:2], [["cluster", "b"], ["1", "2"], ["3", "4"]], PEOPLE):
        sent = bare.post("/api/sources?reference=duplicates", files={"file": ("few.csv", as_csv(rows))})
        table = {"source": sent.json()["id"], "table": "few"}
        found = bare.get("/api/duplicates", params=table).raise_for_status().json()
        assert found["counts"]["rows"] == len(rows) - 1
        bare.get("/api/duplicates/download", params=table | {"form": "xlsx"}).raise_for_status()
    verdict = {"card": found["cards"][0]["card"], "action": "split", "rows": [99]}
    assert bare.post("/api/duplicates/decide", params=table, json=verdict).status_code == 400
    assert bare.get("/api/duplicates", params=table).json() == found
