"""Linking to a user's own reference: codes, contradictions, coordinates and names in two columns."""

from itertools import product
from random import Random

import pytest

from scripts.fitting.invented_names import word
from tests.engine.world import EX, annotated, graph_of, links, things

NAMES = sorted({word(random) for random in [Random(5)] for _ in range(420)})
STATES = {"KA": "Karsland", "MO": "Morravia", "TE": "Tessony", "VI": "Vinmark", "OS": "Ostrey"}


def state_of(number):
    return list(STATES)[number % len(STATES)]


@pytest.fixture(scope="module")
def towns():
    """The first 200 names are towns, each with a state, a code, a founding date and coordinates."""
    return graph_of(
        things(
            "Town",
            *(
                f't{n}|{name}|:state "{state_of(n)}"|skos:notation "TW-{n:04}"'
                f'|:founded "{1700 + n}-03-09"^^xsd:date'
                f"|:latitude {40 + n / 10}|:longitude {n % 17 * 2.5}"
                for n, name in enumerate(NAMES[:200])
            ),
            f'twin|{NAMES[0]}|:state "MO"|skos:notation "TW-9000"|:latitude 41.1|:longitude 0.0',
        )
    )


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize("spelling", ["TW-{:04}", "tw-{:04}", EX + "t{}"])
def test_a_column_of_identifiers_is_joined(towns, spelling):
    cells = [[spelling.format(n)] for n in (3, 150, 777, 21)]
    assert links(towns, table("ref", cells)) == ["t3", "t150", None, "t21"]


def test_a_code_that_looks_missing_links_and_one_that_is_absent_is_not_guessed():
    graph = graph_of(
        things(
            "Land",
            'a|Narland|skos:notation "NA"',
            'b|Norvia|skos:notation "NO"',
            'c|Fenmark|skos:notation "FE"',
            "d|Tarn Xel",
        )
    )
    assert links(graph, "land,n\nFE,1\nNA,2\nNO,3\nTX,4") == ["c", "a", "b", None]


def test_counts_are_not_taken_for_ids():
    graph = graph_of(
        things("Site", *(f's{n}|{name}|skos:notation "{n}"' for n, name in enumerate(NAMES[:90])))
    )
    found = annotated(graph, table("site,visits", [(NAMES[n], 80 - 7 * n) for n in range(8)]))
    assert found.columns["kind"].to_list() == ["entity", "number"]


def test_a_code_beside_a_name_settles_the_name(towns):
    rows = [(NAMES[n], f"TW-{n:04}") for n in range(1, 9)] + [
        ("The Old Harbour", "TW-0040"),
        (NAMES[0], "TW-9000"),
    ]
    assert links(towns, table("town,code", rows))[-2:] == ["t40", "twin"]


def test_another_state_rules_a_namesake_out(towns):
    rows = [(NAMES[n], state_of(n + (n > 8))) for n in range(1, 14)]
    assert links(towns, table("town,state", rows)) == [f"t{n}" for n in range(1, 9)] + [None] * 5


def test_a_state_that_the_table_spells_in_its_own_way_picks_a_namesake(towns):
    rows = [(NAMES[n], STATES[state_of(n)]) for n in range(1, 60)] + [
        (NAMES[0], "Morravia"),
        (NAMES[0], "Karsland"),
    ]
    assert links(towns, table("town,province", rows))[-2:] == ["twin", "t0"]


def test_a_required_column_must_agree(towns):
    text = table(
        "town,year",
        [(NAMES[n], 1700 + n + 100 * (n > 3)) for n in range(1, 7)] + [(NAMES[9], 1709)],
    )
    assert links(towns, text, required=(1,)) == ["t1", "t2", "t3", None, None, None, "t9"]
    sizes = table("town,size", [(NAMES[n], "large") for n in range(1, 4)])
    assert links(towns, sizes) == ["t1", "t2", "t3"]
    assert not any(links(towns, sizes, required=(1,)))


