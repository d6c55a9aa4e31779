import pytest

from annotator.errors import AnnotatorError
from annotator.semtab.conventions import find_conventions
from annotator.semtab.formats import Format
from annotator.semtab.gold import read_gold
from annotator.semtab.targets import read_targets
from tests.benchmark.samples import DBR, TOWNS, WD, write


def test_targets_with_the_quirks_of_published_files(tmp_path):
    files = {
        "Targets/CEA_Round1_Targets.csv.gz": 'table,col_id,row_id\r\n"007","1","5"\r\n007,0,2\r\n007,0,2\r\n',
        "Targets/CTA_Round1_Targets.csv": "\ufeff007,1\n\nNA,0\n,\n",
        "Targets/CTA_Round1_gt.csv": "other,0,x\n",
        "Targets/._CPA_Round1_Targets.csv": "\0",
        "Targets/cpa_targets.csv": "007,0,1",
    }
    for folder in (write(tmp_path, files), tmp_path / "Targets"):
        targets = read_targets(folder, Format.semtab2019)
        assert list(targets) == ["007", "NA"]
        assert targets["007"].cells.tolist() == [[2, 0], [5, 1]]
        assert (targets["007"].columns, targets["007"].pairs) == ((1,), ((0, 1),))
        assert (targets["NA"].cells.shape, targets["NA"].pairs) == ((0, 2), ())
    assert read_targets(tmp_path, Format.semtab2020)["007"].cells.tolist() == [[0, 2], [1, 5]]


def test_an_empty_targets_file_asks_nothing(tmp_path):
    assert read_targets(write(tmp_path, {"cea.csv": ""}), Format.semtab2019) == {}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cea.csv": "t,0,1\nt,0,x\n"}, "cea.csv: line 2 is not of the form table,column,row"),
        ({"cea.csv": "t,0,-1\n"}, "line 1"),
        ({"cea.csv": "t;0;1\n"}, "line 1"),
        ({"ocean.csv": "t,0,1\n"}, "no targets file"),
        ({"CEA_1.csv": "", "CEA_2.csv": ""}, "both CEA files"),
    ],
)
def test_bad_targets_get_a_clear_message(tmp_path, files, message):
    with pytest.raises(AnnotatorError, match=message):
        read_targets(write(tmp_path, files), Format.semtab2019)


def test_a_cut_off_gzip_file_is_refused(tmp_path):
    path = write(tmp_path, {"cea.csv.gz": "".join(f"t,0,{row}\n" for row in range(999))}) / "cea.csv.gz"
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(AnnotatorError, match="not a readable CSV"):
        read_targets(tmp_path, Format.semtab2019)


@pytest.mark.parametrize(
    ("line", "rules", "format"),
    [
        (f"towns,0,3,{DBR}Cologne", "2019", "semtab2019"),
        (f'towns,0,3,"{DBR}Cologne,_Germany {DBR}Cologne, {DBR}Koeln"', "2019", "semtab2019"),
        (f"towns,3,0,{DBR}Cologne", "2020+", "semtab2020"),
        (f"towns,3,0,{WD}Q365", "2020+", "semtab2020"),
        (f"towns,0,3,{WD}Q365", "2020+", "semtab2019"),
        (f'towns,0,3,"{WD}Q365,{WD}Q1"', "biodivtab-2021", "semtab2020"),
        (f'towns,0,3,"{DBR}Cologne,{DBR}Koeln"', "biodivtab-2022", "semtab2019"),
    ],
)
@pytest.mark.parametrize(
    "evidence", [{"tables/towns.csv": TOWNS["tables/towns.csv"]}, {"gt/cta.csv": "towns,0,x,"}]
)
def test_key_order_and_rules_come_from_the_files(tmp_path, evidence, line, rules, format):
    gold = read_gold(write(tmp_path, {"gt/cea.csv": line, **evidence}))
    assert (gold.rules.name, gold.format) == (rules, format)
    assert gold.cea.select("row", "column").row(0) == (3, 0)


def test_the_targets_set_the_format_of_submissions(tmp_path):
    gold = read_gold(write(tmp_path, TOWNS | {"targets/cea.csv": "towns,3,0\n"}))
    assert gold.format == Format.semtab2020
    assert gold.cea["row"].to_list() == [1, 2, 3, 4]


def test_targets_are_not_taken_for_gold(tmp_path):
    with pytest.raises(AnnotatorError, match="holds no answers"):
        read_gold(write(tmp_path, TOWNS) / "targets")


@pytest.mark.parametrize(
    ("targets", "vocabulary", "format", "one_class"),
    [
        ({"cea.csv": "towns,0,3", "cta.csv": "towns,0"}, "rdf", "semtab2019", False),
        ({"cea.csv": "towns,3,0"}, "rdf", "semtab2020", True),
        ({"cea.csv": "towns,0,3"}, "wikidata", "semtab2019", False),
        ({"cea.csv": "towns,1,1"}, "wikidata", "semtab2020", True),
        ({"CTA_Round1_Targets.csv": "towns,0"}, "dbpedia", "semtab2019", True),
        ({"CTA_Round3_Targets.csv": "towns,0"}, "dbpedia", "semtab2019", False),
        ({"cea.csv": "towns,0,0\ntowns,0,3", "cta.csv": "towns,0"}, "dbpedia", "semtab2019", True),
        ({"cta.csv": "towns,0"}, "rdf", "semtab2020", True),
    ],
)
def test_targets_show_how_answers_are_written(tmp_path, targets, vocabulary, format, one_class):
    tables = {"towns": write(tmp_path, TOWNS) / "tables/towns.csv"}
    folder = write(tmp_path / "asked", targets)
    assert find_conventions(folder, tables, vocabulary) == (format, one_class)
    assert find_conventions(folder, tables, vocabulary, "semtab2019").format == "semtab2019"
