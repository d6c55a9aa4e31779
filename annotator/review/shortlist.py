"""Which of many tables' decisions could bear on a table, so that the others cost it no time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from annotator.review.content import Content
from annotator.review.fingerprints import fingerprint
from annotator.review.kinds import Acceptance, CellDecision, Decision, Layout, TextRule

_Sign = tuple[str, str]  # the fingerprints of a cell and of another in its row, which may be left empty


class Shortlist:
    """A decision of another table can apply only where one of its layout's signs is."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self._numbers: dict[Layout, list[int]] = defaultdict(list)
        self._by_name: dict[str, set[Layout]] = defaultdict(set)
        self._by_sign: dict[str, dict[str, set[Layout]]] = defaultdict(lambda: defaultdict(set))
        signs = [(each.layout, own) for each in decisions for own in _signs(each)]
        counts = Counter(sign for _, own in signs for sign in own)
        for layout, own in signs:
            rarest = min(map(counts.__getitem__, own))
            for text, other in (sign for sign in own if counts[sign] == rarest):
                self._by_sign[text][other].add(layout)
        for number, each in enumerate(decisions):
            self._numbers[each.layout].append(number)
            self._by_name[each.layout.name].add(each.layout)
        for layout in self._numbers:
            for text, other in layout.rows:
                self._by_sign[text][other].add(layout)

    def numbers(self, content: Content) -> list[int]:
        found, columns = set(self._by_name.get(content.table.name, ())), range(content.table.width)
        for column in columns:
            for place, text in enumerate(content.prints(column)):
                if others := self._by_sign.get(text):
                    for other in ("", *(content.prints(each)[place] for each in columns)):
                        found.update(others.get(other, ()))
        return sorted(number for layout in found for number in self._numbers[layout])


def _signs(decision: Decision) -> Iterator[list[_Sign]]:
    """Lists of signs, of which the rarest will do."""
    if isinstance(decision, Acceptance):
        for cell in decision.each():
            yield from _signs(cell)
    elif isinstance(decision, CellDecision | TextRule):
        text = fingerprint(decision.text)
        yield [(text, other) for other in getattr(decision, "fingerprints", ()) if other] or [(text, "")]
    else:
        yield from ([(each, "")] for examples in decision.layout.examples for each in examples)
