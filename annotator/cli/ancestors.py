"""`annotator ancestors`: the files that give column types partial credit."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.errors import AnnotatorError
from annotator.graph.opening import open_spec


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "ancestors",
        help="write the ancestor and descendant files of CTA gold",
        description="From a local graph, write the gold classes' ancestors up to five steps and their "
        "descendants up to three, which is as far as partial credit reaches.",
    )
    parser.add_argument("gold", type=Path, metavar="GOLD", help="a gold folder, its parent, or its CTA file")
    add_graph_options(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: beside the CTA file")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.ancestors import ANCESTORS, DESCENDANTS, write_relatives
    from annotator.semtab.gold import NIL, read_gold
    from annotator.semtab.task_files import find_task_files

    if (columns := read_gold(arguments.gold).cta) is None:
        raise AnnotatorError(f"{arguments.gold}: no gold file with CTA in its name")
    if (index := open_spec(graph_spec(arguments)).whole) is None:
        raise AnnotatorError(
            f"{arguments.graph[0]}: this needs all the classes; give an index or an RDF file"
        )
    classes = columns["answers"].explode().drop_nulls().unique()
    classes = classes.filter(classes != NIL)
    out = arguments.out or find_task_files(arguments.gold, "gt")["cta"].parent
    lacking = write_relatives(index.classes, classes, out)
    print(f"Wrote {ANCESTORS} and {DESCENDANTS} for {len(classes):,} classes to {out}")
    if lacking:
        print(f"The graph lacks {len(lacking):,} of them, such as {lacking[0]}; they have no relatives")
