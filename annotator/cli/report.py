"""`annotator report`: a run's report again, with its errors against gold."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands

if TYPE_CHECKING:
    from annotator.results.html_report import Marked
    from annotator.runs.finished import Run


def register(commands: Commands) -> None:
    summary = "add the scores and errors against gold to a run's report.html"
    parser = commands.add_parser("report", help=summary, description=summary)
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder of a finished run")
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="gold folder, or its parent")
    parser.add_argument("--lenient", action="store_true", help="as for evaluate")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.files import REPORT
    from annotator.runs.finished import open_run
    from annotator.runs.reporting import write_report

    finished = open_run(arguments.out)
    write_report(finished, _marked(finished, arguments))
    print(f"Wrote {arguments.out / REPORT}")


def _marked(finished: "Run", arguments: argparse.Namespace) -> "Marked":
    import polars as pl

    from annotator.benchmark.scoring import mark_tasks, read_submission, total
    from annotator.results.html_report import Marked
    from annotator.semtab.formats import KEYS
    from annotator.semtab.gold import read_gold

    gold, submission = read_gold(arguments.gold), read_submission(arguments.out, finished.format)
    marks = mark_tasks(submission, gold, arguments.lenient)
    errors = {}
    for task, marked in marks.items():
        keys, earned = KEYS[task], "perfect" if "perfect" in marked.columns else "credit"
        wrong = getattr(gold, task).join(marked.filter(pl.col(earned) == 0), on=keys, how="semi")
        wrong = wrong.join(submission.tasks[task], on=keys, how="left")
        errors[task] = wrong.select(*keys, "answer", gold=pl.col("answers").list.first()).sort(keys)
    if "cea" in errors and finished.tables:
        cells = pl.concat(each.cells.with_columns(table=pl.lit(each.table.name)) for each in finished)
        surest = pl.when(pl.col("answer").is_not_null()).then("confidence")
        errors["cea"] = (
            errors["cea"]
            .join(cells, on=KEYS["cea"], how="left", maintain_order="left")
            .select(*KEYS["cea"], "text", "answer", "gold", confidence=surest)
            .sort("confidence", descending=True, nulls_last=True, maintain_order=True)
        )
    return Marked({task: total(marked) for task, marked in marks.items()}, errors)
