"""What a sentence encoder makes of the cells that are still in doubt."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, distinct, maxima, pack, unpack
from annotator.encoder import load_encoder
from annotator.graph.embeddings import Embeddings
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.lookup import Hits
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.settings import SETTINGS
from annotator.text.names import Form

_NAMES_PER_ENTITY = 24
_FEATURES = ("asked", "name", "label", "mean", "description")


@lru_cache(maxsize=2)
def embeddings(index: Index, encoder: str, cache: Path | None) -> Embeddings:
    return Embeddings(index, load_encoder(encoder), cache)


class Meanings:
    """The meanings of some of a batch's mentions."""

    def __init__(self, batch: Batch, index: Index, graph: Embeddings, keys: pl.Series, asked: Bools) -> None:
        self._index, self._graph, self._asked = index, graph, asked
        # A key is what the graph's names were embedded as, but it has lost the accents and the script.
        text = batch.mentions.text
        self._texts = text.zip_with(text.str.contains(r"[\p{L}--[a-zA-Z]]"), keys)

    def nearest_names(self) -> tuple[Ints, Ints]:
        mentions = np.flatnonzero(self._asked)
        text, name, _ = self._graph.names.nearest(self._texts.gather(mentions), SETTINGS.meaning_names)
        return mentions[text], name

    def features(self, hits: Hits) -> FeatureValues:
        """Features of the hits."""
        entities, count = self._index.entities, len(hits)
        asked = np.flatnonzero(self._asked[hits.mention] & (hits.name >= 0))
        # Names that are not stored cost an embedding each.
        owner, place = entities.names.of(
            hits.entity[asked], _NAMES_PER_ENTITY if len(self._graph.names.stored) else 1
        )
        spelt = ~np.isin(entities.names.form[place], [Form.BASE, Form.LISTED, Form.INITIAL, Form.ACRONYM])
        own = pack(asked[owner[spelt]], entities.names.name[place[spelt]])
        labelled = own[entities.names.form[place[spelt]] == Form.LABEL]
        found = asked[np.isin(hits.form[asked], [Form.ALIAS, Form.RELATED, Form.FORMER])]
        pairs = distinct(np.concatenate([own, pack(found, hits.name[found])]))
        hit, name = unpack(pairs)
        cosine = self._graph.names.cosines(self._texts, hits.mention[hit], name)
        described = asked[entities.description.counts(hits.entity[asked]) > 0]
        about = self._graph.descriptions.cosines(self._texts, hits.mention[described], hits.entity[described])
        values = (
            self._asked[hits.mention],
            maxima(hit, cosine, count),
            maxima(hit, cosine * np.isin(pairs, labelled), count),
            np.bincount(hit, cosine, count) / np.maximum(np.bincount(hit, minlength=count), 1),
            maxima(described, about, count),
        )
        return {f"meaning.{name}": each for name, each in zip(_FEATURES, values, strict=True)}


def without_meanings(count: int) -> FeatureValues:
    return {f"meaning.{name}": np.zeros(count, np.float32) for name in _FEATURES}
