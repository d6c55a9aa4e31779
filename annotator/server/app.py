"""The parts of the server, put together."""

import socket
from collections.abc import Collection
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from annotator import __version__
from annotator.errors import AnnotatorError, ServiceError
from annotator.server import api, duplicate_routes, reconciliation, reference_routes, review_routes
from annotator.server.guard import Guard
from annotator.server.open_reviews import OpenReviews
from annotator.server.references import References
from annotator.server.review import Conflict
from annotator.server.sources import NotFound, Sources
from annotator.server.wording import for_page

_STATIC = Path(__file__).with_name("static")
_PAGE_ROUTES = ("/api/sources", "/api/review", "/api/references", "/api/duplicates")
_STATUS = {NotFound: 404, Conflict: 409, ServiceError: 502, AnnotatorError: 400, OSError: 500}


def create_app(
    references: References, sources: Sources, hosts: Collection[str] = (), origins: Collection[str] = ()
) -> FastAPI:
    """`hosts` are further names of this server; `origins` are further websites that may reconcile."""
    # FastAPI's own documentation pages would load their scripts from the internet.
    app = FastAPI(title="annotator", version=__version__, docs_url=None, redoc_url=None)
    app.state.reviews = OpenReviews(references, sources)
    for routes in (api, review_routes, reference_routes, duplicate_routes):
        app.include_router(routes.router)
    app.include_router(reconciliation.router, prefix=reconciliation.PATH)
    app.include_router(reconciliation.router, prefix=reconciliation.SHORT_PATH, include_in_schema=False)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for fault in (*_STATUS, ValidationError, RequestValidationError):
        app.add_exception_handler(fault, _one_line)
    app.add_exception_handler(Exception, _unexpected)
    app.add_middleware(Guard, hosts, origins)
    return app


def serve(app: FastAPI, listening: socket.socket) -> None:
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_keep_alive=60, timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listening])


async def _one_line(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        return JSONResponse(
            {"detail": f"{'.'.join(map(str, first['loc'])) or 'request'}: {first['msg']}"}, 400
        )
    status = next(status for fault, status in _STATUS.items() if isinstance(error, fault))
    is_for_page = request.url.path.startswith(_PAGE_ROUTES)
    return JSONResponse({"detail": for_page(str(error)) if is_for_page else str(error)}, status)


async def _unexpected(request: Request, error: Exception) -> JSONResponse:
    cause = str(error).partition("\n")[0]
    return JSONResponse({"detail": f"the request failed ({type(error).__name__}: {cause})"}, 500)
