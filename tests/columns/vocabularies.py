"""A glossary and a small ontology, neither with any instance."""

from dataclasses import replace

from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from tests.engine.world import graph_of, table_of

_TERMS = {
    "quantity": ("Order quantity", "How many units of the product the customer ordered."),
    "price": ("Unit price", "What one unit of the product costs."),
    "shipped": ("Shipping date", "The day on which the order left the warehouse."),
    "client": ("Customer number", "Identifies the customer who placed the order."),
    "orderState": ("Status", "Whether the order is open, shipped or cancelled."),
    "pumpState": ("Status", "Whether the pump is running, idle or broken."),
    "pressure": ("Outlet pressure", "The pressure at the pump's outlet, in bar."),
    "flow": ("Flow rate", "Litres that the pump moves in a minute."),
    "salary": ("Salary", "What an employee earns in a year."),
    "physician": ("Physician", "The person who treats the patient."),
}
GLOSSARY = graph_of(
    "\n".join(
        f':{id} a skos:Concept ; skos:prefLabel "{label}" ; skos:definition "{definition}" .'
        for id, (label, definition) in _TERMS.items()
    )
)

_PROPERTIES = [
    ("email", "Person", "Text"),
    ("telephone", "Person", "Text"),
    ("birthDate", "Person", "Date"),
    ("birthPlace", "Person", "Place"),
    ("jobTitle", "Person", "Text"),
    ("isbn", "Book", "Text"),
    ("numberOfPages", "Book", "Integer"),
    ("author", "Book", "Person"),
    ("datePublished", "Book", "Date"),
    ("elevation", "Place", "Integer"),
]
ONTOLOGY = graph_of(
    "\n".join(f":{name} a rdfs:Class ." for name in ("Person", "Book", "Place", "Text", "Date", "Integer"))
    + "\n".join(
        f":{name} a <http://www.w3.org/1999/02/22-rdf-syntax-ns#Property> ; "
        f"<https://schema.org/domainIncludes> :{domain} ; <https://schema.org/rangeIncludes> :{range_} ."
        for name, domain, range_ in _PROPERTIES
    )
)
BOOKS = """
    title,pages,Author,shelf
    Salt and Slate,212,Imogen Tarbuck,north
    The Ninth Ferry,340,Casimir Wendle,south
    A Winter of Bees,96,Odalys Finch,north
"""


def described(graph, text, name="table", options=None, model=None, **constraints):
    task = Task(replace(table_of(text), name=name), None, Constraints(**constraints))
    return annotate_tasks([task], graph, options or Options(), model)[0]
