"""What the Python API returns. All its frames are pandas'."""

import copy
import dataclasses
import html
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.graph.interface import Graph, has_integer_ids
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.judge.consulting import annotate_and_judge
from annotator.pipeline.judge.polling import Poller
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results.data_frames import cells_to_pandas, to_pandas, with_links
from annotator.results.explanation import RIVALS_SHOWN, explain
from annotator.results.facts import Facts, check_properties, find_facts
from annotator.results.formats import SUFFIXES, render
from annotator.runs.constraints import Column, require_column
from annotator.runs.finished import Run
from annotator.runs.reporting import table_summaries
from annotator.runs.summary import of_links
from annotator.runs.wording import counted
from annotator.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 20


class Explanation(str):
    """Text that a notebook or a prompt shows as it is, without quotes and escapes."""

    def __repr__(self) -> str:
        return str(self)


class TableResult:
    """What was found in one table."""

    def __init__(self, annotation: Annotation, integer_ids: bool = False, of_list: bool = False) -> None:
        self.annotation, self._integer_ids, self._of_list = annotation, integer_ids, of_list

    @property
    def table(self) -> Table:
        return self.annotation.table

    @property
    def notes(self) -> list[str]:
        """What was guessed or left out in reading the file."""
        return list(self.table.notes)

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """Each cell of a linked column: row, column, text, entity, label, confidence, no_match_confidence.

        Without a link, `entity` and `confidence` are missing, and `no_match_confidence` is the chance that
        none of the cell's candidates is meant.
        """
        return cells_to_pandas(self.annotation.cells, self._integer_ids)

    @cached_property
    def listed(self) -> "pd.DataFrame":
        """Each linked item of a cell that lists several: row, column, text, entity, label, confidence."""
        return to_pandas(self.annotation.listed, self._integer_ids)

    @cached_property
    def broader(self) -> "pd.DataFrame":
        """Each unlinked cell for which the graph has a broader term, in the columns of `listed`."""
        return to_pandas(self.annotation.broader, self._integer_ids)

    @cached_property
    def columns(self) -> "pd.DataFrame":
        """Each column: column, header, kind, is_subject, type, label, confidence, types.

        `kind` is entity for a linked column. Otherwise it is number or date (over two thirds of it), code,
        counter, prose, empty or, in doubt, name. `types` is the set of classes for SemTab 2019.
        """
        return to_pandas(self.annotation.columns)

    @cached_property
    def relations(self) -> "pd.DataFrame":
        """Each related pair of columns: subject, object, property, label, confidence, guessed."""
        return to_pandas(self.annotation.relations)

    @cached_property
    def rivals(self) -> "pd.DataFrame":
        """Up to five candidates a cell: row, column, rank, entity, label, confidence, description, evidence.

        The first use of this or of `explain` annotates the table again, to gather the evidence.
        """
        return to_pandas(self._with_rivals().rivals, self._integer_ids)

    @cached_property
    def judged(self) -> "pd.DataFrame":
        """What a language model said: about, row, column, subject, model, said, entity, label, trust."""
        return to_pandas(self.annotation.judged.drop("share", "shown", "types"))

    def to_frame(self) -> "pd.DataFrame":
        """The table, with IRI, label and confidence beside each linked column."""
        return with_links(self.annotation, Facts(self._of_list), None, self._integer_ids)

    def _with_rivals(self) -> Annotation:
        return self.annotation

    def _counts(self) -> str:
        found = self.annotation
        linked = found.cells["entity"].count() + found.listed.n_unique(["row", "column"])
        return (
            f"{linked:,} of {found.cells.height:,} cells linked; "
            f"types: {found.columns['type'].count()}; relations: {found.relations.height}"
        )

    def __repr__(self) -> str:
        return f"<Result {self.table.name!r}: {self._counts()}>"

    def _repr_html_(self) -> str:
        titles = [name or f"column {at}" for at, name in enumerate(self.table.header)]
        types = self.annotation.columns.drop_nulls("type").select("column", "label")
        relations = self.annotation.relations.select("subject", "label", "object")
        lines = [
            *self.notes,
            *(f"{titles[column]}: {label}" for column, label in types.iter_rows()),
            *(f"{titles[start]} → {label} → {titles[end]}" for start, label, end in relations.iter_rows()),
        ]
        return _as_html(f"{self.table.name}: {self._counts()}", lines, self.to_frame())


