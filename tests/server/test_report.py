import re
import shutil

from annotator.api import annotate_files
from annotator.cli import main
from annotator.runs.finished import open_run
from annotator.runs.reporting import table_summaries


def test_the_report_counts_what_the_run_found(index, twins, tmp_path):
    tables, out = tmp_path / "tables", tmp_path / "out"
    tables.mkdir()
    (tables / "<b>twins.csv").write_text(twins)
    (tables / "<i>empty.csv").write_text("")
    for names in (
        "Ulm\nPisa\nTokyo\nRome",
        "Ulm\nPisa\nTokyo\nRome\nXanadu",
    ):  # the second run resumes the first
        (tables / "cities.csv").write_text(f"City\n{names}\n")
        annotate_files(tables, index, out, jobs=1)
    run = open_run(out)
    summaries = table_summaries(run)
    assert summaries.select("table", "cells").rows() == [("<b>twins", 8), ("cities", 5)]
    assert summaries["linked"].to_list() == [each.cells["entity"].count() for each in run]
    assert summaries["histogram"].arr.sum().to_list() == summaries["linked"].to_list()
    page = (out / "report.html").read_text()
    assert f"linked: {summaries['linked'].sum()} of 13 cells" in page
    assert "<td>&lt;b&gt;twins</td>" in page
    assert "&lt;i&gt;empty.csv: is empty" in page
    assert not re.search(r"<script|src=|href=|url\(", page)


def test_a_run_without_results_has_a_report(index, tmp_path):
    (tmp_path / "empty.csv").write_text("")
    annotate_files(tmp_path / "empty.csv", index, tmp_path / "out", jobs=1)
    assert "<b>0</b>tables" in (tmp_path / "out/report.html").read_text()


def test_gold_adds_scores_and_errors(index, sample, tmp_path):
    data, out = shutil.copytree(sample, tmp_path / "data"), tmp_path / "out"
    gold = data / "gt/cea.csv"
    gold.write_text(gold.read_text().replace("id/Paris_Texas\n", "id/Elsewhere\n"))
    annotate_files(data / "tables", index, out, targets=data / "targets", jobs=1)
    assert main(["report", str(out), "--gold", str(data)]) == 0
    page = (out / "report.html").read_text()
    assert re.search(r"<td>Paris</td><td>\S+/Paris_Texas</td><td>\S+/Elsewhere</td>", page)
    assert all(f"{task} against gold" in page for task in ("CEA", "CTA", "CPA"))
