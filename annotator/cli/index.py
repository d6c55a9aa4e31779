"""`annotator index`: build an index from RDF files or a Wikidata dump."""

import argparse
import re
import signal
import time
from pathlib import Path

from annotator.cli import Commands

_LEAST_MEMORY, _MOST_MEMORY = 500 << 20, 1000 << 30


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
    parser.add_argument(
        "--skip-class",
        nargs="+",
        action="extend",
        default=[],
        metavar="CLASS",
        help="leave out the instances of a class and its subclasses: an IRI, or a name such as Q13442814",
    )
    parser.add_argument(
        "--memory", type=_size, default="2GB", metavar="SIZE", help="working memory (default: %(default)s)"
    )
    parser.set_defaults(run=run)


def _languages(text: str) -> list[str]:
    codes = text.replace(",", " ").split()
    if not all(re.fullmatch(r"([a-z]{2,3}|simple)([-_][a-z0-9]+)*", code.lower()) for code in codes):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code, such as en")
    return codes


def _size(text: str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([mg])i?b?)?", text.lower())
    size = float(parts[1]) * (2**20 if parts[2] == "m" else 2**30) if parts else 0
    if not _LEAST_MEMORY <= size <= _MOST_MEMORY:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size from 500MB to 1000GB")
    return int(size)


def run(arguments: argparse.Namespace) -> None:
    from annotator.graph.local.folder import build_index, open_index

    started, out = time.perf_counter(), arguments.out.absolute()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        triples = build_index(
            arguments.sources,
            arguments.out,
            languages=[code for codes in arguments.languages for code in codes],
            skipped_classes=arguments.skip_class,
            memory=arguments.memory,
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