def test_coordinates_are_distances(towns):
    rows = [(NAMES[n], 40.003 + n / 10, n % 17 * 2.5) for n in range(1, 6)]
    rows += [(NAMES[0], 41.104, 0.002), (NAMES[0], 40.004, 0.002), (NAMES[7], 31.7, 17.5)]
    assert links(towns, table("town,lat,lon", rows))[-3:] == ["twin", "t0", None]


def test_a_shared_date_and_state_never_link_an_unlike_name(towns):
    rows = [(NAMES[n] if n < 6 else "Upper Wyck", f"{1700 + n}-03-09", state_of(n)) for n in range(1, 7)]
    assert links(towns, table("town,founded,state", rows)) == ["t1", "t2", "t3", "t4", "t5", None]


def test_a_few_codes_are_not_joined_on_whichever_of_many_properties_holds_them():
    others = "|".join(f':note{n} "x"' for n in range(70))
    codes = ["".join(code) for code in Random(1).sample(list(product("BDKLMRTZ", repeat=3)), 210)]
    tongues = [f'l{n}|{name}|:iso "{codes[n]}"' for n, name in enumerate(NAMES[::2])]
    graph = graph_of(things("Language", f"more|More|{others}", *tongues))
    assert not any(links(graph, table("land", [[code] for code in codes[:3]])))
    assert all(links(graph, table("land", [[code] for code in codes[:10]])))


def test_an_ancestor_several_steps_up_picks_a_namesake():
    ranks = [f"k{k}|{name}" for k, name in enumerate(["Florata", "Faunata"])]
    for n in range(12):
        ranks += [f"o{n}|{NAMES[n]}|skos:broader :k{n % 2}", f"f{n}|{NAMES[20 + n]}|skos:broader :o{n}"]
        ranks += [f"g{n}|{NAMES[40 + min(n, 10)]}|skos:broader :f{n}"]
    rows = [(NAMES[40 + min(n, 10)], ["Florata", "Faunata"][n % 2]) for n in range(12)]
    assert links(graph_of(things("Taxon", *ranks)), table("genus,kingdom", rows))[-2:] == ["g10", "g11"]


def test_a_column_is_found_when_the_reference_holds_a_twentieth_of_it(towns):
    rows = [(name, "x") for name in NAMES[200:390] + NAMES[50:60]]
    found = links(towns, table("town,note", rows))
    assert found[-10:] == [f"t{n}" for n in range(50, 60)]
    assert sum(map(bool, found)) <= 12


@pytest.mark.parametrize("surname_first", [False, True])
def test_a_name_in_two_columns_links_in_either_order(surname_first):
    people = [(NAMES[n % 15], NAMES[100 + n // 3]) for n in range(240)]
    graph = graph_of(
        things("Person", *(f"p{n}|{given} {family}" for n, (given, family) in enumerate(people)))
    )
    rows = [pair[::-1] if surname_first else pair for pair in people]
    assert links(graph, table("a,b", rows), column=int(not surname_first)) == [f"p{n}" for n in range(240)]


def test_states_beside_towns_are_not_linked_to_towns(towns):
    near = [name[:2].upper() for name in NAMES[:200:20]]  # each begins some town's name
    rows = [(NAMES[n], state_of(n)) for n in range(1, 6)] + list(zip(NAMES[300:], near, strict=False))
    assert annotated(towns, table("town,province", rows)).cells["column"].unique().to_list() == [0]
    assert not any(links(towns, table("code", [[code] for code in near])))


def test_a_column_headed_like_an_attribute_holds_values(towns):
    rows = [(NAMES[n], NAMES[50]) for n in range(1, 6)]
    assert set(annotated(towns, table("town,state", rows)).cells["column"]) == {0}
    assert set(annotated(towns, table("town,twinned", rows)).cells["column"]) == {0, 1}
