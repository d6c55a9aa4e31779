"""The gold of a finished frame of cells. It is worked out last, so that it holds for what is left."""

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, join
from annotator.benchmark.generator.cells import COLUMN, IS_TARGET
from annotator.graph.hierarchy import narrowest, with_okay
from annotator.graph.index import Alternatives, Index
from annotator.graph.storage import Strings
from annotator.semtab.gold import NIL


def cell_answers(index: Index, cells: pl.DataFrame) -> pl.DataFrame:
    targets = cells.filter(IS_TARGET)
    answers = _listed(targets["entity"].to_numpy(), index.entities.iri, index.entities.redirects).fill_null(
        NIL
    )
    return targets.select("table", "row", "column", answers=answers)


def pair_answers(index: Index, cells: pl.DataFrame) -> pl.DataFrame:
    """Only columns in which some row still shows the fact."""
    subjects = cells.filter("is_subject").select("table", subject="column").unique()
    objects = cells.filter(pl.col("property") >= 0).select("table", "property", object="column").unique()
    pairs = subjects.join(objects, on="table").sort("table", "object")
    answers = _listed(pairs["property"].to_numpy(), index.properties.iri, index.properties.equivalents)
    return pairs.select("table", "subject", "object", answers=answers)


def _listed(ids: Ints, iris: Strings, alternatives: Alternatives) -> pl.Series:
    """Each one's IRI and then its alternatives, with spaces between; null for -1."""
    ids, places = factorize(ids)
    owner, other = join(alternatives.owner, ids)
    every = pl.concat([iris.take(ids), alternatives.iri.take(other)])
    lists = pl.DataFrame({"owner": np.append(np.arange(len(ids)), owner), "iri": every})
    joined = lists.group_by("owner", maintain_order=True).agg(pl.col("iri").str.join(" ", ignore_nulls=False))
    return joined["iri"].gather(places)


def column_answers(index: Index, cells: pl.DataFrame) -> pl.DataFrame:
    """By the organisers' rule: the commonest of the distinct entities' narrowest classes, unless it ties."""
    named = cells.filter(pl.col("entity") >= 0).select(*COLUMN, "entity").unique()
    owner, types = narrowest(index.classes, index.entities.typeset[named["entity"].to_numpy()])
    votes = named[owner].with_columns(type=types).group_by(*COLUMN, "type").len("votes")
    leaders = votes.filter(pl.col("votes") == pl.col("votes").max().over(COLUMN))
    winners = leaders.filter(pl.len().over(COLUMN) == 1).sort(COLUMN)
    perfect = winners["type"].to_numpy()
    okay = with_okay(index.classes, perfect).list.join(" ")
    return winners.select(*COLUMN, answers=index.classes.iri.take(perfect), okay=okay)


def cell_noise(cells: pl.DataFrame) -> pl.DataFrame:
    kinds = pl.col("noise").str.extract_all(r"\S+")
    return (
        cells.filter(IS_TARGET, pl.col("noise") != "")
        .select("table", "column", "row", kinds)
        .explode("noise")
    )
