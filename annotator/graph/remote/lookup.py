"""DBpedia Lookup: fuzzy search over labels and redirects."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from annotator.graph.remote.service import WebService
from annotator.graph.remote.store import Hit


@dataclass(frozen=True)
class DBpediaLookup:
    service: WebService

    def search(self, texts: Iterable[str]) -> dict[str, list[Hit]]:
        """Texts are `search_texts.plain` words: the service decodes them twice, and fails on a stray `%`."""

        def ask(keys: list[str]) -> dict[str, list[Hit]]:
            return {
                keys[0]: self.service.get({"query": keys[0], "format": "JSON_RAW", "maxResults": 100}, _hits)
            }

        return self.service.remembered("search", texts, ask)


def _hits(reply: Any) -> list[Hit]:
    """The public host sends an entity's IRI as `resource`, and a self-hosted one as `id`."""
    return [
        [(document.get("resource") or document["id"])[0], re.sub(r"</?B>", "", name)]
        for document in reply["docs"]
        for name in document.get("label", [""]) + document.get("redirectlabel", [])
    ]
