"""`annotator evaluate`: score submissions against gold."""

import argparse
import json
from pathlib import Path

from annotator.benchmark.formats import Format
from annotator.benchmark.rules import RULES
from annotator.cli import Commands

_RANKING_ONLY = {"submission", "ah_share", "interval", "behind"}


def register(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="score and rank submissions by the official SemTab rules")
    parser.add_argument(
        "submissions", type=Path, nargs="+", metavar="OUT", help="a folder with cea.csv, cta.csv or cpa.csv"
    )
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="gold folder, or its parent")
    parser.add_argument("--format", type=Format, choices=list(Format), help="default: that of the targets")
    parser.add_argument("--rules", choices=list(RULES), help="default: those that the gold shows")
    parser.add_argument(
        "--lenient",
        action="store_true",
        help="percent-decode IRIs; leave owl:Thing and dbo:Agent columns out of 2019 CTA",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the bootstrap intervals")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.gold import read_gold
    from annotator.benchmark.leaderboard import leaderboard
    from annotator.benchmark.printing import describe
    from annotator.benchmark.scoring import read_submission, refuse_swapped_keys

    gold = read_gold(arguments.gold, arguments.format, arguments.rules)
    submissions = [read_submission(folder, gold.format) for folder in arguments.submissions]
    if arguments.format is None:
        for submission in submissions:
            refuse_swapped_keys(submission, gold)
    board = leaderboard(submissions, gold, arguments.lenient, abs(arguments.seed))
    if not arguments.json:
        lenient = ", lenient" if arguments.lenient else ""
        print(f"Rules {gold.rules.name}{lenient}; format {gold.format}\n\n{describe(board)}")
    elif len(submissions) > 1:
        print(json.dumps(board))
    else:
        scores = {
            task: {key: value for key, value in entry.items() if key not in _RANKING_ONLY}
            for task, (entry,) in board.items()
        }
        print(json.dumps(scores))
