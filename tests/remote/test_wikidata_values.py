"""Wikidata's values keep their unit, precision and calendar, and its names their regional variants."""

import csv
import json

import pytest

import annotator
from annotator.graph.wikibase import ENTITY, entity_triples


def claim(kind, **value):
    return [
        {"rank": "normal", "mainsnak": {"snaktype": "value", "datavalue": {"type": kind, "value": value}}}
    ]


def quantity(amount, unit):
    return claim("quantity", amount=amount, unit=ENTITY + unit)


def time(day, precision, calendar="Q1985727"):
    return claim("time", time=f"{day}T00:00:00Z", precision=precision, calendarmodel=ENTITY + calendar)


def item(number, name, language="en", **claims):
    labels = {language: {"language": language, "value": name}}
    return {"type": "item", "id": f"Q{number}", "labels": labels, "claims": claims}


def dump(folder, *items):
    (folder / "dump.json").write_text("[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n")
    return folder / "dump.json"


@pytest.mark.parametrize(
    ("stated", "texts"),
    [
        (time("+2000-00-00", 7), ["20th century"]),
        (time("+2001-00-00", 7), ["21st century"]),
        (time("-1150-00-00", 7), ["12th century BC"]),
        (time("+1994-00-00", 8), ["1990s"]),
        (time("+1500-00-00", 6), ["2nd millennium"]),
        (time("+1582-10-05", 11, "Q1985786"), ["1582-10-05 (Julian)", "1582-10-15 (Gregorian)"]),
        (time("+1700-02-29", 11, "Q1985786"), ["1700-02-29 (Julian)", "1700-03-11 (Gregorian)"]),
        (time("+1917-10-25", 11, "Q1985786"), ["1917-10-25 (Julian)", "1917-11-07 (Gregorian)"]),
        (quantity("+168", "Q174728"), ["168 cm"]),
        (claim("quantity", amount="+7", unit="1"), ["+7"]),
    ],
)
def test_a_value_says_no_more_and_no_less_than_wikidata(stated, texts):
    assert [row[2] for row in entity_triples({"id": "Q1", "claims": {"P1": stated}})] == texts


@pytest.mark.parametrize("language", ["pt-br", "pt"])
def test_a_regional_variant_has_its_own_names_and_its_languages(tmp_path, language):
    path = dump(tmp_path, item(1, "Iara Quintela", language), item(2, "Iara Quintela", "de"))
    index = annotator.open_graph(path, cache=tmp_path, language="pt-br").whole
    assert index.entities.iri.take(index.names.postings.entity[:1]).to_list() == [ENTITY + "Q1"]


@pytest.mark.parametrize("heights", [("412", "96"), ("412 m", "9600 cm"), ("41200", "96")])
def test_quantities_agree_across_units_and_are_added_with_them(tmp_path, heights):
    masts = [
        item(1, "Orrin Mast", P2048=quantity("+150", "Q11573")),
        item(2, "Orrin Mast", P2048=quantity("+41200", "Q174728"), P2130=quantity("+5", "Q4916")),
        item(3, "Tallis Mast", P2048=quantity("+96", "Q11573")),
        item(4916, "euro"),
    ]
    graph = annotator.open_graph(dump(tmp_path, *masts), cache=tmp_path)
    (tmp_path / "t.csv").write_text("mast,height\nOrrin Mast,{}\nTallis Mast,{}\n".format(*heights))
    annotator.annotate(tmp_path / "t.csv", graph, min_confidence=0).write(
        tmp_path / "o.csv", ["P2048", "P2130"]
    )
    _, first, second = csv.reader((tmp_path / "o.csv").read_text("utf-8-sig").splitlines())
    assert {ENTITY + "Q2", "41200 cm", "5 euro"} <= set(first) and "96 m" in second
