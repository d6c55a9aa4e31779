"""Which cells with the same text a decision "for all" reaches. A text may mean several things."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints
from annotator.results.summary import SURE
from annotator.review.content import tidy
from annotator.review.entities import fact_texts
from annotator.review.fingerprints import as_number
from annotator.server.ranking import State

if TYPE_CHECKING:
    from annotator.server.review import Review

_SAMPLE, _REMOTE_SAMPLE = 100, 20  # rows
_RIVALS = 3
_TELLING = 0.3  # the share of a column's cells that their rows' candidates must have as facts


class Scope(NamedTuple):
    places: Ints  # with the cell's own
    apart: int  # how many other cells with the text are left alone


def scope(review: "Review", place: int, column: int, entity: str | None, only_doubtful: bool) -> Scope:
    """For giving `entity` to a cell and to those like it. Cells with decisions of their own do not count."""
    content, fitted = review.content, review.fitted()
    places = np.array(content.places(column)[content.texts(column)[place]])
    own = [
        at
        for each in fitted.placed
        if each.about == "cell" and each.columns == (column,)
        for at in each.places
    ]
    places = places[~np.isin(places, own) | (places == place)]
    here = int(np.searchsorted(places, place))
    contexts = [_plain(content.column(other).gather(places)) for other in review.context_columns(column)]
    kept = np.ones(len(places), bool)
    if only_doubtful:  # just the cells that the list of doubtful texts counts for this one
        kept &= (
            (_answers(review, review.state, column, places)["confidence"] < SURE).fill_null(False).to_numpy()
        )
        for cells in contexts:
            kept &= (cells == cells[here]).to_numpy()
    else:
        kept &= ~_is_sure_of_another(_answers(review, review.first, column, places), here, entity)
        facts = _facts(review, [entity])[0] if entity and contexts else []
        for cells in contexts:
            kept &= cells.is_in([cells[here], "", *facts]).to_numpy()
    kept[here] = True
    return Scope(places[kept], int((~kept).sum()))


def find_context_columns(review: "Review", column: int) -> list[int]:
    """The columns of words that say something about this column's entities, as a country does of a region."""
    found, table = review.first.annotation, review.table
    rivals = found.rivals.filter(pl.col("rank") <= _RIVALS)
    pairs = pl.concat(each.filter(column=column).select("row", "entity") for each in (found.cells, rivals))
    rows = pairs.drop_nulls().filter(pl.col("row").ne_missing(table.header_row))["row"].unique().sort()
    rows = rows.gather_every(1 + len(rows) // (_SAMPLE if review.service.graph.whole else _REMOTE_SAMPLE))
    pairs = pairs.drop_nulls().filter(pl.col("row").is_in(rows.implode())).unique()
    facts: dict[int, set[str]] = {row: set() for row in rows}
    for row, own in zip(pairs["row"], _facts(review, pairs["entity"].to_list()), strict=True):
        facts[row].update(own)
    telling = []
    for other in (each for each in range(table.width) if each != column):
        cells = _plain(review.content.column(other).gather(np.searchsorted(table.rows, rows.to_numpy())))
        filled = [(row, cell) for row, cell in zip(rows, cells, strict=True) if cell]
        if sum(cell in facts[row] and not as_number(cell) for row, cell in filled) > _TELLING * len(filled):
            telling.append(other)
    return telling


def contexts_of(review: "Review", cells: pl.DataFrame) -> pl.Series:
    """For each `place` and `column`, what its row says in the context columns."""
    found = pl.repeat("", len(cells), eager=True)
    for column in cells["column"].unique():
        at = (cells["column"] == column).arg_true()
        for other in review.context_columns(column):
            texts = _plain(review.content.column(other).gather(cells["place"].gather(at)))
            found = found.scatter(at, found.gather(at) + "\n" + texts)
    return found


def _answers(review: "Review", state: State, column: int, places: Ints) -> pl.DataFrame:
    rows = pl.DataFrame({"row": review.table.rows[places]}, {"row": pl.Int64})
    cells = state.annotation.cells.filter(column=column).select("row", "entity", "confidence")
    return rows.join(cells, on="row", how="left", maintain_order="left")


def _is_sure_of_another(answers: pl.DataFrame, here: int, entity: str | None) -> Bools:
    """Of neither the choice, nor what this cell had too."""
    expected = [each for each in (entity, answers["entity"][here]) if each]
    return ((answers["confidence"] >= SURE) & ~answers["entity"].is_in(expected)).fill_null(False).to_numpy()


def _facts(review: "Review", iris: list[str]) -> list[list[str]]:
    index, found = review.service.locate(iris)
    facts = fact_texts(index, np.maximum(found, 0) if len(index) else found[:0])
    lists = dict(
        facts.with_columns(text=_plain(tidy(facts["text"]))).group_by("owner").agg("text").iter_rows()
    )
    return [lists.get(owner, []) if entity >= 0 else [] for owner, entity in enumerate(found.tolist())]


def _plain(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase()
