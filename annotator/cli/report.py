"""`annotator report`: a run's report again, with its errors against gold."""

import argparse
import sys
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._graph_options import add_cache_option, add_naming_options, naming
from annotator.errors import AnnotatorError


def register(commands: Commands) -> None:
    summary = "add the scores and errors against gold to a run's report.html"
    parser = commands.add_parser("report", help=summary, description=summary)
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder of a finished run")
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="gold folder, or its parent")
    parser.add_argument("--lenient", action="store_true", help="as for evaluate")
    parser.add_argument(
        "--graph", type=Path, action="append", help="also say why cells are wrong, as evaluate does"
    )
    add_naming_options(parser)
    add_cache_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.comparison import compare_run
    from annotator.benchmark.rescoring import remember_gold
    from annotator.runs.finished import open_run
    from annotator.runs.reporting import write_report
    from annotator.semtab.gold import read_gold

    finished, gold, causes = open_run(arguments.out), read_gold(arguments.gold), None
    if arguments.graph:
        from annotator.benchmark.error_kinds import find_errors
        from annotator.benchmark.scoring import read_submission
        from annotator.graph.opening import open_graph

        if gold.tables is None:
            raise AnnotatorError(f"{arguments.gold}: --graph needs a tables folder beside the gold")
        graph = open_graph(arguments.graph, cache=arguments.cache, **naming(arguments))
        submission = read_submission(arguments.out, finished.format)
        causes = find_errors(submission, gold, gold.tables, graph, arguments.lenient)
    comparison = compare_run(finished, arguments.out, gold, arguments.lenient, causes)
    if comparison.warning:
        print(f"annotator: warning: {comparison.warning}", file=sys.stderr)
    remember_gold(finished, arguments.gold, arguments.lenient)
    print(f"Wrote {arguments.out / write_report(finished, comparison)}")
