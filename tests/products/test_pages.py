from annotator.products.pages import read_pages
from tests.products.shops import json_ld


def read(tmp_path, html, encoding="utf-8"):
    (tmp_path / "page.html").write_text(html, encoding)
    return read_pages([tmp_path / "page.html"])


def test_graphs_references_and_nested_offers(tmp_path):
    product = {
        "@type": ["Product"],
        "name": "Tea &amp; <b>Cake</b> Set",
        "brand": {"@id": "#maker"},
        "offers": [{"@type": "Offer", "price": 9.5, "sku": 12345}],
        "additionalProperty": {"name": "Pieces", "value": 6},
        "isRelatedTo": {"@type": "Product", "name": "Spoon"},
    }
    found = read(tmp_path, json_ld({"@graph": [{"@id": "#maker", "name": "Norvik"}, product]}))
    assert found["title", "brand", "price", "sku", "specs"].rows() == [
        ("Tea & Cake Set", "Norvik", "9.5", "12345", "Pieces 6")
    ]


def test_variants_inherit_from_their_group(tmp_path):
    group = {
        "@type": "ProductGroup",
        "name": "Coat",
        "sku": "C",
        "hasVariant": [{"sku": "C-S"}, {"sku": "C-M"}],
    }
    assert read(tmp_path, json_ld(group))["title", "sku"].rows() == [("Coat", "C-S"), ("Coat", "C-M")]


def test_both_syntaxes_give_one_offer_despite_a_broken_block(tmp_path):
    html = (
        '<meta charset="windows-1252"><script type="application/ld+json">{"name": </script>'
        + json_ld({"@type": "Product", "name": "Café lamp", "mpn": "DL-1"})
        + '<p itemscope itemtype="http://schema.org/Product"><b itemprop="name">Café lamp</b>'
        + '<meta itemprop="sku" content="77"></p>'
    )
    assert read(tmp_path, html, "cp1252")["title", "mpn", "sku"].rows() == [("Café lamp", "DL-1", "77")]


def test_pages_without_products_give_none(tmp_path):
    assert read(tmp_path, "").is_empty()
    assert read(tmp_path, json_ld({"@type": "Article", "name": "News"})).is_empty()
