"""The official scorers' results on the public benchmarks, where these lie beside the checkout."""

import csv
import json
from pathlib import Path

import pytest

from annotator.cli import main
from annotator.semtab.gold import read_gold

BENCHMARKS = Path(__file__).parents[3] / "shared" / "benchmarks"
EXPECTED = BENCHMARKS / "scoring-cases" / "expected.csv"
CASES = list(csv.DictReader(EXPECTED.read_text().splitlines())) if EXPECTED.is_file() else []
pytestmark = pytest.mark.skipif(not CASES, reason="needs ../shared")


@pytest.mark.parametrize("case", CASES, ids=[case["submission"] for case in CASES])
def test_default_options_reproduce_the_official_scorer(case, capsys):
    gold = (BENCHMARKS / case["gold"]).parent
    status = main(["evaluate", str(EXPECTED.with_name(case["submission"])), "--gold", str(gold), "--json"])
    printed = capsys.readouterr()
    if case["error"]:
        assert status == 1
        assert "duplicate" in printed.err
        return
    expected = {name: float(case[name]) for name in ("precision", "recall", "f1", "ah", "ap") if case[name]}
    scores = json.loads(printed.out)[case["task"]]
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "rules", "format"),
    [
        ("semtab2019-r1", "2019-round1", "semtab2019"),
        ("limaye", "2019", "semtab2019"),
        ("synthetic", "2019", "semtab2019"),
        ("toughtables-wd", "2020+", "semtab2020"),
        ("biodivtab-wd", "biodivtab-2021", "semtab2020"),
        ("biodivtab-dbp", "biodivtab-2022", "semtab2019"),
    ],
)
def test_rules_and_format_are_told_from_the_files(name, rules, format):
    gold = read_gold(BENCHMARKS / name)
    assert (gold.rules.name, gold.format) == (rules, format)
