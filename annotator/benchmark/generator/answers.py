"""The gold of a finished frame of cells. It is worked out last, so that it holds for what is left."""

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, join
from annotator.benchmark.generator.cells import COLUMN, IS_TARGET
from annotator.graph.index import Alternatives, Index
from annotator.graph.storage import Strings
from annotator.semtab.gold import NIL

_FARTHEST_TYPE = 3  # mean steps from a column's entities; what lies higher says nothing of them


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
    """Of the classes that all a column's entities share, the narrowest are `answers`, the rest `okay`."""
    shared = _shared_classes(index, cells)
    ancestors = index.classes.ancestors
    owner, place = ancestors.of(shared["type"].to_numpy())
    pairs = shared[owner].select(*COLUMN, "type", above=ancestors.type[place])
    # Classes in a cycle are equally narrow.
    turned = pairs.rename({"type": "above", "above": "type"})
    wider = pairs.join(turned, on=pairs.columns, how="anti").select(*COLUMN, type="above", wide=True).unique()
    iri, wide = pl.col("iri"), pl.col("wide").is_not_null()
    perfect = ~wide & (pl.col("distance") <= _FARTHEST_TYPE)
    return (
        shared.with_columns(iri=index.classes.iri.take(shared["type"].to_numpy()))
        .join(wider, on=[*COLUMN, "type"], how="left")
        .group_by(COLUMN)
        .agg(answers=iri.filter(perfect).sort().str.join(" "), okay=iri.filter(~perfect).sort().str.join(" "))
        .filter(pl.col("answers") != "")
        .with_columns(pl.col("okay").replace("", None))
        .sort(COLUMN)
    )


def _shared_classes(index: Index, cells: pl.DataFrame) -> pl.DataFrame:
    named, sets = cells.filter(pl.col("entity") >= 0), index.classes.of_typeset
    typesets = named.select(*COLUMN, typeset=index.entities.typeset[named["entity"].to_numpy()]).unique()
    typesets = typesets.with_columns(needed=pl.len().over(COLUMN))
    owner, place = sets.of(typesets["typeset"].to_numpy())
    return (
        typesets[owner]
        .with_columns(type=sets.type[place], distance=sets.distance[place].astype(np.int64))
        .filter(~index.classes.general[sets.type[place]])
        .group_by(*COLUMN, "type")
        .agg(pl.col("distance").mean(), by_all=pl.len() == pl.col("needed").first())
        .filter("by_all")
    )


def cell_noise(cells: pl.DataFrame) -> pl.DataFrame:
    kinds = pl.col("noise").str.extract_all(r"\S+")
    return (
        cells.filter(IS_TARGET, pl.col("noise") != "")
        .select("table", "column", "row", kinds)
        .explode("noise")
    )
