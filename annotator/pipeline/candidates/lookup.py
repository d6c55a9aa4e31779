"""Stage 2: from variants to the names like them, and on to the entities that bear those names."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Bools,
    Floats,
    Hashes,
    Ints,
    distinct,
    factorize,
    firsts,
    maxima,
    pack,
    pick,
    sorting,
    spread,
    top,
    unpack,
)
from annotator.graph.index import Index
from annotator.graph.probes import near_probes, word_probes
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.pipeline.records import Records
from annotator.text.hashing import Letters

# These only order the candidates before the fitted weights see them. Indexed by `VariantKind` and `Form`.
_VARIANT_COST = np.array([0, 0.03, 0.02, 0.07, 0.16, 0.24, 0.03, 0.02, 0.04, 0.02, 0.01], np.float32)
_FORM_COST = np.array([0, 0.02, 0.04, 0.1, 0.04, 0.1, 0.06, 0.03], np.float32)
POSTINGS = 400
_NAMES_PER_PROBE = 60
_NAMES_PER_VARIANT = 12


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
    quality: Floats

    def best(self) -> "Hits":
        """One hit for each mention and entity, in that order."""
        keys = pack(self.mention, self.entity)
        order = sorting(keys)
        group = np.cumsum(firsts(keys[order])) - 1
        quality = self.quality[order] + 9
        best = np.flatnonzero(quality == maxima(group, quality, len(group))[group])
        return self[order[best[firsts(group[best])]]]


@dataclass(frozen=True, eq=False)
class Lookup:
    index: Index
    variants: Variants

    def exact(self, which: Ints) -> Hits:
        place, name = self.index.names.probes.find(self.variants.hash[which], 8)
        real = self.index.names.signature[name] == self.variants.signature[which[place]]
        return self.entities_named(which[place[real]], name[real])

    def near(self, which: Ints, edits: int) -> Hits:
        """Names within about so many edits, or that sound the same."""
        place, hashes = near_probes(Letters.of(self.variants.key.gather(which)).squeezed(), edits)
        probe, name = self.index.names.probes.find(hashes, _NAMES_PER_PROBE)
        variant = which[place[probe]]
        # One slip spoils much of a short name's signature.
        return self._likeliest(variant, name, np.where(self.variants.length[variant] < 9, 0.3, 0.5))

    def by_words(self, which: Ints) -> Hits:
        return self._likeliest(*self._sharing_words(which, 150), 0.5)

    def by_words_and_class(self, which: Ints, wanted: Ints) -> Hits:
        """A deeper search by words, among the instances of one class for each reading."""
        names = self.index.names
        variant, name = self._sharing_words(which, 800)
        keep = self._likeness(variant, name) > 0.5
        variant, name = variant[keep], name[keep]
        of_variant = np.full(len(self.variants), -1)
        of_variant[which] = wanted
        keep = is_instance(
            self.index, names.postings.entity[names.postings.offsets[name]], of_variant[variant]
        )
        return self._likeliest(variant[keep], name[keep], 0.5)

    def _sharing_words(self, which: Ints, limit: int) -> tuple[Ints, Ints]:
        """The names that hold one of a variant's two rarest words."""
        probes = self.index.names.probes
        place, hashes = word_probes(Letters.of(self.variants.key.gather(which)))
        starts, counts = probes.ranges(hashes)
        known = np.flatnonzero(counts)
        rarest = known[top(place[known], -counts[known], 2)]
        # Beside a rare word, a common one would bring little but noise.
        rarest = rarest[firsts(place[rarest]) | (counts[rarest] < 5 * limit)]
        word, name = probes.read(starts[rarest], np.minimum(counts[rarest], limit))
        return which[place[rarest]][word], name

    def _likeness(self, variant: Ints, name: Ints) -> Floats:
        return likeness(self.variants.signature[variant], self.index.names.signature[name])

    def _likeliest(self, variant: Ints, name: Ints, least: float | Floats) -> Hits:
        score = self._likeness(variant, name)
        keep = score >= np.maximum(least, maxima(variant, score, len(self.variants))[variant] - 0.8 + least)
        variant, name = unpack(distinct(pack(variant[keep], name[keep])))
        fame = 1 - np.log1p(name) / np.log(len(self.index.names.key) + 2)
        best = top(variant, self._likeness(variant, name) + 0.5 * fame, _NAMES_PER_VARIANT)
        return self.entities_named(variant[best], name[best])

    def compare(self, variant: Ints, name: Ints) -> tuple[Ints, Floats, Floats]:
        """Edits, similarity and quality of pairs of a variant and a name."""
        names = self.index.names.key
        edits = cpdist(
            self.variants.key.gather(variant).to_list(), names.take(name).to_list(), scorer=OSA.distance
        ).astype(np.int32)
        longer = np.maximum(self.variants.length[variant], names.counts(name))
        similarity = (1 - edits / np.maximum(longer, 1)).astype(np.float32)
        whole = self.variants.length[self.variants.mention[variant]]
        kind = self.variants.kind[variant]
        left_out = np.where(
            kind == VariantKind.TRIMMED, 1 - self.variants.length[variant] / np.maximum(whole, 1), 0
        )
        # A name that holds the variant's words is many edits away, yet a fair candidate.
        quality = (
            np.maximum(similarity, 0.88 * self._likeness(variant, name))
            - _VARIANT_COST[kind]
            - 0.2 * left_out
        )
        return edits, similarity, quality.astype(np.float32)

    def entities_named(self, variant: Ints, name: Ints) -> Hits:
        edits, similarity, quality = self.compare(variant, name)
        mention = self.variants.mention[variant]
        behind = maxima(mention, quality, len(self.variants))[mention] - quality
        limit = np.select([behind < 0.1, behind < 0.2, behind < 0.35], [POSTINGS, 20, 3], 0)
        postings = self.index.names.postings
        match, place = postings.of(name, limit)
        form = postings.form[place]
        return Hits(
            mention[match],
            postings.entity[place],
            variant[match],
            name[match],
            form,
            edits[match],
            similarity[match],
            quality[match] - _FORM_COST[form],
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
        named = place >= 0
        names = self.index.entities.names
        name, form = np.full(len(place), -1), np.zeros(len(place), np.uint8)
        name[named], form[named] = names.name[place[named]], names.form[place[named]]
        edits, similarity, quality = np.full(len(place), 99), *np.zeros((2, len(place)), np.float32)
        edits[named], similarity[named], quality[named] = self.compare(variant[named], name[named])
        return Hits(mention, entity, variant, name, form, edits, similarity, quality - _FORM_COST[form])


def likeness(sought: Hashes, found: Hashes) -> Floats:
    """From 0 to 1, by signatures. What the sought name holds counts for more than what the found one adds."""
    shared = np.bitwise_count(sought & found).astype(np.float32)
    return shared / np.maximum(
        np.float32(0.65) * np.bitwise_count(sought) + np.float32(0.35) * np.bitwise_count(found), 1
    )


def is_instance(index: Index, entity: Ints, wanted: Ints) -> Bools:
    sets = index.classes.of_typeset
    pairs, pair = factorize(pack(wanted + 2, index.entities.typeset[entity]))
    wanted, typeset = unpack(pairs)
    owner, place = sets.of(typeset)
    found = np.zeros(len(pairs), bool)
    found[owner[sets.type[place] == wanted[owner] - 2]] = True
    return found[pair]
