"""What a model keeps besides its weights: the confirmed texts, and what it has learnt of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.graph.index import Index
from annotator.graph.storage import Arrays
from annotator.pipeline.features.feature import Feature
from annotator.pipeline.ranking.model import ENTITY_STEPS, Model
from annotator.pipeline.ranking.network import WEIGHT_STEPS, Network
from annotator.pipeline.remembered import as_arrays
from annotator.pipeline.rewrites import learn_rewrites
from annotator.text.keys import clean, name_keys
from annotator.training.column_classifier import fit_column_classifiers
from annotator.training.examples import Examples, texts_of
from annotator.training.sources import as_constraints, part_of

# What confirmed texts add to the logarithm of the odds before any fitting. A few corrections seldom
# repeat a text, so they could not teach this. A name of the graph may mean a namesake in the next row.
_FIRST_WEIGHTS = {
    "remembered.text": 6.0,
    "remembered.name": 1.0,
    "remembered.text_otherwise": -6.0,
    "remembered.name_otherwise": -0.5,
    "remembered.misspelt": 4.0,
}
_OWN_FEATURE = 4.0  # likewise, in the direction that its author gave it


class Memory:
    def __init__(self, examples: Sequence[Examples], index: Index, encoder: str | None) -> None:
        self._examples, self._index, self._encoder = examples, index, encoder
        parts = [_confirmed_texts(each, index) for each in examples if each.right["cea"].height]
        self._confirmed = pl.concat(parts).filter(pl.col("text") != "") if parts else None
        self.texts = 0 if self._confirmed is None else self._confirmed["text"].n_unique()

    def arrays(self, without: int | None = None) -> Arrays:
        """For a model, from the answers of all folds but one."""
        kept = pl.col("fold").ne_missing(without)
        arrays: dict[str, NDArray[Any]] = {}
        if self._confirmed is not None:
            counts = self._confirmed.filter(kept).group_by("text", "entity", "label").len("count")
            linked = counts.filter(pl.col("entity") != "")
            rewrites = learn_rewrites(
                name_keys(linked["text"]), self._index.find_iris(linked["entity"]), self._index
            )
            arrays |= as_arrays(counts.sort("text", "entity"), rewrites)
        labelled = [
            task
            for each in self._examples
            for task in as_constraints(each.tasks, replace(part_of(each.gold, kept), cea=None))
        ]
        return arrays | fit_column_classifiers(labelled, self._index, self._encoder)


def _confirmed_texts(examples: Examples, index: Index) -> pl.DataFrame:
    """The `text`, `entity` ("" for no match), `label` and `fold` of each answer to a cell."""
    gold = examples.gold.cea
    assert gold is not None
    right = examples.right["cea"].rename({"first": "column", "second": "row"})
    answers = texts_of(examples.tasks, gold).join(right, on=["table", "row", "column"], maintain_order="left")
    # An answer that this graph lacks may be in the next, so it is not remembered as no match.
    answers = answers.filter(pl.col("option").is_not_null() | (pl.col("answers").list.len() == 0))
    entity = answers["option"].fill_null(-1).to_numpy()
    return answers.select(
        "fold",
        text=clean(answers["text"]),
        entity=index.entities.iri.take(entity).fill_null(""),
        label=index.entities.label.take(entity).fill_null(""),
    )


def with_first_weights(model: Model, memory: Memory, added: Sequence[Feature]) -> Model:
    """The model, weighing confirmed texts and the user's own features as it should before any fitting."""
    weights = {each.name: _OWN_FEATURE * each.direction for each in added}
    weights |= _FIRST_WEIGHTS if memory.texts else {}
    networks = {step: _with_weights(model.networks[step], weights) for step in ENTITY_STEPS}
    return replace(model, networks={**model.networks, **networks})


def _with_weights(network: Network, weights: Mapping[str, float]) -> Network:
    """Further features, which act only through the first unit: the one that is not rectified."""
    added = np.zeros((len(network.bias), len(weights)), np.float32)
    added[0] = np.rint(np.array(list(weights.values())) * WEIGHT_STEPS**2 / network.output[0])
    return replace(network, names=[*network.names, *weights], inputs=np.hstack([network.inputs, added]))
