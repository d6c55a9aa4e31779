"""Words that stand where a name is not known. They name nothing, unless an entity has exactly that name."""

from annotator.pipeline.evidence.kind import RULES_OUT, WRITTEN, Degree, Kind, Level, Verdict

PLACEHOLDER = Level(Degree.DIFFERENT, "“{written}” only stands for a missing name.", 2 * RULES_OUT)

_PLACEHOLDERS = (
    "unknown|not known|pending|misc|miscellaneous|others?|various|sundry|sundries|multiple|several|all|none"
    "|(?:sub|grand )?total|test|dummy|default|general|anonymous|unassigned|unnamed|tbc"
    "|no name|see (?:above|below)"
    "|unbekannt|sonstiges?|diverse|divers|autres?|inconnu|otros?|varios|desconocido"
)


def _compare(written: str, stated: str) -> Verdict | None:
    return None if written.lower().strip(" .()") == stated.lower().strip(" .()") else Verdict(PLACEHOLDER)


PLACEHOLDERS = Kind(_compare, WRITTEN.str.to_lowercase().str.contains(rf"^\(?(?:{_PLACEHOLDERS})\.?\)?$"))
