"""Words that confirmed texts write otherwise than the graph does, such as Hosp for Hospital, or only add."""

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.graph.index import Index
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import Variants
from annotator.text.names import Form

_NAMES_PER_ENTITY = 60
_MOST_CHANGES = 3  # in one text
_PER_WORD, _PER_TEXT = 4, 12
_LEAST_WEIGHT = 0.004
_WORDS = pl.col("key").str.split(" ")
_SPELT_OUT = [Form.LABEL, Form.BASE, Form.ALIAS]


def learn_rewrites(keys: pl.Series, entity: Ints, index: Index) -> pl.DataFrame:
    """From confirmed pairs: a `word`, what stands `instead` in the graph's name (perhaps ""), and a `weight`.

    The weight is the share of the entities written with that word for which the rewrite gives a name.
    """
    texts = pl.DataFrame({"key": keys, "entity": entity}).unique().select("entity", words=_WORDS)
    names = index.entities.names
    owner, place = names.of(texts["entity"].to_numpy(), _NAMES_PER_ENTITY)
    spelt = np.isin(names.form[place], _SPELT_OUT)
    pairs = texts[owner[spelt]].with_columns(key=index.names.key.take(names.name[place[spelt]]))
    extra, missing = pl.col("word").list.len(), pl.col("instead").list.len()
    seen = (
        pairs.select(
            "entity",
            word=pl.col("words").list.set_difference(_WORDS),
            instead=_WORDS.list.set_difference("words"),
        )
        .filter(((extra == 1) & (missing == 1)) | (extra.is_between(1, _MOST_CHANGES) & (missing == 0)))
        .with_columns(pl.col("instead").list.first().fill_null(""))
        .explode("word")
        .filter(~(pl.col("word") + pl.col("instead")).str.contains(r"\d"))
        .group_by("word", "instead")
        .agg(seen=pl.col("entity").n_unique())
    )
    chances = texts.explode("words").group_by(word="words").agg(chances=pl.col("entity").n_unique())
    return (
        seen.join(chances, on="word")
        .select("word", "instead", weight=pl.col("seen") / (pl.col("chances") + 1))
        .sort("word", "weight", "instead", descending=[False, True, False])
        .group_by("word", maintain_order=True)
        .head(_PER_WORD)
    )


def found_by_rewriting(keys: pl.Series, rewrites: pl.DataFrame, index: Index) -> pl.DataFrame:
    """The entities with a name that a key becomes, in any order of words.

    For each `sought` place among the keys and `number` of an entity: the `weight` of its best rewriting,
    and that of the best one that is `reworded` without leaving a word out.
    """
    texts = pl.DataFrame({"key": keys}).select(
        sought=pl.int_range(pl.len()), words=_WORDS, so_far=1.0, whole=True, last=pl.lit("")
    )
    rounds = []
    for _ in range(_MOST_CHANGES):
        texts = (
            texts.with_columns(word="words")
            .explode("word")
            .filter(pl.col("word") > pl.col("last"))  # so that each set of changes is tried once
            .join(rewrites, on="word")
            .select(
                "sought",
                words=pl.col("words")
                .list.set_difference(pl.concat_list("word"))
                .list.concat("instead")
                .list.filter(pl.element() != "")
                .list.sort(),
                so_far=pl.col("so_far") * pl.col("weight"),
                whole=pl.col("whole") & (pl.col("instead") != ""),
                last="word",
            )
            .with_columns(key=pl.col("words").list.join(" "))
            .filter(pl.col("so_far") >= _LEAST_WEIGHT, pl.col("key") != "")
            .sort("so_far", "key", "last", descending=True)
            .group_by("sought", maintain_order=True)
            .head(_PER_TEXT)
        )
        rounds.append(texts)
    tried = pl.concat(rounds, rechunk=True)
    number = np.arange(tried.height)
    lookup = Lookup(index, Variants.of(number, np.zeros(tried.height, np.uint8), tried["key"]))
    hits = lookup.exact(number) + lookup.near(number, 1)
    hits = hits[np.isin(hits.form, _SPELT_OUT)]
    weight = pl.col("so_far").sqrt()
    return (
        tried[hits.mention]
        .with_columns(number=hits.entity.astype(np.int64), key=index.names.key.take(hits.name))
        .filter(_WORDS.list.sort() == pl.col("words"))
        .group_by("sought", "number")
        .agg(weight=weight.max(), reworded=(weight * pl.col("whole")).max())
    )
