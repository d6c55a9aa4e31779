"""Cells that list several entities, such as "Germany, Austria, Italy", get a link for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.arrays import spread
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.list_items import SEPARATOR, ListReader, Verdict, has_strong_separator
from annotator.pipeline.task import Task
from annotator.tables.profile import ColumnKind
from annotator.tables.table import Table
from annotator.text.keys import name_keys

_SAMPLE = 16  # texts, by which a column is judged
_LONGEST_LIST = 2000  # characters
_KINDS = ["entity", ColumnKind.NAME, ColumnKind.PROSE]


class _Column(NamedTuple):
    table: int
    position: int


def with_lists(
    tasks: Sequence[Task], annotate: Callable[[list[Task]], list[Annotation]], graph: Graph
) -> list[Annotation]:
    """Annotate the tables, and each column of lists once more, with a row for each item."""
    found = annotate(list(tasks))
    separated = _separated_texts(tasks, found)
    sampled = {column: texts[:: -(-len(texts) // _SAMPLE)] for column, texts in separated.items()}
    chosen = {
        column: [text for text in separated[column] if has_strong_separator(text) in strengths]
        for column, verdicts, items in _read(sampled, found, graph)
        if (strengths := _separators_that_list(verdicts, items, found[column.table].table, column.position))
    }
    lists = {
        column: {text: items[text] for text in verdicts if verdicts[text] != Verdict.ONE_THING}
        for column, verdicts, items in _read(chosen, found, graph)
    }
    if not lists:
        return found
    itemised = [_itemised(tasks[at.table], found[at.table], at.position, lists[at]) for at in lists]
    for at, (_, origin), of_items in zip(lists, itemised, annotate([t for t, _ in itemised]), strict=True):
        found[at.table] = _merged(found[at.table], of_items, at.position, origin)
    return found


def _separated_texts(tasks: Sequence[Task], found: Sequence[Annotation]) -> dict[_Column, list[str]]:
    """The distinct texts that hold a separator, in each column that may be linked."""
    columns = [
        _Column(number, position)
        for number, (task, annotation) in enumerate(zip(tasks, found, strict=True))
        if task.targets is None  # a benchmark takes one answer for a cell
        for position, kind in enumerate(annotation.columns["kind"].to_list())
        if kind in _KINDS and (task.constraints.link is None or position in task.constraints.link)
    ]
    if not columns:
        return {}
    texts = [found[column.table].table.column(column.position) for column in columns]
    owner = np.repeat(np.arange(len(columns)), [len(each) for each in texts])
    text = pl.col("text")
    separated = (
        pl.DataFrame({"owner": owner, "text": pl.concat(texts, rechunk=True)})
        .filter(text.str.contains(SEPARATOR), text.str.len_chars() <= _LONGEST_LIST)
        .group_by("owner", maintain_order=True)
        .agg(text.unique(maintain_order=True))
    )
    return {columns[number]: own for number, own in separated.rows()}


def _read(
    texts: Mapping[_Column, list[str]], found: Sequence[Annotation], graph: Graph
) -> Iterator[tuple[_Column, dict[str, Verdict], dict[str, list[str]]]]:
    """Each column, with the verdict on each of these texts and the items of each."""
    if not texts:
        return
    reader = ListReader((text for own in texts.values() for text in own), graph)
    tables = sorted({column.table for column in texts})
    cells = pl.concat([found[table].cells for table in tables], rechunk=True)
    links = cells.with_columns(table=np.repeat(tables, [found[table].cells.height for table in tables]))
    links = links.filter(pl.col("text").is_in([t for own in texts.values() for t in own])).drop_nulls("label")
    labels = dict(zip(links.select("table", "column", "text").rows(), name_keys(links["label"]), strict=True))
    for column, own in texts.items():
        verdicts = {text: reader.verdict(text, labels.get((*column, text), "")) for text in own}
        yield column, verdicts, {text: reader.items(text) for text in own}


def _separators_that_list(
    verdicts: Mapping[str, Verdict], items: Mapping[str, list[str]], table: Table, position: int
) -> set[bool]:
    """Whether strong separators (True) divide lists in this column, and whether weak ones (False) do."""
    strengths = set()
    for strong in (True, False):
        own = [text for text in verdicts if has_strong_separator(text) == strong and len(items[text]) > 1]
        lists = sum(verdicts[text] == Verdict.LIST for text in own)
        singles = sum(verdicts[text] == Verdict.ONE_THING for text in own)
        if lists <= singles or lists < (0.25 if strong else 0.4) * len(own):
            continue
        if strong or not _has_fixed_parts([items[text] for text in own], table.column(position)):
            strengths.add(strong)
    return strengths


def _has_fixed_parts(items: Sequence[list[str]], column: pl.Series) -> bool:
    """Lists vary in length, or share items between places; "Surname, Given name" does neither."""
    if len(items) < 3 or len({len(each) for each in items}) > 1:
        return False
    recurs = {each[0] for each in items} & {item for each in items for item in each[1:]}
    return not recurs and bool(column.filter(column != "").str.contains(SEPARATOR).all())


def _itemised(
    task: Task, whole: Annotation, position: int, lists: Mapping[str, list[str]]
) -> tuple[Task, pl.DataFrame]:
    """The table with a row for each item; and for each new row, its `origin` and whether it `is_item`."""
    table = whole.table
    settled = {row for row, column in task.constraints.cells if column == position}
    items = [
        [text] if row in settled else lists.get(text, [text])
        for row, text in zip(table.rows.tolist(), table.column(position), strict=True)
    ]
    counts = np.array([len(each) for each in items])
    source = spread(0 * counts, counts)[0]
    columns = [table.column(each).gather(source) for each in range(table.width)]
    columns[position] = pl.Series([item for each in items for item in each], dtype=pl.String)
    rows = np.arange(1, len(source) + 1)
    origin = pl.DataFrame({"row": rows, "origin": table.rows[source], "is_item": counts[source] > 1})
    rows_of = dict(origin.group_by("origin").agg("row").rows()) if task.constraints.cells else {}
    constraints = replace(
        task.constraints,
        cells={(new, at): iri for (old, at), iri in task.constraints.cells.items() for new in rows_of[old]},
        link=tuple(sorted({position, *whole.columns.filter(kind="entity")["column"]})),
    )
    itemised = Table(table.name, table.header, pl.concat(columns, rechunk=True), rows)
    return Task(itemised, constraints=constraints), origin


def _merged(whole: Annotation, of_items: Annotation, position: int, origin: pl.DataFrame) -> Annotation:
    """The column's answers as the itemised table gave them. A cell is a list if it has two links or more."""
    here = pl.col("column") == position
    cells = of_items.cells.filter(here).join(origin, on="row", maintain_order="left")
    surest = pl.col("confidence").rank("ordinal", descending=True).over("origin", "entity") == 1
    listed = cells.filter("is_item", pl.col("entity").is_not_null(), surest).filter(
        pl.len().over("origin") > 1
    )
    if listed.is_empty():
        return whole
    # Where at most one item was found, the cell keeps the answer that it had as a whole.
    renewed = pl.concat([cells.filter(~pl.col("is_item")), listed])["origin"].implode()
    texts = pl.DataFrame({"row": whole.table.rows, "text": whole.table.column(position)})
    unlinked = texts.with_columns(column=pl.lit(position, pl.Int64), confidence=1.0)

    def moved(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(row="origin").drop("origin", "is_item")

    def renew(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
        singles = new.filter(here).join(origin.filter(~pl.col("is_item")), on="row", maintain_order="left")
        return _in_order(old.filter(~(here & pl.col("row").is_in(renewed))), moved(singles))

    answered = _in_order(renew(whole.cells, of_items.cells), unlinked)
    own_column = of_items.columns.filter(here).with_columns(is_subject=whole.columns["is_subject"][position])
    related = of_items.relations.filter(object=position)
    return replace(
        whole,
        cells=answered.unique(["column", "row"], keep="first", maintain_order=True),
        columns=pl.concat([whole.columns.filter(~here), own_column]).sort("column"),
        relations=pl.concat([related, whole.relations])
        .unique(["subject", "object"], keep="first")
        .sort("subject", "object"),
        rivals=renew(whole.rivals, of_items.rivals),
        listed=_in_order(whole.listed, moved(listed)),
        broader=renew(whole.broader, of_items.broader),
    )


def _in_order(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal").sort("column", "row", maintain_order=True)
