import json

import pytest

from annotator.errors import AnnotatorError
from annotator.graph.index import ValueKind
from annotator.graph.local import obo
from annotator.text.names import Form
from tests.index.graphs import PREFIXES, ntriples, view

OBO = r"""format-version: 1.2
idspace: LOC http://example.org/local/
ontology: tr

[Term]
id: TR:001
name: plant part ! a comment

[Term]
id: TR:002
name: leaf
alt_id: TR:020
def: "A flat \"green\" organ." [ISBN:1]
synonym: "foliage leaf (organ)" EXACT []
synonym: "frond" NARROW [] {source="x"}
synonym: "greenery" []
xref: Wiki:Leaf "Leaf" {source="x"}
is_a: TR:001 {source="x"} ! plant part
relationship: part_of LOC:shoot
property_value: width "2.5" xsd:decimal

[Term]
id: TR:003
name: obsolete phyllome
synonym: "leaf organ" EXACT []
is_a: TR:004
is_obsolete: true
replaced_by: TR:002

[Term]
id: TR:004
name: obsolete scale
is_obsolete: true
replaced_by: TR:001
replaced_by: TR:002

[Term]
id: LOC:shoot
name: shoot

[Typedef]
id: part_of
name: is piece of
is_transitive: true
"""


@pytest.mark.parametrize(("chunk", "newline"), [(1 << 20, "\n"), (50, "\r\n")])
def test_an_obo_file_is_read_as_published(opened, monkeypatch, chunk, newline):
    monkeypatch.setattr(obo, "_CHUNK_BYTES", chunk)
    graph = opened({"tr.obo": OBO.replace("\n", newline)})
    assert graph.labels == {
        "TR_001": "plant part",
        "TR_002": "leaf",
        "TR_004": "obsolete scale",
        "local/shoot": "shoot",
    }
    assert graph.names("TR_002") == {
        "leaf": Form.LABEL,
        **dict.fromkeys(["foliage leaf", "foliage leaf organ"], Form.ALIAS),
        **dict.fromkeys(["frond", "greenery"], Form.RELATED),
        **dict.fromkeys(["phyllome", "leaf organ"], Form.FORMER),
    }
    assert graph.descriptions["TR_002"] == 'A flat "green" organ.'
    assert {value for _, value in graph.values("TR_002")} == {"TR:002", "TR:003", "TR:020", "Wiki:Leaf", 2.5}
    assert graph.links("TR_002") == [("tr#part_of", "local/shoot"), ("subClassOf", "TR_001")]
    assert graph.marked("transitive") == ["tr#part_of", "subClassOf"]


def test_owl_terms_get_their_curies_and_replacements():
    graph = view("""
        obo:TR_001 a owl:Class
        obo:TR_001 rdfs:label "leaf"
        obo:TR_002 a owl:Class
        obo:TR_002 rdfs:label "OBSOLETE: phyllome"
        obo:TR_002 owl:deprecated "true"^^xsd:boolean
        obo:TR_002 obo:IAO_0100001 "TR:001"
        ex:specimen a obo:TR_001
    """)
    assert sorted(graph.entities) == ["TR_001", "specimen"]
    assert graph.names("TR_001")["phyllome"] == Form.FORMER
    assert graph.values("TR_001") == [("id", "TR:001"), ("id", "TR:002")]


def test_only_what_is_deprecated_yields_and_it_keeps_its_facts_to_itself():
    graph = view("""
        ex:old owl:deprecated "true"
        ex:old dct:isReplacedBy ex:new
        ex:old skos:notation "017"^^xsd:integer
        ex:old ex:size "5"^^xsd:integer
        ex:draft dct:isReplacedBy ex:new
        ex:new rdfs:label "new"
    """)
    assert sorted(graph.entities) == ["draft", "new"]
    assert graph.values("new") == [("notation", "017")]


def test_skos_xl_and_subproperties_of_labels_give_names():
    graph = view("""
        ex:a xl:prefLabel ex:l1
        ex:l1 a xl:Label
        ex:l1 xl:literalForm "oak"@en
        ex:a xl:altLabel _:l2
        _:l2 xl:literalForm "Quercus"
        ex:b ex:caption "Ulme"@de
        ex:b ex:caption "elm"@en
        ex:b ex:nickname "Ally"@en
        ex:caption rdfs:subPropertyOf ex:wording
        ex:wording rdfs:subPropertyOf rdfs:label
        ex:nickname rdfs:subPropertyOf skos:altLabel
    """)
    assert graph.labels == {"a": "oak", "b": "elm"}
    assert graph.names("a")["quercus"] == graph.names("b")["ally"] == Form.ALIAS


