"""Each kind of evidence and each way of writing a name, on made-up graphs."""

from itertools import product

import numpy as np
import pytest

from annotator.tables.table import Targets
from tests.engine.world import graph_of, links, things

TOWNS = things("Town", "ash|Ashvale", "bir|Birkwell", "cor|Cornmere", "dun|Dunholt", "elm|Elmstow")
MILLS = things(
    "Mill",
    'old1|Old Mill|:town :ash|:built "1790"^^xsd:gYear|:code "00412"|:height 14.2',
    'old2|Old Mill|:town :bir|:built "1822-05-09"^^xsd:date|:code "412"|:height 31.5',
    'old3|Old Mill|:town :cor|:built "1822-11-30"^^xsd:date|:code "07730"|:height 22.9',
    'tide|Tide Mill|:town :dun|:built "1701"^^xsd:gYear|:code "05001"|:height 9.4',
    'fen|Fenwick Mill|:town :ash|:built "1866"^^xsd:gYear|:code "06118"|:height 17.7',
    'ros|Rosslyn Mill|:town :cor|:built "1904"^^xsd:gYear|:code "09254"|:height 26.1',
)
PEOPLE = things(
    "Person",
    "a|Åse Brønnvik",
    "b|Corvin Talbrook",
    "c|Talbrook Corvin",
    "d|Mirela O'Dunnage",
    "e|Wystan H. Pellgrove",
    "f|Ottilie Vandermoor|skos:altLabel 'Tilly Moor'",
    "g|Josserand Quill",
)


@pytest.fixture(scope="module")
def graph():
    return graph_of(TOWNS + MILLS + PEOPLE + things("Boat", "boat|Josserand Quill", "boat2|Hadley Prowse"))


@pytest.mark.parametrize(
    ("header", "known", "first", "second", "neither"),
    [
        ("town", ["Dunholt", "Ashvale", "Cornmere"], "Ashvale", "Birkwell", "Elmstow"),
        ("built", ["1701", "1866", "1904"], "3 June 1790", "May 1822", "1955"),
        ("code", ["05001", "06118", "09254"], "00412", "412", "08888"),
        ("height", ["9.4", "17.7", "26.1"], "14", "31.5", "88.0"),
        ("code", ["05001", "06118", "09254"], "https://example.org/mill/00412/", "412", "08888"),
    ],
)
def test_the_row_picks_one_namesake_or_rules_out_all(graph, header, known, first, second, neither):
    names = ["Tide Mill", "Fenwick Mill", "Rosslyn Mill", "Old Mill", "Old Mill", "Old Mill"]
    rows = "\n".join(map(",".join, zip(names, [*known, first, second, neither], strict=True)))
    assert links(graph, f"mill,{header}\n{rows}") == ["tide", "fen", "ros", "old1", "old2", None]


def test_a_bracket_is_evidence(graph):
    text = "mill\nOld Mill (Cornmere)\nOld Mill (Ashvale)\nTide Mill (Dunholt)\nFenwick Mill (Ashvale)"
    assert links(graph, text) == ["old3", "old1", "tide", "fen"]


def test_a_blank_name_is_linked_only_by_what_singles_one_out(graph):
    text = "mill,code,town\nTide Mill,05001,Dunholt\nRosslyn Mill,09254,Cornmere\n,07730,\n,,Ashvale"
    assert links(graph, text) == ["tide", "ros", "old3", None]


