"""A model for the user's own tables: the shipped one, adapted to their answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph, LocalGraph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.batch import make_batch
from annotator.pipeline.ranking.model import ENTITY_STEPS, shipped
from annotator.pipeline.ranking.model_file import save_model
from annotator.pipeline.run import annotate_as_given, index_of
from annotator.pipeline.task import Options
from annotator.training.descent import Recipe
from annotator.training.examples import Examples, with_answers
from annotator.training.fitting import TrainingBatch, fit
from annotator.training.held_out import FOLDS, deal, scores
from annotator.training.lessons import as_lesson
from annotator.training.memory import Memory, with_first_weights
from annotator.training.report import TASKS, Scores, TrainingReport
from annotator.training.reviews import is_short, with_undecided_cells
from annotator.training.sources import LabelledTables, answers_of, as_constraints, part_of

TASK_STEPS = {"cea": ENTITY_STEPS, "cta": ("type",), "cpa": ("property",)}
_FEWEST_ANSWERS = 20  # with fewer, a task's weights stay as shipped
_CELLS_PER_BATCH = 40_000
_BATCHES_PER_FOLD = 3  # of one folder, since all are in memory at once
# The pull towards the shipped weights, as of a prior: the more answers there are, the less it counts.
_ANCHOR = 5.0
_REVIEW_ANCHOR = 150.0  # corrections are a skewed sample, and most of a review's answers are only drawn
_RECIPE = Recipe(units=0, steps=600, groups_per_step=128, decay=0)
_RIVALS = 4


def adapt(sets: Sequence[LabelledTables], graph: Graph, out: Path, options: Options) -> TrainingReport:
    local = local_graph(graph, sets)
    golds, held_out = deal(sets)
    examples = [
        with_answers(its.name, its.tasks, gold, local.whole) for its, gold in zip(sets, golds, strict=True)
    ]
    notes = [note for each in examples for note in unknown_answers(each)]
    memory = Memory(examples, local.whole, options.encoder)
    arrays = [memory.arrays(without=fold) for fold in range(FOLDS)]

    batches, before = [], []
    for its, own in zip(sets, examples, strict=True):
        for batch in batches_of(own, local):
            plain = Options(encoder=options.encoder, rivals=_RIVALS * its.is_review)
            before.append(found := annotate_as_given(batch.tasks, local, plain))
            if its.is_review:
                batch = with_undecided_cells(batch, found, own, 1 if held_out == "tables" else 1 / FOLDS)
            batches.append(replace(batch, options=options, arrays=arrays[batch.fold]))

    base = replace(with_first_weights(shipped(), memory, options.features), encoder=options.encoder)
    anchor = _REVIEW_ANCHOR if any(each.is_review for each in sets) else _ANCHOR
    recipes, shipped_scores = recipes_for(batches, anchor), _scores(batches, before)
    lessons = [as_lesson(its, bool(recipes) and not (its.is_review and is_short(its.gold))) for its in sets]
    while True:
        steps = {step: recipe for task, recipe in recipes.items() for step in TASK_STEPS[task]}
        fitted = fit(batches, steps, base, adapt=True)
        after = _scores(batches, fitted.held_out)
        worse = [task for task in after if after[task]["f1"] < shipped_scores[task]["f1"]]
        if not (harmed := next((task for task in worse if task in recipes), None)):
            break
        del recipes[harmed]
        notes.append(
            f"New weights for {TASKS[harmed]} did worse on held-out answers, so the shipped ones stay."
        )
    notes += [f"This model does worse on held-out {TASKS[task]}; check those answers." for task in worse]
    save_model(replace(fitted.model, arrays={**base.arrays, **memory.arrays()}), out, lessons)
    return TrainingReport(out, shipped_scores, after, held_out, memory.texts, notes)


def local_graph(graph: Graph, sets: Sequence[LabelledTables]) -> LocalGraph:
    """Of a remote graph, one index of all that bears on the tables and their answers."""
    if isinstance(graph, LocalGraph):
        return graph
    if graph.whole is not None:
        return LocalGraph(graph.whole)
    batch = make_batch([task for each in sets for task in as_constraints(each.tasks, each.gold)])
    return LocalGraph(index_of(batch, graph, shipped()))


def unknown_answers(examples: Examples) -> list[str]:
    """Gold for another graph would teach that nothing is ever right."""
    cells = answers_of(examples.gold).get("cea")
    if cells is None or not (due := cells["answers"].list.first().count()):
        return []
    unknown = due - examples.right["cea"].drop_nulls("option").n_unique(["table", "first", "second"])
    if unknown > 0.9 * due:
        example = cells["answers"].list.first().drop_nulls()[0]
        raise AnnotatorError(
            f"{examples.name}: the graph lacks {unknown:,} of its {due:,} answers, which are like {example}; "
            "is the gold for another graph?"
        )
    return [f"{examples.name}: the graph lacks {unknown:,} of its {due:,} answers."] if unknown else []


def batches_of(examples: Examples, graph: Graph) -> list[TrainingBatch]:
    batches = []
    for fold in range(FOLDS):
        gold = part_of(examples.gold, pl.col("fold") == fold)
        named = {name for frame in answers_of(gold).values() for name in frame["table"].unique()}
        tasks = [task for task in examples.tasks if task.table.name in named]
        cells = sum(min(len(task.table.cells), _CELLS_PER_BATCH) for task in tasks)
        parts = -(-cells // _CELLS_PER_BATCH) or min(len(tasks), 1)
        for own in (tasks[part::parts] for part in range(min(parts, _BATCHES_PER_FOLD))):
            its_gold = part_of(gold, pl.col("table").is_in([task.table.name for task in own]))
            batches.append(TrainingBatch(examples.only(own, its_gold), graph, fold, own))
    return batches


def recipes_for(batches: Sequence[TrainingBatch], anchor: float = _ANCHOR) -> dict[str, Recipe]:
    """For each task that has enough answers. The steps for columns weigh linked cells, so they need some."""
    answers = {
        task: sum(
            batch.examples.right[task].n_unique(["table", "first", "second"])
            for batch in batches
            if batch.step_weights.get(steps[0], 1) and batch.examples.right["cea"].height
        )
        for task, steps in TASK_STEPS.items()
    }
    return {
        task: replace(_RECIPE, decay=anchor / count, steps=min(_RECIPE.steps, 150 + count // 4))
        for task, count in answers.items()
        if count >= _FEWEST_ANSWERS
    }


def _scores(batches: Sequence[TrainingBatch], found: Sequence[Sequence[Annotation]]) -> Scores:
    return scores([(batch.examples.gold, own) for batch, own in zip(batches, found, strict=True)])
