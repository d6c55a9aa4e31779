"""Triples sorted into spill files by what their predicates mean, with IRIs replaced by hashes."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import chain
from typing import Any

import polars as pl
from polars import col

from annotator.graph.indexing.curies import with_curies
from annotator.graph.indexing.spill_files import SpillFile
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.triples import SCHEMA, with_values
from annotator.graph.vocabulary import Vocabulary

LONGEST_VALUE = 500
WEAK_LABEL = 1 << 30  # ranks from here on are names, such as foaf:name, that serve only for want of a label

_LONGEST_DESCRIPTION = 300
_STANDARD_LABEL = 1 << 29  # ranks below this are of the predicates that the user has named


class Role(IntEnum):
    """What a triple says of its subject. Most are named after a field of `Vocabulary`."""

    IRI = 0
    LABEL = auto()
    ALIAS = auto()
    RELATED = auto()
    DEPRECATED = auto()
    DESCRIPTION = auto()
    REPLACED_BY = auto()
    REDIRECT = auto()
    DISAMBIGUATES = auto()
    REDIRECT_WITHIN_NAMESPACE = auto()
    TYPE = auto()
    SUBCLASS = auto()
    SUBPROPERTY = auto()
    EQUIVALENT_PROPERTY = auto()
    EQUIVALENT_CLASS = auto()
    DOMAIN_INCLUDES = auto()
    RANGE_INCLUDES = auto()
    DOMAIN = auto()
    RANGE = auto()
    LABEL_NODE = auto()
    ALIAS_NODE = auto()
    LITERAL_FORM = auto()
    IGNORED = auto()
    FACT = auto()


class Presence(IntEnum):
    """The rank of a node's IRI: how much the graph says of it."""

    DESCRIBED = 0
    NAMED = 1
    MENTIONED = 2


@dataclass
class Routed:
    chosen_labels: set[str]  # the predicates that answer to those that the user has named
    predicates: dict[str, int]  # of the facts; the numbers are provisional
    texts: SpillFile  # hash, role, rank, text: a node's IRI and names, and IRIs it redirects to or lists
    label_nodes: SpillFile  # hash, owner, role, rank, text: who has each label node, and its text
    links: SpillFile  # subject, predicate, object
    literals: SpillFile  # subject, predicate, text, kind, value, language_rank
    types: SpillFile  # subject, object
    subclasses: SpillFile  # subject, object
    axioms: SpillFile  # role, subject, object: of properties and classes, as IRIs


def hashed(iris: pl.Series) -> pl.Series:
    """Stand-ins during one build. Among 100 million IRIs, two share one in about one graph of 3,700."""
    return iris.hash()


def starts_with_any(texts: pl.Expr, prefixes: Iterable[str]) -> pl.Expr:
    return texts.str.contains(prefix_pattern(prefixes))


def prefix_pattern(prefixes: Iterable[str]) -> str:
    return f"^(?:{'|'.join(map(re.escape, prefixes)) or '[a&&b]'})"  # no prefixes, no match


def route(
    triples: Iterable[pl.DataFrame],
    words: Vocabulary,
    languages: Sequence[str],
    labels: Sequence[str],
    space: Workspace,
) -> Routed:
    """`labels` are predicates, whole or by their last part, that the user prefers for labels."""
    sieve = _Sieve(words, languages, labels)
    spill_files = [
        space.sorted_spill_file(),
        space.sorted_spill_file(),
        *(space.spill_file() for _ in range(5)),
    ]
    frames = iter(triples)
    for parts in space.map(sieve.divide, chain([next(frames, SCHEMA.to_frame())], frames)):
        for spill_file, part in zip(spill_files, parts, strict=True):
            spill_file.add(part)
    return Routed(sieve.chosen_labels, sieve.predicates, *spill_files)


