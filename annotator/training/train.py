"""Training from Python and from the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile, is_zipfile

from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.graph.opening import open_graph
from annotator.pipeline.features.feature import CandidateGenerator, Feature
from annotator.pipeline.ranking.model import ENTITY_STEPS, features_of
from annotator.pipeline.task import Options
from annotator.training.adapting import adapt
from annotator.training.report import TrainingReport

if TYPE_CHECKING:
    from annotator.graph.opening import GraphSources


def train(
    folders: str | Path | Sequence[str | Path],
    graph: "Graph | GraphSources",
    out: str | Path,
    *,
    encoder: str | None = None,
    features: Sequence[Feature] = (),
    generators: Sequence[CandidateGenerator] = (),
) -> TrainingReport:
    """Write a model to `out`, and return held-out scores before and after training.

    A folder has tables/ and gt/, or is a reviewed run. Whatever `features` and `generators` of your own
    you pass here, pass to `annotate` as well:

        print(train("checked", "customers.csv", "customers.model"))
        annotate("orders.csv", "customers.csv", model="customers.model")
    """
    paths = [Path(each).expanduser() for each in ([folders] if isinstance(folders, str | Path) else folders)]
    if not paths:
        raise AnnotatorError("name at least one folder to learn from")
    out = Path(out).expanduser()
    if out.exists() and not _is_model(out):
        raise AnnotatorError(f"{out}: exists, and is not a model; choose another name")
    names = [each.name for each in features_of(ENTITY_STEPS[0], features)]
    for feature in features:
        if feature.compute is None or names.count(feature.name) > 1:
            raise AnnotatorError(f"the feature {feature.name!r} needs a name of its own, and a function")
    options = Options(encoder=encoder, features=tuple(features), generators=tuple(generators))
    opened: Graph = graph if hasattr(graph, "index_for") else open_graph(graph)  # type: ignore[assignment]
    return adapt(list(dict.fromkeys(paths)), opened, out, options)


def _is_model(path: Path) -> bool:
    if not path.is_file() or not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "manifest.npy" in archive.namelist()
