"""Our speed beside the usual tool for each job, and beside an earlier release.

The sides take turns, nothing is kept between runs, and the best time of each counts. `--peers` names a Python
with splink, pandas, scikit-learn, sparse-dot-topn and tantivy.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from annotator.files import default_cache
from annotator.graph.local.folder import open_index
from scripts.benchmark import baseline_index
from scripts.data_sets import CHECKOUT, SHARED, slice_index
from scripts.measuring import ANNOTATOR, Cost, measure

_TOOLS = SHARED / "tools"
_ONTOLOGY = "http://dbpedia.org/ontology/"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
Arguments = list[str | Path]


@dataclass(frozen=True)
class Job:
    """Its commands run in the folder of its inputs, and write to out/."""

    ours: Arguments  # of annotator
    peers: dict[str, Arguments] = field(default_factory=dict)  # of Python
    score: Callable[[], float] | None = None  # the F1 of what is in out/


def link_f1(expected: pl.Series) -> float:
    if Path("out/joined.csv").exists():
        found = pl.read_csv("out/joined.csv", infer_schema=False).with_row_index("row", 1)
    else:
        names = ["table", "column", "row", "id"]
        found = pl.read_csv("out/cea.csv", has_header=False, new_columns=names, infer_schema=False)
    right = found["id"] == expected.gather(found["row"].cast(pl.Int64) - 1)
    return 2 * float(right.sum()) / (found["id"].count() + expected.count())


def pairwise_f1(expected: pl.Series) -> float:
    found = pl.read_csv(next(Path("out").rglob("*.csv")), infer_schema=False)
    both = pl.DataFrame({"found": found.select(pl.col("^(?i)cluster$")).to_series(), "expected": expected})
    right, given, asked = (
        both.group_by(columns).len().select((pl.col("len") * (pl.col("len") - 1)).sum()).item()
        for columns in (both.columns, "found", "expected")
    )
    return 2 * right / (given + asked)


class Maker:
    """Each case writes its input to the current folder."""

    def __init__(self, graph: Path, scale: float) -> None:
        self.graph, self.index = graph, open_index(graph)
        self.scale, self.random = scale, np.random.default_rng(0)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def records(self, count: int) -> Job:
        measure(sys.executable, _TOOLS / "make_people.py", str(self.scaled(count)), ".")
        return Job(
            ["annotate", "tables", "--graph", "reference.csv"],
            {"splink": [_TOOLS / "splink_join.py", ".", "out"]},
            partial(link_f1, pl.read_csv("expected.csv", infer_schema=False)["entity"]),
        )

    def duplicates(self) -> Job:
        self.records(200_000)
        listed, table, answers = (
            pl.read_csv(name, infer_schema=False)
            for name in ("reference.csv", "tables/people.csv", "expected.csv")
        )
        pl.concat([listed.drop("id"), table]).write_csv("both.csv")
        return Job(
            ["dedupe", "both.csv"],
            {"splink": [CHECKOUT / "scripts" / "splink_dedupe.py", _TOOLS, "both.csv", "out/both.csv"]},
            partial(pairwise_f1, pl.concat([listed["id"], answers["entity"].fill_null(answers["row"])])),
        )

    def cities(self) -> Job:
        master_list = SHARED / "references" / "cities" / "reference.csv.gz"
        cities = pl.read_csv(master_list, infer_schema=False)
        cities = cities.sample(self.scaled(100_000), with_replacement=True, seed=0)
        names = [self.misspelt(name) if row % 2 else name for row, name in enumerate(cities["name"])]
        pl.DataFrame({"city": names, "country": cities["country"]}).write_csv("table.csv")
        return Job(
            ["annotate", "table.csv", "--graph", master_list],
            {"TF-IDF join": [_TOOLS / "tfidf_join.py", master_list, "table.csv", "out/joined.csv"]},
            partial(link_f1, cities["id"]),
        )

    def misspelt(self, name: str) -> str:
        """With a letter left out, added, replaced, or swapped with the next."""
        at, letter, slip = self.random.integers([len(name), len(_LETTERS), 4]).tolist()
        pair = name[at : at + 2]
        slips = (pair[1:], _LETTERS[letter] + pair, _LETTERS[letter] + pair[1:], pair[::-1])
        return f"{name[:at]}{slips[slip]}{name[at + 2 :]}"

    def generated(self) -> Job:
        graph, layout = ("--graph", self.graph), ("--format", "semtab2019")
        options = "--tables", str(self.scaled(4_500)), "--seed", "1", "--no-filter"
        measure(*ANNOTATOR, "generate", *graph, *layout, *options, "--out", "set")
        names = baseline_index(default_cache() / "baseline")
        return Job(
            ["annotate", "set/tables", "--targets", "set", *graph, *layout],
            {"bare lookup": [_TOOLS / "baseline.py", "annotate", "set", names, "out"]},
        )

    def people(self, count: int) -> pl.DataFrame:
        """Distinct people, with whichever of birth date and birthplace the graph has."""
        index, properties = self.index, self.index.properties.iri.all()
        date, place = np.full((2, len(index)), -1)
        for facts, name, found in (
            (index.literals, "birthDate", date),
            (index.outgoing, "birthPlace", place),
        ):
            chosen = np.flatnonzero(facts.property == properties.index_of(_ONTOLOGY + name))
            found[np.searchsorted(facts.offsets, chosen, "right") - 1] = chosen
        people = self.random.permutation(np.flatnonzero((date >= 0) | (place >= 0)))
        people = people[np.argsort((date[people] < 0) | (place[people] < 0), kind="stable")][:count]
        towns = np.where(place[people] < 0, -1, index.outgoing.entity[place[people]].astype(np.int64))
        columns = {
            "name": index.entities.label.take(people).str.replace(r" \(.*", ""),
            "born": index.literals.text.take(date[people]),
            "birthplace": index.entities.label.take(towns),
        }
        return pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=0)

    def known_people(self, count: int) -> Job:
        self.people(count).write_csv("table.csv")
        return Job(["annotate", "table.csv", "--graph", self.graph])

    def cases(self) -> dict[str, Callable[[], Job]]:
        return {
            "records": partial(self.records, 200_000),
            "million": partial(self.records, 1_000_000),
            "dedupe": self.duplicates,
            "cities": self.cities,
            "generated": self.generated,
            "dbpedia-people": partial(self.known_people, self.scaled(150_000)),
            "20-rows": partial(self.known_people, 20),
        }


def compare(name: str, job: Job, arguments: argparse.Namespace) -> None:
    ours = [*ANNOTATOR[1:], *job.ours, "--out", "out", *["--cache", "cache"] * (job.ours[0] == "annotate")]
    sides = {"annotator": [sys.executable, *ours]}
    sides |= {side: [arguments.peers, *command] for side, command in job.peers.items() if arguments.peers}
    sides |= {"release": [arguments.release, *ours]} if arguments.release else {}
    costs: dict[str, list[Cost]] = {side: [] for side in sides}
    scores = {}
    for _ in range(arguments.repeat):
        for side, command in sides.items():
            for earlier in ("out", "cache"):
                shutil.rmtree(earlier, ignore_errors=True)
            Path("out").mkdir()
            costs[side].append(measure(*command))
            scores[side] = f"{job.score():.4f}" if job.score else "-"
    for side, own in costs.items():
        best, megabytes = min(own), max(each.megabytes for each in own)
        figures = best.seconds, best.cpu_seconds, best.seconds / min(costs["annotator"]).seconds
        shown = *(f"{each:.2f}" for each in figures), f"{megabytes:.0f}", scores[side]
        print(f"{name:<16}{side:<12}", *(f"{each:>9}" for each in shown), flush=True)


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="default: all")
    parser.add_argument("--graph", type=path, help="an index of DBpedia; default: that of the slice")
    parser.add_argument("--peers", type=path, metavar="PYTHON")
    parser.add_argument("--release", type=path, metavar="PYTHON", help="with a release that opens the index")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the large cases, as in 0.1")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each side")
    arguments = parser.parse_args()
    maker = partial(Maker, arguments.graph or slice_index("dbpedia").absolute(), arguments.scale)
    if not set(arguments.cases) <= set(names := maker().cases()):
        parser.error(f"the cases are {', '.join(names)}")
    print(f"{'':<28}", *(f"{each:>9}" for each in ("Seconds", "CPU s", "To ours", "Peak MB", "F1")))
    for name in arguments.cases or names:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            compare(name, maker().cases()[name](), arguments)


if __name__ == "__main__":
    main()
