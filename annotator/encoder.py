"""A small pretrained sentence encoder, run by ONNX Runtime. Importing this module needs no extra."""

import hashlib
import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.encoder_files import (
    CONFIG,
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    ONNX,
    PINNED,
    SAFETENSORS,
    TOKENIZER,
    Files,
    Usage,
    declared_usage,
    find_files,
    layout_of,
)
from annotator.errors import AnnotatorError
from annotator.files import whole

__all__ = ["DEFAULT_ENCODER", "MULTILINGUAL_ENCODER", "Encoder", "load_encoder"]

_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_TEXTS_AT_ONCE = 4096
_USAGE = "annotator.usage"  # a key in the network's metadata, so that a stored network is used alike
_POOLS: dict[str, Callable[[NDArray[np.float32]], NDArray[np.float32]]] = {
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, 0, np.arange(1, len(states) + 1, dtype=np.float32)),
}
_UNRELATED = (
    "walnut,night nurse,copper wire,river delta,tax return,violin,broken ankle,cargo bicycle,lentil soup,"
    "total weight,owl,public library,silk scarf,sodium nitrate,goalkeeper,date of birth,oil filter,lichen,"
    "northern railway,dry cough,wedding photographer,granite,second world war,frozen peas,insurance broker,"
    "harbour,blood cell,office chair,solar eclipse,customer number,plumbing services,short story,tin,"
    "mountain hut,laser printer,village council,sea trout,jazz festival,postal address,hand cream"
).split(",")
_USUAL_COSINE, _HIGH_COSINE = 0.15, 0.3  # between these texts: by the default encoder, and too high to leave
_loaded: dict[str, "Encoder"] = {}
_loading = threading.Lock()


class Encoder:
    """Texts to unit vectors, by pooling a transformer's last states. Threads may share one."""

    def __init__(self, network: bytes, vocabulary: bytes) -> None:
        import onnxruntime
        import tokenizers

        self.network, self.vocabulary = network, vocabulary
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short text is too little work to share
        try:
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_str(vocabulary.decode()).compile()
        except Exception as error:  # neither library's errors have a narrower common base
            raise ValueError("its files are damaged") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._usage = usage = Usage(
            **json.loads(self._session.get_modelmeta().custom_metadata_map.get(_USAGE, "{}"))
        )
        # The prompt's tokens, and the mark before them.
        self._unpooled = (
            len(self._tokens([usage.prompt], 512)[0]) - 1 if usage.prompt and not usage.pools_prompt else 0
        )

    @cached_property
    def identity(self) -> str:
        """Changes whenever the vectors might."""
        digest = hashlib.sha256(self.network)
        digest.update(self.vocabulary)
        return digest.hexdigest()[:16]

    @cached_property
    def dimensions(self) -> int:
        return len(self._pooled([0]))

    def embed(self, texts: pl.Series, tokens: int = 64) -> NDArray[np.float32]:
        """A unit vector for the first `tokens` of each text, which no other text affects."""
        usage = self._usage
        cut = texts.cast(pl.String).fill_null("").str.slice(0, 10 * tokens)
        cut = usage.prompt + (cut.str.to_lowercase() if usage.lower_case else cut)
        distinct, places = np.unique(cut.to_numpy(), return_inverse=True)
        vectors = np.empty((len(distinct), self.dimensions), np.float32)
        # Texts go singly: in a quantised network, each text of a batch would shift the others' vectors.
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            for start in range(0, len(distinct), _TEXTS_AT_ONCE):
                rows = slice(start, start + _TEXTS_AT_ONCE)
                vectors[rows] = list(threads.map(self._pooled, self._tokens(list(distinct[rows]), tokens)))
        vectors = _unit(vectors)
        return (_unit(vectors - np.array(usage.common, np.float32)) if usage.common else vectors)[places]

    def _tokens(self, texts: list[str], most: int) -> list[list[int]]:
        from tokenizers import Truncation

        return [
            each.ids
            for each in self._tokenizer.encode_batch(texts, padding=None, truncation=Truncation(most))
        ]

    def _pooled(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        text = states[min(self._unpooled, len(states) - 1) :]
        return np.concatenate(
            [_POOLS[mode](states if mode == "cls" else text) for mode in self._usage.pooling]
        )


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def load_encoder(name: str, *, download: bool = True) -> Encoder:
    """The encoder in a folder, or else in the Hugging Face repository of that name; one for each process.

    Pass `download=False` unless the user has asked for this encoder.
    """
    with _loading:
        if name not in _loaded:
            if not all(map(find_spec, _EXTRA)):
                raise AnnotatorError("an encoder needs an extra: pip install 'annotator[encoder]'")
            try:
                _loaded[name] = _from_files(find_files(name, download), is_scaled=name in PINNED)
            except (OSError, ValueError) as error:
                cause = str(error).strip().partition("\n")[0]
                raise AnnotatorError(f"{name}: cannot load the encoder ({cause})") from None
        return _loaded[name]


def _from_files(files: Files, is_scaled: bool) -> Encoder:
    usage = declared_usage(files, layout := layout_of(files))
    network = (files[ONNX] if ONNX in layout else _converted(files[SAFETENSORS], files[CONFIG])).read_bytes()
    vocabulary = files[TOKENIZER].read_bytes()
    encoder = Encoder(_with_usage(network, usage), vocabulary)
    if is_scaled or not (common := _common_part(encoder)):
        return encoder
    return Encoder(_with_usage(network, replace(usage, common=common)), vocabulary)


def _with_usage(network: bytes, usage: Usage) -> bytes:
    if usage == Usage():
        return network
    from onnx import ModelProto, StringStringEntryProto

    entry = StringStringEntryProto(key=_USAGE, value=json.dumps(vars(usage)))
    return network + ModelProto(metadata_props=[entry]).SerializeToString()  # joined messages merge


def _common_part(encoder: Encoder) -> tuple[float, ...]:
    """Some models find all texts alike. Without this part, cosines have the scale that the weights know."""
    vectors = encoder.embed(pl.Series(_UNRELATED))
    count, mean = len(vectors), vectors.mean(axis=0)
    cosine = (count * float(mean @ mean) - 1) / (count - 1)
    if not _HIGH_COSINE < cosine < 1 - 1e-4:
        return ()
    left = (_USUAL_COSINE / (1 - _USUAL_COSINE) * (1 - cosine) / cosine) ** 0.5
    return tuple(round(value, 4) for value in ((1 - left) * mean).tolist())


def _converted(weights: Path, config: Path) -> Path:
    """The ONNX form of a model that comes without one, kept beside the downloads."""
    from huggingface_hub import cached_assets_path

    state = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in (weights, config)]
    name = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    network = cached_assets_path("annotator", "encoders", "format1") / f"{name}.onnx"
    if not network.exists():
        from annotator.bert import quantised_network

        with whole(network) as scratch:
            scratch.write_bytes(quantised_network(weights, config))
    return network
