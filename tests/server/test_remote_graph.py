import json

from playwright.sync_api import expect
from pyoxigraph import parse, serialize

from tests.remote import stand_ins
from tests.remote.virtuoso import virtuoso
from tests.server.browser import cell, download, inspect, upload
from tests.server.running import Reviewing, program, serving

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741


def test_a_sparql_endpoint_is_served_like_an_index(sample, tmp_path):
    triples = tmp_path / "graph.nt"
    serialize(parse(path=sample / "graph.ttl"), triples)
    with (
        stand_ins.serving(stand_ins.sparql_endpoint(triples)) as endpoint,
        serving(endpoint.url, tmp_path / "uploads", "--cache", tmp_path / "cache") as client,
    ):
        query = {"query": "Paris", "type": f"{O}City", "properties": [{"pid": f"{O}country", "v": "USA"}]}
        found = client.post("/reconcile", data={"queries": json.dumps({"q": query})}).json()["q"]["result"]
        assert found[0]["id"] == f"{ID}Paris_Texas"
        assert client.get("/reconcile/suggest/type?prefix=cit").json()["result"][0]["id"] == f"{O}City"
        assert client.get("/api/entities?text=Tbilisi").json()[0]["id"] == f"{ID}Tbilisi"
        review = Reviewing.upload(client, "cities", (sample / "tables/cities.csv").read_bytes())
        review.decide(about="cell", row=1, column=0, entity=f"{ID}Ulm")
        assert review.cell(0, 0)["rivals"][0]["name"] == "Ulm"


def test_a_review_against_virtuoso_is_kept_inherited_and_downloaded(page, sample, tmp_path):
    program("virtuoso-t")
    rows = "City,Country\nParis,USA\nUlm,Germany\nBig Smoke,UK\n"
    with virtuoso(tmp_path / "store", {"sample": [sample / "graph.ttl"]}) as endpoints:
        served = endpoints["sample"], tmp_path / "uploads", "--cache", tmp_path / "cache"
        with serving(*served) as client:
            page.goto(str(client.base_url))
            expect(page.locator(".details")).to_contain_text("the names in your table are sent to it")
            upload(page, client, "may.csv", rows)
            inspect(page, 2, 0)
            page.get_by_label("in later files").check()
            page.get_by_label("Search the reference").fill(f"{ID}London")
            page.keyboard.press("Enter")
            expect(cell(page, 2, 0)).to_contain_text("London✓")
            page.get_by_role("button", name="Add columns").click()
            page.get_by_role("checkbox", name="population").check()
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("button", name="Add columns")).to_contain_text("1")
        with serving(*served) as client:
            upload(page, client, "june.csv", rows.replace("Ulm,Germany", "Pisa,Italy"))
            header, *_, last = download(page, "CSV").decode().splitlines()
    assert header.startswith("City,City IRI,City label,City confidence,City population")
    assert last.startswith(f"Big Smoke,{ID}London,London,1,")
    with serving(None, tmp_path / "uploads") as client:  # only a command can name a remote graph
        assert (
            Reviewing.of_run(client, "may.csv", "may")
            .post("/undo")
            .json()["detail"]
            .startswith("may.csv: its ref")
        )


def test_links_lead_to_the_entities_own_addresses(page, sample_index, tmp_path):
    with serving(sample_index, tmp_path) as client:
        for service in ("/reconcile", "/reconcile/short"):
            manifest = client.get(service).json()
            found = client.post(service, data={"queries": json.dumps({"q": {"query": "Tbilisi"}})}).json()
            id = found["q"]["result"][0]["id"]
            assert manifest["view"]["url"].replace("{{id}}", id) == f"{ID}Tbilisi"
            page.goto(manifest["preview"]["url"].replace("{{id}}", id))
            expect(page.get_by_role("link")).to_have_attribute("href", f"{ID}Tbilisi")
        upload(page, client, "far.csv", "City\nTbilisi\nUlm\n")
        inspect(page, 0, 0)
        link = page.locator(".candidates .chosen").get_by_role("link")
        assert [link.get_attribute(name) for name in ("href", "rel")] == [f"{ID}Tbilisi", "noreferrer"]
