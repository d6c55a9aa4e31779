"""From variants to the names like them, and on to the entities that have those names."""

from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    blocks,
    distinct,
    factorize,
    firsts,
    maxima,
    pack,
    pick,
    sorting,
    spread,
    sums,
    top,
    unpack,
)
from annotator.graph.index import QUALIFIER, Index
from annotator.graph.probes import near_probes, word_probes
from annotator.pipeline.candidates.ngrams import ngram_index
from annotator.pipeline.candidates.variants import WHOLE_KINDS, VariantKind, Variants
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters, likeness
from annotator.text.names import MADE_FORMS, Form

# These only order the candidates before the fitted weights see them. Indexed by `VariantKind` and `Form`.
_VARIANT_COST = np.array(
    [0, 0.03, 0.02, 0.07, 0.16, 0.24, 0.03, 0.02, 0.04, 0.02, 0.04, 0.01, 0.01], np.float32
)
_FORM_COST = np.array([0, 0.02, 0.04, 0.1, 0.04, 0.1, 0.06, 0.03], np.float32)
_NARROWED_COST = 0.1


@dataclass(frozen=True, eq=False)
class Hits(Records):
    """An entity found for a mention, by one of the mention's variants and one of the entity's names."""

    mention: Ints
    entity: Ints
    variant: Ints
    name: Ints
    form: Ints
    edits: Ints
    similarity: Floats
    quality: Floats  # a rough measure of the match, which orders candidates until the model sees them
    cosine: (
        Floats  # by n-grams, of the whole mention and the likest name that the graph gives; 0 if not measured
    )
    alike_names: Floats  # how many of the entity's names are about as like as the likest of all

    @classmethod
    def none(cls) -> "Hits":
        ids, scores = np.empty(0, np.int64), np.empty(0, np.float32)
        form, edits = np.empty(0, np.uint8), np.empty(0, np.int32)
        return cls(ids, ids, ids, ids, form, edits, scores, scores, scores, scores)

    def best(self) -> "Hits":
        """One hit for each mention and entity, in that order."""
        keys = pack(self.mention, self.entity)
        order = sorting(keys)
        group = np.cumsum(firsts(keys[order])) - 1
        quality = self.quality[order] + 9
        best = np.flatnonzero(quality == maxima(group, quality, len(group))[group])
        hits = self[order[best[firsts(group[best])]]]
        cosine, alike_names = (
            maxima(group, each[order], len(hits)) for each in (self.cosine, self.alike_names)
        )
        return replace(hits, cosine=cosine, alike_names=alike_names)


