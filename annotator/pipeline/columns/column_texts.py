"""What a table itself says about its columns: headers, title and values."""

from functools import cached_property

import numpy as np
import polars as pl

from annotator.arrays import Floats, offsets_of, ranks
from annotator.encoder import Encoder
from annotator.graph.embeddings import vectors_of
from annotator.pipeline.batch import Batch
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.labels import evenly, header_words, plain_words
from annotator.pipeline.columns.shapes import shapes_of

# What file names hold besides the topic: folders, serial numbers, hashes and words for "table".
_NOT_TOPIC = (
    r"(?i)^.*/|[a-z0-9]*\d[a-z0-9]*|(?:\b|_)(?:table|sheet|data(?:_?set)?|export|list|csv|xlsx)(?:\b|_)"
)
_CELL_LETTERS, _COLUMN_LETTERS = 80, 220


class ColumnTexts:
    """Each attribute has one member for each column of the batch, unless it says otherwise."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.count = batch, len(batch.columns)
        self.header = header_words(batch)
        names = pl.Series([task.table.name for task in batch.tasks], dtype=pl.String)
        self.title = plain_words(names.str.replace_all(_NOT_TOPIC, " ")).gather(batch.columns.table)
        filled = np.flatnonzero(batch.cells.filled)
        offsets = offsets_of(batch.cells.column[filled], self.count)
        # A sample of the filled cells, by column.
        self.column, place = evenly(offsets[:-1], np.diff(offsets), tuning.SAMPLED_CELLS)
        self.cell = filled[place]
        self.cells = batch.texts.gather(batch.cells.text[self.cell])

    @cached_property
    def shape(self) -> pl.Series:
        return shapes_of(self.cells, self.column, self.count)

    @cached_property
    def values(self) -> pl.Series:
        """The start of the distinct values, as one text."""
        frame = pl.DataFrame({"column": self.column, "text": self.cells.str.head(_CELL_LETTERS)})
        joined = frame.group_by("column").agg(pl.col("text").unique(maintain_order=True).str.join("; "))
        blank = pl.Series([""] * self.count, dtype=pl.String)
        return blank.scatter(joined["column"], joined["text"].str.head(_COLUMN_LETTERS))

    @cached_property
    def topic(self) -> pl.Series:
        """The table's title and its first headers."""
        table = self.batch.columns.table
        own = np.flatnonzero(~self.batch.columns.hidden)
        own = own[ranks(table[own]) < tuning.TOPIC_HEADERS]
        frame = pl.DataFrame({"table": table[own], "header": self.header.gather(own)})
        joined = frame.group_by("table").agg(pl.col("header").filter(pl.col("header") != "").str.join(", "))
        blank = pl.Series([""] * len(self.batch.tasks), dtype=pl.String)
        return (
            self.title + ": " + blank.scatter(joined["table"], joined["header"]).gather(table)
        ).str.strip_chars(": ")


def meanings(texts: pl.Series, encoder: Encoder) -> Floats:
    """Unit vectors; zeros for an empty text."""
    vectors = vectors_of(texts, encoder).astype(np.float32)
    return vectors * ((texts != "").to_numpy() / np.linalg.norm(vectors, axis=1))[:, None].astype(np.float32)
