"""`annotator consensus`: vote several submissions into gold."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS, Format

_DETAILS = """\
A tie is never accepted, and giving no answer is no vote. Case,
percent-encoding and bare Wikidata ids do not split a vote. Sets of classes are
voted class by class: of the accepted ones, the least used across all
submissions is taken as the most specific and written as perfect, and the
others as okay.

--out gets cea.csv, cta.csv and cpa.csv, which `evaluate --gold` reads, and
disputed.csv, with every item that was not unanimous and each submission's
answer.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "consensus",
        help="vote several submissions into gold, and list the disputes",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("submissions", type=Path, nargs="+", metavar="SUBMISSION", help="a system's folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the gold")
    parser.add_argument(
        "--format", type=Format, choices=list(Format), help="default: semtab2020 for Wikidata answers"
    )
    parser.add_argument("--min-votes", type=int, metavar="N", help="default: over half, and at least two")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.consensus import DISPUTED, read_voters, vote, write_consensus

    voters, format = read_voters(arguments.submissions, arguments.format)
    if arguments.min_votes is not None and not 1 <= arguments.min_votes <= len(voters):
        raise AnnotatorError(f"--min-votes must be from 1 to {len(voters)}, the number of submissions")
    tasks = [task for task in KEYS if any(task in voter.tasks for voter in voters)]
    results = {task: vote(voters, task, arguments.min_votes) for task in tasks}
    write_consensus(results, arguments.out, format)
    for task, result in results.items():
        print(f"{task.upper()}: {result.gold.height:,} accepted, {result.disputed.height:,} disputed")
    print(f"Disputes are listed in {arguments.out / DISPUTED}")
