"""Training from Python and from the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.files import only_own_files
from annotator.graph.interface import Graph
from annotator.graph.opening import open_graph
from annotator.pipeline.features.feature import CandidateGenerator, Feature
from annotator.pipeline.ranking.model import ENTITY_STEPS, features_of
from annotator.pipeline.ranking.model_file import is_format_1, load_model
from annotator.pipeline.task import Options
from annotator.training.adapting import adapt
from annotator.training.lessons import read_lessons, without_repeats
from annotator.training.report import TrainingReport
from annotator.training.sources import read_labelled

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

    A folder has tables/ and gt/, or is a reviewed run. A model in its place is fitted again from what it
    learnt. Whatever `features` and `generators` of your own you pass here, pass to `annotate` as well:

        print(train("checked", "customers.csv", "customers.model"))
        annotate("orders.csv", "customers.csv", model="customers.model")
    """
    given = [folders] if isinstance(folders, str | Path) else folders
    paths = list(dict.fromkeys(Path(each).expanduser() for each in given))
    if not paths:
        raise AnnotatorError("name at least one folder to learn from")
    out = Path(out).expanduser()
    names = [each.name for each in features_of(ENTITY_STEPS[0], features)]
    for feature in features:
        if feature.compute is None or names.count(feature.name) > 1:
            raise AnnotatorError(f"the feature {feature.name!r} needs a name of its own, and a function")
    models = [path for path in paths if path.is_file()]
    lessons = [each for path in models for each in read_lessons(path)]
    for model in [load_model(path, features) for path in models]:
        encoder = encoder or model.encoder
    encoder = None if encoder == "none" else encoder
    options = Options(encoder=encoder, features=tuple(features), generators=tuple(generators))
    with only_own_files([out], is_earlier=is_format_1):
        opened: Graph = graph if hasattr(graph, "index_for") else open_graph(graph)  # type: ignore[assignment]
        sets = [read_labelled(path, opened) for path in paths if path not in models]
        lessons = [without_repeats(each, sets) for each in lessons]
        return adapt([each for each in (*lessons, *sets) if each.tasks], opened, out, options)
