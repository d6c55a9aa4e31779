"""Classes and properties from linked entities and facts."""

from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Targets
from tests.engine.world import annotated, graph_of, local, table_of, things

PEOPLE = graph_of(
    """
    :Actor rdfs:subClassOf :Person ; <http://www.w3.org/2002/07/owl#equivalentClass> :Thespian,
        <http://elsewhere.org/Actor> .
    :Chemist rdfs:subClassOf :Person .
    :born rdfs:label "birth year" . :height rdfs:label "height" .
    """
    + things(
        "Actor",
        "a|Imogen Tarbuck|:born 1961|:height 171",
        "b|Casimir Wendle|:born 1974|:height 188",
        "c|Odalys Finch|:born 1983|:height 164",
        "d|Bertram Quill|:born 1950|:height 179",
    )
    + things("Chemist", "e|Marguerite Solano|:born 1942", "f|Tobias Henrike|:born 1938")
)
NAMES = ["Imogen Tarbuck", "Casimir Wendle", "Odalys Finch", "Bertram Quill", "Marguerite Solano"]


def with_column(header, values):
    return f"name,{header}\n" + "\n".join(
        f"{name},{value}" for name, value in zip(NAMES, values, strict=True)
    )


def test_the_commonest_narrowest_class_wins_with_its_own_equivalents():
    column = annotated(PEOPLE, "\n".join(["col0", *NAMES, "Tobias Henrike"])).columns.row(0, named=True)
    assert local([column["type"]]) == ["Actor"]
    assert local(column["types"]) == ["Actor", "Person", "Thespian"]


def test_facts_or_a_plain_header_back_a_relation():
    by_facts = annotated(PEOPLE, with_column("x", [1961, 1974, 1983, 1950, 1942])).relations
    assert (local(by_facts["property"]), by_facts["guessed"].to_list()) == (["born"], [False])
    by_header = annotated(PEOPLE, with_column("height", [150, 151, 195, 199, 160])).relations
    assert (local(by_header["property"]), by_header["guessed"].to_list()) == (["height"], [False])


def test_a_threshold_of_zero_answers_all_that_is_asked_and_marks_the_guess():
    table = table_of(with_column("shelf", ["K-0041", "K-0977", "L-0120", "M-0333", "M-0500"]))
    task = Task(table, Targets(columns=(0, 1), pairs=((0, 1), (1, 0))))
    eager, strict = (annotate_tasks([task], PEOPLE, Options(min_confidence=least))[0] for least in (0, 0.9))
    assert eager.columns["type"].null_count() == 0
    assert eager.relations["guessed"].to_list() == [True, True]
    assert strict.columns["type"][1] is None
    assert strict.relations.is_empty()


def test_a_column_is_found_when_the_graph_holds_few_of_its_rows():
    strangers = [
        f"{first} {last}"
        for first in ("Zuzu", "Yorick", "Xavi", "Wim")
        for last in ("Plomp", "Vrek", "Juhl", "Nkosi", "Gwyn", "Uzun")
    ]
    rows = [f"{name},{1900 + n}" for n, name in enumerate(strangers)]
    text = "\n".join(
        ["name,birth year", *rows, "Imogen Tarbuck,1961", "Casimir Wendle,1974", "Odalys Finch,1983"]
    )
    assert annotated(PEOPLE, text).columns["kind"][0] == "entity"
