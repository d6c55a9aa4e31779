"""What keeps a confidence honest, what is worth linking, and what a run says of it."""

from random import Random

import numpy as np
import polars as pl
import pytest

import annotator
from annotator.pipeline.calibration.cutoff import cutoffs
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from scripts.fitting.invented_names import word
from tests.engine.world import annotated, graph_of, links, list_of, table_of, things

TITLES = [f"{word(random)} {word(random)}" for random in [Random(3)] for _ in range(300)]
FIRMS = pl.DataFrame(
    {
        "id": ["F1", "F2", "F3", "F4"],
        "name": ["Bellwether Hardware", "Tamarack Laundry", "Tamarack Laundry", "Cinder Lane Bakery"],
        "town": ["Oxley", "Dunmere", "Harrowgate", "Wyck"],
    }
)


def guesses(graph, text):
    return annotate_tasks([Task(table_of(text))], graph, Options(min_confidence=0))[0].cells


def test_a_column_that_can_be_read_in_two_ways_is_one_guess():
    novels = things("Novel", *(f"n{number}|{title}" for number, title in enumerate(TITLES[:12])))
    films = things("Film", *(f"f{number}|{title}" for number, title in enumerate(TITLES[:12])))
    reviews = things("Review", *(f"r{n}|{TITLES[20 + n]}|:about :f{n % 12}" for n in range(12)))
    text = "\n".join(["title", *TITLES[:12]])
    assert guesses(graph_of(films + reviews), text)["confidence"].min() > 0.9
    assert guesses(graph_of(novels + films + reviews), text)["confidence"].max() < 0.9


def test_two_entries_that_nothing_tells_apart_get_no_link():
    graph = list_of("id,name", "a,Tamarack Laundry", "b,Tamarack Laundry", "c,Cinder Lane Bakery")
    text = "shop\nTamarack Laundry\nCinder Lane Bakery"
    assert links(graph, text) == [None, "c"]
    assert 0.3 < guesses(graph, text)["confidence"][0] <= 0.5


def test_an_entry_that_a_surer_row_has_taken_is_less_likely_where_rows_never_repeat():
    graph = list_of("id,name", *(f"e{number},{title}" for number, title in enumerate(TITLES)))
    near = f"{TITLES[0]}en"
    free, taken = (
        guesses(graph, "\n".join(["name", near, *others])).row(0, named=True)
        for others in (TITLES[1:201], TITLES[:200])
    )
    assert free["entity"] == taken["entity"] == "e0"
    assert 1 - taken["confidence"] > 5 * (1 - free["confidence"])


@pytest.mark.parametrize(
    ("height", "probability", "targeted", "expected"),
    [(1000, 0.99, False, 0.5), (1000, 0.3, False, 0.36), (2, 0.3, False, 0.5), (1000, 0.3, True, 0.2)],
)
def test_the_cutoff_falls_where_few_links_are_sure(height, probability, targeted, expected):
    found = cutoffs(np.zeros(height, np.int64), np.full(height, probability), np.array([targeted]))
    assert found == pytest.approx([expected], abs=0.011)


def test_a_name_in_capitals_is_not_taken_for_another_thing_s_code():
    lands = things("Land", *(f"l{number}|{title}" for number, title in enumerate(TITLES[:8])), "n|Norvia")
    channel = things("Channel", 'c|Fright Channel|skos:notation "NORVIA"')
    text = "\n".join(["land", "NORVIA", *(title.upper() for title in TITLES[:5])])
    assert links(graph_of(lands + channel), text)[0] == "n"


def test_the_summary_names_the_matched_columns_and_how_many_links_are_right():
    table = FIRMS.select(shop="name", place="town")
    result = annotator.annotate(table, FIRMS)
    right = result.cells["confidence"].sum()
    assert 'Matched "shop" with names, "place" with town.' in result.summary
    assert f"About {right:.0f} of the 4 links should be right." in result.summary


@pytest.mark.parametrize(
    ("text", "required", "cause"),
    [
        ("total\n12\n40", (), "no column holds names"),
        ("shop\nOsprey Couriers\nQuillon Forge", (), "too few of the names in the columns 'shop'"),
        ("shop,town\nBellwether Hardware,Wyck\nCinder Lane Bakery,Oxley", (1,), "required column 'town'"),
    ],
)
def test_a_table_without_links_is_told_why(text, required, cause):
    graph = list_of("id,name,town", *map(",".join, FIRMS.rows()))
    assert cause in annotated(graph, text, required=required).findings.cause


def test_a_user_s_feature_sees_the_row_and_the_facts():
    seen = set()

    def compute(pairs):
        seen.update(zip(pairs.beside("place"), map(tuple, pairs.facts("town").to_list()), strict=True))
        assert pairs.beside("absent").is_null().all()
        return pairs.beside(0) == pairs.text

    feature = annotator.Feature("own.look", annotator.Direction.FOR, "It was seen.", compute)
    table = pl.DataFrame({"shop": ["Tamarack Laundry"], "place": ["Dunmere"]})
    annotator.annotate(table, FIRMS, features=[feature])
    assert {("Dunmere", ("Dunmere",)), ("Dunmere", ("Harrowgate",))} <= seen


def test_a_list_whose_names_are_mostly_symbols_is_no_error():
    graph = list_of("id,name,town", "a,!!,Oxley", "b,??,Wyck", "c,Star,Dunmere")
    assert links(graph, "name,town\n!!,Oxley\n??,Wyck\nStar,Dunmere", link=(0,))[2] == "c"


def test_a_column_holds_the_like_fields_of_two_lists():
    shops = pl.DataFrame({"name": TITLES[:6], "city": TITLES[20:26]})
    schools = pl.DataFrame({"name": TITLES[6:12], "town": TITLES[26:32]})
    table = pl.DataFrame({"who": TITLES[4:12], "place": TITLES[24:32]})
    result = annotator.annotate(table, annotator.open_graph([shops, schools]))
    assert result.cells["label"].to_list() == TITLES[4:12]
    assert '"place" with city, "place" with town' in result.summary
