"""Taking the added columns out of an annotated file gives back the user's cells."""

import datetime
import io
import random
import re
from dataclasses import replace

import openpyxl
import polars as pl
import pytest

from annotator.pipeline.annotation import CELLS
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results import sheets
from annotator.results.added_columns import link_frames
from annotator.results.large_csv import plain_lines
from annotator.results.sheets import guarded_csv, to_csv
from annotator.results.workbook import to_xlsx
from annotator.tables.read import read_bytes
from annotator.text.formulas import quote_cells, quote_frame
from tests.tables.files import annotated, as_csv, records, saved
from tests.tables.test_workbooks import converted, needs_libreoffice, opened

PLACES = [("Berlin", "Germany"), ("Vienna", "Austria"), ("München", "Germany"), ("Warsaw", "Poland")]
TEXTS = ["", "  lead", "trail ", 'say "hi"', "two\nlines", "a,b", "a;b", "007", "1.50", "-5 °C", "NA", "<&>"]
VALUES = [
    (2108, "00000"),
    (0.125, "0.0%"),
    (48.856613888889, "0.00"),
    (datetime.datetime(1953, 5, 29), "dd/mm/yyyy"),
    (datetime.timedelta(hours=36), "[h]:mm"),
    (True, "General"),
    ("=1/0", "General"),
    ("=ROW()*2", "0.0"),
]
ADDED = re.compile(r".+ (IRI|label|confidence)( 2)?")


def untidy_rows(chance):
    header = ["City", "Country", "Note", chance.choice(["2020", "", "Note"])]
    rows = [[*chance.choice(PLACES), *chance.choices(TEXTS, k=2)] for _ in range(chance.randint(3, 9))]
    for odd in ([], ["", "", "", ""], header, ["Ulm"], [*PLACES[0], "", "", "more"]):
        if chance.random() < 0.3:
            rows.insert(chance.randint(1, len(rows)), odd)
    titles = chance.choice(
        [[], [["Our offices"], []], [["Offices", "", "May 2024", ""]], [[], ["By:", "us"]]]
    )
    return [*titles, header, *rows, *chance.choice([[], [[], ["Source: our survey"]]])]


def annotate_all(files, graph):
    return annotate_tasks([Task(*read_bytes(data, "t")) for data in files], graph, Options())


def without_added(rows, header_row):
    added = {at for at, name in enumerate(rows[header_row]) if ADDED.fullmatch(name or "")}
    assert added
    return [[cell for at, cell in enumerate(row) if at not in added] for row in rows]


def trimmed(rows):
    return [row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)] for row in rows]


def test_untidy_csv_files(sample_graph):
    cases = []
    for chance in map(random.Random, range(150)):
        rows, separator = untidy_rows(chance), chance.choice(",;\t|")
        text = as_csv(
            rows, separator, quoting=chance.choice([0, 1]), lineterminator=chance.choice(["\n", "\r\n"])
        )
        cases.append((rows, separator, text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))))
    for (rows, separator, _), found in zip(
        cases, annotate_all([case[2] for case in cases], sample_graph), strict=True
    ):
        assert without_added(records(to_csv(found), separator), found.table.header_row) == rows


def test_large_files_are_written_like_small_ones(sample_graph, monkeypatch):
    odd = ["=1", "-5", "-1.5*2", "-1,F(2)", "+F(1)", "@a", ""]
    files = []
    for chance in map(random.Random, range(60)):
        rows = [[chance.choice(odd) if "\n" in cell else cell for cell in row] for row in untidy_rows(chance)]
        rows = [*rows, ["Paris, Texas", "USA", chance.choice(odd)]]
        rows = [row[: chance.choice([1, 9])] for row in rows] if chance.random() < 0.1 else rows
        rows = [row[:1] for row in rows] if chance.random() < 0.2 else rows
        text = as_csv(rows, chance.choice(",;\t|"), lineterminator=chance.choice(["\n", "\r\n"]))
        files.append(chance.choice([text, text.rstrip()]).encode())
    found = annotate_all(files, sample_graph)
    found[::3] = [
        replace(each, broader=each.cells.drop_nulls("entity")[:1], listed=each.cells[-1:])
        for each in found[::3]
    ]
    slow = list(map(guarded_csv, found))
    monkeypatch.setattr(sheets, "MANY_ROWS", 0)
    assert list(map(guarded_csv, found)) == slow
    assert (
        sum(
            lines["annotated"].count()
            for each in found
            if (lines := plain_lines(each.table, link_frames(each))) is not None
        )
        > 200
    )


@pytest.fixture(scope="module")
def workbooks(sample_graph):
    """Untidy workbooks, each with its annotated form and its header's row."""
    files = []
    for chance in map(random.Random, range(12)):
        book, left = openpyxl.Workbook(), chance.randint(1, 2)
        for number, row in enumerate(untidy_rows(chance), 1):
            for column, text in enumerate(row):
                typed = column == 3 and row[0] != "City" and text
                value, code = chance.choice(VALUES) if typed else (text or None, "General")
                book.active.cell(number, left + column, value).number_format = code
        files.append(saved(book))
    found = annotate_all(files, sample_graph)
    return [(data, to_xlsx(each), each.table.header_row) for data, each in zip(files, found, strict=True)]


