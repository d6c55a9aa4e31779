from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from annotator.graph import embeddings
from annotator.graph.embeddings import Embeddings, embed_texts
from annotator.graph.local.folder import build_index, open_index

LABELS = ["kidney stone", "heart attack", "short sight", "hair loss", "broken arm", "Ménière disease"]
TEXTS = pl.Series(["myocardial infarction", "baldness", "fractured humerus"])


def index_of(folder, labels):
    lines = [f'<http://example.org/{n}> rdfs:label "{label}" .' for n, label in enumerate(labels)]
    lines.append('<http://example.org/2> rdfs:comment "distant things look blurred" .')
    source = folder / f"{len(labels)}.ttl"
    source.write_text("@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n" + "\n".join(lines), "utf-8")
    build_index([source], source.with_suffix(""))
    return open_index(source.with_suffix(""))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_of(tmp_path_factory.mktemp("graph"), LABELS)


@pytest.fixture
def embedded(encoder, monkeypatch):
    """The texts that reach the encoder. Parts are small, so that there are several."""
    texts, embed = [], encoder.embed
    monkeypatch.setattr(embeddings, "_PART", 4)
    monkeypatch.setattr(embeddings, "_recent", {})
    monkeypatch.setattr(encoder, "embed", lambda given: texts.extend(given) or embed(given))
    return texts


@pytest.mark.parametrize("count", [1, 3, 5, 50])
def test_the_search_agrees_with_all_pairs_embedded_on_demand(index, encoder, embedded, tmp_path, count):
    names = Embeddings(index, encoder, tmp_path).names
    text, name, cosine = names.nearest(TEXTS, count)
    best = name.reshape(3, -1)[:, 0]
    assert index.names.key.take(best).to_list() == ["heart attack", "hair loss", "broken arm"]
    unstored = Embeddings(index, encoder, None).names
    assert (unstored.cosines(TEXTS, text, name) == cosine).all()
    every = names.cosines(TEXTS, np.repeat(np.arange(3), 6), np.tile(names.stored, 3)).reshape(3, 6)
    assert (-np.sort(-every)[:, :count].ravel() == cosine).all()


def test_descriptions_are_found_by_entity(index, encoder, tmp_path):
    _, entity, _ = Embeddings(index, encoder, tmp_path).descriptions.nearest(pl.Series(["myopia"]), 3)
    assert index.entities.label.take(entity).to_list() == ["short sight"]


def test_a_name_is_embedded_once_whatever_the_workers_and_indexes(index, encoder, embedded, tmp_path):
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(lambda _: Embeddings(index, encoder, tmp_path).names, range(3)))
    assert sorted(embedded) == sorted(label.lower() for label in LABELS)
    grown = index_of(tmp_path, ["sore throat", *LABELS])
    _, name, _ = Embeddings(grown, encoder, tmp_path).names.nearest(TEXTS[:1], 1)
    assert grown.names.key.take(name).to_list() == ["heart attack"]
    assert embedded[6:] == ["sore throat", TEXTS[0]]


def test_a_damaged_part_is_embedded_again(index, encoder, embedded, tmp_path):
    assert len(Embeddings(index, encoder, tmp_path).names.stored) == 6
    part = next(tmp_path.rglob("names-1.npy"))
    whole = part.read_bytes()
    part.write_bytes(whole[:200])
    assert len(Embeddings(index, encoder, tmp_path).names.stored) == 6
    assert (part.read_bytes(), len(embedded)) == (whole, 8)


def test_of_a_large_graph_only_the_candidates_are_embedded(index, encoder, embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "MAX_STORED", 5)
    names = Embeddings(index, encoder, tmp_path).names
    assert [len(column) for column in names.nearest(TEXTS, 3)] == [0, 0, 0]
    heart = index.names.key.take(np.arange(len(index.names.key))).index_of("heart attack")
    assert names.cosines(TEXTS, np.array([0]), np.array([heart])) > 0.5
    assert embedded == ["myocardial infarction", "heart attack"]
    assert len(names.cosines(TEXTS, np.empty(0, int), np.empty(0, int))) == 0


def test_a_list_of_texts_is_stored_once(encoder, embedded, tmp_path):
    first, second = (embed_texts(TEXTS, encoder, tmp_path).vectors(np.arange(3)) for _ in range(2))
    assert (first == second).all()
    assert embedded == TEXTS.to_list()
    assert len(embed_texts(TEXTS[:0], encoder, tmp_path).stored) == 0
