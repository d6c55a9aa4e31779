"""Fixtures and steps for the tests of the page, in Chromium."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.running import program

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_RANKING = re.compile(r"/api/review\?")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=_OFFLINE)


@pytest.fixture
def page(browser):
    """Any script error, dialog or request to another host fails the test, in whichever tab."""
    faults = []
    with browser.new_context() as context:
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda sent: "http://127.0.0.1:" in sent.url or faults.append(sent.url))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        yield context.new_page()
    assert not faults, faults


def choose_files(page, client, files):
    page.goto(str(client.base_url))
    drop(page, "tables", files)


def drop(page, zone, files):
    page.get_by_label(f"Drop or choose {zone}").set_input_files(
        [
            {
                "name": name,
                "mimeType": "text/csv",
                "buffer": text if isinstance(text, bytes) else text.encode(),
            }
            for name, text in files.items()
        ]
    )


def upload(page, client, name, content):
    choose_files(page, client, {name: content})
    expect(page.locator(".inspector h2:visible")).to_be_visible()


def download(page, name):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as saving:
        page.locator(".menu button", has_text=name).first.click()
    return saving.value.path().read_bytes()


def cell(page, place, column):
    return page.locator(f"#cell-{place}-{column}")


def inspect(page, place, column):
    cell(page, place, column).click()
    expect(page.locator(".inspector > [aria-busy]")).to_have_attribute("aria-busy", "false")


def settled(page):
    expect(page.locator("#tools .waiting")).to_be_hidden()


@contextmanager
def slow_ranking(page):
    """The table is ranked again only when the block ends."""
    held = []
    page.route(_RANKING, lambda route: held.append(route) if held is not None else route.continue_())
    yield
    while not held:
        page.wait_for_timeout(20)
    waiting, held = held, None
    for route in waiting:
        route.continue_()
    settled(page)
    page.unroute(_RANKING)
