"""`make fit` and `make benchmark`, in a copy of the checkout."""

import shutil

import polars as pl

from tests.runs.test_repository import checkout, make  # noqa: F401


def job(folder, sample):
    """The sample's ledger, laid out with its reference and the links that are expected."""
    shutil.copytree(sample / "checked" / "tables", folder / "tables")
    shutil.copy(sample / "checked" / "gt" / "cea.csv", folder / "expected.csv")
    shutil.copy(sample / "master-list" / "suppliers.csv", folder / "reference.csv")
    return folder


def weights(checkout):  # noqa: F811
    return {path.name: path.read_bytes() for path in checkout.glob("annotator/pipeline/ranking/weights/*")}


def test_make_fit_scores_any_sets_and_writes_only_when_asked(checkout, sample, tmp_path):  # noqa: F811
    before = weights(checkout)
    assert "sample, cells" in make(checkout, "fit")
    assert weights(checkout) == before

    job(tmp_path / "sets" / "jobs" / "ledger", sample)
    shutil.copytree(sample, tmp_path / "sets" / "towns")
    printed = make(checkout, "fit", f"DATA={tmp_path / 'sets'}", "OPTIONS=--write --steps decide")
    assert all(part in printed for part in ("Held-out graphs", "ledger, cells", "towns, columns"))
    assert [name for name, text in weights(checkout).items() if text != before[name]] == ["decide.json"]


def test_make_benchmark_lists_the_cells_gained_and_lost(checkout, sample, tmp_path):  # noqa: F811
    folder = job(tmp_path / "firms", sample)
    (folder / "tables" / "ledger.csv").write_text(
        "name\nUmberlin Glassworks\nQuixby\nEskdale Timber Company\n"
    )
    (folder / "expected.csv").write_text(
        "table,col,row,entity\nledger,0,1,S-023\nledger,0,2,S-011\nledger,0,3,S-007\n"
    )
    command = ["benchmark", f"DATA={folder}", "OPTIONS=--repeat 1"]
    assert "gained" not in make(checkout, *command, "OUT=out/before")

    listed = pl.read_csv(folder / "reference.csv").filter(pl.col("supplier_id") != "S-023")
    renamed = pl.when(pl.col("supplier_id") == "S-011").then(pl.lit("Quixby")).otherwise("name")
    listed.with_columns(name=renamed).write_csv(folder / "reference.csv")
    assert make(checkout, *command, "AGAINST=out/before").splitlines()[-3:] == [
        "firms: 1 gained, 1 lost",
        "  gained ledger row 2 column 0 'Quixby': no link -> S-011",
        "  lost   ledger row 1 column 0 'Umberlin Glassworks': S-023 -> no link",
    ]
