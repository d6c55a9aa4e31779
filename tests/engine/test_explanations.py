"""Explanations say what moved the score, for and against."""

from annotator.pipeline.features.declared import ENTITY_FEATURES
from annotator.pipeline.ranking.model import ENTITY_STEPS, shipped
from tests.engine.world import annotated, graph_of, things

FILMS = ["Salt Lantern", "The Ninth Ferry", "Winter Orchard", "Paper Tigers of Oum", "Glass Meridian"]
SCHEMA = ":Film rdfs:subClassOf :Work . :Novel rdfs:subClassOf :Book . :Book rdfs:subClassOf :Work ."


def evidence(graph, text, row):
    rivals = annotated(graph, text, rivals=5).rivals.filter(row=row, column=0)
    return {entity.rsplit("/", 1)[1]: lines for entity, lines in rivals.select("entity", "evidence").rows()}


def test_a_novel_does_not_fit_a_column_of_films():
    films = things("Film", *(f"f{n}|{title}" for n, title in enumerate(FILMS)))
    found = evidence(
        graph_of(SCHEMA + films + things("Novel", f"novel|{FILMS[0]}")), "\n".join(["title", *FILMS]), 1
    )
    assert list(found) == ["f0", "novel"]
    assert any("fits the rest of the column" in line for line in found["f0"])
    assert not any("fits" in line or "shares a class" in line for line in found["novel"])
    assert any(line.startswith("Against it: its class") for line in found["novel"])


def test_the_difference_that_lost_a_candidate_is_named():
    films = things("Film", *(f"f{n}|{title}" for n, title in enumerate(["Night Tram 2", *FILMS])))
    lines = evidence(graph_of(films), "\n".join(["title", "Night Tram 3", *FILMS]), 1)["f0"]
    assert any(line.startswith("Against it:") and ("number" in line or "word" in line) for line in lines)


def test_the_shipped_weights_use_every_declared_feature_and_no_other():
    used = {name for step in ENTITY_STEPS for name in shipped().networks[step].names}
    assert used == {feature.name for feature in ENTITY_FEATURES}
