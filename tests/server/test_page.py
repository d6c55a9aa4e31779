"""The review page in Chromium."""

import json
import re
import time

from playwright.sync_api import expect
from pyoxigraph import parse, serialize

from annotator.api import annotate_files
from tests.remote import stand_ins
from tests.server.browser import cell, choose_files, inspect, settled, upload
from tests.server.running import serving


def test_upload_inspect_correct_restart_download(page, index, twins, tmp_path):
    chosen = page.locator(".candidates .chosen")
    with serving(index, tmp_path) as client:
        upload(page, client, "twins.csv", twins)
        expect(page.locator(".relations .chip")).to_have_text("home")
        inspect(page, 0, 0)
        ship = page.locator(".candidates .card", has_text="a ship")
        expect(page.locator(".candidates .card")).to_have_count(2)
        expect(ship).to_contain_text("agrees with “Ashby”")
        ship.locator("button").click()

        expect(cell(page, 0, 0)).to_have_class(re.compile("decided"))
        expect(cell(page, 0, 1)).to_have_class(re.compile("sure"))
        inspect(page, 0, 1)
        expect(chosen).to_contain_text("Ashby_Ship")

        inspect(page, -1, 0)
        page.get_by_label("Search classes").fill("horse")
        page.keyboard.press("Enter")
        expect(cell(page, -1, 0)).to_contain_text("horse✓")
        inspect(page, 3, 0)
        expect(chosen).to_contain_text("Vesper_Horse")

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
    assert "Marigold_Ship" in lines[1]
    assert "Vesper_Horse" in lines[4]


def test_doubtful_cells_by_keyboard(page, client):
    upload(page, client, "keys.csv", "City\nUlm\nAshby\nPisa\nBelford\nTokyo\nCorwen\n")
    status, heading = page.locator(".status"), page.locator(".inspector h2:visible")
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
    choose_files(page, client, {"huge.csv": "City\n" + "Ulm\nPisa\nTokyo\n" * 33_333 + "Edinburgh\n"})
    expect(cell(page, 0, 0)).to_be_visible(timeout=120_000)
    inspect(page, 0, 0)
    page.keyboard.press("End")
    expect(cell(page, 99_999, 0)).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".inspector h2:visible")).to_have_text("Edinburgh")
    assert page.locator(".line").count() < 40


def test_markup_stays_text(page, client):
    markup = "<img src=x onerror=alert(3)>"
    upload(page, client, f"{markup}.csv", f"Firm,{markup}\nQuillfeather,{markup}\nAT&T,b\nCafé Nero,c\n")
    inspect(page, 0, 0)
    expect(page.locator(".inspector")).to_contain_text("<script>alert(2)</script>")
    expect(cell(page, 0, 1)).to_contain_text(markup)
    assert page.locator("main img, nav img, a[href^=javascript]").count() == 0


def test_several_files_are_listed_with_their_doubts_or_their_failure(page, client):
    files = {
        "paper.pdf": "%PDF-1.7",
        "one.csv": "City\nUlm\nAshby\nPisa\nTokyo\n",
        "two.csv": "Town\nUlm\nPisa\n",
    }
    choose_files(page, client, files)
    lines = ["paper.pdfis a PDF", "one.csv1 doubtful", "two.csv0 doubtful"]
    expect(page.locator(".uploads li")).to_contain_text(lines)
    page.locator(".uploads").get_by_role("link", name="one.csv").click()
    expect(page.locator(".status")).to_contain_text("1 doubtful")


def test_an_upload_shows_its_progress(page, client):
    network = page.context.new_cdp_session(page)
    page.goto(str(client.base_url))
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 300_000}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    choose_files(page, client, {"long.csv": "City\n" + "Ulm\n" * 1_000_000})
    expect(page.locator(".uploads progress")).to_have_attribute("value", re.compile(r"^0\.\d"))


def test_the_reading_is_shown_and_changed_and_decisions_stay(page, client):
    upload(page, client, "read.csv", "City;Sum\nMünchen;1\nPisa;2\nAshby;3\n")
    reading = page.locator(".status .reading")
    expect(reading).to_have_text("UTF-8, semicolons, header in row 1")
    inspect(page, 1, 0)
    page.keyboard.press("x")
    reading.click()
    page.get_by_label("Encoding").fill("klingon")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .failure")).to_contain_text("unknown encoding")
    page.get_by_label("Encoding").fill("")
    page.get_by_label("It has no header").check()
    page.get_by_role("button", name="Read it again").click()
    expect(reading).to_have_text("UTF-8, semicolons, no header")
    expect(cell(page, 2, 0)).to_have_text("Pisano match✓")


def test_doubtful_texts_are_decided_once_each_and_the_commonest_first(page, client):
    names = ["Ashby", "Ulm", "Belford", "Pisa", "Belford", "Tokyo", "Belford", "Ashby", "Qqqq"]
    upload(page, client, "texts.csv", "\n".join(["City", *names]))
    texts, heading = page.locator(".rows .text"), page.locator(".inspector h2:visible")
    page.get_by_role("button", name="Doubtful texts").click()
    expect(texts).to_have_text(["3× Belford", "2× Ashby"])
    for name in ("Belford", "Ashby"):
        expect(heading).to_have_text(name)
        expect(page.get_by_role("checkbox")).to_be_checked()
        page.keyboard.press("1")
    expect(page.locator(".status")).to_contain_text("0 doubtfulno match5 decided")
    page.get_by_role("button", name="Unlinked").click()
    expect(texts).to_have_text(["Qqqq"])
    page.get_by_role("button", name="Accept all").click()
    page.get_by_label("Least confidence").fill("80")
    expect(page.locator("dialog[open]")).to_contain_text("3 links will")
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("8 decided")


