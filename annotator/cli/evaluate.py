"""`annotator evaluate`: score submissions against gold."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands
from annotator.cli._graph_options import add_cache_option, add_naming_options, naming
from annotator.errors import AnnotatorError
from annotator.semtab.formats import Format
from annotator.semtab.rules import RULES

if TYPE_CHECKING:
    from annotator.benchmark.scoring import Scores, Submission
    from annotator.semtab.gold import Gold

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
        help="percent-decode IRIs; in 2019 CTA, ignore owl:Thing and dbo:Agent columns, and equivalent "
        "classes that the gold never lists",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the bootstrap intervals")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    errors = parser.add_argument_group("sorting CEA errors into kinds")
    errors.add_argument("--graph", type=Path, action="append", help="the local graph that was annotated with")
    errors.add_argument("--tables", type=Path, metavar="DIR", help="default: tables/ beside the gold")
    errors.add_argument("--errors", type=Path, metavar="FILE", help="list the errors as CSV")
    add_naming_options(parser)
    add_cache_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.leaderboard import leaderboard
    from annotator.benchmark.printing import describe
    from annotator.benchmark.scoring import allow_class_sets, read_submission, refuse_swapped_keys
    from annotator.semtab.gold import read_gold

    if (arguments.errors or arguments.tables) and not arguments.graph:
        raise AnnotatorError("--errors and --tables need --graph")
    if arguments.graph and len(arguments.submissions) > 1:
        raise AnnotatorError("--graph sorts the errors of one submission; name only one")
    gold = read_gold(arguments.gold, arguments.format, arguments.rules)
    submissions = [read_submission(folder, gold.format) for folder in arguments.submissions]
    if arguments.rules is None:
        gold = allow_class_sets(gold, submissions)
    if arguments.format is None:
        for submission in submissions:
            refuse_swapped_keys(submission, gold)
    board = leaderboard(submissions, gold, arguments.lenient, abs(arguments.seed))
    if arguments.graph:
        kinds = _sort_errors(submissions[0], gold, arguments)
        board["cea"][0]["errors"] = kinds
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


def _sort_errors(
    submission: "Submission", gold: "Gold", arguments: argparse.Namespace
) -> dict[str, "Scores"]:
    from annotator.benchmark.error_kinds import count_errors, find_errors
    from annotator.files import only_own_files, whole
    from annotator.graph.opening import open_graph
    from annotator.text.formulas import quote_frame

    if not (tables := arguments.tables or gold.tables):
        raise AnnotatorError(
            f"{arguments.gold}: no tables folder lies beside the gold; name it with --tables"
        )
    graph = open_graph(arguments.graph, cache=arguments.cache, **naming(arguments))
    errors = find_errors(submission, gold, tables, graph, arguments.lenient)
    if arguments.errors:
        with only_own_files([arguments.errors]), whole(arguments.errors) as scratch:
            quote_frame(errors).write_csv(scratch)
    return count_errors(errors)
