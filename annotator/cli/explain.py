"""`annotator explain`: why one cell got its answer."""

import argparse

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.cli._llm_options import LLM_OPTIONS
from annotator.cli._table_options import add_table_options
from annotator.graph.opening import open_spec
from annotator.tables.reading import READING_OPTIONS

_FINISHED_WITH_PROBLEMS = 3


def register(commands: Commands) -> None:
    parser = commands.add_parser("explain", help="say why a cell got its answer, and what its rivals were")
    parser.add_argument("table", metavar="TABLE", help="a file or an fsspec URL")
    parser.add_argument("--row", type=int, required=True, help="from 0, which is usually the header")
    parser.add_argument("--column", required=True, help="a header or a number from 0")
    parser.add_argument("--sheet", metavar="NAME", help="which table, if the file holds several")
    add_graph_options(parser)
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from annotator.api import annotate

    result = annotate(
        arguments.table,
        open_spec(graph_spec(arguments)),
        types=dict(arguments.type),
        **{
            name: getattr(arguments, name)
            for name in (
                "sheet",
                "link",
                "require",
                "model",
                "encoder",
                "decisions",
                "targets",
                "format",
                "min_confidence",
                *READING_OPTIONS,
                *LLM_OPTIONS,
            )
        },
    )
    print(result.explain(arguments.row, arguments.column))
    return _FINISHED_WITH_PROBLEMS if result.problems else 0
