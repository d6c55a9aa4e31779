"""A rough measure of likeness, to choose which hits are worth fetching. The engine does the real matching."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from annotator.graph.remote.store import Hit
from annotator.text.keys import name_keys
from annotator.text.names import split_qualifier, with_initial

FOUND = 97  # of 100: the name itself, so the search can stop
MISSPELT = 88  # likely the name with a slip in it
_WITHIN = 80  # one name holds all the words of the other
_CLOSE = 60
_MOST_POSTINGS = 50


@dataclass(frozen=True)
class Match:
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
    ) -> list[dict[str, Match]]:
        """For each mention's spellings, the IRIs with a close name, in the order of the hits."""
        named = [(hit, form) for hit in hits for form in self._forms[hit[1]]]
        sought = [
            (at, key)
            for at, spellings in enumerate(mentions)
            for text in spellings
            for key in self._forms[text][:1]
        ]
        found: list[dict[str, Match]] = [{} for _ in mentions]
        keys, forms = [key for _, key in sought], [form for _, form in named]
        if not (keys and forms):
            return found
        scores = process.cdist(keys, forms, scorer=fuzz.ratio, score_cutoff=least, dtype=np.uint8)
        if least <= _WITHIN:
            within = process.cdist(keys, forms, scorer=fuzz.token_set_ratio, score_cutoff=90, dtype=np.uint8)
            scores = np.maximum(scores, (within * (_WITHIN / 100)).astype(np.uint8))
        for row, column in zip(*np.nonzero(scores), strict=True):
            (iri, name), _ = named[column]
            keep_best(found[sought[row][0]], iri, Match(float(scores[row, column]), name))
        return found


def keep_best(matches: dict[str, Match], iri: str, match: Match) -> None:
    if iri not in matches or match.score > matches[iri].score:
        matches[iri] = match


def best(matches: dict[str, Match], limit: int, margin: float) -> list[str]:
    """The closest IRIs, down to `margin` below the first. Postings of the very name may exceed `limit`."""
    ranked = sorted(matches, key=lambda iri: -matches[iri].score)
    ranked = ranked[
        : max(limit, min(sum(match.score >= FOUND for match in matches.values()), _MOST_POSTINGS))
    ]
    return [iri for iri in ranked if matches[iri].score >= matches[ranked[0]].score - margin]
