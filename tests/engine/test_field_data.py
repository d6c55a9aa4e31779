"""Taxa, measurements and headers, on a made-up graph in Wikidata's vocabulary."""

import numpy as np
import pytest

from annotator.tables.table import Targets
from tests.engine.world import annotated, graph_of, links, local

TAXA = {
    "Q901": ("Canna", "Q34740", "Q990"),
    "Q902": ("Canna glauca", "Q7432", "Q901"),
    "Q903": ("Canna indica", "Q7432", "Q901"),
    "Q904": ("Carex", "Q34740", "Q991"),
    "Q905": ("Carex glauca", "Q7432", "Q904"),
    "Q906": ("Carex nigra", "Q7432", "Q904"),
    "Q907": ("Quercus", "Q34740", "Q992"),
    "Q908": ("Quercus robur", "Q7432", "Q907"),
    "Q909": ("Quercus nigra", "Q7432", "Q907"),
    "Q990": ("Cannaceae", "Q35409", "Q999"),
    "Q991": ("Cyperaceae", "Q35409", "Q999"),
    "Q992": ("Fagaceae", "Q35409", "Q999"),
}
OTHERS = """
wd:Q7432 rdfs:label "species" . wd:Q34740 rdfs:label "genus" . wd:Q35409 rdfs:label "family" .
wd:Q16521 rdfs:label "taxon" .
wd:Q908 skos:altLabel "English oak" ; wdt:P2048 40 . wd:Q909 wdt:P2048 30 . wd:Q903 wdt:P2048 2 .
wd:Q801 rdfs:label "temperature" ; skos:altLabel "temp" ; wdt:P279 wd:Q800 .
wd:Q802 rdfs:label "calcium" ; wdt:P246 "Ca" ; wdt:P31 wd:Q810 .
wd:Q803 rdfs:label "iron" ; wdt:P246 "Fe" ; wdt:P31 wd:Q810 .
wd:Q804 rdfs:label "Canada" ; skos:altLabel "CA" ; wdt:P31 wd:Q811 .
wd:Q805 rdfs:label "leaf area" ; wdt:P279 wd:Q800 .
wd:Q821 rdfs:label "July" ; wdt:P31 wd:Q820 . wd:Q822 rdfs:label "August" ; wdt:P31 wd:Q820 .
wd:Q831 rdfs:label "2015" ; wdt:P31 wd:Q830 . wd:Q832 rdfs:label "2016" ; wdt:P31 wd:Q830 .
"""


@pytest.fixture(scope="module")
def graph():
    taxa = "".join(
        f'wd:{key} rdfs:label "{name}" ; wdt:P31 wd:Q16521 ; wdt:P105 wd:{rank} ; wdt:P171 wd:{parent} .\n'
        for key, (name, rank, parent) in TAXA.items()
    )
    return graph_of(taxa + OTHERS)


def test_abbreviated_taxa_are_settled_by_their_row(graph):
    text = """species,family
        C.glauca,Cannaceae
        C. glauca,Cyperaceae
        Ca.glauce,Cannaceae
        Q.robur,Fagaceae
        C.nigra,Cyperaceae"""
    assert links(graph, text) == ["Q902", "Q905", "Q902", "Q908", "Q906"]


def test_authorities_common_names_and_missing_values(graph):
    text = "taxon\nQuercus nigra L.\nCarex nigra (L.) Reichard\nEnglish oak\nCanna sp.\nunknown\nNA\nCarex"
    assert links(graph, text) == ["Q909", "Q906", "Q908", "Q901", None, None, "Q904"]


def test_a_name_split_over_two_columns(graph):
    text = "genus,epithet\nCanna,glauca\nCarex,glauca\nQuercus,nigra\nCarex,nigra\nQuercus,robur"
    assert links(graph, text, column=1) == ["Q902", "Q905", "Q909", "Q906", "Q908"]


def test_a_cell_with_two_entities_gets_the_one_that_suits_its_column(graph):
    text = 'species\n"Fagaceae,Quercus nigra"\nQuercus robur\nCanna indica\nCarex nigra\nCanna glauca'
    assert links(graph, text)[0] == "Q909"


def test_a_specimens_measurements_do_not_count_against_its_species(graph):
    text = "species,height\nQuercus robur,0.4\nQuercus robur,1.1\nQuercus nigra,0.7\nCanna indica,0.3"
    assert links(graph, text) == ["Q908", "Q908", "Q909", "Q903"]


def test_columns_are_typed_by_rank_or_by_header(graph):
    text = """name,group,Temp (°C),Ca_mg,fe,leafArea
        Canna indica,Cannaceae,21.5,3.25,0.5,12.5
        Carex nigra,Cyperaceae,18.2,2.75,0.7,3.5"""
    assert local(annotated(graph, text).columns["type"]) == [
        "Q7432",
        "Q35409",
        "Q801",
        "Q802",
        "Q803",
        "Q805",
    ]


def test_header_cells_years_and_months_as_targets(graph):
    cells = np.array([[0, 2], [1, 0], [2, 0], [1, 1], [2, 1]])
    found = annotated(graph, "year,month,temperature\n2015,7,20.5\n2016,8,19.5", Targets(cells)).cells
    assert dict(zip(found["text"], local(found["entity"]), strict=True)) == {
        "2015": "Q831",
        "2016": "Q832",
        "7": "Q821",
        "8": "Q822",
        "temperature": "Q801",
    }
