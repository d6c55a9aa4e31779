"""N-Triples lines to triples. Polars splits the lines in the usual form; a full parser reads the rest."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import pyoxigraph

from annotator.graph.triples import SCHEMA
from annotator.graph.wikibase import Row

_IRI = r'<[^\x00-\x20<>"\\\ufffd]+>'
# Only the escapes that JSON shares, and no surrogates.
_TEXT = (
    r'"(?:[^\x00-\x1f"\\\ufffd]|\\[tbnrf"\\]|\\u(?:[0-9a-ce-fA-CE-F][[:xdigit:]]|[dD][0-7])[[:xdigit:]]{2})*"'
)
_USUAL = rf"^{_IRI} {_IRI} (?:{_IRI}|{_TEXT}(?:@[a-zA-Z]+(?:-[a-zA-Z0-9]+)*|\^\^{_IRI})?) \.\r?$"


@dataclass(frozen=True)
class Parsed:
    triples: pl.DataFrame
    lines: int
    malformed: list[int]  # lines, counted from 0


def parse_lines(chunk: bytes) -> Parsed:
    lines = pl.Series("line", [chunk.decode(errors="replace")]).str.split("\n").explode()
    usual = lines.str.contains(_USUAL)
    unusual = (~usual & (lines != "")).arg_true()
    raw = chunk.split(b"\n") if len(unusual) else []
    rows: list[Row] = []
    malformed = []
    for number in unusual:
        try:
            text = raw[number].decode().lstrip("\ufeff")  # joined files have a BOM in the middle too
            rows += [row_of(t) for t in pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)]
        except (SyntaxError, UnicodeDecodeError):
            malformed.append(number)
    triples = pl.concat([_split(lines.filter(usual)), pl.DataFrame(rows, SCHEMA, orient="row")])
    return Parsed(triples, len(lines) - 1, malformed)


def _split(lines: pl.Series) -> pl.DataFrame:
    terms = lines.str.splitn("> ", 3).struct.rename_fields(["subject", "predicate", "rest"]).struct.unnest()
    rest = terms["rest"].str.strip_chars_end("\r").str.strip_suffix(" .")
    is_literal = rest.str.starts_with('"')
    suffix = rest.set(~is_literal, None).str.split('"').list.last()
    term = rest.str.strip_suffix(suffix.fill_null(""))
    text = term.str.strip_prefix('"').str.strip_suffix('"').zip_with(is_literal, term.str.strip_chars("<>"))
    escaped = term.str.contains("\\", literal=True).arg_true()
    if len(escaped):
        text.scatter(escaped, term.gather(escaped).str.json_decode(pl.String))
    return terms.select(
        pl.col("subject", "predicate").str.strip_prefix("<"), object=text, tag=suffix.str.strip_chars("^<>")
    )


def row_of(triple: Any) -> Row:
    target = triple.object
    if not isinstance(target, pyoxigraph.Literal):
        return _node(triple.subject), triple.predicate.value, _node(target), None
    tag = f"@{target.language}" if target.language else target.datatype.value
    return _node(triple.subject), triple.predicate.value, target.value, tag


def _node(term: Any) -> str:
    """A triple that is itself a term counts as a blank node."""
    return term.value if isinstance(term, pyoxigraph.NamedNode) else "_:" + getattr(term, "value", "triple")
