"""An analyst with two spreadsheets, and a server that was started without options."""

import csv
import io
import json
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.server.browser import cell, download, drop, inspect, settled
from tests.server.running import Reviewing, add_reference, serving

FIRMS = [
    ["id", "name", "aliases", "city", "parent_id"],
    ["S-001", "Harrow Mills", "", "Bath", ""],
    ["S-002", "Harrow Mills", "", "Cork", "S-001"],
    ["S-003", "Tansy Foods", "Tansy|TF Group", "Derby", "S-001"],
    ["S-004", "Orrin Steel", "", "Ely", ""],
    ["S-005", "Vale Optics", "", "Fife", ""],
]
ORDERS = [["Vendor", "Town"], ["Tansy Foods", "Derby"], ["Harrow Mills", "Cork"], ["Vale Optics", "Fife"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def records(content, sheet):
    header, *rows = openpyxl.load_workbook(io.BytesIO(content))[sheet].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def link(page, client, table, reference=None):
    page.goto(str(client.base_url))
    drop(page, "tables", table)
    if reference:
        drop(page, "a reference", reference)
    page.get_by_role("button", name=f"Link to {next(iter(reference or ['']))}").click()


def test_from_two_files_to_a_workbook_and_again_next_month(page, tmp_path):
    january = workbook(North=[*ORDERS, ["the forge", None]], South=[*ORDERS, ["Orrin Steel", "Ely"]])
    with serving(None, tmp_path) as client:
        link(page, client, {"january.xlsx": january}, {"firms.xlsx": workbook(Firms=FIRMS)})
        page.get_by_role("link", name="january#North").click()
        inspect(page, 3, 0)
        page.get_by_label("in later files").check()
        page.get_by_label("Search the reference").fill("Orrin")
        page.keyboard.press("Enter")
        expect(cell(page, 3, 0)).to_contain_text("Orrin Steel✓")
        page.locator("#crumbs a").click()
        page.get_by_role("link", name="january#South").click()
        inspect(page, 2, 0)
        page.keyboard.press("x")
        page.get_by_role("button", name="Add columns").click()
        for name in ("aliases", "parent_id"):
            page.get_by_role("checkbox", name=name).check()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("button", name="Add columns")).to_contain_text("2")
        saved = download(page, "Excel")
    north = records(saved, "North")
    assert [row["Vendor id"] for row in north] == ["S-003", "S-002", "S-005", "S-004"]
    added = [north[0][f"Vendor {title}"] for title in ("name", "aliases", "parent_id")]
    assert added == ["Tansy Foods", "Tansy|TF Group", "S-001"]
    assert [row["Vendor id"] for row in records(saved, "South")] == ["S-003", "S-002", None, "S-004"]

    with serving(None, tmp_path) as client:
        link(
            page, client, {"february.xlsx": workbook(Orders=[ORDERS[0], ["the forge", "Ely"], *ORDERS[1:3]])}
        )
        expect(cell(page, 0, 0)).to_contain_text("Orrin Steel✓")
        rows = records(download(page, "Excel"), "Orders")
    assert [(row["Vendor id"], row["Vendor parent_id"]) for row in rows[:2]] == [
        ("S-004", None),
        ("S-003", "S-001"),
    ]


def test_the_lists_columns_are_shown_and_corrected(page, bare):
    listed = as_csv(
        [["id", "name", "shop"], ["1", "Harrow Mills", "Loom Barn"], ["2", "Tansy Foods", "Jam Pot"]]
    )
    page.goto(str(bare.base_url))
    drop(page, "a reference", {"firms.csv": listed})
    name, shop = (page.get_by_label(f"What {header} holds") for header in ("name", "shop"))
    expect(page.get_by_label("What id holds")).to_have_value("id")
    name.select_option("")
    expect(page.get_by_role("alert")).to_contain_text("needs a name")
    shop.select_option("aliases")
    expect(page.locator(".role.decided")).to_have_count(3)
    page.get_by_label("What id holds").select_option("")
    expect(page.locator(".role.decided")).to_have_count(2)
    drop(page, "tables", {"shops.csv": "Shop\nJam Pot\nLoom Barn\n"})
    page.get_by_role("button", name="Link to firms.csv").click()
    expect(cell(page, 0, 0)).to_contain_text("Tansy Foods")
    assert b"Jam Pot,Tansy Foods,Tansy Foods," in download(page, "CSV")


def test_an_ontology_is_a_reference_and_each_upload_keeps_its_own(page, bare, sample):
    link(page, bare, {"towns.csv": "City\nUlm\nPisa\n"}, {"graph.ttl": (sample / "graph.ttl").read_bytes()})
    expect(cell(page, 0, 0)).to_contain_text("%")
    link(page, bare, {"orders.csv": as_csv(ORDERS)}, {"firms.csv": as_csv(FIRMS)})
    expect(cell(page, 0, 0)).to_contain_text("%")
    page.goto(str(bare.base_url))
    expect(page.locator(".stored li")).to_contain_text(["linked to firms.csv", "linked to graph.ttl"])
    page.get_by_role("link", name="towns.csv").click()
    inspect(page, 0, 0)
    expect(page.locator(".chosen a.iri")).to_have_attribute("href", "http://example.org/id/Ulm")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("paper.pdf", "%PDF-1.7", "not RDF, OBO"),
        ("broken.ttl", "<a> <b", "broken.ttl"),
        ("bare.csv", "id,name\n", "has no rows"),
        ("cut.xlsx", b"PK\x03\x04cut", "damaged"),
        ("../..", "", "not RDF"),
    ],
)
def test_a_file_that_is_no_reference_is_refused_and_leaves_nothing(bare, uploads, name, content, cause):
    refusal = bare.post("/api/references", files={"file": (name, content)})
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (400, True)
    assert str(uploads) not in refusal.text and "--" not in refusal.text
    assert [path for path in uploads.rglob("*") if path.is_file()] == []


