"""What agreement in each column is worth in this table, after Fellegi and Sunter.

The rows that are sure in one round show, for the next, how often true matches agree to each degree. The list
shows how often others do. No row teaches itself, and a column that tells nothing gets no weight.
"""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, distinct, factorize, join, maxima, pack, sums, unpack
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.evidence.columns import ColumnRoles
from annotator.pipeline.evidence.comparing import compare, degrees
from annotator.pipeline.evidence.kind import Degree
from annotator.pipeline.records import Records
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import name_keys

# How often true matches agree to each degree, until the table shows better; and how many rows that counts as.
_USUAL = np.array([0.08, 0.02, 0.03, 0.04, 0.06, 0.06, 0.09, 0.62])
_USUAL_ROWS = 6
_RAREST = np.array([0.5, 0.02, 0.005, 0.002, 0.001, 0, 0, 0])  # by chance, whatever a sample shows
# The belief that a column holds its field before any row agrees: as a rule, if headed so, if also spelt so.
_TRUST, _HEADED_TRUST, _READABLE_TRUST = 0.5, 0.7, 0.98
_SURENESS = 3  # a row votes with this power of its probability
_INEXACT_VOTE = 0.25
_USUAL_LOOK_ALIKES = 20  # that agree only by chance, before the table's own are counted
_TELLING_NAME = 16  # letters
_CAUTION = 1.5  # what the list lacks is more like its entries than they are like one another
_SHARED_ID = 1e-4  # how likely a stranger is to have an entry's id, beside another value that is as rare
_LONE_FIELD = (
    1.5  # log odds; so far short of singling an entry out does one field fall, beside an unlike name
)
_FORETOLD_ODDS = 3.0  # with which a value that goes with the cell in other rows counts as agreeing


@dataclass(frozen=True, eq=False)
class FieldMatches(Records):
    """Each candidate with each field that its row has a cell for."""

    candidate: Ints
    pairing: Ints
    cell: Ints  # that holds the field
    value: Ints
    level: Ints
    likeness: Floats
    chance: Floats  # that a stranger has the value
    is_known: Bools  # some entry has the cell's text as its value


