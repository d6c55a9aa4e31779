import bz2
import datetime
import gzip
import io
import lzma
import random
import zipfile

import fsspec
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.tables import limits
from annotator.tables import read as reader
from annotator.tables.find import find_tables
from annotator.tables.layout import with_all_rows
from annotator.tables.read import from_frame, read_bytes, read_tables
from tests.tables.files import as_csv, read, rows_of, workbook

HEADER = ["city", "area", "code"]
ROWS = [["Zürich", "87,9", "08001"], ["Málaga, Spain", "398,3", "29001"], ["Besançon", "65,1", "02500"]]


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return data.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_separators_and_encodings(separator, encoding):
    (table,) = read_bytes(as_csv([HEADER, *ROWS], separator).encode(encoding), "t.csv")
    assert (table.header, rows_of(table), table.rows.tolist()) == (HEADER, ROWS, [1, 2, 3])


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["São Paulo", "Goiânia", "Maceió"], "cp1252"),
        (["Wrocław", "Białystok", "Częstochowa", "Łódź", "Poznań"], "cp1250"),
        (["Šiauliai", "Marijampolė", "Mažeikiai"], "cp1257"),
        (["Москва", "Самара"], "cp1251"),
        (["Šibenik", "Čakovec", "Križevci", "Đurđevac"], "cp1250"),
    ],
)
@pytest.mark.parametrize("above", [0, 30_000])
def test_a_guessed_encoding_is_told(names, encoding, above):
    text = "name,n\n" + "Paris,4\n" * above + "".join(f"{name},3\n" for name in names)
    (table,) = read_bytes(text.encode(encoding), "t.csv")
    assert table.column(0)[above:].to_list() == names
    assert "--encoding" in table.notes[0]
    assert read_bytes(text.encode(encoding), "t.csv", encoding=encoding)[0].notes == ()


@pytest.mark.parametrize(
    ("names", "encoding"),
    [(["КУРСК", "ТОМСК", "СМОЛЕНСК", "КОСТРОМА"], "cp1251"), (["ΑΘΗΝΑ", "ΠΑΤΡΑ", "ΛΑΡΙΣΑ"], "cp1253")],
)
def test_capitals_that_fit_several_encodings_are_not_garbled(names, encoding):
    data = "\n".join(["name", *names]).encode(encoding)
    with pytest.raises(AnnotatorError, match="several encodings; give its --encoding"):
        read_bytes(data, "t.csv")
    assert read_bytes(data, "t.csv", encoding=encoding)[0].column(0).to_list() == names


def test_one_bad_byte_does_not_garble_the_other_rows():
    data = "city\nKöln\nMálaga\n".encode() + "Nîmes\n".encode("cp1252")
    with pytest.raises(AnnotatorError, match="UTF-8, except on line 4"):
        read_bytes(data, "t.csv")
    assert rows_of(*read_bytes(data, "t.csv", encoding="cp1252")) == [["Köln"], ["Málaga"], ["Nîmes"]]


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
        ("a,b\nx,y\nz,w\nk,l,big,old\nm,n,big,new\no,p,big,dry\n", ["a", "b", "", ""], 0, [1, 2, 3, 4, 5]),
        ("Oslo,,\nRome,IT,7\nBern,CH,9\n", ["", "", ""], None, [0, 1, 2]),
        ("Fjord,Coast,,\nSogn,West,205,4\nOslo,East,100,3\n", ["Fjord", "Coast", "", ""], 0, [1, 2]),
        ("Stops on tour\n\nOslo\nRome\nBern\n", ["Stops on tour"], 0, [2, 3, 4]),
        ("Our lakes\n\nLake\nComo\nGarda\n", ["Lake"], 2, [3, 4]),
        ("Area,1990,2000\nPeru,1700,2050\nChad,1980,1999\n", ["Area", "1990", "2000"], 0, [1, 2]),
        ("Area,3/1/21,3/2/21\nPeru,1,2\nChad,0,4\n", ["Area", "3/1/21", "3/2/21"], 0, [1, 2]),
        ("Area,0-14,15-64,65+\nPeru,1,2,8\nChad,0,4,7\n", ["Area", "0-14", "15-64", "65+"], 0, [1, 2]),
        ("Oslo,1048,n/a\nRome,1753,5\nBern,1191,6\n", ["", "", ""], None, [0, 1, 2]),
        (
            "Peaks,,May 2021\nPeak,Range,Metres\nK2,Ka,8611\nDom,Alps,4545\n",
            ["Peak", "Range", "Metres"],
            1,
            [2, 3],
        ),
        ("Peak,Size,\n,up,across\nK2,86,3\nDom,45,4\n", ["Peak", "Size up", "Size across"], 0, [2, 3]),
        (",A,,B,\nk,x,y,x,y\nu,5,2,7,4\nv,4,2,9,1\n", ["k", "A x", "A y", "B x", "B y"], 0, [2, 3]),
        ("\ufeffa,b\nx,1\n\ufeffa,b\ny,2\n", ["a", "b"], 0, [1, 3]),
        ("#,peak\n1,K2\n2,Dom\n3,Ben\nThe end\n", ["#", "peak"], 0, [1, 2, 3, 4]),
        ("# made, by, hand\n# twice\na,b\nx,1\ny,2\n", ["a", "b"], 2, [3, 4]),
    ],
)
def test_layout(text, header, header_row, rows):
    table = read(text)
    assert (table.header, table.header_row, table.rows.tolist()) == (header, header_row, rows)


