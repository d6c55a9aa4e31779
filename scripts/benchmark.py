"""Accuracy, speed and peak memory on benchmark folders, each with tables/, targets/ and gt/.

A folder is annotated with --graph, else with its own graph.ttl, else with the slice of DBpedia or Wikidata in
../shared/graphs. The baseline in ../shared/tools takes turns with us on the DBpedia sets, if it is there.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from annotator.files import default_cache, whole
from annotator.semtab.gold import WIKIDATA, read_gold
from annotator.semtab.targets import read_targets
from scripts.measuring import ANNOTATOR, Cost, measure

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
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


def slice_index(name: str) -> Path:
    index = default_cache() / f"{name}-slice"
    if not index.exists():
        measure(*ANNOTATOR, "index", SHARED / "graphs" / name, "--out", index)
    return index


def baseline_index(index: Path) -> Path:
    if not index.exists():
        with whole(index) as scratch:
            measure(sys.executable, BASELINE, "index", SHARED / "graphs" / "dbpedia", scratch)
    return index


def benchmark(folder: Path, arguments: argparse.Namespace) -> list[str]:
    gold = read_gold(folder)
    answers = next(task for task in (gold.cea, gold.cta, gold.cpa) if task is not None)[
        "answers"
    ].list.first()
    kind = "wikidata" if answers.str.starts_with(WIKIDATA).any() else "dbpedia"
    has_graph = (folder / "graph.ttl").exists()
    graph = arguments.graph or (folder / "graph.ttl" if has_graph else slice_index(kind))
    with_baseline = BASELINE.exists() and kind == "dbpedia" and not has_graph
    options = ["--targets", folder, "--graph", graph, "--format", gold.format]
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
        command = [*ANNOTATOR, "evaluate", str(out), "--gold", str(folder), "--lenient", "--json"]
        scores = json.loads(subprocess.check_output(command))
    cells = sum(len(targets.cells) for targets in read_targets(folder, gold.format).values())
    seconds = min(ours).seconds
    return [
        folder.resolve().name,
        f"{cells:,}",
        *(score(scores.get(task)) for task in ("cea", "cta", "cpa")),
        f"{seconds:.2f}",
        f"{min(ours).cpu_seconds:.2f}",
        f"{cells / seconds:,.0f}",
        f"{max(cost.megabytes for cost in ours):,.0f}",
        *((f"{min(theirs).seconds:.2f}", f"{min(theirs).seconds / seconds:.2f}x") if theirs else ("-", "-")),
    ]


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
    parser.add_argument("--repeat", type=int, default=3, help="runs of each; the best time counts")
    parser.add_argument("--baseline-index", type=Path, default=default_cache() / "baseline", metavar="DIR")
    arguments = parser.parse_args()
    shared = sorted(path.parent for path in SHARED.glob("benchmarks/*/targets"))
    print(f"Scores are those of `evaluate --lenient`. Wall time with start-up, best of {arguments.repeat}.")
    print("Scores on a slice of a graph are not comparable with published ones.\n")
    show(HEADINGS)
    for folder in arguments.folders or shared or [CHECKOUT / "data" / "sample"]:
        show(benchmark(folder, arguments))


if __name__ == "__main__":
    main()
