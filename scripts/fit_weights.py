"""Fit the shipped weights, and print scores cross-validated by table family.

python -m scripts.fit_weights SHARED --dbpedia INDEX --wikidata INDEX [--write]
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
from annotator.pipeline.ranking.model import ENTITY_STEPS, STEPS, WEIGHTS, shipped
from annotator.pipeline.ranking.network import Network
from annotator.semtab.gold import WIKIDATA, read_gold
from annotator.training.descent import Recipe
from annotator.training.examples import Examples, read_examples
from annotator.training.families import families
from annotator.training.fitting import TrainingBatch, fit
from scripts.fitting import column_steps
from scripts.fitting.drills import drill_set
from scripts.fitting.invented import invented_sets

FOLDS = 4
GENERATED = {"synthetic": 1.5, "invented": 1.5, "generated": 0.8, "drills": 0.8}
_EARLY = Recipe(units=12, steps=1500, groups_per_step=256, decay=1e-4, starts=2, dropout=0.04)
RECIPES = {
    "first": _EARLY,
    "second": _EARLY,
    "third": Recipe(units=14, steps=4000, groups_per_step=256, decay=7e-5, starts=4, dropout=0.03),
}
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


def split(sets: Sequence[tuple[Examples, Graph]]) -> list[TrainingBatch]:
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
            name = sets[number][0].name
            kind = name.split("-")[0]
            steps = {
                **dict.fromkeys(ENTITY_STEPS, GENERATED.get(kind, 1)),
                **column_steps.step_weights(name, kind in GENERATED),
            }
            tasks = [task for task, _ in members[part::parts]]
            shares.append(
                TrainingBatch(*sets[number], fold, tasks, table_weights=weights, step_weights=steps)
            )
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


def write_weights(step: str, network: Network) -> None:
    text = re.sub(r"\[[^\]]*\]", lambda row: "".join(row[0].split()), json.dumps(network.to_json(), indent=1))
    (WEIGHTS / f"{step}.json").write_text(text + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, help="the folder with benchmarks/, domains/ and references/")
    parser.add_argument("--dbpedia", type=Path, required=True)
    parser.add_argument("--wikidata", type=Path, required=True)
    parser.add_argument("--steps", nargs="+", default=STEPS, choices=STEPS, help="the others stay as shipped")
    parser.add_argument("--without", nargs="+", default=[], metavar="PREFIX", help="features to leave out")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    graphs = [LocalGraph(open_index(folder)) for folder in (arguments.dbpedia, arguments.wikidata)]
    sets = [*read_sets(arguments.shared / "benchmarks", graphs), *invented_sets()]
    sets += [generated_set(graph) for graph in graphs]
    if set(arguments.steps) & set(ENTITY_STEPS):
        sets += [drill_set(graph.whole) for graph in graphs]
    batches = [*split(sets), *column_steps.own_batches(arguments.shared)]
    recipes = {step: (RECIPES | column_steps.RECIPES)[step] for step in arguments.steps}
    with threadpool_limits(1):
        fitted = fit(batches, recipes, shipped(), without=tuple(arguments.without))
    results = list(zip(batches, fitted.held_out, strict=True))
    links = []
    for examples, _ in sets:
        own = report(
            examples, [each for batch, found in results if batch.examples is examples for each in found]
        )
        links += [] if examples.name.split("-")[0] in GENERATED else [own]
    print_reliability(pl.concat(links))
    for step in recipes if arguments.write else ():
        write_weights(step, fitted.model.networks[step])


if __name__ == "__main__":
    main()