class _Sieve:
    def __init__(self, words: Vocabulary, languages: Sequence[str], labels: Sequence[str]) -> None:
        self.predicates: dict[str, int] = {}
        self.chosen_labels: set[str] = set()
        self._lock = threading.Lock()
        self._words = words
        self._labels = [label.strip("<>") if "://" in label else _last_part(label) for label in labels]
        self._variants = [_normal(code) for code in languages]
        self._languages = list(dict.fromkeys(map(_primary, languages)))
        self._preferred = list(dict.fromkeys([*(self._languages or ["en"]), "mul", ""]))
        self._unwanted = ("_:", *words.ignored_namespaces)
        self._roles = {
            predicate: (role, place)
            for role in reversed(Role)
            for place, predicate in enumerate(getattr(words, role.name.lower(), ()))
        }

    def divide(self, triples: pl.DataFrame) -> list[pl.DataFrame]:
        """One frame for each spill file of `Routed`."""
        rows = self._classified(with_curies(triples, self._words))
        of_label_node = rows["role"].is_between(Role.LABEL_NODE, Role.LITERAL_FORM)
        label_nodes, rows = rows.filter(of_label_node), rows.filter(~of_label_node)
        own_text = col("role") == Role.LITERAL_FORM
        role, is_node = rows["role"], rows["tag"].is_null()
        facts = rows.filter(rows["is_fact"] & (is_node | (rows["object"].str.len_bytes() <= LONGEST_VALUE)))
        facts = facts.with_columns(predicate=self._numbered(facts["predicate"]))
        is_link = facts["tag"].is_null()
        pairs = rows.select(subject="from", object="to")
        axioms = rows.filter(role.is_between(Role.SUBPROPERTY, Role.RANGE))
        return [
            pl.concat([_texts(rows), _owners(label_nodes.filter(~own_text))]),
            label_nodes.select(
                hash=pl.when(own_text).then("from").otherwise("to"),
                owner="from",
                role="role",
                rank="rank",
                text=pl.when(own_text).then("object"),
            ),
            facts.filter(is_link).select(subject="from", predicate="predicate", object="to"),
            with_values(facts.filter(~is_link)).select(
                subject="from",
                predicate="predicate",
                text="object",
                kind="kind",
                value="value",
                language_rank="language_rank",
            ),
            pairs.filter(role == Role.TYPE),
            pairs.filter(role == Role.SUBCLASS),
            axioms.select("role", "subject", "object"),
        ]

    def _classified(self, triples: pl.DataFrame) -> pl.DataFrame:
        """The triples that matter, with their role, their rank among rivals, and the hashes of their ends."""
        meanings = _look_up(triples["predicate"], self._meaning, _MEANING)
        languages = _look_up(triples["tag"].fill_null(""), self._language, _LANGUAGE)
        is_node, role = col("tag").is_null(), col("role")
        wants_text = (role <= Role.DESCRIPTION) | (role == Role.LITERAL_FORM)
        namespaces = [col(end).str.replace(r"[^/]*$", "") for end in ("subject", "object")]
        rows = triples.hstack([*meanings, *languages]).with_columns(
            tag=pl.when((is_node & col("is_address")) | col("is_code")).then(pl.lit("")).otherwise("tag"),
            role=pl.when(is_node != wants_text).then(role).otherwise(int(Role.FACT)),
            rank=col("rank") + col("language_rank"),
        )
        rows = rows.filter(
            col("wanted"),
            col("is_fact") | (role < Role.IGNORED),
            ~starts_with_any(col("subject"), self._unwanted) | (role == Role.LITERAL_FORM),
            ~(is_node & starts_with_any(col("object"), self._unwanted))
            | role.is_between(int(Role.LABEL_NODE), int(Role.ALIAS_NODE)),
        )
        if (unsure := rows["role"] == Role.REDIRECT_WITHIN_NAMESPACE).any():
            merges = rows.filter(unsure).filter(
                namespaces[0] == namespaces[1], col("subject").str.contains(r"/Q\d+$")
            )
            rows = pl.concat([rows.filter(~unsure), merges.with_columns(role=_role(Role.REDIRECT))])
        return rows.hstack([hashed(rows["subject"]).alias("from"), hashed(rows["object"]).alias("to")])

    def _meaning(self, predicate: str) -> tuple[int, int, bool, bool, bool]:
        role, place = self._roles.get(predicate, (Role.FACT, 0))
        if predicate.startswith(self._unwanted):
            role = Role.IGNORED
        also_fact = predicate in self._words.also_facts
        rank = place + _STANDARD_LABEL + WEAK_LABEL * also_fact
        for place, label in enumerate(self._labels):
            if label in (predicate, _last_part(predicate)):
                role, rank = Role.LABEL, place
                self.chosen_labels.add(predicate)
        is_fact = role == Role.FACT or also_fact
        return (
            int(role),
            rank,
            is_fact,
            predicate in self._words.addresses,
            predicate in self._words.identifiers,
        )

    def _language(self, tag: str) -> tuple[bool, int]:
        code = _primary(tag[1:]) if tag.startswith("@") else ""
        place = self._preferred.index(code) if code in self._preferred else len(self._preferred)
        variant = 0 if _normal(tag[1:]) in self._variants else 2 if code and "-" in tag else 1
        return not self._languages or code in self._preferred, (3 * place + variant) << 12

    def _numbered(self, predicates: pl.Series) -> pl.Series:
        def number(predicate: str) -> tuple[int]:
            with self._lock:
                return (self.predicates.setdefault(predicate, len(self.predicates)),)

        return _look_up(predicates, number, {"predicate": pl.Int32}).to_series()


