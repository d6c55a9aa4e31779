"""Names that only show once all triples are in: SKOS-XL's, and those under a subproperty of a label."""

from collections.abc import Iterator

import polars as pl
from polars import col

from annotator.graph.indexing.routing import WEAK_LABEL, Role, Routed
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.vocabulary import PLAIN, Vocabulary, profiles

_NAME_ROLES = {Role.RELATED: "related", Role.ALIAS: "alias", Role.LABEL: "label"}


def add_indirect_names(routed: Routed, axioms: pl.DataFrame, space: Workspace) -> None:
    for piece in routed.label_nodes.drain():
        texts = piece.filter(role=Role.LITERAL_FORM).select("hash", "rank", "text")
        named = (
            piece.filter(col("role") != Role.LITERAL_FORM)
            .select("hash", "owner", "role")
            .join(texts, on="hash")
        )
        role = pl.when(col("role") == Role.LABEL_NODE).then(int(Role.LABEL)).otherwise(int(Role.ALIAS))
        routed.texts.add(named.select(hash="owner", role=role.cast(pl.UInt8), rank="rank", text="text"))
    inherited = _name_roles(axioms.filter(role=Role.SUBPROPERTY), profiles()[PLAIN])
    roles = {routed.predicates[iri]: int(role) for iri, role in inherited if iri in routed.predicates}
    if not roles:
        return
    literals, routed.literals = routed.literals, space.spill_file()
    for piece in literals.drain():
        routed.literals.add(piece)
        role = col("predicate").replace_strict(roles, default=None, return_dtype=pl.UInt8)
        rank = col("language_rank") + WEAK_LABEL
        routed.texts.add(piece.select(hash="subject", role=role, rank=rank, text="text").drop_nulls("role"))


def _name_roles(subproperties: pl.DataFrame, words: Vocabulary) -> Iterator[tuple[str, Role]]:
    """The role of each property's nearest ancestor that has one: a kind of altLabel is no label."""
    known = {iri: role for role, field in _NAME_ROLES.items() for iri in getattr(words, field)}
    unknown = subproperties.filter(~col("subject").is_in(list(known))).sort("subject", "object")
    while len(found := unknown.filter(col("object").is_in(list(known)))):
        known = {below: known[above] for below, above in found.select("subject", "object").rows()}
        yield from known.items()
        unknown = unknown.filter(~col("subject").is_in(list(known)))
