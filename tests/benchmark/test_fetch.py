import bz2
import random
from pathlib import Path

import pytest

from annotator.benchmark import unpacking
from annotator.cli import main
from annotator.semtab.gold import read_gold
from tests.benchmark.mirror import dbpedia_dump, semtab2019, serve, zipped
from tests.benchmark.samples import DBO, TOWNS, WD, listing, write

ARCHIVE = "/record/3518539/files/semtab2019.zip"
TOUGH = "/record/4246370/files/2T.zip"
ONTOLOGY_FILE, LABELS = "/2016-10/dbpedia_2016-10.nt", "/2016-10/core-i18n/en/labels_en.ttl.bz2"
TABLE = TOWNS["tables/towns.csv"]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    rounds = {
        3: write(tmp_path / "three", TOWNS),
        2: write(tmp_path / "two", {"tables/Cup_Round_3.csv": TABLE}),
    }
    ontology = f"<{DBO}City> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <{DBO}Place> .\n"
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    with serve(semtab2019(rounds) | dbpedia_dump(ontology)) as served:
        for name, value in served.environment.items():
            monkeypatch.setenv(name, value)
        yield served


def fetch(*arguments):
    return main(["fetch", *arguments, "--cache", "cache"])


def test_a_round_lands_in_the_common_layout_and_only_once(mirror):
    assert fetch("semtab2019-round3") == 0
    assert listing(Path("data/round3")) == [
        *(f"gt/{task}_Round3_gt.csv" for task in ("CEA", "CPA", "CTA")),
        "name.txt",
        "tables/towns.csv",
        *(f"targets/{task}_Round3_Targets.csv" for task in ("CEA", "CPA", "CTA")),
    ]
    mirror.requests.clear()
    assert fetch("semtab2019-round3") == fetch("semtab2019-round2") == 0
    assert listing(Path("data/round2")) == ["name.txt", "tables/Cup_Round_3.csv"]
    assert mirror.requests == []


def test_nested_archives_of_2020(mirror):
    top, members = "SemTab2020_Data/SemTab2020_Table_GT_Target", {}
    for n in (1, 2):
        members |= {
            f"{top}/Round{n}/Tables_Round{n}.zip": zipped({f"tables/T{n}.csv": TABLE, "tables/._T.csv": ""}),
            f"{top}/Round{n}/CEA_Round{n}_Targets.csv": f"T{n},3,0\n",
            f"{top}/GT/CEA/CEA_Round{n}_gt.csv": f"T{n},3,0,{WD}Q365\n",
            f"{top}/GT/CTA/CTA_Round{n}_gt.csv": f"T{n},0,{WD}Q515\n",
            f"{top}/GT/CTA/CTA_Round{n}_gt_ancestor.json": f'{{"{WD}Q515": {{"{WD}Q{n}": "1"}}}}',
        }
    mirror.files["/record/4282879/files/SemTab2020_Data.zip"] = zipped(members)
    assert fetch("semtab2020-round2") == 0
    folder = Path("data/semtab2020-round2")
    assert listing(folder / "tables") == ["T2.csv"]
    assert listing(folder / "targets") == ["CEA_Round2_Targets.csv", "cta.csv"]
    assert read_gold(folder).ancestors == {f"{WD}Q515": {f"{WD}Q2": 1}}


def test_targets_are_derived_from_gold(mirror):
    mirror.files[TOUGH] = zipped({"2T/tables/towns.csv": TABLE, "2T/gt/CEA_2T_gt.csv": TOWNS["gt/cea.csv"]})
    assert fetch("toughtables-dbp", "--out", "tough") == 0
    assert Path("tough/targets/cea.csv").read_text() == TOWNS["targets/cea.csv"]


@pytest.mark.parametrize("fault", ["unsized cut", 404])
@pytest.mark.parametrize(
    ("name", "path"),
    [("semtab2019-round3", ARCHIVE), ("dbpedia-2016-10", LABELS), ("dbpedia-2016-10", ONTOLOGY_FILE)],
)
def test_a_failed_download_leaves_no_part_and_the_next_run_finishes(mirror, capsys, name, path, fault):
    mirror.faults[path] = [fault]
    assert fetch(name) == 1
    assert mirror.url + path in capsys.readouterr().err
    assert [Path(file).name for file in listing(Path())] == (["dbpedia_2016-10.nt"] if path == LABELS else [])
    assert fetch(name) == 0
    assert next(Path("cache").rglob(Path(path).name)).read_bytes() == mirror.files[path]


