"""From the engine's annotations to the model's opinions on what stays in doubt."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from annotator.graph.interface import Graph
from annotator.pipeline.annotation import JUDGED, Annotation
from annotator.pipeline.judge import cells, terms
from annotator.pipeline.judge.opinions import weighed, widened
from annotator.pipeline.judge.polling import Poll, Poller
from annotator.pipeline.judge.questions import Answer, Candidate, Kind, Question
from annotator.pipeline.judge.trust import CHECKS, Check, checks_from, trust_in
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task

_COLUMN_WORTH = 5  # cells
_WORTH_OF_A_NAME = 0.1  # what may be gained where the engine is sure that no candidate fits
_CLEARLY_FOUND = 0.3  # a name that is found so surely outweighs an unsure pick


def annotate_and_judge(
    tasks: Sequence[Task], graph: Graph, options: Options, poller: Poller, earlier: Poll | None = None
) -> tuple[list[Annotation], Poll]:
    found, poll = judge(
        tasks, annotate_tasks(tasks, graph, widened(options)), graph, options, poller, earlier
    )
    if poll.failure:
        poller.say(poll.failure)
    return found, poll


def judge(
    tasks: Sequence[Task],
    found: Sequence[Annotation],
    graph: Graph,
    options: Options,
    poller: Poller,
    earlier: Poll | None = None,
) -> tuple[list[Annotation], Poll]:
    """`found` was made with `widened` options. The checks of an `earlier` poll are not repeated."""

    def in_full(bare: Sequence[Question]) -> list[Question]:
        own = [each for each in bare if each.kind is Kind.CELL]
        others = [each for each in bare if each.kind is not Kind.CELL]
        full = [*cells.in_full(own, found, graph), *terms.in_full(others, found, graph)]
        return list(map(dict(zip([*own, *others], full, strict=True)).__getitem__, bare))

    of_cells, of_terms = cells.cell_questions(tasks, found, 2 * CHECKS), terms.term_questions(tasks, found)
    doubtful, sure = [*of_cells[0], *of_terms[0]], [*of_cells[1], *of_terms[1]]
    questions = in_full(sorted(doubtful, key=_worth, reverse=True)[: poller.model.limit])
    poll = Poll(poller.model, doubtful=len(doubtful))
    poll.marks = earlier.marks if earlier else poll.marks
    checks: list[Check] = []
    missing = CHECKS - sum(map(len, poll.marks.values()))
    for kind, count in Counter(each.kind for each in questions).items():
        known = in_full([each for each in sure if each.kind is kind][: 2 * CHECKS])
        own = [each for each in questions if each.kind is kind]
        checks += checks_from(known, own, 2 * round(missing * count / len(questions) / 2))
    poller.report(poller.ask(questions, checks, poll))
    names = {
        question: answer.name
        for question, answer in poll.answers.items()
        if poll.trust and answer.name and not (answer.pick and answer.sure)
    }
    of_names = terms.look_up(names, graph) | cells.look_up(
        {each: name for each, name in names.items() if each.kind is Kind.CELL}, tasks, found, graph, options
    )
    return [
        weighed(replace(task, opinions=opinions), annotation, options)
        for task, annotation, opinions in zip(
            tasks, found, _opinions(poll, of_names, graph, len(tasks)), strict=True
        )
    ], poll


def _worth(question: Question) -> float:
    """About how many answers it may put right."""
    probabilities = [each.probability for each in question.candidates]
    doubt = 1 - max([*probabilities, 1 - sum(probabilities)]) + _WORTH_OF_A_NAME
    return doubt * (len(question.places) if question.kind is Kind.CELL else _COLUMN_WORTH)


def _opinions(
    poll: Poll, of_names: Mapping[Question, Candidate], graph: Graph, count: int
) -> list[pl.DataFrame]:
    records: list[list[dict[str, Any]]] = [[] for _ in range(count)]
    for question, answer in poll.answers.items():
        opinion = _opinion(question, answer, of_names.get(question), poll.trust)
        is_class = question.kind is Kind.CLASS and opinion["entity"]
        types = (
            terms.with_ancestors(graph.whole or graph.sample_index(1, 0), opinion["entity"])
            if is_class
            else []
        )
        for table, column, row, subject in question.places:
            where = {"about": question.kind.value, "row": row, "column": column, "subject": subject}
            records[table].append(where | opinion | {"model": poll.model.name, "types": types})
    return [pl.DataFrame(own, JUDGED).sort("column", "row", "subject") for own in records]


def _opinion(question: Question, answer: Answer, named: Candidate | None, trust: float) -> dict[str, Any]:
    """A name counts only if it leads to a new candidate, since the model has passed the others over."""
    chosen, share = answer.pick, float(answer.pick is not None)
    said = f"chose “{chosen.label}”" if chosen else "chose no candidate"
    said += "" if answer.sure else ", without being sure"
    is_new = named and named.id not in {each.id for each in question.candidates}
    if named and is_new and (not chosen or named.probability >= _CLEARLY_FOUND):
        chosen, share, answer = named, named.probability, answer._replace(sure=True)
        said = f"proposed the name “{answer.name}”, which leads to “{named.label}”"
    elif answer.name and not chosen:
        said += f", and proposed the name “{answer.name}”"
    return {
        "said": said,
        "entity": chosen and chosen.id,
        "label": chosen and chosen.label,
        "share": share,
        "trust": trust_in(answer, trust),
        "shown": len(question.candidates),
    }
