import csv
from pathlib import Path

import pytest

from annotator.cli import main
from annotator.semtab.gold import read_gold
from tests.benchmark.samples import DBO, DBR, WD, write

VOTERS = {
    "a/cea.csv": f"t,0,1,{DBR}Köln\nt,0,2,{DBR}Lyon\nt,0,3,{DBR}Graz\n",
    "b/cea.csv": f"t,0,1,{DBR}K%C3%B6ln\nt,0,2,{DBR}Lyon\nt,0,3,=1+1\n",
    "c/cea.csv": f"t,0,1,{DBR}köln\nt,0,2,{DBR}Lion\nt,0,3,\n",
    "a/cta.csv": f"t,0,{DBO}Place {DBO}Settlement {DBO}Town\n",
    "b/cta.csv": f"t,0,{DBO}Place {DBO}Settlement\n",
    "c/cta.csv": f"t,0,{DBO}Lake {DBO}Place\n",
}


@pytest.fixture(autouse=True)
def voters(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, VOTERS))


def consensus(*options):
    assert main(["consensus", "a", "b", "c", "--out", "gt", *options]) == 0
    return read_gold(Path("gt"))


def test_the_majority_becomes_gold_and_all_dissent_is_listed():
    gold = consensus()
    assert gold.cea.rows() == [("t", 1, 0, [f"{DBR}Köln"]), ("t", 2, 0, [f"{DBR}Lyon"])]
    assert gold.cta.rows() == [("t", 0, [f"{DBO}Settlement"], [f"{DBO}Place"])]
    disputes = csv.DictReader(Path("gt/disputed.csv").read_text().splitlines())
    assert [(row["task"], row["row"], row["accepted"], row["answer of b"]) for row in disputes] == [
        ("cea", "2", f"{DBR}Lyon", f"{DBR}Lyon"),
        ("cea", "3", "", "'=1+1"),
        ("cta", "", f"{DBO}Settlement", f"{DBO}Place {DBO}Settlement"),
    ]


@pytest.mark.parametrize(("votes", "rows"), [("3", [1]), ("1", [1, 2])])
def test_the_threshold_is_settable_but_a_tie_is_never_gold(votes, rows):
    assert consensus("--min-votes", votes).cea["row"].to_list() == rows


def test_wikidata_ids_equal_their_iris():
    write(Path(), {"x/cea.csv": "t,5,0,Q1\n", "y/cea.csv": f"t,5,0,{WD}Q1\n"})
    assert main(["consensus", "x", "y", "--out", "gt"]) == 0
    assert read_gold(Path("gt")).cea.rows() == [("t", 5, 0, [f"{WD}Q1"])]


@pytest.mark.parametrize(
    "arguments", ["a b --out a", "a --out gt", "a ./a --out gt", "a b --out gt --min-votes 3"]
)
def test_bad_requests_write_nothing(arguments):
    assert main(["consensus", *arguments.split()]) == 1
    assert Path("a/cea.csv").read_text() == VOTERS["a/cea.csv"]
    assert not Path("gt").exists()
