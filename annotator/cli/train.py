"""`annotator train`: a model from tables with known answers."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.graph.opening import open_spec


def register(commands: Commands) -> None:
    parser = commands.add_parser("train", help="learn from gold or from a reviewed run, for use with --model")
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
