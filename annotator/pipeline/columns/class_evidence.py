"""What the graph says of a column's entities, besides their own classes."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, distinct, firsts, pack, sorting, top, unpack
from annotator.graph.index import Classes, Index, Links
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.labels import evenly, plain_words
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.columns.text_search import Scores
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.text.words import words_of

_name_ends: WeakKeyDictionary[Classes, tuple[Ints, Ints]] = WeakKeyDictionary()


def implied_classes(scored: ScoredCandidates, relations: Relations, votes: Floats) -> dict[str, Scores]:
    """By feature name: for pairs of a column and a class, the share of the column that implies the class."""
    scorer, hits = scored.scorer, scored.candidates.hits
    index, column = scorer.lookup.index, scorer.coherence.column
    likely = np.flatnonzero(votes > 0.4)
    likely = likely[top(column[likely], votes[likely], tuning.SAMPLED_ENTITIES)]
    entity, column = hits.entity[likely], column[likely]
    known, mentions = index.properties, scorer.batch.mentions

    pointed, incoming = _sampled(index.incoming, entity)
    pointing, outgoing = _sampled(index.outgoing, entity)
    name, word = words_of(scorer.lookup.variants.key.head(len(mentions)))
    return {
        "implied.range": _shares(column, pointed, known.range[index.incoming.property[incoming]]),
        "implied.domain": _shares(column, pointing, known.domain[index.outgoing.property[outgoing]]),
        "implied.description": _shares(column, *_described(index, entity)),
        "implied.name": _shares(mentions.column, *terms_of(index.classes).spelt_by(name, word)),
        "implied.relation": _relation_ends(index, relations),
        "like_names.share": _classes_of_like_names(scored),
    }


def _classes_of_like_names(scored: ScoredCandidates) -> Scores:
    """The classes of entities whose names begin or end like the column's texts."""
    scorer = scored.scorer
    index, mentions = scorer.lookup.index, scorer.batch.mentions
    sizes = np.bincount(mentions.column, minlength=len(scorer.batch.columns))
    column, mention = evenly(np.cumsum(sizes) - sizes, sizes, tuning.SAMPLED_ENTITIES)
    owner, word = words_of(scorer.lookup.variants.key.gather(mention))
    first, last = firsts(owner), firsts(owner[::-1])[::-1]
    ends = np.flatnonzero(first ^ last)
    keys, typesets = _typesets_by_name_end(index)
    sought = pack(last[ends], word[ends])
    start = np.searchsorted(keys, sought)
    end, place = evenly(start, np.searchsorted(keys, sought, "right") - start, tuning.SAMPLED_LINKS)
    voter = column[owner[ends[end]]]
    weight = 1 / (np.bincount(end)[end] + 1) / (2 * np.bincount(column)[voter])
    pools = Scores.summed(voter, typesets[place], weight)
    column, typeset = unpack(pools.keys)
    pool, at = index.classes.of_typeset.of(typeset)
    return Scores.summed(column[pool], index.classes.of_typeset.type[at], pools.value[pool])


def _typesets_by_name_end(index: Index) -> tuple[Ints, Ints]:
    """Of the best known entities: sorted pairs of an end (0 or 1) and its word, with their typesets."""
    if index.classes not in _name_ends:
        typesets = index.entities.typeset[: tuning.NAME_EXAMPLES]
        ends = index.entities.ends[: tuning.NAME_EXAMPLES]
        told = np.flatnonzero((typesets > 0) & (ends[:, 0] != 0))
        keys = pack(np.tile([0, 1], len(told)), ends[told].ravel())
        order = sorting(keys)
        _name_ends[index.classes] = keys[order], typesets[told[order // 2]]
    return _name_ends[index.classes]


def _sampled(links: Links, entity: Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `entity` and of a link, spread evenly, since links are sorted by property."""
    return evenly(links.offsets[entity], links.counts(entity), tuning.SAMPLED_LINKS)


def _described(index: Index, entity: Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `entity` and a class that its qualifier or its description names."""
    qualified, place = index.entities.qualifier.of(entity)
    told = np.flatnonzero(index.entities.description.counts(entity))
    start = rf"^((?:[^ ]+ *){{1,{tuning.DESCRIPTION_WORDS}}})"
    texts: pl.Series = index.entities.description.take(entity[told]).str.extract(start)
    described, word = words_of(plain_words(texts))
    return terms_of(index.classes).spelt_by(
        np.concatenate([qualified, told[described]]),
        np.concatenate([index.entities.qualifier.word[place], word]),
    )


def _shares(column: Ints, member: Ints, type_: Ints) -> Scores:
    """`column` is that of each member; a class of -1 is none."""
    member, type_ = unpack(distinct(pack(member, type_)[type_ >= 0]))
    return Scores.summed(column[member], type_, 1 / (np.bincount(column)[column[member]] + 0.5))


def _relation_ends(index: Index, relations: Relations) -> Scores:
    """The range of the property that best links another column to this one."""
    known = index.properties
    forward = relations[~relations.inverse & ~relations.literal & (relations.property < len(known.range))]
    forward = forward[known.range[forward.property] >= 0]
    forward = forward[top(forward.other, forward.coverage, 1)]
    return Scores.summed(forward.other, known.range[forward.property], np.sqrt(forward.coverage))