def test_a_graph_without_names_says_so_and_an_option_names_them(opened, capsys):
    opened({"g.nt": ntriples('ex:n1 ex:heading "Oak"')})
    assert "g.nt: found no names" in (said := capsys.readouterr().err)
    assert "--label, such as http://example.org/heading" in said
    assert opened({"g.nt": None}, label_predicates="ex:heading").labels == {"n1": "Oak"}
    assert not capsys.readouterr().err
    with pytest.raises(AnnotatorError, match="has no predicate title"):
        opened({"g.nt": None}, label_predicates="title")
    with pytest.raises(AnnotatorError, match="RDF takes --label"):
        opened({"g.nt": None}, name_columns="heading")


def test_a_vocabulary_without_entities_opens(opened):
    graph = opened({"g.nt": ntriples("dbo:City a owl:Class\ndbo:mayor a owl:ObjectProperty")})
    assert (graph.entities, graph.classes, graph.properties[1:]) == ([], ["City"], ["mayor"])


def test_the_variant_of_a_language_that_is_asked_for_gives_the_label():
    names = 'ex:a rdfs:label "A"@zh\nex:a rdfs:label "B"@zh-Hans\nex:a rdfs:label "C"@zh-hant'
    assert [view(names, languages=[code]).labels["a"] for code in ("zh", "zh-hans")] == ["A", "B"]


def test_a_vocabulary_keeps_definitions_ranges_and_equivalents():
    graph = view("""
        schema:Book a rdfs:Class
        schema:Book rdfs:comment "A book."
        schema:Book owl:equivalentClass wd:Q571
        schema:Movie a rdfs:Class
        schema:Date a rdfs:Class
        schema:issued a rdf:Property
        schema:issued rdfs:comment "When it came out."
        schema:issued schema:domainIncludes schema:Book
        schema:issued schema:domainIncludes schema:Movie
        schema:issued schema:rangeIncludes schema:Date
        schema:issued schema:supersededBy schema:published
    """)
    classes, properties, issued = (
        graph.index.classes,
        graph.index.properties,
        graph.properties.index("issued"),
    )
    assert classes.description.all()[graph.classes.index("Book")] == "A book."
    assert classes.equivalents.iri.all().to_list() == ["http://www.wikidata.org/entity/Q571"]
    assert [graph.classes[each] for each in properties.domains.type] == ["Book", "Movie"]
    assert properties.description.all()[issued] == "When it came out."
    assert properties.kind[issued] == ValueKind.DATE
    assert graph.marked("superseded") == ["issued"]


@pytest.mark.parametrize(
    ("literal", "values"),
    [
        ('"-0058-01-13"^^xsd:date', [-580000 + 113]),
        ('"327-1-2"^^xsd:date', [3270102]),
        ('"-13000"^^xsd:gYear', [-130000000]),
        ('"168 cm"^^<https://w3id.org/cdt/ucum>', [1.68, 168]),
    ],
)
def test_values_are_read_in_any_form(literal, values):
    assert [value for _, value in view(f"ex:a ex:p {literal}").values("a")] == pytest.approx(values)


def test_a_small_ontology_s_classes_without_instances_are_entities():
    graph = view("""
        ex:Tool a owl:Class
        ex:c1 a owl:Class
        ex:c1 rdfs:label "claw hammer"
        ex:c1 rdfs:subClassOf ex:Tool
        ex:Place a owl:Class
        ex:Shed a owl:Class
        ex:Shed rdfs:subClassOf ex:Place
        ex:north a ex:Shed
        ex:south a ex:Shed
    """)
    assert sorted(graph.entities) == ["Tool", "c1", "north", "south"]
    assert graph.bearers("claw hammer") == ["c1"]
    assert graph.links("c1") == [("subClassOf", "Tool")]


def test_a_deprecated_term_yields_its_names_to_live_ones_and_keeps_the_others():
    graph = view("""
        ex:old rdfs:label "bract"
        ex:old skos:altLabel "scale"
        ex:old skos:altLabel "glume"
        ex:old owl:deprecated "true"
        ex:new rdfs:label "Bract"
        ex:other rdfs:label "bud scale"
        ex:other skos:altLabel "scale"
    """)
    assert [graph.bearers(name) for name in ("bract", "scale", "glume")] == [["new"], ["other"], ["old"]]


