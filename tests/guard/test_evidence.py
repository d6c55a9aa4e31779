"""Choices that rest on one kind of evidence alone. Each is tried both ways round, so no tie can pass."""

import pytest

from tests.engine.world import annotated, graph_of, local, things

TOWNS = ["Ashby", "Brill", "Corfe", "Dent", "Epping", "Frome", "Goole", "Hythe"]
both_ways = pytest.mark.parametrize(("right", "wrong"), [("one", "two"), ("two", "one")])


def lead_in_last_row(turtle, table, right, wrong):
    found = annotated(graph_of(turtle), table, rivals=5, link=(0,))
    rivals = found.rivals.filter(column=0, row=found.table.rows[-1])
    confidence = dict(zip(local(rivals["entity"]), rivals["confidence"], strict=True))
    return confidence[right] - confidence.get(wrong, 0)


@both_ways
def test_a_value_in_another_unit_tells_namesakes_apart(right, wrong):
    metres = {town: 310 + 97 * number for number, town in enumerate(TOWNS)}
    entries = [f"{town}|{town}|:elevation {height}" for town, height in metres.items()]
    turtle = things("Town", *entries, f"{right}|Marlow|:elevation 1524", f"{wrong}|Marlow|:elevation 4900")
    rows = [f"{town},{height / 0.3048:.0f} ft" for town, height in metres.items()]
    assert lead_in_last_row(turtle, "\n".join(["town,height", *rows, "Marlow,5000 ft"]), right, wrong) > 0.5


@both_ways
def test_the_famous_namesake_is_preferred(right, wrong):
    entries = [f"{town}|{town}" for town in TOWNS]
    natives = [f"person{n}|Person {n}|:birthPlace :{right}" for n in range(600)]
    natives += [f"local|Local|:birthPlace :{wrong}"]
    natives += [f"other{n}|Other {n}|:birthPlace :{TOWNS[n % len(TOWNS)]}" for n in range(2400)]
    turtle = things("Town", *entries, "one|Marlow", "two|Marlow") + things("Person", *natives)
    assert lead_in_last_row(turtle, "\n".join(["town", *TOWNS, "Marlow"]), right, wrong) > 0.3


@both_ways
def test_rows_that_are_otherwise_the_same_tell_namesakes_apart(right, wrong):
    entries = [f"{town}|{town}" for town in TOWNS]
    turtle = things(
        "Town", *entries, f'{right}|Marlow|skos:altLabel "Quixby"', f'{wrong}|Marlow|skos:altLabel "Zennor"'
    )
    rows = [f"{town},{number}17.5" for number, town in enumerate(TOWNS)]
    rows += [*["Zennor,99.5"] * 8, *["Quixby,4242.5"] * 8, "Marlow,4242.5"]
    assert lead_in_last_row(turtle, "\n".join(["town,reading", *rows]), right, wrong) > 0.2


def test_a_column_lists_its_class_and_the_ancestors_but_no_stray_class():
    turtle = ":Town rdfs:subClassOf :Settlement . :Settlement rdfs:subClassOf :Place ."
    turtle += ":Port rdfs:subClassOf :Town ."
    turtle += things("Town", *(f"{town}|{town}" for town in TOWNS)) + things("Port", "marlow|Marlow")
    found = annotated(graph_of(turtle), "\n".join(["name", *TOWNS, "Marlow"]))
    assert local(found.columns["types"][0]) == ["Town", "Settlement", "Place"]
