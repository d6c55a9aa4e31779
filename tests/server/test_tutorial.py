"""The tutorial's commands run, its corrections are made on the page, and it shows what comes of them."""

import csv
import re
import shlex
import shutil
from pathlib import Path

from playwright.sync_api import expect

from annotator.cli import main
from annotator.review import read_decisions
from tests.server.browser import settled
from tests.server.running import ROOT, serving

TUTORIAL = (ROOT / "docs" / "reviewing.md").read_text(encoding="utf-8")


def shown(heading):
    lines = TUTORIAL.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


def records(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def test_february_repeats_no_correction(page, sample, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "data" / "sample")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    lines = "".join(re.findall("```sh\n(.*?)```", TUTORIAL, re.DOTALL)).replace("\\\n", "").splitlines()
    january, (_, _, graph, option, runs), february = (shlex.split(line)[1:] for line in lines)
    corrections = shown("| Text | Search for | IRI |")

    assert main(january) == 0
    with serving(tmp_path / graph, tmp_path / "uploads", option, tmp_path / runs) as client:
        page.goto(str(client.base_url))
        page.get_by_role("link", name="january").click()
        for text, sought, iri in corrections:
            page.get_by_role("gridcell").filter(has_text=text).first.click()
            expect(page.locator(".inspector h2:visible")).to_have_text(text)
            page.get_by_label("in later files").check()
            page.get_by_label("Search the reference").fill(sought)
            page.locator(".results .card", has_text=iri).get_by_role("button").click()
            settled(page)
        page.get_by_role("button", name="Update the run's files").click()
        expect(page.locator("#toast")).to_contain_text("Since the last run")
    assert main(february) == 0

    for month in ("january", "february"):
        rows = records(f"out/{month}/annotated/{month}.csv")
        assert all(iri in row.values() for text, _, iri in corrections for row in rows if row["City"] == text)
    assert [row["City label"] for row in rows] == ["Edinburgh", "Ulm", "Portland", "Tbilisi", "Portland"]
    decided = {
        row["text"]: row["entity"]
        for row in records("out/february/crosswalk.csv")
        if row["decided"] == "true"
    }
    assert decided == {text: iri for text, _, iri in corrections}


def test_the_manuals_file_of_decisions_is_read():
    example = re.search("```json\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(read_decisions(example[1].encode(), "example")) == 6