class Result(TableResult):
    """What was found in one table, with the graph at hand to explain it and to add to it.

    Its frames are pandas'. `problems` lists why a language model could not be asked.
    """

    def __init__(
        self,
        task: Task,
        graph: Graph,
        options: Options,
        source: "Path | pd.DataFrame | pl.DataFrame",
        poller: Poller | None = None,
    ) -> None:
        self.problems: list[str] = []  # why the language model could not be asked
        if poller:
            (found,), poll = annotate_and_judge([task], graph, options, poller)
            task = dataclasses.replace(task, opinions=found.judged)
            self.problems = list(filter(None, [poll.failure]))
        else:
            (found,) = annotate_tasks([task], graph, options)
        super().__init__(found, has_integer_ids(graph))
        self._task, self._graph, self._options = task, graph, options
        # The user may sort or change a frame in place before asking for it back.
        self._source = source if isinstance(source, Path) else copy.copy(source)
        # Where no cell is to be linked, as with a vocabulary alone, classes and properties are the answers.
        has_terms = found.cells.is_empty() and (found.columns["type"].count() or found.relations.height)
        if found.findings.cause and not (has_terms or found.listed.height or found.cells["entity"].count()):
            warnings.warn(f"{self.table.name}: nothing is linked, as {found.findings.cause}", stacklevel=3)

    @property
    def summary(self) -> str:
        """Which columns were matched, how many links are right, and what a lower threshold would add."""
        links = self.annotation.cells.drop_nulls("entity")["confidence"]
        return Explanation("\n".join(of_links([self.annotation.findings], len(links), float(links.sum()))))

    def explain(self, row: int, column: Column) -> str:
        """Why the cell got its answer: its rivals, and the evidence for each."""
        return Explanation(explain(self._explained, row, require_column(self.table, column)))

    def to_frame(self, add: Sequence[str] | str = ()) -> "pd.DataFrame":
        """Your own frame, with links and the properties in `add` beside each linked column.

        For a file it is the file's text, indexed by row. A cell that lists several entities has the
        confidence of its least sure link.
        """
        own = to_pandas(self._source) if isinstance(self._source, pl.DataFrame) else self._source
        return with_links(
            self.annotation, self._facts(add), None if isinstance(own, Path) else own, self._integer_ids
        )

    def write(self, path: str | Path, add: Sequence[str] | str = ()) -> None:
        """Write the table as .csv, .xlsx, .jsonl or .ttl. The first two show the properties in `add`."""
        path, forms = Path(path).expanduser(), {suffix: form for form, suffix in SUFFIXES.items()}
        if (form := forms.get(path.suffix.lower())) is None:
            raise AnnotatorError(f"{path}: the name must end in one of {', '.join(forms)}")
        source = self._source
        if isinstance(source, Path) and source.exists() and path.exists() and path.samefile(source):
            raise AnnotatorError(f"{path}: is the input; choose another name")
        annotation = self._explained if form == "jsonl" else self.annotation
        content = render(form, annotation, self._graph.vocabulary, self._facts(add), self._graph)
        with whole(path) as scratch:
            scratch.write_bytes(content)

    def _facts(self, add: Sequence[str] | str) -> Facts:
        add = [add] if isinstance(add, str) else add
        check_properties(self._graph, add)
        return find_facts([self.annotation], self._graph, add)

    def _with_rivals(self) -> Annotation:
        return self._explained

    @cached_property
    def _explained(self) -> Annotation:
        """Evidence in words costs more than the answers do, so it is gathered when first asked for."""
        options = dataclasses.replace(self._options, rivals=RIVALS_SHOWN)
        return annotate_tasks([self._task], self._graph, options)[0]


class RunResult:
    """The tables of a finished run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.tables = run.tables
        self.problems, self.warnings, self.notes = run.problems, run.warnings, run.notes
        self.changes = run.changes

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """For each table, how many cells it has, and how many of them are linked or doubtful."""
        return to_pandas(table_summaries(self._run).drop("histogram", "risk"))

    def annotation(self, table: str) -> TableResult:
        return TableResult(
            self._run.annotation(table), self._run.record.integer_ids, self._run.record.of_list
        )

    def __iter__(self) -> Iterator[TableResult]:
        return map(self.annotation, self.tables)

    def _counts(self) -> str:
        return f"{counted(len(self.tables), 'table')}, {counted(len(self.problems), 'problem')}"

    def __repr__(self) -> str:
        return f"<RunResult {self._run.folder.location!r}: {self._counts()}>"

    def _repr_html_(self) -> str:
        return _as_html(self._counts(), [*self.problems, *self.warnings][:_ROWS_SHOWN], self.summary)


def _as_html(title: str, lines: Sequence[str], frame: "pd.DataFrame") -> str:
    items = "".join(f"<li>{html.escape(line)}</li>" for line in lines)
    table = frame.to_html(max_rows=_ROWS_SHOWN, na_rep="", notebook=True)
    return f"<p><b>{html.escape(title)}</b></p><ul>{items}</ul>{table}"
