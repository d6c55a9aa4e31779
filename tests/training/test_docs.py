"""The examples on the page on training run, and give what it says."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import annotator
from annotator.cli import main
from annotator.pipeline.ranking.model import ENTITY_STEPS, features_of
from scripts.write_feature_reference import reference

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def checkout(sample, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "data" / "sample")
    monkeypatch.chdir(tmp_path)


def links(result):
    return dict(result.annotation.cells.drop_nulls("entity").select("text", "entity").rows())


def test_the_training_page(capsys):
    for command in blocks("training.md", "sh")[0].replace("\\\n", "").splitlines():
        assert main(shlex.split(command)[1:]) == 0
    before, after = re.search(
        r"^cells +44 .* (\S+) -> (\S+)$", capsys.readouterr().out, re.MULTILINE
    ).groups()
    assert float(after) > float(before) + 0.02
    assert "SKDLTM,S-007," in Path("out/payments/annotated/payments.csv").read_text(encoding="utf-8")

    exec(blocks("training.md", "python")[0], names := {})
    assert links(names["result"]).items() >= {"SKDLTM": "S-007", "Umberlin Glassworks": "S-023"}.items()
    assert not links(names["result"]).keys() & {"JNPRRW", "SRRLWD", "PETTY CASH"}


def test_the_example_of_an_own_feature():
    _, code = blocks("training.md", "python")
    assert len(code.splitlines()) < 40
    exec(code, names := {})
    assert links(names["result"]).items() >= {"JNPRRW": "S-013", "SRRLWD": "S-021"}.items()
    with pytest.raises(annotator.AnnotatorError, match=r"ledger\.same_code"):
        annotator.annotate("data/sample/checked/payments.csv", names["graph"], model="out/codes.model")


def test_the_feature_reference_has_each_feature_with_its_sentence():
    listed = set(re.findall(r"^\| `(.+?)` \| [a-z ]+ \| (.+) \|$", reference(), re.MULTILINE))
    steps = (*ENTITY_STEPS, "type", "property")
    assert listed == {(each.name, each.sentence) for step in steps for each in features_of(step)}
