"""`annotator profile`: a graph's classes and their properties."""

import argparse
import json
import sys

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.errors import AnnotatorError
from annotator.graph.opening import open_spec

_SAMPLED = 100  # instances of each class of a remote graph


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "profile",
        help="list a graph's classes and their properties, with counts",
        description="Of a remote graph that is not read whole, the counts are of 100 instances a class.",
    )
    add_graph_options(parser)
    parser.add_argument("--class", dest="wanted", metavar="NAME", help="only classes with this label or IRI")
    parser.add_argument("--top", type=int, metavar="N", help="only the N largest classes")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.generator.profile import profile_graph

    if arguments.top is not None and arguments.top < 1:
        raise AnnotatorError("--top must be at least 1")
    graph = open_spec(graph_spec(arguments))
    classes = profile_graph(graph.sample_index(_SAMPLED, seed=0))
    if wanted := (arguments.wanted or "").casefold():
        classes = [its for its in classes if wanted in (its["class"].casefold(), its["label"].casefold())]
    if not classes:
        named = f" named {arguments.wanted!r}" if wanted else ""
        raise AnnotatorError(f"{arguments.graph[0]}: no class{named} has instances")
    if graph.whole is None:
        print("annotator: for a large remote graph, the counts are those of a sample", file=sys.stderr)
    if arguments.json:
        print(json.dumps(classes[: arguments.top]))
        return
    for its in classes[: arguments.top]:
        print(f"{its['instances']:>11,}  {its['label']}  <{its['class']}>")
        for used in its["properties"]:
            values = f"<{used['range']}>" if used["range"] else used["datatype"]
            print(f"{used['instances']:>15,}  {used['label']}  <{used['property']}>  {values}")
