import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.benchmark.gold import read_gold
from annotator.benchmark.scoring import Submission, read_submission, score
from annotator.cli import main
from annotator.semtab.gold import Gold
from tests.benchmark.samples import DBO, DBR, TOWNS, WD, WDT, write

CELLS = f"towns,0,1,{DBR}graz\ntowns,0,2,{DBR}Lyons\ntowns,0,3,{DBR}Köln\ntowns,1,1,{DBR}Austria\n"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        write(Path(), files)
        status = main(["evaluate", "out", *options, "--gold", "gt", "--json"])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def test_2019_links_ignore_case_and_strays_but_decode_only_when_lenient(evaluate):
    files = TOWNS | {"out/cea.csv": CELLS}
    assert evaluate(files) == {"cea": pytest.approx({"precision": 2 / 3, "recall": 2 / 4, "f1": 4 / 7})}
    assert evaluate(files, "--lenient")["cea"]["precision"] == 1


def test_2019_classes(evaluate):
    classes = f"towns,0,{DBO}City {DBO}city {DBO}Place {DBO}Lake\ntowns,1,{DBO}Country\n"
    assert evaluate(TOWNS | {"out/cta.csv": classes}) == {"cta": {"ah": (0.5 - 1) / 2, "ap": 1 / 4}}
    assert evaluate({}, "--lenient") == {"cta": {"ah": 0.5, "ap": 1 / 3}}


@pytest.mark.parametrize(("answer", "credit"), [("Q2", 1), ("Q3", 0.8), ("Q4", 0), ("q5", 0.49), ("Q6", 0)])
def test_2020_classes_earn_partial_credit_and_strays_count(evaluate, answer, credit):
    files = {
        "gt/cta.csv": f"t,0,{WD}Q1 {WD}Q2\n",
        "gt/cta_gt_ancestor.json": json.dumps(
            {f"{WD}Q1": {f"{WD}Q3": "2", f"{WD}Q4": "6"}, f"{WD}Q2": {f"{WD}Q3": 1}}
        ),
        "gt/cta_descendants.json.gz": json.dumps({f"{WD}Q1": {f"{WD}Q5": "2", f"{WD}Q6": "4"}}),
        "out/cta.csv": f"t,0,{answer}\nt,9,Q1\n",
    }
    scores = evaluate(files)["cta"]
    assert (scores["precision"], scores["recall"]) == pytest.approx((credit / 2, credit))


def test_2020_properties_need_the_direct_prefix(evaluate):
    gold = "".join(f"t,0,{column},{WDT}P17\n" for column in (1, 2, 3, 4))
    answers = f"t,0,1,P17\nt,0,2,{WDT}P17\nt,0,3,{WD}P17\nt,0,4,\n"
    assert evaluate({"gt/cpa.csv": gold, "out/cpa.csv": answers})["cpa"]["precision"] == 0.5


@pytest.mark.parametrize(
    ("rules", "f1"), [("2019", 1), ("2020+", 1), ("biodivtab-2021", 0.5), ("biodivtab-2022", 1)]
)
def test_nil(evaluate, rules, f1):
    lines = f"t,1,1,NIL\nt,2,2,{WD}Q1\n"
    assert evaluate({"gt/cea.csv": lines, "out/cea.csv": lines}, "--rules", rules)["cea"]["f1"] == f1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"out/cea.csv": CELLS + "towns,0,1,x\n"},
            "out: duplicate CEA answers for table towns, row 1, column 0",
        ),
        ({"out/cea.csv": f"towns,0,1,{DBR}Graz,_Styria\n"}, "cea.csv: line 1 is not of the form"),
        ({"out/cea.csv": f"towns,2,0,{DBR}Lyon\n"}, "pass --format semtab2020"),
        ({"out/notes.txt": ""}, "no submission file"),
        ({"out/cta.csv": "", "gt/cta_ancestors.json": "[1"}, "cta_ancestors.json: not a JSON map"),
        ({"out/cpa.csv": "", "gt/cpa.csv": ""}, "covers none of the submitted tasks"),
        ({}, "out: no such file"),
    ],
)
def test_bad_input_gets_a_clear_message(evaluate, files, message):
    assert message in evaluate(TOWNS | files)


def test_a_submission_in_the_other_format_can_be_named_so(evaluate):
    files = TOWNS | {"out/cea.csv": f"towns,2,0,{DBR}Lyon\n"}
    assert evaluate(files, "--format", "semtab2020")["cea"]["precision"] == 1


def test_an_empty_submission_scores_zero(evaluate):
    scores = evaluate(TOWNS | {f"out/{task}.csv": "" for task in ("cea", "cta", "cpa")})
    assert (scores["cea"]["f1"], scores["cta"]["ah"], scores["cpa"]["precision"]) == (0, 0, 0)


