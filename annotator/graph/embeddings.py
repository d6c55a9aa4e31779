"""The meanings of a graph's names and descriptions, as vectors from a sentence encoder.

A vector is stored as one byte for each dimension. Products of such vectors are exact in single
precision, so a cosine depends neither on the batch nor on whether the vector was stored.

The cache holds `embeddings/format1/ENCODER/INDEX/`, both by identity. In it, `names-N.npy` has the
vectors of the Nth part of the names, and `names-N.hashes.npy` the hashes of their texts, by which any
other index reuses them. Descriptions are stored likewise.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Floats, Hashes, Ints, distinct, locate
from annotator.encoder import Encoder
from annotator.files import whole
from annotator.graph.index import Index
from annotator.text.hashing import Letters
from annotator.text.names import Form

Vectors: TypeAlias = NDArray[np.int8]

FORMAT = 1  # also stands for which texts are embedded, and how
MAX_STORED = 5_000_000  # names or descriptions; of a larger graph, only candidates are embedded
_FORMS = (Form.LABEL, Form.ALIAS, Form.RELATED, Form.FORMER)
_PART = 16_384  # texts in one file: the most work that an interruption loses
_QUERIES_AT_ONCE, _PAIRS_AT_ONCE, _TEXTS_PER_UPDATE = 1024, 16_384, 1024
_MAX_RECENT = 100_000
_recent: WeakKeyDictionary[Encoder, dict[str, bytes]] = WeakKeyDictionary()


class Embeddings:
    """An index's `names`, by name id, and `descriptions`, by entity. Each is embedded at its first use.

    Without a `cache`, as for the part of a remote graph that bears on one table, nothing is stored.
    """

    def __init__(self, index: Index, encoder: Encoder, cache: Path | None) -> None:
        self._index, self._encoder = index, encoder
        self._folder = cache and _folder(cache, encoder) / index.identity

    @cached_property
    def names(self) -> "EmbeddedTexts":
        """Labels and synonyms are stored. Any other name is embedded when its cosine is asked for."""
        names = self._index.entities.names
        stored = np.zeros(len(self._index.names.key), bool)
        stored[names.name[np.isin(names.form, _FORMS)]] = True
        return _embedded(self._folder, "names", np.flatnonzero(stored), self._name_texts, self._encoder)

    @cached_property
    def descriptions(self) -> "EmbeddedTexts":
        texts = self._index.entities.description
        described = np.flatnonzero(np.diff(texts.offsets))
        return _embedded(self._folder, "descriptions", described, texts.take, self._encoder)

    def _name_texts(self, names: Ints) -> pl.Series:
        """Keys, except for labels beyond ASCII, whose keys have lost their accents or their script."""
        postings = self._index.names.postings
        first = postings.offsets[names]
        entities = np.where(postings.form[first] == Form.LABEL, postings.entity[first], -1)
        labels = self._index.entities.label.take(entities).str.to_lowercase()
        foreign = labels.str.contains(r"[\p{L}--[a-z]]").fill_null(False)
        return labels.zip_with(foreign, self._index.names.key.take(names))


class EmbeddedTexts:
    """Numbered texts, of which those in `stored` have their vectors at hand."""

    def __init__(
        self, encoder: Encoder, texts: Callable[[Ints], pl.Series], stored: Ints, parts: list[Vectors]
    ) -> None:
        self._encoder, self._texts, self.stored, self._parts = encoder, texts, stored, parts

    def nearest(self, texts: pl.Series, count: int) -> tuple[Ints, Ints, Floats]:
        """Places in `texts`, ids and cosines: for each text the `count` nearest stored ones, best first."""
        count = min(count, len(self.stored))
        queries = vectors_of(texts if count else texts[:0], self._encoder)
        places = np.zeros((len(queries), count), np.int64)
        cosines = np.full(places.shape, -np.inf, np.float32)
        for number, part in enumerate(self._parts if len(queries) else []):
            targets = part.astype(np.float32)
            lengths = _lengths(targets)
            for start in range(0, len(queries), _QUERIES_AT_ONCE):
                rows = slice(start, start + _QUERIES_AT_ONCE)
                scores = queries[rows].astype(np.float32) @ targets.T
                scores /= lengths
                _keep_best(places[rows], cosines[rows], scores, number * _PART)
        cosines /= _lengths(queries.astype(np.float32))[:, None]
        return np.repeat(np.arange(len(queries)), count), self.stored[places.ravel()], cosines.ravel()

    def cosines(self, texts: pl.Series, text: Ints, ids: Ints) -> Floats:
        """For each pair of a place in `texts` and an id, the cosine. Only texts in a pair are embedded."""
        asked, wanted = distinct(text), distinct(ids)
        queries, targets = vectors_of(texts.gather(asked), self._encoder), self.vectors(wanted)
        return paired_cosines(queries, locate(asked, text), targets, locate(wanted, ids))

    def vectors(self, ids: Ints) -> Vectors:
        places = locate(self.stored, ids)
        vectors = np.empty((len(ids), self._encoder.dimensions), np.int8)
        vectors[places < 0] = vectors_of(self._texts(ids[places < 0]), self._encoder)
        for number in distinct(places[places >= 0] // _PART):
            within = places // _PART == number
            vectors[within] = self._parts[number][places[within] % _PART]
        return vectors


def embed_texts(texts: pl.Series, encoder: Encoder, cache: Path | None) -> EmbeddedTexts:
    """A fixed list of texts, such as a vocabulary's definitions, numbered by place and stored once."""
    texts = texts.fill_null("")
    folder = (
        cache and _folder(cache, encoder) / hashlib.sha256(Letters.of(texts).hashes().data).hexdigest()[:16]
    )
    return _embedded(folder, "texts", np.arange(len(texts)), texts.gather, encoder)


