"""For each source of candidates, a cell that no other source can serve.

The right entity need only be among the cell's rivals, so that these hold for any fitted weights.
"""

import pytest

from annotator.pipeline.settings import SETTINGS
from tests.engine.world import annotated, graph_of, local, things
from tests.guard.world import World


@pytest.fixture(scope="module")
def names():
    """Distinct words with no part in any test's answer."""
    return list(dict.fromkeys(name for name in World(seed=2).place_names if len(name) > 6))


def rivals_of_last_row(turtle, table, column=0):
    found = annotated(graph_of(turtle), table, rivals=12, link=(column,))
    return local(found.rivals.filter(column=column, row=found.table.rows[-1])["entity"])


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        pytest.param("Qo", "Qo", id="exact"),
        pytest.param("Yubex", "Yupex", id="one edit"),
        pytest.param("Marzenholtibarg", "Markenholtiburq", id="two edits"),
        pytest.param("Observatory Quillon", "Quillon Royal Observatory", id="shared words"),
        pytest.param(
            "Qo (disputed between neighbours) Xi (formerly under another name)",
            "Qo Xi",
            id="without brackets",
        ),
        pytest.param("Xi, Qo, formerly listed under another heading", "Qo Xi", id="turned round"),
        pytest.param("Qo; formerly listed under another heading", "Qo", id="first part"),
        pytest.param("formerly listed under another heading / Qo / since withdrawn", "Qo", id="later part"),
        pytest.param("Distinguished Professor Emeritus Qo Xi", "Qo Xi", id="trimmed at the start"),
        pytest.param("Qo Xi remastered anniversary edition", "Qo Xi", id="trimmed at the end"),
        pytest.param("Qo", "The Qo", id="article"),
        pytest.param("Qoa sp. collected beside the upper meadow", "Qoa", id="genus alone"),
    ],
)
@pytest.mark.parametrize("size", ["small", "large"])
def test_found_by_name(names, cell, label, size, monkeypatch):
    if size == "large":  # a large graph has no index of n-grams, which would stand in for other searches
        monkeypatch.setitem(vars(SETTINGS), "studied_names", 0)
        monkeypatch.setitem(vars(SETTINGS), "studied_in_list", 0)
        monkeypatch.setattr("annotator.pipeline.candidates.ngrams._SAMPLED_NAMES", 40)
    turtle = things("Thing", f"right|{label}", *(f"{name}|{name}" for name in names[:50]))
    assert "right" in rivals_of_last_row(turtle, f'name\n"{cell}"')


def test_found_by_alias():
    turtle = things("Town", 'right|Marlow|skos:altLabel "Quixby"', "other|Henley")
    assert "right" in rivals_of_last_row(turtle, "name\nQuixby")


@pytest.mark.parametrize(
    "table",
    [
        pytest.param("id,species\n1,Quer. ilex", id="with an initial"),
        pytest.param("genus,species\nQuercophyllodendron,ilex", id="over two columns"),
    ],
)
def test_found_among_many_with_the_same_last_word(names, table):
    crowd = [f"{name}|{name} ilex|:near :{name}" for name in names[:400]]
    turtle = things("Species", *crowd, "right|Quercophyllodendron ilex")
    assert "right" in rivals_of_last_row(turtle, table, column=1)


def test_found_with_the_word_that_its_column_leaves_out(names):
    crowd = [f"{name}|Qo {name}" for name in names[:300]]
    turtle = things("Thing", "right|Qo Hydroelectricity", *crowd)
    assert "right" in rivals_of_last_row(turtle, "hydroelectricity\nQo")


def test_found_by_a_common_word_within_the_class_of_its_column(names):
    ships = [f"ship{name}|{name}" for name in names[:8]]
    crowd = [f"{name}|Northern Endeavour {name[:4]}|:near :{name}" for name in names[8:408]]
    turtle = things("Ship", *ships, "right|Northern Endeavour Voyager") + things("Farm", *crowd)
    table = "\n".join(["name", *names[:8], "Northern Endeavour"])
    assert "right" in rivals_of_last_row(turtle, table)


def books(names, fact):
    """Eight books, each with a fact about one more name, and their rows."""
    pairs = list(zip(names[:8], names[8:16], strict=True))
    turtle = things("Book", *(f"{title}|{title}|{fact.format(other)}" for title, other in pairs))
    return turtle, "\n".join(["book,detail", *map(",".join, pairs)])


def test_found_as_a_neighbour_of_another_cell(names):
    turtle, table = books(names, ":author :{}")
    turtle += things("Writer", "ibsen|Ibsen", *(f"{name}|{name}" for name in names[8:16]))
    turtle += things("Book", "right|Gengangere|:author :ibsen")
    assert "right" in rivals_of_last_row(turtle, f"{table}\nGgr,Ibsen")


def test_found_by_a_value_of_its_row(names):
    turtle, table = books(names, ':shelfMark "{}"')
    turtle += things("Book", 'right|Gengangere|:shelfMark "Zyxwold"')
    assert "right" in rivals_of_last_row(turtle, f"{table}\nGhosts,Zyxwold")


def test_found_among_very_many_namesakes_by_any_link_of_its_row(names):
    crowd = [f"church{n}|Saint Mary|:twin :church{(n + 1) % 900}" for n in range(900)]
    turtle = things("Church", *crowd, "right|Saint Mary|:parish :quixby") + things("Town", "quixby|Quixby")
    assert "right" in rivals_of_last_row(turtle, "church,town\nSaint Mary,Quixby")


def test_found_through_rows_that_are_otherwise_the_same(names):
    turtle = things("Town", "right|Marlow", *(f"{name}|{name}" for name in names[:8]))
    rows = [f"{name},{number}17.5" for number, name in enumerate(names[:8])]
    table = "\n".join(["town,reading", *rows, *["Marlow,4242.5"] * 6, "Mxxlxx,4242.5"])
    assert "right" in rivals_of_last_row(turtle, table)
