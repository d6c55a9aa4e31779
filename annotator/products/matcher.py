"""A trained judge of pairs: boosted trees over what two offers share and what training recalls of them."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import logit

from annotator.arrays import Floats, Ints
from annotator.errors import AnnotatorError
from annotator.products import store
from annotator.products.augmentation import Augmentation
from annotator.products.columns import ColumnContent, column_kinds
from annotator.products.compare import in_batches
from annotator.products.offers import Pairs
from annotator.products.pair_features import TEXT_FIELDS, TrainingSet
from annotator.products.table_odds import fit_logistic

_FEWEST_PAIRS = 10  # of each label
_UNTITLED = -8.0  # log odds
_UNALTERED_WEIGHT = 3  # so that the given pairs count as much as all rounds of altered ones
_FOLDS, _TREES = 3, 250
_BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 40,
    "feature_fraction": 0.25,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # more stall one another on a busy machine
    "verbose": -1,
}


@dataclass(frozen=True)
class Calibration:
    """From the trees' score to log odds at the training's share of matches, and where F1 is best."""

    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.0

    @classmethod
    def fit(cls, scores: Floats, labels: Ints) -> "Calibration":
        terms = sparse.csr_matrix(np.column_stack([scores, np.ones(len(scores))]))
        steeper, offset = fit_logistic(
            terms, labels.astype(np.float64), np.ones(len(labels)), np.array([10, 1]), scores
        )
        found = labels[np.argsort(-scores)].cumsum()
        best = (2 * found / (np.arange(1, len(labels) + 1) + labels.sum())).max()
        # F1 peaks at half of its best value (Lipton et al., 2014), which is steadier than the peak itself.
        return cls(1 + steeper, offset, float(logit(best / 2)))


class Matcher:
    def __init__(
        self,
        known: TrainingSet,
        forests: list[lightgbm.Booster],
        calibration: Calibration,
        is_format1: bool = False,
    ) -> None:
        self._known, self._forests, self._calibration = known, forests, calibration
        self.threshold, self.is_format1 = calibration.threshold, is_format1

    @classmethod
    def train(cls, pairs: Pairs, labels: Ints) -> "Matcher":
        """Each forest leaves out a part of the pairs, and its scores for those calibrate the whole."""
        matches, others = int(labels.sum()), int((labels == 0).sum())
        if min(matches, others) < _FEWEST_PAIRS:
            raise AnnotatorError(
                f"has {matches:,} matches and {others:,} other pairs; training needs {_FEWEST_PAIRS} of each"
            )
        kinds = column_kinds(pairs.offers)
        offers = pairs.offers.select(list(dict.fromkeys([*TEXT_FIELDS, *kinds])))
        known = TrainingSet(offers, np.column_stack([pairs.left, pairs.right, labels]), kinds)
        features, answers, origin = map(np.concatenate, zip(*Augmentation(known), strict=True))
        fold = np.random.default_rng(0).permutation(origin.max() + 1)[origin] % _FOLDS
        importance = np.where(np.arange(len(answers)) < len(labels), _UNALTERED_WEIGHT, 1)
        examples = lightgbm.Dataset(features, answers, weight=importance, params=_BOOSTING)
        forests, scores = [], np.empty(len(labels))
        for held in range(_FOLDS):
            forests.append(
                lightgbm.train(_BOOSTING, examples.subset(np.flatnonzero(fold != held).tolist()), _TREES)
            )
            unseen = np.flatnonzero(fold[: len(labels)] == held)
            scores[unseen] = _score(forests[-1], features[unseen])
        return cls(known, forests, Calibration.fit(scores, answers[: len(labels)]))

    def judge(self, offers: pl.DataFrame) -> Callable[[Ints, Ints], Floats]:
        """A function from pairs of rows of `offers` to their log odds."""
        prepared, statistics = self._known.prepare(offers), self._known.statistics()
        untitled = (prepared.profiles.texts["title"] == "").to_numpy()

        def odds(left: Ints, right: Ints) -> Floats:
            near = [prepared.neighbours[left], prepared.neighbours[right]]
            features = self._known.features(prepared, statistics, np.column_stack([left, right]), near)
            score = np.mean([_score(forest, features) for forest in self._forests], axis=0)
            calibrated = self._calibration.slope * score + self._calibration.offset
            return np.where(untitled[left] | untitled[right], _UNTITLED, calibrated)

        return lambda left, right: in_batches(odds, left, right)

    def save(self, path: Path) -> None:
        settings = {
            "columns": self._known.kinds,
            "calibration": asdict(self._calibration),
            "forests": [forest.model_to_string() for forest in self._forests],
        }
        known, text = self._known, json.dumps(settings).encode()
        store.save(path, "matching", {"offers": known.offers, "pairs": known.pairs, "matcher.json": text})

    @classmethod
    def load(cls, path: Path) -> "Matcher":
        with store.opened(path, "matching") as parts:
            settings = _from_format_1(parts["trees"]) if "trees" in parts else json.loads(parts["matcher"])
            kinds = {name: ColumnContent(kind) for name, kind in dict(settings["columns"]).items()}
            calibration, texts = Calibration(**settings["calibration"]), settings["forests"]
            try:
                forests = [lightgbm.Booster(model_str=text) for text in texts]
            except lightgbm.basic.LightGBMError as error:
                raise ValueError from error
            return cls(
                TrainingSet(parts["offers"], parts["pairs"], kinds), forests, calibration, "trees" in parts
            )


def _from_format_1(trees: bytes) -> dict[str, Any]:
    return {"columns": {}, "calibration": {}, "forests": [trees.decode()]}


def _score(forest: lightgbm.Booster, features: Floats) -> Floats:
    """New features are added at the end, so a forest reads as many as it was trained with."""
    return np.asarray(forest.predict(features[:, : forest.num_feature()], raw_score=True, num_threads=1))
