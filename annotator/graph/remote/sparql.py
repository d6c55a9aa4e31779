"""SELECT queries whose results are known to be complete."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias
from urllib.error import HTTPError
from urllib.parse import parse_qsl, unquote, urlsplit

from requests.utils import requote_uri
from SPARQLWrapper import JSON, POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from annotator.graph.remote import service
from annotator.graph.remote.service import (
    FailedRequest,
    PartialReply,
    RefusedRequest,
    WebService,
    failure_of,
    parsed,
)

Term: TypeAlias = tuple[str, str | None]  # a value and its tag, as in `triples.SCHEMA`
Row: TypeAlias = dict[str, Term]
Select: TypeAlias = Callable[[WebService, Sequence[str], str, str], list[Row]]

_IRI = re.compile(r'[A-Za-z][\w+.-]*:[^\x00-\x20<>"{}|^`\\]*')
HASHES = 1 << 12
_OUT_OF_TIME = re.compile(r"TimeoutException|timed out|S1T00|estimated execution time")


class Capped(PartialReply):
    """The answer has more rows than the endpoint gives."""

    def __init__(self, rows: int) -> None:
        super().__init__("cuts its answers short")
        self.rows = rows


def is_iri(text: str) -> bool:
    """Whether this can stand between angle brackets. SPARQL has no way to escape the rest."""
    return _IRI.fullmatch(text) is not None


def nodes(iris: Iterable[str], separator: str = " ") -> str:
    return separator.join(f"<{iri}>" for iri in iris if is_iri(iri))


def string(text: str) -> str:
    # Some parsers undo \u escapes before reading strings, so a backslash must never stand before a "u".
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return (
        '"' + re.sub(r'[\\"\n\r]', lambda found: escapes[found[0]], re.sub(r"\\+(?=[uU])", " ", text)) + '"'
    )


def commonest(pattern: str, limit: int) -> str:
    """A query for the commonest values of `?x`."""
    return f"SELECT ?x (COUNT(*) AS ?n) {{ {pattern} }} GROUP BY ?x ORDER BY DESC(?n) ?x LIMIT {limit}"


def select_all(endpoint: WebService, variables: Sequence[str], pattern: str, extra: str = "") -> list[Row]:
    """Every solution. Past the endpoint's row limit, they are fetched by ranges of their hash."""

    def between(low: int, high: int) -> list[Row]:
        try:
            return select_at_once(
                endpoint, variables, f"{pattern} {hashed_within(variables, low, high)}", extra
            )
        except Capped:
            if high - low == 1:
                raise
            middle = (low + high) // 2
            return between(low, middle) + between(middle, high)

    return between(0, HASHES)


def hashed_within(variables: Sequence[str], low: int, high: int) -> str:
    """A filter for the solutions in this part of the range of `HASHES`."""
    digest = f"SUBSTR(MD5(CONCAT({', '.join(f'ENCODE_FOR_URI(STR({name}))' for name in variables)})), 1, 3)"
    return f'FILTER({digest} >= "{low:03x}" && {digest} <= "{high - 1:03x}")' * (high - low < HASHES)


def select_at_once(
    endpoint: WebService, variables: Sequence[str], pattern: str, extra: str = ""
) -> list[Row]:
    """Every solution, or `Capped`. Some endpoints cut an answer silently, so a last row marks its end."""
    marked = f"{{ {pattern} }} UNION {{ BIND(1 AS ?end) }}"
    rows = select(
        endpoint, f"SELECT DISTINCT {' '.join(variables)} {extra} ?end {{ {marked} }} ORDER BY ?end"
    )
    solutions = [row for row in rows if "end" not in row]
    if len(solutions) == len(rows):
        raise Capped(len(rows))
    return solutions


def select(endpoint: WebService, query: str) -> list[Row]:
    body, headers = endpoint.send(lambda: _post(endpoint, query))
    if headers.get("X-SQL-State"):  # Virtuoso returns what it has found so far, under status 200
        raise PartialReply("ran out of time and gave part of an answer")
    rows = parsed(body, lambda reply: [_row(solution) for solution in reply["results"]["bindings"]])
    if headers.get("X-SPARQL-MaxRows"):
        raise Capped(len(rows))
    return rows


def _post(endpoint: WebService, query: str) -> tuple[bytes, Any]:
    address = urlsplit(endpoint.url)
    client = SPARQLWrapper(requote_uri(endpoint.name), returnFormat=JSON, agent=endpoint.agent)
    client.setMethod(POST)
    client.setOnlyConneg(True)
    client.setTimeout(service.TIMEOUT)
    client.setQuery(query)
    for name, value in parse_qsl(address.query):
        client.addParameter(name, value)
    if address.username:
        client.setCredentials(unquote(address.username), unquote(address.password or ""))
    try:
        with client.query().response as reply:
            if reply.url != client.endpoint:  # a redirected POST arrives without its query
                raise RefusedRequest(f"has moved to {reply.url}; use that address")
            return reply.read(), reply.headers
    except (HTTPError, SPARQLWrapperException) as error:
        raise _fault(error) from error


def _fault(error: Exception) -> FailedRequest:
    refused: Any = error if isinstance(error, HTTPError) else error.__context__
    failure = failure_of(refused.code, refused.headers.get("Retry-After"))
    said = str(error.read() if isinstance(error, HTTPError) else error)
    # Blazegraph and Virtuoso give up under 500, QLever under 429, and a gateway before them under 504.
    if refused.code == 504 or (refused.code in (429, 500) and _OUT_OF_TIME.search(said)):
        return PartialReply("ran out of time", failure.wait)
    if "SR353" in said:
        return RefusedRequest("refuses to sort so many rows")
    return failure


def _row(solution: dict[str, Any]) -> Row:
    return {name: _term(term) for name, term in solution.items()}


def _term(term: dict[str, str]) -> Term:
    if term["type"] in ("uri", "bnode"):
        return ("_:" if term["type"] == "bnode" else "") + term["value"], None
    return term["value"], f"@{term['xml:lang']}" if term.get("xml:lang") else term.get("datatype", "")
