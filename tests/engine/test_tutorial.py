"""The tutorial's commands run, and give what it shows."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import annotator
from annotator.cli import main

TUTORIAL = (Path(__file__).parents[2] / "docs" / "field-data.md").read_text(encoding="utf-8")


def shown(heading):
    lines = TUTORIAL.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


def test_the_tutorial(sample, tmp_path, monkeypatch, capsys):
    shutil.copytree(sample, tmp_path / "data" / "sample")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    for command in re.findall("```sh\n(.*?)```", TUTORIAL, re.DOTALL):
        assert main(shlex.split(command.replace("\\\n", ""))[1:]) == 0

    with Path("out/field/annotated/survey.csv").open(encoding="utf-8-sig") as file:
        links = [(row["Species"], row["Species label"]) for row in csv.DictReader(file, delimiter=";")]
    assert links == shown("| Species | Species label |")
    columns = annotator.open_run("out/field").annotation("survey").annotation.columns
    assert columns.drop_nulls("type").select("header", "label").rows() == shown("| Column | Class |")
    assert re.search("^> (.*)", TUTORIAL, re.MULTILINE)[1] in capsys.readouterr().out
    assert {path.suffix for path in Path("out/field-rdf/annotated").iterdir()} == {".xlsx", ".ttl"}
