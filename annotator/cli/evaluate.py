"""`annotator evaluate`: score submissions against gold."""

import argparse
import json
from pathlib import Path

from annotator.benchmark.formats import Format
from annotator.benchmark.rules import RULES
from annotator.cli import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="score submissions by the official SemTab rules")
    parser.add_argument("out", type=Path, metavar="OUT", help="folder with cea.csv, cta.csv or cpa.csv")
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="gold folder, or its parent")
    parser.add_argument("--format", type=Format, choices=list(Format), help="default: that of the targets")
    parser.add_argument("--rules", choices=list(RULES), help="default: those that the gold shows")
    parser.add_argument("--lenient", action="store_true", help="percent-decode IRIs")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.gold import read_gold
    from annotator.benchmark.scoring import read_submission, score

    gold = read_gold(arguments.gold, arguments.format, arguments.rules)
    scores = score(read_submission(arguments.out, gold.format), gold, arguments.lenient)
    if arguments.json:
        print(json.dumps(scores))
    else:
        for task, its in scores.items():
            print(task.upper(), *(f"{name} {value:.3f}" for name, value in its.items()), sep="  ")
