"""The short ids of an ontology's terms, such as HP:0000016, and the IRIs that they stand for."""

import re

import polars as pl
from polars import col

from annotator.graph.vocabulary import Vocabulary

OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
TERM_NAMESPACES = (OBO, "http://www.ebi.ac.uk/efo/", "http://www.orpha.net/ORDO/")
TERM_IRI = rf"^(?:{'|'.join(map(re.escape, TERM_NAMESPACES))})([A-Za-z][A-Za-z0-9_]*)_([A-Za-z0-9]+)$"


def expanded(ids: pl.Expr) -> pl.Expr:
    """The IRIs of CURIEs, by the OBO Foundry's rule. IRIs stay as they are."""
    return ids.str.replace(r"^([A-Za-z]\w*)[:_]([^/:]+)$", OBO + "${1}_${2}")


def with_curies(triples: pl.DataFrame, words: Vocabulary) -> pl.DataFrame:
    """Add each term's CURIE as a fact, and read a replacement that is given as text as the term it names."""
    classes = triples.filter(col("object").is_in(list(words.class_classes)))
    ids = classes.filter(col("subject").str.contains(TERM_IRI)).with_columns(
        predicate=pl.lit(OBO_IN_OWL + "id"),
        object=col("subject").str.replace(TERM_IRI, "${1}:${2}"),
        tag=pl.lit(""),
    )
    spelt = triples.filter(col("tag").is_not_null(), col("predicate").is_in(list(words.replaced_by)))
    named = spelt.with_columns(expanded(col("object")), tag=pl.lit(None, pl.String))
    return pl.concat([triples, ids, named]) if len(ids) or len(named) else triples
