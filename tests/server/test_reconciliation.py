import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from tests.server.running import ROOT

ID, O = "http://example.org/id/", "http://example.org/ontology/"  # noqa: E741
SCHEMAS = ROOT.parent / "shared/services/reconciliation/schemas"


def reconcile(client, *queries):
    batch = {f"q{number}": query for number, query in enumerate(queries)}
    reply = client.post("/reconcile", data={"queries": json.dumps(batch)}).raise_for_status().json()
    assert list(reply) == list(batch)
    return [answer["result"] for answer in reply.values()]


def matched(candidates):
    return [each["id"].removeprefix(ID) for each in candidates if each["match"]]


def test_replies_follow_the_schemas(client):
    if not SCHEMAS.is_dir():
        pytest.skip("the specification's schemas are absent")
    schemas = {path.stem: json.loads(path.read_text()) for path in SCHEMAS.glob("*.json")}
    registry = Registry().with_resources(
        ((schema.get("$id") or schema["id"]).rstrip("#"), DRAFT7.create_resource(schema))
        for schema in schemas.values()
    )
    queries = {"a": {"query": "Paris"}, "b": {"query": "zzzz"}, "c": {"query": "Dune", "type": f"{O}Film"}}
    extension = {
        "ids": [f"{ID}Paris", f"{ID}Marie_Curie", f"{ID}Gold", "absent"],
        "properties": [{"id": name} for name in ("country", "population", "birthDate", "symbol", "absent")],
    }
    replies = {
        "manifest": client.get("/reconcile"),
        "reconciliation-result-batch": client.get("/reconcile", params={"queries": json.dumps(queries)}),
        "data-extension-response": client.post("/reconcile", data={"extend": json.dumps(extension)}),
        "data-extension-property-proposal": client.get("/reconcile/properties", params={"type": f"{O}City"}),
        "suggest-entities-response": client.get("/reconcile/suggest/entity?prefix=par"),
        "suggest-types-response": client.get("/reconcile/suggest/type?prefix=ci"),
        "suggest-properties-response": client.get("/reconcile/suggest/property?prefix=birth"),
    }
    for name, reply in replies.items():
        assert "http://example.org/" in reply.text
        Draft7Validator(schemas[name], registry=registry).validate(reply.raise_for_status().json())
    for example in (SCHEMAS.parent / "examples/reconciliation-query-batch/valid").iterdir():
        reply = client.post("/reconcile", data={"queries": example.read_text()}).raise_for_status().json()
        assert reply.keys() == json.loads(example.read_text()).keys()


def test_only_a_clear_winner_matches(client):
    unique, twins, unknown, by_iri = reconcile(
        client,
        {"query": "Edinburgh"},
        {"query": "Marigold"},
        {"query": "Xanadu"},
        {"query": f"{ID}Paris_Texas"},
    )
    assert matched(unique) == ["Edinburgh"]
    assert ([each["name"] for each in twins[:2]], matched(twins), matched(unknown)) == (
        ["Marigold"] * 2,
        [],
        [],
    )
    assert matched(by_iri) == ["Paris_Texas"]


@pytest.mark.parametrize(
    "context",
    [
        {"pid": f"{O}country", "v": "USA"},
        {"pid": "country", "v": {"id": f"{ID}United_States", "name": "the States"}},
        {"pid": f"{O}population", "v": 24500},
    ],
)
def test_context_picks_among_namesakes(client, context):
    (found,) = reconcile(client, {"query": "Paris", "type": f"{O}City", "properties": [context]})
    assert matched(found) == ["Paris_Texas"]


def test_an_unknown_property_is_still_context(client):
    (found,) = reconcile(client, {"query": "Paris", "properties": [{"pid": "absent", "v": ["Texas", True]}]})
    assert found[0]["id"] == f"{ID}Paris_Texas"


def test_an_entity_without_a_class_is_no_clear_winner_for_one(client):
    asked = [{}, {"type": f"{O}Ship"}, {"type": f"{O}Ship", "type_strict": "any"}]
    found = reconcile(client, *({"query": "Wanderlust", **query} for query in asked))
    assert [[each["match"] for each in candidates] for candidates in found] == [[True], [False], []]


def test_types_pick_among_namesakes(client):
    ship, either, both, unknown, broader = reconcile(
        client,
        {"query": "Marigold", "type": f"{O}Ship", "type_strict": "should"},
        {"query": "Marigold", "type": [f"{O}Ship", f"{O}Horse"]},
        {"query": "Marigold", "type": [f"{O}Ship", f"{O}Horse"], "type_strict": "all"},
        {"query": "Marigold", "type": "no such class"},
        {"query": "Darwin", "type": f"{O}Place"},
    )
    assert (len(ship), matched(ship)) == (1, ["Marigold_Ship"])
    assert (len(either), matched(either), both, unknown) == (2, [], [], [])
    assert matched(broader) == ["Darwin"]


