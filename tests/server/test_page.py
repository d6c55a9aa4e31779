"""The review page in Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.running import program, serving

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=_OFFLINE)


@pytest.fixture
def page(browser):
    """Any script error, dialog or request to another host fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: "http://127.0.0.1:" in sent.url or faults.append(sent.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


def upload(page, client, name, content):
    page.goto(str(client.base_url))
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    )


def cell(page, place, column):
    return page.locator(f"#cell-{place}-{column}")


def inspect(page, place, column):
    cell(page, place, column).click()
    expect(page.locator(".inspector")).to_have_attribute("aria-busy", "false")


def test_upload_inspect_correct_restart_download(page, index, twins, tmp_path):
    chosen = page.locator(".candidates .chosen")
    with serving(index, tmp_path) as client:
        upload(page, client, "twins.csv", twins)
        expect(page.locator(".relations .chip")).to_have_text("home")
        expect(cell(page, 0, 1)).to_have_class(re.compile("doubtful"))
        inspect(page, 0, 0)
        horse = page.locator(".candidates .card", has_text="a horse")
        expect(page.locator(".candidates .card")).to_have_count(2)
        expect(horse).to_contain_text("agrees with “Ashby”")
        horse.locator("button").click()

        expect(cell(page, 0, 0)).to_have_class(re.compile("decided"))
        expect(cell(page, 0, 1)).to_have_class(re.compile("sure"))
        inspect(page, 0, 1)
        expect(chosen).to_contain_text("Ashby_Horse")

        inspect(page, -1, 0)
        page.get_by_label("Search classes").fill("ship")
        page.keyboard.press("Enter")
        expect(cell(page, -1, 0)).to_contain_text("ship✓")
        inspect(page, 3, 0)
        expect(chosen).to_contain_text("Vesper_Ship")

    page.keyboard.press("x")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    with serving(index, tmp_path) as client:
        page.goto(str(client.base_url))
        page.get_by_role("link", name="twins.csv").click()
        expect(cell(page, 0, 0)).to_have_class(re.compile("decided"))
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as saving:
            page.get_by_role("button", name="the table, with its links").click()
    lines = saving.value.path().read_text().splitlines()
    assert saving.value.suggested_filename == "twins.annotated.csv"
    assert "Marigold_Horse" in lines[1]
    assert "Vesper_Ship" in lines[4]


def test_doubtful_cells_by_keyboard(page, client):
    upload(page, client, "keys.csv", "City\nUlm\nAshby\nPisa\nBelford\nTokyo\nCorwen\n")
    status, heading = page.locator(".status"), page.locator(".inspector h2")
    expect(status).to_contain_text("3 doubtful")
    expect(heading).to_be_visible()
    for key, answer in (("2", r"(\w+)\1✓"), ("x", "no match✓")):
        shown = heading.inner_text()
        page.keyboard.press(key)
        expect(page.locator(".cell.decided", has_text=shown)).to_have_text(re.compile(answer))
        expect(heading).not_to_have_text(shown)
    page.keyboard.press("/")
    page.keyboard.type("edinbu")
    page.keyboard.press("Enter")
    expect(page.locator(".cell[aria-selected]")).to_contain_text("Edinburgh✓")
    expect(status).to_contain_text("3 decided")
    page.keyboard.press("u")
    expect(status).to_contain_text("2 decided")


def test_a_relation_is_corrected(page, client, sample):
    upload(page, client, "people.csv", (sample / "tables/scientists.csv").read_text())
    page.locator(".relations .chip", has_text="birth place").click()
    page.get_by_label("Search properties").fill("home")
    page.keyboard.press("Enter")
    expect(page.locator(".relations .decided")).to_have_text("home✓")


def test_a_huge_table_has_only_the_rows_in_sight(page, client):
    upload(page, client, "huge.csv", "City\n" + "Ulm\nPisa\nTokyo\n" * 33_333 + "Edinburgh\n")
    inspect(page, 0, 0)
    page.keyboard.press("End")
    expect(cell(page, 99_999, 0)).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".inspector h2")).to_have_text("Edinburgh")
    assert page.locator(".line").count() < 40


def test_markup_stays_text(page, client):
    markup = "<img src=x onerror=alert(3)>"
    upload(page, client, f"{markup}.csv", f"Firm,{markup}\nQuillfeather,{markup}\nAT&T,b\nCafé Nero,c\n")
    inspect(page, 0, 0)
    expect(page.locator(".inspector")).to_contain_text("<script>alert(2)</script>")
    expect(cell(page, 0, 1)).to_contain_text(markup)
    assert page.locator("main img, nav img, a[href^=javascript]").count() == 0


def test_a_bad_file_is_named(page, client):
    upload(page, client, "paper.pdf", "%PDF-1.7")
    expect(page.locator("#toast")).to_contain_text("paper.pdf: is a PDF")


def test_preview_of_an_id_with_a_fragment(page, client):
    page.goto(
        f"{client.base_url.join('/reconcile/entity')}?id=http://example.org/firms#Caf%25C3%25A9",
        wait_until="commit",
    )
    expect(page.locator("h1")).to_have_text("Café Nero")