def test_scores_by_kind_of_noise(evaluate):
    noise = "table,column,row,noise\ntowns,0,2,typo\ntowns,0,3,typo\ntowns,0,3,alias\ntowns,0,4,nil\n"
    kinds = evaluate(TOWNS | {"gt/noise.csv": noise, "out/cea.csv": CELLS})["cea"]["by_noise"]
    assert {kind: (its["cells"], its["recall"], its["wrong"]) for kind, its in kinds.items()} == {
        "alias": (1, 0, 1),
        "nil": (1, 0, 0),
        "none": (1, 1, 0),
        "typo": (2, 0.5, 0.5),
    }


def test_the_leaderboard_resamples_whole_tables_in_pairs(evaluate, capsys):
    def cells(right_tables):
        return "".join(f"t{t},0,{row},{DBR}{t < right_tables}\n" for t in range(40) for row in range(1, 26))

    files = {"gt/cea.csv": cells(40), "out/cea.csv": cells(20), "best/cea.csv": cells(25)}
    board = evaluate(files, "best")
    leader, second = board["cea"]
    assert [(entry["submission"], entry["f1"]) for entry in board["cea"]] == [("best", 0.625), ("out", 0.5)]
    assert second["interval"] == pytest.approx([0.35, 0.65], abs=0.03)  # binomial over 40, not 1,000
    assert leader["interval"][0] < second["interval"][1]
    assert second["behind"][0] > 0
    assert evaluate({}, "best") == board
    assert main(["evaluate", "out", "best", "--gold", "gt"]) == 0
    assert "best      0.625   0.625  0.625" in capsys.readouterr().out


def test_ah_as_a_share_of_the_highest(evaluate):
    files = TOWNS | {"out/cta.csv": f"towns,0,{DBO}City\n", "other/cea.csv": CELLS}
    (entry,) = evaluate(files, "other")["cta"]
    assert entry["ah_share"] == pytest.approx(1 / 3)


IRIS = st.sampled_from(["a", "A", "b", "%61", "c"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.dictionaries(st.integers(0, 6), st.lists(IRIS, min_size=1), min_size=1),
    st.dictionaries(st.integers(0, 6), IRIS, min_size=1),
)
def test_scores_equal_a_count_by_hand(truth, answers):
    def frame(name, values):
        return pl.DataFrame({"table": "t", "row": list(values), "column": 0, name: list(values.values())})

    asked = [row for row in answers if row in truth]
    right = sum(answers[row].lower() in map(str.lower, truth[row]) for row in asked)
    scores = score(Submission(frame("answer", answers)), Gold(frame("answers", truth)), lenient=False)["cea"]
    assert (scores["precision"], scores["recall"]) == (right / max(len(asked), 1), right / len(truth))


def test_lenient_ignores_equivalent_classes_only_if_the_gold_never_lists_them(evaluate):
    files = TOWNS | {"out/cta.csv": f"towns,0,{DBO}City {DBO}Location {DBO}Wikidata:Q11424\n"}
    assert evaluate(files, "--lenient")["cta"] == {"ah": 1, "ap": 1}
    assert evaluate(files)["cta"]["ah"] == -1 / 2
    listing = {"gt/cta.csv": f"towns,0,{DBO}City,{DBO}Location\n"}
    assert evaluate(listing, "--lenient")["cta"]["ah"] == 1 + 0.5 - 1


def test_gold_without_okay_classes_takes_one_class_a_column(evaluate):
    files = {
        "gt/cta.csv": f"t,0,{DBO}City\nt,1,{DBO}Lake\n",
        "out/cta.csv": f"t,0,{DBO}City\nt,7,{DBO}City\n",
    }
    assert evaluate(files)["cta"] == pytest.approx({"precision": 1, "recall": 1 / 2, "f1": 2 / 3})
    sets = {"out/cta.csv": f"t,0,{DBO}City {DBO}Place\n"}
    assert evaluate(sets)["cta"] == {"ah": 0, "ap": 1 / 2}
    assert evaluate(sets, "--rules", "2019-round1")["cta"]["f1"] == 0


def test_a_master_lists_ids_are_compared_exactly_and_an_empty_one_means_no_link(evaluate):
    gold = "table,col,row,entity\nt,0,1,007\nt,0,2,AB 12\nt,0,3,x1 x2\nt,0,4,ab\nt,0,5,\nt,0,6,\n"
    links = "t,0,1,007\nt,0,2,AB 12\nt,0,3,x2\nt,0,4,AB\nt,0,5,007\nt,0,6,NIL\n"
    scores = evaluate({"gt/answers.csv": gold, "out/cea.csv": links})["cea"]
    assert (scores["precision"], scores["recall"]) == (3 / 5, 3 / 4)


def test_scoring_from_python_as_the_manual_shows(tmp_path):
    gold = read_gold(write(tmp_path, TOWNS | {"out/cea.csv": CELLS}))
    assert score(read_submission(tmp_path / "out", gold.format), gold, lenient=False)["cea"]["recall"] == 0.5
