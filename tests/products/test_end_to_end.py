import json
from pathlib import Path

import polars as pl

from tests.products import shops


def test_pages_teach_a_model_to_match_offers_without_identifiers(products):
    for shop in range(3):
        shops.save_pages(f"pages/{shop}", shops.catalogue(1, 20), shop)
    assert "180 offers from 180 of 180 pages" in products("offers pages --out offers.jsonl")
    products("pairs offers.jsonl --out pairs.jsonl")
    pairs = pl.read_ndjson("pairs.jsonl")
    code = pl.col("id_left", "id_right").str.extract(r"([^/]+)\.html")
    same = pairs.select(code).select(pl.col("id_left") == pl.col("id_right")).to_series()
    assert (pairs["label"] == same.cast(int)).all()
    assert same.sum() == 180
    products("train matching pairs.jsonl --out model")

    unseen = shops.catalogue(2, 15)
    for shop in range(2):
        shops.save_pages(f"new/{shop}", unseen, shop, identified=False)
        products(f"offers new/{shop} --out {shop}.jsonl")
        assert (
            pl.read_ndjson(f"{shop}.jsonl").select((pl.col("gtin", "mpn", "sku") == "").all()).row(0)
            == (True,) * 3
        )
    products("link 0.jsonl 1.jsonl --model model --out linked")
    found = pl.read_csv("linked/pairs.csv").select(
        pl.col("left_id", "right_id").str.extract(r"([^/]+)\.html")
    )
    assert found.height >= 43
    assert (found["left_id"] == found["right_id"]).all()

    rows = [
        {"title_left": shops.title(one, 0), "title_right": shops.title(other, 1), "label": int(one is other)}
        for one in unseen
        for other in unseen
        if one["line"] == other["line"]
    ]
    gold = pl.DataFrame(rows)
    gold.write_csv("gold.csv")
    products("match gold.csv --model model --out answers.csv --confidence")
    assert json.loads(products("evaluate answers.csv --gold gold.csv --json"))["all"]["f1"] >= 95

    gold.rename({"title_left": "title_right", "title_right": "title_left"}).write_csv("swapped.csv")
    products("match swapped.csv --model model --out swapped-answers.csv --confidence")
    assert Path("swapped-answers.csv").read_text() == Path("answers.csv").read_text()
