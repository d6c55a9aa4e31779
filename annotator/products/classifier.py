"""Kernel ridge regression from offers to whole class paths."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import linalg
from sklearn.isotonic import IsotonicRegression

from annotator.encoder import Encoder
from annotator.errors import AnnotatorError
from annotator.products import store
from annotator.products.kernel import FIELDS, Described, Kernel
from annotator.products.offers import distinct_rows
from annotator.products.vectors import Floats, Integers, term_rows

MAX_OFFERS, MAX_CLASSES = 25_000, 5_000  # training holds a square matrix over the offers
_RIDGE = 0.3
_RARE_CLASS_BOOST = 0.15  # least squares shrinks the scores of small classes; this power of size undoes it
_OFFERS_AT_ONCE = 4000


@dataclass(frozen=True)
class Classifier:
    paths: pl.DataFrame
    fields: pl.DataFrame  # one row: whether training had each field
    encoder: Encoder | None
    kernel: Kernel
    coefficients: Floats  # training offers by paths
    calibration: Floats  # two rows: leads of the best path, and how often such a path was right

    @classmethod
    def train(cls, offers: pl.DataFrame, paths: pl.DataFrame, encoder: Encoder | None) -> "Classifier":
        distinct, classes = distinct_rows(paths)
        if not 2 <= distinct.height <= MAX_CLASSES:
            raise AnnotatorError(f"has {distinct.height:,} class paths; training needs 2 to {MAX_CLASSES:,}")
        kept = _thinned(classes)
        kernel = Kernel(Described.of(offers[kept], encoder))
        coefficients, calibration = _fit(kernel(kernel.known), classes[kept])
        fields = offers.select((pl.col(FIELDS) != "").any())
        return cls(distinct, fields, encoder, kernel, coefficients, calibration)

    def classify(self, offers: pl.DataFrame) -> pl.DataFrame:
        """Each offer's id, its path, and the probability that the whole path is right."""
        readable = offers.with_columns(
            pl.lit("").alias(field) for field in FIELDS if not self.fields[field][0]
        )
        answers = [
            _best(self.kernel(Described.of(batch, self.encoder)) @ self.coefficients)
            for batch in readable.iter_slices(_OFFERS_AT_ONCE)
        ]
        best, lead = map(np.concatenate, zip(*answers, strict=True))
        return (
            offers.select("id")
            .hstack(self.paths[best])
            .with_columns(confidence=np.interp(lead, *self.calibration))
        )

    def save(self, path: Path) -> None:
        known = self.kernel.known
        parts = {name: getattr(self, name) for name in ("paths", "fields", "coefficients", "calibration")}
        parts |= {"meanings": known.meanings, "starts": np.stack([view.indptr for view in known.views])}
        parts |= {f"terms{place}": view.indices for place, view in enumerate(known.views)}
        if self.encoder:
            parts |= {"network.onnx": self.encoder.network, "vocabulary.json": self.encoder.vocabulary}
        store.save(path, "classification", parts)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        with store.opened(path, "classification") as parts:
            views = [
                term_rows(parts[f"terms{place}"], starts) for place, starts in enumerate(parts["starts"])
            ]
            encoder = Encoder(parts["network"], parts["vocabulary"]) if "network" in parts else None
            kernel = Kernel(Described(views, parts["meanings"]))
            return cls(
                parts["paths"], parts["fields"], encoder, kernel, parts["coefficients"], parts["calibration"]
            )


def real_paths(paths: pl.DataFrame, hierarchy: pl.DataFrame | None = None) -> pl.DataFrame:
    """Mend paths that put a class under the wrong parents.

    Without a hierarchy, a class that starts with a code gets its commonest parents. Others keep theirs,
    for a name such as "Accessories" may stand in several places.
    """
    levels, leaf = paths.columns, paths.columns[-1]
    if hierarchy is None:
        counted = paths.group_by(levels).len().sort("len", *levels, descending=True)
        hierarchy = counted.filter(
            pl.col(leaf).is_first_distinct() | ~pl.col(leaf).str.contains(r"^\d{6}")
        ).drop("len")
    if hierarchy.width != paths.width:
        raise AnnotatorError(f"has {paths.width} levels of classes, and the hierarchy {hierarchy.width}")
    real = set(hierarchy.rows())
    by_leaf = {path[-1]: path for path in hierarchy.unique().unique(leaf, keep="none").rows()}
    if stray := next((path for path in paths.rows() if path not in real and path[-1] not in by_leaf), None):
        raise AnnotatorError(f"has the path {' > '.join(stray)!r}, which the hierarchy lacks")
    return pl.DataFrame(
        [path if path in real else by_leaf[path[-1]] for path in paths.rows()], levels, orient="row"
    )


def _thinned(classes: Integers) -> Integers:
    """The rows to train on: past the limit, the largest classes give up a random part of theirs."""
    turn = pl.DataFrame({"class": classes}).select(pl.int_range(pl.len()).shuffle(seed=0).over("class"))
    return np.sort(turn.to_series().to_numpy().argsort(kind="stable")[:MAX_OFFERS])


def _fit(similarity: Floats, classes: Integers) -> tuple[Floats, Floats]:
    sizes = np.bincount(classes).astype(np.float32)
    targets = (classes[:, None] == np.arange(len(sizes))).astype(np.float32)
    similarity[np.diag_indices(len(classes))] += _RIDGE
    factor = linalg.cholesky(similarity.T, lower=True, overwrite_a=True, check_finite=False)
    inverse, _ = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)
    coefficients = inverse.T @ (inverse @ targets)
    # Ridge regression gives, in closed form, what it would predict for each offer if trained without it.
    left_out = targets - coefficients / np.einsum("ij,ij->j", inverse, inverse)[:, None]
    best, lead = _best(left_out * (sizes + 1 - targets) ** -_RARE_CLASS_BOOST)
    curve = IsotonicRegression().fit(lead, best == classes)
    return coefficients * (sizes + 1) ** -_RARE_CLASS_BOOST, np.stack(
        [curve.X_thresholds_, curve.y_thresholds_]
    )


def _best(scores: Floats) -> tuple[Integers, Floats]:
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return scores.argmax(axis=1), first - second
