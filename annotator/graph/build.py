"""Triples to the arrays of an index."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from annotator.arrays import offsets_of
from annotator.graph.index import QUALIFIER, Index, ValueKind
from annotator.graph.probes import near_probes, value_probes, whole_probes, word_probes
from annotator.graph.storage import Arrays, HashTable, Strings
from annotator.graph.triples import SCHEMA, kind_of, with_values
from annotator.graph.vocabulary import PLAIN, Vocabulary, combined, profiles
from annotator.text.hashing import Letters, short
from annotator.text.keys import name_keys
from annotator.text.names import Form, acronyms, split_qualifier, value_keys, with_initial

_ACRONYM_POPULARITY = 5  # only what is often linked to is known by its initials
_LONGEST_NAME = 250
_LONGEST_VALUE = 500


def index_in_memory(
    triples: Iterable[pl.DataFrame],
    *,
    languages: Sequence[str] = (),
    popularity: Mapping[str, int] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Index:
    """Index a small graph. `popularity` gives incoming links that the triples do not show, by IRI."""
    arrays, profile = build_arrays(triples, languages, popularity or {}, vocabulary or combined())
    return Index.from_arrays(arrays, profile, identity_of(arrays))


def identity_of(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:32]


def _ragged(name: str, frame: pl.DataFrame, owner: str, count: int, /, **fields: Any) -> dict[str, Any]:
    arrays = {f"{name}.{field}": frame[field].to_numpy().astype(dtype) for field, dtype in fields.items()}
    return {f"{name}.offsets": offsets_of(frame[owner].to_numpy(), count), **arrays}


def _local_name(iri: pl.Expr) -> pl.Expr:
    return (
        iri.str.replace(r"^.*[/#]", "").str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.replace_all("_", " ")
    )


def build_arrays(
    triples: Iterable[pl.DataFrame],
    languages: Sequence[str],
    known_popularity: Mapping[str, int],
    words: Vocabulary,
) -> tuple[Arrays, str]:
    import networkx as nx

    col = pl.col
    frames = [
        f.with_columns(col("predicate").cast(pl.Categorical)) for f in [pl.DataFrame(schema=SCHEMA), *triples]
    ]
    everything = pl.concat(frames)
    nodes, texts = everything.filter(col("tag").is_null()), everything.filter(col("tag").is_not_null())
    language = pl.when(col("tag").str.starts_with("@")).then(
        col("tag").str.extract(r"@(\w+)").str.to_lowercase()
    )
    if languages:
        texts = texts.filter(language.is_null() | language.is_in([*languages, "mul"]))
    preferred = list(dict.fromkeys([*(languages or ["en"]), "mul", ""]))
    language_rank = language.fill_null("").replace_strict(preferred, range(len(preferred)), default=99)

    def having(frame: pl.DataFrame, predicates: Sequence[str]) -> pl.DataFrame:
        return frame.filter(col("predicate").is_in(list(predicates)))

    def best(predicates: Sequence[str]) -> pl.DataFrame:
        order = col("predicate").cast(pl.String).replace_strict(list(predicates), range(len(predicates)))
        ordered = having(texts, predicates).sort(language_rank, order, "object")
        return ordered.unique("subject", keep="first").select(iri="subject", text="object")

    # Redirects
    namespace = [col(end).str.replace(r"[^/]*$", "") for end in ("subject", "object")]
    redirects = (
        pl.concat(
            [
                having(nodes, words.redirect),
                having(nodes, words.redirect_within_namespace).filter(
                    namespace[0] == namespace[1], col("subject").str.contains(r"/Q\d+$")
                ),
            ]
        )
        .filter(col("subject") != col("object"))
        .sort("object")
        .unique("subject", keep="first")
    )

    def resolved(name: str) -> pl.Expr:
        return col(name).replace(redirects["subject"], redirects["object"])

    for _ in range(3):
        redirects = redirects.with_columns(resolved("object"))
    pages = having(nodes, words.disambiguates).with_columns(resolved("object"))
    special = [
        p
        for role in (
            "label",
            "alias",
            "description",
            "type",
            "subclass",
            "subproperty",
            "domain",
            "range",
            "redirect",
            "redirect_within_namespace",
            "disambiguates",
            "ignored",
        )
        for p in getattr(words, role)
        if p not in words.also_facts
    ]
    is_fact = ~col("predicate").is_in(special)
    links = nodes.filter(is_fact).with_columns(resolved("subject"), resolved("object")).drop("tag").unique()
    literals = with_values(
        texts.filter(is_fact, col("object").str.len_bytes() <= _LONGEST_VALUE)
        .with_columns(resolved("subject"))
        .unique()
    )
    types = (
        having(nodes, words.type)
        .select("subject", resolved("object"))
        .filter(~col("subject").is_in(redirects["subject"].implode()))
        .unique()
    )
    subclasses = (
        having(nodes, words.subclass)
        .filter(~col("object").str.starts_with("_:"))
        .select("subject", "object")
        .unique()
    )
    labels, descriptions = best(words.label), best(words.description)

    def instances(classes: Sequence[str]) -> pl.Series:
        return types.filter(col("object").is_in(list(classes)))["subject"]

    # Properties
    def as_used(iri: pl.Expr) -> pl.Expr:
        for described, used in zip(words.property_prefixes[::2], words.property_prefixes[1::2], strict=True):
            iri = iri.str.replace(described, used, literal=True)
        return iri

    declared = instances(words.property_classes)
    property_iris = (
        pl.concat(
            [
                pl.Series([""]),
                links["predicate"].unique().cast(pl.String),
                literals["predicate"].unique().cast(pl.String),
                declared,
            ]
        )
        .unique()
        .sort()
    )
    props = pl.DataFrame({"iri": property_iris}).with_row_index("property")
    props = props.join(
        labels.with_columns(as_used(col("iri"))).unique("iri"), on="iri", how="left", maintain_order="left"
    )

    # Entities
    not_answers = pl.concat(
        [
            redirects["subject"],
            pages["subject"],
            declared,
            instances(words.unanswerable_classes),
            labels.filter(as_used(col("iri")) != col("iri"))["iri"],
        ]
    )
    owl_classes = instances(words.class_classes)
    # An ontology with hardly any instances is itself what tables are linked to.
    subjects = pl.concat([labels["iri"], types["subject"], links["subject"], literals["subject"]]).unique()
    if len(owl_classes) < 1000 or 2 * len(owl_classes) < len(subjects):
        not_answers = pl.concat([not_answers, owl_classes])
    popularity = links.group_by(iri="object").agg(popularity=pl.len().cast(pl.Int64))
    entities = (
        pl.DataFrame(
            {"iri": pl.concat([subjects, links["object"], redirects["object"], pages["object"]]).unique()}
        )
        .filter(~col("iri").is_in(not_answers.implode()), ~col("iri").str.starts_with("_:"))
        .join(popularity, on="iri", how="left")
        .with_columns(
            pl.max_horizontal(
                col("popularity").fill_null(0),
                col("iri").replace_strict(dict(known_popularity), default=0, return_dtype=pl.Int64),
            )
            if known_popularity
            else col("popularity").fill_null(0)
        )
        .join(labels.rename({"text": "label"}), on="iri", how="left")
        .join(descriptions.rename({"text": "description"}), on="iri", how="left")
        .sort("popularity", "iri", descending=[True, False])
        .with_row_index("entity")
    )
    spelt = col("iri").str.extract("^(?:" + "|".join(words.named_namespaces) + ")(.+)")
    guess = pl.coalesce(
        spelt,
        pl.when(col("iri").is_in(subjects.implode())).then(
            col("iri").str.extract(r"[/#]([^/#]*\pL\pL[^/#]*)$")
        ),
    )
    entities = entities.with_columns(
        col("label").fill_null(
            pl.when(~guess.str.contains("__")).then(
                guess.str.replace_all("_", " ").str.replace_many(["%22", "%3F", "%25"], ['"', "?", "%"])
            )
        )
    )
    count = len(entities)
    ids = entities.select("iri", "entity")

    def numbered(frame: pl.DataFrame, column: str, name: str, how: Any = "inner") -> pl.DataFrame:
        return frame.join(
            ids.rename({"iri": column, "entity": name}), on=column, how=how, maintain_order="left"
        )

    def with_property(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(col("predicate").cast(pl.String)).join(
            props.select("property", predicate="iri"), on="predicate"
        )

    arrays: dict[str, Any] = {}
    for name in ("iri", "label", "description"):
        arrays |= Strings.encode(
            f"entities.{name}", entities[name].str.head(300) if name == "description" else entities[name]
        )
    arrays["entities.by_iri.entries"] = HashTable.encode(
        np.concatenate(
            [Letters.of(entities["iri"][at : at + 100_000]).hashes() for at in range(0, count + 1, 100_000)]
        ),
        np.arange(count),
    )
    arrays["entities.popularity"] = entities["popularity"].to_numpy().astype(np.int32)

    # Names
    label = entities["label"].fill_null("")
    base, qualifier = split_qualifier(label)
    base_key, qualifier_key = name_keys(base), name_keys(qualifier.fill_null(""))
    every = entities["entity"]
    others = having(texts, words.label + words.alias).select(resolved("subject"), "object")
    bare = (
        redirects.filter(~col("subject").is_in(labels["iri"].implode()))
        .select(
            subject="object",
            object=col("subject").str.extract("^(?:" + "|".join(words.named_namespaces) + ")(.+)"),
        )
        .drop_nulls()
    )
    others = numbered(pl.concat([others, bare]), "subject", "entity").filter(
        col("object") != pl.lit(label).gather(col("entity"))
    )
    listed = (
        numbered(pages, "object", "entity")
        .join(labels, left_on="subject", right_on="iri", how="left")
        .with_columns(col("text").fill_null(_local_name(col("subject"))))
    )
    unbracketed = lambda s: name_keys(s.str.replace(r" \([^()]*\)$", ""))  # noqa: E731
    known = entities["popularity"] >= _ACRONYM_POPULARITY
    forms = [
        (every, name_keys(label), Form.LABEL),
        (every, base_key, Form.BASE),
        (others["entity"], unbracketed(others["object"]), Form.ALIAS),
        (listed["entity"], unbracketed(listed["text"]), Form.LISTED),
        (every, with_initial(base_key), Form.INITIAL),
        (every.filter(known), acronyms(base.filter(known)), Form.ACRONYM),
    ]
    borne = (
        pl.concat(
            [
                pl.DataFrame({"entity": e, "key": k}).with_columns(form=pl.lit(int(f), pl.UInt8))
                for e, k, f in forms
            ]
        )
        .filter(col("key").str.len_bytes().is_between(1, _LONGEST_NAME))
        .group_by("entity", "key")
        .agg(col("form").min())
    )
    names = (
        borne.group_by("key")
        .agg(col("entity").min(), col("form").min())
        .sort("entity", "key")
        .with_row_index("name")
    )
    borne = borne.join(names.select("key", "name"), on="key")
    arrays |= Strings.encode("names.key", names["key"])
    arrays |= _ragged(
        "names.bearers",
        borne.sort("name", pl.max_horizontal("form", int(Form.ALIAS)), "entity"),
        "name",
        len(names),
        entity=np.int32,
        form=np.uint8,
    )
    arrays |= _ragged(
        "entities.names", borne.sort("entity", "form", "name"), "entity", count, name=np.int32, form=np.uint8
    )
    signatures, entries = [], []
    for at in range(0, len(names) + 1, 50_000):
        part = names[at : at + 50_000]
        keys = Letters.of(part["key"])
        squeezed = keys.squeezed()
        signatures.append(squeezed.signatures())
        spelt_out = (part["form"] < Form.INITIAL).to_numpy()
        owner, hashes = whole_probes(squeezed)
        entries.append(HashTable.encode(hashes, owner + at))
        for owner, hashes in (near_probes(squeezed, seeking=False), word_probes(keys)):
            entries.append(HashTable.encode(hashes[spelt_out[owner]], owner[spelt_out[owner]] + at))
    arrays["names.signature"] = np.concatenate(signatures)
    arrays["names.probes.entries"] = np.sort(np.concatenate(entries))
    owner, hashes = Letters.of(qualifier_key).words()
    arrays |= {
        "entities.qualifier.offsets": offsets_of(owner, count),
        "entities.qualifier.word": short(hashes),
    }
    ends = base_key.str.extract_groups(r"^(\S+) (?:.* )?(\S+)$").struct.unnest().fill_null("")
    arrays["entities.ends"] = np.stack([short(Letters.of(end).hashes()) for end in ends], axis=1)

    # Facts
    qualified = (
        pl.DataFrame({"from": every, "key": name_keys(qualifier.fill_null("").str.replace(r"^.*, ", ""))})
        .join(borne.filter(col("form") <= Form.BASE).sort("entity").unique("key", keep="first"), on="key")
        .select("from", property=pl.lit(QUALIFIER, pl.UInt32), to="entity")
    )
    edges = numbered(numbered(with_property(links), "subject", "from"), "object", "to").select(
        "from", "property", "to"
    )
    edges = pl.concat([edges, qualified])
    for name, near, far in (("outgoing", "from", "to"), ("incoming", "to", "from")):
        arrays |= _ragged(
            name,
            edges.sort(near, "property", far).rename({far: "entity"}),
            near,
            count,
            property=np.int32,
            entity=np.int32,
        )
    values = (
        numbered(with_property(literals), "subject", "entity")
        .sort("entity", "property", "object", "kind")
        .with_columns(col("value").fill_null(float("nan")))
    )
    values = values.with_columns(key=short(Letters.of(value_keys(values["object"])).hashes()))
    arrays |= _ragged(
        "literals", values, "entity", count, property=np.int32, kind=np.uint8, value=np.float64, key=np.uint32
    )
    arrays |= Strings.encode("literals.text", values["object"])
    arrays["literals.holders.entries"] = HashTable.encode(
        value_probes(
            arrays["literals.property"],
            arrays["literals.kind"] == ValueKind.TEXT,
            arrays["literals.key"],
            arrays["literals.value"],
        ),
        values["entity"].to_numpy(),
    )

    # Classes
    typed = numbered(types, "subject", "entity").filter(~col("object").str.starts_with("_:"))
    hierarchy: Any = nx.DiGraph(subclasses.rows())
    hierarchy.add_nodes_from(typed["object"].unique())
    hierarchy.add_nodes_from(owl_classes)
    classes = pl.DataFrame({"iri": sorted(hierarchy)}, {"iri": pl.String}).with_row_index("type")
    number = {iri: place for place, iri in enumerate(classes["iri"])}
    ancestors = pl.DataFrame(
        [
            (number[iri], number[above], steps)
            for iri in number
            for above, steps in nx.single_source_shortest_path_length(hierarchy, iri, 8).items()
        ],
        {"direct": pl.UInt32, "type": pl.UInt32, "distance": pl.UInt8},
        orient="row",
    ).sort("direct", "type")
    sets = (
        typed.filter(~col("object").is_in(list(words.general_classes)))
        .join(classes, left_on="object", right_on="iri")
        .group_by("entity")
        .agg(col("type").sort())
    )
    typesets = sets.select("type").unique().sort("type").with_row_index("typeset", 1)
    sets = sets.join(typesets, on="type")
    typeset = np.zeros(count, np.int32)
    typeset[sets["entity"].to_numpy()] = sets["typeset"].to_numpy()
    closed = (
        typesets.explode("type")
        .rename({"type": "direct"})
        .join(ancestors, on="direct")
        .group_by("typeset", "type")
        .agg(col("distance").min())
        .sort("typeset", "type")
    )
    size = np.bincount(
        closed["type"].to_numpy(), np.bincount(typeset)[closed["typeset"].to_numpy()], len(classes)
    ).astype(np.int64)
    shares = {
        name: typed.filter(col("object").str.starts_with(p.class_namespace))["entity"].n_unique()
        for name, p in profiles().items()
        if p.class_namespace
    }
    profile = max(shares, key=lambda name: shares[name])
    if 2 * shares[profile] <= len(sets):
        profile = PLAIN
    classes = numbered(
        classes.join(labels, on="iri", how="left", maintain_order="left"), "iri", "entity", "left"
    )
    arrays |= Strings.encode("classes.iri", classes["iri"])
    arrays |= Strings.encode(
        "classes.label", classes.select(pl.coalesce("text", _local_name(col("iri")))).to_series()
    )
    arrays["entities.typeset"] = typeset
    arrays["classes.entity"] = classes["entity"].cast(pl.Int32).fill_null(-1).to_numpy()
    arrays["classes.size"] = size
    arrays["classes.general"] = (
        classes["iri"].is_in(list(words.general_classes))
        | ~classes["iri"].str.starts_with(profiles()[profile].class_namespace)
    ).to_numpy()
    arrays |= _ragged(
        "classes.ancestors", ancestors, "direct", len(classes), type=np.int32, distance=np.uint8
    )
    arrays |= _ragged(
        "classes.of_typeset", closed, "typeset", len(typesets) + 1, type=np.int32, distance=np.uint8
    )

    # Property statistics
    def declared_as(predicates: Sequence[str]) -> pl.Series:
        stated = (
            having(nodes, predicates)
            .select(iri=as_used(col("subject")), object=as_used(col("object")))
            .sort(~col("object").is_in(property_iris.implode()), "object")
            .unique("iri", keep="first")
        )
        return props.join(stated, on="iri", how="left", maintain_order="left")["object"]

    def places(iris: pl.Series, among: pl.Series) -> Any:
        return iris.replace_strict(
            among, pl.Series(np.arange(len(among))), default=-1, return_dtype=pl.Int32
        ).to_numpy()

    stated_range = declared_as(words.range)
    arrays |= Strings.encode("properties.iri", props["iri"])
    arrays |= Strings.encode(
        "properties.label",
        props.select(pl.coalesce("text", _local_name(col("iri")).str.to_lowercase())).to_series(),
    )
    arrays["properties.parent"] = places(declared_as(words.subproperty), props["iri"])
    arrays["properties.domain"] = places(declared_as(words.domain), classes["iri"])
    arrays["properties.range"] = places(stated_range, classes["iri"])
    facts = pl.concat(
        [
            edges.select("property", entity="from", kind=pl.lit(0, pl.UInt8)),
            values.select("property", "entity", "kind"),
        ]
    )
    kind = (
        pl.DataFrame({"r": stated_range})
        .select(
            pl.when(col("r").str.contains(r"XMLSchema#|/datatype/|#langString$|#Literal$"))
            .then(kind_of(col("r")))
            .otherwise(0)
            .cast(pl.UInt8)
        )
        .to_series()
        .to_numpy()
        .copy()
    )
    usual = facts.group_by("property", "kind").len().sort("len", "kind").unique("property", keep="last")
    kind[usual["property"].to_numpy()] = usual["kind"].to_numpy()
    arrays["properties.kind"] = kind
    arrays["properties.facts"] = np.bincount(facts["property"].to_numpy(), minlength=len(props))
    holders = facts.select("property", "entity").unique()
    arrays["properties.subjects"] = np.bincount(holders["property"].to_numpy(), minlength=len(props))
    spans = (
        values.filter(col("kind") == ValueKind.NUMBER, col("value") != 0)
        .group_by("property")
        .agg(col("value").abs().log10().quantile(q).alias(str(q)) for q in (0.1, 0.5, 0.9))
    )
    arrays["properties.magnitudes"] = np.full((len(props), 3), np.nan, np.float32)
    arrays["properties.magnitudes"][spans["property"].to_numpy()] = spans.drop("property").to_numpy()
    for name, ends in (
        ("by_subject", holders),
        ("by_object", edges.select("property", entity="to").unique()),
    ):
        usage = (
            ends.group_by(
                "property", typeset=pl.lit(pl.Series(typeset)).gather(col("entity")).cast(pl.UInt32)
            )
            .len()
            .join(closed, on="typeset")
            .group_by("type", "property")
            .agg(count=col("len").sum())
            .sort("type", "property")
        )
        arrays |= _ragged(
            f"properties.{name}", usage, "type", len(classes), property=np.int32, count=np.int32
        )
    return arrays, profile
