"""An OBO file as the triples that its OWL edition has."""

import re
from collections.abc import Iterator
from typing import IO

import polars as pl
from polars import col

from annotator.graph.indexing.curies import OBO, OBO_IN_OWL, expanded
from annotator.graph.triples import OWL, RDF, RDFS, triples_of

_CHUNK_BYTES = 8 << 20
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_BEFORE_COMMENT = rf'^(?:[^!"\\]|\\.|{_QUOTED}|["\\])*'
_QUALIFIERS = r"\s+\{.*=.*\}$"
_STANZAS = {
    "[Term]": OWL + "Class",
    "[Typedef]": OWL + "ObjectProperty",
    "[Instance]": OWL + "NamedIndividual",
}
_TEXTS = {
    "id": OBO_IN_OWL + "id",
    "name": RDFS + "label",
    "comment": RDFS + "comment",
    "alt_id": OBO_IN_OWL + "hasAlternativeId",
    "namespace": OBO_IN_OWL + "hasOBONamespace",
    "is_obsolete": OWL + "deprecated",
}
_LINKS = {"is_a": RDFS + "subClassOf", "replaced_by": OBO + "IAO_0100001", "instance_of": RDF + "type"}
PROVENANCE = r"^(?:dc|dce|dcterms|terms|oboInOwl):|^http://purl\.org/dc/"


def obo_triples(stream: IO[bytes]) -> Iterator[pl.DataFrame]:
    start = stream.tell()
    relations: dict[str, str] = {}
    for chunk in _whole_stanzas(stream):  # relations are declared after the terms that use them
        if (first := chunk.find("[Typedef]")) >= 0:
            relations |= _relation_ids(_clauses(chunk[first:]))
    stream.seek(start)
    chunks = _whole_stanzas(stream)
    header = next(chunks)
    spaces = dict(re.findall(r"(?m)^idspace:\s*(\S+)\s+([^\s!]+)", header))
    ontology = re.search(r"(?m)^ontology:\s*(\S+?)(?:\.obo)?\s*(?:!.*)?$", header)
    for chunk in chunks:
        yield _triples(_clauses(chunk), spaces, relations, f"{OBO}{ontology[1] if ontology else 'TEMP'}#")


def _relation_ids(clauses: pl.DataFrame) -> dict[str, str]:
    """A name such as part_of is short for its `xref`, above all for one in BFO or RO."""
    xrefs = clauses.filter(~col("id").str.contains(":"), kind="[Typedef]", tag="xref")
    ids = xrefs.select("id", xref=col("bare").str.extract(r"^(\S+:\S+)")).drop_nulls()
    ids = ids.sort(~col("xref").str.contains("^(?:BFO|RO):"), maintain_order=True)
    return dict(ids.unique("id", keep="first").iter_rows())


def _whole_stanzas(stream: IO[bytes]) -> Iterator[str]:
    """First the header."""
    rest, in_header = b"\n", True
    while block := stream.read(_CHUNK_BYTES):
        rest += block
        if (end := rest.find(b"\n[") if in_header else rest.rfind(b"\n[")) >= 0:
            yield rest[:end].decode()
            rest, in_header = rest[end:], False
    yield rest.decode()


def _clauses(chunk: str) -> pl.DataFrame:
    """A row for each line: the stanza's `kind` and `id`, the line's `tag`, and its `value`, also `bare`."""
    line = col("line")
    lines = pl.Series("line", chunk.split("\n")).to_frame()
    uncommented = pl.when(line.str.contains("!", literal=True)).then(line).str.extract(_BEFORE_COMMENT, 0)
    lines = lines.select(uncommented.fill_null(line).str.strip_chars())
    opens = line.str.starts_with("[")
    clauses = lines.select(
        line.str.splitn(":", 2).struct.rename_fields(["tag", "value"]).struct.unnest(),
        stanza=opens.cum_sum(),
        kind=pl.when(opens).then(line).forward_fill(),
    ).filter(col("value").is_not_null(), col("kind").is_in(list(_STANZAS)))
    clauses = clauses.with_columns(col("value").str.strip_chars())
    clauses = clauses.with_columns(bare=col("value").str.replace(_QUALIFIERS, ""))
    return clauses.join(clauses.filter(tag="id").select("stanza", id="bare"), on="stanza")


def _triples(
    clauses: pl.DataFrame, spaces: dict[str, str], relations: dict[str, str], home: str
) -> pl.DataFrame:
    def iri(ids: pl.Expr) -> pl.Expr:
        ids = ids.replace(relations) if relations else ids
        prefix, local = (ids.str.splitn(":", 2).struct[part] for part in range(2))
        declared = prefix.replace_strict(spaces, default=None, return_dtype=pl.String) + local
        return pl.when(local.is_null()).then(home + ids).otherwise(declared.fill_null(expanded(ids)))

    def tagged(*tags: str) -> pl.DataFrame:
        return clauses.filter(col("tag").is_in(tags))

    clauses = clauses.with_columns(subject=iri(col("id")))
    tag, value, bare = col("tag"), col("value"), col("bare")
    quoted, first, second = (
        _unescaped(value.str.extract(_QUOTED)),
        *(bare.str.extract(rf"^(?:\S+\s+){{{n}}}(\S+)") for n in (0, 1)),
    )
    scope = pl.coalesce(
        value.str.extract(_QUOTED + r"\s+(EXACT|BROAD|NARROW)\b", 2),
        tag.str.extract("^(.+)_"),
        pl.lit("related"),
    )
    synonyms = tagged("synonym", "exact_synonym", "broad_synonym", "narrow_synonym", "related_synonym")
    values = tagged("property_value").filter(~value.str.contains(PROVENANCE))
    links = tagged(*_LINKS).filter(col("kind") != "[Typedef]")
    return pl.concat(
        [
            triples_of(tagged("id"), RDF + "type", col("kind").replace(_STANZAS), None),
            triples_of(tagged(*_TEXTS), tag.replace(_TEXTS), _unescaped(bare)),
            triples_of(tagged("def"), OBO + "IAO_0000115", quoted),
            triples_of(synonyms, OBO_IN_OWL + "has" + scope.str.to_titlecase() + "Synonym", quoted),
            triples_of(tagged("xref", "xref_analog"), OBO_IN_OWL + "hasDbXref", _unescaped(first)),
            triples_of(
                values, iri(first), quoted, "#" + value.str.extract(r'" xsd:(\w+)').fill_null("string")
            ),
            triples_of(links, tag.replace(_LINKS), iri(first), None),
            triples_of(tagged("relationship"), iri(first), iri(second), None),
            triples_of(
                tagged("is_transitive").filter(bare="true"),
                RDF + "type",
                pl.lit(OWL + "TransitiveProperty"),
                None,
            ),
        ]
    )


def _unescaped(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_many(
        ["\\\\", "\\n", "\\t", "\\W", "\\"], ["\\", " ", " ", " ", ""], leftmost=True
    )
