import polars as pl
import pytest

import annotator
from tests.judge.stand_in import knowing

_PREFIXES = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
"""
TERMS = ["net weight", "gross weight", "order date", "delivery date", "unit price", "list price", "consignee"]
TERMS += ["tariff", "carrier", "incoterm", "batch"]
MEANINGS = {"Weight with box": "gross weight", "Date of arrival": "delivery date", "Goes to": "consignee"}
PARCELS = pl.DataFrame(
    {
        "Parcel": ["Oak chest", "Tin kettle", "Wool rug"],
        "Weight with box": [14.5, 1.2, 6.5],
        "Date of arrival": ["2024-03-01", "2024-03-04", "2024-04-11"],
        "Goes to": ["Aldermoor", "Brackwater", "Corvane"],
    }
)


def vocabulary(folder, kind):
    terms = "".join(f':{name.replace(" ", "_")} a {kind} ; rdfs:label "{name}" .\n' for name in TERMS)
    (folder / "terms.ttl").write_text(f'{_PREFIXES}:Parcel a rdfs:Class ; rdfs:label "parcel" .\n{terms}')
    return folder / "terms.ttl"


def answers(result):
    labels = [
        *result.annotation.columns["column", "label"].rows(),
        *result.annotation.relations["object", "label"].rows(),
    ]
    return {PARCELS.columns[column]: label for column, label in labels if column and label}


@pytest.mark.parametrize(("kind", "about"), [("rdfs:Class", "class"), ("rdf:Property", "property")])
def test_the_model_picks_or_names_a_columns_term(model, tmp_path, kind, about):
    model.answer, graph = knowing(MEANINGS), vocabulary(tmp_path, kind)
    assert answers(annotator.annotate(PARCELS, graph)) != MEANINGS
    result = annotator.annotate(PARCELS, graph, **model.keywords)
    assert answers(result) == MEANINGS
    assert any('"consignee"' in request["messages"][0]["content"] for request in model.requests)
    assert about in set(result.judged["about"])
    assert any(line.get("values") == ["14.5", "1.2", "6.5"] for line in model.lines())


def test_a_class_that_the_user_gave_is_not_asked_about(model, tmp_path):
    model.answer, graph = knowing(MEANINGS), vocabulary(tmp_path, "rdfs:Class")
    result = annotator.annotate(PARCELS, graph, types={"Weight with box": "net weight"}, **model.keywords)
    assert answers(result) == MEANINGS | {"Weight with box": "net weight"}
    assert "Weight with box" not in {line.get("header") for line in model.lines()}
