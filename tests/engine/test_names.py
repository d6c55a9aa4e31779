"""Names compared word by word: equivalent forms link, and meaningful differences do not."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.pipeline.features.lexicon import lexicon
from annotator.text.alignment import Likeness, align
from annotator.text.words import WordLists, word_hashes
from tests.engine.world import annotated, graph_of, links, local

FILLERS = ["Varnick", "Holloway Bend", "Tessaly", "Brenwick Cross", "Oddmere"]


def terms(*labels):
    """Each label's id is its place; fillers follow."""
    return "\n".join(f':{n} a :Term ; rdfs:label "{label}" .' for n, label in enumerate([*labels, *FILLERS]))


def link_of(text, *labels, extra=""):
    """The label to which a cell links, in a column whose other cells are plain."""
    table = "\n".join(["name", f'"{text}"', *FILLERS])
    found = links(graph_of(terms(*labels) + extra), table)[0]
    return found and labels[int(found)]


@pytest.mark.parametrize(
    ("text", "label", "rivals"),
    [
        ("gooseberries", "gooseberry", ["goose", "blueberry"]),
        ("oats", "oat", ["goat", "oak"]),
        ("Moon Garden 3", "Moon Garden III", ["Moon Garden II", "Moon Garden"]),
        ("Henrik IV", "Henrik 4", ["Henrik 5", "Henrik 6"]),
        ("Pt. Ansley", "Point Ansley", ["Ansley", "Lake Ansley"]),
        ("Gorsley Ctr", "Gorsley Center", ["Gorsley", "Gorsley Green"]),
        ("Marlin Pumps Co.", "Marlin Pumps Company", ["Merlin Pipes Company"]),
        ("Harrow Looms Ltd", "Harrow Looms", ["Barrow Tiles Ltd"]),
        ("E. Dalmeny", "East Dalmeny", ["West Dalmeny"]),
        ("fracture of the left ulna", "left ulna fracture", ["right ulna fracture", "ulna"]),
        ("Salix alba L. var. vitellina (L.) Stokes", "Salix alba var. vitellina", ["Salix alba"]),
        ("Unit of Optics, Karlsby Polytechnic, 4 Quay Street", "Karlsby Polytechnic", ["Karlsby Museum"]),
    ],
)
def test_an_equivalent_form_links(text, label, rivals):
    assert link_of(text, label, *rivals) == label


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("South Pellworth", ["North Pellworth"]),
        ("Eastern Ormsdale", ["Western Ormsdale"]),
        ("1874 Kessel Regatta", ["1974 Kessel Regatta"]),
        ("Moon Garden III", ["Moon Garden II"]),
        ("collagen type D", ["collagen type A", "collagen type B"]),
        ("Non-ferrous scrap", ["ferrous scrap"]),
        ("Scandinavia except Norway", ["Scandinavia", "Norway"]),
        ("Ankle swelling (left)", ["left", "right"]),
        ("Newark", ["New York"]),
        ("Hex bolt M3 x 25", ["Hex bolt M13 x 25"]),
        ("Salix alba subsp. caerulea", ["Salix alba"]),
    ],
)
def test_a_meaningful_difference_is_no_typo(text, labels):
    assert link_of(text, *labels) is None


def test_a_term_that_is_only_broader_is_offered_but_not_linked():
    graph = graph_of(terms("chronic otitis", "otitis", "keratitis"))
    found = annotated(graph, "\n".join(["name", "bilateral suppurative chronic otitis", *FILLERS]))
    assert found.cells["entity"][0] is None
    assert found.broader.select("row", "label").rows() == [(1, "chronic otitis")]


def test_an_exact_synonym_beats_a_related_one_and_a_longer_label():
    extra = """
        :0 <http://www.geneontology.org/formats/oboInOwl#hasExactSynonym> "quinsy" .
        :1 <http://www.geneontology.org/formats/oboInOwl#hasRelatedSynonym> "quinsy" .
    """
    labels = "peritonsillar abscess", "tonsillitis", "Quinsy, recurrent"
    assert link_of("quinsy", *labels, extra=extra) == "peritonsillar abscess"


def test_the_only_bearer_of_a_name_is_linked_however_many_longer_names_hold_it():
    kinds = [f"Quinsy, {kind}" for kind in ("Recurrent", "Familial", "Type 2", "Juvenile")]
    graph = graph_of(terms("Peritonsillar abscess", *kinds) + ':0 skos:altLabel "Quinsy" .')
    assert links(graph, "\n".join(["name", "quinsy", *FILLERS]))[0] == "0"


def swapping_graph():
    """Its names say that a mere is a lake, and that a tarn is not."""
    places = ["Alder", "Birch", "Cedar", "Damson", "Elder", "Fern", "Gorse", "Hazel"]
    lakes = [
        f':l{p} rdfs:label "{p} Lake" ; skos:altLabel "{p} Mere" . :t{p} rdfs:label "{p} Tarn" .'
        for p in places[:3]
    ]
    lakes += [f':l{p} rdfs:label "{p} Lake" ; skos:altLabel "{p} Mere" .' for p in places[3:]]
    return graph_of(
        "\n".join([*lakes, ':lake rdfs:label "Quillet Lake" . :tarn rdfs:label "Quillet Tarn" .'])
    )


def test_the_graph_teaches_synonyms_and_contrasts():
    learnt = lexicon(swapping_graph().whole)
    lake, mere, tarn = learnt.find(word_hashes(pl.Series(["lake", "mere", "tarn"]))[1])[:, None]
    assert learnt.synonymy_of(lake, mere) > 0.7 > learnt.synonymy_of(lake, tarn)
    assert learnt.contrastive[tarn] > 0.7
    assert links(swapping_graph(), "name\nQuillet Mere\nAlder Lake\nBirch Tarn\nFern Lake")[0] == "lake"


def test_a_cell_with_any_likeness_has_candidates():
    graph = graph_of(terms("hyperparathyroidism", "cardiomegaly"))
    rivals = annotated(graph, "name\nparathyroid overactivity\nVarnick", rivals=3).rivals
    assert local(rivals.filter(row=1)["entity"])[0] == "0"


WORDS = st.sampled_from("the north south st saint ii 2 3 mill mills miller ltd limited b12 x ab".split())


@settings(max_examples=40)
@given(st.lists(st.lists(WORDS, max_size=5).map(" ".join), min_size=2, max_size=6))
def test_an_alignment_depends_on_its_two_names_alone(keys):
    def aligned(words, left, right):
        sides = align(words, np.array(left), np.array(right))
        return [(s.likeness[s.pair == 0].tolist(), s.strength[s.pair == 0].tolist()) for s in sides]

    every = list(range(len(keys)))
    among_others = aligned(WordLists(pl.Series(keys)), every, every[1:] + every[:1])
    assert among_others == aligned(WordLists(pl.Series(keys[:2])), [0], [1])
    assert set(aligned(WordLists(pl.Series(keys)), [0], [0])[0][0]) <= {Likeness.EQUAL}


def test_a_name_that_the_graph_has_garbled_is_found_exactly():
    graph = graph_of(terms("BrÃ¼ckner &amp; SÃ¶hne"))
    assert "bruckner and sohne" in graph.whole.names.key.all()


def test_a_month_is_no_misspelling():
    graph = graph_of(terms("Januario", "Tessaly Cove"))
    rivals = annotated(graph, "name\nJanuary\nTessaly Cave\nVarnick", rivals=3).rivals
    assert local(rivals.filter(row=2)["entity"])[0] == "1" and rivals.filter(row=1).is_empty()
