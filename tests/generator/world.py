"""An invented graph with the traps that gold must avoid, and a view of it that owes nothing to the index."""

from collections import defaultdict
from random import Random

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

ID, ONTOLOGY = "http://example.org/id/", "http://example.org/ontology/"
RDFS, OWL = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2002/07/owl#"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
ALIAS = "http://www.w3.org/2004/02/skos/core#altLabel"
REDIRECT = "http://dbpedia.org/ontology/wikiPageRedirects"
LISTS = "http://dbpedia.org/ontology/wikiPageDisambiguates"

_SCHEMA = f"""
@prefix : <{ID}> . @prefix o: <{ONTOLOGY}> . @prefix rdfs: <{RDFS}> . @prefix owl: <{OWL}> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
o:Town rdfs:subClassOf o:Settlement . o:Settlement rdfs:subClassOf o:Place, o:Dwelling .
o:Dwelling rdfs:subClassOf o:Settlement . o:Region rdfs:subClassOf o:Place .
o:Place owl:equivalentClass o:Spot, <http://example.org/other/Site> .
o:Painter rdfs:subClassOf o:Person . o:Poet rdfs:subClassOf o:Person . o:Species rdfs:subClassOf owl:Thing .
o:birthPlace rdfs:range o:Town ; owl:equivalentProperty o:bornIn .
o:nativeOf owl:equivalentProperty o:birthPlace . o:region rdfs:range o:Region .
:Page <{LISTS}> :town0, :town1 ; rdfs:label "Page" .
"""
_SYLLABLES = ["bar", "den", "fal", "gor", "hil", "kes", "lom", "mur", "nov", "pel", "ris", "tav", "zu"]


def turtle():
    dice, lines = Random(1), [_SCHEMA]

    def word():
        return "".join(dice.choices(_SYLLABLES, k=3)).capitalize()

    def add(name, label, kind, **facts):
        stated = "".join(f" ; o:{property} {value}" for property, value in facts.items())
        lines.append(f':{name} a o:{kind} ; rdfs:label {Literal(label)} ; <{ALIAS}> "{word()}"{stated} .')

    def day():
        return f'"{dice.randint(1700, 1990)}-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"^^xsd:date'

    def some(kind, count):
        return f":{kind}{dice.randrange(count)}"

    for n in range(6):
        add(f"region{n}", ["=1+1", 'The "Wold",\nUpper'][n] if n < 2 else word(), "Region")
    for n in range(40):
        label = f"Millford ({word()})" if n % 3 else word()
        numbers = {"population": dice.randint(100, 99_999), "area": f"{dice.uniform(1, 9):.3f}E1"}
        add(f"town{n}", label, "Town", region=some("region", 6), founded=day(), **numbers)
        lines.append(f":old{n} <{REDIRECT}> :town{n} . :older{n} <{REDIRECT}> :old{n} .")
    for n in range(60):
        # Some birth places are out of range, or behind a redirect; some friends are a disambiguation page.
        place = some(dice.choice(["town", "town", "old", "region"]), 6)
        friends = f"{some('person', 60)}, {some('person', 60)}, :Page"
        facts = {"birthPlace": place, "birthDate": day(), "friend": friends, "motto": f'"{word()}"'}
        add(f"person{n}", f"{word()} {word()[:3]}son", dice.choice(["Painter", "Poet"]), **facts, works=n)
    for n in range(30):
        facts = {"finder": some("person", 60), "region": some("region", 6), "found": day()}
        add(f"species{n}", f"{word()}ia {word().lower()}us", "Species", **facts)
    return "\n".join(lines)


class Facts:
    def __init__(self, path):
        self._objects = defaultdict(set)
        for triple in parse(path=path, format=RdfFormat.TURTLE):
            self._objects[triple.subject.value, triple.predicate.value].add(triple.object)

    def objects(self, subject, predicate):
        return {term.value for term in self._objects.get((subject, predicate), ())}

    def links(self, subject, predicate):
        terms = self._objects.get((subject, predicate), ())
        return {self.resolved(term.value) for term in terms if isinstance(term, NamedNode)}

    def subjects(self, predicate):
        return {subject for subject, stated in self._objects if stated == predicate}

    def resolved(self, iri):
        return next((self.resolved(target) for target in self.objects(iri, REDIRECT)), iri)

    def above(self, classes):
        wider = classes.union(*(self.objects(iri, RDFS + "subClassOf") for iri in classes))
        return classes if wider == classes else self.above(wider)

    def classes(self, iri):
        return self.above(self.objects(iri, TYPE))

    def names(self, iri):
        return {
            " ".join(name.split()) for name in self.objects(iri, RDFS + "label") | self.objects(iri, ALIAS)
        }