def test_an_unknown_fact_beats_a_contradicting_one():
    rival = things("Mill", 'tide2|Tide Mill|:built "1750"^^xsd:gYear|:code "03300"|:height 11.8')
    text = "mill,town\nTide Mill,Elmstow\nFenwick Mill,Ashvale\nRosslyn Mill,Cornmere\nOld Mill,Birkwell"
    assert links(graph_of(TOWNS + MILLS + rival), text)[0] == "tide2"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Ase Bronnvik", "a"),
        ("Ã…se BrÃ¸nnvik", "a"),
        ("Åse Br?nnvik", "a"),
        ("MIRELA O’DUNNAGE", "d"),
        ("Mirela O&apos;Dunnage[3]", "d"),
        ("Mirella ODunage", "d"),
        ("M. O'Dunnage", "d"),
        ("Wystan Pellgrove", "e"),
        ("Tilly Moor", "f"),
        ("Josserand Quill", "g"),
        ("Hadley Prowse", None),
        ("Gudrun Vandermoor", None),
    ],
)
def test_ways_of_writing_a_person(graph, written, expected):
    text = f"person\n{written}\nCorvin Talbrook\nTalbrook Corvin\nWystan H. Pellgrove"
    assert links(graph, text)[:3] == [expected, "b", "c"]


def test_surname_first(graph):
    text = 'author\n"Talbrook, Corvin"\n"Corvin, Talbrook"\n"Vandermoor, Ottilie"\n"Quill, Josserand"'
    assert links(graph, text) == ["b", "c", "f", "g"]


def test_a_column_shares_a_qualifier():
    halls = ["Arden", "Bexley", "Crane", "Dorset", "Eyre"]
    entries = [f"a{name}|{name} Hall, Ashvale" for name in halls] + [
        f"b{name}|{name} Hall, Birkwell" for name in halls[:2]
    ]
    text = "hall\n" + "\n".join(f"{name} Hall" for name in halls)
    assert links(graph_of(TOWNS + things("Hall", *entries)), text) == [f"a{name}" for name in halls]


def test_a_general_name_for_a_particular_thing():
    names = ["Ashvale", "Morrow", "Skelder", "Tarnick", "Wendle"]
    graph = graph_of(TOWNS + things("River", *(f"{name}|{name} River" for name in names)))
    assert links(graph, "river\n" + "\n".join(names)) == names


def test_a_number_is_not_a_misspelling_of_another():
    years = graph_of(things("Year", "y1|2011", "y2|2012", "y3|2014"))
    assert links(years, "year\n2011\n2012\n2013", link=(0,)) == ["y1", "y2", None]


def test_places_within_places():
    regions = things("Region", "n|Norland", "s|Sudland") + things(
        "County", "nc|Harl County|skos:broader :n", "sc|Ives County|skos:broader :s"
    )
    towns = things(
        "Town",
        *("k1|Kelby|skos:broader :nc", "k2|Kelby|skos:broader :sc"),
        *("l|Lumley|skos:broader :nc", "m|Marden|skos:broader :sc", "o|Orwick|skos:broader :sc"),
    )
    text = "town,region\nKelby,Sudland\nLumley,Norland\nMarden,Sudland\nOrwick,Sudland"
    assert links(graph_of(regions + towns), text) == ["k2", "l", "m", "o"]


def test_a_name_with_thousands_of_bearers_and_a_hub():
    names = ["".join(letters).title() for letters in product("bdgkmprst", "aiou", "lnv", "aeo", "bdgkmprst")]
    towns = things("Town", *(f"t{n}|{name}by|:country :land" for n, name in enumerate(names)))
    streets = things("Street", *(f"s{n}|High Street|:town :t{n}|:country :land" for n in range(len(names))))
    graph = graph_of(towns + streets + things("Country", "land|Norland"))
    chosen = range(950, 999, 7)  # none is among the bearers that the name alone gives
    text = "street,town,country\n" + "\n".join(f"High Street,{names[n]}by,Norland" for n in chosen)
    assert links(graph, text) == [f"s{n}" for n in chosen]


def test_a_target_is_a_name_whatever_it_looks_like():
    titles = ["1917", "9-1-1", "2012", "Unknown", "10/10", "3.14"]
    films = graph_of(things("Film", *(f"f{number}|{title}" for number, title in enumerate(titles))))
    targets = Targets(np.array([[row + 1, 0] for row in range(len(titles))]))
    found = links(films, "\n".join(["title", *titles]), targets=targets)
    assert found == [f"f{number}" for number in range(len(titles))]
