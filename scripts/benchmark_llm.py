"""What a language model adds, on a random sample of each set's cells or columns.

    python -m scripts.benchmark_llm SET [SET ...] --llm MODEL --llm-url URL

A set is a folder with gt/ or expected.csv, or a folder of such folders, which then count alike. Whole tables
are annotated, and the model is asked only about the sample. Intervals are from a paired bootstrap, at 95%.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.benchmark.marking import mark
from annotator.benchmark.scoring import metrics
from annotator.cli._llm_options import add_llm_options
from annotator.graph.interface import Graph
from annotator.graph.opening import open_graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.judge.consulting import judge
from annotator.pipeline.judge.opinions import widened
from annotator.pipeline.judge.polling import Poll, Poller, poller_for
from annotator.pipeline.judge.settings import SURE
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.literals import RDF, RDFS
from annotator.results.submissions import stack
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import Gold, read_gold
from annotator.semtab.rules import LINKS
from annotator.tables.read import read_tables
from annotator.training.examples import gold_tasks

_RESAMPLES = 2000
_TABLES_AT_ONCE = 20
_ANSWERS = {"cea": ("cells", "entity"), "cta": ("columns", "type"), "cpa": ("relations", "property")}


class Part(NamedTuple):
    folder: Path
    gold: Gold  # of the sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--task", choices=KEYS, default="cea")
    parser.add_argument("--top-1", action="store_true", help="answer everywhere, and score accuracy, not F1")
    parser.add_argument("--graph", help="for sets that have none of their own")
    parser.add_argument("--closed", action="store_true", help="the graph is only the set's vocabulary.csv")
    parser.add_argument("--encoder")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    add_llm_options(parser)
    arguments = parser.parse_args()
    if not (poller := poller_for(arguments.llm, arguments.llm_url, arguments.llm_limit, None)):
        parser.error("--llm is needed")
    for folder in arguments.sets:
        print(f"{folder} {arguments.task}: {measure(folder, poller, arguments)}", flush=True)


def measure(folder: Path, poller: Poller, arguments: argparse.Namespace) -> str:
    task, options = arguments.task, Options(0 if arguments.top_1 else None, encoder=arguments.encoder)
    marks: tuple[list[pl.DataFrame], ...] = [], []
    polls: list[Poll] = []
    for part in sampled(folder, task, arguments.sample, arguments.seed):
        graph, tasks = graph_of(part.folder, arguments), tasks_of(part, task)
        found = list(annotated(tasks, graph, options, getattr(part.gold, task), task))
        judged, poll = judge(tasks, found, graph, options, poller, polls[-1] if polls else None)
        polls.append(poll)
        if poll.failure:
            return poll.failure
        if poll.faults and not any(poll.marks.values()):
            return "no check was answered, so the rest is not yet asked; run it again"
        for own_marks, annotations in zip(marks, (found, judged), strict=True):
            own_marks.append(marked(annotations, part.gold, task))
    before, after = (pl.concat(each) for each in marks)
    scores = scores_of(before, after, "recall" if arguments.top_1 else "f1")
    return f"{scores}; {_costs(polls)}; {_calibration(after)}"


def sampled(folder: Path, task: str, count: int, seed: int) -> Iterator[Part]:
    folders = sorted({each.parent for name in ("gt", "expected.csv") for each in folder.glob(f"**/{name}")})
    for number, own in enumerate(folders):
        gold = read_gold(own) if (own / "gt").is_dir() else _links(own / "expected.csv")
        truth, share = getattr(gold, task).sort(KEYS[task]), len(range(number, count, len(folders)))
        chosen = np.sort(np.random.default_rng(seed).permutation(truth.height)[:share])
        yield Part(own, replace(gold, **{task: truth[chosen]}))


def _links(path: Path) -> Gold:
    expected = pl.read_csv(path, schema_overrides={"entity": pl.String})
    expected = expected.filter(pl.col("entity").count().over("table", "col") > 0)
    answers = pl.col("entity").str.split(" ").fill_null([])
    return Gold(expected.select("table", "row", column="col", answers=answers), rules=LINKS)


def graph_of(folder: Path, arguments: argparse.Namespace) -> Graph:
    if not arguments.closed:
        own = [*folder.glob("graph.*"), *folder.glob("reference.*")]
        return open_graph(own[0] if own else arguments.graph)
    kinds = {"cta": f"{RDFS}Class", "cpa": f"{RDF}Property"}
    with TemporaryDirectory() as scratch, Path(scratch, "terms.ttl").open("w") as file:
        for task, iri, text in pl.read_csv(folder / "vocabulary.csv")["task", "iri", "text"].rows():
            print(f"<{iri}> a <{kinds[task]}> ; <{RDFS}label> {json.dumps(text)} .", file=file, flush=True)
        return open_graph(file.name)


def tasks_of(part: Part, task: str) -> list[Task]:
    """The tables that the sample falls in. A user's job has no targets, but names its column."""
    truth = getattr(part.gold, task)
    if part.gold.rules is not LINKS:
        names = set(truth["table"])
        return [each for each in gold_tasks(part.folder, read_gold(part.folder)) if each.table.name in names]
    return [
        Task(
            read_tables(part.folder / "tables" / f"{name}.csv", name)[0], None, Constraints(link=tuple(link))
        )
        for name, link in truth.group_by("table").agg(pl.col("column").unique().sort()).sort("table").rows()
    ]


