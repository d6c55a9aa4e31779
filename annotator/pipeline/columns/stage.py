"""The steps that follow the linking of cells.

A column's class and a pair's property have up to three sources: the graph's entities and facts, the words
of a vocabulary's terms, and a classifier that was trained on the user's own columns.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.arrays import Floats, Numbers, locate, maxima, pack, pick, sums, unpack
from annotator.encoder import load_encoder
from annotator.graph.vocabulary import profiles
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.classifier import ColumnClassifier
from annotator.pipeline.columns.column_texts import ColumnTexts
from annotator.pipeline.columns.cpa import PairProperties, find_properties
from annotator.pipeline.columns.cta import Types, find_types
from annotator.pipeline.columns.domains import Domains
from annotator.pipeline.columns.labels import implied_words
from annotator.pipeline.columns.structure import Structure, find_structure, with_unlinked_subjects
from annotator.pipeline.columns.term_matching import TermMatcher
from annotator.pipeline.columns.terms import is_schema, is_vocabulary, terms_of
from annotator.pipeline.columns.text_search import NO_SCORES, Scores
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.task import Options


@dataclass(frozen=True, eq=False)
class ColumnResults:
    structure: Structure
    types: Types
    properties: PairProperties  # the best of each pair
    property_rivals: PairProperties


def annotate_columns(
    scored: ScoredCandidates, relations: Relations, model: Model, options: Options, cache: Path | None = None
) -> ColumnResults:
    structure = find_structure(scored, relations)
    if all(task.only_cells for task in scored.scorer.batch.tasks):
        ints, floats, bools = (np.empty(0, kind) for kind in (np.int64, np.float32, bool))
        no_types = Types(ints, ints, floats, floats, floats, bools)
        no_properties = PairProperties(ints, ints, ints, floats, bools, bools)
        return ColumnResults(structure, no_types, no_properties, no_properties)
    types = find_types(scored, relations, structure.subject, model)
    properties = find_properties(scored, relations, types, structure.pairs, model)
    is_trained = any(name.startswith(ColumnClassifier.PREFIX) for name in model.arrays)
    if is_trained or is_vocabulary(scored.scorer.lookup.index) or options.min_confidence == 0:
        unlinked = _WithoutLinks(scored, structure, model, options, cache)
        properties, domains = unlinked.properties(properties, types)
        structure, types = unlinked.types(types, domains)
    best = properties.best().settled(scored.scorer.constraints.properties)
    return ColumnResults(structure, types, best, properties)


class _WithoutLinks:
    """Adds the vocabulary's and the classifiers' evidence to the graph's."""

    def __init__(
        self,
        scored: ScoredCandidates,
        structure: Structure,
        model: Model,
        options: Options,
        cache: Path | None,
    ) -> None:
        self._scored, self._model, self._kept = scored, model, max(options.rivals, 1)
        batch, index = self._batch, self._index = scored.scorer.batch, scored.scorer.lookup.index
        self._texts, self._is_vocabulary = ColumnTexts(batch), is_vocabulary(index)
        encoder = load_encoder(options.encoder) if options.encoder and self._is_vocabulary else None
        self._matcher = TermMatcher(self._texts, index, model, encoder, cache)
        self._type_classifier = ColumnClassifier.stored(model.arrays, "type")
        self._property_classifier = ColumnClassifier.stored(model.arrays, "property")
        self._has_properties = is_schema(index)
        relates = self._has_properties or self._property_classifier is not None
        self._structure = with_unlinked_subjects(scored, structure) if relates else structure

    def properties(self, found: PairProperties, types: Types) -> tuple[PairProperties, Domains | None]:
        pairs, domains = self._structure.pairs, None
        pair = locate(pairs, pack(found.subject, found.object))
        found, pair = found[pair >= 0], pair[pair >= 0]
        backed = maxima(pair, found.probability * found.by_facts, len(pairs))
        trust = backed if self._has_properties else np.bincount(pair, minlength=len(pairs)) > 0
        known = pack(pair, found.property)
        scores = Scores(known, found.probability)
        named = NO_SCORES
        if (trust < 1).any() and len(terms_of(self._index.properties).searchable):
            linked = types[self._structure.linked[types.column]]
            named, domains = self._matcher.properties(
                pairs, Scores(pack(linked.column, linked.type), linked.probability)
            )
        scores = _mixed(scores, trust, named, 1 - trust)
        if (classifier := self._property_classifier) and len(pairs):
            subjects, columns = unpack(pairs)
            learnt = classifier.probabilities(
                self._texts, self._index, self._model.encoder, columns, subjects
            )
            scores = _with_learnt(scores, learnt, backed)
        keys = scores.best(self._kept)
        pair, property = unpack(keys)
        (subject, target), probability = unpack(pairs[pair]), scores.of(pair, property)
        place = locate(known, keys)
        by_facts, guessed = pick(found.by_facts, place), pick(found.guessed, place, True)
        if self._has_properties or classifier:
            headers, implied = self._texts.header.gather(target), implied_words(self._batch, target)
            header = terms_of(self._index.properties).header_features(
                headers, np.arange(len(keys)), property, implied
            )
            by_header = header["header.in_label"] * header["header.with_topic"] >= tuning.BACKED_BY_HEADER
            guessed = ~by_facts & ~by_header & (probability < tuning.BACKED_BY_CONFIDENCE)
        return PairProperties(subject, target, property, probability, by_facts, guessed), domains

    def types(self, found: Types, domains: Domains | None) -> tuple[Structure, Types]:
        columns, structure = self._batch.columns, self._structure
        count, classifier = len(columns), self._type_classifier
        untargeted = np.array([task.targets is None and not task.is_header for task in self._batch.tasks])
        wanted = structure.typed.copy()
        if self._is_vocabulary or classifier:
            # Where properties say what a column holds, only things have classes.
            things = structure.subject | (not self._has_properties) | (classifier is not None)
            wanted |= untargeted[columns.table] & ~columns.hidden & things
        trust = self._typed_share() if self._is_vocabulary else np.bincount(found.column, minlength=count) > 0
        if profiles()[self._index.vocabulary].things_are_classes:  # the header is then linked like a cell
            trust = trust | (self._texts.header != "").to_numpy()
        scores, named = Scores(pack(found.column, found.type), found.probability), NO_SCORES
        open_ = wanted if self._is_vocabulary else structure.typed
        if (open_ & (trust < 1)).any() and len(terms_of(self._index.classes).searchable):
            named = self._matcher.classes(
                np.flatnonzero(open_), structure.subject & self._has_properties, domains
            )
        # A column of an ontology's terms is no instance of the term that its header is like.
        of_terms = (
            structure.linked & untargeted[columns.table] & (self._is_vocabulary and not self._has_properties)
        )
        scores = _mixed(scores, trust, named, (1 - trust) * ~of_terms)
        if classifier and wanted.any():
            own = np.flatnonzero(~columns.hidden & np.isin(columns.table, columns.table[wanted]))
            learnt = classifier.probabilities(self._texts, self._index, self._model.encoder, own, None)
            place, term = unpack(learnt.keys)
            scores = _with_learnt(scores, Scores(pack(own[place], term), learnt.value), self._typed_share())
        (column, term), settled = unpack(scores.keys), self._scored.scorer.constraints.type
        probability = np.where(settled[column] >= 0, settled[column] == term, scores.value).astype(np.float32)
        types = Types.of(self._index, Scores(scores.keys, probability))
        if classifier:  # the user's own labels are right or wrong, with no part credit for a relative
            types = replace(types, credit=types.probability)
        return replace(structure, described=wanted & ~structure.typed), types

    def _typed_share(self) -> Floats:
        """For each column, the share of its texts that are linked to an entity with a class."""
        scorer, count = self._scored.scorer, len(self._batch.columns)
        typed = self._index.entities.typeset[self._scored.candidates.hits.entity] > 0
        votes = sums(scorer.coherence.column, scorer.coherence.votes(self._scored.probability) * typed, count)
        return np.minimum(
            1.5 * votes / np.maximum(np.bincount(self._batch.mentions.column, minlength=count), 1), 1
        )


def _mixed(one: Scores, weight: Numbers, other: Scores, other_weight: Numbers) -> Scores:
    """The weights are by owner."""
    owner, term = unpack(np.concatenate([one.keys, other.keys]))
    weights: Floats = np.concatenate([weight[owner[: len(one.keys)]], other_weight[owner[len(one.keys) :]]])
    return Scores.summed(owner, term, np.concatenate([one.value, other.value]) * weights)


def _with_learnt(scores: Scores, learnt: Scores, backed: Floats) -> Scores:
    """The other evidence counts where the classifier knows no label, or as far as the graph backs it."""
    share = 1 - tuning.GRAPH_BESIDE_CLASSIFIER * backed
    known = sums(unpack(learnt.keys)[0], learnt.value, len(backed))
    return _mixed(learnt, share, scores, 1 - share * known)