def vectors_of(texts: pl.Series, encoder: Encoder) -> Vectors:
    """The vectors of any texts. Recent ones are remembered, since later stages and tables ask again."""
    if len(_recent.setdefault(encoder, {})) > _MAX_RECENT:
        _recent[encoder] = {}
    recent, listed = _recent[encoder], texts.fill_null("").to_list()
    if new := list({text for text in listed if text not in recent}):
        recent.update(zip(new, map(np.ndarray.tobytes, _embed(pl.Series(new), encoder)), strict=True))
    return np.frombuffer(b"".join(recent[text] for text in listed), np.int8).reshape(-1, encoder.dimensions)


def paired_cosines(left: Vectors, left_rows: Ints, right: Vectors, right_rows: Ints) -> Floats:
    cosines = np.empty(len(left_rows), np.float32)
    for start in range(0, len(cosines), _PAIRS_AT_ONCE):
        pairs = slice(start, start + _PAIRS_AT_ONCE)
        one, other = left[left_rows[pairs]].astype(np.float32), right[right_rows[pairs]].astype(np.float32)
        cosines[pairs] = np.einsum("ij,ij->i", one, other) / _lengths(other) / _lengths(one)
    return cosines


def _folder(cache: Path, encoder: Encoder) -> Path:
    return cache / "embeddings" / f"format{FORMAT}" / encoder.identity


def _embedded(
    folder: Path | None, kind: str, ids: Ints, texts: Callable[[Ints], pl.Series], encoder: Encoder
) -> EmbeddedTexts:
    if folder is None or len(ids) > MAX_STORED:
        return EmbeddedTexts(encoder, texts, ids[:0], [])
    parts = {
        folder / f"{kind}-{number}.npy": ids[start : start + _PART]
        for number, start in enumerate(range(0, len(ids), _PART))
    }
    if any(_read_part(path, len(its)) is None for path, its in parts.items()):
        _write_parts(folder, parts, texts, encoder, kind)
    return EmbeddedTexts(encoder, texts, ids, [np.load(path, mmap_mode="r") for path in parts])


def _embed(texts: pl.Series, encoder: Encoder) -> Vectors:
    vectors = encoder.embed(texts)
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _keep_best(places: Ints, best: Floats, scores: Floats, offset: int) -> None:
    """Merge `scores` into each row's `best` and their `places`. Of equal scores, the earlier place wins."""
    count, floor = best.shape[1], best[:, -1:]
    if offset == 0 and scores.shape[1] > count:
        floor = np.partition(scores, -count, axis=1)[:, [-count]]
    row, column = np.divmod(np.flatnonzero(scores >= floor), scores.shape[1])
    owners = np.concatenate([np.repeat(np.arange(len(best)), count), row])
    merged = np.concatenate([best.ravel(), scores[row, column]])
    order = np.lexsort((-merged, owners))
    kept = order[np.searchsorted(owners[order], np.arange(len(best)))[:, None] + np.arange(count)]
    places[:], best[:] = np.concatenate([places.ravel(), column + offset])[kept], merged[kept]


def _read_part(path: Path, length: int | None = None) -> NDArray[Any] | None:
    """None if the file is missing or damaged, in which case its texts are embedded again."""
    with suppress(OSError, ValueError, EOFError):
        values = np.load(path, mmap_mode="r")
        return values if length in (None, len(values)) else None
    return None


def _write_parts(
    folder: Path, parts: dict[Path, Ints], texts: Callable[[Ints], pl.Series], encoder: Encoder, kind: str
) -> None:
    from filelock import FileLock
    from tqdm import tqdm

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # other workers wait, and then find the work done
        missing = {path: ids for path, ids in parts.items() if _read_part(path, len(ids)) is None}
        total = sum(map(len, missing.values()))
        with tqdm(desc=f"Embedding {kind}", total=total, unit_scale=True, disable=None, leave=False) as bar:
            for path, ids in missing.items():
                its = texts(ids)
                hashes = Letters.of(its).hashes()
                vectors, todo = np.empty((len(ids), encoder.dimensions), np.int8), np.ones(len(ids), bool)
                for rows, found in _stored_elsewhere(folder, hashes):
                    vectors[rows], todo[rows] = found, False
                new = np.flatnonzero(todo)
                bar.update(len(ids) - len(new))
                for start in range(0, len(new), _TEXTS_PER_UPDATE):
                    rows = new[start : start + _TEXTS_PER_UPDATE]
                    vectors[rows] = _embed(its.gather(rows), encoder)
                    bar.update(len(rows))
                for target, values in [(path.with_suffix(".hashes.npy"), hashes), (path, vectors)]:
                    with whole(target) as scratch, scratch.open("wb") as file:
                        np.save(file, np.asarray(values))


def _stored_elsewhere(folder: Path, hashes: Hashes) -> Iterator[tuple[Ints, Vectors]]:
    """Places in `hashes`, with the vectors that other indexes hold for those texts."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    for path in folder.parent.glob("*/*.hashes.npy"):
        if path.parent != folder and (theirs := _read_part(path)) is not None:
            places = np.searchsorted(ordered, theirs).clip(max=len(ordered) - 1)
            same = ordered[places] == theirs
            vectors = _read_part(path.with_name(path.name.replace(".hashes", "")), len(theirs))
            if vectors is not None and same.any():
                yield order[places[same]], vectors[same]
