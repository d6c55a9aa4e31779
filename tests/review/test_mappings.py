"""Crosswalks, with the `sssom` package as the judge of what is written and the author of what is read."""

import csv
import io
from dataclasses import replace

import polars as pl
import pytest

from annotator.errors import AnnotatorError
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.crosswalk import crosswalk, to_csv
from annotator.results.sssom import to_sssom
from annotator.runs.decisions import open_decisions
from annotator.tables.table import from_rows

ID = "http://example.org/id/"
TEXTS = ["Ulm", " Ulm", 'The "Big" #1', "=1+1", "Paris", "Paris", "Qqqq", "", "Bavarian town"]


@pytest.fixture(scope="module")
def pairs(sample_graph):
    decided = Constraints(
        {(3, 0): f"{ID}Tokyo", (4, 0): None, (5, 0): f"{ID}Paris", (6, 0): f"{ID}Paris_Texas"}
    )
    task = Task(from_rows("towns", ["City"], [[text] for text in TEXTS]), constraints=decided)
    (found,) = annotate_tasks([task], sample_graph, Options())
    broader = found.cells.tail(1).with_columns(entity=pl.lit(f"{ID}Germany"))
    return crosswalk([(replace(found, broader=broader), decided)])


def test_the_crosswalk_has_each_distinct_text_and_answer(pairs):
    rows = list(csv.DictReader(io.StringIO(to_csv(pairs).decode())))
    assert [
        (r["text"], r["entity"].removeprefix(ID), r["relation"], r["cells"], r["decided"]) for r in rows
    ] == [
        ("'=1+1", "", "none", "1", "true"),
        ("Bavarian town", "Germany", "broader", "1", "false"),
        ("Paris", "Paris", "same", "1", "true"),
        ("Paris", "Paris_Texas", "same", "1", "true"),
        ("Qqqq", "", "none", "1", "false"),
        ('The "Big" #1', "Tokyo", "same", "1", "true"),
        ("Ulm", "Ulm", "same", "2", "false"),
    ]
    assert to_sssom(crosswalk([])).decode().splitlines()[-1].startswith("subject_label\t")


def test_sssom_accepts_what_is_written_and_its_own_output_is_read(pairs, sample_graph, tmp_path):
    parsers, writers = pytest.importorskip("sssom.parsers"), pytest.importorskip("sssom.writers")
    from sssom.constants import SchemaValidationType as Check
    from sssom.validators import validate

    (path := tmp_path / "towns.sssom.tsv").write_bytes(to_sssom(pairs))
    mappings = parsers.parse_sssom_table(path)
    validate(mappings, [Check.JsonSchema, Check.PrefixMapCompleteness, Check.StrictCurieFormat])
    assert len(mappings.df) == 6
    writers.write_tsv(mappings, path)

    decisions = open_decisions(path)
    fitted = decisions.fit(from_rows("later", ["Guest", "City"], [["Ulm", t] for t in TEXTS]), sample_graph)
    assert fitted.constraints.cells == {
        (3, 1): f"{ID}Tokyo",
        (4, 1): None,
    }
    assert ["several entities" in line for line in decisions.unfit(fitted.outcomes)] == [True, True, False]


def test_ids_of_any_shape_come_back(pairs, tmp_path):
    ids = [
        "A 7/b",
        "0012",
        "MESH:D003",
        "http://purl.obolibrary.org/obo/HP_0000118",
        "http://other.test/id/a#b",
    ]
    ids += ["http://other.test/id/"]
    linked = pairs.head(len(ids)).with_columns(entity=pl.Series(ids), relation=pl.lit("same"), decided=True)
    (path := tmp_path / "ids.sssom.tsv").write_bytes(to_sssom(linked))
    assert [rule.entity for rule in open_decisions(path).all] == ids
    assert "\tHP:0000118\t" in path.read_text()


def test_only_exact_literal_mappings_become_rules(sample_graph, tmp_path):
    (path := tmp_path / "theirs.sssom.tsv").write_text(
        f"# curie_map:\n#   ex: {ID}\n# subject_type: rdfs literal\n"
        "subject_label\tpredicate_id\tpredicate_modifier\tobject_id\n"
        "Edo\tskos:exactMatch\t\tex:Tokyo\nUlm\tskos:exactMatch\tNot\tex:Pisa\nPisa\tskos:broadMatch\t\tex:Italy\n"
    )
    table = from_rows("any", ["a", "b"], [["Ulm", "Edo"], ["Pisa", "x"]])
    assert open_decisions(path).fit(table, sample_graph).constraints.cells == {(1, 1): f"{ID}Tokyo"}
    for content in (
        "",
        "a\tb\n1\t2\n",
        "#a: [\nsubject_label\n",
        "subject_label\tpredicate_id\tobject_id\na\tb\tc",
    ):
        path.write_text(content)
        with pytest.raises(AnnotatorError, match=r"theirs\.sssom\.tsv: "):
            open_decisions(path)
