"""From matching pairs to clusters, and from repeated offers to one and back."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from annotator.arrays import Floats, Ints, ranks
from annotator.products.attributes import plain
from annotator.products.candidates import CERTAIN
from annotator.products.columns import ColumnContent
from annotator.products.identifiers import gtins
from annotator.products.offers import distinct_rows
from annotator.products.vectors import components
from annotator.text.keys import name_keys

_COMPARED = 20  # further offers of a would-be cluster that each is compared with
_UNLIKE = -1.0  # log odds, below which two offers cannot share a cluster
_MOST_LISTED = 400  # pairs between two groups of offers; beyond that, just enough to connect them
_SHOP_COLUMNS = ("price", "category")  # in which the offers of one product may differ


def repeats(offers: pl.DataFrame, kinds: dict[str, ColumnContent], table: Ints) -> tuple[Ints, Ints]:
    """The first row of each distinct offer, and which distinct offer each row is.

    Rows of one table are repeats if they have one title, and differ in nothing that names a product.
    """
    title = name_keys(plain(offers["title"]))
    key = [pl.Series(table), title, gtins(offers["gtin"]).fill_null("")]
    key.append(pl.Series(np.where(title == "", np.arange(offers.height), -1)))
    key += [
        name_keys(offers[name])
        for name, kind in kinds.items()
        if kind not in (ColumnContent.KEY, ColumnContent.PROSE) and name not in _SHOP_COLUMNS
    ]
    _, copy_of = distinct_rows(pl.DataFrame({str(place): part for place, part in enumerate(key)}))
    return np.unique(copy_of, return_index=True)[1], copy_of


def cluster(count: int, left: Ints, right: Ints, odds: Floats, judge: Callable[[Ints, Ints], Floats]) -> Ints:
    """Join the matches, surest first, unless that would bring together offers that `judge` finds unlike."""
    certain = odds >= CERTAIN
    product = components(count, left[certain], right[certain])
    one, other = _nearby(count, left, right)
    judged = pl.DataFrame(
        {
            "one": np.minimum(product[one], product[other]),
            "other": np.maximum(product[one], product[other]),
            "odds": judge(one, other),
        }
    )
    unlike: dict[int, set[int]] = defaultdict(set)
    for first, second, _ in judged.group_by("one", "other").max().filter(pl.col("odds") < _UNLIKE).rows():
        unlike[first].add(second)
        unlike[second].add(first)
    home, members = list(range(count)), [{each} for each in range(count)]
    order = np.argsort(-odds, kind="stable")
    for first, second in zip(product[left[order]].tolist(), product[right[order]].tolist(), strict=True):
        small, large = sorted((home[first], home[second]), key=lambda each: len(members[each]))
        if small != large and all(unlike[each].isdisjoint(members[large]) for each in members[small]):
            members[large] |= members[small]
            for each in members[small]:
                home[each] = large
    return distinct_rows(pl.DataFrame({"home": np.array(home)[product]}))[1]


def _nearby(count: int, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Pairs that the matches would connect: all of a small cluster's, and the closest of a large one's."""
    links = sparse.csr_matrix((np.ones(len(left)), (left, right)), (count, count))
    order, connected = reverse_cuthill_mckee(links).astype(np.int64), components(count, left, right)
    order = order[np.bincount(connected)[connected[order]] > 2]
    one = np.concatenate([order[:-step] for step in range(1, _COMPARED + 1)])
    other = np.concatenate([order[step:] for step in range(1, _COMPARED + 1)])
    within = connected[one] == connected[other]
    return one[within], other[within]


def member_pairs(groups: pl.DataFrame, group_of: Ints) -> pl.DataFrame:
    """For pairs of groups in `left` and `right`, the pairs of their members, with the other columns."""
    order = np.argsort(group_of, kind="stable")
    rows = pl.DataFrame({"group": group_of[order], "row": order, "first": ranks(group_of[order]) == 0})
    sizes = np.bincount(group_of)
    small = sizes[groups["left"].to_numpy()] * sizes[groups["right"].to_numpy()] <= _MOST_LISTED
    firsts, large = rows.filter("first"), groups.filter(~small)
    found = [
        pairs.join(one.select(left="group", one="row"), "left")
        .join(other.select(right="group", other="row"), "right")
        .with_columns(left="one", right="other")
        .drop("one", "other")
        for pairs, one, other in [
            (groups.filter(small), rows, rows),
            (large, firsts, rows),
            (large, rows, firsts),
        ]
    ]
    return pl.concat(found).unique(["left", "right"]).sort("left", "right")
