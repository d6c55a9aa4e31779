"""Literal mappings in SSSOM/TSV (https://w3id.org/sssom/): a crosswalk out, and rules for texts in."""

import hashlib
import io
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import PurePath
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from annotator.errors import AnnotatorError
from annotator.results.crosswalk import BROADER
from annotator.results.literals import PLAIN_IDS
from annotator.review import Decisions
from annotator.review.content import column_names, tidy
from annotator.review.kinds import Layout, TextRule

_LITERAL, _NO_MATCH = "rdfs literal", "sssom:NoTermFound"
_BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
_SAME = [
    "skos:exactMatch",
    "owl:sameAs",
    "owl:equivalentClass",
    "rdfs:label",
    "skos:prefLabel",
    "skos:altLabel",
]
_IRI = re.compile(r"(\w+://.*[/#]|urn:.*:)([A-Za-z]+_(?=\d+$))?(.+)")  # OBO's namespaces end as in HP_


def is_sssom(name: str) -> bool:
    return name.lower().endswith(".tsv")


def to_sssom(pairs: pl.DataFrame) -> bytes:
    """The links of a crosswalk. That a text has no match is stated only if the user decided so."""
    import yaml

    pairs = pairs.filter(pl.col("entity").is_not_null() | pl.col("decided"))
    curies, prefixes = _compressed(pairs["entity"].drop_nulls().unique().sort().to_list())
    manual, automatic = pl.lit("semapv:ManualMappingCuration"), pl.lit("semapv:CompositeMatching")
    broad, exact = pl.lit("skos:broadMatch"), pl.lit("skos:exactMatch")
    columns = {
        title: f"column={title.replace('|', '%7C')}"
        for title in pairs["column"].unique()
        if column_names([title])
    }
    table = pairs.select(
        subject_label="text",
        predicate_id=pl.when(pl.col("relation") == BROADER).then(broad).otherwise(exact),
        object_id=pl.col("entity").replace(curies).fill_null(_NO_MATCH),
        object_label=tidy(pairs["label"]).replace("", None),
        mapping_justification=pl.when("decided").then(manual).otherwise(automatic),
        subject_type=pl.repeat(_LITERAL, pl.len()),
        confidence="confidence",
        other=tidy(pairs["column"].replace_strict(columns, default=None, return_dtype=pl.String)),
    ).write_csv(separator="\t")
    metadata = {
        "curie_map": dict(sorted({**_BUILT_IN, **prefixes}.items())),
        "mapping_set_id": f"urn:annotator:mappings:{hashlib.sha256(table.encode()).hexdigest()[:32]}",
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "annotator",
    }
    lines = yaml.safe_dump(metadata, sort_keys=False).splitlines(keepends=True)
    return ("".join(f"#{line}" for line in lines) + table).encode()


def _compressed(ids: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The CURIE of each id, and the namespace of each prefix."""
    curies: dict[str, str] = {}
    prefixes = {namespace: prefix for prefix, namespace in _BUILT_IN.items()}
    for id in ids:
        parts = _IRI.fullmatch(id)
        namespace, local = (
            (parts[1] + (parts[2] or ""), parts[3]) if parts else (PLAIN_IDS, quote(id, safe=""))
        )
        if namespace not in prefixes:
            word = ["ns", *re.findall("[A-Za-z][A-Za-z0-9]*", namespace)][-1]
            prefixes[namespace] = f"{word}{len(prefixes)}" if word in prefixes.values() else word
        curies[id] = f"{prefixes[namespace]}:{local}"
    return curies, {prefix: namespace for namespace, prefix in prefixes.items()}


def read_sssom(content: bytes, location: PurePath) -> Decisions:
    """A rule for each mapping which says that a text means an entity, or none."""
    import yaml

    try:
        lines = content.decode("utf-8-sig").splitlines(keepends=True)
        header = list(takewhile(lambda line: line.startswith("#"), lines))
        metadata = yaml.load("".join(line[1:].rstrip() + "\n" for line in header), yaml.BaseLoader)
        metadata = metadata if isinstance(metadata, dict) else {}
        body = io.StringIO("".join(lines[len(header) :]))
        mappings = pl.read_csv(body, separator="\t", infer_schema=False)
        rules = _rules(mappings, metadata, location.name)
    except (ValueError, TypeError, RecursionError, yaml.YAMLError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"{location}: not an SSSOM mapping set ({cause})") from None
    if mappings.height and not rules:
        raise AnnotatorError(f"{location}: has no exact match whose subject_type is {_LITERAL!r}")
    return Decisions(tuple(dict.fromkeys(rules)))


def _rules(mappings: pl.DataFrame, metadata: Mapping[str, Any], name: str) -> list[TextRule]:
    def slot(key: str) -> pl.Expr:
        """The header may state what all mappings share."""
        shared = pl.lit(str(metadata.get(key, "")))
        return pl.col(key).fill_null(shared) if key in mappings.columns else shared

    if missing := {"subject_label", "predicate_id", "object_id"} - set(mappings.columns):
        raise ValueError(f"it has no column {min(missing)}")
    prefixes = {**_BUILT_IN, **dict(metadata.get("curie_map") or {})}
    wanted = mappings.filter(
        (slot("subject_type") == _LITERAL) | (slot("subject_id") == ""),
        slot("predicate_id").is_in(_SAME),
        slot("predicate_modifier") != "Not",
        slot("subject_label") != "",
        slot("object_id") != "",
    ).with_columns(column=slot("other").str.extract(r"(?:^|\|)column=([^|]+)").str.replace_all("%7C", "|"))
    layouts = {title: Layout(name, (title,) if title else ()) for title in wanted["column"].unique()}
    rules = []
    for text, curie, title in zip(
        tidy(wanted["subject_label"]), wanted["object_id"], wanted["column"], strict=True
    ):
        prefix, _, local = curie.partition(":")
        entity = prefixes[prefix] + local if prefix in prefixes else curie
        if entity.startswith(PLAIN_IDS):
            entity, curie = unquote(local), ""
        answer = (None, "") if curie == _NO_MATCH else (entity, curie)
        rules.append(TextRule(layouts[title], 0 if title else None, text, *answer))
    return rules
