"""`annotator serve`: the review page, the JSON API and the Reconciliation API."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.errors import AnnotatorError
from annotator.graph.opening import open_spec

if TYPE_CHECKING:
    import socket


def register(commands: Commands) -> None:
    summary = "review tables in the browser, and serve programs and OpenRefine"
    parser = commands.add_parser("serve", help=summary, description=summary)
    add_graph_options(parser)
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one"
    )
    parser.add_argument("--runs", type=Path, metavar="DIR", help="a finished run, or a folder of them")
    parser.add_argument(
        "--uploads",
        type=Path,
        metavar="DIR",
        help="keeps uploads and their decisions; default: your data folder",
    )
    access = parser.add_argument_group("access")
    access.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="listen here; default: 127.0.0.1"
    )
    access.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name of this server; repeatable"
    )
    access.add_argument(
        "--allow-origin",
        action="append",
        metavar="URL",
        help="let only this website use /reconcile; repeatable",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import ipaddress

    import platformdirs

    from annotator.runs.workers import use_one_thread

    use_one_thread()
    try:
        from annotator.server.app import create_app, serve
    except ModuleNotFoundError as error:
        raise AnnotatorError(f"serve needs {error.name}; install annotator with the extra 'server'") from None
    from annotator.server.service import Service
    from annotator.server.sources import Sources

    sources = Sources(
        arguments.uploads or platformdirs.user_data_path("annotator") / "uploads", arguments.runs
    )
    with _listen(arguments.host, arguments.port) as listening:
        spec = graph_spec(arguments)
        service = Service(open_spec(spec), _public_name(spec.name, spec.is_remote))
        app = create_app(
            service, sources, [arguments.host, *arguments.allow_host], arguments.allow_origin or ["*"]
        )
        address, port = listening.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            print(
                "annotator: warning: anyone who reaches this address can read and change tables",
                file=sys.stderr,
            )
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"Review at {url}/\nReconcile at {url}/reconcile\nAPI at {url}/openapi.json", flush=True)
        serve(app, listening)


def _listen(host: str, port: int) -> "socket.socket":
    import socket

    try:
        listening = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise AnnotatorError(f"cannot listen on {host}:{port} ({error}); see --port and --host") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def _public_name(graph: str | Path, is_remote: bool) -> str:
    """Other websites can read the name, so it holds no folders and no password."""
    from urllib.parse import urlsplit

    return urlsplit(str(graph)).hostname or str(graph) if is_remote else Path(graph).resolve().name
