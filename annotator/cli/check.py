"""`annotator check`: whether a graph, and each service behind it, works."""

import argparse

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.graph.opening import open_spec


def register(commands: Commands) -> None:
    parser = commands.add_parser("check", help="test that a graph and its services answer as expected")
    add_graph_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    spec = graph_spec(arguments)
    if not spec.is_remote:
        graph = open_spec(spec)
        print(f"ok      {spec.name}: {len(graph.whole or ()):,} entities, {graph.vocabulary} vocabulary")
        return 0
    from annotator.graph.remote.check import check_services

    passed = True
    for verdict, finding in check_services(spec):
        print(f"{verdict:8}{finding}", flush=True)
        passed &= verdict != "FAILED"
    return 0 if passed else 1
