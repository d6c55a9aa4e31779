"""Many tables as one set of arrays over columns, cells and mentions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Bools, Floats, Ints, factorize, firsts, locate, pack, spread, unpack
from annotator.graph.index import Index
from annotator.graph.vocabulary import PLAIN
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Task
from annotator.tables.profile import ColumnKind, Profile, profile
from annotator.text.dates import ENGLISH_MONTHS
from annotator.text.hashing import Letters, short
from annotator.text.keys import name_keys, singular
from annotator.text.names import Form, value_keys

_ASIDE = r"\S ?\( ?([^()]{2,40}?) ?\)? *$|\S ?, ([^,()]{2,40})$"
_YEAR = r"^(?:b\. |born )?([12]\d{3})\b"
# The headers of latitudes and of longitudes, and their largest values.
AXES = (
    (r"(?:^| |decimal)(?:lat|latitude|latitud|latitudine|breitengrad)(?: |$)", 90),
    (r"(?:^| |decimal)(?:lon|lng|long|longitude|longitud|longitudine|langengrad)(?: |$)", 180),
)


@dataclass(frozen=True, eq=False)
class Columns:
    """The tables' own columns, then hidden ones for asides such as the year in 'Psycho (1960)'."""

    table: Ints
    position: Ints  # in its table; a hidden column has that of its source
    hidden: Bools
    is_header: Bools  # see `Task.is_header`
    start: Ints  # its first cell
    height: Ints
    kind: Ints  # `ColumnKind` values
    header: pl.Series  # as `singular` makes it
    searched: Bools  # its cells are looked up
    asked: Bools  # no targets leave it out
    named: Bools  # the targets or the user say that it holds entities
    context: Bools  # the targets or the columns to link leave it out, so it is only evidence for others
    first_of_table: Ints

    def __len__(self) -> int:
        return len(self.table)

    def cells(self, columns: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `columns` and one of that column's cells."""
        return spread(self.start[columns], self.height[columns])


@dataclass(frozen=True, eq=False)
class Cells:
    column: Ints
    row: Ints  # numbered through the batch; in a very wide table, each panel has rows of its own
    filled: Bools
    text: Ints  # a place in `Batch.texts`
    mention: Ints  # -1 outside the searched columns
    key: Ints  # hash of the text's key
    number: Floats
    other_number: Floats
    step: Floats
    unit_factor: Floats
    date: Ints
    other_date: Ints

    def __len__(self) -> int:
        return len(self.column)


@dataclass(frozen=True, eq=False)
class Mentions:
    """The distinct texts of each searched column, by column."""

    column: Ints
    text: pl.Series
    count: Ints

    def __len__(self) -> int:
        return len(self.column)


@dataclass(frozen=True, eq=False)
class Batch:
    tasks: Sequence[Task]
    columns: Columns
    cells: Cells
    mentions: Mentions
    texts: pl.Series  # distinct and cleaned
    row_count: int

    def beside(self, cells: Ints, columns: Ints) -> Ints:
        """The cells of these columns in the same rows."""
        return cells - self.columns.start[self.cells.column[cells]] + self.columns.start[columns]

    def texts_beside(self, cells: Ints, column: str | int) -> pl.Series:
        """What these cells' rows have in the column with this header or position; else null."""
        places = [
            next((at for at, header in enumerate(task.table.header) if column in (at, header)), -1)
            for task in self.tasks
        ]
        table = self.columns.table[self.cells.column[cells]]
        place = np.array(places)[table]
        beside = self.beside(cells, self.columns.first_of_table[table] + place.clip(0))
        return self.texts.gather(self.cells.text[beside]).set(pl.Series(place < 0), None)

    def row_numbers(self, cells: Ints) -> Ints:
        """Where these cells' rows are in the users' files."""
        numbers = [task.table.rows for task in self.tasks]
        starts, column = np.cumsum([0, *map(len, numbers)]), self.cells.column[cells]
        return np.concatenate(numbers)[
            starts[self.columns.table[column]] + cells - self.columns.start[column]
        ]

    def is_typical(self, cells: Ints) -> Bools:
        """Whether these cells' rows are a fair sample of their table. A chunk is alone in its batch."""
        if (singled_out := self.tasks[0].singled_out) is None:
            return np.ones(len(cells), bool)
        return locate(singled_out, self.row_numbers(cells)) < 0

    def own_entities(self, cells: Ints, index: Index) -> Ints:
        """The entities that these cells' rows are, in a table that is its own reference; else -1."""
        if not self.seeks_duplicates:
            return np.full(len(cells), -1)
        rows, row = factorize(self.row_numbers(cells))
        return index.find_iris(pl.Series(rows).cast(pl.String))[row]

    @property
    def seeks_duplicates(self) -> bool:
        return self.tasks[0].is_reference

    def sample(self, columns: Ints, most: int) -> tuple[Ints, Ints]:
        """Pairs of a place in `columns` and one of that column's filled cells, which are evenly spread."""
        filled = np.flatnonzero(self.cells.filled)
        start = self.columns.start[columns]
        start, end = np.searchsorted(filled, [start, start + self.columns.height[columns]])
        taken = np.minimum(end - start, most)
        owner, step = spread(np.zeros_like(taken), taken)
        return owner, filled[start[owner] + step * (end - start)[owner] // taken[owner]]

    def with_mentions(
        self, searched: Bools, cells: Ints | None = None, texts: pl.Series | None = None
    ) -> "Batch":
        """The batch with other columns to look up. Some cells may mention other `texts` than their own."""
        column, own = self.cells.column, self.cells.mention
        looked_up = np.where(self.columns.hidden[column], own >= 0, searched[column])
        source = np.where(own >= 0, len(self.texts) + own, self.cells.text)
        known = [self.texts, self.mentions.text]
        if texts is not None:
            source[cells] = len(self.texts) + len(self.mentions) + np.arange(len(texts))
            known.append(texts)
        renumbered, distinct = _distinct(pl.concat(known, rechunk=True))
        mention, mentions = _mentions(distinct, renumbered[source], column, looked_up)
        columns = replace(self.columns, searched=searched)
        return replace(self, columns=columns, cells=replace(self.cells, mention=mention), mentions=mentions)

    def column_of(self, table: int, position: int) -> int:
        return int(self.columns.first_of_table[table]) + position


def make_batch(tasks: Sequence[Task], index: Index | None = None) -> Batch:
    """The `index`, if it is known already, may have entries that are called "Unknown" or the like."""
    tables = [task.table for task in tasks]
    parsed = profile(tables)
    widths, heights = (
        np.array(sizes, np.int64) for sizes in zip(*((t.width, t.height) for t in tables), strict=True)
    )
    table, position = spread(np.zeros_like(widths), widths)
    first_of_table = np.cumsum(widths) - widths
    kind = np.array(parsed.kinds, dtype="U8")
    searched = kind == ColumnKind.NAME
    asked = np.array([task.targets is None for task in tasks])[table]
    context = ~asked | np.array([task.constraints.link is not None for task in tasks])[table]
    is_named = np.zeros(len(table), bool)
    for first, task in zip(first_of_table, tasks, strict=True):
        named = [first + place for place in task.named_columns()]
        searched[named] = asked[named] = is_named[named] = True
        typed = [first + place for place in task.typed_columns()]
        pairs = task.targets.pairs if task.targets else ()
        related = [first + place for pair in pairs for place in pair if place < task.table.width]
        asked[typed], context[named + typed + related] = True, False

    own_column = np.repeat(np.arange(len(table)), heights[table])
    text_id, texts = _distinct(
        _with_calendar_names(_with_targets(parsed, tasks, index), own_column, searched)
    )
    source, source_cell, aside_id, asides = _asides(texts, text_id, own_column, searched)
    text_id, texts = (
        np.concatenate([text_id, aside_id + len(texts)]),
        pl.concat([texts, asides], rechunk=True),
    )
    years = asides.str.extract(_YEAR).cast(pl.Int32).fill_null(0).to_numpy()[aside_id] * 10_000

    panel = _panels(table, first_of_table, searched)
    panel_heights = heights[table[firsts(panel)]]
    first_row = (np.cumsum(panel_heights) - panel_heights)[np.concatenate([panel, panel[source]])]
    table = np.concatenate([table, table[source]])
    height = heights[table]
    columns = Columns(
        table=table,
        position=np.concatenate([position, position[source]]),
        hidden=np.arange(len(table)) >= len(kind),
        is_header=np.array([task.is_header for task in tasks])[table],
        start=np.cumsum(height) - height,
        height=height,
        kind=np.concatenate([kind, kind[source]]),
        header=singular(pl.Series(parsed.headers + [""] * len(source), dtype=pl.String)),
        searched=np.concatenate([searched, searched[source]]),
        asked=np.concatenate([asked, np.zeros(len(source), bool)]),
        named=np.concatenate([is_named, np.zeros(len(source), bool)]),
        context=np.concatenate([context, np.ones(len(source), bool)]),
        first_of_table=first_of_table,
    )
    column, row = spread(first_row, height)
    looked_up = columns.searched[column]
    looked_up[len(own_column) :] = (years == 0) & (asides != "").to_numpy()[aside_id]
    mention, mentions = _mentions(texts, text_id, column, looked_up)

    def padded(values: NDArray[Any], filler: float) -> NDArray[Any]:
        return np.concatenate([values, np.full(len(source_cell), filler, values.dtype)])

    cells = Cells(
        column=column,
        row=row,
        filled=(texts != "").to_numpy()[text_id],
        text=text_id,
        mention=mention,
        key=short(Letters.of(value_keys(texts.str.head(2 * SETTINGS.longest_mention))).hashes())[text_id],
        number=padded(parsed.number, np.nan),
        other_number=padded(parsed.other_number, np.nan),
        step=padded(parsed.step, 1),
        unit_factor=padded(parsed.unit_factor, 1),
        date=np.concatenate([parsed.date, years]),
        other_date=padded(parsed.other_date, 0),
    )
    return Batch(tasks, columns, cells, mentions, texts, int(panel_heights.sum()))


def _panels(table: Ints, first_of_table: Ints, searched: Bools) -> Ints:
    """Runs of columns that are evidence for each other. Comparing all pairs would grow with their square."""
    before: Ints = np.cumsum(searched) - searched
    return factorize(
        pack(table, (before - before[first_of_table[table]]) // SETTINGS.name_columns_per_panel)
    )[1]


def _with_targets(parsed: Profile, tasks: Sequence[Task], index: Index | None) -> Profile:
    """What looks like a missing value is a name if it is asked for, or if a list has just that name."""
    blanked = ((parsed.text == "") & parsed.written.str.contains("[A-Za-z]")).arg_true().to_numpy()
    if not len(blanked):
        return parsed
    targeted, start = np.zeros(len(parsed.text), bool), 0
    for task in tasks:
        if task.targets and not task.is_header:
            rows, columns = task.targets.cells.T
            place = locate(task.table.rows, rows)
            targeted[
                start + (columns * task.table.height + place)[(place >= 0) & (columns < task.table.width)]
            ] = True
        start += len(task.table.cells)
    if index and index.vocabulary == PLAIN:
        keys = name_keys(parsed.written.gather(blanked))
        squeezed, postings = Letters.of(keys).squeezed(), index.names.postings
        cell, name = index.names.find(squeezed.hashes(), squeezed.signatures())
        is_label = postings.form[postings.offsets[name]] == Form.LABEL
        targeted[blanked[cell[is_label & (index.names.key.take(name) == keys.gather(cell)).to_numpy()]]] = (
            True
        )
    cells = blanked[targeted[blanked]]
    return replace(parsed, text=parsed.text.clone().scatter(cells, parsed.written.gather(cells)))


def _with_calendar_names(parsed: Profile, column: Ints, searched: Bools) -> pl.Series:
    """The cells' texts. A date to be linked stands for its year, or its month if the header says so."""
    dated = np.array([kind != ColumnKind.NAME for kind in parsed.kinds], bool) & searched
    if not dated.any():
        return parsed.text
    cells = np.flatnonzero(dated[column])
    date, number = parsed.date[cells], parsed.number[cells]
    by_month = np.array(["month" in header for header in parsed.headers])[column[cells]]
    month = np.where(np.isin(number, range(1, 13)), number, date // 100 % 100).astype(int)
    has_year = (date > 0) & parsed.text.gather(cells).str.contains("[0-9]{4}").to_numpy()  # unlike "9-1-1"
    months = np.array(["", *map(str.title, ENGLISH_MONTHS)])
    names = np.where(by_month, months[month], np.where(has_year, (date // 10_000).astype(str), ""))
    return parsed.text.clone().scatter(
        cells[names != ""], pl.Series(names[names != ""].tolist(), dtype=pl.String)
    )


def _distinct(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Ids in the order of the texts themselves, so that no table's order depends on its batch."""
    ids = texts.rank("dense").to_numpy().astype(np.int64) - 1
    example = np.zeros(ids.max(initial=-1) + 1, np.int64)
    example[ids] = np.arange(len(ids))
    return ids, texts.gather(example)


def _asides(
    texts: pl.Series, text_id: Ints, column: Ints, searched: Bools
) -> tuple[Ints, Ints, Ints, pl.Series]:
    """The columns with asides, all their cells, each cell's aside, and the distinct asides."""
    parts = texts.str.extract_groups(_ASIDE).struct.unnest()
    aside_id, asides = _distinct(parts["1"].fill_null(parts["2"]).fill_null(""))
    present = (asides != "").to_numpy()[aside_id[text_id]]
    counts, heights = (np.bincount(column, weights, len(searched)) for weights in (present, None))
    chosen = searched & (counts > SETTINGS.aside_share * heights)
    cells = np.flatnonzero(chosen[column])
    return np.flatnonzero(chosen), cells, aside_id[text_id[cells]], asides


def _mentions(texts: pl.Series, text_id: Ints, column: Ints, named: Bools) -> tuple[Ints, Mentions]:
    keys, places = factorize(pack(column[named], text_id[named]))
    mention = np.full(len(column), -1)
    mention[named] = places
    own_column, own_text = unpack(keys)
    text = texts.gather(own_text).str.head(SETTINGS.longest_mention)
    return mention, Mentions(own_column, text, np.bincount(places, minlength=len(keys)))
