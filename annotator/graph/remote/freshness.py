"""Whether stored replies still describe the graph, which is settled once as a run begins."""

import logging
import time
from contextlib import suppress
from datetime import date

from annotator.errors import ServiceError
from annotator.graph.remote.service import PartialReply, RefusedRequest, WebService
from annotator.graph.remote.sources import Backend
from annotator.graph.remote.sparql import select

MOST_HASHED = 1_000_000  # triples; a larger graph is only counted
_DAY = 86_400
_TERMS = 'IF(isBlank(?s), "", STR(?s)), " ", STR(?p), " ", IF(isBlank(?o), "", STR(?o))'
_DIGITS = f'SUBSTR(REPLACE(MD5(ENCODE_FOR_URI(CONCAT({_TERMS}))), "[a-f]", ""), 1, 8)'
_CHECKSUM = f"""SELECT (COUNT(*) AS ?n) (STR(SUM(?hash)) AS ?sum) {{
    ?s ?p ?o BIND(<http://www.w3.org/2001/XMLSchema#integer>(CONCAT("1", {_DIGITS})) AS ?hash) }}"""
_COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"

_log = logging.getLogger(__name__)


def check_freshness(backend: Backend) -> None:
    """Drop an endpoint's replies if its graph has changed. Where that cannot be known, say so."""
    if backend.vocabulary:  # the live graphs never stand still, and asking again takes hours
        oldest = min(service.answers.about["since"] for service in backend.services)
        if time.time() - oldest > _DAY:
            _warn("Later changes to the graph are not seen", oldest)
    else:
        drop_if_changed(backend.store.endpoint)


def drop_if_changed(endpoint: WebService) -> None:
    about, has_replies = endpoint.answers.about, not endpoint.answers.is_empty()
    try:
        fingerprint = _fingerprint(endpoint, patient=not has_replies)
    except ServiceError as error:
        if not has_replies:
            raise
        _warn(f"{error}. Its graph may have changed", about["since"])
        return
    if has_replies and fingerprint != about.get("fingerprint"):
        endpoint.answers.clear()
    elif has_replies and "sum" not in fingerprint:
        _warn(f"{endpoint.name}: too large or slow to check for changed values", about["since"])
    endpoint.answers.note(fingerprint=fingerprint)


def _fingerprint(endpoint: WebService, patient: bool) -> dict[str, str]:
    """The number `n` of triples and a `sum` of their hashes, or as much of that as the endpoint gives."""

    def first_row(query: str) -> dict[str, str]:
        rows = select(endpoint, query)
        return {name: value for row in rows[:1] for name, (value, _) in row.items()}

    def checksum() -> dict[str, str]:
        if first_row(f"SELECT ?s {{ ?s ?p ?o }} LIMIT 1 OFFSET {MOST_HASHED}"):
            return {}
        with suppress(RefusedRequest):
            return first_row(_CHECKSUM)
        return {}

    for ask in (checksum, lambda: first_row(_COUNT)):
        with suppress(PartialReply):
            if found := endpoint.fresh(ask, patient):
                return found
    return {}


def _warn(cause: str, since: float) -> None:
    day = date.fromtimestamp(since)
    _log.warning(f"{cause}: using replies stored since {day}. `annotator cache clear` drops them.")
