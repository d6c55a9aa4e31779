"""Measure `annotator products` on the MWPD 2020 and Abt-Buy data, or fit its default weights.

python scripts/benchmark_products.py TASK [--data FOLDER]
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from annotator.cli import main  # noqa: E402
from annotator.products import matching  # noqa: E402
from annotator.products.compare import Features, Profiles  # noqa: E402
from annotator.products.offers import Sheet  # noqa: E402
from annotator.products.scoring import figures  # noqa: E402
from annotator.products.vectors import components  # noqa: E402


@contextmanager
def timed(name: str, count: int = 0) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    rate = f"; {count / wall:,.0f} a second, {count / cpu:,.0f} a CPU second" if count else ""
    print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU{rate}", flush=True)


def products(*arguments: str | Path) -> None:
    if main(["products", *map(str, arguments)]):
        sys.exit(1)


def measure_matching(data: Path, work: Path) -> None:
    test, model, answers = data / "matching/test-open.jsonl.bz2", work / "model", work / "answers.csv"
    gold = Sheet.read(test)
    with timed("training"):
        products("train", "matching", data / "matching/train.jsonl.bz2", "--out", model)
    with timed("prediction, with loading", gold.frame.height):
        products("match", test, "--model", model, "--out", answers)
    products("evaluate", answers, "--gold", test)
    gold.frame.filter(pl.col("row").cast(int) < 500).select("pairid", "label").write_csv(work / "hard.csv")
    print("Rows below 500:")
    products("evaluate", answers, "--gold", work / "hard.csv")


def measure_classification(data: Path, work: Path, *options: str) -> None:
    train, validation, test = (
        data / f"classification/{name}.jsonl.bz2" for name in ("train", "validation", "test-open")
    )
    model, answers = work / "model", work / "answers.csv"
    with timed("training"):
        products("train", "classification", train, validation, "--out", model, *options)
    with timed("prediction, with loading", Sheet.read(test).frame.height):
        products("classify", test, "--model", model, "--out", answers)
    products("evaluate", answers, "--gold", test)
    real = set(Sheet.read(data / "classification/hierarchy.csv").paths().rows())
    strays = sum(row[1:] not in real for row in pl.read_csv(answers, has_header=False).rows())
    print(f"Paths outside the hierarchy: {strays}; model: {model.stat().st_size / 1e6:.0f} MB")


def measure_tables(data: Path, work: Path) -> None:
    folder = data / "matching/abt-buy"
    with timed("linking"):
        products("link", folder / "abt.csv", folder / "buy.csv", "--out", work)
    found, truth = (
        set(pl.read_csv(path)[:, :2].rows()) for path in (work / "pairs.csv", folder / "matches.csv")
    )
    print_link_scores("Abt-Buy", found, truth)


def print_link_scores(name: str, found: set[tuple], truth: set[tuple]) -> None:
    either = list(found | truth)
    scores = figures(np.array([p in truth for p in either]), np.array([p in found for p in either]), "binary")
    print(name, *(f"{figure} {value:.2f}" for figure, value in scores.items()), sep="  ")


def split_tables(data: Path, overlap: float, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Two tables of training offers, named by product. `overlap` of each table's products are in both."""
    sheet = Sheet.read(data / "matching/train.jsonl.bz2")
    pairs, same = sheet.pairs(), sheet.labels() == 1
    clusters = components(pairs.offers.height, pairs.left[same], pairs.right[same])
    offers = pairs.offers.with_columns(id=pl.Series(clusters).cast(pl.String)).sample(
        fraction=1, shuffle=True, seed=seed
    )
    turn = pl.int_range(pl.len()).over("id")
    left, right = (offers.filter(turn == place, pl.len().over("id") > 1).sort("id") for place in (0, 1))
    lot, shared = np.random.default_rng(seed).random(left.height), overlap / (2 - overlap)
    return left.filter(lot < (1 + shared) / 2), right.filter(lot > (1 - shared) / 2)


def measure_overlaps(data: Path, _: Path) -> None:
    for overlap in (1, 0.5, 0.1):
        left, right = split_tables(data, overlap, seed=100)
        found = set(matching.link(left, right).pairs[:, :2].rows())
        print_link_scores(
            f"overlap {overlap:.0%}", found, {(id, id) for id in set(left["id"]) & set(right["id"])}
        )


def measure_scaling(data: Path, _: Path) -> None:
    """Link tables of real titles, each with a made-up model number."""
    offers = Sheet.read(data / "classification/train.jsonl.bz2").offers()
    for count in (3_000, 30_000):
        codes = pl.Series([f" M{code:x}" for code in np.random.default_rng(0).integers(2**28, size=count)])
        left = offers.sample(count, with_replacement=True, seed=0).with_columns(pl.col("title") + codes)
        with timed(f"{count:,} offers against as many", 2 * count):
            matching.link(left, left.with_columns(description=pl.lit("")))


def logistic(features: Features, labels: np.ndarray, match_share: float) -> dict[str, float]:
    shares = {1: match_share / labels.mean(), 0: (1 - match_share) / (1 - labels.mean())}
    model = LogisticRegression(class_weight=shares, max_iter=1000).fit(
        np.column_stack(list(features.values())), labels
    )
    weights = zip([*features, "bias"], [*model.coef_[0], *model.intercept_], strict=True)
    return {name: round(float(weight), 2) for name, weight in weights}


def fit_weights(data: Path, _: Path) -> None:
    """Rewrite the weights for matching without a model, from the training pairs alone."""
    sheet = Sheet.read(data / "matching/train.jsonl.bz2")
    pairs = sheet.pairs()
    profiles = Profiles.of(pairs.offers)
    pair = logistic(
        matching.untrained_features(profiles, profiles.weights(), pairs.left, pairs.right),
        sheet.labels(),
        1 / 3,
    )
    choices = []
    for seed in range(6):
        left, right = split_tables(data, 0.6, seed)
        offers = pl.concat([left, right])
        profiles = Profiles.of(offers)
        candidates = matching.block(offers, profiles, left.height)
        odds = matching.linear(
            pair, matching.untrained_features(profiles, profiles.weights(), *candidates.to_numpy().T)
        )
        chosen = matching.assign(candidates.with_columns(odds=odds)).filter("chosen")
        choices.append(
            chosen.with_columns(label=offers["id"][chosen["left"]] == offers["id"][chosen["right"]])
        )
    every = pl.concat(choices)
    choice = logistic(
        {name: every[name].to_numpy() for name in ("strength", "lead")}, every["label"].to_numpy(), 1 / 2
    )
    (ROOT / "annotator/products/weights.json").write_text(
        json.dumps({"pair": pair, "choice": choice}, indent=2) + "\n"
    )


TASKS = {
    "matching": measure_matching,
    "classification": measure_classification,
    "classification-text": lambda *folders: measure_classification(
        *folders, "--column=category=", "--column=url="
    ),
    "tables": measure_tables,
    "overlaps": measure_overlaps,
    "scaling": measure_scaling,
    "fit": fit_weights,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/products")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        TASKS[arguments.task](arguments.data, Path(folder))
