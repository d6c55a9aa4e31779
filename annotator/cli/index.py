"""`annotator index`: build an index from RDF files or a Wikidata dump."""

import argparse
import re
import signal
import time
from pathlib import Path

from annotator.cli import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("index", help="build an index from RDF files or a Wikidata dump")
    parser.add_argument(
        "sources",
        type=Path,
        nargs="+",
        metavar="DUMP_OR_FOLDER",
        help="N-Triples, Turtle, RDF/XML or Wikidata JSON; plain, .gz or .bz2",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="INDEX", help="a new folder, or an index")
    parser.add_argument(
        "--languages",
        type=_languages,
        nargs="+",
        default=[],
        metavar="CODE",
        help="keep only text in these, the first preferred for labels (default: all, with English labels)",
    )
    parser.set_defaults(run=run)


def _languages(text: str) -> list[str]:
    codes = text.replace(",", " ").split()
    if not all(re.fullmatch(r"([a-z]{2,3}|simple)([-_][a-z0-9]+)*", code.lower()) for code in codes):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code, such as en")
    return codes


def run(arguments: argparse.Namespace) -> None:
    from annotator.graph.local.folder import build_index, open_index

    started, out = time.perf_counter(), arguments.out.absolute()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        triples = build_index(
            arguments.sources,
            arguments.out,
            languages=[code for codes in arguments.languages for code in codes],
        )
    finally:
        signal.signal(signal.SIGTERM, usual)
    index, seconds = open_index(out), time.perf_counter() - started
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    print(
        f"Indexed {triples:,} triples in {seconds:.1f} s: {arguments.out} "
        f"({megabytes:,.1f} MB, {index.vocabulary} vocabulary)\n"
        f"{len(index):,} entities, {len(index.names.key):,} names, {len(index.outgoing.entity):,} links, "
        f"{len(index.literals.value):,} values, {len(index.classes.iri):,} classes, "
        f"{len(index.properties.iri) - 1:,} properties"
    )
