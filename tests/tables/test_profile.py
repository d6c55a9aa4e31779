import datetime
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.tables.profile import Profile, profile
from annotator.tables.table import from_rows


def column(*cells, header=""):
    return profile([from_rows("t", [header], [[cell] for cell in cells])])


@pytest.mark.parametrize(
    ("text", "number", "step", "unit"),
    [
        ("3.14", 3.14, 0.01, 1),
        ("−1,234.5", -1234.5, 0.1, 1),
        ("1.234,5 €", 1234.5, 0.1, 1),
        ("1\u202f234", 1234, 1, 1),
        ("12,34,567", 1234567, 1, 1),
        ("1.9 million", 1.9e6, 1e5, 1),
        ("$71 bil", 71e9, 1e9, 1),
        ("$5m", 5e6, 1e6, 1),
        ("5 mm", 5, 1, 0.001),
        ("2,421 ft (738 m)", 2421, 1, 0.3048),
        ("5 km²", 5, 1, 1e6),
        ("6' 2\"", 74, 1, 0.0254),
        ("(1,200)", -1200, 1, 1),
        ("1.5E-3", 0.0015, 1e-4, 1),
        ("12 %", 12, 1, 1),
        ("８.５", 8.5, 0.1, 1),
    ],
)
def test_numbers(text, number, step, unit):
    found = column(text)
    assert (found.number[0], found.step[0], found.unit_factor[0]) == pytest.approx((number, step, unit))


def test_the_column_then_the_table_settles_the_decimal_mark():
    assert column("1.234", "2,5").number.tolist() == [1234, 2.5]
    assert column("1,234", "2,5").number.tolist() == [1.234, 2.5]
    assert profile([from_rows("t", ["a", "b"], [["1.234", "2,5"]])]).number.tolist() == [1234, 2.5]
    alone = column("1.234")
    assert (alone.number[0], alone.other_number[0]) == (1.234, 1234)


@pytest.mark.parametrize(
    ("text", "date", "other"),
    [
        ("1979", 19790000, 0),
        ("1979.0", 19790000, 0),
        ("1571–1630", 15710000, 0),
        ("1571-1630", 15710000, 0),
        ("Summer 2008", 20080000, 0),
        ("1915-11", 19151100, 0),
        ("2008-09", 20080900, 20080000),
        ("Sept. 1999", 19990900, 0),
        ("Fri, May 29th, 1953", 19530529, 0),
        ("3. März 2001", 20010303, 0),
        ("2001年2月3日", 20010203, 0),
        ("2001-02-03T10:00:00+01:00", 20010203, 0),
        ("5-Jan-25", 20250105, 19250105),
        ("01/02/2003", 20030201, 20030102),
        ("-0044-03-15", -440000 + 315, 0),
        ("-44-3-15", -440000 + 315, 0),
        ("-0753", -7530000, 0),
        ("753 BC", -7530000, 0),
        ("0800-12-25T00:00:00Z", 8001225, 0),
        ("800-12-25", 8001225, 0),
        ("79-8-4", 790804, 0),
        ("+1066-10-14T00:00:00Z", 10661014, 0),
        ("1066-0-0", 10660000, 0),
        ("0476", 4760000, 0),
        ("-753", 0, 0),
        ("555-12-3456", 0, 0),
        ("2001-02-29", 0, 0),
        ("Apollo 1969", 0, 0),
    ],
)
def test_dates(text, date, other):
    found = column(text)
    assert (found.date[0], found.other_date[0]) == (date, other)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y"]),
)
def test_any_date_is_among_the_readings(day, spelling):
    found = column(day.strftime(spelling))
    assert int(day.strftime("%Y%m%d")) in (found.date[0], found.other_date[0])


def test_the_column_settles_day_and_month():
    found = column("01/02/2003", "12/25/2003")
    assert (found.date.tolist(), found.other_date.tolist()) == ([20030102, 20031225], [0, 0])


def test_day_counts_are_dates_only_under_a_date_header():
    assert column("37006", header="Release date").date[0] == 20010425
    assert column("37006", header="Seats").date[0] == 0


def test_missing_values():
    assert column("Oslo", "NA", "n/a", "-", "?", "Unknown Genus").text.to_list() == ["Oslo", *[""] * 5]
    assert column("NO", "NA", "DE").text[1] == "NA"
    assert all(column("Unknown Pleasures", "Nan", "Na").text)


@pytest.mark.parametrize(("last", "text"), [("7", ""), ("9", "Total")])
def test_total_is_a_name_unless_it_adds_up(last, text):
    assert profile([from_rows("t", ["a", "n"], [["x", "3"], ["y", "4"], ["Total", last]])]).text[2] == text


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        *(("name", [name]) for name in ["KFI", "NV", "C.glauca", "2177 Oliver", "Boeing 747", "May"]),
        ("name", ["1984", "Emma", "Ulysses"]),
        ("number", ["12", "1979", "340"]),
        ("date", ["1979", "1980", "1981"]),
        ("date", ["January 25"]),
        ("counter", ["1", "2", "3"]),
        *(
            ("code", [code])
            for code in ["004170", "https://example.org/a", "+1 555 0100", "yes", "48.1, 11.5"]
        ),
        ("prose", ["It was rebuilt after the great fire of that year."]),
        ("empty", ["", "-"]),
    ],
)
def test_kinds(kind, cells):
    assert column(*cells).kinds == [kind]


@pytest.mark.parametrize(
    ("header", "words", "unit"),
    [
        ("birthPlace[1]", "birth place", 1),
        ("Director(s)", "director", 1),
        ("Height (ft)", "height", 0.3048),
        ("area_km2", "area", 1e6),
        ("LENGTH IN MILES", "length", 1609.344),
        ("born in", "born in", 1),
        ("col0", "", 1),
        ("Unnamed: 3", "", 1),
    ],
)
def test_headers(header, words, unit):
    found = column("5", header=header)
    assert (found.headers[0], found.unit_factor[0]) == (words, unit)


CELLS = st.sampled_from(["1.234", "2,5", "3.5", "01/02/2003", "25/12/2003", "NA", "DE", "1", "2", "Total"])
ROWS = st.lists(
    st.lists(CELLS | st.text("019.,-e$m( ") | st.text(max_size=4), min_size=2, max_size=2), max_size=4
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(ROWS, min_size=1, max_size=3))
def test_a_table_does_not_depend_on_its_batch(batch):
    tables = [from_rows("t", ["a", "b"], rows) for rows in batch]
    together, apart = profile(tables), [profile([table]) for table in tables]
    for field in fields(Profile):
        expected = [value for each in apart for value in getattr(each, field.name)]
        np.testing.assert_equal(list(getattr(together, field.name)), expected)


def test_a_mark_for_a_missing_value_may_be_a_code():
    assert column("FRA", "NAN", "TBA", "LHR").text.to_list() == ["FRA", "NAN", "TBA", "LHR"]
    towns = column("Turin", "None", "NA")
    assert (towns.text.to_list(), towns.written.to_list()) == (["Turin", "", ""], ["Turin", "None", "NA"])
