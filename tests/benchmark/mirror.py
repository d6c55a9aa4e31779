"""A loopback stand-in for the download hosts, and archives in the published layouts.

with serve(semtab2019({3: folder}) | dbpedia_dump(ontology, labels=labels)) as mirror:
    subprocess.run([...], env=os.environ | mirror.environment)
"""

import bz2
import io
import threading
import zipfile
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DUMP_PARTS = (
    "labels instance_types mappingbased_objects mappingbased_literals persondata redirects disambiguations"
)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def semtab2019(rounds):
    """The archive for {round: folder with tables/, and cea.csv and so on in targets/ and gt/}."""
    members = {}
    for number, folder in rounds.items():
        for path in folder.glob("tables/*.csv"):
            members[f"Round {number}/tables/{path.name}"] = path.read_bytes()
            members[f"__MACOSX/Round {number}/tables/._{path.name}"] = b"\0\5\26\7"
        for part, suffix in (("targets", "Targets"), ("gt", "gt")):
            for path in folder.glob(f"{part}/c??.csv"):
                name = f"{path.stem.upper()}_Round{number}_{suffix}.csv"
                members[f"Round {number}/{part}/{name}"] = path.read_bytes()
    return {"/record/3518539/files/semtab2019.zip": zipped(members)}


def dbpedia_dump(ontology, **parts):
    """The dump's files, from N-Triples text for the ontology and for any of `DUMP_PARTS`."""
    return {"/2016-10/dbpedia_2016-10.nt": ontology.encode()} | {
        f"/2016-10/core-i18n/en/{name}_en.ttl.bz2": bz2.compress(
            f"# started\n{parts.get(name, '')}# completed\n".encode()
        )
        for name in DUMP_PARTS.split()
    }


@dataclass
class Mirror:
    files: dict
    url: str = ""
    requests: list = field(default_factory=list)
    sent: int = 0  # bytes of files
    faults: dict = field(
        default_factory=dict
    )  # path: what its next replies do, each a status, "cut" or "unsized cut"

    @property
    def environment(self):
        return {"ANNOTATOR_ZENODO_URL": self.url, "ANNOTATOR_DUMP_URL": self.url}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, path = self.server.mirror, self.path.partition("?")[0]
        mirror.requests.append(path)
        if path.startswith("/record/"):  # Zenodo redirects its older addresses
            return self.reply(301, {"Location": self.path.replace("/record/", "/records/")})
        path = path.replace("/records/", "/record/")
        fault = mirror.faults[path].pop(0) if mirror.faults.get(path) else None
        if isinstance(fault, int) or path not in mirror.files:
            return self.reply(fault or 404, {"Retry-After": "0"})
        body = mirror.files[path]
        status, headers = 200, {"ETag": f'"{zlib.crc32(body)}"'}
        if "Range" in self.headers and self.headers.get("If-Range", headers["ETag"]) == headers["ETag"]:
            status, body = 206, body[int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) :]
        headers |= {} if fault == "unsized cut" else {"Content-Length": len(body)}
        body = body[: len(body) // 2] if fault else body
        mirror.sent += len(body)
        return self.reply(status, headers, body)

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.mirror = Mirror(files, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.mirror
        finally:
            server.shutdown()
