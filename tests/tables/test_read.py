import bz2
import csv
import datetime
import gzip
import io
import lzma
import random
import zipfile

import fsspec
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.tables import limits
from annotator.tables.find import find_tables
from annotator.tables.read import from_frame, read_bytes, read_tables

HEADER = ["city", "area", "code"]
ROWS = [["Zürich", "87,9", "08001"], ["Málaga, Spain", "398,3", "29001"], ["Besançon", "65,1", "02500"]]


def rows_of(table):
    return [list(row) for row in zip(*(table.column(at) for at in range(table.width)), strict=True)]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def read(text, **options):
    (table,) = read_bytes(text.encode(), "t.csv", **options)
    return table


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac-roman"])
def test_separators_and_encodings(separator, encoding):
    (table,) = read_bytes(as_csv([HEADER, *ROWS], separator).encode(encoding), "t.csv")
    assert (table.header, rows_of(table), table.rows.tolist()) == (HEADER, ROWS, [1, 2, 3])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("José", "cp1252"),
        ("La Coruña", "cp1252"),
        ("Genève", "cp1252"),
        ("Łódź", "cp1250"),
        ("Москва", "cp1251"),
    ],
)
@pytest.mark.parametrize("above", [1, 30_000])
def test_one_foreign_name_in_a_legacy_encoding(name, encoding, above):
    (table,) = read_bytes(("name,n\n" + "Paris,4\n" * above + f"{name},3\n").encode(encoding), "t.csv")
    assert table.column(0)[-1] == name


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(t=data)])
def test_compressed(pack):
    (table,) = read_bytes(pack(as_csv([HEADER, *ROWS]).encode()), "t.csv.gz")
    assert (table.name, rows_of(table)) == ("t", ROWS)


@pytest.mark.parametrize(
    ("text", "header", "header_row", "rows"),
    [
        ("Cities, by size\n\na;b;c\nx;1;2\n\n;;\ny;3;4\nz;5;6\n", ["a", "b", "c"], 2, [3, 6, 7]),
        ("Report,,\nMade:,today,\na,b,c\nx,1,2\ny,3,4\n", ["a", "b", "c"], 2, [3, 4]),
        ("a,b\nx,1\na,b\ny,2\n", ["a", "b"], 0, [1, 3]),
        ("a,a\nx\ny,2,extra\nz,3\n", ["a", "a", ""], 0, [1, 2, 3]),
        ("Oslo,12\nRome,7\nBern,9\n", ["", ""], None, [0, 1, 2]),
        ("land,2019,2020\nPeru,5,6\nChad,7,8\n", ["land", "2019", "2020"], 0, [1, 2]),
        (",name\n0,Oslo\n1,Rome\n", ["", "name"], 0, [1, 2]),
        ("city\nParis, France\nRome, Italy\nOslo, Norway\n", ["city"], 0, [1, 2, 3]),
        ("peak,height\n,ft\nAlp,12\nBen,7\n", ["peak", "height (ft)"], 0, [2, 3]),
        ('a,b\n"two\nlines",1\nx,2\n', ["a", "b"], 0, [1, 2]),
        ("sep=:\na:b\nx:1\n", ["a", "b"], 0, [1]),
        ("a,b\n", ["a", "b"], 0, []),
    ],
)
def test_layout(text, header, header_row, rows):
    table = read(text)
    assert (table.header, table.header_row, table.rows.tolist()) == (header, header_row, rows)


def test_semtab_counts_every_record():
    table = read("Oslo,12\n\nRome,7\n,\n", semtab=True)
    assert (table.header, table.rows.tolist()) == (["Oslo", "12"], [1, 2, 3])
    assert rows_of(table) == [["", ""], ["Rome", "7"], ["", ""]]


def test_a_stray_quote_stays_in_its_line():
    assert rows_of(read('a,b\n"Big" Joe,1\n"x, y",2\n')) == [["Big Joe", "1"], ["x, y", "2"]]


def test_a_late_wide_row_keeps_columns_aligned():
    rows = [[f"n{at}", str(at)] for at in range(1200)]
    table = read(as_csv([["a", "b"], *rows, ["x", "1", "late"]]))
    assert rows_of(table) == [*([*row, ""] for row in rows), ["x", "1", "late"]]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.text('aé1,;"\n\t|', max_size=5), min_size=3, max_size=3), max_size=6),
    st.sampled_from(",;\t"),
)
def test_any_written_csv_comes_back(rows, separator):
    assert rows_of(read(as_csv([HEADER, *rows], separator), semtab=True)) == rows


