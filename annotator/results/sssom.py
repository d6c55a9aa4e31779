"""Literal mappings in SSSOM/TSV (https://w3id.org/sssom/): a crosswalk out, and rules for texts in."""

import hashlib
import io
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from annotator.errors import AnnotatorError
from annotator.results.crosswalk import BROADER
from annotator.results.literals import PLAIN_IDS
from annotator.review import Decisions
from annotator.review.content import column_names, tidy
from annotator.review.kinds import Layout, Portrait, TextRule
from annotator.text.formulas import quote_frame, unquoted

_LITERAL, _NO_MATCH = "rdfs literal", "sssom:NoTermFound"
_ENCODED = "percent_encoded=true"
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
    "oboInOwl:hasExactSynonym",
]
_BY_PEOPLE = r"^$|(?:ManualMappingCuration|MappingReview|UnspecifiedMatching)$"  # justifications
_NO_REFERENCE = re.compile(r""".*(?:[^!-~]|["<>\[\\\]^`{|}]|%(?![0-9A-Fa-f]{2}))""")
_IRI = re.compile(r"(\w+://.*[/#]|urn:.*:)([A-Za-z]+_(?=\d+$))?(.+)")  # OBO's namespaces end as in HP_


def is_sssom(name: str) -> bool:
    return name.lower().endswith(".tsv")


def to_sssom(pairs: pl.DataFrame) -> bytes:
    """The links of a crosswalk. That a text has no match is stated only if the user decided so."""
    import yaml

    pairs = pairs.filter(pl.col("entity").is_not_null() | pl.col("decided"))
    curies, prefixes, encoded = _compressed(pairs["entity"].drop_nulls().unique().sort().to_list())
    manual, automatic = pl.lit("semapv:ManualMappingCuration"), pl.lit("semapv:CompositeMatching")
    broad, exact = pl.lit("skos:broadMatch"), pl.lit("skos:exactMatch")
    columns = {
        title: f"column={title.replace('|', '%7C')}"
        for title in pairs["column"].unique()
        if column_names([title])
    }
    mappings = pairs.select(
        subject_label="text",
        predicate_id=pl.when(pl.col("relation") == BROADER).then(broad).otherwise(exact),
        object_id=pl.col("entity").replace(curies).fill_null(_NO_MATCH),
        object_label=tidy(pairs["label"]).replace("", None),
        mapping_justification=pl.when("decided").then(manual).otherwise(automatic),
        subject_type=pl.repeat(_LITERAL, pl.len()),
        confidence="confidence",
        other=pl.concat_str(
            tidy(pairs["column"].replace_strict(columns, default=None, return_dtype=pl.String)),
            pl.when(pl.col("entity").is_in(encoded)).then(pl.lit(_ENCODED)),
            separator="|",
            ignore_nulls=True,
        ).replace("", None),
        **({"comment": "comment"} if "comment" in pairs else {}),
    )
    table = quote_frame(mappings).write_csv(separator="\t")
    metadata = {
        "curie_map": dict(sorted({**_BUILT_IN, **prefixes}.items())),
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{hashlib.sha256(table.encode()).hexdigest()[:32]}",
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "annotator",
    }
    lines = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True).splitlines(keepends=True)
    return ("".join(f"#{line}" for line in lines) + table).encode()


