"""Fit the networks that match columns with a vocabulary's terms, and print cross-validated scores.

python -m scripts.fit_terms SHARED [--write]
"""

import argparse
import random
import tomllib
import zlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Floats, firsts
from annotator.encoder import DEFAULT_ENCODER
from annotator.graph.interface import Graph
from annotator.graph.opening import open_graph
from annotator.pipeline.columns.features import COLUMN_FEATURES, term_steps
from annotator.pipeline.columns.tuning import LEAST_UNASKED_TERM
from annotator.pipeline.ranking.model import Choice, Model, shipped
from annotator.pipeline.ranking.network import Network, input_matrix, softmax
from annotator.pipeline.run import annotate_as_given
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Targets
from annotator.training.descent import Recipe, Sample, train
from annotator.training.examples import Examples, read_examples
from annotator.training.held_out import FOLDS
from scripts.fit_weights import write_weights

RECIPE = Recipe(units=5, steps=900, groups_per_step=64, decay=3e-4, starts=2, dropout=0.01)
# Each column is also shown without its right term, as columns that no term fits.
WITHOUT_TERM = 0.2


@dataclass(frozen=True, eq=False)
class TermSet:
    name: str
    examples: Examples
    graph: Graph
    tasks: list[Task]
    weight: float  # of each column


@dataclass(frozen=True, eq=False, kw_only=True)
class _Recording(Model):
    """Keeps the choices of one step, and answers earlier steps with the network that never saw the table."""

    step: str
    by_fold: dict[str, list[Network]]
    choices: list[Choice] = field(default_factory=list)

    def probabilities(self, step: str, choice: Choice) -> Floats:
        if step == self.step:
            self.choices.append(choice)
        if step in self.by_fold:
            every = [each.probabilities(choice.group, choice.features) for each in self.by_fold[step]]
            return np.choose(_folds(choice), every)
        if step.startswith("term"):
            return softmax(choice.group, 8 * choice.features["header.cosine"] - 4)
        return super().probabilities(step, choice)


@dataclass(frozen=True, eq=False)
class _Judged:
    """The options of the columns that have gold."""

    source: TermSet
    inputs: Floats
    right: np.ndarray
    group: np.ndarray
    fold: np.ndarray

    def sample(self, kept: np.ndarray, weight: float) -> Sample:
        sizes = np.diff(np.flatnonzero(firsts(self.group[kept])), append=kept.sum())
        inputs = self.inputs[:, kept].T.astype(np.int16)
        offset = np.zeros(len(inputs), np.float32)
        return Sample(
            inputs, offset, self.right[kept], sizes, np.full(len(sizes), weight * self.source.weight)
        )


def read_sets(shared: Path) -> list[TermSet]:
    def read(name: str, folder: Path, graph_file: Path, weight: float) -> TermSet:
        graph = open_graph(graph_file)
        assert graph.whole is not None
        examples = read_examples(folder, graph.whole)
        return TermSet(name, examples, graph, examples.tasks, weight)

    domains, ontology = shared / "domains", shared / "graphs/dbpedia/dbpedia_2016-10.nt.bz2"
    sets = [
        read(name, domains / name, domains / name / "graph.nt.bz2", weight)
        for name, weight in (("glossary/open-data", 1.5), ("glossary/dbpedia", 3), ("sotab", 0.15))
    ]
    sotab = sets.pop()
    trained = [task for task in sotab.tasks if task.table.name.startswith("train")][::4]
    web = read("t2dv2 on the ontology alone", shared / "benchmarks/t2dv2", ontology, 0.7)
    return [
        *sets,
        replace(
            web,
            tasks=[
                Task(each.table, replace(each.targets or Targets(), cells=Targets().cells))
                for each in web.tasks
            ],
        ),
        replace(sotab, name="sotab, untrained", tasks=trained),
        replace(sotab, name="sotab with headers", tasks=_with_headers(sotab), weight=0.6),
    ]


