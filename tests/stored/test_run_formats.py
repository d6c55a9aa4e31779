"""`format-2/run.zip` is the run on `format-1/towns.csv`, and on a workbook of it with a hidden sheet."""

import io
import shutil
from pathlib import Path

import openpyxl
import pytest

import annotator
from annotator.results.sheets import to_csv
from annotator.results.workbook import to_xlsx
from annotator.runs.finished import open_run
from tests.runs.folders import ID, contents

STORED = Path(__file__).parent


@pytest.fixture
def out(tmp_path):
    shutil.unpack_archive(STORED / "format-2/run.zip", tmp_path / "out")
    return tmp_path / "out"


def test_a_run_opens_with_its_links_evidence_and_files(out):
    for result in (run := annotator.open_run(out)):
        assert result.cells["entity"].tolist() == [ID + name for name in ("Ulm", "Pisa", "Germany", "Italy")]
        assert len(result.relations) == 1 and len(result.rivals) >= 4
    assert run.tables == ["book#Towns", "towns"]
    book, towns = open_run(out)
    assert to_csv(towns).splitlines()[1:] == (out / "annotated/towns.csv").read_bytes().splitlines()[1:]
    shown, hidden = openpyxl.load_workbook(io.BytesIO(to_xlsx(book)))
    assert (shown["C2"].value, hidden.sheet_state, hidden["B2"].value) == (ID + "Ulm", "hidden", 7)


def test_a_later_run_knows_its_files_and_keeps_those_of_other_tables(out):
    before = contents(out)
    run = annotator.annotate_files(STORED / "format-1/towns.csv", STORED / "format-1/graph.ttl", out)
    assert not run.problems and not run.warnings
    assert contents(out)["annotated/book.xlsx"] == before["annotated/book.xlsx"]
