from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.products.attributes import attributes
from annotator.products.identifiers import gtins, weak_pairs
from annotator.products.matcher import Matcher
from annotator.products.matching import link
from tests.products import shops

GTIN, OTHER_GTIN = shops.with_check_digit("400638133393"), shops.with_check_digit("501234567890")


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("Disk 2TB", "disk 2000 GB", "bytes"),
        ("Card 2048MB", "Carte 2 Go", "bytes"),
        ("CPU 3,5 GHz", "CPU 3500MHz", "frequency"),
        ("Cable 30cm", "Cable 300-mm", "length"),
    ],
)
def test_quantities_agree_across_units(one, other, kind):
    found = attributes(shops.offers({"title": one}, {"title": other}))[kind]
    assert found[0] == found[1] != ""


def test_model_numbers_lose_punctuation_and_exclude_quantities():
    assert attributes(shops.offers({"title": '"TV KDL-52/XB6 500GB black"@en'}))["codes"][0] == "kdl52xb6"


def test_gtins_are_checked_and_padded():
    texts = [
        GTIN,
        f"0{GTIN}",
        f"{GTIN[:4]} {GTIN[4:]}",
        GTIN[:-1] + "0",
        "0000000000000",
        "1234567890128",
        "n/a",
    ]
    assert gtins(pl.Series(texts)).to_list() == [f"0{GTIN}"] * 3 + [None] * 4


def labels(*rows):
    pairs = weak_pairs(
        shops.offers({"title": "Kettle", "gtin": GTIN}, {"title": "Wasserkocher", "gtin": GTIN}, *rows)
    )
    return dict(pairs.select("pair_id", "label").rows())


def test_stock_numbers_that_collide_are_no_match():
    found = labels({"title": "Garden hose 20 m", "sku": "100234"}, {"title": "Wool socks", "sku": "100234"})
    assert found == {"0#1": 1}


def test_a_part_number_yields_to_a_gtin_or_brand():
    lamp = {"title": "Desk lamp", "mpn": "DL-2000"}
    assert labels(lamp, lamp)["2#3"] == 1
    assert labels(lamp | {"brand": "Norvik"}, lamp | {"brand": "Brisk"}).get("2#3") != 1
    assert labels(lamp | {"gtin": GTIN}, lamp | {"gtin": OTHER_GTIN})["2#3"] == 0


def test_offers_with_different_skus_are_not_called_different():
    assert labels({"title": "Desk lamp", "sku": "A-10001"}, {"title": "Desk lamp", "sku": "B-77002"}) == {
        "0#1": 1
    }


def test_tables_link_without_a_model(products):
    goods = shops.catalogue(3, 30)
    shops.table(goods[:75], 0).write_csv("a.csv")
    shops.table(goods[15:], 2).write_csv("b.csv")
    products("link a.csv b.csv --out out")
    pairs, clusters = pl.read_csv("out/pairs.csv"), pl.read_csv("out/clusters.csv")
    assert pairs["left_id"].to_list() == pairs["right_id"].to_list() == [p["mpn"] for p in goods[15:75]]
    assert (clusters.height, clusters["cluster"].n_unique()) == (150, 90)


def test_tables_with_nothing_in_common_stay_apart():
    left, right = ([{"title": shops.title(p, 0)} for p in shops.catalogue(seed, 20)] for seed in (4, 5))
    assert link(shops.offers(*left), shops.offers(*right)).pairs.is_empty()


def test_repeated_offers_join_one_cluster():
    goods = [{"title": shops.title(p, 0)} for p in shops.catalogue(6, 5)]
    linked = link(shops.offers(*goods, goods[0]), shops.offers(*goods, goods[0], goods[1]))
    assert linked.clusters["cluster"].value_counts(sort=True)["count"][:3].to_list() == [4, 3, 2]


def test_a_shared_gtin_outweighs_the_text():
    left = shops.offers({"title": "Kettle", "gtin": GTIN}, {"title": ""})
    right = shops.offers({"title": ""}, {"title": "Wasserkocher", "gtin": f"0{GTIN}"})
    assert link(left, right).pairs.rows() == [("0", "1", 1.0)]


def test_different_gtins_outweigh_the_text():
    left, right = (
        shops.offers({"title": "Norvik Kettle K-200", "gtin": code}) for code in (GTIN, OTHER_GTIN)
    )
    assert link(left, right).pairs.is_empty()


@settings(derandomize=True, max_examples=6, deadline=None)
@given(*[st.lists(st.text(max_size=20), min_size=1, max_size=3)] * 2)
def test_every_offer_is_in_one_cluster(left, right):
    linked = link(*(shops.offers(*({"title": text} for text in side)) for side in (left, right)))
    assert (
        linked.clusters.select("table", "id").n_unique() == linked.clusters.height == len(left) + len(right)
    )


def test_a_spreadsheet_export_gives_the_same_answers(products):
    rows = [("Café lamp DL-2000", "cafe lamp DL2000"), ("Café lamp DL-2000", "Wool socks")]
    Path("clean.csv").write_text("title_left,title_right\n" + "".join(f"{a},{b}\n" for a, b in rows))
    Path("export.csv").write_text(
        "Left Artikel;Right Artikel\r\n" + "".join(f"{a};{b}\r\n" for a, b in rows), "utf-16"
    )
    products("match clean.csv --out 1.csv")
    products("match export.csv --column title=Artikel --out 2.csv")
    assert Path("1.csv").read_text() == Path("2.csv").read_text() == "0,1\n1,0\n"


def test_a_model_of_format_1_still_loads():
    matcher = Matcher.load(Path(__file__).parent / "models/matching-1.zip")
    left, right = (
        shops.offers(*({"title": shops.title(p, shop)} for p in shops.catalogue(7, 4))) for shop in (0, 2)
    )
    found = link(left, right, matcher).pairs
    assert found["left_id"].to_list() == found["right_id"].to_list() == left["id"].to_list()
    released = [0.7026, 0.9066, 0.7181, 0.7026, 0.791, 0.9281, 0.7181, 0.8473, 0.682, 0.62, 0.834, 0.7603]
    assert found["confidence"].to_list() == pytest.approx(released, abs=1e-4)


def test_a_model_of_format_2_still_reads_its_columns():
    matcher = Matcher.load(Path(__file__).parent / "models/matching-2.zip")
    offers = shops.offers(*({"title": "ebb tide", "pressed": year} for year in ("1971", "1971", "1972")))
    same, later = matcher.judge(offers)(np.array([0, 0]), np.array([1, 2]))
    assert same > matcher.threshold > later


def test_offers_without_shared_identifiers_are_refused():
    with pytest.raises(AnnotatorError, match="no two offers"):
        weak_pairs(shops.offers({"title": "Kettle"}, {"title": "Kettle"}))
