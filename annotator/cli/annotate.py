"""`annotator annotate`: link tables to a graph."""

import argparse
import os
import sys
import time
from typing import Any

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.cli._table_options import add_table_options
from annotator.results.formats import FORMS
from annotator.runs.job import METHODS, Job

_FINISHED_WITH_PROBLEMS = 3  # 1 means that there are no results, and 2 a mistyped command
_WARNINGS_SHOWN = 10

_DETAILS = """\
exit status:
  0  all is done; targets or decisions that fit no table are only a warning
  1  refused or stopped, as when a service stays down; finished tables are kept
  2  a mistyped command
  3  finished, but with problems, each on a line of its own

A problem is an unreadable table, a target outside its table, a file that
crashes its worker, a language model that cannot be asked, or a result whose
place holds your own work. The other tables and targets are still annotated.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "annotate",
        help="link tables to a graph",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sources", nargs="+", metavar="TABLE", help="a file, a folder or an fsspec URL")
    parser.add_argument("--out", required=True, help="a folder or an fsspec URL; a run there is resumed")
    add_graph_options(parser)
    parser.add_argument(
        "--write",
        type=lambda text: text.lower().replace(",", " ").split(),
        action="extend",
        metavar="FORMS",
        help=f"any of {','.join(FORMS)} or none; default: table (xlsx for a workbook, else csv), "
        "or none with targets",
    )
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="PROPERTY",
        help="add the graph's values beside each linked column, joined by '; ': a property's label, IRI or "
        "the last part of that, or any column of a master list, whose cells come as written; repeatable",
    )
    parser.add_argument("--nil", action="store_true", help="answer NIL in cea.csv for a cell without a link")
    parser.add_argument(
        "--one-class", action="store_true", help="one class a column in cta.csv, also for semtab2019"
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=METHODS[0],
        help="lookup is a baseline that prefers names within a column's five commonest classes; it finds no "
        "relations, and its confidence is only the names' likeness",
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; default: one for each core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from annotator.runs.runner import run_job
    from annotator.runs.wording import counted
    from annotator.runs.workers import keep_freed_memory, use_one_thread

    start = time.perf_counter()
    use_one_thread()
    keep_freed_memory()
    os.environ["PYTHONSAFEPATH"] = "1"  # workers must not import a file that lies among the user's data
    options: dict[str, Any] = vars(arguments) | {
        "graph": graph_spec(arguments),
        "types": dict(arguments.type),
    }
    finished = run_job(Job(**{name: options[name] for name in Job.__dataclass_fields__}))
    from annotator.runs.summary import remarks

    shown, more = finished.warnings[:_WARNINGS_SHOWN], len(finished.warnings) - _WARNINGS_SHOWN
    shown += [f"{more:,} more are in the report"] if more > 0 else []
    for line in (*(f"warning: {warning}" for warning in shown), *finished.problems):
        print(f"annotator: {line}", file=sys.stderr)
    linked, unlinked, terms = (
        sum(getattr(entry, count) for entry in finished.entries) for count in ("linked", "unlinked", "terms")
    )
    cells = linked + unlinked  # as in the report, empty cells do not count
    found = f"{linked:,} of {counted(cells, 'cell')} linked"
    if terms and not cells:  # as with a glossary
        found = f"{counted(terms, 'term')} found for columns"
    resumed = f" ({finished.resumed:,} kept from an earlier run)" if finished.resumed else ""
    problems = f", {counted(len(finished.problems), 'problem')}" if finished.problems else ""
    place = f"Results are in {arguments.out}" if finished.tables else "There are no new results"
    print(
        f"{counted(len(finished.tables), 'table')}{resumed}, {found}"
        f"{problems}, in {time.perf_counter() - start:.1f} s. {place}",
        *remarks(finished),
        sep="\n",
    )
    return _FINISHED_WITH_PROBLEMS if finished.problems else 0