def test_a_reference_goes_only_when_no_upload_needs_it(bare, uploads):
    reference = add_reference(bare, "firms.csv", as_csv(FIRMS))
    review = Reviewing.upload(bare, "orders", as_csv(ORDERS), reference=reference)
    assert "1 upload" in bare.delete(f"/api/references/{reference}").json()["detail"]
    for path in (f"sources/{review.identity['source']}", f"references/{reference}"):
        bare.delete(f"/api/{path}").raise_for_status()
    assert [path for path in uploads.rglob("*") if path.is_file()] == []
    assert "--graph" in bare.get("/reconcile").json()["detail"]


def test_the_threshold_says_what_it_keeps_and_holds_for_downloads(page, bare):
    rows = [["Vendor"], ["Tansy Foods"], ["Harrow Mills"], ["Vale Optics"], ["Orrin Steel"]]
    link(page, bare, {"orders.csv": as_csv(rows)}, {"firms.csv": as_csv(FIRMS)})
    inspect(page, 0, 0)
    kept = []
    for percent in ("1", "90"):
        page.get_by_role("button", name="Threshold").click()
        page.get_by_role("slider").fill(percent)
        links, right = map(int, re.findall(r"\d+", page.locator(".outcome").inner_text()))
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("#toast")).to_contain_text(f"{links} of 4 cells are linked")
        linked = [
            row for row in csv.DictReader(io.StringIO(download(page, "CSV").decode())) if row["Vendor id"]
        ]
        assert len(linked) == links
        assert abs(sum(float(row["Vendor confidence"]) for row in linked) - right) < 0.55
        kept.append(links)
    assert kept[0] == 4 > kept[1]


def test_a_text_or_a_row_is_found_and_a_reload_keeps_the_place(page, bare):
    rows = [["Orders of May", ""], ["", ""], *ORDERS, *ORDERS[1:] * 60, ["Orrin Steel", "Ely"]]
    link(page, bare, {"orders.csv": as_csv(rows)}, {"firms.csv": as_csv(FIRMS)})
    expect(page.locator(".notices")).to_have_text("Reading: row 3 is taken as the header.Change")
    expect(page.locator(".rows .gutter").first).to_have_text("4")
    for sought, place in (("row 5", "Row 5 · Vendor"), ("ORRIN", "Row 187 · Vendor")):
        page.get_by_label("Find a text or row").fill(sought)
        page.keyboard.press("Enter")
        expect(page.locator(".eyebrow:visible")).to_have_text(place)
    page.reload()
    expect(page.locator(".eyebrow:visible")).to_have_text("Row 187 · Vendor")
    expect(cell(page, 183, 0)).to_be_in_viewport()


def test_one_sheets_header_row_is_its_own(page, bare):
    sheets = workbook(Titled=[["Code", "Week"], *ORDERS], Plain=ORDERS)
    link(page, bare, {"book.xlsx": sheets}, {"firms.csv": as_csv(FIRMS)})
    page.get_by_role("link", name="book#Titled").click()
    for row in ("3", "2"):
        page.locator(".status .reading").click()
        page.get_by_label("Header row").fill(row)
        page.keyboard.press("Enter")
        expect(page.locator(".status .reading")).to_have_text(f"sheet Titled, header in row {row}")
    page.locator("#crumbs a").click()
    page.get_by_role("link", name="book#Plain").click()
    expect(page.locator(".status .reading")).to_have_text("sheet Plain, header in row 1")


