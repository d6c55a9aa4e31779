"""`annotator train`: a model from tables with known answers."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.graph.opening import open_spec

_DETAILS = """\
Precision, recall and F1 are printed for the shipped model and for yours. Each
quarter of the answers is scored by a model that learnt from the others, and
the model that is written learns from all. Whole tables are held out, and those
that repeat one another stay together; with too few, rows are held out, which
is easier.

Only the exact class or property counts, and recall leaves out cells with no
match. Of a review only the decided cells are scored; they are the hard ones,
so both figures are low. If a task's new weights score below the shipped ones,
they are dropped.

--out replaces only an unedited model that was written on this machine, or one
of 0.2.0.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="learn from gold or from a reviewed run, for use with --model",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "folders",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="a folder with tables/ and gt/, a reviewed run, or a model to refit",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--encoder", metavar="NAME_OR_FOLDER", help="a sentence encoder, which the model will go on using"
    )
    add_graph_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.training.train import train

    print(
        train(arguments.folders, open_spec(graph_spec(arguments)), arguments.out, encoder=arguments.encoder)
    )
