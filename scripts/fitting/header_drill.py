"""Tables whose facts the graph lacks, so that headers, values and habit must name their properties."""

import random
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.graph.index import Index, ValueKind
from annotator.pipeline.columns.labels import initials
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.task import Task
from annotator.tables.table import Targets, from_rows
from annotator.training.examples import Examples

_ROWS = 10
_REMARKS = ["total", "main", "current", "official", "estimated", "2010", "latest", "original"]


def header_drill(source: Examples, index: Index) -> Examples:
    """The source's tables with each object column taken from later rows, and given a header."""
    draw, known = random.Random(0), index.properties
    labels = terms_of(known).labels(np.arange(len(known.kind)))
    spelt, letters = labels.to_list(), initials(labels).to_list()
    classes = dict(
        source.right["cta"].filter(pl.col("first") == 0).drop_nulls().select("table", "option").rows()
    )
    pairs = (
        source.right["cpa"]
        .filter(pl.col("first") == 0)
        .drop_nulls()
        .unique(["table", "second"], keep="first", maintain_order=True)
    )
    tasks, answers = [], []
    for task in (each for each in source.tasks if each.table.name in classes):
        table, ancestors = task.table, index.classes.ancestors
        above = ancestors.type[ancestors.of(np.array([classes[table.name]]))[1]]
        # Few graphs use all of their ontology, and it is often used beyond its domains.
        unused = (known.facts == 0) & (np.isin(known.domain, above) | (known.domain < 0))
        rows, header = min(_ROWS, table.height // 2), ["name"]
        columns = [table.column(0).head(rows).to_list()]
        for column, property in pairs.filter(table=table.name).select("second", "option").rows():
            alike, turn = known.kind == known.kind[property], draw.random()
            answer: int | None = property
            values = table.column(column).tail(rows)
            if turn < 0.25:
                others = np.flatnonzero(alike & (unused if turn < 0.18 else known.facts > 0))
                answer = int(draw.choice(others))
                name = spelt[answer] if draw.random() < 0.7 else letters[answer] or spelt[answer]
            elif turn < 0.35:  # a stray word, which names nothing here
                answer, name = None, draw.choice(draw.choice(spelt[1:]).split() or [""])
            elif turn > 0.7 and known.kind[property] == ValueKind.DATE:  # the one date that is usual
                name, values = "year", values.str.extract(r"(\d{4})").fill_null("")
            else:
                name = _header(spelt[property], draw)
            answers.append((table.name, 0, len(header), answer))
            header.append(name)
            columns.append(values.to_list())
        if rows > 2 and len(header) > 1:
            cells = np.stack([np.arange(1, rows + 1), np.zeros(rows, np.int64)], axis=1)
            targets = Targets(cells, (), tuple((0, column) for column in range(1, len(header))))
            tasks.append(Task(from_rows(table.name, header, zip(*columns, strict=True)), targets))
    right = {task: frame.clear() for task, frame in source.right.items()}
    schema = {"table": pl.String, "first": pl.Int64, "second": pl.Int64, "option": pl.Int64}
    right["cpa"] = pl.DataFrame(answers, schema, orient="row")
    return replace(source, name="generated-headers", tasks=tasks, right=right)


def _header(label: str, draw: random.Random) -> str:
    words = label.split() or [""]
    forms = [
        label,
        words[0],
        words[-1],
        f"{draw.choice(_REMARKS)} {label}",
        " ".join(w[:4] for w in words),
        "",
    ]
    return draw.choices(forms, [8, 3, 3, 2, 1, 3])[0]
