"""How a matching model of format 1 links two tables. Its odds are too raw for the usual way."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit

from annotator.arrays import Floats, Ints
from annotator.products.candidates import CERTAIN, candidate_pairs, settled_odds
from annotator.products.clusters import member_pairs
from annotator.products.compare import Profiles
from annotator.products.offers import SIDES, distinct_rows
from annotator.products.table_odds import assign

if TYPE_CHECKING:
    from annotator.products.matcher import Matcher

_FIELDS = ["title", "description", "brand", "specs", "category", "gtin", "mpn"]
_BLOCKING = {"title_grams": 0.6, "title": 0.1, "code_grams": 0.15, "text": 0.15}
_CANDIDATES = 10  # for each offer of either table
_LIMIT = 8.0  # beyond these log odds, a pair or a rival is no more convincing
_STRENGTH, _LEAD, _BIAS = 0.25, 0.81, -1.23
_DUPLICATE_ODDS, _DUPLICATE_GAP = 2.0, 0.5


def link_rows(left: pl.DataFrame, right: pl.DataFrame, matcher: "Matcher") -> pl.DataFrame:
    """`left`, `right` and `confidence`, with rows counted through both tables."""
    tables = [table.select(*_FIELDS, table=side) for side, table in enumerate((left, right))]
    # Copies of an offer are judged once, or they would count as one another's rivals.
    offers, copy_of = distinct_rows(pl.concat(tables))
    profiles = Profiles.of(offers)
    vectors = profiles.search_vectors(profiles.weights(), _BLOCKING)
    first, second = np.split(np.arange(offers.height), [copy_of[left.height]])
    one, other = candidate_pairs(offers, vectors, first, second, _CANDIDATES)
    settled = settled_odds(offers, one, other)
    odds = np.where(np.isnan(settled), matcher.judge(offers)(one, other), settled)
    return member_pairs(_decide(_ranked(one, other, odds)), copy_of)


def _ranked(left: Ints, right: Ints, odds: Floats) -> pl.DataFrame:
    """The pairs, best first, each with its `lead` over the best rival."""
    pairs = pl.DataFrame({"left": left, "right": right, "odds": odds, "chosen": assign(odds, left, right)})
    strength = pl.col("odds").clip(-_LIMIT, _LIMIT)
    rivals = [strength.filter(~pl.col("chosen")).max().over(side).fill_null(-_LIMIT) for side in SIDES]
    return pairs.sort("odds", descending=True, maintain_order=True).with_columns(
        strength=strength, lead=strength - pl.max_horizontal(rivals)
    )


def _decide(ranked: pl.DataFrame) -> pl.DataFrame:
    chosen = ranked.filter("chosen")
    odds = _STRENGTH * chosen["strength"].to_numpy() + _LEAD * chosen["lead"].to_numpy() + _BIAS
    kept = chosen.with_columns(confidence=expit(odds + _overlap_odds(odds)))
    kept = kept.filter(pl.col("confidence") > 0.5, pl.col("odds") > -_LIMIT)
    certain = ranked.filter(odds=CERTAIN).with_columns(confidence=1.0)
    found = [
        certain,
        kept,
        _duplicates(ranked, kept, "left", "right"),
        _duplicates(ranked, kept, "right", "left"),
    ]
    return pl.concat(part.select(*SIDES, "confidence") for part in found).unique(SIDES, keep="first")


def _overlap_odds(odds: Floats) -> float:
    """The log odds that an offer has a partner at all, by expectation maximisation from even odds."""
    prior, doubt = 0.0, 5  # imagined pairs of each label, which keep small tables near even odds
    for _ in range(50):
        matches = expit(odds + prior).sum()
        prior = np.log((matches + doubt) / (len(odds) - matches + doubt))
    return prior


def _duplicates(ranked: pl.DataFrame, kept: pl.DataFrame, spare: str, partner: str) -> pl.DataFrame:
    """Offers left over on one side that fit a matched offer as well as its partner does."""
    best = ranked.join(kept, spare, how="anti", maintain_order="left").unique(spare, keep="first")
    return (
        best.join(kept.select(partner, "confidence", to_beat="strength"), partner)
        .filter(pl.col("odds") > _DUPLICATE_ODDS, pl.col("strength") > pl.col("to_beat") - _DUPLICATE_GAP)
        .select("left", "right", "confidence")
    )
