"""Link table cells to entities, columns to classes and column pairs to properties."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotator.api import annotate, annotate_files, annotate_frame, open_run
    from annotator.api.dedupe import dedupe
    from annotator.api.result import Result
    from annotator.errors import AnnotatorError
    from annotator.graph.opening import open_graph, pull_index
    from annotator.pipeline.features.feature import CandidatePairs, Direction, Feature, Proposals
    from annotator.training.train import train

__version__ = "0.3.0"
__all__ = [
    "AnnotatorError",
    "CandidatePairs",
    "Direction",
    "Feature",
    "Proposals",
    "Result",
    "annotate",
    "annotate_files",
    "annotate_frame",
    "dedupe",
    "open_graph",
    "open_run",
    "pull_index",
    "train",
]

_ELSEWHERE = {
    "AnnotatorError": "errors",
    "dedupe": "api.dedupe",
    "open_graph": "graph.opening",
    "pull_index": "graph.opening",
    "train": "training.train",
    **dict.fromkeys(("CandidatePairs", "Direction", "Feature", "Proposals"), "pipeline.features.feature"),
}


def __getattr__(name: str) -> Any:
    """The public names load on first use, so that importing the package is instant."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_ELSEWHERE.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
