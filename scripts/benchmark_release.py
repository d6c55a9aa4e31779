"""This checkout's speed beside an earlier release's, and beside a TF-IDF join, on the jobs that users bring.

Each side has its own environment and DBpedia index. The sides take turns, and the best time of each counts.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from annotator.graph.index import Index
from annotator.graph.opening import open_graph
from scripts.measuring import ANNOTATOR, Cost, measure

CHECKOUT = Path(__file__).resolve().parent.parent
_ONTOLOGY = "http://dbpedia.org/ontology/"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Job:
    description: str
    inputs: list[str | Path]  # the arguments of `annotate`, but for the graph and the output
    master_list: Path | None = None  # in place of DBpedia; the other side is then the TF-IDF join
    expected: pl.Series | None = None  # the right id for each row


class Maker:
    """Each case writes its input to a folder."""

    def __init__(self, index: Index, shared: Path, scale: float) -> None:
        self.index, self.shared, self.scale, self.random = index, shared, scale, np.random.default_rng(0)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def benchmark(self, folder: Path) -> Job:
        count = len(list((folder / "tables").iterdir()))
        return Job(f"{count:,} tables", [folder / "tables", "--targets", folder, "--format", "semtab2019"])

    def generated(self, folder: Path, graph: Path) -> Job:
        count = str(self.scaled(4_500))
        options = ["--tables", count, "--format", "semtab2019", "--seed", "1", "--no-filter"]
        measure(*ANNOTATOR, "generate", "--graph", graph, "--out", folder / "set", *options)
        return self.benchmark(folder / "set")

    def one_table(self, table: pl.DataFrame, folder: Path) -> Job:
        table.write_csv(folder / "table.csv")
        return Job(f"{table.height:,} rows", [folder / "table.csv"])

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

    def known_people(self, count: int, folder: Path) -> Job:
        return self.one_table(self.people(count), folder)

    def absent_people(self, folder: Path) -> Job:
        """One person's first name with another's last name, and a third's birth."""
        people, name = self.people(self.scaled(50_000)), pl.col("name")
        first, last = name.str.replace(" .*", "").shuffle(1), name.str.replace(".* ", "").shuffle(2)
        return self.one_table(people.with_columns(first + " " + last), folder)

    def cities(self, folder: Path) -> Job:
        master_list = self.shared / "references" / "cities" / "reference.csv.gz"
        cities = pl.read_csv(master_list, infer_schema=False)
        cities = cities.sample(self.scaled(100_000), with_replacement=True, seed=0)
        names = [self.misspelt(name) if row % 2 else name for row, name in enumerate(cities["name"])]
        job = self.one_table(pl.DataFrame({"city": names, "country": cities["country"]}), folder)
        return Job(job.description, job.inputs, master_list, cities["id"])

    def misspelt(self, name: str) -> str:
        """With a letter left out, added, replaced, or swapped with the next."""
        at, letter, slip = self.random.integers([len(name), len(_LETTERS), 4]).tolist()
        pair = name[at : at + 2]
        slips = (pair[1:], _LETTERS[letter] + pair, _LETTERS[letter] + pair[1:], pair[::-1])
        return f"{name[:at]}{slips[slip]}{name[at + 2 :]}"

    def cases(self, graph: Path) -> dict[str, Callable[[Path], Job]]:
        return {
            "generated": partial(self.generated, graph=graph),
            "synthetic": lambda _: self.benchmark(self.shared / "benchmarks" / "synthetic"),
            "t2dv2": lambda _: self.benchmark(self.shared / "benchmarks" / "t2dv2"),
            "people": partial(self.known_people, self.scaled(150_000)),
            "absent-people": self.absent_people,
            "cities": self.cities,
            "20-rows": partial(self.known_people, 20),
        }


def annotate(python: Path, job: Job, graph: Path, folder: Path) -> Cost:
    """Run the package that `python` has installed, with nothing kept from an earlier run."""
    for earlier in ("out", "cache"):
        shutil.rmtree(folder / earlier, ignore_errors=True)
    places: list[str | Path] = ["--graph", graph, "--out", folder / "out", "--cache", folder / "cache"]
    with chdir(folder):  # or the checkout would be imported
        return measure(python, *ANNOTATOR[1:], "annotate", *job.inputs, *places)


def shares_right(expected: pl.Series, folder: Path) -> str:
    names = ["table", "column", "row", "entity"]
    links = pl.read_csv(folder / "out" / "cea.csv", has_header=False, new_columns=names, infer_schema=False)
    links = links.filter(column="0")
    ours = links["entity"] == expected.gather(links["row"].cast(pl.Int64) - 1)
    joined = pl.read_csv(folder / "joined.csv", infer_schema=False)["id"]
    return "; ".join(
        f"{side}: {right.sum() / len(expected):.1%} of rows right, {(~right).sum() / len(expected):.1%} wrong"
        for side, right in (("ours", ours), ("join", joined == expected))
    )


def compare(name: str, job: Job, folder: Path, arguments: argparse.Namespace) -> None:
    ours, theirs = [], []
    for _ in range(arguments.repeat):
        if job.master_list:
            join = arguments.shared / "tools" / "tfidf_join.py"
            theirs.append(measure(sys.executable, join, job.master_list, *job.inputs, folder / "joined.csv"))
        else:
            theirs.append(
                annotate(arguments.release / "bin" / "python", job, arguments.release_graph, folder)
            )
        ours.append(annotate(Path(sys.executable), job, job.master_list or arguments.graph, folder))
    own, other = min(ours), min(theirs)
    figures = (
        *(own.seconds, other.seconds, other.seconds / own.seconds),
        *(own.cpu_seconds, other.cpu_seconds, other.cpu_seconds / own.cpu_seconds),
    )
    print(f"{name:<15}{job.description:<15}", *(f"{figure:>9.2f}" for figure in figures), flush=True)
    if job.expected is not None:
        print(f"{'':<15}{shares_right(job.expected, folder)}")


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="default: all")
    parser.add_argument("--graph", type=path, required=True, help="this checkout's index")
    parser.add_argument("--release", type=path, required=True, help="a virtual environment with the release")
    parser.add_argument("--release-graph", type=path, required=True, help="the release's index")
    parser.add_argument("--shared", type=path, default=CHECKOUT.parent / "shared", help="the benchmark data")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the large cases, as in 0.1")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each side")
    arguments = parser.parse_args()
    index = open_graph(arguments.graph).whole
    assert index is not None
    names = list(Maker(index, arguments.shared, arguments.scale).cases(arguments.graph))
    if not set(arguments.cases) <= set(names):
        parser.error(f"the cases are {', '.join(names)}")
    headings = ("Seconds", "Theirs", "Faster", "CPU s", "Theirs", "Faster")
    print(f"{'Case':<15}{'Input':<15}", *(f"{heading:>9}" for heading in headings))
    for name in arguments.cases or names:
        with tempfile.TemporaryDirectory() as scratch:
            maker = Maker(index, arguments.shared, arguments.scale)
            compare(name, maker.cases(arguments.graph)[name](Path(scratch)), Path(scratch), arguments)


if __name__ == "__main__":
    main()
