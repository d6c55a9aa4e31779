"""De-duplication: a table is linked to itself as a list, each row with its own entry hidden."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, factorize, pack, unpack
from annotator.graph.indexing import index_in_memory
from annotator.graph.interface import LocalGraph
from annotator.graph.local.list_layout import find_layout
from annotator.graph.local.list_reading import as_rows
from annotator.graph.local.master_lists import MasterList, names_in
from annotator.graph.spec import ListColumns
from annotator.learning.clustering import Clusters, cluster
from annotator.pipeline.calibration.pairs import pair_odds, pair_probabilities
from annotator.pipeline.cascade.duplicates import PairOdds, settle_pairs
from annotator.pipeline.chunks import chunk, chunk_count
from annotator.pipeline.evidence.kind import RULES_OUT
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.run import score_batch
from annotator.pipeline.task import Constraints, Options, Task
from annotator.tables.table import Table
from annotator.text.hashing import numbered_texts
from annotator.text.keys import clean, name_keys
from annotator.text.sizes import Sizes

_REPEATED = 0.99  # the confidence that two rows which say the same are the same


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Pairs of places among a table's rows, the lower first, each with the probability of being the same."""

    left: Ints
    right: Ints
    probability: Floats


# From the distinct records, their numbers in the user's file and their pairs, to better probabilities.
Rescore = Callable[[pl.DataFrame, Ints, ScoredPairs], Floats]


def find_clusters(table: Table, rescore: Rescore | None = None) -> Clusters:
    """For each row, its cluster, numbered in the order of their first rows."""
    rows = as_rows(table)
    if not table.height or rows.select(pl.all().is_null().all()).to_numpy().all():
        return Clusters(np.arange(table.height), np.ones(table.height))
    layout = find_layout(rows, ListColumns())
    # A record's own id differs from that of its duplicates, and so tells nothing.
    if layout.id and layout.id not in layout.name and rows[layout.id].drop_nulls().is_unique().all():
        rows = rows.drop(layout.id)
    same: Ints = np.zeros(table.height, np.int64)
    for column in rows:
        text, texts = numbered_texts(column)
        same = factorize(pack(same, numbered_texts(clean(texts).str.to_lowercase())[0][text]))[1]
    is_empty = rows.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    _, first, same = np.unique(np.where(is_empty, ~np.arange(table.height), same), True, True)
    distinct, copy_of = factorize(first[same])
    pairs = score_pairs(rows[distinct], layout.name)
    if rescore:
        pairs = replace(pairs, probability=rescore(rows[distinct], table.rows[distinct], pairs))
    found = cluster(len(distinct), pairs.left, pairs.right, pairs.probability)
    is_repeat = (np.bincount(copy_of) > 1) & (np.bincount(found.cluster)[found.cluster] == 1)
    return Clusters(found.cluster[copy_of], np.where(is_repeat, _REPEATED, found.confidence)[copy_of])


def score_pairs(rows: pl.DataFrame, name: tuple[str, ...]) -> ScoredPairs:
    """`rows` is text, with null for an empty cell, and `name` holds the headers of a name's parts."""
    layout = replace(find_layout(rows, ListColumns(name=name)), id=None)
    numbers, model, names = np.arange(rows.height), shipped(), names_in(rows, layout)
    if 2 * (name_keys(names.drop_nulls()) != "").sum() <= names.count():  # mere symbols cannot be looked up
        return ScoredPairs(numbers[:0], numbers[:0], np.empty(0))
    listed = MasterList("records", "records", rows, layout, pl.Series(numbers).cast(pl.String), ())
    graph = LocalGraph(index_in_memory(listed.triples()))
    others = rows.drop(name if len(name) == 1 else ())
    cells = pl.concat([names.alias(""), *(each.alias("") for each in others)], rechunk=True)
    table = Table("records", ["name", *others.columns], cells.fill_null(""), numbers, None)
    task = Task(table, constraints=Constraints(link=(0,)), is_reference=True)
    own = graph.whole.find_iris(listed.ids)

    def judged(part: Task) -> PairOdds:
        scored = score_batch([part], graph, Options(), model)
        batch, candidates = scored.scorer.batch, scored.candidates
        at = np.flatnonzero(batch.cells.column[candidates.cell] == 0)
        return PairOdds(
            batch.row_numbers(candidates.cell[at]), candidates.entity[at], pair_odds(scored, model)[at]
        )

    found, later = [judged(first := chunk(task, 0))], range(1, chunk_count(task))
    if later and (settled := settle_pairs(task, first.table, found[0], graph.whole, own)):
        found, task = found + settled[0], settled[1].of(task)
        later = range(chunk_count(task))
    found += [judged(chunk(task, number)) for number in later]
    one, entity, odds = map(np.concatenate, zip(*found, strict=True))
    other = own.argsort()[entity]
    pairs, pair = factorize(pack(np.minimum(one, other), np.maximum(one, other)))
    (left, right), both_ways = unpack(pairs), np.bincount(pair, odds) / np.bincount(pair)
    # The networks may take M13 for a slip in M3.
    both_ways = both_ways + RULES_OUT * Sizes(name_keys(names.fill_null(""))).differ(left, right)
    return ScoredPairs(left, right, pair_probabilities(rows.height, left, right, both_ways))
