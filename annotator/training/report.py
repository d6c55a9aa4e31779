"""What `train` tells the user."""

from dataclasses import dataclass
from pathlib import Path

Scores = dict[str, dict[str, float]]  # by task, then precision, recall, f1 and the number of answers

TASKS = {"cea": "cells", "cta": "columns", "cpa": "column pairs"}
_MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True, repr=False)
class TrainingReport:
    model: Path
    before: Scores  # of the shipped model
    after: Scores  # each answer by a model that was trained without it
    held_out: str  # "tables", or "rows" if there were too few tables
    remembered: int  # texts
    notes: list[str]

    def __repr__(self) -> str:
        lines = [f"{'Held-out ' + self.held_out:16}{'answers':>8}{'precision':>17}{'recall':>17}{'F1':>17}"]
        for task, after in self.after.items():
            changes = "".join(f"   {self.before[task][each]:.3f} -> {after[each]:.3f}" for each in _MEASURES)
            lines.append(f"{TASKS[task]:16}{after['answers']:8,}{changes}")
        return "\n".join([*lines, *self.notes, f"Wrote {self.model}; texts remembered: {self.remembered:,}."])