def test_the_header_row_and_separator_can_be_named():
    text = "a:b\n\n1:2\nx:3\ny:4\n"
    table = read(text, header_row=2, separator=":")
    assert (table.header, table.rows.tolist(), table.notes) == (["1", "2"], [3, 4], ())
    with pytest.raises(AnnotatorError, match="nothing in row 1"):
        read(text, header_row=1)


def test_only_guesses_are_told():
    assert read("name,n\nx,1\ny,2\n").notes == ()
    assert "row 2 is taken as the header" in read("Title\n\nname,n\nx,1\ny,2\n").notes[0]
    assert "no header" in read("x,1\ny,2\n").notes[0]
    assert "--separator" in read("name;a,b\nx;1,5\ny;2,5\n").notes[0]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('a,b,c\nx,y,1\nu,",2\nv,",3\n', [["x", "y", "1"], ["u", '"', "2"], ["v", '"', "3"]]),
        ('a,b,c\nx,y,1\nu,","\n', [["x", "y", "1"], ["u", '"', '"']]),
        ('a,b\n"Al \\"Big\\", Sr.",1\nx,2\n', [['Al "Big", Sr.', "1"], ["x", "2"]]),
        ('a,b\n"C:\\",1\n",",2\n', [["C:\\", "1"], [",", "2"]]),
    ],
)
def test_other_uses_of_quotation_marks(text, rows):
    assert rows_of(read(text)) == rows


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


@pytest.mark.parametrize("options", [{}, {"semtab": True}, {"header": False}])
def test_large_files_are_read_like_small_ones(options, monkeypatch):
    texts = ["", "a", "é b", 'say "x"', "two\r\nlines", "1,5", "NA", "x ", "007"]
    quick = []
    for chance in map(random.Random, range(20)):
        rows = [HEADER, *(["x", "1", chance.choice(texts)] for _ in range(310))]
        rows += [chance.choices(texts, k=chance.choice([2, 3, 3])) for _ in range(30)]
        rows.insert(320, chance.choice([HEADER, ["", "", ""], [], ["a"] * 4, [" lead", "", ""]]))
        text = as_csv(rows, chance.choice(",;\t"), quoting=chance.choice([0, 1])) + chance.choice(["", "\n"])
        slow = read(text, **options)
        with monkeypatch.context() as patch:
            patch.setattr(reader, "_LARGE_BYTES", 0)
            patch.setattr(reader, "with_all_rows", lambda *given: quick.append(1) or with_all_rows(*given))
            table = read(text, **options)
        assert (table.header, table.rows.tolist(), rows_of(table)) == (
            slow.header,
            slow.rows.tolist(),
            rows_of(slow),
        )
    assert quick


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
    "text",
    [
        '[{"a": "x", "b": {"c": 1.50}}, {"a": "y"}]',
        '{\n "count": 2,\n "items": [\n{"a": "x", "b": {"c": 1.50}},\n{"a": "y", "b": {"c": null}}\n]\n}',
        '\ufeff[["a", "b.c"], ["x", 1.50], ["y"]]',
    ],
)
def test_json_arrays(text):
    (table,) = read_bytes(text.encode(), "t.json")
    assert (table.name, table.header, rows_of(table)) == ("t", ["a", "b.c"], [["x", "1.50"], ["y", ""]])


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
        (b'[{"a": 1}, {"a"', "JSON"),
        (b"a,b\n" * 2 + b"x," * 10_000 + b"\n" + b"y,1\n" * 5000, "scattered"),
        (workbook(far={f"{'A' * (at % 3 + 1)}{at * 2000}": "x" for at in range(1, 40)}), "scattered"),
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
