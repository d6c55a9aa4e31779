import datetime
import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from openpyxl.worksheet.filters import SortCondition, SortState
from openpyxl.worksheet.table import Table as SheetTable

from annotator.errors import AnnotatorError
from annotator.results import workbook as writing
from annotator.results.sheets import to_csv
from annotator.tables.read import read_bytes
from annotator.tables.xlsx import Package
from tests.tables.files import (
    annotated,
    as_csv,
    converted,
    needs_libreoffice,
    records,
    rows_of,
    saved,
    workbook,
)

CITIES = [["City", "Country"], ["Berlin", "Germany"], ["Vienna", "Austria"], ["Warsaw", "Poland"]]


def to_workbook(annotations):
    return writing.to_workbook(annotations).content


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def test_cells_are_read_as_shown_but_never_rounded():
    shown = [
        (815, "00000", "00815"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (7, '"ID-"000', "ID-007"),
        (0.0725, "0%", "7.25%"),
        (52.5200065912, "0.00", "52.5200065912"),
        (1234.5, "#,##0", "1234.5"),
        (datetime.date(1999, 1, 1), "yyyy", "1999"),
        (datetime.date(1999, 2, 1), "dd/mm/yy", "1999-02-01"),
        (datetime.timedelta(hours=50), "[h]:mm", "50:00:00"),
        ("#N/A", "General", "#N/A"),
        ("1e-3", "00000", "1e-3"),
    ]
    book = book_of([["value"], *([value] for value, _, _ in shown)])
    for row, (_, code, _) in enumerate(shown, 2):
        book.active.cell(row, 1).number_format = code
    assert read_bytes(saved(book), "t.xlsx")[0].column(0).to_list() == [text for *_, text in shown]


def test_a_merged_cell_holds_for_each_of_its_rows():
    book = book_of([["Stops"], ["Country", "City"], ["Peru", "Lima"], [None, "Cusco"], [None, "Oslo"]])
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    (table,) = read_bytes(saved(book), "t.xlsx")
    assert rows_of(table) == [["Peru", "Lima"], ["Peru", "Cusco"], ["", "Oslo"]]


@pytest.mark.parametrize("place", ["XFD1048576", "A900000", "ZZ2"])
def test_a_stray_cell_is_kept_but_not_read(place, sample_graph):
    book = book_of(CITIES)
    book.active[place] = "stray"
    (annotation,) = annotated(saved(book), sample_graph)
    assert rows_of(annotation.table) == CITIES[1:]
    assert place in annotation.table.notes[0]
    assert opened(to_workbook([annotation])).active[place].value == "stray"


def test_hidden_sheets_stay_hidden_and_are_annotated_only_if_asked_for(sample_graph):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        pay, rates, shown = map(book.add_worksheet, ("Pay", "Tax rates", "Shown"))
        for at, row in enumerate(CITIES):
            shown.write_row(at, 0, row)
            pay.write_row(at, 0, [f"secret {at}", "Berlin"])
        pay.write_comment("A1", "secret remark")
        rates.write_column("A1", [5, 6, 7])
        shown.write_formula("C2", "='Tax rates'!A1", None, 5)
        for sheet in (pay, shown):
            sheet.autofilter("A1:B4")
        shown.activate()
        pay.hide()
        rates.hide()
    (annotation,) = annotated(data.getvalue(), sample_graph)
    assert "Pay, Tax rates" in annotation.table.notes[-1]
    written = to_workbook([annotation])
    assert "kept" in annotation.table.notes[-1]
    result = opened(written)
    assert [(sheet.title, sheet.sheet_state) for sheet in result] == [
        ("Pay", "hidden"),
        ("Tax rates", "hidden"),
        ("Shown", "visible"),
    ]
    assert (result.active.title, result.active["A2"].value) == ("Shown", "Berlin")
    asked = annotated(data.getvalue(), sample_graph, hidden_sheets=True)
    assert [each.table.name for each in asked] == ["t#Pay", "t#Tax rates", annotation.table.name]
    assert (result["Pay"].max_column, opened(to_workbook(asked))["Pay"]["D3"].value) == (2, "Berlin")


def test_formulas_keep_their_text_and_their_result(sample_graph):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(CITIES):
            sheet.write_row(at, 0, row)
            sheet.write_formula(at, 2, f"=LEN(B{at + 1})", None, len(row[1]))
    written = to_workbook(annotated(data.getvalue(), sample_graph))
    assert [cell.value for cell in opened(written).active[2]][2:5:2] == ["=LEN(B2)", "Berlin"]
    assert opened(written, data_only=True).active["C2"].value == 7


def test_sorting_a_filtered_table_moves_the_links_too(sample_graph):
    book = book_of(CITIES)
    order = SortState(ref="A2:B4", sortCondition=[SortCondition(ref="B2:B4")])
    book.active.add_table(SheetTable(displayName="Stops", ref="A1:B4", sortState=order))
    sheet = opened(to_workbook(annotated(saved(book), sample_graph))).active
    table = sheet.tables["Stops"]
    assert (table.ref, table.autoFilter.ref) == ("A1:H4", "A1:H4")
    assert (table.sortState.ref, table.sortState.sortCondition[0].ref) == ("A2:H4", "B2:B4")
    assert table.column_names == [cell.value for cell in sheet[1]]


def test_a_sheet_as_csv_opens_in_excel(sample_graph):
    cells = {"A1": "Stops", "A3": "City", "A4": "Berlin", "A5": "Vienna", "B3": "ZIP", "B4": "010", "B5": 7}
    written = to_csv(*annotated(workbook(stops=cells), sample_graph))
    assert written.startswith(b"\xef\xbb\xbf")
    assert [row[::4] for row in records(written)] == [
        ["Stops", ""],
        ["", ""],
        ["City", "ZIP"],
        ["Berlin", "010"],
        ["Vienna", "7"],
    ]


@needs_libreoffice
@pytest.mark.parametrize("form", ["ods", "xls"])
def test_other_workbooks_come_back_as_xlsx_with_their_types(form, sample_graph, tmp_path):
    more = [["Day", "Code", "ZIP"], *([datetime.datetime(2020, 1, day), f"{day}0", day] for day in (1, 2, 3))]
    book = book_of(city + rest for city, rest in zip(CITIES, more, strict=True))
    book.active.merge_cells("B2:B3")
    book.active["C2"].number_format, book.active["E2"].number_format = "dd/mm/yyyy", "00000"
    book.active["E3"].number_format = "0.0%"
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["D"].hidden = True
    book.create_sheet("Pay", 0).sheet_state = "hidden"
    book["Pay"]["A1"], book.active = 7, 1
    book.save(tmp_path / "t.xlsx")
    converted([tmp_path / "t.xlsx"], form, tmp_path)
    (found,) = annotated((tmp_path / f"t.{form}").read_bytes(), sample_graph)
    assert rows_of(found.table) == rows_of(*read_bytes(saved(book), "t.xlsx"))
    assert rows_of(found.table)[1] == ["Vienna", "Germany", "2020-01-02", "20", "200%"]
    pay, sheet = opened(to_workbook([found]))
    assert (pay.sheet_state, pay["A1"].value, sheet.sheet_state) == ("hidden", 7, "visible")
    assert [at for at, row in sheet.row_dimensions.items() if row.hidden] == [4]
    assert [at for at, column in sheet.column_dimensions.items() if column.hidden] == ["D"]
    assert [row[:5] for row in sheet.values] == list(book.active.values)
    formats = [sheet[place].number_format.replace("\\", "") for place in ("C2", "E2", "E3")]
    assert (formats, str(sheet.merged_cells), sheet["G2"].value) == (
        ["dd/mm/yyyy", "00000", "0.0%"],
        "B2:B3",
        "Berlin",
    )


def test_other_writers_prefix_their_tags_and_leave_places_out(sample_graph):
    package = Package(saved(book_of(CITIES)))
    (path,) = package.sheets().values()
    bare = re.sub(rb' r="\w+"', b"", package.parts[path]).replace(b"xmlns=", b"xmlns:x=")
    package.parts[path] = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", bare)
    sheet = opened(to_workbook(annotated(package.zipped(), sample_graph))).active
    assert [[row[0], row[1], row[3]] for row in sheet.values][1:] == [[*row, row[0]] for row in CITIES[1:]]


@pytest.mark.parametrize(
    ("cells", "values", "code"),
    [
        (["80.00", "2.75", "n/a"], [80, 2.75, "n/a"], "0.00"),
        (["1,200.50", "-3", ""], [1200.5, -3, None], "#,##0.00"),
        (["1.200,5", "7,25", "0"], [1200.5, 7.25, 0], "#,##0.0"),
        (["1.125", "2.5", "3"], [1.125, 2.5, 3], "General"),
        (["1.125", "2.500", "3"], ["1.125", "2.500", "3"], "General"),
        (["12", "007", "3"], ["12", "007", "3"], "General"),
        (["12", "1234567890123456", "3"], ["12", "1234567890123456", "3"], "General"),
        (["12", "12b", "3"], ["12", "12b", "3"], "General"),
    ],
)
def test_a_column_of_a_text_file_gets_one_type(sample_graph, cells, values, code):
    text = as_csv([[*row, cell] for row, cell in zip(CITIES, ["Amount", *cells], strict=True)], ";")
    _, *column = list(opened(to_workbook(annotated(text.encode(), sample_graph))).active.columns)[-1]
    assert ([cell.value for cell in column], column[0].number_format) == (values, code)


@needs_libreoffice
def test_a_workbook_with_a_password_is_called_that(tmp_path):
    book_of(CITIES).save(tmp_path / "t.xlsx")
    converted([tmp_path / "t.xlsx"], "xls", tmp_path)
    xls = (tmp_path / "t.xls").read_bytes()
    second = xls.index(b"\x09\x08\x10\x00\x00\x06\x05\x00") + 20  # the record after the workbook's first
    with zipfile.ZipFile(ods := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest:encryption-data/>")
        archive.writestr("content.xml", b"\x9c\x01")
    for data in (
        xls[:second] + b"\x2f\x00" + xls[second + 2 :],  # FILEPASS
        xls.replace("Workbook".encode("utf-16-le") + bytes(16), "EncryptedPackage".encode("utf-16-le")),
        ods.getvalue(),
    ):
        with pytest.raises(AnnotatorError, match="t: is protected by a password"):
            read_bytes(data, "t")


def test_macros_are_left_out_with_a_note(sample_graph):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        book.add_worksheet().write_column("A1", [city for city, _ in CITIES])
        book.add_vba_project(io.BytesIO(b"macro"), is_stream=True)
    content, ((_, note),) = writing.to_workbook(annotated(data.getvalue(), sample_graph))
    assert "no macros" in note and not any("vba" in part for part in Package(content).parts)
