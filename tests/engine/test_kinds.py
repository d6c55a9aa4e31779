"""Values are compared as what they are: people, firms, addresses, quantities, taxa and codes."""

import pytest

from tests.engine.world import annotated, graph_of, links, list_of, things

PEOPLE = [
    "Margaret Oakeshott",
    "Toby Wrexford",
    "Harold Quennell Jr.",
    "Harold Quennell Sr.",
    "Susan Idris Vale",
]
PEOPLE += ["Richard Penhallow", "Alice Thornbury", "Peter Garrowby"]
FIRMS = ["Veltrano Mobili S.r.l.", "Kovarna Dvorsky s.r.o.", "ООО Северный Причал", "Brindlewood Timber Ltd"]
SCHOOLS = ["Royal Dunmere College of Surveying", "Harwick Institute of Marine Optics", "Lowfield Academy"]
SHOPS = ["Bellwether Hardware", "Tamarack Laundry", "Osprey Courier Service", "Cinder Lane Bakery"]
JOURNALS = ["Annals of Coastal Botany", "Journal of Glacial Mechanics", "Review of Tidal Economics"]
STREETS = [
    "14 North Alder Street",
    "14 South Alder Street",
    "220 Third Avenue",
    "87 Kiln Road",
    "9 Mill Lane",
]
DOSES = ["Velatrine 1 g tablet", "Velatrine 10 mg tablet", "Corbamol 2.5 ml ampoule", "KRT9+ stem cell"]
TAXA = ["Lathraea fulva", "Lathraea", "Orontia minor", "Cerastis alpina", "Vesparia montana"]
SCIENCE = ["alpha-cedranol", "beta-cedranol", "gamma-lorvene", "MARCH3", "MARCH4"]
JAPANESE = ["株式会社サクラ運送", "高峰精密株式会社", "有限会社やまびこ堂"]


@pytest.mark.parametrize(
    ("names", "cell", "meant", "sentence"),
    [
        (PEOPLE, "Peggy Oakeshott", 0, "nickname"),
        (PEOPLE, "Tony Wrexford", None, "another given name"),
        (PEOPLE, "Harold Quennell Junior", 2, "order, titles"),
        (PEOPLE, "Harold Quennell III", None, "another generation"),
        (PEOPLE, "Vale SI", 4, "initials"),
        (PEOPLE, "S. K. Vale", None, "another given name"),
        (PEOPLE, "Dr Alice Thornbury PhD", 6, "order, titles"),
        (FIRMS, "Kovarna Dvorsky", 1, "legal form"),
        (FIRMS, "Северный Причал", 2, "legal form"),
        (FIRMS, "POS 7731 BRINDLEWOOD TIMBER 0042", 3, "holds the whole name"),
        ([*FIRMS, "Quenby Air Freight Ltd"], "QAF", 4, "initials"),
        (SCHOOLS, "RDCS", 0, "initials"),
        (SHOPS, "POS 7731 TAMARACK LAUNDRY 0042", 1, "holds the whole name"),
        (JOURNALS, "J. Glac. Mech.", 1, "abbreviates"),
        (STREETS, "14 N Alder St", 0, "is the address"),
        (STREETS, "220 3rd Ave.", 2, "is the address"),
        (STREETS, "89 Kiln Road", None, "another house"),
        (DOSES, "Velatrine 1000 mg tablet", 0, "same amounts"),
        (DOSES, "Velatrine 1.0 mg tablet", None, "different amounts"),
        (DOSES, "Corbamol 25 ml ampoule", None, "different amounts"),
        (DOSES, "KRT9- stem cell", None, "opposite signs"),
        (TAXA, "Lathraea sp.", 1, "authorities, ranks"),
        (TAXA, "Orontia sp.", None, "does not name the species"),
        (TAXA, "Cerastis litoralis", None, "different species"),
        (TAXA, "Cerastis alpina (L.) Hoffm. ex DC.", 3, "authorities, ranks"),
        (SCIENCE, "β-Cedranol", 1, "same Greek letters"),
        (SCIENCE, "δ-Lorvene", None, "different Greek letters"),
        (SCIENCE, "3-Mar", 3, "spreadsheet"),
        (JAPANESE, "㈱ｻｸﾗ運送", 0, "legal form"),
        (JAPANESE, "高峰精機株式会社", None, "characters"),
        (["Various Voices Records", "Pending Tide Surf Shop"], "Various", None, "missing name"),
    ],
)
def test_a_name_is_judged_by_its_kind(names, cell, meant, sentence):
    graph = list_of("id,name", *(f"e{number},{name}" for number, name in enumerate(names)))
    found = annotated(graph, f'name\n"{cell}"', rivals=5, link=(0,))
    assert found.cells["entity"].to_list() == [None if meant is None else f"e{meant}"]
    assert any(sentence in line for lines in found.rivals["evidence"] for line in lines)