def test_a_run_is_brought_up_to_date(page, client, index, runs, sample):
    annotate_files(sample / "tables/cities.csv", index, runs / "monthly", jobs=1)
    page.goto(str(client.base_url))
    page.get_by_role("link", name="monthly").click()
    inspect(page, 0, 0)
    page.keyboard.press("x")
    page.get_by_role("button", name="Update the run's files").click()
    expect(page.locator("#toast")).to_contain_text("1 lost")
    expect(page.locator(".notices")).to_be_empty()
    assert "cities,0,1," not in (runs / "monthly/cea.csv").read_text()


def test_a_broader_term_is_no_link_and_a_list_shows_each_link(page, client):
    def enriched(route):
        rows = route.fetch().json()
        rows[0]["cells"][0]["broader"] = [{"label": "settlement"}]
        rows[1]["cells"][0]["listed"] = [{"label": "Ulm"}, {"label": "Pisa"}]
        route.fulfill(body=json.dumps(rows))

    page.route("**/api/review/rows?*", enriched)
    upload(page, client, "terms.csv", "City\nQqqq\nZzzz\nTokyo\n")
    expect(cell(page, 0, 0)).to_have_text("Qqqqno match · broader: settlement")
    expect(cell(page, 0, 0)).not_to_have_class(re.compile("sure"))
    expect(cell(page, 1, 0)).to_contain_text("Ulm + Pisa")


def test_the_page_works_against_a_slow_remote_graph(page, sample, tmp_path):
    serialize(parse(path=sample / "graph.ttl"), triples := tmp_path / "graph.nt")
    with (
        stand_ins.serving(stand_ins.sparql_endpoint(triples)) as endpoint,
        serving(endpoint.url, tmp_path / "uploads", "--cache", tmp_path / "cache") as client,
    ):
        endpoint.fault = lambda reply: time.sleep(0.3)
        upload(page, client, "far.csv", "City,Country\nPortland,USA\nUlm,Germany\nParis,France\n")
        inspect(page, 0, 0)
        second = page.locator(".candidates .iri").nth(1).inner_text()
        page.keyboard.press("2")
        page.keyboard.press("Enter")
        inspect(page, 1, 0)
        page.keyboard.press("/")
        page.keyboard.type("Edinburgh")
        page.keyboard.press("Enter")
        expect(cell(page, 1, 0)).to_contain_text("Edinburgh✓")
        settled(page)
        inspect(page, 0, 0)
        expect(page.locator(".candidates .chosen .iri")).to_have_text(second)
        expect(page.locator(".status")).to_contain_text("2 decided")


def test_preview_of_an_id_with_a_fragment_needs_no_script(page, client):
    page.goto(str(client.base_url.join("/reconcile")))
    address = f"{client.base_url.join('/reconcile/entity')}?id=http://example.org/firms#"
    for fragment, shown in (("Caf%C3%A9", "Café Nero"), ("Absent", "The graph has no entity")):
        page.set_content(f'<iframe sandbox="" src="{address}{fragment}"></iframe>')
        expect(page.frame_locator("iframe").locator("body > :visible")).to_contain_text([shown])
        expect(page.frame_locator("iframe").locator("body > :visible")).to_have_count(1)


def test_a_column_without_links_shows_its_class_from_a_vocabulary(page, tmp_path):
    (graph := tmp_path / "vocabulary.ttl").write_text(
        "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        + "".join(f':{name} a rdfs:Class ; rdfs:label "{name}" .\n' for name in ("Price", "Hotel", "Book"))
    )
    with serving(graph, tmp_path / "uploads", "--cache", tmp_path / "cache") as client:
        upload(page, client, "stays.csv", "Hotel,Price\nQuill Inn,80\nThe Brindle,95\nAldermark House,120\n")
        expect(cell(page, -1, 0).locator(".chip")).to_contain_text("Hotel")
        inspect(page, -1, 1)
        expect(page.get_by_role("region", name="Type")).to_contain_text("http://example.org/Price")


def test_a_glossary_term_is_set_for_a_column_without_links(page, tmp_path):
    (glossary := tmp_path / "glossary.csv").write_text(
        "term,definition\nShipping date,The day of dispatch.\nOrder quantity,How many were bought.\n"
    )
    with serving(glossary, tmp_path / "uploads", "--cache", tmp_path / "cache") as client:
        choose_files(page, client, {"orders.csv": "shipping_date,zz\n2024-03-01,4\n2024-03-02,9\n"})
        inspect(page, -1, 1)
        page.get_by_label("Search classes").fill("quantity")
        page.locator(".choice", has_text="Order quantity").click()
        expect(cell(page, -1, 1)).to_contain_text("Order quantity")
        settled(page)
        expect(page.locator(".verdict:visible")).to_contain_text("read as values")
        page.get_by_role("button", name="Withdraw").click()
        expect(cell(page, -1, 1)).not_to_contain_text("Order quantity")
