"""The Action API of Wikidata, or of another Wikibase."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annotator.graph.remote.service import PartialReply, WebService
from annotator.graph.remote.store import Fact, Hit
from annotator.graph.wikibase import ENTITY, entity_triples

SCHOLARLY_ARTICLE = ENTITY + "Q13442814"
SCHOLARLY_ELSEWHERE = (
    "Wikidata's query service lacks scholarly articles; "
    "for those, give --wikidata-sparql-url https://query-scholarly-next.wikidata.org/sparql"
)

_ITEM = re.compile(r"Q[1-9]\d{0,8}")  # one malformed id would fail a whole batch


@dataclass(frozen=True)
class WikibaseApi:
    service: WebService
    languages: tuple[str, ...]

    @cached_property
    def namespace(self) -> str:
        """Where this Wikibase keeps its entities."""

        def read(reply: Any) -> dict[str, str]:
            return {"": reply["query"]["general"].get("wikibase-conceptbaseuri", ENTITY)}

        question = {"action": "query", "meta": "siteinfo"}
        return str(self.service.remembered("namespace", [""], lambda _: self._get(question, read))[""])

    def by_prefix(self, texts: Iterable[str]) -> dict[str, list[Hit]]:
        """Items with a label or alias that starts with each text."""
        language = self.languages[0]
        fixed = {
            "action": "wbsearchentities",
            "language": language,
            "uselang": language,
            "type": "item",
            "limit": 50,
        }
        return self._search(
            f"prefix {language}",
            texts,
            lambda text: {**fixed, "search": text},
            lambda reply: [[hit["id"], hit["match"].get("text", "")] for hit in reply["search"]],
        )

    def by_words(self, texts: Iterable[str]) -> dict[str, list[Hit]]:
        """Items that mention all the words. Texts are `search_texts.plain`, and so hold no operators."""
        fixed = {
            "action": "query",
            "list": "search",
            "srnamespace": self._item_pages,
            "srlimit": 20,
            "srprop": "",
        }
        return self._search(
            "words",
            texts,
            lambda text: {**fixed, "srsearch": text},
            lambda reply: [[hit["title"].rpartition(":")[2], ""] for hit in reply["query"]["search"]],
        )

    def facts(self, iris: Iterable[str]) -> dict[str, list[Fact]]:
        return self._entities(
            f"facts {self.languages}",
            iris,
            {"props": "labels|aliases|descriptions|claims", "languages": "|".join(self.languages)},
            self._facts,
        )

    def english_articles(self, iris: Iterable[str]) -> dict[str, str]:
        """The title of each item's article in the English Wikipedia, or ""."""
        return self._entities(
            "article",
            iris,
            {"props": "sitelinks", "sitefilter": "enwiki"},
            lambda _, entity: (entity.get("sitelinks") or {}).get("enwiki", {}).get("title", ""),
        )

    @property
    def _item_pages(self) -> int:
        return 0 if self.namespace == ENTITY else 120

    def _facts(self, asked: str, entity: Any) -> list[Fact]:
        """Of a merged item, only where it went."""
        return [
            fact for subject, *fact in entity_triples(entity, self.languages) if subject == ENTITY + asked
        ]

    def _search(
        self,
        kind: str,
        texts: Iterable[str],
        question: Callable[[str], Mapping[str, Any]],
        read: Callable[[Any], list[Hit]],
    ) -> dict[str, list[Hit]]:
        found = self.service.remembered(
            kind, texts, lambda keys: {keys[0]: self._get(question(keys[0]), read)}
        )
        return {text: [(self.namespace + item, name) for item, name in hits] for text, hits in found.items()}

    def _entities(
        self, kind: str, iris: Iterable[str], wanted: Mapping[str, str], read: Callable[[str, Any], Any]
    ) -> dict[str, Any]:
        def ask(items: list[str]) -> dict[str, Any]:
            return self._get(
                {"action": "wbgetentities", "ids": "|".join(items), **wanted},
                lambda reply: {item: read(item, reply["entities"][item]) for item in items},
            )

        items = filter(_ITEM.fullmatch, (iri.removeprefix(self.namespace) for iri in iris))
        return {
            self.namespace + item: answer
            for item, answer in self.service.remembered(kind, items, ask, 50).items()
        }

    def _get(self, parameters: Mapping[str, Any], read: Callable[[Any], Any]) -> Any:
        def checked(reply: Any) -> Any:
            if re.search(r"truncated|timed out|partial", str(reply.get("warnings", ""))):
                raise PartialReply("gave part of an answer")
            return read(reply)

        return self.service.get({"format": "json", **parameters}, checked)
