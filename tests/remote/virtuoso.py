"""A real Virtuoso on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode

_SETTINGS = """
[Database]
DatabaseFile = v.db
TransactionFile = v.trx
ErrorLogFile = v.log
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = ., {readable}
NumberOfBuffers = {buffers}
ThreadsPerQuery = 1
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
[SPARQL]
ResultSetMaxRows = {max_rows}
"""


@contextmanager
def virtuoso(folder, graphs, max_rows=10_000, buffers=2000):
    """Serve each named list of Turtle files, and yield the endpoints by name. `folder` keeps the data."""
    folder.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        sql, http = one.getsockname()[1], other.getsockname()[1]
    readable = ", ".join({str(path.resolve().parent) for paths in graphs.values() for path in paths})
    (folder / "virtuoso.ini").write_text(
        _SETTINGS.format(sql=sql, http=http, readable=readable, buffers=buffers, max_rows=max_rows)
    )
    (folder / "v.trx").unlink(missing_ok=True)  # queries fill it, and replaying it takes minutes
    log = folder / "out.log"
    with log.open("w") as output:
        server = subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, stdout=output, stderr=output)
    try:
        while "Server online at" not in log.read_text():
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)
        for name, paths in graphs.items():
            if not (folder / f"{name}.loaded").exists():
                _load(sql, f"urn:graph:{name}", paths)
                (folder / f"{name}.loaded").touch()
        yield {
            name: f"http://127.0.0.1:{http}/sparql?" + urlencode({"default-graph-uri": f"urn:graph:{name}"})
            for name in graphs
        }
    finally:
        server.kill()
        server.wait()


def _load(port, graph, paths):
    queued = "".join(f"ld_add('{path.resolve()}', '{graph}'); " for path in paths)
    failed = "SELECT 'fail' || 'ed', ll_error FROM DB.DBA.LOAD_LIST WHERE ll_error IS NOT NULL;"
    command = [
        "isql-vt",
        f"127.0.0.1:{port}",
        "dba",
        "dba",
        f"exec={queued}rdf_loader_run(); checkpoint; {failed}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "failed" not in done.stdout and "*** Error" not in done.stderr, done.stdout + done.stderr
