import csv
import io
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from annotator.cli import main
from annotator.errors import AnnotatorError
from annotator.graph.local.list_layout import find_layout
from annotator.graph.local.list_values import separator_of, typed
from annotator.graph.opening import open_graph
from annotator.graph.spec import ListColumns
from annotator.text.names import Form
from tests.index.graphs import View

SAMPLE = Path(__file__).parents[2] / "data/sample/master-list"
SITES = """id,name,aliases,zone,opened,staff,tags,part of
007,Dock Road,The Docks|Pier (east),NA,2001-05-04,12,wet|cold,
NA,Mill Lane,,007,1999-01-31,3.5,,007
x y,Kiln Yard,,EU,,n/a,dry,NA
"""


def test_a_list_keeps_its_ids_and_types_its_columns(opened):
    graph = opened({"sites.csv": SITES})
    assert graph.labels == {"007": "Dock Road", "NA": "Mill Lane", "x y": "Kiln Yard"}
    assert {"the docks", "pier", "pier east"} == {
        k for k, form in graph.names("007").items() if form == Form.ALIAS
    }
    assert graph.values("007") == [
        ("column:id", "007"),
        ("column:opened", 20010504),
        ("column:staff", 12),
        ("column:tags", "cold"),
        ("column:tags", "wet"),
        ("column:zone", "NA"),
    ]
    assert graph.links("x y") == [("column:part%20of", "NA")]
    assert graph.property_labels["column:part%20of"] == "part of"
    assert graph.marked("transitive") == ["column:part%20of"]
    assert graph.marked("identifier") == ["column:id"]
    assert graph.types("NA") == {"list:sites": 0}


def test_small_numbers_are_no_parents_and_neighbours_no_hierarchy(opened):
    graph = opened(
        {"a.csv": "id,name,upper floors,parent\n1,Oak House,2,\n2,Elm House,1,1\n3,Ash House,1,2\n"}
    )
    assert graph.links("3") == [("column:parent", "2")]
    graph = opened({"c.csv": "id,name,parent\n1,Oak House,\n2,Elm House,Oak House\n"})
    assert graph.links("2") == [("column:parent", "1")]
    graph = opened({"b.csv": "id,name,borders\nAA,Arland,BB\nBB,Borland,AA|CC\nCC,Corland,BB\n"})
    assert len(graph.links("BB")) == 2
    assert graph.marked("transitive") == []


@pytest.mark.parametrize(
    ("text", "id", "name", "aliases"),
    [
        (
            "Customer No.,Contact name,Company Name\n1,Al Fry,Acme\n2,Bo Day,Bolt",
            "Customer No.",
            ["Company Name"],
            [],
        ),
        ("country_code,city,GeoNameID\nDE,Ulm,71\nDE,Kiel,72\nFR,Metz,73", "GeoNameID", ["city"], []),
        ("Surname,First name,Dept\nFry,Al,Sales\nDay,Bo,Sales", None, ["First name", "Surname"], []),
        (
            "genus,species,common name\nQuercus,robur,oak\nQuercus,ilex,holm oak",
            None,
            ["genus", "species"],
            ["common name"],
        ),
        ("sku,description,unit\nA-1,Hex bolt,box\nA-2,Wing nut,box", "sku", ["description"], []),
        ("town,state,pop_2020,pop num\nAda,OH,1,71\nBly,OR,1,72", None, ["town"], []),
        ("id,name,brand name\n1,Hex bolt,Acme\n2,Wing nut,Acme", "id", ["name"], []),
        ("company,zip code\nAcme,10115\nBolt,20095", None, ["company"], []),
        ("symbol,name\nAB,Acme\nBT,Bolt", "symbol", ["name"], []),
        ("id,name,maker\nM1,205,Arden\nM2,309,Arden\nM3,911,Bolt", "id", ["name"], []),
        ("id,name,maker name\nM1,X5,Arden\nM2,X7,Arden\nM3,Z4,Bolt", "id", ["name"], []),
        ("id,maker,model\nM1,Arden,205\nM2,Arden,309\nM3,Bolt,911", "id", ["model"], []),
        ("id,name,title\n1,p_01,Red kettle\n2,p_02,Blue mug", "id", ["title"], []),
        ("x,y,z\nK1,Saint Ann,red\nK2,Old Mill,red", "x", ["y"], []),
        (
            "code,official_name,name_fr,Synonyms\nA,Oak,Chêne,a|b\nB,Elm,Orme,",
            "code",
            ["official_name"],
            ["name_fr", "Synonyms"],
        ),
        ("site_id,name,alias\n1,Oak,O\n1,Oak,Ok\n1,Oak,Oke\n2,Elm,E", "site_id", ["name"], ["alias"]),
        ("Kundennummer;Firma;Ort\n1;Acme;Ulm\n2;Bolt;Ulm".replace(";", ","), "Kundennummer", ["Firma"], []),
        (
            "state name,county name,fips\nOhio,Adams,39001\nOhio,Allen,39003\nOhio,Brown,39015",
            "fips",
            ["county name"],
            [],
        ),
    ],
)
def test_columns_are_found(text, id, name, aliases):
    layout = find_layout(pl.read_csv(io.StringIO(text), infer_schema=False), ListColumns())
    assert (layout.id, list(layout.name), list(layout.aliases)) == (id, name, aliases)


