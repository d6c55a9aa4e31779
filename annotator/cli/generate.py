"""`annotator generate`: make a benchmark from a graph."""

import argparse
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from annotator.benchmark.generator.settings import Bounds, GeneratorSettings, Noise, option
from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.errors import AnnotatorError
from annotator.graph.opening import open_spec
from annotator.semtab.formats import Format


def register(commands: Commands) -> None:
    parser = commands.add_parser("generate", help="make tables, targets and gold from a graph")
    add_graph_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the set")
    parser.add_argument(
        "--seed", type=int, default=GeneratorSettings.seed, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--format", type=Format, choices=list(Format), help="default: semtab2020 for a Wikidata graph"
    )
    _add_fields(parser.add_argument_group("size"), Bounds, "N")
    hardness = parser.add_argument_group("filter").add_mutually_exclusive_group()
    hardness.add_argument(
        "--max-f1",
        type=float,
        metavar="F1",
        help=f"keep tables on which the lookup baseline scores less (default: {GeneratorSettings.max_f1})",
    )
    hardness.add_argument("--no-filter", action="store_true", help="keep easy tables and rows too")
    noise = parser.add_argument_group("noise, as rates from 0 to 1")
    noise.add_argument(
        "--noise", type=float, default=0, metavar="RATE", help="for every kind that is off and not set"
    )
    _add_fields(noise, Noise, "RATE")
    parser.set_defaults(run=run)


def _add_fields(group: argparse._ArgumentGroup, settings: Any, metavar: str) -> None:
    for field in fields(settings):
        meaning = f"{field.metadata['meaning']} (default: {field.default:g})"
        group.add_argument(option(field.name), type=type(field.default), metavar=metavar, help=meaning)


def _given(arguments: argparse.Namespace, settings: Any) -> dict[str, Any]:
    values = {field.name: getattr(arguments, field.name) for field in fields(settings)}
    return {name: value for name, value in values.items() if value is not None}


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.generator.run import TooEasyError, generate

    settings = GeneratorSettings(
        Bounds(**_given(arguments, Bounds)),
        Noise.at(arguments.noise, **_given(arguments, Noise)),
        seed=arguments.seed,
    )
    if arguments.no_filter or arguments.max_f1 is not None:
        settings = replace(settings, max_f1=arguments.max_f1)
    graph = open_spec(graph_spec(arguments))
    try:
        summary = generate(graph, arguments.out, settings, arguments.format)
    except TooEasyError as error:
        if arguments.max_f1 is not None:
            raise AnnotatorError(f"{error}; raise --max-f1 or --noise, or pass --no-filter") from error
        print(
            f"annotator: {error}, so they are written unfiltered; --noise makes them harder", file=sys.stderr
        )
        settings = replace(settings, max_f1=None)
        summary = generate(graph, arguments.out, settings, arguments.format)
    targets = ", ".join(f"{count:,} {task.upper()}" for task, count in summary.targets.items())
    print(
        f"Wrote {summary.tables:,} tables with {summary.cells:,} cells to {arguments.out}; targets: {targets}"
    )
    if settings.max_f1 is not None:
        print(
            f"The baseline's F1 is under {settings.max_f1} on {summary.passed:,} of {summary.drawn:,} drawn"
        )
    if summary.tables < settings.bounds.tables:
        print(f"That is fewer than {settings.bounds.tables:,}: wider bounds or a looser filter may give more")
