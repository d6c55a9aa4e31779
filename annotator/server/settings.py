"""What the user has chosen for a source's results, beside its decisions."""

import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from annotator.files import STATE, whole
from annotator.server.limits import MAX_COLUMNS, Text
from annotator.server.sources import WRITING, ReviewSource

FORMAT = 1
_FILE = "settings.json"


class Settings(BaseModel):
    """Named as in `Job`. Those that are not set are as the run had them."""

    add: list[Text] = Field([], max_length=MAX_COLUMNS)
    min_confidence: float | None = Field(None, ge=0, le=1)


def chosen_settings(source: ReviewSource) -> dict[str, Any]:
    """A run that has been made again since has options of its own."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads((source.folder / (STATE * source.is_run) / _FILE).read_bytes())
        if stored["format"] == FORMAT and (not source.is_run or stored["run"] == source.written):
            return Settings(**stored).model_dump(exclude_unset=True)
    return {}


def choose_settings(source: ReviewSource, changed: dict[str, Any]) -> None:
    with WRITING, whole(source.folder / (STATE * source.is_run) / _FILE) as scratch:
        about = {"format": FORMAT, **({"run": source.written} if source.is_run else {})}
        scratch.write_text(json.dumps(about | chosen_settings(source) | changed))
