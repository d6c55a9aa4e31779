"""The model's answers as evidence beside the engine's. Nothing is asked here, so they can be weighed anew."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, Annotation
from annotator.pipeline.calibration.cutoff import cutoffs
from annotator.pipeline.columns import tuning
from annotator.pipeline.judge.settings import CANDIDATES
from annotator.pipeline.judge.trust import weight
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options, Task

_AT = ["row", "column"]
_Record = dict[str, Any]


def widened(options: Options) -> Options:
    """Questions and their weighing need each cell's candidates."""
    return replace(options, rivals=max(options.rivals, CANDIDATES))


def with_opinions(
    tasks: Sequence[Task], annotate: Callable[[Sequence[Task], Options], list[Annotation]], options: Options
) -> list[Annotation]:
    if all(task.opinions is None or task.opinions.is_empty() for task in tasks):
        return annotate(tasks, options)
    found = annotate(tasks, widened(options))
    return [weighed(task, each, options) for task, each in zip(tasks, found, strict=True)]


def open_cells(task: Task, found: Annotation) -> pl.DataFrame:
    """Those that name one thing, and whose text the user has not settled in their column."""
    cells = found.cells.filter(pl.col("text").str.strip_chars() != "")
    settled = pl.DataFrame([*task.constraints.cells], dict.fromkeys(_AT, pl.Int64), orient="row")
    texts = cells.join(settled, on=_AT, how="semi")
    return cells.join(texts, on=["column", "text"], how="anti", maintain_order="left").join(
        found.listed, on=_AT, how="anti", maintain_order="left"
    )


def is_open(task: Task, subject: int | None, column: int) -> bool:
    """Whether a column's class, or with a subject its property, is wanted and left to the engine."""
    constraints, targets = task.constraints, task.targets
    if subject is None:
        return column not in constraints.types and (targets is None or column in targets.columns)
    pair = subject, column
    return pair not in constraints.properties and (targets is None or pair in targets.pairs)


def weighed(task: Task, found: Annotation, options: Options) -> Annotation:
    """`found` was made with `widened` options."""
    if task.opinions is not None and task.opinions.height:
        found = replace(found, judged=task.opinions)
        found = _with_cells(task, found, options)
        for opinion in task.opinions.filter(pl.col("row").is_null(), pl.col("trust") > 0).iter_rows(
            named=True
        ):
            if is_open(task, opinion["subject"], opinion["column"]):
                found = _with_term(task, found, opinion, options)
    return replace(found, rivals=found.rivals.filter(pl.col("rank") <= options.rivals))


def _weight(opinion: _Record, probabilities: dict[str, float]) -> float:
    none = max(1 - sum(probabilities.values()), 0)
    if opinion["entity"] is None:
        return weight(opinion["trust"], none, 0, opinion["shown"])
    return weight(opinion["trust"], probabilities.get(opinion["entity"], 0), none, opinion["shown"])


def _with_cells(task: Task, found: Annotation, options: Options) -> Annotation:
    cells = open_cells(task, found)
    opinions = found.judged.join(cells, on=_AT, how="semi")
    before = (
        found.rivals.join(opinions, on=_AT, how="semi")
        .sort("rank")
        .rows_by_key(_AT, named=True, include_key=True)
    )
    rivals, moved = [], {}
    for opinion in opinions.iter_rows(named=True):
        at = opinion["row"], opinion["column"]
        own, share = _reranked(before.get(at, []), opinion)
        rivals += own
        if share:
            moved[at] = own, share * (1 - opinion["share"]), 1 - share
    ranked = _replaced(found.rivals, pl.DataFrame(rivals, RIVALS))
    if not moved:
        return replace(found, rivals=ranked)
    least, best = options.threshold(), ranked.filter(rank=1)
    if options.min_confidence is None:
        likeliest = np.pad(best["confidence"].to_numpy(), (0, max(found.cells.height - best.height, 0)))
        least = cutoffs(np.zeros(len(likeliest), int), likeliest, np.array([task.targets is not None]))[0]
    minds_ties = options.min_confidence is None and task.targets is None
    answers = []
    for cell in cells.join(opinions.filter(pl.col("trust") > 0), on=_AT, how="semi").iter_rows(named=True):
        own, towards_none, kept = moved[cell["row"], cell["column"]]
        first, second = [*(each["confidence"] for each in own), 0, 0][:2]
        is_tie = minds_ties and second > SETTINGS.tie * first
        if own and first >= least and not is_tie and (first or cell["entity"]):
            answers.append(cell | {name: own[0][name] for name in ("entity", "label", "confidence")})
        else:
            listed = max(1 - sum(each["confidence"] for each in own), 0)
            none = listed if cell["entity"] else towards_none + kept * cell["confidence"]
            answers.append(cell | {"entity": None, "label": None, "confidence": round(none, 3)})
    cells = _replaced(found.cells, pl.DataFrame(answers, CELLS))
    unlinked = cells.filter(pl.col("entity").is_null())
    near = best.join(unlinked, on=_AT, how="semi").filter(pl.col("confidence") >= SETTINGS.near_miss)
    findings = replace(
        found.findings,
        near_misses=near.height,
        near_misses_right=float(near["confidence"].sum()),
        reworded=min(found.findings.reworded, unlinked.height),
        cause="" if unlinked.height < cells.height else found.findings.cause,
    )
    broader = found.broader.join(unlinked, on=_AT, how="semi", maintain_order="left")
    return replace(found, cells=cells, rivals=ranked, broader=broader, findings=findings)


