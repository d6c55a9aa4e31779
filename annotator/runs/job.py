"""What a run is asked to do. Nothing heavy is imported here, so that workers can be started first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotator.graph.spec import GraphSpec
from annotator.results.formats import LIKE_INPUT
from annotator.semtab.formats import Format

METHODS = ("full", "lookup")


@dataclass(frozen=True)
class Job:
    """The fields are the options of `annotator annotate`."""

    sources: Sequence[str | Path]
    graph: GraphSpec
    out: str | Path
    targets: Path | None = None
    format: Format | None = None
    nil: bool = False
    one_class: bool = False
    encoding: str | None = None
    header: bool = True
    header_row: int | None = None
    separator: str | None = None
    hidden_sheets: bool = False
    min_confidence: float | None = None
    write: Sequence[str] | None = None
    add: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)  # column's header or number: class
    link: Sequence[str] = ()
    require: Sequence[str] = ()
    decisions: Sequence[Path] = ()
    model: Path | None = None
    encoder: str | None = None
    llm: str | None = None
    llm_url: str | None = None
    llm_limit: int | None = None
    jobs: int | None = None
    scheduler: str | None = None
    method: str = METHODS[0]

    @property
    def forms(self) -> tuple[str, ...]:
        """What is written besides the submissions and the report."""
        default = [LIKE_INPUT] if self.add or not self.targets else []
        return tuple(sorted(set(default if self.write is None else self.write) - {"none"}))
