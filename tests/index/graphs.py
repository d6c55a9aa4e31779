"""Small graphs written in the dumps' form, and indexes read back as plain Python."""

import re

import numpy as np

from annotator.graph.index import ValueKind
from annotator.graph.indexing import index_in_memory
from annotator.graph.local.ntriples import parse_lines
from annotator.text.names import Form

PREFIXES = {
    "dbr": "http://dbpedia.org/resource/",
    "dbo": "http://dbpedia.org/ontology/",
    "dt": "http://dbpedia.org/datatype/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "wdtn": "http://www.wikidata.org/prop/direct-normalized/",
    "wdno": "http://www.wikidata.org/prop/novalue/",
    "data": "https://www.wikidata.org/wiki/Special:EntityData/",
    "wikibase": "http://wikiba.se/ontology#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "geo": "http://www.opengis.net/ont/geosparql#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "schema": "http://schema.org/",
    "obo": "http://purl.obolibrary.org/obo/",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
    "dct": "http://purl.org/dc/terms/",
    "xl": "http://www.w3.org/2008/05/skos-xl#",
    "ex": "http://example.org/",
}


def ntriples(text):
    """Lines of `subject predicate object` with prefixed names, as N-Triples."""
    lines = (line.strip().replace(" a ", " rdf:type ", 1) for line in text.strip().splitlines())
    term = re.compile(rf"\b({'|'.join(PREFIXES)}):(\S+)")
    return "".join(term.sub(lambda m: f"<{PREFIXES[m[1]]}{m[2]}>", line) + " .\n" for line in lines if line)


def frame(text):
    parsed = parse_lines(ntriples(text).encode())
    assert not parsed.malformed
    return parsed.triples


def view(text, **options):
    return View(index_in_memory([frame(text)], **options))


def _all(strings):
    return strings.all().to_list()


def _short(strings):
    spaces = "|".join(sorted(map(re.escape, PREFIXES.values()), key=len, reverse=True))
    return [re.sub(f"^(?:{spaces})", "", iri) for iri in _all(strings)]


def _places(ragged, owner):
    return range(ragged.offsets[owner], ragged.offsets[owner + 1])


class View:
    """Everything by the last part of its IRI."""

    def __init__(self, index):
        self.index = index
        self.entities = _short(index.entities.iri)
        self.classes = _short(index.classes.iri)
        self.properties = _short(index.properties.iri)
        self.labels = dict(zip(self.entities, _all(index.entities.label), strict=True))
        self.descriptions = dict(zip(self.entities, _all(index.entities.description), strict=True))
        self.popularity = dict(zip(self.entities, index.entities.popularity.tolist(), strict=True))
        self.property_labels = dict(zip(self.properties, _all(index.properties.label), strict=True))
        self.keys = _all(index.names.key)

    def names(self, entity):
        names = self.index.entities.names
        return {self.keys[names.name[at]]: Form(names.form[at]) for at in self._own(names, entity)}

    def bearers(self, key):
        bearers = self.index.names.postings
        return [self.entities[bearers.entity[at]] for at in _places(bearers, self.keys.index(key))]

    def links(self, entity, direction="outgoing"):
        links = getattr(self.index, direction)
        return [
            (self.properties[links.property[at]], self.entities[links.entity[at]])
            for at in self._own(links, entity)
        ]

    def values(self, entity):
        literals = self.index.literals
        texts = _all(literals.text)
        return [
            (
                self.properties[literals.property[at]],
                texts[at] if literals.kind[at] == ValueKind.TEXT else literals.value[at],
            )
            for at in self._own(literals, entity)
        ]

    def types(self, entity):
        sets = self.index.classes.of_typeset
        places = _places(sets, self.index.entities.typeset[self.entities.index(entity)])
        return {self.classes[sets.type[at]]: sets.distance[at] for at in places}

    def usage(self, end, name):
        usage = getattr(self.index.properties, end)
        places = _places(usage, self.classes.index(name))
        return {self.properties[usage.property[at]]: usage.count[at] for at in places}

    def marked(self, flag):
        return [self.properties[at] for at in np.flatnonzero(getattr(self.index.properties, flag))]

    def _own(self, ragged, entity):
        return _places(ragged, self.entities.index(entity))
