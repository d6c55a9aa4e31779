"""The texts that a model saw confirmed in training, used as further names of their entities."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from annotator.arrays import distinct, pack, top, unpack
from annotator.graph.index import Index
from annotator.graph.probes import near_probes, whole_probes, word_probes
from annotator.graph.storage import HashTable, Strings
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.pipeline.features.feature import AGAINST, EITHER, FOR, CandidatePairs, Feature, Proposals
from annotator.pipeline.rewrites import found_by_rewriting
from annotator.pipeline.task import Options
from annotator.text.hashing import Letters, likeness
from annotator.text.keys import name_keys
from annotator.text.names import Form

if TYPE_CHECKING:
    from annotator.pipeline.ranking.model import Model

REMEMBERED_FEATURES = [
    Feature("remembered.text", FOR, "The cell's text was confirmed for it, and is no name in the graph."),
    Feature("remembered.name", FOR, "Likewise, but the text is a name there, or the entity has namesakes."),
    Feature(
        "remembered.text_otherwise", AGAINST, "The cell's text, no name in the graph, had another answer."
    ),
    Feature("remembered.name_otherwise", AGAINST, "Likewise, but the text is a name or stands for one."),
    Feature("remembered.misspelt", FOR, "The cell is a misspelling of a text that was confirmed for it."),
    Feature("remembered.similarity", FOR, "The cell is spelt like a text that was confirmed for it."),
    Feature("remembered.words", FOR, "The cell shares rare words with a text that was confirmed for it."),
    Feature("remembered.in_cell", FOR, "The cell holds the words of a text that was confirmed for it."),
    Feature("remembered.holds_cell", FOR, "A text that was confirmed for it holds the cell's words."),
    Feature("remembered.nearest", FOR, "Of all confirmed texts, the one most like the cell was for it."),
    Feature("remembered.rival", AGAINST, "The cell is like a text that was confirmed for something else."),
    Feature("remembered.rewritten", FOR, "The cell is its name, once changed as confirmed texts were."),
    Feature(
        "remembered.reworded", FOR, "The cell is its name, once words are swapped as in confirmed texts."
    ),
    Feature("remembered.best_word", FOR, "A word of the cell was mostly confirmed for it."),
    Feature("remembered.all_words", FOR, "The cell's words were often confirmed for it."),
    Feature("remembered.refused_word", AGAINST, "The cell adds a word that mostly went with no match."),
    Feature("remembered.count", EITHER, "It was often the answer in training."),
]
_PER_PROBE, _PER_TEXT = 60, 6
_LEAST_LIKENESS = 0.45
_LEAST_VOTE = 0.05
_NEVER_A_TYPO = r"\d+|\b\w{1,3}\b"  # "Plant 7" and "Type II" are one edit from other things


def as_arrays(confirmed: pl.DataFrame, rewrites: pl.DataFrame) -> dict[str, NDArray[Any]]:
    """For a model. `confirmed` has `text`, `entity` ("" for no match), `label`, and a `count` of cells."""
    arrays: dict[str, NDArray[Any]] = {}
    for column in (*confirmed, *rewrites):
        name = f"remembered.{column.name}"
        is_text = column.dtype == pl.String
        arrays |= Strings.encode(name, column) if is_text else {name: column.to_numpy().astype(np.float32)}
    return arrays


def _stored(arrays: Mapping[str, NDArray[Any]], number: str, *texts: str) -> pl.DataFrame:
    strings = {
        name: Strings(arrays[f"remembered.{name}.data"], arrays[f"remembered.{name}.offsets"]).all()
        for name in texts
    }
    return pl.DataFrame({number: arrays[f"remembered.{number}"], **strings})


def with_remembered(options: Options, model: "Model") -> Options:
    if (names := _names_of(model)) is None:
        return options
    features = (replace(each, compute=partial(names.feature, each.name)) for each in REMEMBERED_FEATURES)
    return replace(
        options, features=(*options.features, *features), generators=(*options.generators, names.propose)
    )


def with_remembered_variants(variants: Variants, texts: pl.Series, model: "Model") -> Variants:
    """A confirmed text, or a misspelling of one, is also read as the label of its entity."""
    if (names := _names_of(model)) is None:
        return variants
    same = names.like(name_keys(texts)).filter(pl.col("exact") | pl.col("misspelt"))
    read = same.select("sought", key=name_keys(same["label"])).filter(pl.col("key") != "")
    read = read.unique(maintain_order=True)
    kind = np.full(read.height, VariantKind.REMEMBERED, np.uint8)
    return variants + Variants.of(read["sought"].to_numpy(), kind, read["key"])


@lru_cache(maxsize=2)
def _names_of(model: "Model") -> "_Names | None":
    return _Names(model.arrays) if "remembered.count" in model.arrays else None


class _Names:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        stored = _stored(arrays, "count", "text", "entity", "label")
        self._rewrites = _stored(arrays, "weight", "word", "instead").cast({"weight": pl.Float64})
        count = pl.col("count")
        self._names = (
            stored.with_columns(key=name_keys(stored["text"]))
            .filter(pl.col("key") != "")
            .group_by("key", "entity", maintain_order=True)
            .agg(pl.col("label").first(), count.sum())
            .with_columns(share=count / count.sum().over("key"), answers=count.sum().over("entity"))
            .sort("count", descending=True, maintain_order=True)
        )
        self._votes = (
            _stems(self._names)
            .group_by("stem", "entity")
            .len()
            .select("stem", "entity", vote=pl.col("len") / (pl.col("len").sum().over("stem") + 1))
            .filter(pl.col("vote") >= _LEAST_VOTE)
        )
        is_refused = pl.col("entity") == ""
        self._refusals = (
            _stems(self._names)
            .group_by("stem")
            .agg(refused_word=is_refused.mean() ** 2 * is_refused.sum().log1p())
            .filter(pl.col("refused_word") > 0)
        )
        letters = Letters.of(self._names["key"])
        squeezed = letters.squeezed()
        self._signature = squeezed.signatures()
        probes = zip(whole_probes(squeezed), near_probes(squeezed), word_probes(letters), strict=True)
        name, hashes = map(np.concatenate, probes)
        self._probes = HashTable(HashTable.encode(hashes.astype(np.uint64, copy=False), name))
        self._values = WeakKeyDictionary[CandidatePairs, pl.DataFrame]()

    def like(self, keys: pl.Series) -> pl.DataFrame:
        """The remembered names most like each key, whose place is `sought`."""
        letters = Letters.of(keys)
        squeezed = letters.squeezed()
        probes = zip(whole_probes(squeezed), near_probes(squeezed, 2), word_probes(letters), strict=True)
        owner, hashes = map(np.concatenate, probes)
        probe, name = self._probes.find(hashes.astype(np.uint64, copy=False), _PER_PROBE)
        sought, name = unpack(distinct(pack(owner[probe], name)))
        score = likeness(self._signature[name], squeezed.signatures()[sought])
        score += (keys.gather(sought) == self._names["key"].gather(name)).to_numpy()
        best = top(sought, score, _PER_TEXT)
        best = best[score[best] >= _LEAST_LIKENESS]
        found = self._names[name[best]].with_columns(sought=sought[best], written=keys.gather(sought[best]))
        pairs = found["written"].to_list(), found["key"].to_list()
        edits, exact = pl.col("edits"), pl.col("edits") == 0
        fixed = [pl.col(side).str.extract_all(_NEVER_A_TYPO) for side in ("written", "key")]
        allowed = (
            pl.col("key").str.len_bytes().cast(pl.Int32).pipe(lambda n: (n >= 6) + (n >= 14).cast(pl.Int32))
        )
        return found.with_columns(
            edits=cpdist(*pairs, scorer=OSA.distance).astype(np.int32),
            similarity=cpdist(*pairs, scorer=fuzz.token_sort_ratio) / 100,
        ).with_columns(
            exact=exact,
            misspelt=(edits <= allowed) & (fixed[0] == fixed[1]) & ~exact.any().over("sought"),
        )

    def propose(self, texts: pl.Series, index: Index) -> Proposals:
        keys = name_keys(texts)
        alike = self.like(keys)
        found = [
            each.select("sought", number=index.find_iris(each["entity"]))
            for each in (alike, self._voted(keys).group_by("sought").head(2))
        ]
        found.append(found_by_rewriting(keys, self._rewrites, index).select("sought", "number"))
        known = alike.filter("exact")
        new = pl.concat(found).join(known, on="sought", how="anti")
        both = pl.concat([new, found[0].filter(alike["exact"])])
        return Proposals(both["sought"].to_numpy(), both["number"].to_numpy())

    def _voted(self, keys: pl.Series) -> pl.DataFrame:
        """For each key, the entities for which its words were confirmed, the likeliest first."""
        stems = _stems(pl.DataFrame({"key": keys, "sought": np.arange(len(keys))}))
        return (
            stems.with_columns(words=pl.len().over("sought"))
            .join(self._votes, on="stem", maintain_order="left")
            .group_by("sought", "entity")
            .agg(best_word=pl.col("vote").max(), all_words=(pl.col("vote") / pl.col("words")).sum())
            .sort("all_words", "entity", descending=True)
        )

    def _refused(self, pairs: CandidatePairs) -> pl.DataFrame:
        """For each `cell` and `label`, how surely a word that only the cell has went with no match."""
        both = pl.DataFrame({"cell": pairs.text, "label": pairs.label}).unique()
        written, named = (_stems(both.with_columns(key=name_keys(side))) for side in both)
        added = written.join(self._refusals, on="stem").join(named, on=["cell", "label", "stem"], how="anti")
        return added.group_by("cell", "label").agg(pl.col("refused_word").max())

    def feature(self, name: str, pairs: CandidatePairs) -> NDArray[Any]:
        if pairs not in self._values:
            self._values[pairs] = self._compare(pairs)
        return self._values[pairs][name.removeprefix("remembered.")].to_numpy()

    def _compare(self, pairs: CandidatePairs) -> pl.DataFrame:
        """All the features, for each pair."""
        index, texts = pairs.index, pairs.text.unique(maintain_order=True)
        keys = name_keys(texts)
        found = self.like(keys)
        # Such a text may have been confirmed only for what its row said.
        named = (_entities_named(index, found["written"]) > 0) | (
            _entities_named(index, name_keys(found["label"])) > 1
        )
        in_cell, holds_cell = (_shared_words(index, found[a], found[b]) for a, b in _BOTH_WAYS)
        found = found.with_columns(
            cell=texts.gather(found["sought"]),
            is_name=named,
            in_cell=in_cell,
            holds_cell=holds_cell,
            words=np.sqrt(in_cell * holds_cell),
        ).with_columns(closeness=(pl.col("words") + pl.col("similarity")) / 2)
        candidates = pl.DataFrame({"cell": pairs.text, "iri": index.entities.iri.take(pairs.entity)})
        own, share = pl.col("entity") == pl.col("iri"), pl.col("share")
        confirmed = (share * (own & pl.col("exact"))).sum()
        otherwise = pl.col("exact").any() & (confirmed == 0)
        closeness, is_name = pl.col("closeness"), (pl.col("is_name") & pl.col("exact")).any()
        times = ((pl.col("count") * pl.col("exact")).sum() + 1).log(2).clip(upper_bound=3)
        values = (
            candidates.unique()
            .join(found, on="cell")
            .group_by("cell", "iri")
            .agg(
                *((pl.col(name) * own).max() for name in ("similarity", "words", "in_cell", "holds_cell")),
                text=confirmed * ~is_name,
                name=confirmed * is_name * times,
                text_otherwise=otherwise & ~is_name,
                name_otherwise=(otherwise & is_name) * times,
                misspelt=(share * (own & pl.col("misspelt") & ~pl.col("is_name"))).max(),
                nearest=(closeness * (own & (closeness == closeness.max()))).max(),
                rival=(closeness * ~own).max(),
            )
        )
        answers = self._names.select(iri="entity", count=pl.col("answers").log1p() / 3).unique("iri")
        values = candidates.join(values, on=["cell", "iri"], how="left", maintain_order="left")
        values = values.join(answers, on="iri", how="left", maintain_order="left")
        voted, rewritten = (
            each.with_columns(cell=texts.gather(each["sought"])).drop("sought")
            for each in (self._voted(keys), found_by_rewriting(keys, self._rewrites, index))
        )
        values = values.join(
            voted.rename({"entity": "iri"}), on=["cell", "iri"], how="left", maintain_order="left"
        )
        values = values.with_columns(number=pairs.entity.astype(np.int64))
        values = values.join(
            rewritten.rename({"weight": "rewritten"}),
            on=["cell", "number"],
            how="left",
            maintain_order="left",
        )
        values = values.with_columns(label=pairs.label).join(
            self._refused(pairs), on=["cell", "label"], how="left", maintain_order="left"
        )
        return values.drop("cell", "iri", "number", "label").cast(pl.Float32).fill_null(0)


def _entities_named(index: Index, keys: pl.Series) -> NDArray[np.int64]:
    number = np.arange(len(keys))
    hits = Lookup(index, Variants.of(number, np.zeros(len(keys), np.uint8), keys)).exact(number).best()
    return np.bincount(hits.mention[hits.form <= Form.LISTED], minlength=len(keys))


def _stems(frame: pl.DataFrame) -> pl.DataFrame:
    stems = pl.col("key").str.split(" ").list.eval(pl.element().str.head(5)).list.unique(maintain_order=True)
    return frame.with_columns(stem=stems).explode("stem")


_BOTH_WAYS = [("key", "written"), ("written", "key")]


def _shared_words(index: Index, keys: pl.Series, others: pl.Series) -> NDArray[np.float64]:
    """The share of each key's words that the other key holds too, by their rarity in the graph."""
    (owner, hashes), (other, other_hashes) = (word_probes(Letters.of(each)) for each in (keys, others))
    weight = 1 / (1 + np.log1p(index.names.probes.ranges(hashes)[1]) / 4) ** 2
    shared = np.isin(hashes + owner.astype(np.uint64), other_hashes + other.astype(np.uint64))
    return np.bincount(owner, weight * shared, len(keys)) / np.bincount(owner, weight, len(keys)).clip(1e-6)