@pytest.mark.parametrize("changed", [False, True])
def test_a_broken_download_resumes_unless_the_file_has_changed(mirror, changed):
    def large(seed):
        return bz2.compress(random.Random(seed).randbytes(1 << 20), 1)

    mirror.files[LABELS], mirror.faults[LABELS] = large(0), ["cut", "cut", 404]
    assert fetch("dbpedia-2016-10") == 1
    mirror.files[LABELS], mirror.sent = large(changed), 0
    assert fetch("dbpedia-2016-10") == 0
    folder = Path("cache/downloads/dbpedia-2016-10")
    assert (folder / Path(LABELS).name).read_bytes() == mirror.files[LABELS]
    assert (mirror.sent > 1 << 19) == changed
    assert len(listing(folder)) == 8


def test_a_busy_server_is_asked_again(mirror):
    mirror.faults[ARCHIVE] = [503]
    assert fetch("semtab2019-round3") == 0


def test_the_dump_lands_in_the_cache_and_only_once(mirror):
    assert fetch("dbpedia-2016-10") == fetch("dbpedia-2016-10") == 0
    assert len(listing(Path("cache/downloads/dbpedia-2016-10"))) == len(mirror.requests) == 8


def test_offline_it_says_where_to_put_the_file_and_then_uses_it(mirror, capsys):
    with serve({}) as stopped:
        offline = ["semtab2019-round3", "--zenodo-url", stopped.url]
    assert fetch(*offline) == 1
    advice = capsys.readouterr().err
    assert "semtab2019.zip?download=1 as cache/downloads/semtab2019.zip\n" in advice
    assert "cannot be reached" in advice and "--zenodo-url" in advice
    placed = write(Path(), {"cache/downloads/semtab2019.zip": "PK"}) / "cache/downloads/semtab2019.zip"
    assert fetch(*offline) == 1
    assert "cut off or damaged" in capsys.readouterr().err
    placed.write_bytes(mirror.files[ARCHIVE])
    assert fetch(*offline) == 0


@pytest.mark.parametrize(
    "member", ["../tables/x.csv", "2T/tables/../../../x.csv", "..\\x.csv", "{home}/x.csv"]
)
def test_an_archive_with_an_escaping_path_is_refused(mirror, capsys, tmp_path, member):
    mirror.files[TOUGH] = zipped({"2T/tables/towns.csv": TABLE, member.format(home=tmp_path): TABLE})
    assert fetch("toughtables-dbp") == 1
    assert "points outside" in capsys.readouterr().err
    assert listing(Path()) == ["cache/downloads/2T.zip"]
    assert not list(tmp_path.rglob("x.csv"))


def test_damaged_oversized_and_empty_archives_are_refused(mirror, capsys, monkeypatch):
    sound = zipped({"2T/tables/towns.csv": TABLE})
    mirror.files[TOUGH] = sound[:55] + bytes(8) + sound[63:]
    assert fetch("toughtables-dbp") == fetch("semtab2019-round4") == 1
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_GB", 0)
    assert fetch("semtab2019-round3") == 1
    damaged, empty, oversized = capsys.readouterr().err.splitlines()
    assert "2T.zip: damaged" in damaged
    assert "no tables of round 4" in empty
    assert "more than 0 GB" in oversized
    assert listing(Path("data")) == []


def test_a_folder_with_other_content_is_left_alone(mirror):
    assert fetch("semtab2019-round2", "--out", "mine") == 0
    assert fetch("semtab2019-round3", "--out", "mine") == 1
    assert listing(Path("mine/tables")) == ["Cup_Round_3.csv"]
    write(Path("data/round3"), TOWNS)
    assert fetch("semtab2019-round3") == 0
    assert listing(Path("data/round3")) == sorted(TOWNS)
