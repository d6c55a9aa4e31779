"""`annotator cache`: show or clear the replies of remote graphs."""

import argparse
import shutil
from datetime import date

from annotator.cli import Commands
from annotator.cli._graph_options import add_cache_option

_DETAILS = """\
clear also removes unfinished pulls, but no indexes or downloads.

whether stored replies still hold is settled as each run begins:
  - If the checksum of an endpoint with up to a million triples has changed,
    its replies are dropped and finished tables are done again.
  - Of a larger endpoint only the number of triples is compared, so changed
    values go unseen.
  - The replies of an endpoint that is down are used, and a line says so.
  - dbpedia and wikidata change all the time, so their replies are kept. Once
    these are a day old, a line gives their date.

A release never reads replies in a newer format. Where it asks for more than an
earlier release did, the earlier replies serve only while the endpoint is down.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "cache",
        help="show or clear the stored replies of remote graphs and language models",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    add_cache_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.graph.remote.cache import ReplyCache, folders, root

    found = folders(arguments.cache)
    if not found:
        print(f"No replies are stored in {root(arguments.cache)}")
    elif arguments.action == "clear":
        for folder in found:
            shutil.rmtree(folder)
        print(f"Removed the replies stored in {root(arguments.cache)}")
    else:
        print(root(arguments.cache))
        for kept in sorted(filter(None, (ReplyCache(folder).summary() for folder in found))):
            since = date.fromtimestamp(kept.since)
            print(f"{kept.entries:>10,} entries {kept.size / 1e6:8.1f} MB  since {since}  {kept.service}")
