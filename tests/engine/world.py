"""Small graphs and tables, written inline."""

import csv

import polars as pl
import pyoxigraph

from annotator.graph.indexing import index_in_memory
from annotator.graph.interface import LocalGraph
from annotator.graph.local.list_layout import find_layout
from annotator.graph.local.list_reading import as_rows
from annotator.graph.local.master_lists import MasterList
from annotator.graph.spec import ListColumns
from annotator.graph.triples import SCHEMA
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.tables.table import from_rows

EX = "http://example.org/"
PREFIXES = f"""
@prefix : <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
"""


def graph_of(turtle):
    rows = [
        (
            t.subject.value,
            t.predicate.value,
            t.object.value,
            getattr(getattr(t.object, "datatype", None), "value", None),
        )
        for t in pyoxigraph.parse(PREFIXES + turtle, pyoxigraph.RdfFormat.TURTLE)
    ]
    return LocalGraph(index_in_memory([pl.DataFrame(rows, SCHEMA, orient="row")]))


def list_of(header, *entries):
    """A master list, from its lines."""
    rows = as_rows(table_of("\n".join([header, *entries])))
    listed = MasterList("list", "list", rows, find_layout(rows, ListColumns()), rows["id"], ())
    return LocalGraph(index_in_memory(listed.triples()))


def things(kind, *entries):
    """Turtle for entries such as 'id|Label' or 'id|Label|:property value'."""
    return "\n".join(
        f':{key} a :{kind} ; rdfs:label "{label}" ; {" ; ".join(facts)} .'
        for key, label, *facts in (entry.split("|") for entry in entries)
    )


def table_of(text):
    header, *rows = csv.reader(line.strip() for line in text.strip().splitlines())
    return from_rows("table", header, rows)


def annotated(graph, text, targets=None, rivals=0, **constraints):
    return annotate_tasks(
        [Task(table_of(text), targets, Constraints(**constraints))], graph, Options(rivals=rivals)
    )[0]


def local(iris):
    return [iri and iri.rsplit("/", 1)[-1] for iri in iris]


def links(graph, text, column=0, **settings):
    return local(annotated(graph, text, **settings).cells.filter(column=column)["entity"])
