"""No formula of an annotated workbook changes its value."""

import io
import random

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table as SheetTable
from openxml_audit import OpenXmlValidator

from annotator.results.workbook import to_workbook
from annotator.tables.xlsx import Package
from tests.tables.files import annotated, converted, needs_libreoffice, saved

ROWS = [["City", "May", "June"], ["Berlin", 1, 2], ["Vienna", 30, 40], ["Warsaw", 500, 600]]
NAMES = {"Near": "'Our stops'!$B$2:$C$4", "Wide": "'Our stops'!$B$2:$M$4", "Rate": "Rates!$B$2"}
# On the sheet Sums. The links would take the columns D to F of "Our stops".
HARMLESS = [
    "SUM('Our stops'!B2:C4)",
    "SUM('Our stops'!B:B,'Our stops'!H2:Z4)",
    "SUM(Near)*Rate",
    "SUM(Stops[June])",
    "SUM(Stops[[May]:[June]])",
    'VLOOKUP("b",Bands[],2,FALSE)',
    "SUM(Cover:Spare!B2)",
    "SUM(Rates!2:2)",
    'INDIRECT("Ra"&"tes"&"!B2")',
    "SUM(OFFSET(Rates!A1,1,1))",
    'LEN("D1:F9")+LOG10(100)',
]
REACHING = [
    "SUM('Our stops'!B2:N2)",
    "COUNTA('Our stops'!1:1)",
    "COUNTA('Our stops'!$A:$Z)",
    "'Our stops'!F3+1",
    "COUNTBLANK('Our stops'!E1:E4)",
    "SUM(Cover:Spare!F2)",
    "SUM(Wide)",
    "COLUMNS(Stops[])",
    "SUM(Stops[])",
    "SUM(OFFSET('Our stops'!A2,0,1,1,9))",
    "SUM(OFFSET(Near,0,3))",
    "SUM(INDIRECT(\"'Our stops'!B2:H2\"))",
    "SUM(INDIRECT(\"'Our stops'!\"&CHAR(70)&2))",
    "SUM('Our stops'!B2:INDEX('Our stops'!H2:J2,1))",
    "SUMIF(Rates!A9:F9,\"\",'Our stops'!A2)",
]


def book_with(formulas, own=(), names=NAMES, hidden="hidden"):
    book = openpyxl.Workbook()
    stops, rates, spare, sums = book.active, *map(book.create_sheet, ("Rates", "Spare", "Sums"))
    book.create_sheet("Cover", 0)
    stops.title, rates.sheet_state = "Our stops", hidden
    for sheet, rows in ((stops, ROWS), (rates, [["Band", "Rate"], ["a", 7], ["b", 9]])):
        for row in rows:
            sheet.append(row)
    stops.add_table(SheetTable(displayName="Stops", ref="A1:C4"))
    rates.add_table(SheetTable(displayName="Bands", ref="A1:B3"))
    stops.print_title_rows, spare["B2"] = "1:1", 8000
    for name, cells in names.items():
        if any(name in formula for formula in formulas):
            book.defined_names[name] = DefinedName(name, attr_text=cells)
    for formula in formulas:
        sums.append([f"={formula}"])
    for row, formula in enumerate(own, 2):
        stops.cell(row, 3, f"={formula}")
    return book


def written(data, graph):
    return to_workbook([each for each in annotated(data, graph) if each.table.origin.sheet == "Our stops"])


def sheets_of(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def test_links_stand_beside_the_table_where_no_formula_reads(sample_graph):
    content, notes = written(saved(book_with(HARMLESS)), sample_graph)
    assert (sheets_of(content)["Our stops"]["E2"].value, notes) == ("Berlin", [])


def test_else_they_get_a_sheet_with_their_cells_in_the_same_rows(sample_graph):
    content, ((_, note),) = written(saved(book_with([], own=["SUM(D2:N2)"])), sample_graph)
    book = sheets_of(content)
    assert '"Our stops links"' in note
    assert book["Our stops"].max_column == 3
    assert [row[::2] for row in book["Our stops links"].values][1:] == [(row[0],) * 2 for row in ROWS[1:]]


@pytest.mark.parametrize(
    "way", ["shared", "Next", "Stops[#All]", "SUM('Our stops:Spare'!F2)", "hidden columns"]
)
def test_less_plain_reasons_for_a_sheet_of_their_own(sample_graph, way):
    book = book_with([way], ["B2"], {"Next": "'Our stops'!B1"})
    book["Our stops"].column_dimensions["E"].hidden = way == "hidden columns"
    package = Package(saved(book))
    if way == "shared":
        path = package.sheets()["Our stops"]
        package.parts[path] = package.parts[path].replace(b"<f>B2", b'<f t="shared" ref="A2:C2" si="0">B2')
    assert written(package.zipped(), sample_graph).notes


@needs_libreoffice
def test_random_workbooks_recalculate_to_the_same_values_and_stay_valid(sample_graph, tmp_path):
    chance, validator = random.Random(5), OpenXmlValidator()
    extras = [[formula] for formula in REACHING] + [[]] * 4
    for number, extra in enumerate(extras):
        left, right = sorted(chance.choices("DEFGHIJK", k=2))
        own = [f"SUM(B2,{left}2:{right}{chance.randint(2, 4)})"] if not extra and number % 2 else []
        formulas = chance.sample(HARMLESS, 5) + extra
        before = saved(book_with(formulas, own, hidden=chance.choice(["hidden", "veryHidden"])))
        faults = []
        for side, content in (("before", before), ("after", written(before, sample_graph).content)):
            (path := tmp_path / f"{number}-{side}.xlsx").write_bytes(content)
            faults.append(
                {
                    each.description
                    for each in validator.validate(path).errors
                    if each.severity.value == "error"
                }
            )
        assert faults[1] <= faults[0], formulas  # the library's own styles have one
    converted(sorted(tmp_path.glob("*.xlsx")), "xlsx", tmp_path / "recalculated")
    for number, extra in enumerate(extras):
        before, after = (
            openpyxl.load_workbook(tmp_path / f"recalculated/{number}-{side}.xlsx", data_only=True)
            for side in ("before", "after")
        )
        assert all(isinstance(value, int | float) for (value,) in before["Sums"].values), extra
        assert any("City label" in row for sheet in after for row in sheet.values)
        for sheet in before:
            assert after[sheet.title].sheet_state == sheet.sheet_state
            for cell in (cell for row in sheet for cell in row):
                assert after[sheet.title][cell.coordinate].value == cell.value, extra
