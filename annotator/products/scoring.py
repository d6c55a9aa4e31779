"""The metrics of the MWPD 2020 challenge, as percentages."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_fscore_support

from annotator.errors import AnnotatorError
from annotator.products.offers import Sheet, as_labels
from annotator.tables.read import read_tables
from annotator.text.formulas import quote_frame

Scores = dict[str, dict[str, float]]


def evaluate(predictions: Path, gold: Sheet) -> Scores:
    """Gold with class columns is scored as classification, and other gold as matching."""
    if gold.levels():
        paths = quote_frame(gold.paths())
        return classification_scores(paths, _answers(predictions, gold.ids(), paths.width))
    truth = gold.labels()
    labels = as_labels(_answers(predictions, gold.pair_ids(), 1).to_series(), str(predictions))
    kinds = gold.frame["kind"].to_numpy() if "kind" in gold.frame else np.array([])
    groups = {"all": np.ones(len(truth), bool)} | {f"kind {kind}": kinds == kind for kind in np.unique(kinds)}
    return {name: figures(truth[rows], labels[rows], "binary") for name, rows in groups.items()}


def classification_scores(truth: pl.DataFrame, predicted: pl.DataFrame) -> Scores:
    levels = {
        level.name: figures(level.to_numpy(), answers.to_numpy(), "weighted")
        | {"macro_f1": figures(level.to_numpy(), answers.to_numpy(), "macro")["f1"]}
        for level, answers in zip(truth, predicted, strict=True)
    }
    return {"all": pl.DataFrame(list(levels.values())).mean().row(0, named=True)} | levels


def figures(truth: np.ndarray, predicted: np.ndarray, average: str) -> dict[str, float]:
    scores = precision_recall_fscore_support(truth, predicted, average=average, zero_division=0)
    return {
        name: 100 * float(score) for name, score in zip(("precision", "recall", "f1"), scores, strict=False)
    }


def _answers(path: Path, ids: pl.Series, width: int) -> pl.DataFrame:
    """The first `width` columns after the id, in the order of `ids`."""
    table = read_tables(path, semtab=True)[0]  # which takes the first record, and nothing else, for a header
    if table.width <= width:
        raise AnnotatorError(f"{path}: has {table.width} columns, and needs an id and {width} more")
    columns = [pl.Series([table.header[place]]).append(table.column(place)) for place in range(width + 1)]
    given = pl.DataFrame(
        {str(place): texts.str.strip_chars() for place, texts in enumerate(columns)}
    ).unique()
    if len(twice := given["0"].filter(given["0"].is_duplicated())):
        raise AnnotatorError(f"{path}: has different answers for {twice.min()!r}")
    wanted = quote_frame(ids.to_frame("0"))
    if len(missing := wanted.join(given, "0", how="anti", maintain_order="left")):
        raise AnnotatorError(f"{path}: has no answer for {len(missing):,} ids, such as {missing[0, 0]!r}")
    return wanted.join(given, "0", maintain_order="left").drop("0")
