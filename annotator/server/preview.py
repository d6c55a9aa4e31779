"""An entity's preview for OpenRefine.

OpenRefine leaves "#" in an id as it is, a browser sends nothing after one, and the frame may run no script.
So a page holds all entities whose ids go on with "#", and its style shows the one that the address names.
"""

from base64 import b64encode
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from annotator.arrays import Ints
from annotator.graph.index import Index
from annotator.server.cards import cards, key_facts, terms
from annotator.server.service import Service

_PAGE = jinja2.Template(Path(__file__).with_name("card.html").read_text(encoding="utf-8"), autoescape=True)
_STYLE = Path(__file__).with_name("card.css").read_text(encoding="utf-8")
STYLE_POLICY = f"style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
_FACTS = 40
_MOST_WITH_FACTS, _MOST_DESCRIBED = 2_000, 20_000  # entities in a page; beyond, they have only their names
_AT_ONCE = 1_000_000


def preview_page(service: Service, iri: str) -> tuple[str, bool]:
    """With whether it shows any entity."""
    index, found = service.locate([iri])
    own = _described(index, found[found >= 0])
    # Beside an entity of its own, an id rarely starts others, so a large graph is not searched for that.
    whole = service.graph.whole
    parts = _parts(whole, iri) if whole is not None and (not own or len(whole) < _MOST_DESCRIBED) else []
    return _PAGE.render(style=_STYLE, iri=iri, own=own, parts=parts, is_remote=whole is None), bool(
        own or parts
    )


@lru_cache(4)
def _parts(index: Index, iri: str) -> list[dict[str, Any]]:
    found = [np.empty(0, np.int64)]
    for start in range(0, len(index), _AT_ONCE):
        some = np.arange(start, min(start + _AT_ONCE, len(index)))
        found.append(some[index.entities.iri.take(some).str.starts_with(f"{iri}#").to_numpy()])
    return _described(index, np.concatenate(found))


def _described(index: Index, entities: Ints) -> list[dict[str, Any]]:
    if len(entities) > _MOST_DESCRIBED:
        return [{**term} for term in terms(index.entities, entities)]
    facts = key_facts(index, entities, _FACTS) if len(entities) <= _MOST_WITH_FACTS else [[]] * len(entities)
    return [{**card, "facts": own} for card, own in zip(cards(index, entities), facts, strict=True)]
