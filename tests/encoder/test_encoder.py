import json
import math

import numpy as np
import polars as pl
import pytest

from annotator import encoder as module
from annotator.encoder import DEFAULT_ENCODER, load_encoder
from annotator.errors import AnnotatorError

hub = pytest.importorskip("huggingface_hub")


def test_a_vector_does_not_depend_on_its_batch(encoder):
    texts = pl.Series(["kidney stone", "renal calculus", "a long sentence about paving stones", "", None])
    together = encoder.embed(texts)
    assert (together == np.vstack([encoder.embed(texts[[place]]) for place in range(5)])).all()
    assert together[0] @ together[1] > together[0] @ together[2]
    assert encoder.embed(texts[:0]).shape == (0, 384)
    assert load_encoder(DEFAULT_ENCODER) is encoder


def test_a_download_is_asked_for_announced_and_pinned(encoder, monkeypatch, tmp_path, capsys):
    held, revisions = hub.try_to_load_from_cache, []

    def download(name, file, revision):
        revisions.append(revision)
        return held(name, file, revision=revision)

    monkeypatch.setattr(module, "_loaded", {})
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(AnnotatorError, match="not on this machine"):
        load_encoder(DEFAULT_ENCODER, download=False)
    assert not revisions
    assert load_encoder(DEFAULT_ENCODER).identity == encoder.identity
    assert [len(revision) for revision in revisions] == [40, 40]
    assert "Downloading the encoder Xenova/all-MiniLM-L6-v2 (23 MB" in capsys.readouterr().err


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda _: None)
    with pytest.raises(AnnotatorError, match=r"pip install 'annotator\[encoder\]'"):
        load_encoder("any")


def test_a_bert_without_an_onnx_file_follows_its_weights(encoder, tmp_path, monkeypatch):
    from safetensors.numpy import save_file

    monkeypatch.setattr(hub, "cached_assets_path", lambda *_: tmp_path)
    chance, width, layer = np.random.default_rng(0), 16, "encoder.layer.0"
    shapes = {
        f"embeddings.{kind}_embeddings.weight": (30522, width) for kind in ("word", "position", "token_type")
    }
    norms = ["embeddings", f"{layer}.attention.output", f"{layer}.output"]
    shapes |= {f"{name}.LayerNorm.{part}": (width,) for name in norms for part in ("weight", "bias")}
    for name in "attention.self.query attention.self.key attention.self.value attention.output.dense".split():
        shapes |= {f"{layer}.{name}.weight": (width, width), f"{layer}.{name}.bias": (width,)}
    shapes |= {f"{layer}.intermediate.dense.weight": (32, width), f"{layer}.intermediate.dense.bias": (32,)}
    shapes |= {f"{layer}.output.dense.weight": (width, 32), f"{layer}.output.dense.bias": (width,)}
    weights = {name: chance.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "tokenizer.json").write_bytes(encoder.vocabulary)
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    (tmp_path / "config.json").write_text(
        json.dumps(config | {"num_hidden_layers": 1, "num_attention_heads": 2})
    )

    def dense(states, name):
        return states @ weights[f"{layer}.{name}.weight"].T + weights[f"{layer}.{name}.bias"]

    def normalised(states, name):
        standard = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [
        json.loads(encoder.vocabulary)["model"]["vocab"][word] for word in ["[CLS]", "red", "fox", "[SEP]"]
    ]
    words, positions, types = list(weights.values())[:3]
    states = normalised(words[ids] + positions[:4] + types[0], norms[0])
    query, key, value = (
        dense(states, f"attention.self.{part}").reshape(4, 2, 8) for part in ("query", "key", "value")
    )
    attention = np.exp(np.einsum("ihd,jhd->hij", query, key) / 8**0.5)
    attended = np.einsum("hij,jhd->ihd", attention / attention.sum(2, keepdims=True), value).reshape(4, width)
    states = normalised(states + dense(attended, "attention.output.dense"), norms[1])
    inner = dense(states, "intermediate.dense")
    inner *= (1 + np.vectorize(math.erf)(inner / 2**0.5)) / 2
    states = normalised(states + dense(inner, "output.dense"), norms[2])

    monkeypatch.setattr(module, "_HIGH_COSINE", 1)
    prompted = {"prompts": {"query": "red "}}
    for pooling, prompts, text, expected in (
        ({}, {}, "red fox", states.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {}, "red fox", states[0]),
        ({"pooling_mode": "max"}, prompted, "fox", states.max(0)),
        ({"include_prompt": False}, prompted, "fox", states[2:].mean(0)),
    ):
        monkeypatch.setattr(module, "_loaded", {})
        (tmp_path / "1_Pooling").mkdir(exist_ok=True)
        (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
        (tmp_path / "config_sentence_transformers.json").write_text(json.dumps(prompts))
        loaded = load_encoder(str(tmp_path))
        found = module.Encoder(loaded.network, loaded.vocabulary).embed(pl.Series([text]))[0]  # as if stored
        assert found == pytest.approx(expected / np.linalg.norm(expected), abs=0.015)


def test_a_model_that_finds_all_texts_alike_is_brought_to_the_usual_scale(encoder):
    texts = pl.Series(["kidney stone", "renal calculus", "bus driver", "apple pie", "steel beam", "opera"])
    vectors = load_encoder("intfloat/e5-small-v2").embed(texts)
    cosines = (vectors @ vectors.T)[np.triu_indices(len(texts), 1)]
    assert cosines[0] > 0.4 and abs(cosines[1:].mean()) < 0.25


@pytest.mark.parametrize(
    ("config", "modules", "cause"),
    [
        ({"model_type": "mpnet"}, [], "not a BERT model"),
        ({"architectures": ["BertForSequenceClassification"]}, [], "not a sentence encoder"),
        ({}, [{"type": "sentence_transformers.models.Dense"}], "has a Dense module"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_come(config, modules, cause, tmp_path, monkeypatch):
    small = {"config.json": config, "modules.json": modules}

    def download(name, file, revision):
        (path := tmp_path / file).write_text(json.dumps(small[file]))
        return path

    monkeypatch.setattr(
        hub, "list_repo_files", lambda *_, **__: [*small, "tokenizer.json", "model.safetensors"]
    )
    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(AnnotatorError, match=cause):
        load_encoder("ours/made-up")
