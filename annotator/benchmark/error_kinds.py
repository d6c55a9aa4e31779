"""Why cells are wrong: sorting CEA errors into kinds that each call for a different remedy."""

from enum import StrEnum
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.benchmark.candidates import find_candidates
from annotator.benchmark.marking import (
    alternatives,
    as_read_officially,
    comparable,
    decoded,
    mark,
    with_cases,
)
from annotator.benchmark.scoring import Scores, Submission
from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL, Gold
from annotator.text.keys import name_keys
from annotator.text.names import Form

CELL = KEYS["cea"]
_LISTED = [*CELL, "kind", "text", "answer", "gold", "gold_rank"]


class ErrorKind(StrEnum):
    NO_SUCH_CELL = "not in the tables"
    ENCODED = "right, but percent-encoded otherwise"
    GOLD_SUSPECT = "gold suspect"
    ABSENT_LINKED = "not in the graph, but linked"
    ABSENT_UNLINKED = "not in the graph, and left alone"
    NEVER_A_CANDIDATE = "never a candidate"
    OUTRANKED = "outranked"
    WITHHELD = "ranked first, but withheld"
    OVERRULED = "ranked first, but another was submitted"


def find_errors(
    submission: Submission, gold: Gold, tables: Path, graph: Graph, lenient: bool
) -> pl.DataFrame:
    """Each wrong cell with its `kind`, `text`, `answer`, `gold` and `gold_rank` among the candidates."""
    if graph.whole is None:
        raise AnnotatorError("sorting errors takes a local graph: only that shows which entities are absent")
    wrong = wrong_cells(submission, gold, lenient)
    # Candidates tell nothing about an entity that the graph lacks.
    accepted = alternatives(wrong)
    findable = wrong.join(accepted.filter(_find(graph.whole, accepted["answer"]) >= 0), on="case", how="semi")
    return sort_errors(wrong, find_candidates(wrong, findable, gold, tables, graph), graph.whole, gold)


def wrong_cells(submission: Submission, gold: Gold, lenient: bool) -> pl.DataFrame:
    """The gold cells that earn nothing, with their `case` and the submitted `answer` (null for no link)."""
    if submission.cea is None or gold.cea is None:
        raise AnnotatorError(f"{submission.name}: sorting errors takes a CEA file here and in the gold")
    missed = mark("cea", submission.cea, gold, lenient, submission.name).filter(pl.col("credit") == 0)
    links = submission.cea.filter(~pl.col("answer").str.to_uppercase().is_in(["", NIL]))
    links = as_read_officially(links, "cea", gold.cea, gold.rules)
    return with_cases(gold.cea.join(missed, on=CELL, how="semi")).join(links, on=CELL, how="left")


def sort_errors(wrong: pl.DataFrame, cells: pl.DataFrame, index: Index, gold: Gold) -> pl.DataFrame:
    """List the wrong cells with their kinds. `cells` has their `text` and `candidates`, best first."""
    accepted = alternatives(wrong).select("case", gold="answer")
    accepted = accepted.with_columns(held=_find(index, accepted["gold"]) >= 0)
    # Of a cell's alternatives, show the one that the graph holds.
    shown = accepted.sort("held", descending=True, maintain_order=True).unique("case", keep="first")
    errors = (
        wrong.drop("answers")
        .join(cells, on=CELL, how="left")
        .join(shown, on="case", how="left")
        .join(_suspects(wrong, accepted, index), on=["case", "answer"], how="left")
    )
    errors = errors.join(_gold_ranks(errors, accepted, gold), on=CELL, how="left")
    same = errors.select("case", "answer", decoded=comparable(errors["answer"], gold.rules, lenient=True))
    golds = accepted.select("case", decoded=comparable(accepted["gold"], gold.rules, lenient=True))
    same = same.join(golds, on=golds.columns, how="semi").select("case", "answer", same=True).unique()
    errors = errors.join(same, on=["case", "answer"], how="left")
    linked, held, rank = pl.col("answer").is_not_null(), pl.col("held").fill_null(False), pl.col("gold_rank")
    tests = {
        ErrorKind.NO_SUCH_CELL: pl.col("text").is_null(),
        ErrorKind.ENCODED: pl.col("same"),
        ErrorKind.GOLD_SUSPECT: ~held
        & (pl.col("suspect") | pl.col("gold").str.ends_with("_(disambiguation)")),
        ErrorKind.ABSENT_LINKED: ~held & linked,
        ErrorKind.ABSENT_UNLINKED: ~held,
        ErrorKind.NEVER_A_CANDIDATE: rank.is_null(),
        ErrorKind.OUTRANKED: rank > 1,
        ErrorKind.WITHHELD: ~linked,
        ErrorKind.OVERRULED: linked,
    }
    kind = pl.coalesce(pl.when(test).then(pl.lit(each.value)) for each, test in tests.items())
    return errors.with_columns(kind=kind).select(_LISTED).sort("table", "column", "row")


def count_errors(errors: pl.DataFrame) -> dict[str, Scores]:
    """The commonest kind comes first."""
    counts = errors["kind"].value_counts().sort("count", "kind", descending=[True, False])
    return {kind: {"cells": count, "share": count / errors.height} for kind, count in counts.iter_rows()}


def _find(index: Index, iris: pl.Series) -> Ints:
    return np.maximum(index.find_iris(iris), index.find_iris(decoded(iris)))


def _gold_ranks(errors: pl.DataFrame, accepted: pl.DataFrame, gold: Gold) -> pl.DataFrame:
    ranked = errors.select(
        *CELL, "case", gold="candidates", gold_rank=pl.int_ranges(1, pl.col("candidates").list.len() + 1)
    ).explode("gold", "gold_rank")
    ranked, accepted = (
        frame.with_columns(comparable(frame["gold"], gold.rules, lenient=True))
        for frame in (ranked, accepted)
    )
    return (
        ranked.join(accepted, on=["case", "gold"], how="semi").group_by(CELL).agg(pl.col("gold_rank").min())
    )


def _suspects(wrong: pl.DataFrame, accepted: pl.DataFrame, index: Index) -> pl.DataFrame:
    """The cases and answers where a gold IRI redirects to the answer, or is a page that lists it."""
    links = wrong.select("case", "answer").drop_nulls().unique()
    links = links.with_columns(entity=_find(index, links["answer"]).astype(np.int64))
    entities = np.unique(links.filter(pl.col("entity") >= 0)["entity"].to_numpy())
    redirects, names = index.entities.redirects, index.entities.names
    moved = np.flatnonzero(np.isin(redirects.owner, entities))
    moves = pl.DataFrame(
        {"entity": redirects.owner[moved].astype(np.int64), "page": decoded(redirects.iri.take(moved))}
    )
    # An index keeps a disambiguation page only as a name of what it lists.
    owner, places = names.of(entities)
    listed = pl.DataFrame({"entity": entities[owner], "title": index.names.key.take(names.name[places])})
    listed = listed.filter(names.form[places] == Form.LISTED)
    pages = decoded(accepted["gold"])
    titles = name_keys(pages.str.replace(r"^\w+://[^/]*/[^/]*/", ""))
    pairs = links.join(accepted.select("case", page=pages, title=titles), on="case")
    leading = pl.concat(pairs.join(known, on=known.columns, how="semi") for known in (moves, listed))
    return leading.select("case", "answer", suspect=True).unique()
