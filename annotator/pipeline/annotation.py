"""What the engine found in one table. Rows are numbered as in `Table.rows`; columns from 0."""

from dataclasses import dataclass, field

import polars as pl

from annotator.tables.table import Table

_PLACE = {"row": pl.Int64(), "column": pl.Int64()}
_ANSWER = {"label": pl.String(), "confidence": pl.Float64()}

# Every target cell or, without targets, every cell of a linked column, by column and row.
# `entity` and `label` are null where there is no link; `confidence` is then that of having none.
CELLS = pl.Schema({**_PLACE, "text": pl.String(), "entity": pl.String(), **_ANSWER})
# Every column. `kind` is "entity" for a linked one, else its `ColumnKind`. `type` may be null.
# `types` is the set of classes with the best expected score under the 2019 rules, narrowest first.
COLUMNS = pl.Schema(
    {
        "column": pl.Int64(),
        "header": pl.String(),
        "kind": pl.String(),
        "is_subject": pl.Boolean(),
        "type": pl.String(),
        **_ANSWER,
        "types": pl.List(pl.String()),
    }
)
# The column pairs for which a property was found; with targets, only target pairs.
# A relation is `guessed` if nothing backs it but what is usual: no facts, no plain header, and no user.
RELATIONS = pl.Schema(
    {"subject": pl.Int64(), "object": pl.Int64(), "property": pl.String(), **_ANSWER, "guessed": pl.Boolean()}
)
# The best `Options.rivals` candidates of each cell in CELLS, the winner included, with rank 1 first.
# `evidence` is a list of plain sentences.
RIVALS = pl.Schema(
    {
        **_PLACE,
        "rank": pl.Int64(),
        "entity": pl.String(),
        **_ANSWER,
        "description": pl.String(),
        "evidence": pl.List(pl.String()),
    }
)
# With `Options.rivals`, the likeliest classes of each column, and with a `subject` its likeliest properties.
# A class's `probability` is that of being just right, and its `confidence` that of being right or too wide.
TERM_RIVALS = pl.Schema(
    {
        "subject": pl.Int64(),
        "column": pl.Int64(),
        "term": pl.String(),
        **_ANSWER,
        "probability": pl.Float64(),
        "description": pl.String(),
    }
)
# What a language model `said` `about` a "cell", a column's "class", or its "property" for a `subject`.
JUDGED = pl.Schema(
    {
        "about": pl.String(),
        **_PLACE,
        "subject": pl.Int64(),
        "model": pl.String(),
        "said": pl.String(),
        "entity": pl.String(),  # or the class or property; null for none
        "label": pl.String(),
        "trust": pl.Float64(),
        "share": pl.Float64(),  # how surely a proposed name means the entity; 1 for a chosen one
        "shown": pl.Int64(),  # candidates
        "types": pl.List(pl.String()),  # a class with those above it
    }
)
_NO_CELLS, _NO_TERMS, _UNJUDGED = (pl.DataFrame(schema=each) for each in (CELLS, TERM_RIVALS, JUDGED))


@dataclass(frozen=True)
class Findings:
    """Of the table as a whole. In a large one, the counts are estimated from its first chunk."""

    matched: tuple[tuple[str, str], ...] = ()  # headers, each with the field of a list that it holds
    near_misses: float = 0  # the unlinked cells that a lower threshold would link
    near_misses_right: float = 0
    reworded: float = 0  # the unlinked cells that an encoder might match by their meaning
    cause: str = ""  # why no cell is linked

    def scaled(self, factor: float) -> "Findings":
        counts = (factor * each for each in (self.near_misses, self.near_misses_right, self.reworded))
        return Findings(self.matched, next(counts), next(counts), next(counts), self.cause)


@dataclass(frozen=True)
class Annotation:
    table: Table
    cells: pl.DataFrame
    columns: pl.DataFrame
    relations: pl.DataFrame
    rivals: pl.DataFrame
    # The links of cells that list several entities, as in CELLS, with each item's text.
    # In `cells`, such a cell has none.
    listed: pl.DataFrame = field(default_factory=lambda: _NO_CELLS)
    # Unlinked cells for which the graph has only a broader term, as in CELLS. These are never links.
    broader: pl.DataFrame = field(default_factory=lambda: _NO_CELLS)
    judged: pl.DataFrame = field(default_factory=lambda: _UNJUDGED)
    term_rivals: pl.DataFrame = field(default_factory=lambda: _NO_TERMS, kw_only=True)
    findings: Findings = field(default=Findings(), kw_only=True)
