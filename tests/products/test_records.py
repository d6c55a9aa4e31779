"""Matching without a model, on all columns, and de-duplication."""

import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.products import table_odds
from annotator.products.clusters import cluster
from annotator.products.columns import stacked
from annotator.products.matching import dedupe, link, match
from annotator.products.offers import Pairs, Sheet
from tests.products import shops

GTIN, OTHER_GTIN = shops.with_check_digit("400638133393"), shops.with_check_digit("501234567890")


def titled(*titles):
    return shops.offers(*({"title": title} for title in titles))


def groups(found):
    return sorted(found.clusters.group_by("cluster").agg("id")["id"].to_list())


def words(chance, count):
    return " ".join("".join(chance.choices("abcdefghiklmnoprstuvw", k=7)) for _ in range(count))


def test_another_number_or_word_in_the_same_place_is_another_product():
    left = titled(
        "Ferrow oak garden bench, 120 wide", "Altamo harbour blue phone cover", "Brisk steel wok, lid"
    )
    right = titled(
        "Ferrow oak garden bench, 150 wide", "Altamo harbour blue tablet cover", "Wok, Brisk, steel lid"
    )
    assert link(left, right).pairs[:, :2].rows() == [("2", "2")]


def test_a_catalogue_of_sizes_has_no_duplicates_but_those_written_otherwise():
    titles = [f"Wood screw {width} x {length} brass" for width in range(2, 22) for length in range(5, 130, 5)]
    found = dedupe(titled(*titles, "Brass wood screw, 7 x 45"))
    assert found.pairs[:, :2].rows() == [(str(titles.index("Wood screw 7 x 45 brass")), "500")]


def test_a_rebuilt_article_is_not_the_new_one():
    left = titled("Ferrow FD820X cordless drill", "Brisk BK4410 steel kettle, refurbished")
    right = titled("Ferrow FD820X cordless drill (reconditioned)", "Refurbished Brisk BK4410 steel kettle")
    assert link(left, right).pairs[:, :2].rows() == [("1", "1")]
    assert groups(dedupe(titled(*left["title"], *right["title"]))) == [["0"], ["1", "3"], ["2"]]


@pytest.mark.parametrize(
    ("column", "ours", "theirs"),
    [
        ("modelno", ["KT-4410", "KT-7725"], ["kt7725", "kt4410"]),
        ("vintage", ["2011", "2016"], ["2016", "2011"]),
        ("street", ["4 Mill Lane", "90 Harbour Road"], ["90 Harbour Rd", "4 Mill Ln."]),
    ],
)
def test_any_column_tells_namesakes_apart(column, ours, theirs):
    left, right = (
        shops.offers(*({"title": "Ferrow Reserve", column: value} for value in values))
        for values in (ours, theirs)
    )
    assert link(left, right).pairs[:, :2].rows() == [("0", "1"), ("1", "0")]


def test_columns_are_paired_by_their_values():
    left = shops.offers(
        {"title": "a", "town": "Leeds", "note": "x"}, {"title": "b", "town": "York", "note": "y"}
    )
    right = shops.offers({"title": "c", "ort": "York", "memo": "z"})
    both = stacked(left, right)
    assert both["town"].to_list() == ["Leeds", "York", "York"]
    assert "note" not in both


def test_columns_are_named_by_side_and_answers_are_not_read(tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "ltable_Song_Name,rtable_Song_Name,Copyright_left,jahr_left,year_right,cluster_id_left,label\n"
        "Ebb,Ebb,Quenta,1999,2001,7,1\n"
    )
    sheet = Sheet.read(tmp_path / "pairs.csv", columns=[("year", "jahr"), ("year", "year")])
    left = {name: text for name, text in sheet.offers("left").row(0, named=True).items() if text}
    assert left == {"id": "0", "title": "Ebb", "year": "1999", "copyright": "Quenta"}
    assert sheet.offers("right")["year"][0] == "2001"


def test_the_tables_teach_which_words_separate_products(monkeypatch):
    """Every title is sold whole and as a refill, and one shop calls everything genuine."""
    chance = random.Random(0)
    names = [words(chance, 3) for _ in range(81)]
    left = titled(*names, *(f"{name} refill" for name in names[1:]))
    right = titled(
        *(f"genuine {name}{kind}" for name in names[1:] for kind in ("", " refill")), f"{names[0]} refill"
    )

    def confidence():
        found = link(left, right).pairs
        assert found.filter(pl.col("left_id") != "0").height == 160
        return found.filter(left_id="0")["confidence"].sum()

    learnt = confidence()
    monkeypatch.setattr(table_odds, "_ROUNDS", 0)
    assert learnt < confidence()


