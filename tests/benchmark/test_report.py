import re
from dataclasses import replace

import polars as pl
import pytest

from annotator.api import annotate_files
from annotator.cli import main
from annotator.pipeline.annotation import CELLS
from annotator.results.submissions import submissions
from annotator.runs.checkpoints import write_results
from annotator.runs.finished import open_run
from annotator.runs.reporting import table_summaries, write_report
from annotator.semtab.formats import Format
from tests.benchmark.samples import DBR, TOWNS, write
from tests.benchmark.test_error_kinds import GRAPH


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    write(tmp_path, TOWNS | {"graph.nt": GRAPH})
    options = {"targets": tmp_path / "targets", "jobs": 1, "min_confidence": 0.2}
    annotate_files(tmp_path / "tables", tmp_path / "graph.nt", tmp_path / "out", **options)
    return tmp_path / "out"


def sections(out):
    return dict(re.findall(r"<h2>(.*?)</h2>(.*?)</section>", (out / "report.html").read_text("utf-8"), re.S))


def test_scores_and_kinds_lead_and_missing_links_are_listed(out):
    gold = f"towns,0,1,{DBR}Graz\ntowns,0,2,{DBR}Bern\ntowns,0,4,{DBR}Atlantis\n"
    write(out.parent, {"gt/cea.csv": gold})
    assert main(["report", str(out), "--gold", str(out.parent)]) == 0
    found = sections(out)
    assert list(found)[:2] == ["Scores against gold", "Errors by kind"]
    assert "<b>0.400</b>CEA F1" in found["Scores against gold"]
    assert "wrong link" in found["Errors by kind"] and "missing link" in found["Errors by kind"]
    assert "<td>Lyon</td>" in found["CEA against gold: 1 wrong"]
    assert "<td>Atlantis</td>" in found["CEA against gold: 1 missing"]
    assert main(["report", str(out), "--gold", str(out.parent), "--graph", str(out.parent / "graph.nt")]) == 0
    assert "not in the graph, and left alone" in sections(out)["Errors by kind"]


def test_gold_for_other_tables_gets_a_warning(out, capsys):
    gold = write(out.parent / "other", {"cea.csv": f"lakes,0,1,{DBR}Graz\n"})
    assert main(["report", str(out), "--gold", str(gold)]) == 0
    assert "shares no table" in capsys.readouterr().err
    assert "shares no table" in sections(out)["Scores against gold"]


def test_guesses_lists_broader_terms_and_other_columns_are_shown(out):
    run = open_run(out)
    found, [entry] = run.annotation("towns"), run.entries

    def link(text):
        return pl.DataFrame([(1, 0, text, DBR + "Graz", "Graz", 0.9)], CELLS, orient="row")

    columns = found.columns.with_columns(kind=pl.lit("number"), type=pl.lit("x"), label=pl.lit("height"))
    found = replace(found, listed=link("<item>"), broader=link("Old Graz"), columns=columns)
    write_results(run.folder, entry.checkpoint, [found], {})
    entry.notes = [["towns", "read as Windows-1250"]]
    write_report(run)
    shown = sections(out)
    assert "read as Windows-1250" in shown["How the files were read"]
    assert "<td>&lt;item&gt;</td>" in shown["Cells that list several entities"]
    assert "<td>Old Graz</td>" in shown["Broader terms"]
    assert "<td>height</td>" in shown["Classes of other columns"]


def test_a_cell_that_lists_entities_is_linked_to_each(out, capsys):
    run = open_run(out)
    items = [(4, 0, name, DBR + name, name, 0.9) for name in ("Graz", "Bern")]
    found = replace(run.annotation("towns"), listed=pl.DataFrame(items, CELLS, orient="row"))
    lines = submissions([found], Format.semtab2019, nil=True)["cea"].text.decode()
    assert lines.splitlines()[3:] == [f"towns,0,4,{DBR}Graz", f"towns,0,4,{DBR}Bern"]
    write_results(run.folder, run.entries[0].checkpoint, [found], {})
    assert table_summaries(run)["linked"].to_list() == [4]
    write(out, {"cea.csv": lines})
    assert main(["evaluate", str(out), "--gold", str(out.parent), "--lenient", "--json"]) == 0
    assert '"precision": 0.75' in capsys.readouterr().out
