import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from annotator.encoder import DEFAULT_ENCODER, load_encoder
from annotator.errors import AnnotatorError
from annotator.products import classifier
from annotator.products.classifier import Classifier, real_paths
from tests.products import shops

GOODS = {
    ("Clothing", "Tops"): ["shirt", "blouse", "sweater"],
    ("Clothing", "Shoes"): ["boots", "sandals", "loafers"],
    ("Kitchen", "Pots, pans"): ["saucepan", "frying pan", "stock pot"],
}
OFFERS = pl.DataFrame(
    {"Name": f"{brand} {noun}", "lvl1": top, "lvl2": leaf}
    for (top, leaf), nouns in GOODS.items()
    for noun in nouns
    for brand in shops.BRANDS
)


def paths(*rows):
    return pl.DataFrame(rows, ["lvl1", "lvl2"], orient="row")


def test_train_classify_evaluate(products):
    OFFERS.write_csv("train.csv")
    Path("new.csv").write_text(
        'ID,Name,lvl1,lvl2\n7,Red Boots,Clothing,Shoes\n8,Steel saucepans,Kitchen,"Pots, pans"\n'
    )
    products("train classification train.csv --encoder none --out model")
    products("classify new.csv --model model --out out.csv")
    assert Path("out.csv").read_text() == '7,Clothing,Shoes\n8,Kitchen,"Pots, pans"\n'
    products("classify new.csv --model model --out out.csv --confidence")
    assert pl.read_csv("out.csv", has_header=False)[:, 3].is_between(0.5, 1).all()
    assert json.loads(products("evaluate out.csv --gold new.csv --json"))["all"]["f1"] == 100


def test_the_encoder_places_words_that_training_lacks(products):
    try:
        load_encoder(DEFAULT_ENCODER)
    except AnnotatorError as error:
        pytest.skip(str(error))
    OFFERS.write_csv("train.csv")
    Path("new.csv").write_text("id,name\n1,sneakers\n2,wok\n3,jacket\n")
    products("train classification train.csv --out model")
    products("classify new.csv --model model --out out.csv")
    assert pl.read_csv("out.csv", has_header=False)[:, 2].to_list() == ["Shoes", "Pots, pans", "Tops"]


def test_a_coded_class_gets_its_commonest_parent():
    right, wrong = ("Furniture", "750104_Beds"), ("Textiles", "750104_Beds")
    assert real_paths(paths(wrong, right, right)).rows() == [right] * 3


def test_a_name_may_stand_under_several_parents():
    given = paths(("Men", "Shoes"), ("Men", "Shoes"), ("Women", "Shoes"))
    assert real_paths(given).equals(given)


def test_a_hierarchy_mends_or_refuses_paths():
    hierarchy = paths(("Furniture", "Beds"))
    assert real_paths(paths(("Textiles", "Beds")), hierarchy).equals(hierarchy)
    with pytest.raises(AnnotatorError, match="Textiles > Rugs"):
        real_paths(paths(("Textiles", "Rugs")), hierarchy)


def test_past_the_limit_large_classes_are_thinned(monkeypatch):
    monkeypatch.setattr(classifier, "MAX_OFFERS", 12)
    classes = np.array([0] * 50 + [1] * 2)
    assert np.bincount(classes[classifier._thinned(classes)]).tolist() == [10, 2]


def test_a_model_of_format_1_still_loads():
    model = Classifier.load(Path(__file__).parent / "models/classification-1.zip")
    assert model.classify(shops.offers({"title": "Leather sandals"})).row(0)[1:3] == ("Clothing", "Shoes")