def test_a_kind_that_only_one_class_of_a_graph_holds_is_known_there():
    others = [f"o{number}|{name}" for number, name in enumerate(SHOPS + JOURNALS + STREETS + SCHOOLS)]
    people = [f"p{number}|{name}" for number, name in enumerate(PEOPLE)]
    graph = graph_of(things("Place", *others) + things("Person", *people))
    assert links(graph, "name\nPeggy Oakeshott\nTony Wrexford\nAlice Thornbury") == ["p0", None, "p6"]


@pytest.mark.parametrize("placeholder", ["Other", "Unknown"])
def test_a_placeholder_links_to_an_entry_of_that_very_name(placeholder):
    graph = list_of("id,name", f"a,{placeholder}", "b,Fuel", "c,Rent")
    assert links(graph, f"cost\nFuel\n{placeholder}\nRent") == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("field", "stated", "written"),
    [
        ("phone", ["020 7946 0{}11", "020 7946 0{}22"], "+44 (0)20 7946 0{}22"),
        ("zip", ["0{}110", "0{}220"], "0{}220-4471"),
        ("zip", ["0{}110", "0{}220"], "{}220"),
        ("site", ["a{}.example.org", "b{}.example.org"], "https://WWW.b{}.example.org/"),
        ("address", ["{} West Elm Street", "{} East Elm Street"], "{} E Elm St"),
        ("opened", ["199{}-03-04", "198{}-07-11"], "198{}-11-07"),
    ],
)
def test_namesakes_are_told_apart_by_a_value_in_another_form(field, stated, written):
    entries = (
        f"{side}{number},{shop},{value.format(number)}"
        for number, shop in enumerate(SHOPS, 1)
        for side, value in zip("ab", stated, strict=True)
    )
    rows = (f"{shop},{written.format(number)}" for number, shop in enumerate(SHOPS, 1))
    found = links(list_of(f"id,name,{field}", *entries), "\n".join([f"shop,{field}", *rows]))
    assert found == ["b1", "b2", "b3", "b4"]


def test_a_state_code_stands_for_its_name():
    entries = [
        f"{state[0]}{n},{shop},{state}" for n, shop in enumerate(SHOPS) for state in ("Texas", "Maine")
    ]
    rows = [f"{shop},{code}" for shop, code in zip(SHOPS, ["TX", "ME", "ME", "TX"], strict=True)]
    graph, table = list_of("id,name,state", *entries), "\n".join(["shop,region", *rows])
    assert links(graph, table) == links(graph, table, link=(0,), required=(1,)) == ["T0", "M1", "M2", "T3"]


def test_a_year_picks_the_entry_that_was_valid_then():
    entries = []
    for number, shop in enumerate(SHOPS):
        entries += [f"old{number},{shop},1950,{1980 + number}", f"new{number},{shop},{1981 + number},"]
    rows = (f"{shop},{year}" for shop, year in zip(SHOPS, [1960, 2005, 1999, 1971], strict=True))
    found = links(list_of("id,name,valid_from,valid_to", *entries), "\n".join(["shop,year", *rows]))
    assert found == ["old0", "new1", "new2", "old3"]


def test_a_twin_whom_the_list_lacks_is_not_linked_to_the_other():
    entries = [f"p{n},{name},200{n}-05-1{n},AB{n} {n}CD" for n, name in enumerate(PEOPLE)]
    rows = [entry.partition(",")[2] for entry in entries[5:]] + ["Eleanor Oakeshott,2000-05-10,AB0 0CD"]
    found = links(list_of("id,name,born,postcode", *entries), "\n".join(["name,born,postcode", *rows]))
    assert found == ["p5", "p6", "p7", None]
