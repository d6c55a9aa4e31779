"""A run remembers the gold that its report was scored against, so that an update can score it again."""

import json
from pathlib import Path

from annotator.benchmark.comparison import compare_run
from annotator.errors import AnnotatorError
from annotator.files import STATE
from annotator.runs.finished import Run
from annotator.runs.reporting import write_report
from annotator.semtab.gold import read_gold

FORMAT = 1
_SCORED = f"{STATE}/scored.json"


def remember_gold(run: Run, gold: Path, lenient: bool) -> None:
    run.folder.write(
        _SCORED, json.dumps({"format": FORMAT, "gold": str(gold.resolve()), "lenient": lenient}).encode()
    )


def rescore(run: Run, folder: Path) -> list[str]:
    """Put the scores back into a report that has been written again. Gives the reason if that fails."""
    if not run.folder.exists(_SCORED):
        return []
    scored = json.loads(run.folder.read(_SCORED))
    try:
        write_report(run, compare_run(run, folder, read_gold(Path(scored["gold"])), scored["lenient"]))
    except (AnnotatorError, OSError) as error:
        return [f"The report could not be scored again: {error}"]
    return []