@pytest.mark.parametrize(
    ("cells", "values", "datatype"),
    [
        (["1,234,567", "12", "8.5"], ["1234567", "12", "8.5"], "double"),
        (["1.234.567", "1.234", "8,5"], ["1234567", "1234", "8.5"], "double"),
        (["1\u00a0234,5", "12", "n/a"], ["1234.5", "12", None], "double"),
        (["004", "533", "12"], ["004", "533", "12"], ""),
        (["12345678901234567890"], ["12345678901234567890"], ""),
        (["31/01/2020", "02/03/2020"], ["2020-01-31", "2020-03-02"], "date"),
        (["01/31/2020", "02/03/2020"], ["2020-01-31", "2020-02-03"], "date"),
        (["04/05/2020", "02/03/2020"], ["04/05/2020", "02/03/2020"], ""),
    ],
)
def test_a_column_decides_how_its_values_are_read(cells, values, datatype):
    found = typed(pl.Series(cells))
    assert found["value"].to_list() == values
    assert {tag.rpartition("#")[2] for tag in found.drop_nulls()["tag"]} == {datatype}


@pytest.mark.parametrize(
    ("name", "alias"),
    [
        *(
            ("name", alias)
            for alias in ("previous_symbols", "prev_symbol", "symbol", "old_name", "Former Names")
        ),
        *(
            ("name", alias)
            for alias in ("name_kana", "kana", "フリガナ", "pinyin", "name_phonetic", "NameKana")
        ),
        *(("name", alias) for alias in ("name_fr", "name_local", "name_zh_Hans", "French name", "de_name")),
        *(
            ("company", alias)
            for alias in ("company_kana", "kana", "old_name", "former company", "company_fr")
        ),
        ("title", "title_de"),
        ("town_name", "town_name_cy"),
    ],
)
def test_former_local_and_phonetic_names_are_aliases(name, alias):
    rows = {"id": ["1", "2"], alias: ["Eiche", "Ulme"], name: ["Oak", "Elm"]}
    rows |= {other: ["Ash", "Yew"] for other in (f"{name}_owner", "owner_kana", "old_address")}
    layout = find_layout(pl.DataFrame(rows), ListColumns())
    assert (layout.id, layout.name, layout.aliases) == ("id", (name,), (alias,))


def test_a_comma_divides_only_what_is_plainly_a_list_of_names():
    columns = (["Ulma,Oulm", "Kil"], ["Korea, Republic of", "Eire"], ["a, b; c"])
    assert [separator_of(pl.Series(cells), True) for cells in columns] == [",", None, ";"]
    assert separator_of(pl.Series(["a; b,c"]), False) is None


def test_without_ids_answers_are_names_or_else_row_numbers(opened, capsys):
    assert opened({"a.csv": "town,state\nSalem,OR\nDover,DE\n"}).labels == {
        "Dover": "Dover",
        "Salem": "Salem",
    }
    assert opened({"b.csv": "town,state\nSalem,Oregon\nDover,Ohio\nSalem,Ohio\n"}).labels == {
        "1": "Salem",
        "2": "Dover",
        "3": "Salem",
    }
    assert "answers are row numbers" in capsys.readouterr().err


def test_options_overrule_and_a_wrong_one_lists_the_headers(opened):
    graph = opened({"sites.csv": SITES}, id_column="ZONE", name_columns=["name", "id"], alias_columns="tags")
    assert graph.labels["EU"] == "Kiln Yard x y"
    assert graph.names("NA")["cold"] == Form.ALIAS
    with pytest.raises(AnnotatorError, match=r'sites.csv: has no column "key"; it has id, name, aliases'):
        opened({"sites.csv": None}, id_column="key")


def test_a_dataframe_and_a_workbook_are_lists_too(opened, tmp_path):
    frame = pd.DataFrame({"id": [7, 8], "name": ["Oak", "Elm"]})
    for each in (frame.set_index("id"), pl.DataFrame(frame.to_dict("list"))):
        assert View(open_graph(each, cache=tmp_path).whole).labels == {"7": "Oak", "8": "Elm"}
    with xlsxwriter.Workbook(tmp_path / "trees.xlsx") as book:
        book.add_worksheet("About").write_row(0, 0, ["Our trees"])
        sheet = book.add_worksheet("Trees")
        for row, cells in enumerate([frame.columns, *frame.to_numpy()]):
            sheet.write_row(row, 0, cells)
    assert opened({"trees.xlsx": None}).labels == {"7": "Oak", "8": "Elm"}


def test_a_glossary_s_terms_are_classes_with_definitions(opened):
    graph = opened(
        {"terms.csv": "Term,Definition\nNet price,The price before tax\nDefinition,What a term means\n"}
    )
    classes, price = graph.index.classes, graph.classes.index("Net price")
    assert classes.description.all()[price] == graph.descriptions["Net price"] == "The price before tax"
    assert graph.entities[classes.entity[price]] == "Net price"
    assert not classes.general[price]


def test_the_sample_links_in_one_command(tmp_path, capsys):
    arguments = [SAMPLE / "invoices.csv", "--graph", SAMPLE / "suppliers.csv", "--out", tmp_path / "out"]
    assert main(["annotate", *map(str, arguments), "--cache", str(tmp_path)]) == 0
    assert 'ids in "supplier_id"; names in "name"; aliases in "aliases"' in capsys.readouterr().err
    with (tmp_path / "out/cea.csv").open() as file:
        links = {row[2]: row[3] for row in csv.reader(file) if row[1] == "0"}
    assert {"3": "S-010", "4": "S-009", "5": "S-005", "6": "S-014"}.items() <= links.items()
    assert "12" not in links