def _reranked(rivals: list[_Record], opinion: _Record) -> tuple[list[_Record], float]:
    """A cell's candidates after the model's answer, and that answer's share in their confidence."""
    probabilities, entity = {each["entity"]: each["confidence"] for each in rivals}, opinion["entity"]
    share = _weight(opinion, probabilities)
    if share and entity is not None and entity not in probabilities:
        rivals = [*rivals, {name: opinion.get(name) for name in RIVALS} | {"confidence": 0, "evidence": []}]
    for rival in rivals:
        is_named = rival["entity"] == entity
        rival["confidence"] = (1 - share) * rival["confidence"] + share * opinion["share"] * is_named
        if is_named or entity is None:
            rival["evidence"] = [sentence(opinion), *(rival["evidence"] or ())]
    rivals = sorted(rivals, key=lambda each: -each["confidence"])
    return [
        each | {"rank": rank, "confidence": round(each["confidence"], 3)}
        for rank, each in enumerate(rivals, 1)
    ], share


def sentence(opinion: _Record) -> str:
    ignored = "" if opinion["trust"] else " It is not trusted, so this does not count."
    return f"The language model {opinion['model']} {opinion['said']}.{ignored}"


def _replaced(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    kept = old.join(new, on=_AT, how="anti", maintain_order="left")
    return pl.concat([kept, new]).sort("column", "row", maintain_order=True)


def _with_term(task: Task, found: Annotation, opinion: _Record, options: Options) -> Annotation:
    subject, column, named = opinion["subject"], opinion["column"], opinion["entity"]
    own = found.term_rivals.filter(pl.col("subject").eq_missing(subject), column=column)
    if own.is_empty():
        return found
    if subject is None:
        here, frame, field = pl.col("column") == column, found.columns, "type"
    else:
        here = (pl.col("subject") == subject) & (pl.col("object") == column)
        frame, field = found.relations, "property"
    old = next(frame.filter(here).iter_rows(named=True), {"subject": subject, "object": column, field: None})
    probability, holds, labels = (
        dict(own.select("term", name).rows()) for name in ("probability", "confidence", "label")
    )
    standing = old[field] or own["term"][0]
    if old[field]:
        holds[standing], labels[standing] = old["confidence"], old["label"]
    share = _weight(opinion, probability) * (opinion["share"] if named else 1)

    def after(before: float, is_backed: bool) -> float:
        return (1 - share) * before + share * is_backed

    wins = named is not None and after(probability.get(named, 0), True) > after(
        probability.get(standing, 0), named == standing
    )
    term, label = (named, opinion["label"]) if wins else (standing, labels[standing])
    confidence = round(after(holds.get(term, 0), term == named or term in opinion["types"]), 3)
    new = old | {field: term, "label": label, "confidence": confidence}
    if subject is not None:
        is_guess = old.get("guessed", True) or term != old[field]
        new["guessed"] = is_guess and confidence < tuning.BACKED_BY_CONFIDENCE
        kept = pl.DataFrame([new] * (confidence >= options.threshold(tuning.LEAST_PROPERTY)), RELATIONS)
        return replace(found, relations=pl.concat([frame.filter(~here), kept]).sort("subject", "object"))
    is_wanted = task.targets or old["kind"] == "entity"
    if confidence < options.threshold(tuning.LEAST_TYPE if is_wanted else tuning.LEAST_UNASKED_TERM):
        new |= {"type": None, "label": None, "confidence": 0.0, "types": []}
    elif term != old["type"]:
        new["types"] = opinion["types"] if term == named else [term]
    return replace(
        found, columns=pl.concat([frame.filter(~here), pl.DataFrame([new], COLUMNS)]).sort("column")
    )
