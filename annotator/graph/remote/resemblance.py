"""Which hits are worth fetching, by the two cheap measures with which the engine picks its candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from annotator.graph.remote.store import Hit
from annotator.text.hashing import Letters, likeness
from annotator.text.keys import name_keys
from annotator.text.names import split_qualifier, with_initial

FOUND = 97  # of 100: the name itself, so the search can stop
MISSPELT = 83  # likely the name with a slip in it
_WITHIN = 80  # all that shared pairs of letters can earn, as when one name holds the other
_CLOSE = 50
_MOST_NAMESAKES = 50


@dataclass(frozen=True)
class NameMatch:
    score: float
    name: str


class Resemblance:
    def __init__(self) -> None:
        self._forms: dict[str, list[str]] = {}

    def learn(self, names: Iterable[str]) -> None:
        """Work out the keys of these names, all at once."""
        new = pl.Series(list({name for name in names if name not in self._forms}), dtype=pl.String)
        base = name_keys(split_qualifier(new)[0])
        for name, *forms in zip(new, name_keys(new), base, with_initial(base), strict=True):
            self._forms[name] = [form for form in dict.fromkeys(forms) if form]

    def matches(
        self, mentions: Sequence[Sequence[str]], hits: Sequence[Hit], least: float = _CLOSE
    ) -> list[dict[str, NameMatch]]:
        """For each mention's spellings, the IRIs with a close name, in the order of the hits."""
        named = [(hit, form) for hit in hits for form in self._forms[hit[1]]]
        sought = [
            (at, key)
            for at, spellings in enumerate(mentions)
            for text in spellings
            for key in self._forms[text][:1]
        ]
        found: list[dict[str, NameMatch]] = [{} for _ in mentions]
        keys, forms = [key for _, key in sought], [form for _, form in named]
        if not (keys and forms):
            return found
        scores = 100 * cdist(keys, forms, scorer=OSA.normalized_similarity, score_cutoff=least / 100)
        if least <= _WITHIN:
            one, other = (Letters.of(pl.Series(texts)).squeezed().signatures() for texts in (keys, forms))
            scores = np.maximum(scores, _WITHIN * likeness(one[:, None], other[None, :]))
        for row, column in zip(*np.nonzero(scores >= least), strict=True):
            (iri, name), _ = named[column]
            keep_best(found[sought[row][0]], iri, NameMatch(float(scores[row, column]), name))
        return found


def keep_best(matches: dict[str, NameMatch], iri: str, match: NameMatch) -> None:
    if iri not in matches or match.score > matches[iri].score:
        matches[iri] = match


def best(matches: dict[str, NameMatch], limit: int, margin: float) -> list[str]:
    """The closest IRIs, down to `margin` below the first. Those with the very name may exceed `limit`."""
    ranked = sorted(matches, key=lambda iri: -matches[iri].score)
    ranked = ranked[
        : max(limit, min(sum(match.score >= FOUND for match in matches.values()), _MOST_NAMESAKES))
    ]
    return [iri for iri in ranked if matches[iri].score >= matches[ranked[0]].score - margin]
