"""Which predicates and classes have a special meaning. The profiles are the files in `vocabularies/`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

PLAIN = "rdf"


@dataclass(frozen=True)
class Vocabulary:
    # Predicates. Of several for labels, an earlier one is preferred and the others give aliases.
    label: tuple[str, ...] = ()
    alias: tuple[str, ...] = ()
    related: tuple[str, ...] = ()  # broad, narrow and related synonyms
    label_node: tuple[str, ...] = ()  # their objects bear the text, as in SKOS-XL
    alias_node: tuple[str, ...] = ()
    literal_form: tuple[str, ...] = ()
    deprecated: tuple[str, ...] = ()
    replaced_by: tuple[str, ...] = ()  # counts only for what is deprecated
    description: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    subclass: tuple[str, ...] = ()
    subproperty: tuple[str, ...] = ()
    equivalent_property: tuple[str, ...] = ()
    equivalent_class: tuple[str, ...] = ()
    domain_includes: tuple[str, ...] = ()
    range_includes: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()
    range: tuple[str, ...] = ()
    redirect: tuple[str, ...] = ()
    redirect_within_namespace: tuple[str, ...] = ()
    disambiguates: tuple[str, ...] = ()
    also_facts: tuple[str, ...] = ()  # of the above, those that can also relate two columns
    transitive: tuple[str, ...] = ()  # what is within something is within whatever holds that
    identifiers: tuple[str, ...] = ()  # their values are codes, and so text whatever they look like
    ignored: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()  # their objects are web or mail addresses, which are kept as text
    # Classes.
    general_classes: tuple[str, ...] = ()  # never a column's type
    class_classes: tuple[str, ...] = ()  # their instances are classes
    property_classes: tuple[str, ...] = ()  # their instances are properties
    transitive_classes: tuple[str, ...] = ()  # their instances are transitive properties
    identifier_classes: tuple[str, ...] = ()  # their instances are properties whose values are codes
    concept_classes: tuple[str, ...] = ()  # their instances are terms, which can be a column's class
    unanswerable_classes: tuple[str, ...] = ()  # their instances are never a cell's entity
    things_are_classes: bool = False  # any entity, such as temperature, can be a column's class
    # Namespaces.
    class_namespace: str = ""  # where a graph that follows this profile keeps its own classes
    named_namespaces: tuple[str, ...] = ()  # where an IRI spells its entity's name
    ignored_namespaces: tuple[str, ...] = ()  # a triple with any term in one of these is left out
    property_prefixes: tuple[str, ...] = ()


@cache
def profiles() -> dict[str, Vocabulary]:
    found = {}
    for path in sorted((Path(__file__).parent / "vocabularies").glob("*.toml")):
        settings = tomllib.loads(path.read_text(encoding="utf-8"))
        fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
        found[path.stem] = Vocabulary(**fields)
    return {PLAIN: found.pop(PLAIN), **found}


@cache
def combined() -> Vocabulary:
    """All profiles at once. They do not clash, and real graphs borrow from each other."""
    lists = [name for name, value in vars(Vocabulary()).items() if isinstance(value, tuple)]
    return Vocabulary(**{name: sum((getattr(p, name) for p in profiles().values()), ()) for name in lists})  # type: ignore[arg-type]
