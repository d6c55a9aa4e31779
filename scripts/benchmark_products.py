"""Measure `annotator products` on public sets of offers, or fit its general weights.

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
from annotator.products.candidates import candidate_pairs  # noqa: E402
from annotator.products.columns import column_kinds, stacked  # noqa: E402
from annotator.products.offers import HEADERS, Pairs, Sheet  # noqa: E402
from annotator.products.records import ComparedRecords  # noqa: E402
from annotator.products.scoring import figures  # noqa: E402
from annotator.products.table_odds import GENERAL_FEATURES  # noqa: E402
from annotator.products.vectors import components  # noqa: E402

# The fitted sets tell variants apart by their codes, and so understate what a replaced word says without one.
SET_WEIGHTS = {"variant": -2.0}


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
    pairs = Pairs.of(sheet.ids(), stacked(sheet.offers("left"), sheet.offers("right")))
    same = sheet.labels() == 1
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


def measure_dedupe(data: Path, work: Path) -> None:
    """Abt and Buy shuffled into one file, with nothing to tell which shop an offer is from."""
    abt, buy, truth = (
        pl.read_csv(data / f"matching/abt-buy/{name}.csv", infer_schema=False)
        for name in ("abt", "buy", "matches")
    )
    pl.concat([abt, buy.select(abt.columns)]).sample(fraction=1, shuffle=True, seed=0).write_csv(
        work / "all.csv"
    )
    with timed("de-duplication"):
        products("dedupe", work / "all.csv", "--out", work)
    clusters = pl.read_csv(work / "clusters.csv", infer_schema=False)
    places = [clusters["id"].index_of(id) for id in truth.to_numpy().ravel()]
    same = components(clusters.height, *np.array(places).reshape(-1, 2).T)
    found, wanted = (pairs_within(clusters["id"], each) for each in (clusters["cluster"], pl.Series(same)))
    print_link_scores("Pairs within clusters", found, wanted)
    print_link_scores(
        "Against the listed matches alone", found, {tuple(sorted(pair)) for pair in truth.rows()}
    )


def pairs_within(ids: pl.Series, clusters: pl.Series) -> set[tuple]:
    rows = pl.DataFrame({"id": ids, "cluster": clusters})
    return set(rows.join(rows, "cluster").filter(pl.col("id") < pl.col("id_right")).drop("cluster").rows())


def measure_goods(data: Path, work: Path) -> None:
    """The `valid` pairs of Amazon-Google and Walmart-Amazon, without a model and with one from `train`."""
    model, answers = work / "model", work / "answers.csv"
    for name in ("amazon-google", "walmart-amazon"):
        train, valid = (
            data.parent / f"references/products/{name}/{part}.csv.bz2" for part in ("train", "valid")
        )
        with timed(f"{name}, training"):
            products("train", "matching", train, "--out", model)
        for label, options in [("untrained", []), ("trained", ["--model", str(model)])]:
            with timed(f"{name}, {label}"):
                products("match", valid, *options, "--out", answers)
            products("evaluate", answers, "--gold", valid)


def measure_scaling(data: Path, _: Path) -> None:
    """Tables of real titles, each with a made-up model number, and tables of one title at many prices."""
    offers = Sheet.read(data / "classification/train.jsonl.bz2").offers().select(*HEADERS)
    for count in (3_000, 30_000):
        codes = pl.Series([f" M{code:x}" for code in np.random.default_rng(0).integers(2**28, size=count)])
        varied = offers.sample(count, with_replacement=True, seed=0).with_columns(pl.col("title") + codes)
        equal = offers[[0] * count].with_columns(price=pl.int_range(count).cast(pl.String))
        for name, left in [("varied", varied), ("equal", equal)]:
            right = left.with_columns(description=pl.lit(""))
            with timed(f"link, {count:,} {name} offers against as many", 2 * count):
                matching.link(left, right)
            with timed(f"dedupe, {2 * count:,} {name} offers", 2 * count):
                matching.dedupe(pl.concat([left, right]))


def fit_weights(data: Path, _: Path) -> None:
    """Rewrite the general weights, from the MWPD training pairs and Abt-Buy's candidates."""
    sheet = Sheet.read(data / "matching/train.jsonl.bz2")
    pairs = Pairs.of(sheet.ids(), stacked(sheet.offers("left"), sheet.offers("right")))
    sets = [
        (ComparedRecords(pairs.offers, column_kinds(pairs.offers)), pairs.left, pairs.right, sheet.labels())
    ]

    folder = data / "matching/abt-buy"
    abt, buy = (Sheet.read(folder / f"{name}.csv").offers() for name in ("abt", "buy"))
    offers, truth = stacked(abt, buy), set(pl.read_csv(folder / "matches.csv", infer_schema=False).rows())
    records, (first, second) = (
        ComparedRecords(offers, column_kinds(offers)),
        np.split(np.arange(offers.height), [abt.height]),
    )
    left, right = candidate_pairs(offers, records.search_vectors(), first, second, 10)
    ids = zip(offers["id"][left], offers["id"][right], strict=True)
    sets.append((records, left, right, np.array([pair in truth for pair in ids])))

    fitted = [name for name in GENERAL_FEATURES if name not in SET_WEIGHTS]
    features, labels, importance = [], [], []
    for records, left, right, same in sets:
        compared = records.compare(left, right).features
        features.append(np.column_stack([compared[name] for name in fitted]))
        labels.append(same)
        importance.append(np.full(len(same), 250 / same.sum()))  # both sets count alike
    model = LogisticRegression(C=0.5, max_iter=1000).fit(
        np.vstack(features), np.concatenate(labels), np.concatenate(importance)
    )
    weights = zip([*fitted, "bias"], [*model.coef_[0], *model.intercept_], strict=True)
    rounded = {name: round(float(weight), 2) for name, weight in weights} | SET_WEIGHTS
    (ROOT / "annotator/products/weights.json").write_text(json.dumps(rounded, indent=2) + "\n")


TASKS = {
    "matching": measure_matching,
    "classification": measure_classification,
    "classification-text": lambda *folders: measure_classification(
        *folders, "--column=category=", "--column=url="
    ),
    "tables": measure_tables,
    "goods": measure_goods,
    "dedupe": measure_dedupe,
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