_MEANING = {
    "role": pl.UInt8,
    "rank": pl.UInt32,
    "is_fact": pl.Boolean,
    "is_address": pl.Boolean,
    "is_code": pl.Boolean,
}
_LANGUAGE = {"wanted": pl.Boolean, "language_rank": pl.UInt32}


def _look_up(keys: pl.Series, describe: Callable[[str], tuple[Any, ...]], schema: Any) -> pl.DataFrame:
    """A row for each key, of which there are few distinct ones."""
    distinct = keys.unique()
    table = pl.DataFrame([describe(key) for key in distinct], schema, orient="row")
    return table[keys.cast(pl.Enum(distinct)).to_physical()]


def _normal(language: str) -> str:
    return language.lower().replace("_", "-")


def _primary(language: str) -> str:
    return _normal(language).partition("-")[0]


def _last_part(iri: str) -> str:
    return re.split("[/#:]", iri)[-1]


def _role(role: Role) -> pl.Expr:
    return pl.lit(int(role), pl.UInt8)


def _owners(labelled: pl.DataFrame) -> pl.DataFrame:
    return labelled.select(
        hash="from", role=_role(Role.IRI), rank=pl.lit(int(Presence.NAMED), pl.UInt32), text="subject"
    )


def _texts(rows: pl.DataFrame) -> pl.DataFrame:
    role = col("role")
    presence = (
        pl.when(col("is_fact") | (role == Role.TYPE))
        .then(int(Presence.DESCRIBED))
        .when(role <= Role.RELATED)
        .then(int(Presence.NAMED))
        .otherwise(int(Presence.MENTIONED))
    )
    is_pointer = col("tag").is_null() & ~role.is_between(int(Role.SUBPROPERTY), int(Role.RANGE))
    subjects = rows.select(hash="from", role=_role(Role.IRI), rank=presence.cast(pl.UInt32), text="subject")
    objects = rows.filter(is_pointer).select(
        hash="to", role=_role(Role.IRI), rank=pl.lit(int(Presence.MENTIONED), pl.UInt32), text="object"
    )
    iris = pl.concat([subjects, objects])
    loop = role.is_between(int(Role.REPLACED_BY), int(Role.REDIRECT)) & (col("from") == col("to"))
    said = rows.filter(role <= Role.DISAMBIGUATES, ~loop).select(
        hash="from",
        role="role",
        rank="rank",
        text=pl.when(role == Role.DESCRIPTION)
        .then(col("object").str.head(_LONGEST_DESCRIPTION))
        .otherwise("object"),
    )
    return pl.concat([iris.filter((iris["hash"] + iris["rank"]).is_first_distinct()), said])
