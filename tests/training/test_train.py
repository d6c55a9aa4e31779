"""`annotator train`, from gold and from a reviewed run."""

import polars as pl
import pytest

import annotator
from annotator.cli import main
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.ranking.model_file import load_model
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options
from annotator.review import Decisions, save_decisions
from annotator.training.train import train
from tests.engine.world import EX, graph_of, local, things
from tests.guard.noisy_tables import NoisyTables
from tests.guard.world import World

SITES = things(
    "Site",
    "mill|Harrowgate Mill",
    "depot|Lindenfield Depot",
    "works|Calderbrook Works",
    "north|Marlow|:county :dorset",
    "south|Marlow|:county :surrey",
    *(f"{name}|{name}|:county :dorset" for name in ["Ashby", "Brill", "Corfe"]),
    *(f"{name}|{name}|:county :surrey" for name in ["Dent", "Epping", "Frome"]),
) + things("County", "dorset|Dorset", "surrey|Surrey")


def gold_folder(folder, answers, lines="{table},0,{row},{iri}\n"):
    """A table of one column, from its texts and their entities."""
    for part in ("tables", "gt"):
        (folder / part).mkdir(parents=True)
    (folder / "tables" / "log.csv").write_text("\n".join(["site", *answers]))
    rows = enumerate(answers.values(), 1)
    gold = [lines.format(table="log", row=row, iri=EX + key if key else "NIL") for row, key in rows]
    (folder / "gt" / "cea.csv").write_text("".join(gold))
    return folder


def linked(graph, model, **columns):
    cells = annotator.annotate(pl.DataFrame(columns), graph, model=model, link=0).annotation.cells
    return local(cells["entity"])


@pytest.fixture(scope="module")
def graph():
    return graph_of(SITES)


@pytest.fixture(scope="module")
def model(graph, tmp_path_factory):
    answers = {
        "the old weaving shed": "mill",
        "Warehouse 7": "depot",
        "Marlow": "north",
        "Calderbrook Works canteen": None,
    }
    folder = gold_folder(tmp_path_factory.mktemp("gold"), answers)
    train(folder, graph, folder / "sites.model")
    return folder / "sites.model"


def test_one_confirmation_makes_a_name_whose_misspellings_are_found(graph, model):
    texts = ["THE OLD WEAVING SHED", "the old weaveing shed", "Warehouse 7", "Ashby"]
    assert linked(graph, None, site=texts) == [None, None, None, "Ashby"]
    assert linked(graph, model, site=texts) == ["mill", "mill", "depot", "Ashby"]


def test_another_number_is_no_misspelling_and_a_refusal_is_remembered(graph, model):
    texts = ["Warehouse 8", "Calderbrook Works canteen", "Calderbrook Works"]
    assert linked(graph, model, site=texts) == [None, None, "works"]


def test_a_confirmed_namesake_wins_a_tie_but_not_against_its_row(graph, model):
    towns = ["Ashby", "Brill", "Corfe", "Dent", "Epping", "Frome", "Marlow"]
    assert linked(graph, model, site=towns)[-1] == "north"
    assert linked(graph, model, site=towns, county=["Dorset"] * 3 + ["Surrey"] * 4)[-1] == "south"


def test_a_model_outlives_its_graph(model):
    later = graph_of(things("Site", "new|Aaron Yard", "mill|Harrowgate Mill"))
    assert linked(later, model, site=["the old weaving shed", "Warehouse 7"]) == ["mill", None]


def test_gold_in_the_other_order_gives_the_same_model(graph, tmp_path):
    answers = {"the old weaving shed": "mill", "Warehouse 7": "depot", "Ashby": "Ashby"}
    for name, lines in {"one": "{table},0,{row},{iri}\n", "two": "{table},{row},0,{iri}\n"}.items():
        train(gold_folder(tmp_path / name, answers, lines), graph, tmp_path / f"{name}.model")
    assert (tmp_path / "one.model").read_bytes() == (tmp_path / "two.model").read_bytes()


def test_held_out_scores_never_count_what_was_only_remembered(graph, tmp_path):
    answers = dict.fromkeys(["Quixby", "Zennor", "Jarrow", "Wyvern", "Oxton", "Kelso"], "mill")
    report = train(gold_folder(tmp_path, answers), graph, tmp_path / "m")
    assert (report.remembered, report.after["cea"]["answers"], report.after["cea"]["recall"]) == (6, 6, 0)


def test_all_three_tasks_are_learnt_from_a_benchmark(sample, sample_graph, tmp_path):
    report = train(sample, sample_graph, tmp_path / "m")
    assert report.held_out == "tables"
    assert all(report.after[task]["f1"] > 0.7 for task in ("cea", "cta", "cpa"))


