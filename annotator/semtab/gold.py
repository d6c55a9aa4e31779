"""A benchmark's right answers, and the rules and format that they call for."""

import csv
import gzip
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS, Format
from annotator.semtab.key_order import UNORDERED_KEYS, shown_order
from annotator.semtab.rules import (
    BIODIVTAB_2021,
    BIODIVTAB_2022,
    LINKS,
    ROUND_1,
    RULES,
    SEMTAB_2019,
    SEMTAB_2020,
    Rules,
)
from annotator.semtab.task_files import find_task_files, order_in_header, read_keyed, subfolder, words

NIL = "NIL"  # the answer for a cell whose entity is not in the graph
WIKIDATA = "http://www.wikidata.org/"
Relatives = dict[str, dict[str, int]]  # gold class: {relative: distance}


@dataclass(frozen=True, eq=False)
class Gold:
    cea: pl.DataFrame | None = None  # table, row, column, answers
    cta: pl.DataFrame | None = None  # table, column, answers, okay
    cpa: pl.DataFrame | None = None  # table, subject, object, answers
    rules: Rules = SEMTAB_2019
    format: Format = Format.semtab2019  # of the submissions, which the gold itself need not follow
    ancestors: Relatives = field(default_factory=dict)
    descendants: Relatives = field(default_factory=dict)
    noise: pl.DataFrame | None = None  # table, column, row, noise
    tables: Path | None = None  # the folder of the tables, if it lies beside the gold


def read_gold(folder: Path, format: Format | None = None, rules: str | None = None) -> Gold:
    """Read a gold folder or its parent. The format and the rules default to what the files show."""
    if rules is not None and rules not in RULES:
        raise AnnotatorError(f"unknown rules {rules!r}; choose from {', '.join(RULES)}")
    files = find_task_files(folder, "gt")
    home = next(iter(files.values())).resolve().parent
    frames = {task: _read_answers(path, task) for task, path in files.items()}
    tables = subfolder(home.parent, "tables")
    table_files = {path.stem: path for path in tables.glob("*.csv")} if tables else {}
    order = None
    if "cea" in frames:
        order = order_in_header(files["cea"]) or shown_order(frames["cea"], table_files, frames.get("cta"))
    chosen = RULES[rules] if rules else _shown_rules(files, frames, order or format)
    if chosen is BIODIVTAB_2021:  # its gold is published in one order, and submissions come in the other
        order, usual = order or chosen.gold_order, Format.semtab2020
    else:
        order = usual = order or format or chosen.gold_order
    if "cea" in frames:
        frames["cea"] = frames["cea"].rename(dict(zip(UNORDERED_KEYS, order.keys("cea"), strict=True)))
    split = {task: _split_answers(frame, task, chosen) for task, frame in frames.items()}
    noise = home / "noise.csv"
    return Gold(
        split.get("cea"),
        split.get("cta"),
        split.get("cpa"),
        chosen,
        format or _order_of_targets(home.parent, table_files, split.get("cta")) or usual,
        _read_relatives(home, {"ancestor", "ancestors"}),
        _read_relatives(home, {"descendant", "descendants", "descendent", "descendents"}),
        read_keyed(noise, Format.semtab2019.keys("cea"), ["noise"]) if noise.is_file() else None,
        tables,
    )


def _read_answers(path: Path, task: str) -> pl.DataFrame:
    keys = UNORDERED_KEYS if task == "cea" else KEYS[task]
    frame = read_keyed(path, keys, ["answers", "okay"] if task == "cta" else ["answers"])
    if frame.height and frame["answers"].is_null().all():
        raise AnnotatorError(f"{path}: holds no answers, so it is not a gold file")
    return frame.unique(keys, keep="last", maintain_order=True)  # as the official scorers do


def _shown_rules(files: dict[str, Path], frames: dict[str, pl.DataFrame], order: Format | None) -> Rules:
    answers = pl.concat(frame["answers"] for frame in frames.values())
    wikidata = answers.str.starts_with(WIKIDATA).any()
    if answers.str.contains(",http://", literal=True).any() and not answers.str.contains(" http://").any():
        return BIODIVTAB_2021 if wikidata else BIODIVTAB_2022
    if "cta" in frames and frames["cta"]["okay"].is_not_null().any():
        return SEMTAB_2019
    if wikidata:
        return SEMTAB_2020
    if list(frames) == ["cea"] and (_has_plain_ids(answers) or _lists_unlinked(files["cea"], answers)):
        return LINKS
    if order is Format.semtab2020:
        return SEMTAB_2020
    return ROUND_1 if "cta" in files and _fields(files["cta"]) == len(KEYS["cta"]) + 1 else SEMTAB_2019


def _has_plain_ids(answers: pl.Series) -> bool:
    ids = answers.filter(answers != NIL)
    return not (ids.str.contains("://", literal=True).any() or ids.str.contains(r"^Q\d+( |$)").all())


def _lists_unlinked(path: Path, answers: pl.Series) -> bool:
    return bool(order_in_header(path)) and bool((answers.fill_null("") == "").any())


def _fields(path: Path) -> int:
    """How many the first line has. The field of okay classes may be there, and empty on every line."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return len(next(filter(None, csv.reader(file)), []))


def _split_answers(frame: pl.DataFrame, task: str, rules: Rules) -> pl.DataFrame:
    def split(field: str) -> pl.Expr:
        text = pl.col(field).fill_null("")
        parts = text.str.split(rules.separator)
        if rules.plain_links:
            parts = pl.concat_list(parts, text).list.unique(maintain_order=True)
            parts = parts.list.filter(pl.element() != NIL)
        return parts.list.filter(pl.element() != "")

    return frame.select(*KEYS[task], *(split(field) for field in frame.columns if field not in KEYS[task]))


def _order_of_targets(
    parent: Path, tables: Mapping[str, Path], columns: pl.DataFrame | None
) -> Format | None:
    with suppress(AnnotatorError):  # targets are only evidence here: scoring does not need them
        if (folder := subfolder(parent, "targets")) and (
            cea := find_task_files(folder, "targets").get("cea")
        ):
            return shown_order(read_keyed(cea, UNORDERED_KEYS), tables, columns)
    return None


def _read_relatives(folder: Path, spellings: set[str]) -> Relatives:
    for path in sorted([*folder.glob("[!.]*.json"), *folder.glob("[!.]*.json.gz")]):
        if words(path.name) & spellings:
            try:
                with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                    classes = json.load(file)
                return {iri: {other: int(n) for other, n in its.items()} for iri, its in classes.items()}
            except (ValueError, TypeError, AttributeError, EOFError) as error:
                raise AnnotatorError(f"{path}: not a JSON map from classes to their relatives") from error
    return {}
