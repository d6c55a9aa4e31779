"""Matching given pairs and whole tables, with a trained matcher or without one."""

import json
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit

from annotator.products.compare import Features, Profiles, compare, in_batches
from annotator.products.identifiers import gtins
from annotator.products.offers import SIDES, Pairs, distinct_rows
from annotator.products.vectors import Floats, Integers, components, nearest

if TYPE_CHECKING:
    from annotator.products.matcher import Matcher

_BLOCKING = {"title_grams": 0.6, "title": 0.1, "code_grams": 0.15, "text": 0.15}
_CANDIDATES = 10  # for each offer of either table
_CERTAIN = 20.0  # the log odds of two offers with one GTIN
_LIMIT = 8.0  # beyond these log odds, a pair or a rival is no more convincing
_DUPLICATE_ODDS, _DUPLICATE_GAP = 2.0, 0.5


@dataclass(frozen=True)
class Linked:
    pairs: pl.DataFrame  # left_id, right_id, confidence
    clusters: pl.DataFrame  # cluster, table, id: every offer of both tables


def default_weights() -> dict[str, dict[str, float]]:
    """Logistic weights for a `pair` alone, and for a `choice` among rivals."""
    return json.loads(resources.files(__package__).joinpath("weights.json").read_text())


def match(pairs: Pairs, matcher: "Matcher | None" = None) -> pl.DataFrame:
    """For each pair, its label and the probability of that label."""
    odds = _log_odds(pairs.offers, Profiles.of(pairs.offers), pairs.left, pairs.right, matcher)
    return pl.DataFrame(
        {"id": pairs.ids, "label": (odds > 0).astype(np.int8), "confidence": expit(abs(odds))}
    )


def link(left: pl.DataFrame, right: pl.DataFrame, matcher: "Matcher | None" = None) -> Linked:
    """The offers of two tables that are the same product."""
    listed = pl.concat([left.with_columns(table=pl.lit("left")), right.with_columns(table=pl.lit("right"))])
    # Copies of an offer are judged once, or they would count as one another's rivals.
    offers, copy_of = distinct_rows(listed.drop("id", "url", "sku"))
    profiles = Profiles.of(offers)
    candidates = block(offers, profiles, copy_of[left.height])
    odds = _log_odds(offers, profiles, candidates["left"].to_numpy(), candidates["right"].to_numpy(), matcher)
    found = _decide(candidates.with_columns(odds=odds))
    for side in SIDES:
        found = found.join(pl.DataFrame({side: copy_of}).with_row_index(f"{side}_row"), side)
    found = found.sort("left_row", "right_row")
    one, other = found["left_row"].to_numpy(), found["right_row"].to_numpy()
    clusters = listed.select(cluster=components(listed.height, one, other), table="table", id="id")
    return Linked(
        found.select(left_id=listed["id"][one], right_id=listed["id"][other], confidence="confidence"),
        clusters.sort("cluster", maintain_order=True),
    )


def block(offers: pl.DataFrame, profiles: Profiles, split: int) -> pl.DataFrame:
    """Pairs worth judging, of a row below `split` and a row from there on."""
    vectors = profiles.search_vectors(profiles.weights(), _BLOCKING)
    sides = np.split(np.arange(offers.height), [split])
    found = []
    for (queries, targets), names in [(sides, ["left", "right"]), (sides[::-1], ["right", "left"])]:
        near, similarity = nearest(vectors[queries], vectors[targets], _CANDIDATES)
        found.append(
            pl.DataFrame(
                [queries[similarity.nonzero()[0]], targets[near[similarity > 0]]], names, orient="col"
            )
        )
    codes = pl.DataFrame({"left": np.arange(offers.height), "gtin": gtins(offers["gtin"])})
    one, other = codes[:split], codes[split:].rename({"left": "right"})
    found += [
        one.join(other.unique("gtin", keep="first"), "gtin"),
        one.unique("gtin", keep="first").join(other, "gtin"),
    ]
    return pl.concat(part.select("left", "right") for part in found).unique().sort("left", "right")


def untrained_features(
    profiles: Profiles, weights: dict[str, Floats], left: Integers, right: Integers
) -> Features:
    """Few and general, so that weights fitted on one kind of goods hold for others."""
    features = compare(profiles, weights, left, right)
    names = [
        "title_grams_cosine",
        "text_code_grams_cosine",
        "code_grams_covered_high",
        "opening_in_text_high",
        "brand_in_text_high",
    ]
    return {name: np.nan_to_num(features[name]) for name in names} | {
        "numbers_differ": np.nan_to_num(1 - features["numbers_covered_high"]),
        "codes_differ": np.nan_to_num(1 - features["code_grams_covered_high"]),
        "conflicts": features["conflicts"],
    }


def assign(candidates: pl.DataFrame) -> pl.DataFrame:
    """One partner at most for each offer, best pairs first, each with its `lead` over the best rival."""
    ranked = candidates.sort("odds", descending=True, maintain_order=True)
    taken: set[int] = set()
    chosen = np.zeros(ranked.height, bool)
    for place, pair in enumerate(ranked.select("left", "right").iter_rows()):
        if taken.isdisjoint(pair):
            taken.update(pair)
            chosen[place] = True
    odds = pl.col("odds").clip(-_LIMIT, _LIMIT)
    rivals = [
        odds.filter(~pl.col("chosen")).max().over(side).fill_null(-_LIMIT) for side in ("left", "right")
    ]
    return ranked.with_columns(chosen=chosen).with_columns(
        strength=odds, lead=odds - pl.max_horizontal(rivals)
    )


def _log_odds(
    offers: pl.DataFrame, profiles: Profiles, left: Integers, right: Integers, matcher: "Matcher | None"
) -> Floats:
    if matcher:
        odds = matcher.log_odds(profiles, left, right)
    else:
        rarity, weights = profiles.weights(), default_weights()["pair"]
        odds = in_batches(
            lambda *rows: linear(weights, untrained_features(profiles, rarity, *rows)), left, right
        )
    codes, untitled = gtins(offers["gtin"]), (profiles.texts["title"] == "").to_numpy()
    odds[untitled[left] | untitled[right]] = -_LIMIT
    same = codes[left] == codes[right]  # null unless both offers have one
    return np.where(same.is_null(), odds, np.where(same.fill_null(False), _CERTAIN, -_CERTAIN))


def linear(weights: dict[str, float], features: Features) -> Floats:
    return np.sum([weights[name] * values for name, values in features.items()], axis=0) + weights["bias"]


def _decide(candidates: pl.DataFrame) -> pl.DataFrame:
    ranked = assign(candidates)
    chosen = ranked.filter("chosen")
    odds = linear(
        default_weights()["choice"], {name: chosen[name].to_numpy() for name in ("strength", "lead")}
    )
    kept = chosen.with_columns(confidence=expit(odds + _overlap_odds(odds)))
    kept = kept.filter(pl.col("confidence") > 0.5, pl.col("odds") > -_LIMIT)
    certain = ranked.filter(odds=_CERTAIN).with_columns(confidence=1.0)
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
