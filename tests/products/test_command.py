import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
FILES = {
    "pairs.csv": "pair_id,title_left,title_right,label,kind\na,pan,pan,1,x\nb,pan,sock,0,x\nc,pan,pan,1,y\n",
    "maybe.csv": "title_left,title_right,label\nlamp,lamp,maybe\n",
    "offers.csv": "id,name,lvl1\n1,lamp,Home\n2,sock,Clothes\n",
    "twice.csv": "id,name\n1,lamp\n1,sock\n",
    "short.csv": "a,1\nb,0\n",
    "page.html": "<p>Nothing for sale</p>",
}


@pytest.fixture(autouse=True)
def files(tmp_path):
    shutil.copy(ROOT / "tests/products/models/classification-1.zip", tmp_path / "classes")
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("match offers.csv --out out", "offers.csv: has no column title_left"),
        ("match absent.csv --out out", "absent.csv: No such file"),
        ("match pairs.csv --out pairs.csv", "pairs.csv: is an input"),
        ("match pairs.csv --out .", "is a folder"),
        ("match pairs.csv --column titel=x --out out", "'titel' is no field"),
        ("match pairs.csv --column brand=maker --out out", "pairs.csv: has no column 'maker'"),
        ("match pairs.csv --model offers.csv --out out", "offers.csv: is damaged"),
        ("match pairs.csv --model classes --out out", "classes: is a classification model"),
        ("link offers.csv pairs.csv --out .", "pairs.csv: is an input"),
        ("link offers.csv twice.csv --out out", "twice.csv: has several offers with the id '1'"),
        ("train matching pairs.csv --out out", "pairs.csv: has 2 matches and 1 other pairs"),
        ("train matching maybe.csv --out out", "maybe.csv: has the label 'maybe'"),
        ("train classification twice.csv --out out", "twice.csv: has no class columns"),
        ("train classification offers.csv --encoder . --out out", "cannot load the encoder"),
        ("offers page.html --out out", "page.html: no page marks up"),
        ("offers . --out page.html", "page.html: was edited, or annotator did not write it"),
        ("evaluate short.csv --gold pairs.csv", "short.csv: has no answer for 1 ids, such as 'c'"),
    ],
)
def test_bad_input_gets_one_line(products, command, complaint):
    assert complaint in products(command, fails=True)
    assert not Path("out").exists()
    assert all(Path(name).read_text() == text for name, text in FILES.items())


def test_matching_is_scored_by_kind(products):
    Path("answers.csv").write_text("c,0\nb,1\na,1\n")
    scores = json.loads(products("evaluate answers.csv --gold pairs.csv --json"))
    assert {name: round(its["f1"]) for name, its in scores.items()} == {"all": 50, "kind x": 67, "kind y": 0}


def test_classification_is_scored_by_weighted_f1_over_levels(products):
    Path("gold.csv").write_text("ID,lvl1,lvl2\n1,A,a\n2,A,a\n3,A,a\n4,A,b\n")
    Path("answers.csv").write_text("1,A,a\n2,A,a\n3,A,a\n4,A,a\n")
    scores = json.loads(products("evaluate answers.csv --gold gold.csv --json"))
    assert scores["all"]["f1"] == pytest.approx(100 * (1 + 3 / 4 * 6 / 7) / 2)


def test_formulas_stay_text_and_still_score(products):
    Path("odd.csv").write_text(
        "pair_id,title_left,title_right,label\n=A1,pan,pan,1\n-5#-6,pan,sock,0\n-1+A1,a,b,0\n"
    )
    products("match odd.csv --out answers.csv")
    assert Path("answers.csv").read_text() == "'=A1,1\n-5#-6,0\n'-1+A1,0\n"
    assert "f1 100.00" in products("evaluate answers.csv --gold odd.csv")


def replace_part(name, data):
    with zipfile.ZipFile("classes") as old, zipfile.ZipFile("changed", "w") as new:
        for part in old.namelist():
            new.writestr(part, data if part == name else old.read(part))


def test_a_later_format_is_refused(products):
    replace_part("model.json", '{"format": 3, "task": "classification"}')
    assert "format 3 is newer" in products("classify offers.csv --model changed --out out", fails=True)


def test_a_pickle_in_a_model_is_not_run(products):
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    buffer = io.BytesIO()
    np.save(buffer, np.array([Marker()]), allow_pickle=True)
    replace_part("coefficients.npy", buffer.getvalue())
    assert "is damaged" in products("classify offers.csv --model changed --out out", fails=True)
    assert not Path("ran").exists()


def test_without_the_extra_one_line_says_what_to_install():
    command = [sys.executable, "-S", "-m", "annotator", "products", "match", "a.csv", "--out", "b.csv"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)  # -S: no packages
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "pip install 'annotator[products]'" in done.stderr
