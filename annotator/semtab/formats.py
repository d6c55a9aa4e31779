"""The two layouts of SemTab's files, and the key columns of each task."""

from enum import StrEnum

KEYS = {
    "cea": ["table", "row", "column"],
    "cta": ["table", "column"],
    "cpa": ["table", "subject", "object"],
}


class Format(StrEnum):
    semtab2019 = "semtab2019"  # table,col,row
    semtab2020 = "semtab2020"  # table,row,col

    def keys(self, task: str) -> list[str]:
        """The task's key columns, in the order of the file."""
        return ["table", "column", "row"] if (task, self) == ("cea", Format.semtab2019) else KEYS[task]
