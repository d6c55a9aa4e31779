import json

from pyoxigraph import parse, serialize

from tests.remote import stand_ins
from tests.server.running import Reviewing, serving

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
