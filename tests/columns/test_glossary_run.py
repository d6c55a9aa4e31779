"""A run with a glossary answers for columns, and says so."""

from annotator.cli import main


def test_the_summary_and_the_report_count_terms_and_not_cells(tmp_path, capsys):
    (glossary := tmp_path / "glossary.csv").write_text(
        "term,definition\nCustomer number,Identifies the buyer.\nShipping date,The day of dispatch.\n"
    )
    (orders := tmp_path / "orders.csv").write_text("customer_number,shipping_date\n17,2024-03-01\n")
    out = tmp_path / "out"
    options = ["--graph", glossary, "--cache", tmp_path / "cache", "--out", out]
    assert main(["annotate", str(orders), *map(str, options)]) == 0
    assert "1 table, 2 terms found for columns" in capsys.readouterr().out
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "Shipping date" in report and "0 of 0" not in report and "need of review" not in report
