"""Print all that the engine weighs, as Markdown, from the declared features.

python -m scripts.write_feature_reference
"""

from annotator.pipeline.features.feature import Direction
from annotator.pipeline.ranking.model import ENTITY_STEPS, features_of

_INTRODUCTION = """# Features

Everything that the engine weighs. A feature that counts *for* an option never lowers its score, and one that
counts *against* never raises it. Those named `remembered.*` exist only in a trained model.
"""
_SECTIONS = {
    "An entity for a cell": ENTITY_STEPS,
    "A class for a column": ("type",),
    "A property for a pair of columns": ("property",),
}
_DIRECTIONS = {Direction.FOR: "for", Direction.AGAINST: "against", Direction.EITHER: "either way"}


def reference() -> str:
    lines = [_INTRODUCTION]
    for heading, steps in _SECTIONS.items():
        features = {each.name: each for step in steps for each in features_of(step)}
        lines += [f"## {heading}", "", "| Feature | Counts | What a high value says |", "|---|---|---|"]
        lines += [
            f"| `{name}` | {_DIRECTIONS[each.direction]} | {each.sentence} |"
            for name, each in features.items()
        ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
