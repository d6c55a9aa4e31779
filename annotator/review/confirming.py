"""Format 1 names cells by number alone. Without a copy of its table, the cells must bear each link out."""

from annotator.graph.interface import Graph
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.review.content import Content

_CANDIDATES = 8
_SURE = 0.8
_PLAUSIBLE = 0.02  # the least confidence of a candidate that the cell may have been decided for


def confirm(decided: Constraints, content: Content, graph: Graph) -> Constraints:
    """The decisions that may be applied: all of them, or only the links that are borne out."""
    table = content.table
    places = {row: place for place, row in enumerate(table.rows.tolist())}
    columns = {*decided.types, *sum(decided.properties, ()), *(decided.link or ())}
    inside = {at: iri for at, iri in decided.cells.items() if at[0] in places and at[1] < table.width}
    links = {at: iri for at, iri in inside.items() if iri}
    confirmed: dict[tuple[int, int], str | None] = {}
    if links:
        task = Task(table, constraints=Constraints(link=tuple(sorted({column for _, column in links}))))
        rivals = annotate_tasks([task], graph, Options(rivals=_CANDIDATES))[0].rivals
        odds = {
            (r, c, iri): p for r, c, iri, p in rivals["row", "column", "entity", "confidence"].iter_rows()
        }
        sure = {(row, column) for (row, column, _), confidence in odds.items() if confidence >= _SURE}
        for (row, column), iri in links.items():
            confidence = odds.get((row, column, iri), 0)
            if confidence >= _SURE or (
                confidence >= _PLAUSIBLE
                and (row, column) not in sure
                and content.places(column)[content.texts(column)[places[row]]]
                == content.copies(column, places[row])
            ):
                confirmed[row, column] = iri
    is_whole = len(confirmed) == len(links) and len(inside) == len(decided.cells)
    return decided if is_whole and max(columns, default=0) < table.width else Constraints(confirmed)