def test_columns_are_learnt_where_no_cell_links(tmp_path):
    vocabulary = graph_of(
        things("Site", "mill|Harrowgate Mill") + things("Alpha", "a|Aaa") + things("Beta", "b|Bbb")
    )
    for part in ("tables", "gt"):
        (tmp_path / part).mkdir()
    gold = ""
    for n in range(12):
        rows = [f"user{n}{row}@post.example,+44 20 79{n:02} 01{row}5" for row in range(4)]
        (tmp_path / "tables" / f"t{n}.csv").write_text("\n".join(["col0,col1", *rows]))
        gold += f"t{n},0,{EX}Alpha\nt{n},1,{EX}Beta\n"
    (tmp_path / "gt" / "cta.csv").write_text(gold)
    report = train(tmp_path, vocabulary, tmp_path / "m")
    assert report.before["cta"]["f1"] < 0.5 < 0.9 < report.after["cta"]["f1"]


def test_a_reviewed_run_teaches_its_decisions(sample, tmp_path, capsys):
    suppliers, run = str(sample / "master-list" / "suppliers.csv"), tmp_path / "run"
    payments = sample / "checked" / "payments.csv"
    table = annotator.annotate_files(payments, suppliers, run, jobs=1).annotation("payments").table
    command = ["train", str(run), "--graph", suppliers, "--out", str(tmp_path / "m")]
    assert main(command) == 1
    assert "holds no decisions" in capsys.readouterr().err

    decided = Constraints({(1, 0): "S-007", (3, 0): None}, properties={(0, 1): None})
    save_decisions(Decisions.of(table, decided), run / "decisions.json")
    assert main(command) == 0
    cells = annotator.annotate(payments, suppliers, model=tmp_path / "m").annotation.cells
    assert cells["entity"].to_list() == ["S-007", None, None, None, None, "S-023"]


def test_corrections_alone_do_no_harm_to_other_tables(tmp_path):
    world = World(seed=3)
    graph, reviewed, others = world.graph(), NoisyTables(world, 60), NoisyTables(world, 40)

    def mistakes(tables, model=None):
        found = annotate_tasks(tables.tasks, graph, Options(model=model))
        cells = pl.concat(each.cells.with_columns(table=pl.lit(each.table.name)) for each in found)
        cells = cells.join(tables.gold().cea, on=["table", "row", "column"], maintain_order="left")
        right = pl.col("answers").list.first().replace("NIL", None)
        return cells.with_columns(right=right).filter(pl.col("entity").ne_missing(pl.col("right")))

    (tmp_path / "tables").mkdir()
    for table in (task.table for task in reviewed.tasks):
        frame = pl.DataFrame({name: table.column(number) for number, name in enumerate(table.header)})
        frame.write_csv(tmp_path / "tables" / f"{table.name}.csv")
    (tmp_path / "graph.ttl").write_text(world.turtle())
    run = annotator.annotate_files(tmp_path / "tables", tmp_path / "graph.ttl", tmp_path / "run", jobs=1)
    decisions = []
    for (name,), wrong in mistakes(reviewed).head(50).group_by("table", maintain_order=True):
        cells = {(row, column): iri for row, column, iri in wrong.select("row", "column", "right").rows()}
        decisions += Decisions.of(run.annotation(name).table, Constraints(cells)).all
    save_decisions(Decisions(tuple(decisions)), tmp_path / "run" / "decisions.json")

    report = train(tmp_path / "run", graph, tmp_path / "m")
    assert report.after["cea"]["answers"] >= 20
    assert mistakes(others, tmp_path / "m").height <= 1.15 * mistakes(others).height + 2


def test_the_undecided_cells_of_a_long_review_hold_the_weights(sample, tmp_path):
    suppliers = sample / "master-list" / "suppliers.csv"
    names = pl.read_csv(suppliers)["name"].to_list()
    refused = [f"{name} staff club {number}" for number in range(9) for name in names]
    pl.DataFrame({"name": refused + names * 3}).write_csv(tmp_path / "log.csv")
    run = annotator.annotate_files(tmp_path / "log.csv", suppliers, tmp_path / "run", jobs=1, link=0)
    decided = Constraints({(row + 1, 0): None for row in range(len(refused))})
    save_decisions(Decisions.of(run.annotation("log").table, decided), tmp_path / "run" / "decisions.json")

    train(tmp_path / "run", suppliers, tmp_path / "m")
    assert (
        load_model(tmp_path / "m").networks["decide"].bias.tolist()
        != shipped().networks["decide"].bias.tolist()
    )
    table = pl.DataFrame({"name": ["Umberlin Glassworks", "Umberlin Glassworks staff club 99"]})
    found = annotator.annotate(table, suppliers, model=tmp_path / "m", link=0).annotation.cells
    assert found["entity"].to_list() == ["S-023", None]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "m").write_text("my notes"), "did not write it"),
        (lambda folder: (folder / "tables" / "log.csv").rename(folder / "tables" / "b.csv"), "names none of"),
        (lambda folder: (folder / "tables").rename(folder / "sheets"), "has no folder tables/"),
        (lambda folder: (folder / "gt" / "cea.csv").write_text(f"log,0,1,{EX}x\n"), "another graph"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(graph, tmp_path, spoil, message):
    spoil(gold_folder(tmp_path, {"Ashby": "Ashby", "Brill": "Brill"}))
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(annotator.AnnotatorError, match=message):
        train(tmp_path, graph, tmp_path / "m")
    assert files == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
