"""What the spelling of an IRI tells."""

from urllib.parse import unquote

import polars as pl

from annotator.graph.indexing.routing import prefix_pattern
from annotator.graph.vocabulary import Vocabulary


def spelt_names(iris: pl.Series, words: Vocabulary) -> pl.Series:
    """The titles in IRIs like DBpedia's, else null. "Title__1" is a part of an infobox and has none."""
    titles = iris.str.extract(prefix_pattern(words.named_namespaces) + "(.+)")
    return _readable(titles.set(titles.str.contains("__", literal=True).fill_null(False), None))


def guessed_names(iris: pl.Series) -> pl.Series:
    """The last part of each IRI, if it has letters enough to be a name; else null."""
    ends = iris.str.extract(r"[/#:]([^/#:]*\pL\pL[^/#:]*)/?$")
    ends = ends.set(iris.str.contains("__", literal=True).fill_null(False), None)
    return _readable(ends.zip_with(ends.str.contains("_", literal=True).fill_null(True), _uncamelled(ends)))


def local_names(iris: pl.Series) -> pl.Series:
    """A label for a class or property, which must have one."""
    return _readable(_uncamelled(iris.str.replace(r"^.*[/#]", "")))


def site_of(iris: pl.Series) -> pl.Series:
    """The scheme and any host. Relative IRIs all share one site."""
    return iris.str.extract(r"^([a-zA-Z][a-zA-Z0-9+.-]*:(?://[^/?#]*)?)").fill_null("")


def as_used(iris: pl.Series, words: Vocabulary) -> pl.Series:
    """The IRI that facts use for a property which is described under another."""
    for described, used in zip(words.property_prefixes[::2], words.property_prefixes[1::2], strict=True):
        iris = iris.str.replace(described, used, literal=True)
    return iris


def _uncamelled(names: pl.Series) -> pl.Series:
    return names.str.replace_all(r"([a-z])([A-Z])", "$1 $2")


def _readable(names: pl.Series) -> pl.Series:
    names = names.str.replace_all("_", " ", literal=True)
    escaped = names.str.contains("%", literal=True).arg_true()
    return names.scatter(escaped, [unquote(name) for name in names[escaped]]) if len(escaped) else names