class FieldOdds:
    def __init__(self, batch: Batch, roles: ColumnRoles, candidates: Candidates) -> None:
        self._batch, self._roles, self._count = batch, roles, len(candidates)
        self.matches = matches = _field_matches(batch, roles, candidates)
        self._cell, self.degree = candidates.cell[matches.candidate], degrees(matches.level)
        # A slot is a pairing as it bears on one linked column.
        slots, self.slot = factorize(pack(batch.cells.column[self._cell], matches.pairing))
        self.slot_column, self.slot_pairing = unpack(slots)
        sides, self._side = factorize(pack(self.slot, self._cell))
        self._slot_of_side = unpack(sides)[0]
        self._group, quality = candidates.group, candidates.hits.quality[candidates.hit]
        self._alike = ((quality[matches.candidate] - 0.6) / 0.3).clip(0, 1) ** 2
        self._unlike = ((0.6 - quality[matches.candidate]) / 0.2).clip(0, 1) * batch.cells.filled[self._cell]
        self._unlike *= ~roles.pairings.holds_ids[matches.pairing]
        # Slips in a field are as common beside exact names as beside others, but false matches are not.
        self._say = np.where(quality[matches.candidate] >= SETTINGS.exact_quality, 1, _INEXACT_VOTE)
        # A short name may well be a namesake's, and so proves no slip.
        letters = batch.mentions.text.str.len_bytes().to_numpy()[batch.cells.mention[self._cell]]
        self._say *= np.where(self.degree == Degree.DIFFERENT, (letters / _TELLING_NAME).clip(max=1) ** 2, 1)
        self._say *= batch.is_typical(self._cell)
        self.is_new = ~_repeats_the_name(batch, roles, self.slot_column, self.slot_pairing)

    def total(self, odds: Floats) -> Floats:
        """For each candidate, the sum over its matches, but for those that only repeat its name."""
        return sums(self.matches.candidate, odds * self.is_new[self.slot], self._count)

    def unconfirmed(self, odds: Floats, entries: int) -> Floats:
        """For each candidate with an unlike name, what its best field claims beyond singling it out.

        One value may be shared or copied. It makes a candidate, and it takes something else to make a link.
        """
        candidate = self.matches.candidate
        excess = (odds - np.log(entries) + _LONE_FIELD).clip(0) * self._unlike * self.is_new[self.slot]
        return maxima(candidate, excess, self._count)

    def odds(self, probability: Floats, decoys: Floats | None = None) -> Floats:
        """For each match, the logarithm of the odds that it adds.

        `decoys` has each candidate's probability with its cell's best one hidden; NaN where unknown.
        """
        matches, pairings, side, degree = self.matches, self._roles.pairings, self._side, self.degree
        if not len(matches):
            return np.empty(0, np.float32)
        vote = probability[matches.candidate].astype(np.float64) ** _SURENESS
        vote *= self._say
        own = np.bincount(side * len(Degree) + degree, vote, len(self._slot_of_side) * len(Degree))
        own = own.reshape(-1, len(Degree))
        counts = np.stack(
            [np.bincount(self._slot_of_side, each)[self._slot_of_side] - each for each in own.T], 1
        )
        counts, pairing = counts.clip(0), self.slot_pairing[self._slot_of_side]
        if decoys is not None:
            false = self._false_conflicts(
                probability[matches.candidate] ** _SURENESS, decoys[matches.candidate]
            )[self._slot_of_side]
            counts[:, Degree.DIFFERENT] = (counts[:, Degree.DIFFERENT] - false).clip(0)
        chance, rows = pairings.chance[pairing], counts.sum(axis=1)

        # How far the other rows agree beyond chance, by the cut among the degrees that shows it best.
        agreeing, expected = (each[:, :0:-1].cumsum(axis=1) for each in (counts, chance))
        by_chance = expected * rows[:, None]
        excess = ((agreeing - by_chance - np.sqrt(by_chance)) / (1.01 - expected)).max(axis=1).clip(0)
        assumed = np.where(pairings.is_headed[pairing], _HEADED_TRUST, _TRUST)
        assumed[side[matches.is_known & pairings.is_headed[matches.pairing]]] = _READABLE_TRUST
        assumed[side[degree == Degree.EQUIVALENT]] = _READABLE_TRUST  # no kind reads a stranger's column
        trust = (
            (4 * excess + assumed)
            / (4 * excess + 1 + 0.3 * counts[:, Degree.DIFFERENT])
            * (pairings.gain[pairing] > 0)
        )
        usual = (counts + _USUAL_ROWS * _USUAL) / (rows + _USUAL_ROWS)[:, None]

        # A rare value counts for more than a common one.
        others = np.maximum(chance, _RAREST)[side, degree]
        others = np.where(
            degree == Degree.SAME, matches.chance, np.maximum(others, matches.chance * (degree > 0))
        )
        ratio = usual[side, degree] / (others + self._among_look_alikes(probability, others))
        differing = (usual[:, 0] / np.maximum(chance[:, 0], _RAREST[0])).clip(max=1)[side]
        least = np.where(degree >= Degree.CLOSE, 1, differing)
        ratio = np.where(degree == Degree.DIFFERENT, differing, np.maximum(ratio, least))
        # Another column's names may be those of other things, such as the countries beside towns.
        is_name = pairings.field[matches.pairing] == 0
        says_little = (degree < Degree.SLIP) & ~self._roles.describing[pairings.column[matches.pairing]]
        ratio = np.where(is_name & (says_little | (ratio < 1)), 1, ratio)
        return self._with_foretold(np.log(1 - trust[side] + trust[side] * ratio), vote).astype(np.float32)

    def _false_conflicts(self, vote: Floats, decoy: Floats) -> Floats:
        """For each slot, the votes that rows without an entry give to namesakes, as if for slips."""
        differs, side = self.degree == Degree.DIFFERENT, self._side
        matched = np.bincount(side, vote * ~differs)
        shown = matched * (np.bincount(side, ~np.isnan(decoy)) > 0)
        false = np.bincount(self.slot, np.nan_to_num(decoy) ** _SURENESS * self._say * differs * shown[side])
        absent = np.bincount(self._slot_of_side, 1 - matched)
        return _CAUTION * absent * false / (np.bincount(self._slot_of_side, shown) + 1)

    def _among_look_alikes(self, probability: Floats, chance: Floats) -> Floats:
        """How much more often than strangers the sure rows' namesakes agree so, as towns do in country."""
        candidate, slot, degree = self.matches.candidate, self.slot, self.degree
        sure = maxima(self._group, probability, len(probability))[self._group[candidate]]
        weight = self._alike * (sure - probability[candidate]) * sure**2
        weight /= np.maximum(np.bincount(self._side, weight)[self._side], 1)
        level = slot * len(Degree) + degree
        excess = (
            np.bincount(level, weight)[level]
            - np.bincount(slot, weight)[slot] * np.bincount(level, chance)[level] / np.bincount(level)[level]
        )
        share = excess.clip(0) / (np.bincount(slot, weight)[slot] + _USUAL_LOOK_ALIKES)
        return share * (degree > Degree.DIFFERENT) * (0.02 + self._alike)

    def _with_foretold(self, odds: Floats, vote: Floats) -> Floats:
        """If TX goes with Texas in other rows, it does here."""
        roles, cells = self._roles, self._batch.cells
        assert roles.entries
        repeats = np.array([field.repeats for field in roles.entries.fields])[roles.pairings.field]
        at = np.flatnonzero((repeats & roles.repeating[roles.pairings.column])[self.matches.pairing])
        if not len(at):
            return odds
        matches, slot, vote = self.matches[at], self.slot[at], vote[at]

        def others(group: Ints) -> Floats:
            own = factorize(pack(group, cells.mention[self._cell[at]]))[1]  # a text does not vote for itself
            return (np.bincount(group, vote)[group] - np.bincount(own, vote)[own]).clip(0)

        written = factorize(pack(slot, cells.key[matches.cell]))[1]
        both, rows = others(factorize(pack(written, matches.value))[1]), others(written)
        usual = (others(factorize(pack(slot, matches.value))[1]) + 10 * matches.chance) / (others(slot) + 10)
        foretold = np.log((both / np.maximum(usual, matches.chance) + 1) / (rows + 1))
        respelt = np.log(both**2 / (rows + 0.5) / (rows + 1) / matches.chance + 1e-9)
        odds[at] = np.where(roles.pairings.gain[matches.pairing] > 0, np.maximum(odds[at], respelt), foretold)
        return odds

    def agrees(self, odds: Floats) -> Bools:
        """For each match."""
        return (self.degree >= Degree.CLOSE) | (odds > np.log(_FORETOLD_ODDS))