def test_obo_comments_end_any_line_and_relations_take_their_xref(opened):
    graph = opened(
        {
            "tr.obo": r"""ontology: tr !own
[Term] ! first
id: TR:1!leaf
name: leaf !green
synonym: "look! a leaf" EXACT [] ! "not this"
relationship: part_of TR:2 {note="a ! b"}!shoot
relationship: near TR:2
!name: stalk
[Term]
id: TR:2
name: 5" shoot\! ! tall
[Typedef]
id: part_of
xref: XX:7
xref: BFO:0000050 ! part of
"""
        }
    )
    assert graph.labels == {"TR_1": "leaf", "TR_2": '5" shoot!'}
    assert set(graph.names("TR_1")) == {"leaf", "look a leaf"}
    assert graph.links("TR_1") == [("BFO_0000050", "TR_2"), ("tr#near", "TR_2")]


def test_obo_graphs_json_is_read_like_obo(opened):
    home = "http://purl.obolibrary.org/obo/"
    about = {
        "definition": {"val": "A flat organ."},
        "synonyms": [
            {"pred": "hasExactSynonym", "val": "blade"},
            {"pred": "hasNarrowSynonym", "val": "frond"},
        ],
        "xrefs": [{"val": "Wiki:Leaf"}],
    }
    old = {"deprecated": True, "basicPropertyValues": [{"pred": home + "IAO_0100001", "val": "TR:2"}]}
    terms = [("plant part", {}), ("leaf", about), ("obsolete phyllome", old)]
    nodes = [
        {"id": f"{home}TR_{number}", "lbl": label, "type": "CLASS", "meta": meta}
        for number, (label, meta) in enumerate(terms, 1)
    ]
    edges = [{"sub": "TR:2", "pred": pred, "obj": home + "TR_1"} for pred in ("is_a", home + "BFO_0000050")]
    text = json.dumps({"graphs": [{"id": "tr", "nodes": nodes, "edges": edges}]}, indent=2)
    graph = opened({"tr.json": text})
    assert graph.labels == {"TR_1": "plant part", "TR_2": "leaf"}
    forms = {"leaf": Form.LABEL, "blade": Form.ALIAS, "frond": Form.RELATED, "phyllome": Form.FORMER}
    assert (graph.names("TR_2"), graph.descriptions["TR_2"]) == (forms, "A flat organ.")
    assert graph.links("TR_2") == [("BFO_0000050", "TR_1"), ("subClassOf", "TR_1")]
    assert ("hasDbXref", "Wiki:Leaf") in graph.values("TR_2")
    with pytest.raises(AnnotatorError, match="not valid OBO Graphs JSON"):
        opened({"tr.json": text[:-20]})


@pytest.mark.parametrize(
    ("encoding", "label", "name"),
    [
        ("ISO-8859-1", "Chêne", "g.rdf"),
        ("US-ASCII", "Oak", "g.owl"),
        ("UTF-16", "Dąb", "g.xml"),
        ("Shift_JIS", "樫", "g.rdf"),
    ],
)
def test_rdf_xml_is_read_in_its_declared_encoding(opened, encoding, label, name):
    text = (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<r:RDF xmlns:r="{PREFIXES["rdf"]}" '
        f'xmlns:s="{PREFIXES["rdfs"]}"><r:Description r:about="{PREFIXES["ex"]}a" s:label="{label}"/></r:RDF>'
    )
    assert opened({name: text.encode(encoding)}).labels == {"a": label}
    with pytest.raises(AnnotatorError, match="cannot be read as runes, which it declares"):
        opened({name: text.replace(encoding, "runes")})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.owl", "# trees\nPrefix(:=<http://example.org/>)\nOntology()", "functional syntax"),
        ("g.owl", "Prefix: : <http://example.org/>\nOntology: :o", "Manchester syntax"),
        ("g.ofn", "Ontology()", "OWL in a syntax that is not RDF"),
    ],
)
def test_other_syntaxes_of_owl_are_refused_by_name(opened, name, text, cause):
    with pytest.raises(AnnotatorError, match=f"{cause}.*save it as"):
        opened({name: text})
