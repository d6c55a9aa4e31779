"""Fit the shipped weights, and print their cross-validated scores.

python -m scripts.fit_weights SHARED --dbpedia INDEX --wikidata INDEX [--write]
"""

import argparse
import json
import re
from pathlib import Path

from threadpoolctl import threadpool_limits

from annotator.files import default_cache
from annotator.graph.interface import LocalGraph
from annotator.graph.local.folder import open_index
from annotator.pipeline.ranking.model import ENTITY_STEPS, WEIGHTS, shipped
from annotator.pipeline.ranking.network import Network
from annotator.training.descent import Recipe
from annotator.training.fitting import fit
from scripts.fitting import column_steps
from scripts.fitting.scores import print_scores
from scripts.fitting.sets import is_real, other_batches, slice_batches
from scripts.fitting.single_queries import single_queries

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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, help="the folder with benchmarks/, domains/ and references/")
    parser.add_argument("--dbpedia", type=Path, required=True)
    parser.add_argument("--wikidata", type=Path, required=True)
    parser.add_argument("--cache", type=Path, default=default_cache(), help="for indexes and embeddings")
    parser.add_argument(
        "--steps", nargs="+", default=list(RECIPES), choices=RECIPES, help="the others stay as shipped"
    )
    parser.add_argument("--without", nargs="+", default=[], metavar="PREFIX", help="features to leave out")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    slices = [LocalGraph(open_index(folder)) for folder in (arguments.dbpedia, arguments.wikidata)]
    for_entities = bool(set(arguments.steps) & set(ENTITY_STEPS))
    batches = slice_batches(arguments.shared / "benchmarks", slices, for_entities)
    batches += other_batches(arguments.shared, slices, arguments.cache) if for_entities else []
    batches += [single_queries(batch) for batch in batches if for_entities and is_real(batch)]
    batches += column_steps.own_batches(arguments.shared, slices[0])
    recipes = {step: RECIPES[step] for step in arguments.steps}
    with threadpool_limits(1):
        fitted = fit(batches, recipes, shipped(), without=tuple(arguments.without))
    for step in recipes if arguments.write else ():
        write_weights(step, fitted.model.networks[step])
    print_scores(batches, fitted.held_out)


if __name__ == "__main__":
    main()
