"""Accuracy, speed and peak memory on sets with known answers, and the cells gained and lost since a run.

A set has tables/, and either gt/ and perhaps targets/, or expected.csv. Its graph is --graph, else its own
graph.* or reference.*, else the slice of DBpedia or Wikidata in ../shared/graphs. The baseline in
../shared/tools takes turns with us on the DBpedia sets, if it is there.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import default_cache, whole
from annotator.semtab.targets import read_targets
from annotator.semtab.task_files import subfolder
from scripts.cell_changes import changes, judged_cells
from scripts.data_sets import CHECKOUT, SHARED, DataSet, find_sets
from scripts.measuring import ANNOTATOR, Cost, measure

BASELINE = SHARED / "tools" / "baseline.py"
HEADINGS = (
    "Set",
    "Cells",
    "CEA F1",
    "CTA",
    "CPA F1",
    "Seconds",
    "CPU s",
    "Cells/s",
    "Peak MB",
    "Baseline s",
    "Faster",
)


def baseline_index(index: Path) -> Path:
    if not index.exists():
        with whole(index) as scratch:
            measure(sys.executable, BASELINE, "index", SHARED / "graphs" / "dbpedia", scratch)
    return index


def benchmark(data: DataSet, arguments: argparse.Namespace) -> tuple[list[str], pl.DataFrame | None]:
    """The set's figures, and its judged cells."""
    folder, gold = data.folder, data.gold
    has_targets = bool(subfolder(folder, "targets"))
    with_baseline = BASELINE.exists() and data.on_slice == "dbpedia" and has_targets
    options = ["--graph", data.graph, "--format", gold.format]
    options += ["--targets", folder] if has_targets else []
    options += [] if gold.rules.class_sets else ["--one-class"]
    ours: list[Cost] = []
    theirs: list[Cost] = []
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(max(1, arguments.repeat)):
            out = Path(scratch, str(turn))  # a new folder, or the run would be resumed
            ours.append(measure(*ANNOTATOR, "annotate", folder / "tables", *options, "--out", out))
            if with_baseline:
                index = baseline_index(arguments.baseline_index)
                theirs.append(measure(sys.executable, BASELINE, "annotate", folder, index, out / "baseline"))
        command = [*ANNOTATOR, "evaluate", str(out), "--gold", str(data.gold_path), "--lenient", "--json"]
        command += ["--rules", gold.rules.name, "--format", gold.format]
        scores = json.loads(subprocess.check_output(command))
        judged = None if gold.cea is None else judged_cells(data, out / "cea.csv")
    cells = 0 if judged is None else judged.height
    if has_targets:
        cells = sum(len(targets.cells) for targets in read_targets(folder, gold.format).values())
    seconds = min(ours).seconds
    return [
        data.name,
        f"{cells:,}",
        *(score(scores.get(task)) for task in ("cea", "cta", "cpa")),
        f"{seconds:.2f}",
        f"{min(ours).cpu_seconds:.2f}",
        f"{cells / seconds:,.0f}",
        f"{max(cost.megabytes for cost in ours):,.0f}",
        *((f"{min(theirs).seconds:.2f}", f"{min(theirs).seconds / seconds:.2f}x") if theirs else ("-", "-")),
    ], judged


def score(scores: dict[str, float] | None) -> str:
    if not scores:
        return "-"
    return f"AH {scores['ah']:.3f}" if "ah" in scores else f"{scores['f1']:.3f}"


def show(row: list[str] | tuple[str, ...]) -> None:
    print(f"{row[0]:<20}", *(f"{cell:>10}" for cell in row[1:]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="default: ../shared/benchmarks, or the sample")
    parser.add_argument("--graph")
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"), help="keeps this run's cells")
    parser.add_argument("--against", type=Path, help="an earlier run's --out; default: the last run there")
    parser.add_argument("--listed", type=int, default=20, metavar="N", help="gains and losses of each set")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each; the best time counts")
    parser.add_argument("--baseline-index", type=Path, default=default_cache() / "baseline", metavar="DIR")
    arguments = parser.parse_args()
    shared = sorted(path.parent for path in SHARED.glob("benchmarks/*/targets"))
    if arguments.against and not arguments.against.is_dir():
        raise AnnotatorError(f"{arguments.against}: is not the folder of an earlier run")
    sets = list(find_sets(arguments.folders or shared or [CHECKOUT / "data" / "sample"], arguments.graph))
    print(f"Scores are those of `evaluate --lenient`. Wall time with start-up, best of {arguments.repeat}.")
    print("Scores on a slice of a graph are not comparable with published ones.\n")
    show(HEADINGS)
    lines: list[str] = []
    for data in sets:
        figures, cells = benchmark(data, arguments)
        show(figures)
        if cells is None:
            continue
        file = f"{data.folder.resolve().parent.name}-{data.name}.parquet"
        if (earlier := (arguments.against or arguments.out) / file).exists():
            lines += changes(data.name, cells, pl.read_parquet(earlier), arguments.listed)
        elif arguments.against:
            lines.append(f"{data.name}: was not in that run")
        with whole(arguments.out / file) as scratch:
            cells.write_parquet(scratch)
    if lines:
        print(f"\nCells against the run in {arguments.against or arguments.out}:", *lines, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except AnnotatorError as error:
        sys.exit(str(error))
