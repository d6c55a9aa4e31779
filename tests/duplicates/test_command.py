import pandas as pd
import polars as pl
import pytest

import annotator
from annotator.cli import main

FIRMS = """\
Firm;Town;Phone
Aldermoor Joinery Ltd;Kendal;01539 555 014
Brackwater Dairy;Ludlow;01584 555 772
"Corvane Instruments";Hexham;01434 555 309
ALDERMOOR JOINERY;Kendal;01539 555014
Dunmarrow Press;Oban
=Eskdale Timber;Thirsk;01845 555 120
Brackwater Dairy;Ludlow;01584 555 772
"""
CLUSTERS = [0, 1, 2, 0, 3, 4, 1]


def dedupe(path, out, *options):
    return main(["dedupe", str(path), "--out", str(out), *options])


@pytest.fixture
def firms(tmp_path):
    (tmp_path / "firms.csv").write_text(FIRMS)
    return tmp_path / "firms.csv"


def test_the_file_comes_back_as_written_with_two_more_columns(firms, tmp_path, capsys):
    assert dedupe(firms, tmp_path / "out") == 0
    lines = [line.rsplit(";", 2) for line in (tmp_path / "out/annotated/firms.csv").read_text().splitlines()]
    own, clusters, confidences = zip(*lines, strict=True)
    assert list(own) == FIRMS.replace("Oban", "Oban;").replace("=", "'=").splitlines()
    assert clusters == ("cluster", *map(str, CLUSTERS))
    assert confidences[0] == "cluster confidence"
    assert all(0.5 < float(each) <= 1 for each in confidences[1:])
    assert "7 rows in 5 clusters, 2 with duplicates" in capsys.readouterr().out


def test_reading_options_apply(tmp_path):
    (tmp_path / "towns.csv").write_bytes("Forlì\nCantù\nForlì\n".encode("cp1252"))
    assert dedupe(tmp_path / "towns.csv", tmp_path, "--no-header", "--encoding", "cp1252") == 0
    written = pl.read_csv(tmp_path / "annotated/towns.csv", has_header=False)
    assert written[:, :2].rows() == [("Forlì", 0), ("Cantù", 1), ("Forlì", 0)]


def test_neither_the_input_nor_an_edited_result_is_replaced(firms, tmp_path, capsys):
    result = tmp_path / "annotated/firms.csv"
    assert dedupe(firms, tmp_path) == dedupe(firms, tmp_path) == 0
    assert dedupe(result, tmp_path) == 1
    result.write_text("mine")
    assert dedupe(firms, tmp_path) == 1
    assert result.read_text() == "mine"
    assert "was edited" in capsys.readouterr().err


def test_a_frame_comes_back_as_a_copy_of_its_own_kind(firms):
    frame = pd.read_csv(firms, sep=";").set_axis(list("gfedcba"))
    found = annotator.dedupe(frame)
    assert found.columns.tolist() == [*frame.columns, "cluster", "cluster confidence"]
    assert found.iloc[:, :3].equals(frame)
    assert found["cluster"].tolist() == CLUSTERS
    again = annotator.dedupe(pl.read_csv(firms, separator=";").with_columns(cluster=pl.lit("mine")))
    assert again["cluster"].to_list() == ["mine"] * 7
    assert again["cluster 2"].to_list() == CLUSTERS
    with pytest.raises(TypeError, match="DataFrame"):
        annotator.dedupe("firms.csv")


@pytest.mark.parametrize(
    ("columns", "clusters"),
    [
        ({"name": []}, []),
        ({"name": ["Oban"]}, [0]),
        ({"name": ["", "Oban", "", "oban"]}, [0, 1, 2, 1]),
        ({"name": ["!!", "?", "!!"]}, [0, 1, 0]),
        ({"width": [3, 4, 3], "height": [7, 9, 7]}, [0, 1, 0]),
    ],
)
def test_tables_with_next_to_nothing(columns, clusters):
    assert annotator.dedupe(pl.DataFrame(columns))["cluster"].to_list() == clusters
