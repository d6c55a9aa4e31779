"""Voting several submissions into gold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from annotator.benchmark.marking import comparable, refuse_repeats, wikidata_prefix
from annotator.benchmark.scoring import Submission, read_submission
from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.semtab.formats import KEYS, Format
from annotator.semtab.gold import WIKIDATA
from annotator.semtab.rules import SEMTAB_2019
from annotator.text.formulas import quote_frame

DISPUTED = "disputed.csv"
_BARE_ID = r"^[QP]\d+$"


@dataclass(frozen=True, eq=False)
class Consensus:
    gold: pl.DataFrame  # the task's keys, answers, and for sets of classes also okay
    disputed: pl.DataFrame  # the task's keys, accepted, and each submission's answer


def read_voters(folders: Sequence[Path], format: Format | None) -> tuple[list[Submission], Format]:
    """The submissions and their format, which by default is 2020 for Wikidata answers and else 2019."""
    if len(folders) < 2 or len({folder.resolve() for folder in folders}) < len(folders):
        raise AnnotatorError("a consensus needs two or more submissions, each named once")
    voters = [read_submission(folder, format or Format.semtab2019) for folder in folders]
    answers = pl.concat(frame["answer"] for voter in voters for frame in voter.tasks.values())
    if format is None and (answers.str.starts_with(WIKIDATA) | answers.str.contains(_BARE_ID)).any():
        return read_voters(folders, Format.semtab2020)
    return voters, format or Format.semtab2019


def vote(submissions: Sequence[Submission], task: str, min_votes: int | None = None) -> Consensus:
    """Accept the answers that over half of the task's submissions give, or at least `min_votes` of them."""
    keys, voters = KEYS[task], [submission for submission in submissions if task in submission.tasks]
    ballots = pl.concat(_ballots(voter, task) for voter in voters)
    tally = (
        ballots.group_by(*keys, "choice", maintain_order=True)
        .agg(pl.col("answer").first(), pl.col("place").mean(), votes=pl.len())
        .with_columns(uses=pl.col("votes").sum().over("choice"))
    )
    accepted = tally.filter(pl.col("votes") >= (min_votes or max(2, len(voters) // 2 + 1)))
    if (ballots["place"] > 0).any():
        # Classes come with their ancestors, so the rarest is the most specific. Ties go to the first named.
        classes = pl.col("answer").sort_by("uses", "place", "choice")
        gold = accepted.group_by(keys).agg(answers=classes.first(), okay=classes.slice(1).str.join(" "))
    else:
        leaders = accepted.filter(pl.col("votes") == pl.col("votes").max().over(keys))
        gold = leaders.filter(pl.len().over(keys) == 1).select(*keys, answers="answer")
    disputed = tally.filter(pl.col("votes") < max(2, len(voters))).select(keys).unique()
    disputed = disputed.join(gold.select(*keys, accepted="answers"), on=keys, how="left")
    for voter in voters:
        answers = voter.tasks[task].select(*keys, pl.col("answer").alias(f"answer of {voter.name}"))
        disputed = disputed.join(answers, on=keys, how="left")
    return Consensus(gold.sort(keys), disputed.sort(keys))


def write_consensus(results: Mapping[str, Consensus], folder: Path, format: Format) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise AnnotatorError(f"{folder}: already holds files; choose a new folder")
    disputes = pl.concat(
        (result.disputed.select(pl.lit(task).alias("task"), pl.all()) for task, result in results.items()),
        how="diagonal",
    )
    with whole(folder.resolve()) as scratch:
        scratch.mkdir()
        for task, result in results.items():
            ordered = result.gold.select(*format.keys(task), pl.exclude(KEYS[task]))
            ordered.write_csv(scratch / f"{task}.csv", include_header=False)
        quote_frame(
            disputes.select("task", "table", pl.col(pl.Int64), pl.col(pl.String).exclude("task", "table"))
        ).write_csv(scratch / DISPUTED)


def _ballots(voter: Submission, task: str) -> pl.DataFrame:
    """A row for each distinct answer, whose `choice` is the same however the IRI is spelt."""
    refuse_repeats(voter.tasks[task], task, voter.name)
    answer = pl.col("answer")
    ballots = (
        voter.tasks[task]
        .with_columns(answer.str.extract_all(r"\S+") if task == "cta" else pl.concat_list(answer))
        .with_columns(place=pl.int_ranges(answer.list.len()))
        .explode("answer", "place")
        .filter(answer != "")
        .with_columns(answer.str.replace(_BARE_ID, wikidata_prefix(task) + "${0}"))
    )
    ballots = ballots.with_columns(choice=comparable(ballots["answer"], SEMTAB_2019, lenient=True))
    return ballots.unique([*KEYS[task], "choice"], keep="first", maintain_order=True)
