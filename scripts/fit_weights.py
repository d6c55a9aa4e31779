"""Fit `annotator/pipeline/weights.json`, and print scores cross-validated by table family.

python -m scripts.fit_weights BENCHMARKS --dbpedia INDEX --wikidata INDEX [--write]
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from threadpoolctl import threadpool_limits

from annotator.benchmark.generator.run import generate
from annotator.benchmark.generator.settings import Bounds, Noise, Settings
from annotator.benchmark.scoring import Submission, mark_tasks, total
from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.local.folder import open_index
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.ranking.model import WEIGHTS, Network
from annotator.semtab.gold import WIKIDATA, read_gold
from scripts.fitting.drills import drill_set
from scripts.fitting.examples import GENERATED, Examples, read_examples
from scripts.fitting.families import families
from scripts.fitting.folds import FOLDS, Fitting, Share
from scripts.fitting.invented import invented_sets

_CELLS_PER_SHARE = 60_000
_SMALL_TABLE = 500
_SURE = 0.95


def read_sets(benchmarks: Path, graphs: Sequence[LocalGraph]) -> list[tuple[Examples, Graph]]:
    """The benchmarks, each on its own graph: DBpedia is the first, and Wikidata the second."""
    sets: list[tuple[Examples, Graph]] = []
    for folder in sorted(gold.parent for gold in benchmarks.glob("*/gt")):
        columns = read_gold(folder).cta
        on_wikidata = columns is not None and columns["answers"].list.first().str.starts_with(WIKIDATA).any()
        sets.append((read_examples(folder, graphs[on_wikidata].whole), graphs[on_wikidata]))
    return sets


def generated_set(graph: LocalGraph) -> tuple[Examples, Graph]:
    noise = Noise(**dict.fromkeys(vars(Noise()), 0.3))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, f"generated-{graph.vocabulary}")
        generate(graph, folder, Settings(Bounds(tables=300, max_rows=30), noise, max_f1=None, seed=1))
        return read_examples(folder, graph.whole), graph


def split(sets: Sequence[tuple[Examples, Graph]]) -> list[Share]:
    """Deal the families out to the folds. The tables of a large family each count for less."""
    tables = [(number, task) for number, (examples, _) in enumerate(sets) for task in examples.tasks]
    dealt = defaultdict(list)
    for rank, family in enumerate(families([task for _, task in tables])):
        for number, task in (tables[member] for member in family):
            dealt[number, rank % FOLDS].append((task, len(family) ** -0.35))
    shares = []
    for (number, fold), members in sorted(dealt.items()):
        weights = {task.table.name: weight for task, weight in members}
        parts = 1 + sum(len(task.table.cells) for task, _ in members) // _CELLS_PER_SHARE
        for part in range(min(parts, len(members))):
            shares.append(Share(*sets[number], fold, [task for task, _ in members[part::parts]], weights))
    return shares


def submission(annotations: Sequence[Annotation], class_sets: bool) -> Submission:
    def gathered(part: str, answer: pl.Expr) -> pl.DataFrame:
        frames = (getattr(each, part).with_columns(table=pl.lit(each.table.name)) for each in annotations)
        return pl.concat(frames).with_columns(answer=answer).filter(pl.col("answer") != "")

    types = pl.col("types").list.join(" ") if class_sets else pl.col("type")
    return Submission(
        gathered("cells", pl.col("entity")),
        gathered("columns", types),
        gathered("relations", pl.col("property")),
    )


def report(examples: Examples, annotations: Sequence[Annotation]) -> pl.DataFrame:
    """Print a set's scores, and return the confidence and credit of its links."""
    answers = submission(annotations, examples.gold.rules.class_sets)
    marks = mark_tasks(answers, examples.gold, True)
    small = [each.table.name for each in annotations if each.table.height <= _SMALL_TABLE]
    for name, rows in ((examples.name, pl.lit(True)), ("  up to 500 rows", pl.col("table").is_in(small))):
        scores = {task: total(frame.filter(rows)) for task, frame in marks.items()}
        shown = "  ".join(
            f"{task} " + " ".join(f"{k}={v:.4f}" for k, v in each.items()) for task, each in scores.items()
        )
        print(f"{name:18} {shown}".replace("precision", "p").replace("recall", "r"))
        if len(small) > 0.9 * len(annotations):
            break
    assert answers.cea is not None
    links = answers.cea.join(marks["cea"], on=["table", "row", "column"]).filter(pl.col("given") > 0)
    sure = links.filter(pl.col("confidence") >= _SURE)["credit"].to_numpy()
    print(f"  at {_SURE} or more: {len(sure) / len(links):.3f} of links, {sure.mean():.3f} right")
    return links.select("confidence", "credit")


def print_reliability(links: pl.DataFrame) -> None:
    print("\nconfidence  links  right")
    edges = [0, 0.6, 0.7, 0.8, 0.9, 0.95, 1.001]
    for low, high in pairwise(edges):
        credit = links.filter(pl.col("confidence") >= low, pl.col("confidence") < high)["credit"].to_numpy()
        print(f"{low:.2f} to {high:.2f}  {len(credit) / len(links):.3f}  {credit.mean():.3f}")


def write_weights(networks: dict[str, Network]) -> None:
    stored = {
        step: {
            "inputs": dict(zip(network.names, network.inputs.T.astype(int).tolist(), strict=True)),
            "bias": network.bias.astype(int).tolist(),
            "output": network.output.astype(int).tolist(),
        }
        for step, network in networks.items()
    }
    text = json.dumps(stored, indent=1)
    WEIGHTS.write_text(
        re.sub(r"\[[^\]]*\]", lambda row: "".join(row[0].split()), text) + "\n", encoding="utf-8"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "benchmarks", type=Path, help="a folder of benchmarks, each with tables/, targets/ and gt/"
    )
    parser.add_argument("--dbpedia", type=Path, required=True)
    parser.add_argument("--wikidata", type=Path, required=True)
    parser.add_argument("--without", nargs="+", default=[], metavar="PREFIX", help="features to leave out")
    parser.add_argument("--units", type=int, help="hidden units in each network; 1 makes it linear")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    graphs = [LocalGraph(open_index(folder)) for folder in (arguments.dbpedia, arguments.wikidata)]
    sets = [*read_sets(arguments.benchmarks, graphs), *invented_sets()]
    sets += [made for graph in graphs for made in (generated_set(graph), drill_set(graph.whole))]
    fitting = Fitting(split(sets), tuple(arguments.without), arguments.units)
    with threadpool_limits(1):
        results = list(zip(fitting.shares, fitting.run(), strict=True))
    links = []
    for examples, _ in sets:
        own = report(
            examples, [each for share, found in results if share.examples is examples for each in found]
        )
        links += [] if examples.kind in GENERATED else [own]
    print_reliability(pl.concat(links))
    if arguments.write:
        write_weights({step: networks[-1] for step, networks in fitting.networks.items()})


if __name__ == "__main__":
    main()