def test_rows_whose_context_speaks_against_a_choice_are_shown_apart_and_left_alone(page, bare):
    lands = ["Aland", "Beland", "Celand"]
    regions = [[f"{land}-{side}", "Coast", land] for land in lands for side in ("Upper", "Lower")]
    regions += [
        [f"{land}-0", f"{name} Hills", land] for land, name in zip(lands, ("Fox", "Elm", "Oak"), strict=True)
    ]
    rows = [*(row[1:] for row in regions[6:]), *(["Coast", land] for land in [*lands, "Aland"])]
    reference = {"regions.csv": as_csv([["id", "name", "country"], *regions])}
    link(page, bare, {"sales.csv": as_csv([["Region", "Country"], *rows])}, reference)
    inspect(page, 3, 0)
    expect(page.get_by_label("For the 2 cells like this one")).to_be_visible()
    page.keyboard.press("t")
    expect(page.locator(".rows .line", has_text="Coast")).to_contain_text(["2× Coast", "Beland", "Celand"])
    inspect(page, 3, 0)
    expect(page.locator(".remark:visible")).to_contain_text("2 other cells with this text are left alone")
    page.locator(".candidates .card", has_text="Aland-Upper").get_by_role("button").click()
    expect(page.locator(".status")).to_contain_text("2 decided")
    settled(page)
    assert "texts" not in json.loads(download(page, "Decisions"))["tables"][0]


def test_namesakes_show_the_facts_in_which_they_differ(bare):
    same = ["Freedonia", "FD", "town", "UTC", "crown"]
    towns = [[str(n), "Marlow", *same, county] for n, county in enumerate(["Ash", "Birch"], 1)]
    header = ["id", "name", "country", "country code", "kind", "zone", "money", "county"]
    reference = add_reference(bare, "towns.csv", as_csv([header, *towns, ["3", "Ossory", *same, ""]]))
    review = Reviewing.upload(bare, "trips", "Town\nMarlow\nOssory\n", reference=reference)
    assert sorted(rival["facts"][0] for rival in review.cell(0, 0)["rivals"]) == [
        ["county", "Ash"],
        ["county", "Birch"],
    ]


def test_the_start_page_says_why_nothing_is_linked_and_stays_current(page, bare):
    files = {"sums.csv": "Year,Sum\n2020,1\n2021,2\n", "orders.csv": as_csv(ORDERS)}
    link(page, bare, files, {"firms.csv": as_csv(FIRMS)})
    expect(page.locator(".uploads li").first).to_contain_text("nothing linkedNothing is linked, as no column")
    expect(page.locator(".stored li a")).to_have_text(["orders.csv", "sums.csv"])
    page.evaluate("window.confirm = () => true; null")
    page.get_by_label("Delete orders.csv").click()
    expect(page.get_by_role("link", name="orders.csv")).to_have_count(0)
    page.locator(".stored").get_by_role("link", name="sums.csv").click()
    expect(page.locator(".notices")).to_contain_text("Link this column")


def test_namesakes_stay_apart_in_a_list_that_is_said_to_have_no_id(bare):
    reference = add_reference(bare, "firms.csv", as_csv(FIRMS))
    roles = {"id": None, "name": ["name"], "aliases": []}
    bare.post(f"/api/references/{reference}/columns", json=roles).raise_for_status()
    about = bare.get("/api/references/description", params={"id": reference}).json()
    assert (about["entities"], [each["role"] for each in about["columns"]]) == (5, ["", "name", "", "", ""])


def test_a_refused_reference_can_be_read_otherwise_and_an_ontology_is_no_table(page, bare):
    listed = "id,name\n1,привет мир\n2,добрый день\n".encode("koi8-r")
    page.goto(str(bare.base_url))
    drop(page, "a reference", {"words.csv": listed})
    page.get_by_role("button", name="Read it otherwise").click()
    page.get_by_label("Encoding").fill("koi8-r")
    page.keyboard.press("Enter")
    expect(page.locator(".roles")).to_contain_text("добрый день")
    drop(page, "tables", {"terms.ttl": "<urn:a> <urn:b> <urn:c> ."})
    page.get_by_role("button", name="Link to").click()
    expect(page.get_by_role("alert")).to_contain_text("is an ontology")
    assert bare.get("/api/sources").json()["sources"] == []
