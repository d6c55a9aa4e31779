"""Classes and properties from a vocabulary alone, and from a trained classifier."""

import random
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from annotator.encoder import DEFAULT_ENCODER, load_encoder
from annotator.errors import AnnotatorError
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.columns.classifier import calibrated
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.tables.table import from_rows
from annotator.training.column_classifier import fit_column_classifiers
from tests.columns.vocabularies import BOOKS, GLOSSARY, ONTOLOGY, described
from tests.engine.world import EX, graph_of, local, table_of, things


def terms(annotation):
    return local(annotation.columns["type"])


def properties(annotation):
    return dict(zip(annotation.relations["object"], local(annotation.relations["property"]), strict=True))


def test_a_header_alone_is_split_and_expanded_and_a_stranger_gets_no_term():
    found = described(GLOSSARY, "CustNo,order_qty,unitPrice,shipping_dt,wombat")
    assert terms(found) == ["client", "quantity", "price", "shipped", None]


@pytest.mark.parametrize(
    ("header", "name", "term"),
    [
        ("status,flow rate,outlet pressure", "table", "pumpState"),
        ("status,order quantity,customer number", "table", "orderState"),
        ("status,xyz", "pumps-2024", "pumpState"),
    ],
)
def test_neighbours_and_the_title_choose_between_namesakes(header, name, term):
    assert terms(described(GLOSSARY, header, name))[0] == term


def test_a_term_goes_to_the_column_that_names_it_best():
    alone = described(GLOSSARY, "price,xyz", options=Options(min_confidence=0)).columns
    rivalled = described(GLOSSARY, "price,unit price", options=Options(min_confidence=0)).columns
    assert rivalled["confidence"][0] < alone["confidence"][0] - 0.1


def test_a_term_that_the_user_sets_does_not_make_a_column_of_entities():
    found = described(GLOSSARY, "x,y\n3,7\n9,12\n4,30", types={1: EX + "flow"})
    assert found.columns.select("kind", "type", "confidence").row(1) == ("number", EX + "flow", 1)


def test_an_ontology_gives_the_table_a_subject_a_class_and_properties():
    found = described(ONTOLOGY, BOOKS, "books")
    assert found.columns["is_subject"].to_list() == [True, False, False, False]
    assert terms(found)[0] == "Book"
    assert properties(found) == {1: "numberOfPages", 2: "author"}


def test_the_shape_of_values_speaks_where_there_is_no_header():
    rows = "\n".join(
        f"Ada {name},{name}@example.org,+44 20 7946 09{n}1"
        for n, name in enumerate(["Finch", "Quill", "Wren"])
    )
    found = described(ONTOLOGY, "col0,col1,col2\n" + rows, options=Options(min_confidence=0))
    assert properties(found) == {1: "email", 2: "telephone"}


def test_a_table_gets_the_same_terms_in_any_batch():
    tasks = [Task(table_of(text)) for text in ("name,born,phone\nAda Finch,1961-02-03,12", BOOKS)]
    together = annotate_tasks(tasks, ONTOLOGY, Options(min_confidence=0))[1]
    alone = annotate_tasks(tasks[1:], ONTOLOGY, Options(min_confidence=0))[0]
    assert together.columns.equals(alone.columns) and together.relations.equals(alone.relations)


def test_the_encoder_finds_a_synonym():
    try:
        load_encoder(DEFAULT_ENCODER)
    except AnnotatorError as error:
        pytest.skip(str(error))
    plain, encoded = (Options(min_confidence=0, encoder=name) for name in (None, DEFAULT_ENCODER))
    assert terms(described(GLOSSARY, "doctor,wage", options=encoded)) == ["physician", "salary"]
    assert terms(described(GLOSSARY, "doctor,wage", options=plain)) != ["physician", "salary"]


def staff(seed):
    """Codes that only training can explain: nothing in the ontology says what they look like."""
    draw = random.Random(seed)
    rows = [
        (
            "".join(draw.choices("aeklmnorst", k=7)).title(),
            f"J/{draw.choice(['ops', 'dev', 'hr'])}/{draw.randrange(9)}",
            f"site_{draw.randrange(100, 999)}",
        )
        for _ in range(5)
    ]
    return from_rows(f"t{seed}", ["", "", ""], rows)


@pytest.fixture(scope="module")
def trained():
    labels = Constraints(
        types={0: EX + "Person", 1: EX + "jobTitle", 2: EX + "Place"},
        properties={(0, 1): EX + "jobTitle", (0, 2): EX + "birthPlace"},
    )
    tasks = [Task(staff(seed), None, labels) for seed in range(8)]
    return replace(shipped(), arrays=fit_column_classifiers(tasks, ONTOLOGY.whole, None))


def test_training_learns_types_and_properties_from_values(trained):
    before, after = (
        annotate_tasks([Task(staff(99))], ONTOLOGY, Options(), model)[0] for model in (None, trained)
    )
    assert properties(before) == {}
    assert terms(after) == ["Person", "jobTitle", "Place"]
    assert properties(after) == {1: "jobTitle", 2: "birthPlace"}
    assert not after.relations["guessed"].any()


def test_a_trained_model_leaves_unfamiliar_columns_to_the_vocabulary(trained):
    found = described(ONTOLOGY, "title,pages,zz\nSalt,212,0.5\nFerry,340,0.25\nBees,96,0.75", model=trained)
    assert properties(found) == {1: "numberOfPages"}


def test_a_column_unlike_any_example_still_tells_its_likeliest_label():
    scores = np.array([[0.9, 0.1, 0.0], [0.09, 0.01, 0.0]])
    familiar, strange = calibrated(scores, 12, 0.2)
    assert familiar[0] > 0.99 and strange.sum() < 0.6 and strange[0] / strange.sum() > 0.85


def test_things_are_not_guessed_at_among_the_terms_of_a_schema_unless_asked():
    table, options = (
        "title\nPersons of Note\nBooks of Hours\nPlaces of Rest",
        Options(rivals=3, min_confidence=0),
    )
    with patch(
        "annotator.pipeline.candidates.lookup.Lookup.by_ngrams", autospec=True, side_effect=Lookup.by_ngrams
    ) as search:
        annotate_tasks([Task(table_of(table))], ONTOLOGY, options)
        assert not search.called
        annotate_tasks([Task(table_of(table), None, Constraints(link=(0,)))], ONTOLOGY, options)
        assert search.called


def test_a_stray_word_does_not_link_a_column_to_an_ontology():
    graph = graph_of(
        things("Format", "paperback|Paperback")
        + "".join(f":{name} a <http://www.w3.org/2002/07/owl#DatatypeProperty> ." for name in "abcdefgh")
    )
    found = described(graph, "title\nPaperback\nSalt and Slate\nThe Ninth Ferry\nA Winter of Bees")
    assert found.cells.is_empty()
