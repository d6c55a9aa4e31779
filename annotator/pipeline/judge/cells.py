"""Questions about cells, and the looking up of the names that the model proposes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.judge.details import described
from annotator.pipeline.judge.opinions import open_cells
from annotator.pipeline.judge.questions import Candidate, Kind, Place, Question, clipped, fingerprint
from annotator.pipeline.judge.settings import CANDIDATES, SURE
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Table

_LETTERS = 480  # for a cell's text, row and candidates
_TEXT_LETTERS, _ROW_LETTERS, _VALUE_LETTERS, _HEADER_LETTERS = 160, 130, 50, 24
_AT = ["row", "column"]
_ID = re.compile(r"\S*[\d:]\S*|.*://.*")


def cell_questions(
    tasks: Sequence[Task], found: Sequence[Annotation], most_sure: int
) -> tuple[list[Question], list[Question]]:
    """The doubtful cells, and some sure ones. They are bare: `in_full` adds what costs time."""
    doubtful: dict[object, Question] = {}
    sure: dict[str, tuple[bool, Question]] = {}
    for number, (task, annotation) in enumerate(zip(tasks, found, strict=True)):
        table, constraints = annotation.table, task.constraints
        rivals = annotation.rivals.filter(pl.col("rank") <= CANDIDATES).sort("rank")
        ruled = pl.lit(bool(constraints.required)) | pl.col("column").is_in([*constraints.types])
        rivals = rivals.filter(~ruled | (pl.col("confidence") > 0))  # the user has ruled the others out
        options = rivals.group_by(_AT).agg(
            "entity", pl.col("label").fill_null(""), "confidence", best=pl.col("confidence").first()
        )
        cells = open_cells(task, annotation).select(*_AT, "text")
        cells = cells.join(options, on=_AT, how="left", maintain_order="left")
        is_sure = pl.col("best").fill_null(0) >= SURE
        examples = cells.filter(is_sure, ~pl.col("text").str.contains(r"^\S*\d\S*$|://"))
        examples = examples.unique("text", keep="first", maintain_order=True).head(8 * most_sure)
        for row, column, text, *lists, best in pl.concat([cells.filter(~is_sure), examples]).iter_rows():
            candidates = list(map(Candidate, *lists)) if best is not None else []
            place = Place(number, column, row)
            question = Question(Kind.CELL, {"text": text}, candidates, [place])
            if (best or 0) >= SURE:
                sure.setdefault(text, (text.casefold() == candidates[0].label.casefold(), question))
                continue
            # Equal texts share a question, unless their rows may set them apart.
            names = [each.label.partition(" (")[0].partition(",")[0] for each in candidates[:3]]
            context = [*_row(table, row, column).values()] if len(set(names)) < len(names) else []
            leader = (candidates[0].id, round(best, 1)) if candidates else None
            ruling = (number, row) if constraints.required else constraints.types.get(column)
            key = (table.header[column], text, leader, ruling, *context)
            if (first := doubtful.setdefault(key, question)) is not question:
                first.places.append(place)
    # A cell that is not simply its answer's label is the better test.
    order = sorted(sure, key=lambda text: (sure[text][0], fingerprint(text)))
    return list(doubtful.values()), [sure[text][1] for text in order[:most_sure]]


def in_full(questions: Sequence[Question], found: Sequence[Annotation], graph: Graph) -> list[Question]:
    """With the header, the row and the candidates' facts."""
    if not questions:
        return []
    index = graph.index_around(sorted({each.id for question in questions for each in question.candidates}))
    full = []
    for question in questions:
        number, column, row, _ = question.places[0]
        table, text = found[number].table, clipped(question.about["text"], _TEXT_LETTERS)
        others = _row(table, row, column)
        header = "" if row == table.header_row else clipped(table.header[column], 2 * _HEADER_LETTERS)
        room = _LETTERS - len(text) - len(header) - sum(len(a) + len(b) + 6 for a, b in others.items())
        candidates = described(index, text, " ".join(others.values()), question.candidates, room)
        full.append(
            replace(question, about={"header": header, "text": text, "row": others}, candidates=candidates)
        )
    return full


def _row(table: Table, row: int | None, column: int) -> dict[str, str]:
    """The nearest other cells by their headers; for a header, the first values below it."""
    if row == table.header_row:
        return {"values below": clipped("; ".join(table.column(column).head(3)), _VALUE_LETTERS)}
    place, shown, room = int(np.searchsorted(table.rows, row or 0)), {}, _ROW_LETTERS
    for other in sorted(range(table.width), key=lambda other: abs(other - column))[1:]:
        if value := clipped(table.cells[other * table.height + place], _VALUE_LETTERS):
            header = clipped(table.header[other], _HEADER_LETTERS)
            if (room := room - len(header) - len(value)) < 0:
                break
            shown[header if header and header not in shown else str(other)] = value
    return shown


def look_up(
    names: Mapping[Question, str],
    tasks: Sequence[Task],
    found: Sequence[Annotation],
    graph: Graph,
    options: Options,
) -> dict[Question, Candidate]:
    """The engine's best candidate with each name in its cell's place. What may be an id is not looked up."""
    names = {question: name for question, name in names.items() if not _ID.fullmatch(name)}
    if (index := graph.whole) is not None:  # a list's ids may be plain words, or its names themselves
        labels = index.entities.label.take(index.find_iris(pl.Series([*names.values()], dtype=pl.String)))
        names = {
            q: name for (q, name), label in zip(names.items(), labels, strict=True) if label in (None, name)
        }
    by_table: dict[int, dict[Place, str]] = defaultdict(dict)
    for question, name in names.items():
        for place in question.places:
            by_table[place.table][place] = name
    best = {}
    plainly = replace(options, rivals=1)
    for number, own in by_table.items():
        (again,) = annotate_tasks([_reworded(tasks[number], found[number], own)], graph, plainly)
        for row, column, *candidate in again.rivals.select(*_AT, "entity", "label", "confidence").iter_rows():
            if (place := Place(number, column, row)) in own:
                best[place] = Candidate(*candidate)
    return {
        question: named
        for question in names
        if (named := best.get(question.places[0])) and named.probability > 0
    }


def _reworded(task: Task, found: Annotation, names: Mapping[Place, str]) -> Task:
    table = found.table
    header, cells = [*table.header], table.cells.to_list()
    for (_, column, row, _), name in names.items():
        if row == table.header_row:
            header[column] = name
        else:
            cells[column * table.height + int(np.searchsorted(table.rows, row or 0))] = name
    reworded = Table(table.name, header, pl.Series(cells, dtype=pl.String), table.rows, table.header_row)
    link = task.constraints.link if task.targets else tuple(found.cells["column"].unique().sort())
    return Task(reworded, task.targets, replace(task.constraints, link=link))
