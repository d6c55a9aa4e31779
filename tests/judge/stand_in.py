"""A chat endpoint on loopback, whose answers and faults a test sets."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def completion(content, finish_reason="stop", **message):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def lines_of(request):
    return [json.loads(line.partition(" ")[2]) for line in request["messages"][-1]["content"].split("\n")]


def reply(pick="none", sure=True, name=""):
    return {"pick": pick, "sure": sure, "name": name}


def knowing(meanings):
    """A model that knows what these texts or headers mean, and takes any other at its word."""

    def answer(line):
        text = line.get("text") or line["header"]
        meant = meanings.get(text, text)
        for letter, shown in line["candidates"].items():
            if shown.partition(" (")[0].casefold() == meant.casefold():
                return reply(letter)
        return reply(name=meanings.get(text, ""))

    return answer


@contextmanager
def stand_in():
    """Set `answer` to reply to each line, or `fault` to give a status and body for a whole request."""
    model = SimpleNamespace(requests=[], headers=[], answer=knowing({}), fault=lambda request: None)
    model.lines = lambda: [line for request in model.requests for line in lines_of(request)]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model.requests.append(request)
            model.headers.append({name.lower(): value for name, value in self.headers.items()})
            status, body = model.fault(request) or completion(
                json.dumps({n: model.answer(line) for n, line in enumerate(lines_of(request), 1)})
            )
            content = json.dumps(body).encode()
            self.send_response(status)
            for header in {"Content-Length": len(content), "Location": body, "retry-after-ms": 1}.items():
                if header[0] != "Location" or status == 307:
                    self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield model
        finally:
            server.shutdown()