def _field_matches(batch: Batch, roles: ColumnRoles, candidates: Candidates) -> FieldMatches:
    none = np.empty(0, np.int64)
    found = [FieldMatches(none, none, none, none, none, none * 1.0, none * 1.0, none > 0)]
    columns, cells, pairings = batch.columns, batch.cells, roles.pairings
    if not len(pairings) or not roles.entries:
        return found[0]
    own = cells.column[candidates.cell]
    open_ = np.flatnonzero(roles.naming[own])
    for number in distinct(pairings.field).tolist():
        field, chosen = roles.entries.fields[number], np.flatnonzero(pairings.field == number)
        place, pairing = join(columns.table[pairings.column[chosen]], columns.table[own[open_]])
        candidate, pairing = open_[place], chosen[pairing]
        cell = batch.beside(candidates.cell[candidate], pairings.column[pairing])
        # A cell's own likeness to the names is the ranking's to weigh.
        is_name = (cell == candidates.cell[candidate]) & (roles.entries.in_names[0, number] > 0.5)
        kept = np.flatnonzero(cells.filled[cell] & ~is_name)
        pair, value, level, likeness = compare(
            batch, roles.entries, field, cell[kept], candidates.entity[candidate[kept]]
        )
        kept = kept[pair]
        texts, text = factorize(cells.text[cell[kept]])
        is_known = name_keys(batch.texts.gather(texts)).is_in(field.key.implode()).to_numpy()[text]
        is_known |= field.until is not None
        chance = (
            pairings.chance[pairing[kept], -1].clip(0.05) if field.until is not None else field.chance[value]
        )
        chance = chance * np.where(pairings.holds_ids[pairing[kept]] & (not field.repeats), _SHARED_ID, 1)
        found.append(
            FieldMatches(candidate[kept], pairing[kept], cell[kept], value, level, likeness, chance, is_known)
        )
    return FieldMatches.joined(found)


def _repeats_the_name(batch: Batch, roles: ColumnRoles, column: Ints, pairing: Ints) -> Bools:
    """Whether a field is a part of the names in both the list and the table, as a surname is."""
    if not len(column) or not roles.entries:
        return column < 0
    in_names = roles.entries.in_names.max(axis=0)[roles.pairings.field[pairing]] > 0.5
    slots = np.flatnonzero(in_names)
    owner, cell = batch.sample(column[slots], SETTINGS.sampled_rows)
    beside = batch.beside(cell, roles.pairings.column[pairing[slots[owner]]])
    mentions = name_keys(batch.mentions.text.gather(batch.cells.mention[cell]))
    texts = name_keys(batch.texts.gather(batch.cells.text[beside]))
    words = ((set(one.split()), set(other.split())) for one, other in zip(mentions, texts, strict=True))
    within = np.array([one <= other or other <= one for one, other in words], bool)
    in_names[slots] = 2 * sums(owner, within, len(slots)) > np.bincount(owner, minlength=len(slots))
    return in_names