def annotated(
    tasks: Sequence[Task], graph: Graph, options: Options, sample: pl.DataFrame, task: str
) -> Iterator[Annotation]:
    """Of what lies outside the sample, only what is sure stays, for the checks."""
    for start in range(0, len(tasks), _TABLES_AT_ONCE):
        for found in annotate_tasks(tasks[start : start + _TABLES_AT_ONCE], graph, widened(options)):
            own, at = sample.filter(table=found.table.name), ["row", "column"]
            if task == "cea":
                sure = found.rivals.filter(pl.col("confidence") >= SURE)
                kept = pl.concat([own.select(at), sure.select(at)], how="vertical_relaxed")
                cells, rivals = (
                    frame.join(kept, on=at, how="semi", maintain_order="left")
                    for frame in (found.cells, found.rivals)
                )
                yield replace(found, cells=cells, rivals=rivals, term_rivals=found.term_rivals.clear())
                continue
            is_sure = pl.col("probability").max().over("subject", "column") >= SURE
            is_sampled = pl.col("column").is_in(own[KEYS[task][-1]].to_list())
            terms = found.term_rivals.filter(
                pl.col("subject").is_null() == (task == "cta"), is_sure | is_sampled
            )
            yield replace(found, cells=found.cells.clear(), rivals=found.rivals.clear(), term_rivals=terms)


def marked(annotations: Sequence[Annotation], gold: Gold, task: str) -> pl.DataFrame:
    """A row for each key of the sample. A column gets one class."""
    (name, field), keys = _ANSWERS[task], KEYS[task]
    names, sample = pl.Series([each.table.name for each in annotations]), getattr(gold, task).select(keys)
    answers = stack([getattr(each, name) for each in annotations])
    answers = answers.with_columns(table=names.gather(answers["table"]), answer=field).drop_nulls("answer")
    answers = answers.join(sample, on=keys, how="semi")
    marks = mark(task, answers, replace(gold, rules=replace(gold.rules, class_sets=False)), False, name)
    both = sample.join(marks, on=keys, how="left").join(
        answers.select(*keys, "confidence"), on=keys, how="left"
    )
    return both.sort(keys).select(pl.col("asked", "given", "credit").fill_null(0), "confidence")


def scores_of(before: pl.DataFrame, after: pl.DataFrame, metric: str) -> str:
    count = before.height
    draws = np.vstack([np.arange(count), np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))])
    old, new = (
        metrics({name: marks[name].to_numpy()[draws].sum(1) for name in ("asked", "given", "credit")})[metric]
        for marks in (before, after)
    )
    shown = (
        f"{name} {values[0]:.3f} ({np.quantile(values, 0.025):.3f} to {np.quantile(values, 0.975):.3f})"
        for name, values in {"without": old, "with": new, "gain": new - old}.items()
    )
    return f"{'top-1' if metric == 'recall' else 'F1'} on {count}, {', '.join(shown)}"


def _costs(polls: Sequence[Poll]) -> str:
    answered, doubtful = sum(len(each.answers) for each in polls), sum(each.doubtful for each in polls)
    trust = sum(each.trust * len(each.answers) for each in polls) / max(answered, 1)
    unused = sum(each.faults.total() for each in polls)
    tokens = sum(each.prompt_tokens for each in polls)
    return f"answered {answered} of {doubtful}, trust {trust:.2f}, {unused} bad replies, {tokens} tokens"


def _calibration(marks: pl.DataFrame) -> str:
    given = marks.filter(pl.col("given") > 0)
    expected, right = given["confidence"].sum(), given["credit"].sum()
    return f"of {given.height} answers, {expected:.0f} expected right and {right:.0f} right"


if __name__ == "__main__":
    main()
