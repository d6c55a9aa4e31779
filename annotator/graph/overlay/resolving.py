"""The entities of an index that another file means by its ids or names."""

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Ints
from annotator.graph.index import Index
from annotator.graph.indexing.curies import TERM_NAMESPACES
from annotator.graph.probes import whole_probes
from annotator.graph.vocabulary import combined, profiles
from annotator.text.hashing import Letters
from annotator.text.keys import name_keys
from annotator.text.names import Form

_STEP = 1 << 20
_MOST_COLLISIONS = 4096  # names that differ only in spaces and doubled letters share a probe


def find_entities(index: Index, iris: pl.Series) -> Ints:
    """As `Index.find_iris`, but an IRI that redirects or is obsolete gives the entity that it leads to."""
    found, redirects = index.find_iris(iris), index.entities.redirects
    lacking = pl.DataFrame({"iri": iris}).with_row_index("place").filter(found < 0)
    for start in range(0, len(redirects.owner) if len(lacking) else 0, _STEP):
        part = np.arange(start, min(start + _STEP, len(redirects.owner)))
        led = lacking.join(
            pl.DataFrame({"iri": redirects.iri.take(part), "owner": redirects.owner[part]}), on="iri"
        )
        found[led["place"].to_numpy()] = led["owner"].to_numpy()
    return found


def find_names(index: Index, keys: pl.Series) -> Ints:
    """The name with each key, or -1."""
    place, name = index.names.probes.find(whole_probes(Letters.of(keys).squeezed())[1], _MOST_COLLISIONS)
    same = (index.names.key.take(name) == keys.gather(place)).to_numpy()
    found = np.full(len(keys), -1)
    found[place[same]] = name[same]
    return found


def iris_of_ids(index: Index, ids: pl.Series) -> pl.Series:
    """Null for what the index lacks. An id may be short, as HP:0000016, Q42, wd:Q42 and dbr:Paris are."""
    id = col("id").fill_null("")
    local = id.str.replace(r"^(?:wd|dbr):", "").str.replace_all(" ", "_")
    homes = [*combined().named_namespaces, *filter(None, [profiles()[index.vocabulary].class_namespace])]
    forms = [
        id,
        id.str.strip_chars("<>"),
        *(namespace + id.str.replace(":", "_") for namespace in TERM_NAMESPACES),
        *(namespace + local for namespace in homes),
    ]
    spellings = ids.to_frame("id").select(form.alias(str(number)) for number, form in enumerate(forms))
    found = find_entities(index, pl.concat(spellings.get_columns())).reshape(len(forms), -1)
    return index.entities.iri.take(found[(found >= 0).argmax(axis=0), np.arange(len(ids))])


def iris_of_labels(index: Index, labels: pl.Series) -> pl.Series:
    """Null unless just one entity has the label."""
    name, postings = find_names(index, name_keys(labels.fill_null(""))), index.names.postings
    known = np.flatnonzero(name >= 0)
    owner, place = postings.of(name[known])
    is_label = postings.form[place] == Form.LABEL
    found = np.full(len(labels), -1)
    found[known[owner[is_label]]] = postings.entity[place[is_label]]
    found[known[np.bincount(owner[is_label], minlength=len(known)) > 1]] = -1
    return index.entities.iri.take(found)
