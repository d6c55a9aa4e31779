"""The options that `annotate` and `explain` share, so that an explanation can repeat a run's answer."""

import argparse
from pathlib import Path

from annotator.cli._llm_options import add_llm_options
from annotator.semtab.formats import Format


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("reading")
    reading.add_argument(
        "--encoding",
        metavar="NAME",
        help="of text files that are not UTF-8, such as cp1252; default: detected",
    )
    reading.add_argument(
        "--no-header", dest="header", action="store_false", help="every row is data, the first one too"
    )
    reading.add_argument("--header-row", type=int, metavar="N", help="counted from 0; default: found")
    reading.add_argument(
        "--separator", metavar="CHAR", help="of text files, such as ';' or tab; default: found"
    )
    reading.add_argument("--hidden-sheets", action="store_true", help="read a workbook's hidden sheets too")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    engine = parser.add_argument_group("models")
    engine.add_argument("--model", type=Path, metavar="FILE", help="a model made by `annotator train`")
    engine.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="a sentence encoder, to match names by meaning too; needs the extra 'encoder'",
    )
    add_llm_options(parser)
    benchmark = parser.add_argument_group("benchmarks")
    benchmark.add_argument("--targets", type=Path, metavar="DIR", help="annotate only what these files ask")
    benchmark.add_argument(
        "--format",
        choices=[format.value for format in Format],
        help="of targets and submissions; default: the one under which the targets fit the tables",
    )
    constraints = parser.add_argument_group(
        "constraints", "COLUMN is a header or a number from 0, in each table that has it."
    )
    constraints.add_argument(
        "--min-confidence",
        type=float,
        metavar="P",
        help="from 0 to 1; no less likely link, class or relation is given, and 0 gives every best guess",
    )
    constraints.add_argument(
        "--type",
        type=_column_and_class,
        action="append",
        default=[],
        metavar="COLUMN=CLASS",
        help="a column's class, by IRI or, in a local graph, by label; a decision wins over it; repeatable",
    )
    constraints.add_argument(
        "--link", action="append", default=[], metavar="COLUMN", help="link only this column; repeatable"
    )
    constraints.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="COLUMN",
        help="link a row only to an entity that agrees with this column; repeatable",
    )
    constraints.add_argument(
        "--decisions",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="settled cells, classes and properties, as JSON or *.sssom.tsv; repeatable, and later files win",
    )


def _column_and_class(text: str) -> tuple[str, str]:
    column, _, name = text.partition("=")
    if not column or not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form COLUMN=CLASS")
    return column, name
