"""A run removes or replaces only what a run wrote and nobody has changed, and only once it has succeeded."""

import io

import pytest

import annotator
from annotator.cli import main
from annotator.runs import batch
from tests.runs.folders import ID, contents, rows


def shown(out):
    return {name: content for name, content in contents(out).items() if not name.startswith(".annotator")}


def test_a_tables_outdated_results_go_but_not_the_users_work(annotate, tables, out):
    annotate(tables)
    (out / "annotated/notes.csv").write_text("mine")
    (out / "annotated/films.csv").write_text("corrected")
    run = annotate(tables / "cities.csv", tables / "films.csv", "--write", "jsonl")
    assert run.status == 0 and len(run.lines) == 1 and "changes by hand: annotated/films.csv" in run.lines[0]
    names = {path.name for path in (out / "annotated").iterdir()}
    assert {"cities.jsonl", "films.csv", "notes.csv"} <= names and "cities.csv" not in names
    assert {row[0] for row in rows(out / "cea.csv")} == {"cities", "films"}


def test_a_run_of_other_tables_keeps_the_earlier_results(annotate, tables, tmp_path, out):
    annotate(tables / "cities.csv", "--write", "table,crosswalk")
    january = shown(out)
    assert annotate(tables / "films.csv").status == 0
    february = shown(out)
    (later := tmp_path / "march/films.csv").parent.mkdir()
    later.write_text("Film\nSolaris\n")
    assert annotate(later).status == 0 and len(rows(out / "annotated/films.csv")) == 2
    now = shown(out)
    assert now["annotated/cities.csv"] == january.pop("annotated/cities.csv")
    assert {name: now[f"earlier-results/cities/{name}"] for name in january} == january
    assert now["earlier-results/films/annotated/films.csv"] == february["annotated/films.csv"]


@pytest.mark.parametrize(
    ("command", "name"),
    [("export t.csv --out t.ttl", "t.ttl"), ("products dedupe t.csv --out d", "d/clusters.csv")],
)
def test_other_commands_replace_only_their_own_unedited_files(command, name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("id,title\n1,Tin mug\n2,Oak tray\n")
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    for _ in ("foreign", "edited"):
        path.write_text("mine")
        assert main(command.split()) == 1 and path.read_text() == "mine"
        assert "was edited, or annotator did not write it" in capsys.readouterr().err
        path.unlink()
        assert [main(command.split()), main(command.split())] == [0, 0]


@pytest.mark.parametrize("name", ["annotated/films.csv", "cea.csv", "report.html"])
def test_a_result_that_was_changed_or_cut_short_is_neither_replaced_nor_trusted(annotate, tables, out, name):
    annotate(tables)
    clean = shown(out)
    (out / name).write_bytes(clean[name][:50])
    for _ in range(2):
        run = annotate(tables)
        assert run.status == 3 and len(run.lines) == 1 and f"{out / name}: was changed or cut" in run.lines[0]
        assert shown(out)[name] == clean[name][:50] and shown(out)[f"new-results/{name}"] == clean[name]
    (out / name).unlink()
    assert annotate(tables).status == 0 and shown(out) == clean and not (out / "new-results").exists()


def test_the_users_file_keeps_a_name_that_a_new_table_wants(annotate, tables, out):
    annotate(tables / "cities.csv")
    (out / "annotated/films.csv").write_text("mine")
    assert annotate(tables).status == 3 and (out / "annotated/films.csv").read_text() == "mine"
    assert rows(out / "new-results/annotated/films.csv")[2][1] == ID + "Solaris_2002"


def test_a_run_that_fails_leaves_the_earlier_one_whole(annotate, tables, tmp_path, out, monkeypatch):
    annotate(tables)
    before = shown(out)
    (empty := tmp_path / "empty.csv").touch()
    run = annotate(empty)
    assert run.status == 3 and "no new results" in run.summary and shown(out) == before

    def interrupted(*arguments, write=batch.write_results):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(batch, "write_results", interrupted)
        assert annotate(tables, "--add", "capital").status == 130
    assert shown(out) == before and len(list(annotator.open_run(out))) == 5
    assert "5 kept" in annotate(tables, "--add", "capital").summary
    assert "Country capital" in rows(out / "annotated/cities.csv")[0]


def test_a_run_with_problems_removes_no_table(annotate, tables, out):
    annotate(tables)
    (tables / "films.csv").write_bytes(b"")
    assert "keeps 1 file of an earlier one: annotated/films.csv" in annotate(tables).lines[0]
    assert (out / "annotated/films.csv").exists()


def test_a_linked_subfolder_is_read(annotate, tables, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (tables / "films.csv").rename(elsewhere / "films.csv")
    (tables / "linked").symlink_to(elsewhere)
    assert annotate(tables).summary.startswith("5 tables")


def test_a_console_that_lacks_a_letter_still_gets_its_output(sample, sample_index, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    arguments = [sample / "tables/cities.csv", "--graph", sample_index, "--out", tmp_path / "Łeba"]
    assert main(["annotate", *map(str, arguments)]) == 0
    console.flush()
    assert rb"\u0141eba" in console.buffer.getvalue()
