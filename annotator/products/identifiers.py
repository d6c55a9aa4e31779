"""Training pairs from the identifiers that shops publish."""

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.products.compare import Profiles
from annotator.products.vectors import Integers, Sparse, components, nearest, row_sums
from annotator.text.keys import name_keys

_MOST_HOLDERS = 200  # an identifier on more offers is a shop's placeholder
_PARTNERS = 5  # matches, and hard negatives, sought for each offer
_LEAST_SIMILARITY = 0.1  # of titles that share a part number or a SKU
_LEAST_SIMILARITY_NUMERIC = 0.4  # shops count their stock alike, so plain numbers collide


def gtins(texts: pl.Series) -> pl.Series:
    """EAN, UPC and ISBN-13 codes in 14 digits; null for placeholders and wrong check digits."""
    digits = texts.str.replace_all(r"[\s-]|\.0$", "").str.extract(r"^0*([1-9][0-9]{6,13})$").str.zfill(14)
    check = pl.sum_horizontal(
        pl.first().str.slice(place, 1).cast(pl.Int32) * (1 if place % 2 else 3) for place in range(14)
    )
    placeholder = pl.first().str.contains(r"^0*(?:1+|2+|3+|4+|5+|6+|7+|8+|9+|123456789\d*).$")
    return digits.to_frame().select(pl.when(check % 10 == 0, ~placeholder).then(pl.first())).to_series()


def weak_pairs(offers: pl.DataFrame) -> pl.DataFrame:
    """Pairs in the challenge's layout: matches share an identifier, and the others only look alike."""
    codes = pl.DataFrame(
        {
            "gtin": gtins(offers["gtin"]),
            "mpn": _part_numbers(offers["mpn"]),
            "sku": _part_numbers(offers["sku"]),
        }
    ).with_columns(
        pl.when(pl.len().over(kind) <= _MOST_HOLDERS).then(kind) for kind in ("gtin", "mpn", "sku")
    )
    profiles = Profiles.of(offers)
    vectors = profiles.search_vectors(profiles.weights(), {"title_grams": 1})
    products = components(offers.height, *_links(codes, name_keys(offers["brand"]), vectors))
    matches = _matches(products)
    if matches.is_empty():
        raise AnnotatorError("has no two offers that share a GTIN, an MPN or a SKU")
    pairs = pl.concat(
        [matches.with_columns(label=1), _negatives(codes, products, vectors).with_columns(label=0)]
    )
    sides = [offers[pairs[side]].select(pl.all().name.suffix(f"_{side}")) for side in ("left", "right")]
    return (
        sides[0]
        .hstack(sides[1])
        .with_columns(pairs["label"], pair_id=pl.col("id_left") + "#" + pl.col("id_right"))
    )


def _part_numbers(texts: pl.Series) -> pl.Series:
    codes = name_keys(texts).str.replace_all(" ", "")
    return codes.set((codes.str.len_bytes() < 5) | ~codes.str.contains("[1-9]"), None)


def _links(codes: pl.DataFrame, brands: pl.Series, vectors: Sparse) -> Integers:
    """Two rows of offers. Shops often give the maker's part number as their SKU, so the two are pooled."""
    held = codes.with_row_index("offer").with_columns(barcode="gtin", brand=brands.str.extract(r"^(\w+)"))
    held = held.unpivot(["gtin", "mpn", "sku"], index=["offer", "barcode", "brand"]).drop_nulls("value")
    held = held.with_columns(universal=pl.col("variable") == "gtin")
    shared = held.join(held, on=["value", "universal"]).filter(pl.col("offer") < pl.col("offer_right"))
    similarity = row_sums(
        vectors[shared["offer"].to_numpy()].multiply(vectors[shared["offer_right"].to_numpy()])
    )
    least = np.where(shared["value"].str.contains("[a-z]"), _LEAST_SIMILARITY, _LEAST_SIMILARITY_NUMERIC)
    conflict = pl.any_horizontal(pl.col(name) != pl.col(f"{name}_right") for name in ("barcode", "brand"))
    trusted = pl.col("universal") | (~conflict.fill_null(False) & pl.Series(similarity >= least))
    return shared.filter(trusted).select("offer", "offer_right").to_numpy().T


def _matches(products: Integers) -> pl.DataFrame:
    """Each offer with the next few of its product, so that popular products do not flood the rest."""
    order = np.argsort(products, kind="stable")
    left = np.concatenate([order[:-step] for step in range(1, _PARTNERS + 1)])
    right = np.concatenate([order[step:] for step in range(1, _PARTNERS + 1)])
    return _distinct(left, right, products[left] == products[right])


def _negatives(codes: pl.DataFrame, products: Integers, vectors: Sparse) -> pl.DataFrame:
    """Each offer with its closest look-alikes and a chance offer, where identifiers show that they differ."""
    found, similarity = nearest(vectors, vectors, 6 * _PARTNERS)
    chance = np.random.default_rng(0).integers(len(products), size=(len(products), 1))
    left, right = np.broadcast_arrays(np.arange(len(products))[:, None], np.hstack([found, chance]))
    # One product has many SKUs, and a GTIN says nothing against an MPN: only like kinds can differ.
    kinds = codes.select(pl.col("gtin", "mpn").is_not_null().any().over(pl.Series(products))).to_numpy()
    only_skus = (np.bincount(products)[products] > 1) & ~kinds.any(axis=1)
    kinds = np.column_stack([kinds, only_skus])
    differ = (products[left] != products[right]) & (kinds[left] & kinds[right]).any(axis=2)
    differ[:, :-1] &= (similarity > 0) & (differ[:, :-1].cumsum(axis=1) <= _PARTNERS)
    return _distinct(left, right, differ)


def _distinct(left: Integers, right: Integers, kept: np.ndarray) -> pl.DataFrame:
    pairs = {"left": np.minimum(left, right)[kept], "right": np.maximum(left, right)[kept]}
    return pl.DataFrame(pairs).unique().sort("left", "right")