def _compressed(ids: list[str]) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The CURIE of each id, the namespace of each prefix, and the IRIs that had to be percent-encoded."""
    curies: dict[str, str] = {}
    prefixes = {namespace: prefix for prefix, namespace in _BUILT_IN.items()}
    taken, encoded = set(_BUILT_IN), []
    for id in sorted(ids, key=lambda id: bool(_NO_REFERENCE.match(id))):
        parts = _IRI.fullmatch(id)
        home, local = (parts[1] + (parts[2] or ""), parts[3]) if parts else (PLAIN_IDS, quote(id, safe=""))
        # A reference is plain ASCII, and percent-encoding makes another IRI, so the prefix takes the rest.
        cut = foreign.end() if (foreign := _NO_REFERENCE.match(local)) else 0
        if cut == len(local):  # but it may not be empty
            local, cut = quote(local, safe=""), 0
            encoded.append(id)
        namespace, local = home + local[:cut], local[cut:]
        if namespace not in prefixes:
            word = ["ns", *re.findall("[A-Za-z][A-Za-z0-9]*", home)][-1]
            prefixes[namespace] = f"{word}{len(prefixes)}" if word in taken else word
            taken.add(prefixes[namespace])
        curies[id] = f"{prefixes[namespace]}:{local}"
    return curies, {prefix: namespace for namespace, prefix in prefixes.items()}, encoded


def read_sssom(content: bytes, location: PurePath) -> Decisions:
    """A rule for each mapping which says that a text means an entity, or none."""
    import yaml

    try:
        lines = content.decode("utf-8-sig").splitlines(keepends=True)
        header = list(takewhile(lambda line: line.startswith("#"), lines))
        embedded = "".join(line[1:].rstrip() + "\n" for line in header)
        metadata = yaml.load(embedded or _external_metadata(Path(location)), yaml.BaseLoader)
        metadata = metadata if isinstance(metadata, dict) else {}
        body = io.StringIO("".join(lines[len(header) :]))
        mappings = _with_literal_subjects(pl.read_csv(body, separator="\t", infer_schema=False), metadata)
        rules, guesses = _rules(mappings, metadata, location.name)
    except (ValueError, TypeError, RecursionError, yaml.YAMLError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"{location}: not an SSSOM mapping set ({cause})") from None
    if mappings.height and not rules and not guesses:
        raise AnnotatorError(
            f"{location}: has no exact match whose subject_type or object_type is {_LITERAL!r}"
        )
    note = f"{location.name}: mappings that a program made and nobody reviewed are not applied: {guesses:,}"
    return Decisions(tuple(dict.fromkeys(rules)), notes=((location.name, note),) * bool(guesses))


def _external_metadata(table: Path) -> str:
    files = filter(Path.is_file, map(table.with_suffix, (".yml", ".yaml")))
    return next((file.read_text("utf-8-sig") for file in files), "")


def _with_literal_subjects(mappings: pl.DataFrame, metadata: Mapping[str, Any]) -> pl.DataFrame:
    """Those whose object is the text are turned round."""
    slots = [f"{end}_{slot}" for slot in ("id", "label", "type") for end in ("subject", "object")]
    if not {"subject_id", "object_label"} <= set(mappings.columns):
        return mappings
    shared = {slot: pl.lit(metadata.get(slot), pl.String) for slot in slots}
    values = [pl.col(slot).fill_null(shared[slot]) if slot in mappings else shared[slot] for slot in slots]
    is_turned = (values[5] == _LITERAL).fill_null(values[1].is_null())
    return mappings.with_columns(
        pl.when(is_turned).then(values[at ^ 1]).otherwise(values[at]).alias(slot)
        for at, slot in enumerate(slots)
    )


def _rules(mappings: pl.DataFrame, metadata: Mapping[str, Any], name: str) -> tuple[list[TextRule], int]:
    """With the number of guesses that are left out."""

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
    exact = wanted.with_columns(
        unquoted(pl.col("subject_label")),
        encoded=slot("other").str.contains(_ENCODED, literal=True),
        # Our own labels are the list's names, and so show whether an id still means the same.
        name=pl.when(slot("mapping_tool") == "annotator").then(unquoted(slot("object_label"))),
        reviewed=slot("mapping_justification").str.contains(_BY_PEOPLE)
        | (slot("reviewer_id") + slot("reviewer_label") != ""),
    )
    # A guess beside a reviewed mapping stays, since it shows that the text has several meanings.
    wanted = exact.filter(pl.col("reviewed").any().over("subject_label", "column"))
    layouts = {title: Layout(name, (title,) if title else ()) for title in wanted["column"].unique()}
    rules = []
    for text, curie, title, is_encoded, label in zip(
        tidy(wanted["subject_label"]), *wanted["object_id", "column", "encoded", "name"], strict=True
    ):
        prefix, _, local = curie.partition(":")
        entity = prefixes[prefix] + (unquote(local) if is_encoded else local) if prefix in prefixes else curie
        if entity.startswith(PLAIN_IDS):
            entity, curie = unquote(local), ""
        answer, curie = (None, "") if curie == _NO_MATCH else (entity, curie)
        portrait = Portrait(label) if label and answer and not curie else None
        rules.append(TextRule(layouts[title], 0 if title else None, text, answer, curie, portrait))
    return rules, len(exact) - len(wanted)
