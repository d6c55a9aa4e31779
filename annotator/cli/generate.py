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

_DETAILS = """\
--out gets tables/, targets/ and gt/. Besides the answers, gt/ has noise.csv,
with the kinds of noise on each target cell, and cta_ancestors.json and
cta_descendants.json. The same graph, options and seed give the same bytes,
with the same versions of annotator and its libraries.

Tables: classes take turns, each with its subclasses and some random
well-filled properties. A row is an instance that has them all: its label, then
one random value of each. A class gives at most three times as many rows as it
has instances. Left out are properties that state names or types, objects
outside a property's range, text over 120 bytes, and text that a spreadsheet
would take for a formula.

Noise: each rate is among the cells, rows or tables that it can apply to.
--initials applies to a class labelled person or human, and --genera to one
labelled species. An invented name blends the table's own, and is kept only if
no name in the graph is within one edit of it, or two for longer names. In
noise.csv, numbers, dates, missing and dropped are listed on the row's subject,
and invented cells under nil alone.

Filter: the baseline is `annotate --method lookup`, and no link counts as the
answer NIL. Tables are drawn until enough pass, up to 20 times --tables and at
least 1,000. Few pass where a graph has few namesakes. If none passes the
default threshold, the set is written unfiltered; with --max-f1, that is an
error.

gold is worked out from the finished tables:
  CEA  the entity, then every IRI that redirects to it; or NIL
  CTA  the commonest of the narrowest classes of the column's distinct
       entities, and no target if two tie; for semtab2019, its ancestors and
       equivalent classes are okay
  CPA  the property, then those declared equivalent to it

Remote graphs: unless the graph is read whole, --rows-per-class instances of
each of the 200 commonest classes are sampled, and the gold lists only the
redirects, equivalents and descendants in that sample. Untyped objects are left
out. The filter and --nil send a query for each name, so on a public service
start with --no-filter --rows-per-class 50.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "generate",
        help="make tables, targets and gold from a graph",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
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