def test_a_doubtful_pair_counts_where_most_records_have_a_partner():
    chance = random.Random(1)
    names, strangers = ([words(chance, 3) for _ in range(60)] for _ in range(2))
    left = titled("quenta travel kettle compact", *names)
    partner = "cordless kettle for travel by quenta steel body"
    assert "0" in link(left, titled(partner, *names)).pairs["left_id"]
    unlike = [f"{name.split()[0]} {other}" for name, other in zip(names, strangers, strict=True)]
    assert link(left, titled(partner, *unlike)).pairs.is_empty()


def test_a_tie_between_variants_is_not_sure():
    goods = [shops.title(product, 0) for product in shops.catalogue(8, 20)]
    left, right = titled("Norvik tin mug", *goods), titled("Norvik tin mug red", "Norvik tin mug tan", *goods)
    assert link(left, right).pairs.filter(left_id="0")["confidence"].to_list() == [
        pytest.approx(0.6, abs=0.1)
    ]


def test_one_file_is_deduplicated(products):
    goods = shops.catalogue(9, 12)
    rows = pl.concat([shops.table(goods[: 36 - 12 * shop], shop) for shop in (0, 2)])
    rows.with_columns(id=pl.format("{}/{}", "id", pl.int_range(pl.len()))).write_csv("all.csv")
    assert "36 products among 48 offers" in products("dedupe all.csv --out out")
    clusters, pairs = pl.read_csv("out/clusters.csv"), pl.read_csv("out/pairs.csv")
    assert clusters.select("cluster", pl.col("id").str.extract("(.*)/")).n_unique() == 36
    assert (pairs.columns, pairs.height) == (["left_id", "right_id", "confidence"], 12)
    assert "is an input" in products("dedupe out/pairs.csv --out out", fails=True)


def test_a_vague_offer_does_not_chain_unlike_ones():
    def judge(one, other):
        return np.where((one != 1) & (other != 1), -5.0, 5.0)

    assert cluster(3, np.array([0, 1]), np.array([1, 2]), np.array([2.0, 3.0]), judge).tolist() == [0, 1, 1]
    kettles = [{"title": "Norvik Kettle K-200", "gtin": code} for code in (GTIN, "", OTHER_GTIN)]
    clusters = dict(dedupe(shops.offers(*kettles)).clusters.select("id", "cluster").rows())
    assert clusters["0"] != clusters["2"]


def test_repeated_titles_are_one_offer_and_their_pairs_grow_with_their_number():
    offers = shops.offers(*({"title": "Norvik Kettle K-200", "price": str(20 + n)} for n in range(2000)))
    for found, pairs in [(link(offers, offers), 3999), (dedupe(offers), 1999)]:
        assert (found.clusters["cluster"].n_unique(), found.pairs.height) == (1, pairs)


def test_namesakes_with_their_own_addresses_are_not_repeats():
    people = [
        {"title": f"Ann {words(random.Random(n // 2), 1)}", "mail": f"u{1000 + n * 7919}@example.org"}
        for n in range(30)
    ]
    assert dedupe(shops.offers(*people)).pairs.is_empty()


def test_offers_without_titles_are_not_repeats():
    assert match(Pairs.of(pl.Series(["a", "b"]), titled("", "wok", "", "Wok")))["label"].to_list() == [0, 1]
    assert groups(dedupe(titled("", "", "Wok", "wok!"))) == [["0"], ["1"], ["2", "3"]]


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.tuples(*[st.text("ab1.é -", max_size=8)] * 2), min_size=1, max_size=5))
def test_the_pairs_are_those_of_the_clusters(rows):
    found = dedupe(shops.offers(*({"title": title, "size": size} for title, size in rows)))
    within = {(one, other) for ids in groups(found) for one in ids for other in ids if one < other}
    assert set(found.pairs[:, :2].rows()) == within
    assert found.clusters.height == len(rows)


def test_a_model_learns_a_column_and_serves_tables_without_it(products):
    def pairs(seed):
        chance = random.Random(seed)
        rows = [(words(chance, 2), chance.randrange(1950, 2020), n % 3 == 0) for n in range(90)]
        return pl.DataFrame(
            [(name, name, year, year + (not same), int(same)) for name, year, same in rows],
            ["name_left", "name_right", "pressed_left", "pressed_right", "label"],
            orient="row",
        )

    pairs(0).write_csv("train.csv")
    pairs(1).write_csv("new.csv")
    products("train matching train.csv --out model")
    products("match new.csv --model model --out answers.csv")
    assert "f1 100.00" in products("evaluate answers.csv --gold new.csv")
    Path("all.csv").write_text("name,pressed\nebb tide,1971\nEbb-Tide LP,1971\nebb tide,1972\nlow sun,1971\n")
    products("dedupe all.csv --model model --out out")
    clusters = dict(pl.read_csv("out/clusters.csv").select("id", "cluster").rows())
    assert len({clusters[0], clusters[2], clusters[3]}) == 3
    Path("bare.csv").write_text("name_left,name_right\nebb tide,low sun\n")
    products("match bare.csv --model model --out answers.csv")