def test_workbook_keeps_places_and_values():
    cells = {"B1": "Title", "B3": "name", "C3": "on", "D3": "mass"}
    cells |= {
        "B4": "007",
        "C4": datetime.date(2001, 2, 3),
        "D4": 1.5e-12,
        "B5": "x",
        "C5": datetime.time(3, 4),
        "D5": 2,
    }
    (table,) = read_bytes(workbook(cover={"A1": "Made today"}, data=cells), "book.xlsx")
    assert (table.name, table.header, table.rows.tolist()) == ("book", ["", "name", "on", "mass"], [3, 4])
    assert rows_of(table) == [["", "007", "2001-02-03", "1.5e-12"], ["", "x", "03:04:00", "2"]]


def test_sheets_and_members_get_their_own_names():
    cells = {"A1": "name", "A2": "x", "A3": "y"}
    assert [t.name for t in read_bytes(workbook(one=cells, two=cells), "b.xlsx")] == ["b#one", "b#two"]
    assert [t.name for t in read_bytes(zipped(one="a\nx", two="a\ny"), "b.zip")] == ["b#one", "b#two"]


def test_frames_and_parquet_agree():
    frame = pd.DataFrame({"id": ["007", None], "n": [1.0, None], "on": [datetime.date(2001, 2, 3), None]})
    tables = [
        from_frame(frame),
        from_frame(pl.from_pandas(frame)),
        *read_bytes(frame.to_parquet(), "t.parquet"),
    ]
    for table in tables:
        assert (table.header, table.rows.tolist()) == (["id", "n", "on"], [1, 2])
        assert rows_of(table) == [["007", "1", "2001-02-03"], ["", "", ""]]


def test_json_lines():
    (table,) = read_bytes(b'{"a": "x", "n": 1.50}\n\n{"b": ["p", "q"], "a": null}\n', "t.jsonl")
    assert (table.header, table.rows.tolist()) == (["a", "n", "b"], [0, 2])
    assert rows_of(table) == [["x", "1.50", ""], ["", "", "p; q"]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b",,\n \n", "is empty"),
        (random.Random(1).randbytes(3000), "binary"),
        (b"\0" * 500, "binary"),
        (b"<!DOCTYPE html><p>a,b", "HTML"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "damaged"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\0\0", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "workbook"),
        (b'a,b\n"open,1\nx,2\n"y",3\n', "line 2"),
        (b'{"a": 1}\n[2]\n', "line 2"),
        (b"a," * 20_000, "columns"),
        (b"a,b\n1," + b"x" * 1_000_001, "characters"),
        (workbook(far={"A1": "x", "XFD1048576": "y"}), "cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_cause(data, cause):
    with pytest.raises(AnnotatorError, match=rf"^bad\.csv: [^\n]*{cause}[^\n]*$"):
        read_bytes(data, "bad.csv")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped(t=data)])
def test_size_limit(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(AnnotatorError, match="more than"):
        read_bytes(pack(b"a,b\n" * 1000), "t.csv")


def test_find_gives_unique_names(tmp_path):
    files = "a/t.csv b/T.csv u.csv u.xlsx v.1.csv.gz .hidden.csv ~$u.xlsx __MACOSX/w.csv notes.md"
    files += " out/cea.csv out/annotated/u.csv out/.annotator/lock"
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = find_tables([tmp_path, tmp_path / "u.csv"])
    assert [source.name for source in found] == ["a__t", "b__T", "u.csv", "u.xlsx", "v.1"]
    assert len(find_tables([tmp_path.as_uri()])) == len(found)
    with pytest.raises(AnnotatorError, match="no such file"):
        find_tables([tmp_path / "absent"])


def test_urls():
    fsspec.filesystem("memory").pipe("/table-urls/deep/t.csv.gz", gzip.compress(b"a,b\nx,1\n"))
    (source,) = find_tables(["memory://table-urls"])
    (table,) = read_tables(source.location)
    assert (table.name, rows_of(table)) == ("t", [["x", "1"]])
