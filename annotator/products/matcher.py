"""A trained judge of pairs: boosted trees over what two offers share and what training recalls of them."""

from pathlib import Path

import lightgbm
import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.products import store
from annotator.products.compare import Profiles, in_batches
from annotator.products.memory import Memory, Neighbours
from annotator.products.offers import Pairs
from annotator.products.rehearsal import Rehearsal, feature_matrix
from annotator.products.vectors import Floats, Integers

_FIELDS = ["title", "description", "brand", "specs"]  # all that the matcher reads
_FEWEST_PAIRS = 10  # of each label
_MATCH_SHARE = 0.4  # the prior that confidences assume, whatever the mix of the training pairs
_TREES = 600
_BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.035,
    "num_leaves": 48,
    "feature_fraction": 0.25,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # more stall one another on a busy machine
    "verbose": -1,
}


class Matcher:
    def __init__(self, offers: pl.DataFrame, pairs: Integers, trees: lightgbm.Booster) -> None:
        self._offers, self._pairs, self._trees = offers, pairs, trees
        self._known = Profiles.of(offers)
        self._weights = self._known.weights()
        self._memory = Memory(self._known, pairs, np.arange(offers.height))

    @classmethod
    def train(cls, pairs: Pairs, labels: Integers) -> "Matcher":
        matches, others = int(labels.sum()), int((labels == 0).sum())
        if min(matches, others) < _FEWEST_PAIRS:
            raise AnnotatorError(
                f"has {matches:,} matches and {others:,} other pairs; training needs {_FEWEST_PAIRS} of each"
            )
        offers, labelled = pairs.offers.select(_FIELDS), np.column_stack([pairs.left, pairs.right, labels])
        features, answers = map(np.concatenate, zip(*Rehearsal(offers, labelled), strict=True))
        match_weight = (1 / answers.mean() - 1) * _MATCH_SHARE / (1 - _MATCH_SHARE)
        examples = lightgbm.Dataset(features, answers, weight=np.where(answers, match_weight, 1))
        return cls(offers, labelled, lightgbm.train(_BOOSTING, examples, _TREES))

    def log_odds(self, profiles: Profiles, left: Integers, right: Integers) -> Floats:
        near = Neighbours.of(profiles, self._known, self._weights)

        def judge(one: Integers, other: Integers) -> Floats:
            rows = np.column_stack([one, other])
            features = feature_matrix(profiles, self._weights, self._memory, rows, [near[one], near[other]])
            return np.asarray(self._trees.predict(features, raw_score=True, num_threads=1))

        return in_batches(judge, left, right)

    def save(self, path: Path) -> None:
        trees = self._trees.model_to_string().encode()
        store.save(path, "matching", {"offers": self._offers, "pairs": self._pairs, "trees.txt": trees})

    @classmethod
    def load(cls, path: Path) -> "Matcher":
        with store.opened(path, "matching") as parts:
            try:
                trees = lightgbm.Booster(model_str=parts["trees"].decode())
            except lightgbm.basic.LightGBMError as error:
                raise ValueError from error
            return cls(parts["offers"], parts["pairs"], trees)
