"""Decisions on the page do what it says, and can be taken back."""

import re
import shutil

from playwright.sync_api import expect

from annotator.api import annotate_files
from annotator.cli import main
from tests.server.browser import cell, download, inspect, settled, upload
from tests.server.running import Reviewing, add_reference, serving
from tests.server.test_spreadsheets import FIRMS, ORDERS, as_csv

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741
VISITS = "Visit,City\n" + "".join(
    f"V{n},{city}\n" for n, city in enumerate(["Ulm", "Pisa", "Ulm", "Tokyo", "Ulm"])
)


def accept_all(page):
    page.get_by_role("button", name="Accept all").click()
    page.get_by_label("Least confidence").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("5 decided")


def test_a_decision_for_all_cells_overrules_accepted_links(page, client):
    upload(page, client, "visits.csv", VISITS)
    accept_all(page)
    inspect(page, 2, 1)
    page.get_by_label("Search the reference").fill("Edinburgh")
    page.keyboard.press("Enter")
    expect(cell(page, 2, 1)).to_contain_text("Edinburgh✓")
    page.get_by_label("For all 3 cells").check()
    expect(page.locator(".cell", has_text="Edinburgh✓")).to_have_count(3)


def test_accepting_all_is_undone_after_a_reload_and_another_tabs_change(page, client):
    upload(page, client, "visits.csv", VISITS)
    accept_all(page)
    other = page.context.new_page()
    other.goto(page.url)
    inspect(other, 1, 1)
    other.keyboard.press("x")
    settled(other)
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undone: accepting 5 links.")
    expect(page.locator(".status")).to_contain_text("1 decided")
    accept_all(page)
    other.reload()
    other.get_by_role("button", name="Accept all").click()
    other.get_by_role("button", name="Withdraw the 4 links").click()
    expect(other.locator(".status")).to_contain_text("1 decided")


def test_a_double_click_accepts_and_the_other_candidates_stay(page, client):
    upload(page, client, "twice.csv", "City,Country\nParis,France\nUlm,Germany\nPisa,Italy\n")
    inspect(page, 0, 0)
    offered = page.locator(".candidates .iri").all_inner_texts()
    page.locator(".inspector .actions button:visible").first.dblclick(delay=60)
    settled(page)
    page.reload()
    expect(page.locator(".verdict:visible")).to_contain_text("You linked it")
    expect(page.locator(".candidates .iri")).to_have_text(offered)
    expect(page.locator(".candidates .card", has_text="Paris_Texas").first).not_to_contain_text("set aside")


def test_what_is_not_saved_is_not_shown_and_marks_outlast_a_restart(page, index, tmp_path):
    with serving(index, tmp_path) as client:
        upload(page, client, "marks.csv", "City\nUlm\nPisa\nTokyo\n")
        inspect(page, -1, 0)
        page.get_by_label("Search classes").fill("horse")
        page.keyboard.press("Enter")
        expect(page.locator(".cell.changed")).to_have_count(3)
        settled(page)
        inspect(page, 0, 0)
    page.keyboard.press("x")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(page.locator(".verdict:visible")).not_to_contain_text("You")
    with serving(index, tmp_path, "--port", client.base_url.port):
        page.reload()
        expect(page.locator(".cell.changed")).to_have_count(3)


def test_undoing_a_class_in_a_large_table_restores_what_was_shown(client, twins):
    review = Reviewing.upload(client, "large", twins + twins.partition("\n")[2] * 299)
    for row, name in ((1, "Marigold"), (2, "Tempest"), (3, "Halcyon")):
        review.decide(about="cell", row=row, column=0, entity=f"{ID}{name}_Horse")
    places = list(range(0, 1200, 7))
    shown = review.get("/rows", place=places).json()
    review.decide(about="type", column=0, type=f"{O}Ship")
    assert review.post("/undo").json()["what"] == "the decision on the class of “Name”"
    review.get()
    assert review.get("/rows", place=places).json() == shown


def test_a_doubtful_text_decides_only_the_cells_that_it_counts(bare):
    reference = add_reference(bare, "firms.csv", as_csv(FIRMS))
    rows = [*ORDERS, ["Harrow Mills", "Bath"], ["Harrow Mills", ""], ["Harrow Mills", ""]]
    review = Reviewing.upload(bare, "counted", as_csv(rows), reference=reference)
    (count,) = (count for place, _, count in review.get("/list", filter="texts").json() if place == 4)
    choice = {"entity": "S-004", "everywhere": True, "only_doubtful": True}
    assert review.decide(about="cell", row=5, column=0, **choice)["counts"]["decided"] == count == 2
    assert review.entities()[3:] == ["S-001", "S-004", "S-004"]
    assert review.decide(about="cell", row=6, column=0, reopen=True)["counts"]["decided"] == 0


def test_an_update_needs_no_input_keeps_the_scores_and_shows_progress(page, index, sample, tmp_path):
    tables, out = shutil.copytree(sample / "tables", tmp_path / "tables"), tmp_path / "scored"
    annotate_files(tables, index, out, jobs=1, add="population")
    assert main(["report", str(out), "--gold", str(sample / "gt")]) == 0
    shutil.rmtree(tables)
    with serving(None, tmp_path / "uploads", "--runs", out) as client:
        page.goto(str(client.base_url))
        page.get_by_role("link", name="scored").click()
        page.get_by_role("link", name="cities").click()
        inspect(page, 0, 0)
        page.keyboard.press("x")
        assert b"City population" in download(page, "CSV")
        held = []
        page.route(re.compile("/update"), lambda route: held.append(route))
        page.get_by_role("button", name="Update the run's files").click()
        expect(page.get_by_role("progressbar", name="Updating")).to_be_visible()
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
        expect(page.locator("#toast")).to_contain_text("1 lost")
    assert len(list((out / "annotated").iterdir())) == 5
    assert "CEA against gold" in (out / "report.html").read_text()
