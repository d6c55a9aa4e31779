"""Matching given pairs, linking two tables and de-duplicating one, with a trained matcher or without."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit

from annotator.arrays import Floats, Ints, distinct, locate, pack, pick, unpack
from annotator.products import format1
from annotator.products.candidates import CERTAIN, candidate_pairs, settled_odds
from annotator.products.clusters import cluster, member_pairs, repeats
from annotator.products.columns import column_kinds, stacked
from annotator.products.offers import SIDES, Pairs
from annotator.products.records import ComparedRecords
from annotator.products.table_odds import CompetingPairs, learn_odds, odds_by_lead
from annotator.products.vectors import components

if TYPE_CHECKING:
    from annotator.products.matcher import Matcher

_CANDIDATES, _RIVALS = 10, 5  # sought for each offer of a table, and of given pairs
_ON_BOTH_SIDES = 0.1  # the share of offers, beyond which given pairs are drawn from one table
_REPEATED = 4.0  # the log odds of an offer and its repeat


@dataclass(frozen=True)
class MatchedOffers:
    pairs: pl.DataFrame  # left_id, right_id, confidence
    clusters: pl.DataFrame  # cluster, table if there are two, id: every offer


def match(pairs: Pairs, matcher: "Matcher | None" = None) -> pl.DataFrame:
    """For each pair, its label and the probability of that label."""
    settled = settled_odds(pairs.offers, pairs.left, pairs.right)
    odds = matcher.judge(pairs.offers)(pairs.left, pairs.right) if matcher else _untrained_odds(pairs)
    odds = np.where(np.isnan(settled), odds, settled)
    label = odds > (matcher.threshold if matcher else 0)
    confidence = expit(np.where(label, odds, -odds))
    return pl.DataFrame({"id": pairs.ids, "label": label.astype(np.int8), "confidence": confidence})


def link(left: pl.DataFrame, right: pl.DataFrame, matcher: "Matcher | None" = None) -> MatchedOffers:
    """The offers of two tables that are the same product."""
    offers, table = stacked(left, right), np.repeat([0, 1], [left.height, right.height])
    if matcher and matcher.is_format1:
        pairs = format1.link_rows(left, right, matcher)
        clusters = components(offers.height, pairs["left"].to_numpy(), pairs["right"].to_numpy())
    else:
        matches, clusters, copy_of = _resolve(offers, table, matcher)
        pairs, clusters = member_pairs(matches, copy_of), clusters[copy_of]
    return _by_id(offers["id"], pairs, pl.DataFrame({"cluster": clusters, "table": np.array(SIDES)[table]}))


def dedupe(offers: pl.DataFrame, matcher: "Matcher | None" = None) -> MatchedOffers:
    """The offers of one table that are the same product. A pair is as sure as its whole cluster."""
    matches, clusters, copy_of = _resolve(offers, np.zeros(offers.height, int), matcher)
    joined = matches.unpivot(list(SIDES), index="confidence").group_by("value").agg(pl.max("confidence"))
    sureness = np.full(clusters.max() + 1, expit(_REPEATED))
    np.minimum.at(sureness, clusters[joined["value"].to_numpy()], joined["confidence"].to_numpy())
    every = np.arange(len(sureness))
    pairs = member_pairs(
        pl.DataFrame({"left": every, "right": every, "confidence": sureness}), clusters[copy_of]
    )
    pairs = pairs.filter(pl.col("left") < pl.col("right"))
    return _by_id(offers["id"], pairs, pl.DataFrame({"cluster": clusters[copy_of]}))


def _by_id(ids: pl.Series, pairs: pl.DataFrame, clusters: pl.DataFrame) -> MatchedOffers:
    return MatchedOffers(
        pairs.select(left_id=ids[pairs["left"]], right_id=ids[pairs["right"]], confidence="confidence"),
        clusters.with_columns(id=ids).sort("cluster", maintain_order=True),
    )


def _untrained_odds(pairs: Pairs) -> Floats:
    """The pairs' offers are taken as tables, in which each pair has rivals to learn from."""
    kinds = column_kinds(pairs.offers)
    first, copy_of = repeats(pairs.offers, kinds, np.zeros(pairs.offers.height, int))
    offers, left, right = pairs.offers[first], copy_of[pairs.left], copy_of[pairs.right]
    records, rows, others = ComparedRecords(offers, kinds), distinct(left), distinct(right)
    apart = left != right
    on_both_sides = np.setdiff1d(np.intersect1d(rows, others), left[~apart])
    one_table = len(on_both_sides) > _ON_BOTH_SIDES * offers.height
    if one_table:
        left, right = np.minimum(left, right), np.maximum(left, right)
        rows = others = np.arange(offers.height)
    rivals = candidate_pairs(offers, records.search_vectors(), rows, others, _RIVALS)
    given = pack(left, right)
    judged = distinct(np.concatenate([given[apart] if one_table else given, pack(*rivals)]))
    one, other = unpack(judged)
    odds, _ = learn_odds(records, one, other, settled_odds(offers, one, other), one_table=one_table)
    repeated = np.where(offers["title"][left] == "", -_REPEATED, _REPEATED)
    return np.where(apart, pick(odds, locate(judged, given)), repeated)


def _resolve(listed: pl.DataFrame, table: Ints, matcher: "Matcher | None") -> tuple[pl.DataFrame, Ints, Ints]:
    """The matches among the distinct offers, the cluster of each, and which of them each row is."""
    kinds = column_kinds(listed)
    first, copy_of = repeats(listed, kinds, table)
    offers, one_table = listed[first], not table.any()
    records, rows = ComparedRecords(offers, kinds), np.flatnonzero(table[first] == 0)
    others = rows if one_table else np.flatnonzero(table[first])
    left, right = candidate_pairs(offers, records.search_vectors(), rows, others, _CANDIDATES)
    settled = settled_odds(offers, left, right)
    if matcher:
        judge = matcher.judge(offers)
        alone = np.where(np.isnan(settled), judge(left, right), settled)
        odds = np.where(
            np.isnan(settled),
            CompetingPairs(alone, left, right, one_table=one_table).cautious_odds(),
            settled,
        )
    else:
        odds, judge = learn_odds(records, left, right, settled, one_table=one_table)

    def judge_or_settle(one: Ints, other: Ints) -> Floats:
        by_gtin = settled_odds(offers, one, other)
        return np.where(np.isnan(by_gtin), judge(one, other), by_gtin)

    left, right, odds = left[odds > 0], right[odds > 0], odds[odds > 0]
    clusters = cluster(offers.height, left, right, odds, judge_or_settle)
    apart = clusters[left] != clusters[right]
    # An offer that fitted two unlike ones is in doubt with either.
    contested = np.isin([left, right], [left[apart], right[apart]]).any(axis=0) & (odds < CERTAIN)
    one, other = left[contested], right[contested]
    odds[contested] = np.minimum(
        odds[contested], odds_by_lead(judge(one, other), one, other, apart[contested])
    )
    matches = pl.DataFrame({"left": left, "right": right, "confidence": expit(odds)})
    return matches.filter(~apart), clusters, copy_of
