"""Which entities to fetch for a table: by name, and then by the links of the row's other cells."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from annotator.graph.interface import Sought
from annotator.graph.remote.resemblance import FOUND, MISSPELT, NameMatch, Resemblance, best, keep_best
from annotator.graph.remote.sources import Backend, SearchStep
from annotator.graph.remote.store import Hit
from annotator.graph.remote.subgraph import Subgraph

_BY_NAME = 10  # candidates for a mention; a name that so many share is crowded
_BY_LINK = 4  # further candidates for a mention from each neighbour
_ANCHORS = 3  # of a cell's candidates, those whose incoming links are followed
_MOST_INCOMING = 2000
_MARGIN = 20
_FIRST_PORTION = 200
_ROUNDS = 2  # an entity found through a link may lead to another


def fetch_subgraph(backend: Backend, sought: Sought) -> Subgraph:
    finding = _CandidateSearch(backend, sought)
    for search in backend.searches:
        finding.search(search)
    finding.choose_by_name()
    for _ in range(_ROUNDS):
        finding.follow_outgoing()
        finding.follow_incoming()
    return finding.subgraph


class _CandidateSearch:
    def __init__(self, backend: Backend, sought: Sought) -> None:
        self.subgraph = Subgraph(backend)
        self._store, self._spellings = backend.store, sought.spellings
        self._mentions = [mention for mention, spellings in enumerate(sought.spellings) if spellings]
        self._beside: dict[int, set[int]] = defaultdict(set)
        for row in sought.rows:
            for mention in set(row).intersection(range(len(sought.spellings))):
                self._beside[mention].update(other for other in row if other != mention)
        self._resemblance = Resemblance()
        self._resemblance.learn(text for spellings in sought.spellings for text in spellings)
        self._matches: dict[int, dict[str, NameMatch]] = defaultdict(dict)
        self._chosen: dict[int, dict[str, float]] = defaultdict(dict)
        self._shared: set[tuple[str, str]] = set()
        self._followed: set[tuple[str, int, str]] = set()

    def search(self, search: SearchStep) -> None:
        """In ever larger portions, since what one portion finds may settle names in the next."""
        start = 0
        while portion := self._mentions[start : 2 * start + _FIRST_PORTION]:
            start += len(portion)
            self._search_for(
                search, [mention for mention in portion if self._closest(mention) < search.unless]
            )
            self._share_finds(portion)

    def _search_for(self, search: SearchStep, mentions: list[int]) -> None:
        texts = {
            mention: [
                text
                for text in dict.fromkeys(map(search.form, search.texts(self._spellings[mention])))
                if text
            ]
            for mention in mentions
        }
        found = search.find([text for tried in texts.values() for text in tried])
        self.subgraph.outline(iri for hits in found.values() for iri, name in hits if not name)
        named = {
            text: [known for hit in hits for known in ([hit] if hit[1] else self.subgraph.names([hit[0]]))]
            for text, hits in found.items()
        }
        self._resemblance.learn(name for hits in named.values() for _, name in hits)
        for mention, tried in texts.items():
            hits = [hit for text in tried for hit in named.get(text, ())]
            for iri, match in self._resemblance.matches([self._spellings[mention]], hits)[0].items():
                keep_best(self._matches[mention], iri, match)

    def _share_finds(self, finders: list[int]) -> None:
        """A table often holds one name in several spellings, of which a search may find only one."""
        finds = {
            (iri, match.name)
            for mention in finders
            for iri, match in self._matches[mention].items()
            if match.score >= MISSPELT
        }
        hits = sorted(finds - self._shared)
        self._shared |= finds
        lost = [mention for mention in self._mentions if hits and self._closest(mention) < FOUND]
        offers = self._resemblance.matches([self._spellings[mention][:1] for mention in lost], hits, MISSPELT)
        for mention, matches in zip(lost, offers, strict=True):
            for iri, match in matches.items():
                keep_best(self._matches[mention], iri, match)

    def choose_by_name(self) -> None:
        self._choose([(mention, self._matches[mention]) for mention in self._mentions], _BY_NAME)

    def follow_outgoing(self) -> None:
        askers = self._askers("outgoing", self._mentions, self._chosen)
        self.subgraph.outline(target for iri in askers for target in self.subgraph.objects(iri))
        self._choose_among({iri: self.subgraph.names(self.subgraph.objects(iri)) for iri in askers}, askers)

    def follow_incoming(self) -> None:
        """For the names that search did not find, or found too often."""
        unsure = [mention for mention in self._mentions if not 0 < len(self._namesakes(mention)) < _BY_NAME]
        askers = self._askers(
            "incoming", unsure, {mention: self._anchors(mention) for mention in self._mentions}
        )
        links = self.subgraph.popularity
        self._choose_among(
            self._store.linking_to(iri for iri in askers if 0 < links.get(iri, 0) <= _MOST_INCOMING), askers
        )
        # Too much links to a hub to list it all, but the endpoint can pick out those of one name.
        pairs = {
            (mention, (self._matches[mention][namesakes[0]].name, iri))
            for iri, mentions in askers.items()
            for mention in mentions
            if links.get(iri, 0) > _MOST_INCOMING and (namesakes := self._namesakes(mention))
        }
        found = self._store.named_beside(sorted(pair for _, pair in pairs))
        offers = [
            (mention, {iri: NameMatch(100, name) for iri, name in found[pair]})
            for mention, pair in sorted(pairs)
        ]
        self._choose(offers, _BY_NAME)

    def _closest(self, mention: int) -> float:
        return max((match.score for match in self._matches[mention].values()), default=0)

    def _namesakes(self, mention: int) -> list[str]:
        return [iri for iri, match in self._matches[mention].items() if match.score >= FOUND]

    def _anchors(self, mention: int) -> list[str]:
        scores = self._chosen[mention]
        return sorted(scores, key=lambda iri: (-scores[iri], -self.subgraph.popularity.get(iri, 0), iri))[
            :_ANCHORS
        ]

    def _askers(
        self, way: str, mentions: Iterable[int], entities: Mapping[int, Collection[str]]
    ) -> dict[str, list[int]]:
        """For each entity, the mentions in its rows that have not yet been sought among its neighbours."""
        steps = {
            (way, mention, iri)
            for mention in mentions
            for other in self._beside[mention]
            for iri in entities.get(other, ())
        }
        askers = defaultdict(list)
        for _, mention, iri in sorted(steps - self._followed):
            askers[iri].append(mention)
        self._followed |= steps
        return askers

    def _choose_among(self, neighbours: Mapping[str, Sequence[Hit]], askers: Mapping[str, list[int]]) -> None:
        self._resemblance.learn(name for hits in neighbours.values() for _, name in hits)
        offers: list[tuple[int, dict[str, NameMatch]]] = []
        for iri, hits in neighbours.items():
            matches = self._resemblance.matches([self._spellings[mention] for mention in askers[iri]], hits)
            offers += zip(askers[iri], matches, strict=True)
        self._choose(offers, _BY_LINK)

    def _choose(self, offers: Sequence[tuple[int, dict[str, NameMatch]]], limit: int) -> None:
        floor = {
            mention: max(scores.values(), default=0) - _MARGIN for mention, scores in self._chosen.items()
        }
        taken = [
            (mention, iri, matches[iri])
            for mention, matches in offers
            for iri in best(matches, limit, _MARGIN)
            if matches[iri].score >= floor.get(mention, 0)
        ]
        self.subgraph.describe(iri for _, iri, _ in taken)
        for mention, iri, match in taken:
            self.subgraph.add_alias(iri, match.name)
            for entity in self.subgraph.meant_by(iri):
                self._chosen[mention][entity] = max(match.score, self._chosen[mention].get(entity, 0))
        self.subgraph.count_links(entity for scores in self._chosen.values() for entity in scores)
