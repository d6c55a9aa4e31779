"""Refitting the shipped weights on any sets. A few sets cannot teach all, so the fit starts from them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from annotator.errors import AnnotatorError
from annotator.graph.opening import open_graph
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.ranking.network import Network
from annotator.pipeline.run import annotate_as_given
from annotator.pipeline.task import Task
from annotator.training.adapting import TASK_STEPS, batches_of, local_graph, recipes_for, unknown_answers
from annotator.training.examples import with_answers
from annotator.training.fitting import TrainingBatch, fit
from annotator.training.held_out import FOLDS, deal, scores
from annotator.training.report import TASKS
from annotator.training.sources import answers_of, labelled, with_frames
from scripts.data_sets import DataSet


def refit(
    sets: Sequence[DataSet], cache: Path, steps: Sequence[str], without: tuple[str, ...]
) -> dict[str, Network]:
    """Print each set's scores, and return the networks of the steps that had enough answers."""
    by_set, held_out = _batches(sets, cache)
    batches = [batch for own in by_set for batch in own]
    recipes = {
        step: recipe
        for task, recipe in recipes_for(batches).items()
        for step in TASK_STEPS[task]
        if step in steps
    }
    if not recipes:
        raise AnnotatorError("these sets have too few answers to fit any of the steps")
    fitted = fit(batches, recipes, shipped(), adapt=True, without=without)
    found = dict(zip(batches, fitted.held_out, strict=True))
    print(f"{'Held-out ' + held_out:40}{'answers':>8}{'shipped F1':>12}{'refitted F1':>13}")
    for data, own in zip(sets, by_set, strict=True):
        before = scores(
            [(its.examples.gold, annotate_as_given(its.tasks, its.graph, its.options)) for its in own]
        )
        for task, after in scores([(its.examples.gold, found[its]) for its in own]).items():
            name = f"{data.name}, {TASKS[task]}"
            print(f"{name:40}{after['answers']:8,}{before[task]['f1']:12.3f}{after['f1']:13.3f}")
    return {step: fitted.model.networks[step] for step in recipes}


def _batches(sets: Sequence[DataSet], cache: Path) -> tuple[list[list[TrainingBatch]], str]:
    """Each set's batches, and what is held out. Of several graphs, each is left out with all its sets."""
    tables = [labelled(each.folder, each.gold) for each in sets]
    sources = list(dict.fromkeys(each.graph for each in sets))
    if len(sources) == 1:
        golds, held_out = deal(tables)
    else:
        golds, held_out = [], "graphs"
        for data, its in zip(sets, tables, strict=True):
            fold = pl.lit(sources.index(data.graph) % FOLDS)
            frames = {task: frame.with_columns(fold=fold) for task, frame in answers_of(its.gold).items()}
            golds.append(with_frames(its.gold, frames))
    graphs = {source: open_graph(source, cache=cache) for source in sources}
    batches = []
    for data, its, gold in zip(sets, tables, golds, strict=True):
        graph = local_graph(graphs[data.graph], [its])
        examples = with_answers(its.name, its.tasks, gold, graph.whole)
        for note in unknown_answers(examples):
            print(note)
        if data.is_job:
            examples = replace(examples, tasks=[Task(task.table) for task in examples.tasks])
        batches.append(batches_of(examples, graph))
    return batches, held_out