def test_a_batch_is_not_a_table(client):
    queries = [{"query": name, "limit": 3} for name in ("Mercury", "Gold", "Iron", "Georgia", "Texas")]
    assert reconcile(client, *queries) == [reconcile(client, query)[0] for query in queries]


def test_extension_gives_typed_values(client):
    ids = [f"{ID}Paris", f"{ID}Marie_Curie", "absent"]
    names = [f"{O}country", f"{O}population", f"{O}birthDate", "absent"]
    request = json.dumps({"ids": ids, "properties": [{"id": name} for name in names]})
    reply = client.post("/reconcile", data={"extend": request}).json()
    assert reply["meta"][0] == {
        "id": names[0],
        "name": "country",
        "type": {"id": f"{O}Country", "name": "country"},
    }
    assert [list(reply["rows"][iri].values()) for iri in ids] == [
        [[{"id": f"{ID}France", "name": "France"}], [{"int": 2100000}], [], []],
        [[], [], [{"date": "1867-11-07T00:00:00+00:00"}], []],
        [[], [], [], []],
    ]


def test_suggestions_and_proposals(client):
    def names(kind, **parameters):
        return [
            each["name"]
            for each in client.get(f"/reconcile/suggest/{kind}", params=parameters).json()["result"]
        ]

    assert (
        names("entity", prefix="edinb", spell="always")
        == names("entity", prefix=f"{ID}Edinburgh")
        == ["Edinburgh"]
    )
    assert names("entity", prefix="b", cursor=2)[:2] == names("entity", prefix="b")[2:4] != []
    assert names("type", prefix="Film") == ["film", "film director"]
    assert names("property", prefix=f"{O}birthDate") == ["birth date"]
    assert client.get("/reconcile").json()["defaultTypes"][0]["name"] == "city"
    proposed = client.get("/reconcile/properties", params={"type": f"{O}Film"}).json()["properties"]
    assert {each["name"] for each in proposed} == {"director", "year of release"}


def test_preview_takes_ids_in_either_encoding_and_escapes_text(client):
    for spelling in (f"{ID}AT&T+Co", quote(f"{ID}AT&T+Co", safe="")):
        assert "<h1>AT&amp;T</h1>" in client.get(f"/reconcile/entity?id={spelling}").text
    page = client.get("/reconcile/entity?id=javascript:alert(1)").text
    assert "Quillfeather" in page
    assert not any(markup in page for markup in ("<img", "<script>alert", 'href="javascript'))
    assert client.get("/reconcile/flyout?id=<b>").json() == {"id": "<b>", "html": "<p>&lt;b&gt;</p>"}
    assert "headquarters: Austin" in client.get("/reconcile/flyout", params={"id": f"{ID}AT&T+Co"}).text
    absent = client.get("/reconcile/entity?id=<b>")
    assert (absent.status_code, "<b>" in absent.text) == (404, False)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"queries": "{"},
        {"queries": "[]"},
        {"queries": '{"a": {"limit": -1}}'},
        {"extend": "{}"},
        {"queries": json.dumps({number: {} for number in range(501)})},
    ],
)
def test_bad_requests_get_one_line(client, form):
    reply = client.post("/reconcile", data=form)
    assert reply.status_code == 400
    assert isinstance(reply.json()["detail"], str)


_TEXTS = st.text(max_size=12) | st.sampled_from(
    ["", "Paris", "1984", f"{ID}Paris", f"{O}City", f"{O}country"]
)
_VALUES = _TEXTS | st.integers() | st.booleans() | st.fixed_dictionaries({"id": _TEXTS})
_CONTEXT = st.lists(
    st.fixed_dictionaries({"pid": _TEXTS, "v": _VALUES | st.lists(_VALUES, max_size=2)}), max_size=2
)


@settings(max_examples=25)
@given(
    st.lists(
        st.fixed_dictionaries({}, optional={"query": _TEXTS, "type": _TEXTS, "properties": _CONTEXT}),
        max_size=4,
    ),
    _TEXTS,
)
def test_any_valid_query_is_answered(client, queries, prefix):
    for candidates in reconcile(client, *queries):
        scores = [each["score"] for each in candidates]
        assert scores == sorted(scores, reverse=True)
        assert not matched(candidates[1:])
    for kind in ("entity", "type", "property"):
        client.get(f"/reconcile/suggest/{kind}", params={"prefix": prefix}).raise_for_status()


def test_no_link_is_made_of_an_id_in_a_graph_with_scripts_for_iris(client):
    assert client.get("/reconcile").json()["view"]["url"].startswith(str(client.base_url))


@pytest.mark.parametrize(
    "overlong", [{"query": "x" * 20_000}, {"properties": [{"pid": "p", "v": "x" * 20_000}]}]
)
def test_an_overlong_value_fails_only_its_own_query(client, overlong):
    queries = json.dumps({"long": {"query": "Pisa", **overlong}, "short": {"query": "Ulm"}})
    found = client.post("/reconcile", data={"queries": queries}).raise_for_status().json()
    assert (found["long"]["result"], found["short"]["result"][0]["name"]) == ([], "Ulm")