def _with_headers(sotab: TermSet) -> list[Task]:
    """SOTAB has no headers. These are drawn from a list, for its tables with the most labelled pairs."""
    usual = tomllib.loads(Path(__file__).with_name("fitting").joinpath("usual_headers.toml").read_text())
    assert sotab.examples.gold.cpa is not None
    draw = random.Random(0)
    headers: dict[str, dict[int, str]] = defaultdict(dict)
    for table, column, answers in sotab.examples.gold.cpa.select("table", "object", "answers").iter_rows():
        name = answers[0].rpartition("/")[2]
        headers[table][column] = draw.choice(usual.get(name, name).split("|"))
    tasks = [task for task in sotab.tasks if len(headers[task.table.name]) > 2][::3]
    return [
        replace(
            task,
            table=replace(
                task.table, header=[headers[task.table.name].get(n, "name") for n in range(task.table.width)]
            ),
        )
        for task in tasks
    ]


def _folds(choice: Choice) -> np.ndarray:
    """By the name without its serial number, so that a glossary's tables of one topic stay together."""
    names = [task.table.name for task in choice.batch.tasks]
    topics = [name.rpartition("-")[0] if name[0].isupper() else name for name in names]
    column = np.where(choice.about >> 32, choice.about >> 32, choice.about)
    return np.array([zlib.crc32(topic.encode()) % FOLDS for topic in topics])[
        choice.batch.columns.table[column]
    ]


def _judged(
    source: TermSet, step: str, by_fold: dict[str, list[Network]], encoder: str | None
) -> list[_Judged]:
    model = _Recording(shipped().networks, step=step, by_fold=by_fold)
    annotate_as_given(source.tasks, source.graph, Options(encoder=encoder), model)
    found = []
    for choice in model.choices:
        judged, right, _ = source.examples.label("property" if (choice.about >> 32).any() else "type", choice)
        inputs = input_matrix(choice.features, [feature.name for feature in COLUMN_FEATURES[step]])
        if judged.any():
            group = np.cumsum(firsts(choice.group[judged])) - 1
            found.append(_Judged(source, inputs[:, judged], right[judged], group, _folds(choice)[judged]))
    return found


def _train(step: str, parts: list[_Judged], without: int | None) -> Network:
    samples = [part.sample(part.fold != without, 1) for part in parts]
    samples += [part.sample((part.fold != without) & ~part.right, WITHOUT_TERM) for part in parts]
    return train(COLUMN_FEATURES[step], Sample.joined(samples), RECIPE)


def _report(parts: list[_Judged], networks: list[Network]) -> None:
    frames = []
    for part in parts:
        scores = np.choose(part.fold, [network.scores(part.inputs) for network in networks])
        options = pl.DataFrame({"group": part.group, "right": part.right, "p": softmax(part.group, scores)})
        options = options.with_columns(absent=softmax(part.group, np.where(part.right, -50, scores)))
        best = options.group_by("group").agg(
            pl.col("right").sort_by("p").last(), pl.col("p", "absent").max(), found=pl.col("right").any()
        )
        frames.append(best)
        right, found, confidence, absent = (
            best[name].to_numpy() for name in ("right", "found", "p", "absent")
        )
        given = confidence >= LEAST_UNASKED_TERM
        print(
            f"  {part.source.name:28} {len(best):5} columns, top-1 {right.mean():.3f}, "
            f"among the options {found.mean():.3f}; answered {given.mean():.2f}, "
            f"of which right {right[given].sum() / max(given.sum(), 1):.2f}; "
            f"none where the term is taken out {(absent < LEAST_UNASKED_TERM).mean():.2f}"
        )
    bands = (
        pl.concat(frames).group_by(band=(pl.col("p") * 5).floor() / 5).agg(pl.len(), pl.col("right").mean())
    )
    print(
        "  confidence:",
        ", ".join(f"from {b:.1f} {right:.2f} of {n}" for b, n, right in bands.sort("band").rows()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, help="the folder with benchmarks/, domains/ and graphs/")
    parser.add_argument(
        "--encoders", nargs="+", default=["none", DEFAULT_ENCODER], choices=["none", DEFAULT_ENCODER]
    )
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    sets = read_sets(arguments.shared)
    for encoder in arguments.encoders:
        by_fold: dict[str, list[Network]] = {}
        for step in term_steps(encoded=encoder != "none"):
            parts = [part for source in sets for part in _judged(source, step, by_fold, encoder)]
            by_fold[step] = [_train(step, parts, fold) for fold in range(FOLDS)]
            print(step)
            _report(parts, by_fold[step])
            if arguments.write:
                write_weights(step, _train(step, parts, None))


if __name__ == "__main__":
    main()