def test_untidy_workbooks(workbooks):
    for given, written, header_row in workbooks:
        before, after = opened(given).active, opened(written).active
        for cell in (cell for row in before for cell in row if cell.value is not None):
            kept = after[cell.coordinate]
            assert (kept.value, kept.data_type, kept.number_format) == (
                cell.value,
                cell.data_type,
                cell.number_format,
            )
        rest = without_added(list(after.values), header_row)
        assert trimmed(rest) == trimmed(map(list, before.values))


@needs_libreoffice
def test_libreoffice_shows_the_same_cells(workbooks, tmp_path):
    for number, (given, written, _) in enumerate(workbooks):
        (tmp_path / f"given{number}.xlsx").write_bytes(given)
        (tmp_path / f"written{number}.xlsx").write_bytes(written)
    converted(sorted(tmp_path.glob("*.xlsx")), "csv:Text - txt - csv (StarCalc):44,34,76", tmp_path)
    for number, (*_, header_row) in enumerate(workbooks):
        before, after = (
            records((tmp_path / f"{name}{number}.csv").read_bytes()) for name in ("given", "written")
        )
        assert trimmed(without_added(after, header_row)) == trimmed(before)


def test_bytes_outside_the_added_columns_stay(sample_graph):
    text = 'sep=;\r\nOffices\r\n\r\n"n";  City\r\n no ;  "Berlin"\r\n\r\n"yes";Vienna'
    (found,) = annotated(text.encode("utf-8-sig"), sample_graph)
    written = to_csv(found)
    assert re.sub(rb";(?:City IRI|http)[^\r]*", b"", written) == text.encode("utf-8-sig") != written


def test_a_single_column_keeps_its_commas(sample_graph):
    (found,) = annotated(b"City\nParis, Texas\nBerlin\nVienna\n", sample_graph)
    assert [row[0] for row in records(to_csv(found))] == ["City", "Paris, Texas", "Berlin", "Vienna"]


@pytest.mark.parametrize(
    ("encoding", "end", "marked"),
    [("utf-8", "\n", False), ("utf-8", "\r\n", False), ("utf-8-sig", "\n", True), ("cp1252", "\r\n", True)],
)
def test_what_excel_saved_opens_in_excel(encoding, end, marked, sample_graph):
    (found,) = annotated(
        f"City{end}München{end}Berlin{end}".encode(encoding), sample_graph, encoding=encoding
    )
    assert to_csv(found).startswith(b"\xef\xbb\xbf") == marked


def test_only_what_could_run_is_guarded(sample_graph):
    formulas = ["=1+1", " =A1", "@SUM(A1)", "-2+cmd|' /C x'!A0", '+HYPERLINK ("x")', "-LOG10(5)", '=A1,"\n']
    harmless = [
        "+44 (20) 7946 0000",
        "+1 555-0100",
        "-5 °C",
        "-5 °C (dry)",
        "@home",
        "- new lease",
        "--",
        "a=b",
    ]
    text = as_csv([["City", "Note"], *(["Berlin", note] for note in formulas + harmless)])
    (found,) = annotated(text.encode(), sample_graph)
    written, count = guarded_csv(found)
    notes = [row[4] for row in records(written)[1:]]
    assert (notes, count) == ([f"'{formula}" for formula in formulas] + harmless, len(formulas))
    assert notes == quote_cells(formulas + harmless)
    assert notes == quote_frame(pl.DataFrame({"text": formulas + harmless}))["text"].to_list()
    cells = openpyxl.load_workbook(io.BytesIO(to_xlsx(found))).active["E"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(note, "s") for note in formulas + harmless]


def test_a_space_before_a_quoted_field_frees_no_formula(sample_graph):
    (found,) = annotated(b'City,Note\nBerlin, "x,=1+1"\nVienna,y\n', sample_graph)
    assert records(to_csv(found))[1][4:] == ["x,=1+1"]


def test_listed_links_and_broader_terms(sample_graph):
    (found,) = annotated(b"City\nBerlin\nx and y\nnarrow\nVienna\n", sample_graph)
    listed = pl.DataFrame([(2, 0, "x", "e:x", "X", 0.9), (2, 0, "y", "e:y", "=Y", 1.0)], CELLS, orient="row")
    broader = pl.DataFrame([(3, 0, "narrow", "e:wide", "=Wide", 0.8)], CELLS, orient="row")
    found = replace(found, listed=listed, broader=broader)
    header, _, several, narrow, _ = records(to_csv(found))
    assert header[1:] == ["City IRI", "City label", "City confidence", "City broader term (no link)"]
    assert several[1:] == ["e:x | e:y", "X | =Y", "0.9 | 1", ""]
    assert narrow[1:] == ["", "", "", "'=Wide (e:wide)"]
    assert [cell.value for cell in opened(to_xlsx(found)).active[4]][1:] == [
        None,
        None,
        None,
        "=Wide (e:wide)",
    ]
