"""Fit the shipped weights, and print their cross-validated scores. Only --write replaces them.

A folder with benchmarks/, domains/ and references/ fits them afresh, as they were made. Any other sets move
the weights that are shipped: folders with tables/ and gt/ or expected.csv, or their parents.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.files import default_cache
from annotator.graph.interface import LocalGraph
from annotator.graph.local.folder import open_index
from annotator.pipeline.ranking.model import ENTITY_STEPS, WEIGHTS, shipped
from annotator.pipeline.ranking.network import Network
from annotator.training.descent import Recipe
from annotator.training.fitting import fit
from scripts.data_sets import find_sets, slice_index
from scripts.fitting import column_steps
from scripts.fitting.scores import print_scores
from scripts.fitting.sets import is_real, other_batches, slice_batches
from scripts.fitting.single_queries import single_queries
from scripts.refitting import refit

_EARLY = Recipe(units=16, steps=2000, groups_per_step=256, decay=1.5e-4, dropout=0.03)
RECIPES = {
    "first": _EARLY,
    "second": _EARLY,
    "rank": Recipe(units=12, steps=1800, groups_per_step=256, decay=8e-4, starts=5, dropout=0.08),
    # With less decay it learns each graph's habits, and its confidence on a new one swings from fit to fit.
    "decide": Recipe(units=16, steps=3000, groups_per_step=640, decay=1e-3, starts=3),
    **column_steps.RECIPES,
}


def write_weights(step: str, network: Network) -> None:
    text = re.sub(r"\[[^\]]*\]", lambda row: "".join(row[0].split()), json.dumps(network.to_json(), indent=1))
    (WEIGHTS / f"{step}.json").write_text(text + "\n", encoding="utf-8")


def fit_afresh(shared: Path, arguments: argparse.Namespace) -> dict[str, Network]:
    slices = [
        LocalGraph(open_index(getattr(arguments, name) or slice_index(name, shared)))
        for name in ("dbpedia", "wikidata")
    ]
    for_entities = bool(set(arguments.steps) & set(ENTITY_STEPS))
    batches = slice_batches(shared / "benchmarks", slices, for_entities)
    batches += other_batches(shared, slices, arguments.cache) if for_entities else []
    batches += [single_queries(batch) for batch in batches if for_entities and is_real(batch)]
    batches += column_steps.own_batches(shared, slices[0])
    recipes = {step: RECIPES[step] for step in arguments.steps}
    fitted = fit(batches, recipes, shipped(), without=tuple(arguments.without))
    print_scores(batches, fitted.held_out)
    return {step: fitted.model.networks[step] for step in recipes}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--graph", help="for sets that have none of their own")
    for name in ("dbpedia", "wikidata"):
        parser.add_argument(f"--{name}", type=Path, metavar="INDEX", help="default: made from graphs/")
    parser.add_argument("--cache", type=Path, default=default_cache(), help="for indexes and embeddings")
    parser.add_argument(
        "--steps", nargs="+", default=list(RECIPES), choices=RECIPES, help="the others stay as shipped"
    )
    parser.add_argument("--without", nargs="+", default=[], metavar="PREFIX", help="features to leave out")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    first, *others = arguments.folders
    if not others and all((first / part).is_dir() for part in ("benchmarks", "domains", "references")):
        networks = fit_afresh(first, arguments)
    else:
        sets = list(find_sets(arguments.folders, arguments.graph))
        networks = refit(sets, arguments.cache, arguments.steps, tuple(arguments.without))
    for step, network in networks.items() if arguments.write else ():
        write_weights(step, network)
    outcome = "Wrote them to the package." if arguments.write else "Nothing is written without --write."
    print(f"\nFitted the weights of {', '.join(networks)}. {outcome}")


if __name__ == "__main__":
    try:
        main()
    except AnnotatorError as error:
        sys.exit(str(error))
