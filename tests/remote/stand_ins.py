"""Loopback stand-ins for DBpedia Lookup, the Wikidata API and a SPARQL endpoint.

They search only as the real services are documented to, and keep their limits and traps.
"""

import json
import re
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlsplit

import polars as pl
import pyoxigraph
import requests
import tantivy
from anyascii import anyascii
from tantivy import Occur, Query

from annotator.graph.local.dumps import Dump
from annotator.graph.wikibase import DIRECT, ENTITY
from annotator.text.keys import name_keys

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
ALIAS = "http://www.w3.org/2004/02/skos/core#altLabel"
DESCRIPTION = "http://schema.org/description"
REDIRECT = "http://dbpedia.org/ontology/wikiPageRedirects"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        parameters = dict(parse_qsl(form or urlsplit(self.path).query, keep_blank_values=True))
        self.server.requests.append((parameters, self.headers))
        try:
            reply = self.server.answer(parameters)
            reply = reply if isinstance(reply, tuple) else (200, {}, json.dumps(reply).encode())
        except SyntaxError as error:
            reply = 400, {}, str(error).encode()
        status, headers, body = self.server.fault(reply) or reply
        try:
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            self.close_connection |= "Content-Length" in headers  # a fault that cuts the body short
        except ConnectionError:
            pass  # the client gave up waiting

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer):
    """Yield a server with `url`, the `requests` it got, and a `fault` that may replace each reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.fault = answer, [], lambda reply: None
        server.url = f"http://127.0.0.1:{server.server_port}/service"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def sparql_endpoint(path):
    store = pyoxigraph.Store()
    store.load(path=path, format=pyoxigraph.RdfFormat.TURTLE)
    return lambda form: json.loads(
        store.query(form["query"]).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
    )


def relay(url):
    def answer(form):
        reply = requests.post(url, form, headers={"Accept": "application/sparql-results+json"}, timeout=600)
        return (
            reply.status_code,
            {k: v for k, v in reply.headers.items() if k.startswith("X-")},
            reply.content,
        )

    return answer


def triples_in(*paths):
    return pl.concat(frame for path in paths for frame in Dump(path).read((), 1, lambda _: None))


@cache
def _keys(text):
    """As `name_keys`, which is slow for a single text."""
    text = re.sub("['`]", "", anyascii(text).lower()).replace("&", " and ").replace("+", " plus ")
    return " ".join(re.findall("[a-z0-9]+", text))


class _Search:
    """Named things under a full-text index, weighted by how much links to them."""

    def __init__(self, triples, namespace, folder=None):
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("iri", stored=True, tokenizer_name="raw")
        builder.add_text_field("whole", tokenizer_name="raw")
        builder.add_text_field("names", stored=True, tokenizer_name="raw")
        for field in ("words", "description"):
            builder.add_text_field(field)
        builder.add_float_field("weight", fast=True)
        self.schema = builder.build()
        index = tantivy.Index(self.schema, path=folder and str(folder))
        if not index.searcher().num_docs:
            writer = index.writer(200_000_000 if folder else 15_000_000, 1)
            for document in self._documents(triples(), namespace).iter_rows(named=True):
                writer.add_document(tantivy.Document(**document))
            writer.commit()
            writer.wait_merging_threads()
            index.reload()
        self.searcher = index.searcher()

    @staticmethod
    def _documents(triples, namespace):
        predicate = pl.col("predicate")
        links = triples.filter(pl.col("tag").is_null()).group_by(iri="object").len()
        texts = triples.filter(
            pl.col("tag").is_in(["@en", "@mul"]), pl.col("subject").str.starts_with(namespace)
        )
        redirects = dict(triples.filter(predicate == REDIRECT).select("subject", "object").rows())
        texts = texts.filter(predicate.is_in([LABEL, ALIAS, DESCRIPTION]))
        texts = texts.with_columns(key=name_keys(texts["object"])).sort(
            predicate != LABEL, pl.col("subject").is_in(list(redirects)), "object"
        )
        is_name = predicate != DESCRIPTION
        return (
            texts.group_by(iri=pl.col("subject").replace(redirects))
            .agg(
                names=pl.col("object").filter(is_name),
                whole=pl.col("key").filter(is_name),
                description=pl.col("key").filter(~is_name),
            )
            .join(links, on="iri", how="left")
            .select(pl.exclude("len"), words="whole", weight=(pl.col("len").fill_null(0) + 1).sqrt())
            .filter(pl.col("names").list.len() > 0)
            .sort("iri")
        )

    def term(self, field, text, boost=1.0, **fuzziness):
        query = (Query.fuzzy_term_query if fuzziness else Query.term_query)(
            self.schema, field, text, **fuzziness
        )
        return Query.const_score_query(query, boost) if fuzziness else Query.boost_query(query, boost)

    def top(self, clauses, limit, occur=Occur.Should):
        query = Query.boolean_query([(occur, clause) for clause in clauses])
        hits = self.searcher.search(query, limit, count=False, weight_by_field="weight").hits
        return [(score, self.searcher.doc(address)) for score, address in hits]


class Lookup(_Search):
    """Each token matches exactly, as a prefix, or within two edits; the score is multiplied by popularity."""

    def __init__(self, triples, folder=None):
        super().__init__(triples, "http://dbpedia.org/resource/", folder)

    def __call__(self, parameters):
        if parameters.get("format") != "JSON_RAW" or re.search(r"%(?![0-9a-fA-F]{2})", parameters["query"]):
            raise SyntaxError("not JSON, or a stray % in the second decoding")
        clauses = [
            clause
            for token in _keys(unquote_plus(parameters["query"])).split()
            for clause in (
                self.term("words", token, 20.0),
                self.term("words", token, 5.0, distance=0, prefix=True),
                self.term("words", token, distance=min(2, len(token) - 1)),
            )
        ]
        return {
            "docs": [
                {"resource": found["iri"], "label": found["names"][:1], "score": [str(score)]}
                | ({"redirectlabel": found["names"][1:]} if found["names"][1:] else {})
                for score, found in self.top(clauses, min(int(parameters["maxResults"]), 100))
            ]
        }


class WikidataApi(_Search):
    """Prefix search and all-words search, neither with any tolerance for typos, and entities by id."""

    def __init__(self, triples, folder=None, namespace=ENTITY):
        self.triples, self.namespace = triples.sort("subject", maintain_order=True), namespace
        runs = self.triples["subject"].rle().struct.unnest()
        self.places = dict(
            zip(
                runs["value"], zip(runs["len"].cum_sum() - runs["len"], runs["len"], strict=True), strict=True
            )
        )
        super().__init__(lambda: triples, namespace + "Q", folder)

    def __call__(self, parameters):
        if parameters.get("meta") == "siteinfo":
            return {"query": {"general": {"wikibase-conceptbaseuri": self.namespace}}}
        return getattr(self, parameters["action"])(parameters)

    def wbsearchentities(self, parameters):
        key = _keys(parameters["search"])
        clauses = (
            [self.term("whole", key, 10.0), self.term("whole", key, distance=0, prefix=True)] if key else []
        )
        found = [document for _, document in self.top(clauses, min(int(parameters.get("limit", 7)), 50))]
        hits = []
        for item in found:
            named = [(_keys(name), name) for name in item["names"]]
            _, text = min((other != key, name) for other, name in named if other.startswith(key))
            match = {"type": "label" if text == item["names"][0] else "alias", "language": "en", "text": text}
            hits.append({"id": item["iri"][0].removeprefix(self.namespace), "match": match})
        return {"search": hits, "success": 1}

    def query(self, parameters):
        if re.search(r'["*~:?!\\]|(^| )-|\b(AND|OR|NOT)\b', parameters["srsearch"]):
            raise SyntaxError("the text was read as an operator")
        clauses = [
            Query.disjunction_max_query([self.term("words", token, 3.0), self.term("description", token)])
            for token in _keys(parameters["srsearch"]).split()
        ]
        found = self.top(clauses, min(int(parameters["srlimit"]), 50), Occur.Must)
        return {
            "query": {"search": [{"title": item["iri"][0].removeprefix(self.namespace)} for _, item in found]}
        }

    def wbgetentities(self, parameters):
        items = parameters["ids"].split("|")
        if len(items) > 50 or not all(re.fullmatch(r"[PQ][1-9]\d*", item) for item in items):
            return {"error": {"code": "no-such-entity", "info": "Too many ids, or a malformed one"}}
        wanted = ["id", "missing", "redirects", *parameters["props"].split("|")]
        entities = {item: self._entity(item, parameters.get("languages", "en").split("|")) for item in items}
        return {
            "entities": {
                item: {k: v for k, v in entity.items() if k in wanted} for item, entity in entities.items()
            }
        }

    def _entity(self, item, languages):
        start, length = self.places.get(ENTITY + item, (0, 0))
        entity = {"id": item, "labels": {}, "descriptions": {}, "aliases": {}, "claims": {}, "sitelinks": {}}
        for _, predicate, value, tag in self.triples.slice(start, length).rows():
            term = {"language": (tag or "")[1:], "value": value}
            if predicate == SAME_AS:
                target = value.removeprefix(ENTITY)
                return self._entity(target, languages) | {"redirects": {"from": item, "to": target}}
            if predicate.startswith(DIRECT):
                claim = {
                    "rank": "normal",
                    "mainsnak": {"snaktype": "value", "datavalue": _datavalue(value, tag)},
                }
                entity["claims"].setdefault(predicate.removeprefix(DIRECT), []).append(claim)
            elif predicate == ALIAS and term["language"] in languages:
                entity["aliases"].setdefault(term["language"], []).append(term)
            elif term["language"] in languages:
                entity["labels" if predicate == LABEL else "descriptions"][term["language"]] = term
        if "en" in entity["labels"]:  # truthy triples have no sitelinks, so the label stands in for the title
            entity["sitelinks"]["enwiki"] = {"site": "enwiki", "title": entity["labels"]["en"]["value"]}
        return entity if length else {"id": item, "missing": ""}


def _datavalue(value, tag):
    if tag is None and value.startswith(ENTITY):
        return {"type": "wikibase-entityid", "value": {"id": value.removeprefix(ENTITY)}}
    if tag and tag.startswith("@"):
        return {"type": "monolingualtext", "value": {"text": value, "language": tag[1:]}}
    if tag and tag.endswith("#dateTime"):
        return {"type": "time", "value": {"time": value if value[0] == "-" else "+" + value, "precision": 11}}
    if tag and tag.endswith(("#decimal", "#double", "#integer")):
        return {"type": "quantity", "value": {"amount": value, "unit": "1"}}
    if tag and tag.endswith("#wktLiteral"):
        east, north = map(float, re.findall(r"[-\d.Ee]+", value.rpartition("(")[2]))
        return {"type": "globecoordinate", "value": {"latitude": north, "longitude": east}}
    return {"type": "string", "value": value}
