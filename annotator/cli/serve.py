"""`annotator serve`: the review page, the JSON API and the Reconciliation API."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands
from annotator.cli._graph_options import add_graph_options, graph_spec
from annotator.cli._llm_options import add_llm_options
from annotator.errors import AnnotatorError

if TYPE_CHECKING:
    import socket


def register(commands: Commands) -> None:
    summary = "link and review tables in the browser, and serve programs and OpenRefine"
    parser = commands.add_parser("serve", help=summary, description=summary)
    add_graph_options(parser, required=False)
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one"
    )
    parser.add_argument(
        "--runs", type=Path, metavar="DIR", help="a finished run, or a folder with runs up to two levels down"
    )
    parser.add_argument(
        "--uploads",
        type=Path,
        metavar="DIR",
        help="keeps uploads, references and decisions; default: annotator/uploads in your data folder, "
        "such as ~/.local/share",
    )
    parser.add_argument("--model", type=Path, help="a model from `annotator train`, for the shipped one")
    parser.add_argument(
        "--encoder", metavar="NAME_OR_FOLDER", help="a sentence encoder, to match names by meaning too"
    )
    add_llm_options(parser)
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
        default=[],
        metavar="URL",
        help="a website that may query the graph at /reconcile, besides this machine's; repeatable",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import ipaddress

    from annotator.runs.workers import use_one_thread

    use_one_thread()
    try:
        from annotator.server.app import create_app, serve
    except ModuleNotFoundError as error:
        raise AnnotatorError(f"serve needs {error.name}; install annotator with the extra 'server'") from None
    from annotator.pipeline.judge.polling import poller_for
    from annotator.pipeline.task import Options
    from annotator.runs.decisions import default_uploads
    from annotator.server.references import References
    from annotator.server.sources import Sources

    poller = poller_for(arguments.llm, arguments.llm_url, arguments.llm_limit, arguments.cache)
    sources = Sources(uploads := arguments.uploads or default_uploads(), arguments.runs)
    with _listen(arguments.host, arguments.port) as listening:
        options = Options(model=arguments.model, encoder=arguments.encoder)
        served = graph_spec(arguments) if arguments.graph else None
        references = References(uploads / "references", served, options, arguments.cache, poller)
        app = create_app(references, sources, [arguments.host, *arguments.allow_host], arguments.allow_origin)
        address, port = listening.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            print(
                "annotator: warning: anyone who reaches this address can read and change tables",
                file=sys.stderr,
            )
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        for_programs = f"\nReconcile at {url}/reconcile\nAPI at {url}/openapi.json" if served else ""
        print(f"Review at {url}/{for_programs}", flush=True)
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
