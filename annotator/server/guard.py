"""What keeps other websites away from a server on the user's own machine."""

import ipaddress
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annotator.server.limits import MAX_BODY, MAX_RECONCILIATION_BODY
from annotator.server.preview import STYLE_POLICY

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; object-src 'none'"
_LOOPBACK = r"https?://(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    """Only `/reconcile` is open to other origins: to this machine's, such as OpenRefine, and those named."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app, self._hosts = app, {"localhost", *(host.lower() for host in hosts)}
        self._shared = CORSMiddleware(
            app,
            [origin.rstrip("/").lower() for origin in origins],
            ["GET", "POST"],
            ["*"],
            allow_origin_regex=_LOOPBACK,
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        shared = f"{scope['path']}/".startswith("/reconcile/")
        limit = MAX_RECONCILIATION_BODY if shared else MAX_BODY
        app = self._shared if shared else self._app
        if not self._is_own_host(headers.get("host", "")):
            app = _refusal(403, "this host name is not allowed; see --allow-host")
        elif (foreign := _is_foreign(headers, scope["path"])) and not shared:
            app = _refusal(403, "requests from other websites are not allowed")
        elif foreign and not self._shared.is_allowed_origin(headers["origin"]):
            app = _refusal(403, "this website is not allowed; see --allow-origin")
        elif int(headers.get("content-length", 0)) > limit:
            app = _refusal(413, _too_large(limit))
        return await app(scope, _limited(receive, limit), _with_headers(send, shared))

    def _is_own_host(self, host: str) -> bool:
        """A website can point its own name at this machine, but it cannot pose as an address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or ipaddress.ip_address(name) is not None
        return False


def _is_foreign(headers: Headers, path: str) -> bool:
    if "origin" in headers:
        return headers["origin"].partition("://")[2].lower() != headers.get("host", "").lower()
    return path.startswith("/api/") and headers.get("sec-fetch-site") in ("cross-site", "same-site")


def _refusal(status: int, reason: str) -> ASGIApp:
    return JSONResponse({"detail": reason}, status)


def _too_large(limit: int) -> str:
    return f"the request holds more than {limit >> 20} MB"


def _limited(receive: Receive, limit: int) -> Receive:
    """A body that is sent in chunks does not state its length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted


def _with_headers(send: Send, shared: bool) -> Send:
    policy = f"{_POLICY}; {STYLE_POLICY}" if shared else f"{_POLICY}; frame-ancestors 'none'"

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update({**_HEADERS, "Content-Security-Policy": policy})
        await send(message)

    return sending
