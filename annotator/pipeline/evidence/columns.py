"""Which columns of a table hold which fields of a list, and which of them name its entries.

A sample of rows is matched roughly, as wholes. A column holds a field if it agrees with it in those matches
far more than by chance, or foretells it, as TX does Texas.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    join,
    locate,
    maxima,
    pack,
    ranks,
    spread,
    sums,
    top,
    unpack,
)
from annotator.graph.index import Index
from annotator.pipeline.batch import AXES, Batch
from annotator.pipeline.candidates.rows import row_terms
from annotator.pipeline.evidence.comparing import compare, degrees
from annotator.pipeline.evidence.entries import Entries, Field, entries_of
from annotator.pipeline.evidence.kind import Degree
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.tables.profile import ColumnKind
from annotator.text.hashing import Letters, mix
from annotator.text.keys import name_keys, singular
from annotator.text.names import Form

_LEAST_GAIN = 0.06  # in likeness, over chance
_HEADED = 0.3  # what a header that names the field adds to that
_LEAST_FORESIGHT = 0.12  # in the logarithm of the odds, for each row
_FIELDS_PER_COLUMN = 3
_CHANCE_PAIRS = 400  # for each column and field
_LEAST_DRAWS = 30  # of random entries for a column, however short
_NAMESAKES = 12
_PLAIN_CELLS = 40
_LEAST_NAMED = 0.3  # of a column's cells are exact names


@dataclass(frozen=True, eq=False)
class Pairings(Records):
    """Columns with the fields that they hold, by column."""

    column: Ints
    field: Ints
    gain: Floats  # 0 where the column only foretells the field
    is_headed: Bools  # the header names the field
    holds_ids: Bools
    chance: Floats  # for each degree, how often a cell agrees so with a random entry


@dataclass(frozen=True, eq=False)
class ColumnRoles:
    entries: Entries | None
    pairings: Pairings
    naming: Bools  # the columns that name the row's entry
    describing: Bools  # those that only hold its facts
    repeating: Bools  # those whose values come again and again

    @property
    def paired(self) -> Bools:
        return np.bincount(self.pairings.column, minlength=len(self.naming)) > 0

    def is_weighed(self, column: Ints, property: Ints, same: int) -> Bools:
        """Whether a column's agreement by a property is for the table's own odds to weigh.

        The property `same` stands for naming the same entity.
        """
        return (self.paired[column] & (property == same)) | np.isin(
            property, self.entries.properties if self.entries else []
        )


def find_roles(batch: Batch, index: Index, identified: Bools) -> ColumnRoles:
    """The `identified` columns hold ids, and have their links already."""
    columns, cells, count = batch.columns, batch.cells, len(batch.columns)
    entries, nothing = entries_of(index), np.zeros(count, bool)
    none = np.empty(0, np.int64)
    unpaired = Pairings(none, none, none * 1.0, none > 0, none > 0, np.empty((0, len(Degree))))
    if entries is None:
        return ColumnRoles(None, unpaired, nothing, nothing, nothing)
    open_ = ~columns.hidden & ~columns.is_header & (columns.kind != ColumnKind.EMPTY)
    open_ &= ~columns.header.str.contains("|".join(pattern for pattern, _ in AXES)).to_numpy()
    cell, entity, is_name, is_any_name = _rough_matches(batch, index, entries, open_)
    column = cells.column[cell]
    has_digit = batch.texts.gather(cells.text[cell]).str.contains("[0-9]").to_numpy()
    likeness = [_likeness(batch, entries, field, cell, entity, has_digit) for field in entries.fields]
    named = sums(column, is_name, count) / np.maximum(np.bincount(column, minlength=count), 1)
    is_names = entries.in_names[0] > 0.5
    gain = _gains(column, likeness, np.ones(len(cell)), count)
    gain[:, 0] = np.maximum(gain[:, 0], named)
    values = np.bincount(unpack(distinct(pack(cells.column, cells.text)[cells.filled]))[0], minlength=count)
    variety = values / np.maximum(sums(cells.column, cells.filled, count), 1)
    repeating = (values > 1) & (variety < 0.7)

    naming = _naming(batch, entries, gain, variety, open_ & ~identified)
    # A match that one column brought about says nothing of that column, unless the name agrees too.
    as_name = np.nanmax(
        [is_name * 1.0, *(each[0] for each, names in zip(likeness, is_names, strict=True) if names)], axis=0
    )
    row = factorize(cells.row[cell])[1]
    borne_out = np.where(
        maxima(row, naming[column], len(row)), maxima(row, as_name * naming[column], len(row)), 1
    )
    gain[~naming] = _gains(column, likeness, borne_out[row] ** 2 + 0.02, count)[~naming]
    gain[naming, 1 : entries.first_fact] = 0  # a name's likeness to the description is the ranking's to weigh
    headed = _headed(batch, entries) & open_[:, None]
    equal = np.any([each[0] > 0.8 for each in likeness], axis=0)
    equals = sums(column, equal, count) > 0.3 * np.bincount(column, minlength=count)
    # A column that equals one field has nothing left to say of another, unless that is of other entries.
    spent = equals[:, None] & entries.held_together[(gain + _HEADED * headed).argmax(axis=1)]
    holds = _held(batch, gain, headed, naming, is_names, spent)
    foresight = _foresight(batch, entries, cell, entity, repeating & ~naming & ~holds.any(axis=1))
    column, field = np.nonzero(
        holds | ((foresight > _LEAST_FORESIGHT) & (foresight == foresight.max(1)[:, None]))
    )
    chance = np.zeros((len(column), len(Degree)))
    for each in distinct(field).tolist():
        chance[field == each] = _chances(batch, entries, each, column[field == each])
    held_gain = np.maximum(gain, 1e-3)[column, field] * holds[column, field]
    pairings = Pairings(column, field, held_gain, headed[column, field], identified[column], chance)
    # A column may say a little of the row's entry, and yet name others.
    telling = (np.maximum(gain * holds, foresight).max(axis=1) > named) | (headed & holds).any(axis=1)
    if len(index.outgoing.entity):  # and so be evidence by its links
        telling &= sums(cells.column[cell], is_any_name - _LEAST_NAMED, count) < 0
    return ColumnRoles(entries, pairings, naming, telling & ~naming & ~identified & open_, repeating)


def with_roles(batch: Batch, roles: ColumnRoles) -> Batch:
    """The batch in which the naming columns are looked up, and those that only describe are not."""
    columns = batch.columns
    searched = (columns.searched & (columns.named | ~roles.describing)) | roles.naming
    return batch if (searched == columns.searched).all() else batch.with_mentions(searched)


def _rough_matches(
    batch: Batch, index: Index, entries: Entries, open_: Bools
) -> tuple[Ints, Ints, Bools, Bools]:
    """Some rows' filled cells, the entry most like each one's row, and whether it, or any, has that name."""
    columns, cells = batch.columns, batch.cells
    chosen = np.flatnonzero(open_)
    taken = np.minimum(columns.height[chosen], SETTINGS.paired_rows)
    owner, step = spread(np.zeros_like(taken), taken)
    cell = columns.start[chosen[owner]] + step * columns.height[chosen[owner]] // taken[owner]
    cell = cell[cells.filled[cell]]
    rows, row = factorize(cells.row[cell])
    example = np.zeros(len(rows), np.int64)
    example[row] = cell
    terms = row_terms(batch, entries, example, open_)

    texts = batch.texts.gather(cells.text[cell]).str.head(SETTINGS.longest_mention)
    mentioned = np.flatnonzero(cells.mention[cell] >= 0)
    texts.scatter(mentioned, batch.mentions.text.gather(cells.mention[cell[mentioned]]))
    squeezed = Letters.of(name_keys(texts)).squeezed()
    text, name = index.names.find(squeezed.hashes(), squeezed.signatures())
    owner, place = index.names.postings.of(name, _NAMESAKES)
    spelt = index.names.postings.form[place] <= Form.ALIAS
    text, namesake = text[owner[spelt]], index.names.postings.entity[place[spelt]]

    exact = distinct(pack(row[text], namesake))
    pairs = distinct(np.concatenate([exact, pack(*entries.tfidf.nearest(terms, SETTINGS.row_postings, 3))]))
    pairs = pairs[unpack(pairs)[1] != batch.own_entities(example, index)[unpack(pairs)[0]]]
    owner, entity = unpack(pairs)
    score = entries.tfidf.cosines(terms, owner, entries.tfidf.documents, entity)
    score += 0.5 * _agreement_of_namesakes(batch, entries, cell, row, exact, pairs)
    # A text that every row has, such as a country, must not draw them all to one entry.
    table = columns.table[cells.column[example[owner]]]
    drawn = factorize(pack(table, entity))[1]
    best = top(owner, (score + 0.25 * (locate(exact, pairs) >= 0)) / np.bincount(drawn)[drawn] ** 0.25, 1)
    best = best[np.unique(drawn[best], return_index=True)[1]]
    of_row = np.full(len(rows), -1)
    of_row[owner[best]] = entity[best]
    entity = of_row[row]
    is_name = maxima(text, namesake == entity[text], len(cell)) > 0
    found = np.flatnonzero(entity >= 0)
    return cell[found], entity[found], is_name[found], np.isin(found, text)


def _agreement_of_namesakes(
    batch: Batch, entries: Entries, cell: Ints, row: Ints, exact: Ints, pairs: Ints
) -> Floats:
    """For `pairs` of a row and an entity. Words may not show which of its `exact` namesakes a row means."""
    own_row, entity = unpack(exact)
    # Where most rows have no namesakes, those show enough.
    table = batch.columns.table[batch.cells.column[cell]]
    namesakes = np.bincount(own_row, minlength=row.max(initial=0) + 1)[row]
    in_doubt = (namesakes > 1) & (np.bincount(table, namesakes == 1)[table] < _PLAIN_CELLS)
    owner, place = join(own_row, row[in_doubt])
    agreement = np.zeros(len(pairs), np.float32)
    for field in entries.fields[entries.first_fact :] if len(owner) else ():
        found = compare(batch, entries, field, cell[in_doubt][owner], entity[place])
        agreement += maxima(
            locate(pairs, exact[place[found.pair]]), degrees(found.level) >= Degree.SLIP, len(pairs)
        )
    return agreement


def _random_entries(entries: Entries, steps: Ints) -> Ints:
    """They depend on nothing but the steps, so that no table's result depends on its batch."""
    return (mix(steps, 7) >> np.uint64(33)).astype(np.int64) % (len(entries.fields[0].offsets) - 1)


