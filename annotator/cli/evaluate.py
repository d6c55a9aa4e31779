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

_DETAILS = """\
Submissions are ranked by F1 or AH. The interval is a percentile bootstrap over
1,000 resamples of whole tables. If that of the gap to the leader spans 0, the
tables do not separate the two. "Of highest AH" is the share of a flawless
submission's AH.

If the gold has noise.csv (a header, then table,column,row,noise), CEA is also
scored for each kind of noise, and for the rest as none. For NIL cells read
"wrong", the share with a wrong answer, since leaving them alone earns no
recall.

--json prints an object such as {"cea": {"precision": 0.9, "recall": 0.8, "f1":
0.847}, "cta": {"ah": 1.5, "ap": 0.4}}, where cea may also hold by_noise and
errors. For several submissions each task holds a list, best first, whose
objects also have submission, interval, behind and, for AH, ah_share.

with --graph, each missed cell gets the first kind that fits, here with its remedy:
  not in the tables                        check the files
  right, but percent-encoded otherwise     --lenient
  gold suspect                             mend the gold, which is a redirect
                                           or a disambiguation page
  not in the graph, but linked             a higher --min-confidence
  not in the graph, and left alone         a fuller graph
  never a candidate                        more names in the graph
  outranked                                more context in the table or graph
  ranked first, but withheld               a lower --min-confidence
  ranked first, but another was submitted  other settings or another system

For this, tables are annotated again with default settings. Of a long table
only 100 to 200 further rows are taken, so a close call may fall the other way.
A disambiguation page is recognised only if it lists the answer or its IRI ends
in _(disambiguation).
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="score and rank submissions by the official SemTab rules",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "submissions", type=Path, nargs="+", metavar="OUT", help="a folder with cea.csv, cta.csv or cpa.csv"
    )
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="gold folder, or its parent")
    parser.add_argument(
        "--format",
        type=Format,
        choices=list(Format),
        help="the submissions' key order, and the gold's where neither its tables nor its CTA columns show "
        "it; default: that of the targets, and a submission that is plainly swapped is refused",
    )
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
    errors.add_argument(
        "--errors",
        type=Path,
        metavar="FILE",
        help="list the errors as CSV: table,row,column,kind,text,answer,gold,gold_rank; only an unedited "
        "earlier list is replaced",
    )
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
