"""The tutorial's commands run, and give what it shows."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import annotator
from annotator.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "graphs.md"
TUTORIAL = PAGE.read_text(encoding="utf-8").split("## Example: field data")[1]


def shown(heading):
    lines = TUTORIAL.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


def test_the_tutorial(sample, tmp_path, monkeypatch, capsys):
    shutil.copytree(sample, tmp_path / "data" / "sample")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    (commands,) = re.findall("```sh\n(.*?)```", TUTORIAL, re.DOTALL)
    for command in commands.replace("\\\n", "").splitlines():
        assert main(shlex.split(command)[1:]) == 0

    with Path("out/field/annotated/survey.csv").open(encoding="utf-8-sig") as file:
        links = [(row["Species"], row["Species label"]) for row in csv.DictReader(file, delimiter=";")]
    assert links == [
        ("Q.robur", "Quercus robur"),
        ("Fagus sylvatica L.", "Fagus sylvatica"),
        ("B. pendula", "Betula pendula"),
        ("C. pendula", "Carex pendula"),
        ("black alder", "Alnus glutinosa"),
        ("Quercus rubbra", "Quercus rubra"),
        ("Pinus sylvestris", ""),
        ("unknown", ""),
    ]
    assert set(shown("| Species | Species label |")) <= set(links)
    columns = annotator.open_run("out/field").annotation("survey").annotation.columns
    assert columns.drop_nulls("type").select("header", "label").rows() == [
        ("Species", "species"),
        ("Family", "family"),
        ("height_cm", "height"),
        ("Temp (°C)", "temperature"),
        ("Ca", "calcium"),
    ]
    assert re.search("^> (.*)", TUTORIAL, re.MULTILINE)[1] in capsys.readouterr().out
    assert {path.suffix for path in Path("out/field/annotated").iterdir()} == {".csv", ".xlsx", ".ttl"}