def _likeness(
    batch: Batch, entries: Entries, field: Field, cell: Ints, entity: Ints, has_digit: Bools
) -> Floats:
    """Of each cell to the field of its entity, and to that of random ones; NaN where there is none."""
    # Words are no numbers, and most pairs of a column and a field are spared the comparison by that.
    tried = np.flatnonzero(has_digit | (field.share_with_digits < 0.9))
    if not len(tried):
        return np.full((2, len(cell)), np.nan)
    column = batch.cells.column[cell[tried]]
    drawn = tried.repeat(1 + _LEAST_DRAWS // np.bincount(column)[column])
    strangers = _random_entries(entries, ranks(batch.cells.column[cell[drawn]]))
    found = compare(batch, entries, field, cell[np.append(tried, drawn)], np.append(entity[tried], strangers))
    degree, place = degrees(found.level), np.append(tried, drawn + len(cell))[found.pair]
    least = np.where(degree >= Degree.EQUIVALENT, 1, 0.5 * (degree >= Degree.CLOSE))
    compared = np.bincount(place, minlength=2 * len(cell))
    total = sums(place, np.maximum(found.likeness, least), 2 * len(cell))
    return (total / np.where(compared, compared, np.nan)).reshape(2, -1)


def _gains(column: Ints, likeness: list[Floats], weight: Floats, count: int) -> Floats:
    """By column and field, how much more alike they are in the rough matches than by chance."""
    gains = []
    for matched, by_chance in likeness:
        tried, compared = (
            sums(column, ~np.isnan(by_chance), count),
            sums(column, weight * ~np.isnan(matched), count),
        )
        chance = sums(column, np.nan_to_num(by_chance), count) / np.maximum(tried, 1)
        chance += (1 - chance) / (tried + _LEAST_DRAWS)  # the draws may miss a rare agreement
        total, squares = (sums(column, weight * np.nan_to_num(matched) ** power, count) for power in (1, 2))
        # In a few rows, chance alone may come out ahead, above all where a row or two make all of the lead.
        variance = np.maximum(compared * chance * (1 - chance), squares - total**2 / (compared + 1e-9))
        gains.append((total - compared * chance - np.sqrt(variance.clip(0))) / np.maximum(compared, 1))
    return np.stack(gains, axis=1).clip(0)


def _naming(batch: Batch, entries: Entries, gain: Floats, variety: Floats, open_: Bools) -> Bools:
    """The columns that the user names; or else the one most like the entries' names, and its equals."""
    columns, tables = batch.columns, len(batch.tasks)
    is_names, is_fact = entries.in_names[0] > 0.5, np.arange(len(entries.fields)) >= entries.first_fact
    as_name, as_other = (gain[:, each].max(axis=1, initial=0) for each in (is_names, is_fact & ~is_names))
    able = open_ & columns.asked & ~columns.context & (as_name > _LEAST_GAIN / 2)
    able &= columns.searched | np.isin(columns.kind, [ColumnKind.PROSE, ColumnKind.CODE]) | (as_name > 0.6)
    score = as_name * able * np.sqrt(variety) * np.where(as_name >= 0.8 * as_other, 1, 0.4)
    best = maxima(columns.table, score, tables)[columns.table]
    naming = able & (
        (score >= best * 0.999) | ((score > 0.6 * best) & (as_name >= as_other) & columns.searched)
    )
    # Where no column has the names, the link goes to the one that singles entries out best.
    power = as_other * variety * (open_ & ~columns.context & (best == 0))
    nameless = top(columns.table, power, 1)
    is_record = np.bincount(columns.table, as_other > 0.3, tables)[columns.table] > 1  # a lone code is an id
    naming[nameless[(power * is_record)[nameless] > 0.5]] = True
    return naming | (columns.named & open_)


def _headed(batch: Batch, entries: Entries) -> Bools:
    """By column and field: whether the header names it. Any date may be meant to lie within a period."""
    labels = singular(pl.Series([field.label for field in entries.fields])).to_numpy()
    headed = (batch.columns.header.to_numpy()[:, None] == labels) & (labels != "")
    is_period = np.array([field.until is not None for field in entries.fields])
    # "id" alone is as likely the table's own.
    return (headed & (labels != "id")) | ((batch.columns.kind == ColumnKind.DATE)[:, None] & is_period)


def _held(batch: Batch, gain: Floats, headed: Bools, naming: Bools, is_names: Bools, spent: Bools) -> Bools:
    """A column holds its best field, and any other that none holds better, as an address holds a town."""
    table = batch.columns.table
    score = gain + _HEADED * headed
    score[:, is_names] *= (score[:, is_names] == score[:, is_names].max(1, keepdims=True, initial=0)) & (
        ~naming | (np.bincount(table, naming)[table] > 1)
    )[:, None]
    best_column = np.stack([maxima(table, each, len(batch.tasks))[table] for each in score.T], 1)
    place = np.argsort(np.argsort(-score, axis=1, kind="stable"), axis=1)
    is_best = (place == 0) & (score > 0.5 * best_column) & (score >= gain.max(axis=1, keepdims=True) - 1e-6)
    unclaimed = (score >= best_column - 1e-6) & (place < _FIELDS_PER_COLUMN)
    unclaimed &= ~spent | headed
    return (score > _LEAST_GAIN) & (is_best | unclaimed)


def _foresight(batch: Batch, entries: Entries, cell: Ints, entity: Ints, open_: Bools) -> Floats:
    """By column and field: how much better other rows with a cell's text foretell the value than all do."""
    found = np.zeros((len(batch.columns), len(entries.fields)), np.float32)
    chosen = open_[batch.cells.column[cell]]
    cell, entity = cell[chosen], entity[chosen]
    for number, field in enumerate(entries.fields if len(cell) else ()):
        if not field.repeats:
            continue
        pair, value = field.values_of(entity)
        column = batch.cells.column[cell[pair]]
        written = factorize(pack(column, batch.cells.key[cell[pair]]))[1]
        # Rows that name one entry would foretell each other.
        once = np.unique(pack(factorize(pack(written, value))[1], entity[pair]), return_index=True)[1]
        column, written, value = column[once], written[once], value[once]
        both, stated = (factorize(pack(each, value))[1] for each in (written, column))
        rows = np.bincount(column, minlength=len(found))
        usual = np.bincount(stated)[stated] / rows[column]
        odds = ((np.bincount(both)[both] - 1) / usual + 2) / (np.bincount(written)[written] + 1)
        found[:, number] = (sums(column, np.log(odds), len(found)) - 2) / np.maximum(rows, 1)
    return found


def _chances(batch: Batch, entries: Entries, field: int, column: Ints) -> Floats:
    owner, cell = batch.sample(column, _CHANCE_PAIRS)
    turns = np.minimum(_CHANCE_PAIRS // np.bincount(owner), len(entries.fields[0].offsets))[owner]
    owner, cell = owner.repeat(turns), cell.repeat(turns)
    found = compare(batch, entries, entries.fields[field], cell, _random_entries(entries, ranks(owner)))
    counts = np.zeros((len(column), len(Degree)))
    np.add.at(counts, (owner[found.pair], degrees(found.level)), 1)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