@dataclass(frozen=True, eq=False)
class Lookup:
    index: Index
    variants: Variants

    def exact(self, which: Ints) -> Hits:
        if not len(which):
            return Hits.none()
        place, name = self.index.names.find(self.variants.hash[which], self.variants.signature[which])
        return self.entities_named(which[place], name)

    def near(self, which: Ints, edits: int) -> Hits:
        """Names within about so many edits, or that sound the same."""
        if not len(which):
            return Hits.none()
        place, hashes = near_probes(Letters.of(self.variants.key.gather(which)).squeezed(), edits)
        starts, counts = self.index.names.probes.ranges(hashes)
        hit = np.flatnonzero(counts)
        # One slip spoils much of a short name's signature.
        least = np.where(self.variants.length < 9, 0.3, 0.5)
        found = self._alike(
            which[place[hit]], starts[hit], np.minimum(counts[hit], SETTINGS.names_per_probe), least
        )
        return self._likeliest(*found, least[found[0]])

    def by_ngrams(self, mentions: Ints) -> Hits:
        place, name = ngram_index(self.index).nearest(Letters.of(self.variants.key.gather(mentions)))
        mention = mentions[place]
        cosine = self.cosines(mention, name)
        best = top(place, cosine, SETTINGS.ngram_names)
        hits = self.entities_named(mention[best], name[best], cosine[best])
        nearness = np.exp(
            10 * (hits.cosine - maxima(hits.mention, hits.cosine, len(self.variants))[hits.mention])
        )
        entity = factorize(pack(hits.mention, hits.entity))[1]
        return replace(hits, alike_names=sums(entity, nearness, len(hits))[entity])

    def wholes(self, hits: Hits) -> Ints:
        """For each hit, the variant that stands for its whole cell."""
        return np.where(np.isin(self.variants.kind[hits.variant], WHOLE_KINDS), hits.variant, hits.mention)

    def cosines(self, mention: Ints, name: Ints) -> Floats:
        if not len(mention):
            return np.empty(0, np.float32)
        mentions, place = factorize(mention)
        return ngram_index(self.index).cosines(Letters.of(self.variants.key.gather(mentions)), place, name)

    def by_words(self, which: Ints) -> Hits:
        if not len(which):
            return Hits.none()
        return self._likeliest(*self._sharing_words(which, SETTINGS.names_per_word), 0.5)

    def by_words_and_class(self, which: Ints, wanted: Ints) -> Hits:
        """A deeper search by words, among the instances of one class for each variant."""
        if not len(which):
            return Hits.none()
        names = self.index.names
        variant, name, score = self._sharing_words(which, SETTINGS.names_per_word_in_class)
        of_variant = np.full(len(self.variants), -1)
        of_variant[which] = wanted
        keep = is_instance(
            self.index, names.postings.entity[names.postings.offsets[name]], of_variant[variant]
        )
        kept = np.flatnonzero(keep & (score > 0.5))
        return self._likeliest(variant[kept], name[kept], score[kept], 0.5)

    def _sharing_words(self, which: Ints, limit: int) -> tuple[Ints, Ints, Floats]:
        """The like names that hold one of a variant's two rarest words."""
        probes = self.index.names.probes
        place, hashes = word_probes(Letters.of(self.variants.key.gather(which)))
        starts, counts = probes.ranges(hashes)
        known = np.flatnonzero(counts)
        rarest = known[top(place[known], -counts[known], 2)]
        # Beside a rare word, a common one would bring little but noise.
        rarest = rarest[firsts(place[rarest]) | (counts[rarest] < 5 * limit)]
        least = np.full(len(self.variants), 0.5)
        return self._alike(which[place[rarest]], starts[rarest], np.minimum(counts[rarest], limit), least)

    def _alike(self, variant: Ints, starts: Ints, counts: Ints, least: Floats) -> tuple[Ints, Ints, Floats]:
        """Triples of a variant, a name in its range of probes, and their likeness of `least` or more."""
        names, found = self.index.names, []
        signature, least = self.variants.signature[variant], least[variant]
        for block in blocks(counts):
            probe, name = names.probes.read(starts[block], counts[block])
            score = likeness(signature[block].take(probe), names.signature.take(name))
            fair = np.flatnonzero(score >= least[block].take(probe))
            found.append((variant[block].take(probe.take(fair)), name.take(fair), score.take(fair)))
        variant, name, score = map(np.concatenate, zip(*found, strict=True))
        return variant, name, score

    def _likeness(self, variant: Ints, name: Ints) -> Floats:
        return likeness(self.variants.signature.take(variant), self.index.names.signature.take(name))

    def _likeliest(self, variant: Ints, name: Ints, score: Floats, least: float | Floats) -> Hits:
        keep = score >= np.maximum(least, maxima(variant, score, len(self.variants))[variant] - 0.8 + least)
        variant, name = unpack(distinct(pack(variant, name).compress(keep)))
        fame = 1 - np.log1p(name) / np.log(len(self.index.names.key) + 2)
        best = top(variant, self._likeness(variant, name) + 0.5 * fame, SETTINGS.names_per_variant)
        return self.entities_named(variant[best], name[best])

    def compare(self, variant: Ints, name: Ints, cosine: Floats | None = None) -> Hits:
        """Hits for pairs of a variant and a name, as yet without an entity or a form."""
        names, variants, mention = self.index.names.key, self.variants, self.variants.mention[variant]
        written, filed, kind = variants.key.gather(variant), names.take(name), variants.kind[variant]
        edits, differs = np.zeros(len(name), np.int32), written != filed
        edits[differs.to_numpy()] = cpdist(
            written.filter(differs).to_list(), filed.filter(differs).to_list(), scorer=OSA.distance
        )
        similarity = 1 - edits / np.maximum(np.maximum(variants.length[variant], names.counts(name)), 1)
        left_out = (kind == VariantKind.TRIMMED) * (
            1 - variants.length[variant] / variants.length[mention].clip(1)
        )
        if cosine is None:
            cosine, far = np.zeros(len(name), np.float32), np.flatnonzero((edits > 2) & (similarity < 0.85))
            # Beside a name that is one slip away, a far one was found by chance.
            close = (edits <= 1) & (kind <= VariantKind.HEAD) & (similarity >= SETTINGS.near_quality)
            far = far[maxima(mention, close, len(variants))[mention[far]] == 0]
            cosine[far] = self.cosines(mention[far], name[far])
        # A name that holds the mention's words is many edits away, yet a fair candidate.
        quality = np.maximum(
            similarity - _VARIANT_COST[kind] - 0.2 * left_out, 0.3 + 0.62 * cosine - 0.1 * _VARIANT_COST[kind]
        )
        none = np.zeros(len(name), np.uint8)
        alike, quality, alike_names = (each.astype(np.float32) for each in (similarity, quality, none))
        return Hits(mention, none, variant, name, none, edits, alike, quality, cosine, alike_names)

    def entities_named(
        self, variant: Ints, name: Ints, cosine: Floats | None = None, most: int | None = None
    ) -> Hits:
        """By default, a name that is far behind its mention's best gives few entities; by spelling, none."""
        named, postings = self.compare(variant, name, cosine), self.index.names.postings
        behind = maxima(named.mention, named.quality, len(self.variants))[named.mention] - named.quality
        limit = np.select(
            [behind < 0.1, behind < 0.2, behind < 0.35],
            [SETTINGS.postings_per_name, 20, 3],
            cosine is not None,
        )
        match, place = postings.of(name, most or limit)
        return self.with_entities(named[match], postings.entity[place], postings.form[place])

    def with_entities(self, hits: Hits, entity: Ints, form: Ints) -> Hits:
        quality = (
            hits.quality - _FORM_COST[form] - np.float32(_NARROWED_COST) * narrowed(self.index, entity, form)
        )
        return replace(
            hits, entity=entity, form=form, quality=quality, cosine=hits.cosine * ~np.isin(form, MADE_FORMS)
        )

    def closest_names(self, mention: Ints, entity: Ints, limit: int) -> tuple[Ints, Ints, Floats]:
        """For each pair: the likest variant, the place of the entity's likest name, and their likeness.

        The place is -1 for an entity without a name.
        """
        names = self.index.entities.names
        pair, variant = self.variants.main_ones(mention)
        counts = names.counts(entity[pair])
        # Counting from -2 takes in the last names too, which are those with initials.
        tried, step = spread(np.full(len(pair), -2), np.minimum(counts, limit + 2))
        place = names.offsets[entity[pair[tried]]] + step % counts[tried]
        pair, variant = pair[tried], variant[tried]
        score = self._likeness(variant, names.name[place]) - _FORM_COST[names.form[place]]
        best = np.flatnonzero(score >= maxima(pair, score + 1, len(mention))[pair] - np.float32(1.00001))
        best = best[firsts(pair[best])]
        found = np.full(len(mention), -1)
        found[pair[best]] = best
        return np.where(found < 0, mention, pick(variant, found)), pick(place, found, -1), pick(score, found)

    def given(self, mention: Ints, entity: Ints) -> Hits:
        """Hits for entities that were found some other way than by name."""
        variant, place, _ = self.closest_names(mention, entity, 40)
        names, named = self.index.entities.names, place >= 0
        hits = self.with_entities(
            self.compare(variant[named], names.name[place[named]]), entity[named], names.form[place[named]]
        )
        none = np.zeros((~named).sum(), np.float32)
        unknown, form = np.full(len(none), -1), none.astype(np.uint8)
        return hits + Hits(
            mention[~named], entity[~named], variant[~named], unknown, form, unknown + 100, *[none] * 4
        )


def label_names(index: Index, entity: Ints) -> Ints:
    own = index.entities.names
    return own.name[np.minimum(own.offsets[entity], len(own.name) - 1)]


def narrowed(index: Index, entity: Ints, form: Ints) -> Bools:
    """Whether a label goes on, after the name and a comma, with words that name no entity.

    "Paris, Texas" is called Paris, but "Asthma, occupational" is only a kind of asthma.
    """
    found = np.zeros(len(entity), bool)
    based = np.flatnonzero(form == Form.BASE)
    labels, owner, place = index.entities.label, *index.outgoing.of(entity[based], 1)
    found[based] = labels.data[labels.offsets[entity[based] + 1] - 1] != ord(")")
    found[based[owner[index.outgoing.property[place] == QUALIFIER]]] = False
    return found


def is_instance(index: Index, entity: Ints, wanted: Ints) -> Bools:
    sets = index.classes.of_typeset
    pairs, pair = factorize(pack(wanted + 2, index.entities.typeset.take(entity)))
    wanted, typeset = unpack(pairs)
    owner, place = sets.of(typeset)
    found = np.zeros(len(pairs), bool)
    found[owner[sets.type[place] == wanted[owner] - 2]] = True
    return found[pair]
