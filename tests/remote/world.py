"""One small invented world, written in DBpedia's vocabulary and in Wikidata's, and ways to read an index."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pyoxigraph import Literal

from annotator.graph.interface import Sought
from annotator.graph.wikibase import DIRECT, ENTITY
from annotator.pipeline.candidates.variants import written_variants
from tests.remote.stand_ins import ALIAS, LABEL, REDIRECT, SAME_AS

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
ONTOLOGY = "http://dbpedia.org/ontology/"
AWKWARD = "Rock 'n' Roll {100%} + \"More\""
NAMESAKES = [f"Millford {number}" for number in range(120)]

CLASSES = {"Place": None, "Settlement": "Place", "Town": "Settlement", "Region": "Place", "Person": None}
PROPERTIES = {"region": "P131", "birthPlace": "P19", "population": "P1082"}
THINGS = {  # key: label, class, facts
    "Varnland": ("Varnland", "Region", {}),
    "Ostmoor": ("Ostmoor", "Region", {}),
    "Quillhaven": ("Quillhaven", "Town", {"region": "Varnland", "population": 1234567.891}),
    "Zoë Brændel": ("Zoë Brændel", "Person", {"birthPlace": "Quillhaven"}),
    "Tarn & Fell": ("Tarn & Fell", "Town", {"region": "Ostmoor"}),
    "Awkward": (AWKWARD, "Person", {}),
    **{key: ("Millford", "Town", {"region": "Ostmoor"}) for key in NAMESAKES[:-1]},
    NAMESAKES[-1]: ("Millford", "Town", {"region": "Varnland"}),
}
OLD_NAME = "Quill Harbour"


@dataclass(frozen=True)
class World:
    vocabulary: str

    def iri(self, key):
        if self.vocabulary == "wikidata":
            numbered = [*CLASSES, OLD_NAME, *THINGS]
            return DIRECT + PROPERTIES[key] if key in PROPERTIES else f"{ENTITY}Q{100 + numbered.index(key)}"
        own = key in THINGS or key == OLD_NAME
        return "http://dbpedia.org/resource/" + key.replace(" ", "_") if own else ONTOLOGY + key

    def write(self, path):
        path.write_text("".join(f"<{s}> <{p}> {o} .\n" for s, p, o in self._triples()), encoding="utf-8")
        return path

    def _triples(self):
        wikidata, iri = self.vocabulary == "wikidata", self.iri
        subclass = DIRECT + "P279" if wikidata else "http://www.w3.org/2000/01/rdf-schema#subClassOf"
        for key, parent in CLASSES.items():
            yield iri(key), LABEL, f'"{key.lower()}"@en'
            if parent:
                yield iri(key), subclass, f"<{iri(parent)}>"
        for key, number in PROPERTIES.items():
            yield ENTITY + number if wikidata else iri(key), LABEL, f'"its {key}"@en'
        for key, (label, kind, facts) in THINGS.items():
            yield iri(key), LABEL, Literal(label, language="en")
            yield iri(key), DIRECT + "P31" if wikidata else RDF_TYPE, f"<{iri(kind)}>"
            for name, value in facts.items():
                yield iri(key), iri(name), f"<{iri(value)}>" if value in THINGS else Literal(value)
        yield iri(OLD_NAME), SAME_AS if wikidata else REDIRECT, f"<{iri('Quillhaven')}>"
        yield (
            (iri("Quillhaven"), ALIAS, f'"{OLD_NAME}"@en')
            if wikidata
            else (iri(OLD_NAME), LABEL, f'"{OLD_NAME}"@en')
        )


def sought(*rows):
    texts = list(dict.fromkeys(text for row in rows for text in row))
    return Sought(
        [[texts.index(text) for text in row] for row in rows],
        written_variants(pl.Series(texts, dtype=pl.String)),
    )


def has(index, iri):
    return index.find_iris(pl.Series([iri]))[0] >= 0


def portrait(index, iri):
    """All that an index says of an entity, as plain values."""
    entity = index.find_iris(pl.Series([iri]))
    assert entity[0] >= 0, f"{iri} is missing"
    entities, properties = index.entities, index.properties
    links, values = index.outgoing.of(entity)[1], index.literals.of(entity)[1]
    types = index.classes.of_typeset.type[index.classes.of_typeset.of(entities.typeset[entity])[1]]
    return {
        "label": entities.label.take(entity)[0],
        "names": set(index.names.key.take(entities.names.name[entities.names.of(entity)[1]])),
        "classes": set(index.classes.label.take(types)),
        "links": dict(
            zip(
                properties.label.take(index.outgoing.property[links]),
                entities.label.take(index.outgoing.entity[links]),
                strict=True,
            )
        ),
        "values": dict(
            zip(
                properties.iri.take(index.literals.property[values]),
                np.round(index.literals.value[values], 3),
                strict=True,
            )
        ),
        "popularity": int(entities.popularity[entity[0]]),
    }
