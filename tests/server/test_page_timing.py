"""The page loses no decision and shows nothing false, however slowly the table is ranked again."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.browser import cell, inspect, settled, slow_ranking, upload
from tests.server.running import serving

ID = "http://example.org/id/"
TOWNS = "City\nUlm\nAshby\nPisa\nBelford\nTokyo\n"


def status(page):
    return page.locator(".status")


def chosen(page):
    return page.locator(".candidates .chosen .iri")


@pytest.mark.parametrize("key", ["2", "x"])
def test_enter_right_after_a_choice_leaves_it(page, client, key):
    upload(page, client, "quick.csv", TOWNS)
    inspect(page, 1, 0)
    second = page.locator(".candidates .iri").nth(1).inner_text()
    with slow_ranking(page):
        page.keyboard.press(key)
        page.keyboard.press("Enter")
        page.wait_for_timeout(700)
        inspect(page, 1, 0)
        page.keyboard.press("Enter")
    expect(status(page)).to_contain_text("1 decided")
    inspect(page, 1, 0)
    expect(chosen(page)).to_have_text([second] if key == "2" else [])


@pytest.mark.parametrize(("place", "label"), [(1, "Search the reference"), (-1, "Search classes")])
def test_typing_goes_on_when_the_ranking_ends(page, client, place, label):
    upload(page, client, "typing.csv", TOWNS)
    inspect(page, 1, 0)
    with slow_ranking(page):
        page.locator(".candidates .pick").first.click()
        inspect(page, place, 0)
        page.keyboard.press("/")
        page.keyboard.type("aut")
    page.keyboard.type("umn huts")
    expect(page.get_by_label(label)).to_have_value("autumn huts")
    expect(page.get_by_label(label)).to_be_focused()
    expect(status(page)).to_contain_text("1 decided")


def test_the_box_for_all_cells_counts_after_the_choice_too(page, client):
    upload(page, client, "eleven.csv", "City\n" + "Ashby\n" * 11)
    inspect(page, 0, 0)
    box = page.get_by_label("For all 11 cells")
    with slow_ranking(page):
        page.locator(".candidates .card", has_text="Ashby_Ship").get_by_role("button").click()
        box.check()
    expect(status(page)).to_contain_text("11 decided")
    inspect(page, 10, 0)
    expect(chosen(page)).to_have_text(f"{ID}Ashby_Ship")
    box.uncheck()
    expect(status(page)).to_contain_text(re.compile(r"\D1 decided"))


def test_cells_that_a_class_changes_stay_marked_and_a_key_leads_to_them(page, client):
    upload(page, client, "class.csv", "City\nUlm\nQqqq\nPisa\nTokyo\n")
    inspect(page, -1, 0)
    with slow_ranking(page):
        page.get_by_label("Search classes").fill("horse")
        page.keyboard.press("Enter")
    changed = page.locator(".cell.changed .text")
    expect(changed).to_have_text(["Ulm", "Pisa", "Tokyo"])
    page.keyboard.press("m")
    expect(page.locator(".inspector")).to_contain_text("it was “Ulm”")
    page.keyboard.press("x")
    expect(changed).to_have_text(["Pisa", "Tokyo"])
    page.keyboard.press("m")
    expect(cell(page, 2, 0)).to_have_attribute("aria-selected", "true")


def test_two_tabs_lose_none_of_each_others_decisions(page, client):
    upload(page, client, "tabs.csv", TOWNS)
    other = page.context.new_page()
    other.route("**/api/review/revision?*", lambda route: route.abort())  # it stays stale
    other.goto(page.url)
    inspect(other, 0, 0)
    inspect(page, 0, 0)
    with slow_ranking(page):
        page.keyboard.press("x")
        expect(cell(page, 0, 0)).to_have_attribute("data-pending", "no match")
    other.keyboard.press("Enter")
    expect(other.locator("#toast")).to_contain_text("Not saved: another tab")
    expect(cell(other, 0, 0)).to_contain_text("no match✓")

    inspect(other, 2, 0)
    other.keyboard.press("x")
    expect(cell(page, 2, 0)).to_contain_text("no match✓")
    page.keyboard.press("u")
    expect(cell(page, 0, 0)).not_to_contain_text("✓")
    expect(cell(page, 2, 0)).to_contain_text("no match✓")

    inspect(other, -1, 0)
    other.get_by_role("button", name="Stop linking it").click()
    other.get_by_role("button", name="Link this column").click()
    expect(cell(other, 2, 0)).to_contain_text("no match✓")


def test_undo_shows_its_cell_and_ends_with_the_server(page, index, tmp_path):
    undo = page.get_by_role("button", name="Undo")
    with serving(index, tmp_path) as client:
        upload(page, client, "undo.csv", TOWNS + "Ulm\n" * 80)
        for place in (0, 2):
            inspect(page, place, 0)
            page.keyboard.press("x")
        settled(page)
        page.keyboard.press("End")
        with slow_ranking(page):
            page.keyboard.press("u")
            expect(page.locator(".cell[aria-selected]")).to_have_id("cell-2-0")
            expect(cell(page, 2, 0)).to_be_in_viewport()
        expect(undo).to_be_enabled()
    with serving(index, tmp_path, "--port", client.base_url.port):
        expect(undo).to_be_disabled()
        expect(status(page)).to_contain_text("1 decided")


def test_a_pasted_iri_finds_its_entity_or_nothing(page, client):
    upload(page, client, "paste.csv", TOWNS)
    inspect(page, 0, 0)
    with slow_ranking(page):
        page.keyboard.press("x")
        box, results = page.get_by_label("Search the reference"), page.locator(".results:visible")
        box.fill("http://elsewhere.test/Tokyo")
        expect(results).to_have_text("Nothing found.")
        box.fill("https://example.org/id/S%C3%A3o_Tom%C3%A9")
        expect(results.locator("strong")).to_have_text(["São Tomé"])
    expect(results).to_contain_text("area: 25,327,500,000")


def test_evidence_against_a_candidate_is_set_apart(page, client):
    rows = "Ulm,Germany\nPisa,Italy\nTokyo,Japan\nLondon,Canada\nEdinburgh,Japan\n"
    upload(page, client, "evidence.csv", f"City,Country\n{rows}")
    inspect(page, 0, 0)
    with slow_ranking(page):
        page.keyboard.press("Enter")
        inspect(page, 4, 0)
    reasons = page.locator(".candidates .card").first.locator(".evidence li")
    expect(reasons.last).to_have_class("against")
    expect(reasons.last).to_contain_text("Against: ")
    expect(reasons.first).not_to_have_class("against")


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_and_menus_are_whole_at_any_width(page, client, sample, width):
    page.set_viewport_size({"width": width, "height": 700})
    upload(page, client, "films.csv", (sample / "tables/films.csv").read_text())
    with slow_ranking(page):
        inspect(page, 0, 0)
        page.keyboard.press("x")
        page.get_by_role("button", name="Download").click()
        expect(page.locator(".menu")).to_be_in_viewport(ratio=1)
    expect(page.locator(".relations .chip", has_text="year of release")).to_be_attached()
    whole = "html, .relations .chip span, .menu button, .inspector, .pick, .everywhere"
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText)"
    assert page.locator(whole).evaluate_all(cut) == []
