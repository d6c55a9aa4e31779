"""The routes of the Reconciliation API 0.2."""

from html import escape
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import numpy as np
from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field, TypeAdapter, WrapValidator

from annotator import __version__
from annotator.server.cards import cards, common_classes, key_facts, search_terms, terms
from annotator.server.extension import Extension, extend, usual_properties
from annotator.server.identifiers import Identifiers
from annotator.server.limits import MAX_QUERIES, Number, Text
from annotator.server.matching import Query, reconcile, unless_overlong
from annotator.server.preview import preview_page
from annotator.server.service import Served, Service

router = APIRouter(tags=["Reconciliation API 0.2"])

PATH, SHORT_PATH = "/reconcile", "/reconcile/short"
_BATCH: TypeAdapter[dict[str, Query]] = TypeAdapter(
    Annotated[dict[str, Annotated[Query, WrapValidator(unless_overlong)]], Field(max_length=MAX_QUERIES)]
)
_SUGGESTIONS = 10


async def _identifiers(service: Served, request: Request) -> Identifiers:
    return Identifiers(service.namespace if request.url.path.startswith(SHORT_PATH) else "")


Ids = Annotated[Identifiers, Depends(_identifiers)]


@router.get("", summary="The manifest, or the reply to queries or an extension")
@router.get("/", include_in_schema=False)
def by_get(service: Served, ids: Ids, request: Request, queries: str = "", extend: str = "") -> JSONResponse:
    return _answer(service, ids, request, queries, extend)


@router.post("", summary="Reconcile a batch of queries, or extend entities with their values")
@router.post("/", include_in_schema=False)
def by_post(
    service: Served,
    ids: Ids,
    request: Request,
    queries: Annotated[str, Form()] = "",
    extend: Annotated[str, Form()] = "",
) -> JSONResponse:
    if not queries and not extend:
        raise HTTPException(400, "send a form with the field `queries` or `extend`")
    return _answer(service, ids, request, queries, extend)


def _answer(
    service: Service, ids: Identifiers, request: Request, queries: str, extension: str
) -> JSONResponse:
    if queries:
        return JSONResponse(reconcile(service, ids, _BATCH.validate_json(queries)))
    if extension:
        return JSONResponse(extend(service, ids, Extension.model_validate_json(extension)))
    return JSONResponse(_manifest(service, ids, str(request.base_url).rstrip("/")))


def _manifest(service: Service, ids: Identifiers, server: str) -> dict[str, Any]:
    url = server + (SHORT_PATH if ids.namespace else PATH)
    preview = f"{server}{PATH}/entity?id={ids.namespace}{{{{id}}}}"
    is_on_web = ids.namespace or service.has_web_addresses
    types = []
    if index := service.graph.whole:  # OpenRefine waits for only five seconds
        types = terms(index.classes, common_classes(index)[:_SUGGESTIONS])
    return {
        "versions": ["0.2"],
        "name": f"annotator: {service.name}",
        "serviceVersion": __version__,
        "identifierSpace": ids.namespace or "http://www.ietf.org/rfc/rfc3987",
        "schemaSpace": "http://www.w3.org/2000/01/rdf-schema#Resource",
        "defaultTypes": types,
        "batchSize": 50,
        "view": {"url": f"{ids.namespace}{{{{id}}}}" if is_on_web else preview},
        "preview": {"url": preview, "width": 420, "height": 220},
        "suggest": {
            kind: {
                "service_url": url,
                "service_path": f"/suggest/{kind}",
                "flyout_service_path": "/flyout?id=${id}",
            }
            for kind in ("entity", "type", "property")
        },
        "extend": {"propose_properties": {"service_url": url, "service_path": "/properties"}},
    }


@router.get("/suggest/{kind}", summary="Complete the name of an entity, type or property")
def suggest(
    service: Served,
    ids: Ids,
    kind: Literal["entity", "type", "property"],
    prefix: Text = "",
    cursor: Number = 0,
) -> JSONResponse:
    page = slice(cursor, cursor + _SUGGESTIONS)
    if kind == "entity":
        index, found = service.search(prefix)
        entities = [
            {**c, "id": ids.short(c["id"]), "notable": c["type"][:1]} for c in cards(index, found[page])
        ]
        return JSONResponse({"result": entities})
    classes, properties = service.schema.classes, service.schema.properties
    of, use = (classes, classes.size) if kind == "type" else (properties, properties.facts)
    shown = terms(of, search_terms(of, prefix, use.astype(np.float32))[page])
    return JSONResponse({"result": [{**term, "description": term["id"]} for term in shown]})


@router.get("/flyout", summary="A line about a suggestion")
def flyout(service: Served, ids: Ids, id: Text) -> JSONResponse:
    index, found = service.locate([ids.whole(id)])
    facts = [": ".join(fact) for own in key_facts(index, found[found >= 0], 4) for fact in own]
    return JSONResponse({"id": id, "html": f"<p>{'<br>'.join(map(escape, [*facts, id]))}</p>"})


@router.get("/properties", summary="Propose properties for data extension")
def propose(service: Served, type: Text = "", limit: Number = 30) -> JSONResponse:
    found = usual_properties(service.schema, type)[:limit]
    return JSONResponse({"type": type, "limit": limit, "properties": terms(service.schema.properties, found)})


@router.get("/entity", summary="Preview the entity `id`", response_class=HTMLResponse)
def preview(service: Served, request: Request) -> HTMLResponse:
    # OpenRefine leaves `&` and `+` in an id as they are, so all that follows `id=` is the id.
    iri = unquote(request.scope["query_string"].decode(errors="replace").partition("id=")[2])
    page, is_found = preview_page(service, iri)
    return HTMLResponse(page, 200 if is_found else 404)
